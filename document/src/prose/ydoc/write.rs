//! Turns one list of blocks into another in the Y.Doc, keeping every element that can be kept,
//! because carets and keystrokes on their way point at elements.

use std::sync::Arc;

use yrs::block::{ItemContent, Prelim, Unused};
use yrs::branch::{Branch, BranchPtr};
use yrs::types::{Delta, TypeRef};
use yrs::{Any, BranchID, Text, TextRef, TransactionMut, Xml, XmlElementRef, XmlOut};

use super::read::{self, Child};
use super::{Carets, Stale, text};
use crate::json;
use crate::prose::align::{align, equal_ends, mark_moves};
use crate::prose::schema::CACHES;
use crate::prose::{Block, Inline, Kind, Node};
use crate::removals::Removals;

/// Makes the children of `parent`, which are `old` and lie at `places`, equal to `new`.
pub fn children(
    txn: &mut TransactionMut<'_>,
    parent: BranchPtr,
    places: &[Child],
    [old, new]: [&[Block]; 2],
    carets: &Carets,
) -> Stale {
    let (mut stale, mut splice) = (Stale::default(), Splice::default());
    let (head, tail) = equal_ends(old, new);
    places[..head].last().inspect(|last| splice.keep(last.index));
    let places = &places[head..places.len() - tail];
    let [old, new] = [old, new].map(|blocks| &blocks[head..blocks.len() - tail]);
    let mut origins = align(old, new);
    // Yjs can move a block only by making it anew, which would lose the keys on their way to it.
    if origins.iter().flatten().any(|origin| origin.moved) {
        let occupied = carets.occupied(txn);
        mark_moves(&mut origins, |index| occupied.contains(&places[index].id));
    }
    let mut next_old = 0;
    for (block, origin) in new.iter().zip(origins) {
        let origin = origin.filter(|origin| !origin.moved && can_become(&old[origin.index], block));
        let Some(index) = origin.map(|origin| origin.index) else {
            splice.insert(Fresh::Node(block));
            continue;
        };
        places[next_old..index].iter().for_each(|gone| splice.remove(&gone.id));
        splice.keep(places[index].index);
        next_old = index + 1;
        if old[index] != *block
            && let Some(XmlOut::Element(element)) = places[index].get(txn)
        {
            update(txn, &element, &old[index], block, carets);
            stale.blocks.insert(places[index].id.clone());
        }
    }
    places[next_old..].iter().for_each(|gone| splice.remove(&gone.id));
    stale.list = splice.apply(txn, parent);
    stale
}

/// An element cannot be renamed, and what is not an element cannot be edited.
fn can_become(old: &Node, new: &Node) -> bool {
    old == new || (element_name(old).is_some() && element_name(old) == element_name(new))
}

fn element_name(node: &Node) -> Option<&str> {
    match node.kind() {
        Kind::Foreign => node.attrs().text(Kind::FOREIGN_NAME),
        kind => Some(kind.name()),
    }
}

fn update(
    txn: &mut TransactionMut<'_>,
    element: &XmlElementRef,
    old: &Node,
    new: &Node,
    carets: &Carets,
) {
    let defaults = new.kind().defaults();
    for name in old.attrs().differences(new.attrs()) {
        let default = defaults.iter().find(|(known, _)| *known == name).map(|(_, value)| value);
        match Some(new.attrs().get(name)).filter(|value| !value.is_null()).or(default) {
            Some(value) => _ = element.insert_attribute(txn, name, json::to_any(value)),
            None if CACHES.contains(&name) => {}
            None => element.remove_attribute(txn, &name),
        }
    }
    let parent = BranchPtr::from(AsRef::<Branch>::as_ref(element));
    if old.is_textblock() {
        text::update(txn, parent, new.inlines());
    } else {
        let places = read::children(txn, parent);
        children(txn, parent, &places, [old.children(), new.children()], carets);
    }
}

/// Insertions and removals among one parent's children, made in a single pass over them. Each of
/// yrs's calls by index walks the list from its start.
#[derive(Default)]
pub struct Splice<'a> {
    insertions: Vec<Delta<Fresh<'a>>>,
    /// The index after the last child that was kept, and how far `insertions` have got.
    position: u32,
    passed: u32,
    removals: Removals,
}

impl<'a> Splice<'a> {
    pub fn keep(&mut self, index: u32) {
        self.position = index + 1;
    }

    /// Inserts after whatever was last kept or inserted.
    pub fn insert(&mut self, child: Fresh<'a>) {
        if self.position > self.passed {
            self.insertions.push(Delta::Retain(self.position - self.passed, None));
            self.passed = self.position;
        }
        self.insertions.push(Delta::Inserted(child, None));
    }

    pub fn remove(&mut self, child: &BranchID) {
        self.removals.add(child);
    }

    /// Returns whether there was anything to do.
    pub fn apply(self, txn: &mut TransactionMut<'_>, parent: BranchPtr) -> bool {
        let changes = !self.insertions.is_empty() || !self.removals.is_empty();
        // Children are a sequence like a text's, and only the text API has a moving cursor.
        TextRef::from(parent).apply_delta(txn, self.insertions);
        if !self.removals.is_empty() {
            self.removals.apply(txn);
        }
        changes
    }
}

/// Something to create. yrs's own preliminary elements take only strings as attributes.
pub enum Fresh<'a> {
    Node(&'a Node),
    Text(Vec<Delta<Any>>),
}

impl Prelim for Fresh<'_> {
    type Return = Unused;

    fn into_content(self, _: &mut TransactionMut<'_>) -> (ItemContent, Option<Self>) {
        let type_ref = match self {
            Self::Node(node) => {
                TypeRef::XmlElement(Arc::from(element_name(node).unwrap_or(Kind::Paragraph.name())))
            }
            Self::Text(_) => TypeRef::XmlText,
        };
        (ItemContent::Type(Branch::new(type_ref)), Some(self))
    }

    fn integrate(self, txn: &mut TransactionMut<'_>, branch: BranchPtr) {
        let node = match self {
            Self::Node(node) => node,
            Self::Text(runs) => return TextRef::from(branch).apply_delta(txn, runs),
        };
        let element = XmlElementRef::from(branch);
        let defaults = node.kind().defaults();
        let defaults = defaults.iter().map(|(name, value)| (*name, value));
        for (name, value) in
            node.attrs().iter().chain(defaults.filter(|(name, _)| !node.attrs().has(name)))
        {
            if name != Kind::FOREIGN_NAME {
                element.insert_attribute(txn, name, json::to_any(value));
            }
        }
        let mut splice = Splice::default();
        node.children().iter().for_each(|child| splice.insert(Fresh::Node(child)));
        let is_text = |inline: &Inline| matches!(inline, Inline::Text(..));
        for piece in node.inlines().chunk_by(|a, b| is_text(a) && is_text(b)) {
            splice.insert(match piece {
                [Inline::Atom(atom)] => Fresh::Node(atom),
                runs => Fresh::Text(runs.iter().filter_map(text::insertion).collect()),
            });
        }
        splice.apply(txn, branch);
    }
}
