//! From Y.Xml types to trees. Accepts whatever is there.

use serde_json::{Value, json};
use yrs::branch::BranchPtr;
use yrs::types::text::YChange;
use yrs::{Any, BranchID, Out, ReadTxn, Text, TextRef, Xml, XmlOut, XmlTextRef};

use crate::json;
use crate::prose::schema::{Holds, MAX_DEPTH};
use crate::prose::{Attrs, Block, Inline, Kind, Node};

/// An element or text inside another.
#[derive(Clone)]
pub struct Child {
    pub id: BranchID,
    /// Its index in its parent, which also counts text that a client put there.
    pub index: u32,
}

impl Child {
    pub fn get(&self, txn: &impl ReadTxn) -> Option<XmlOut> {
        XmlOut::try_from(self.id.get_branch(txn)?).ok()
    }
}

pub fn children(txn: &impl ReadTxn, parent: BranchPtr) -> Vec<Child> {
    xml_children(txn, parent).map(|(index, xml)| Child { id: xml.id(), index }).collect()
}

/// They are read as a text's embeds, since yrs's walk over a list never ends if a client has put an emoji there.
pub fn xml_children(txn: &impl ReadTxn, parent: BranchPtr) -> impl Iterator<Item = (u32, XmlOut)> {
    let mut next = 0;
    TextRef::from(parent).diff(txn, YChange::identity).into_iter().filter_map(move |run| {
        let index = next;
        next += match &run.insert {
            Out::Any(Any::String(text)) => text.encode_utf16().count() as u32,
            _ => 1,
        };
        Some((index, XmlOut::try_from(run.insert).ok()?))
    })
}

pub fn block(txn: &impl ReadTxn, child: &Child) -> Block {
    child.get(txn).map_or_else(unreadable, |xml| node(txn, &xml, 0))
}

fn unreadable() -> Block {
    Node::leaf(Kind::Foreign, Attrs::default())
}

fn node(txn: &impl ReadTxn, xml: &XmlOut, depth: usize) -> Block {
    let element = match xml {
        // People can nest deeper than a write may.
        XmlOut::Element(element) if depth < 2 * MAX_DEPTH => element,
        XmlOut::Text(text) => {
            let mut inlines = Vec::new();
            append_text(txn, text, &mut inlines);
            return Node::textblock(Kind::Foreign, Attrs::default(), inlines);
        }
        _ => return unreadable(),
    };
    let kind = element.tag().parse().unwrap_or(Kind::Foreign);
    let mut attrs: Attrs = element
        .attributes(txn)
        .map(|(name, value)| (name.to_owned(), json::from_out(&value)))
        .collect();
    if kind == Kind::Foreign {
        attrs.set(Kind::FOREIGN_NAME, element.tag().as_ref());
    }
    let children = Vec::from_iter(xml_children(txn, xml.as_ptr()).map(|(_, child)| child));
    let has_text = || children.iter().any(|child| matches!(child, XmlOut::Text(_)));
    if kind.holds() == Holds::Inlines || (kind == Kind::Foreign && has_text()) {
        let mut inlines = Vec::new();
        for child in &children {
            match child {
                XmlOut::Text(text) => append_text(txn, text, &mut inlines),
                atom => inlines.push(Inline::Atom(node(txn, atom, depth + 1))),
            }
        }
        return Node::textblock(kind, attrs, inlines);
    }
    Node::container(kind, attrs, children.iter().map(|child| node(txn, child, depth + 1)).collect())
}

pub fn append_text(txn: &impl ReadTxn, text: &XmlTextRef, inlines: &mut Vec<Inline>) {
    for run in text.diff(txn, YChange::identity) {
        let marks = run.attributes.iter().flat_map(|marks| marks.iter());
        let marks = marks.map(|(name, value)| (name.to_string(), mark(value))).collect();
        match &run.insert {
            Out::Any(Any::String(text)) => Inline::push_text(inlines, text, &marks),
            // An embed is one unit long, as this stand-in is.
            _ => Inline::push_text(inlines, "\u{fffc}", &marks),
        }
    }
}

/// A mark's attributes without the nulls. DocuShark's relay wrote `true` for a mark that has none.
fn mark(value: &Any) -> Value {
    match json::from_any(value) {
        Value::Bool(true) => json!({}),
        Value::Object(attrs) => attrs.into_iter().filter(|(_, value)| !value.is_null()).collect(),
        other => other,
    }
}
