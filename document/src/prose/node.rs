//! The tree. Nodes are immutable and shared, and each knows the hash of all that it holds.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_128;

use super::schema::{CACHES, Holds};
use super::{Attrs, Kind};

/// A node, shared between the versions of a page in which it is unchanged.
pub type Block = Arc<Node>;

/// A block or an inline atom. Its JSON form is stored in the log and in merge bases.
#[derive(Debug, Serialize, Deserialize)]
#[serde(from = "Parts")]
pub struct Node {
    #[serde(flatten)]
    parts: Parts,
    #[serde(skip)]
    shape: u128,
    #[serde(skip)]
    hash: u128,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Parts {
    #[serde(rename = "type")]
    kind: Kind,
    #[serde(default, skip_serializing_if = "Attrs::is_empty")]
    attrs: Attrs,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    children: Vec<Block>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    inlines: Vec<Inline>,
}

/// A piece of a paragraph.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Inline {
    /// Characters, and their marks.
    Text(String, Attrs),
    /// A hard break, field, citation, formula or file.
    Atom(Block),
}

impl Inline {
    /// Appends text to `inlines`, joining it to the last run if that has the same marks.
    pub fn push_text(inlines: &mut Vec<Self>, text: &str, marks: &Attrs) {
        match inlines.last_mut() {
            _ if text.is_empty() => {}
            Some(Self::Text(last, last_marks)) if last_marks == marks => last.push_str(text),
            _ => inlines.push(Self::Text(text.to_owned(), marks.clone())),
        }
    }
}

impl Node {
    /// A node that holds nothing.
    pub fn leaf(kind: Kind, attrs: Attrs) -> Block {
        Self::container(kind, attrs, Vec::new())
    }

    /// A node that holds blocks, exactly as given.
    pub fn container(kind: Kind, attrs: Attrs, children: Vec<Block>) -> Block {
        Arc::new(Parts { kind, attrs, children, inlines: Vec::new() }.into())
    }

    /// A node that holds text, exactly as given.
    pub fn textblock(kind: Kind, attrs: Attrs, inlines: Vec<Inline>) -> Block {
        Arc::new(Parts { kind, attrs, children: Vec::new(), inlines }.into())
    }

    /// A paragraph with nothing in it.
    pub fn empty_paragraph() -> Block {
        Self::leaf(Kind::Paragraph, Attrs::default())
    }

    /// This node with one attribute changed.
    pub fn with_attr(&self, name: &'static str, value: impl Into<Value>) -> Block {
        let mut parts = self.parts.clone();
        parts.attrs.set(name, value);
        Arc::new(parts.into())
    }

    /// This node with other children.
    pub fn with_children(&self, children: Vec<Block>) -> Block {
        Self::container(self.kind(), self.attrs().clone(), children)
    }

    /// Its type.
    pub fn kind(&self) -> Kind {
        self.parts.kind
    }

    /// Its attributes, without those that have their default value.
    pub fn attrs(&self) -> &Attrs {
        &self.parts.attrs
    }

    /// The blocks in it.
    pub fn children(&self) -> &[Block] {
        &self.parts.children
    }

    /// The text in it.
    pub fn inlines(&self) -> &[Inline] {
        &self.parts.inlines
    }

    /// Its block id.
    pub fn id(&self) -> Option<&str> {
        self.attrs().text("id").filter(|_| self.kind().is_addressable())
    }

    /// A whole number among its attributes, or 1, which is the default of them all.
    pub fn number(&self, name: &str) -> u64 {
        self.attrs().get(name).as_u64().unwrap_or(1)
    }

    /// The hash of its content and block ids.
    pub fn hash(&self) -> u128 {
        self.hash
    }

    /// The hash of its content alone.
    pub fn shape(&self) -> u128 {
        self.shape
    }

    /// Whether it says the same as `other`, if need be by leaving out all ids, as Markdown does.
    pub fn restates(&self, other: &Self) -> bool {
        self.hash == other.hash || self.hash == other.shape
    }

    /// Whether it holds text and not blocks.
    pub fn is_textblock(&self) -> bool {
        self.kind().holds() == Holds::Inlines || !self.inlines().is_empty()
    }

    /// Whether it is a paragraph with nothing in it.
    pub fn is_blank(&self) -> bool {
        self.kind() == Kind::Paragraph && self.inlines().is_empty()
    }

    /// Its characters, with a line break between blocks. Marks and atoms add nothing.
    pub fn text(&self) -> String {
        let mut text = String::new();
        self.visit(&mut |node| {
            if node.is_textblock() && !text.is_empty() {
                text.push('\n');
            }
            for inline in node.inlines() {
                if let Inline::Text(run, _) = inline {
                    text.push_str(run);
                }
            }
        });
        text
    }

    /// The start of its text on one line, for a message.
    pub fn excerpt(&self, most_chars: usize) -> String {
        let mut text = super::locate::squeeze(&self.text());
        if let Some((end, _)) = text.char_indices().nth(most_chars) {
            text.replace_range(end.., "…");
        }
        text
    }

    /// Calls `visit` on this node and on every block below it, in document order.
    pub fn visit<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        self.children().iter().for_each(|child| child.visit(visit));
    }

    /// The first block id at or below this node.
    pub fn first_id(&self) -> Option<&str> {
        self.id().or_else(|| self.children().iter().find_map(|child| child.first_id()))
    }
}

impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        self.hash == other.hash
    }
}

impl Eq for Node {}

impl From<Parts> for Node {
    fn from(mut parts: Parts) -> Self {
        for (name, default) in parts.kind.defaults() {
            if *parts.attrs.get(name) == default {
                parts.attrs.set(name, Value::Null);
            }
        }
        let mut digest = Digest(Vec::with_capacity(256));
        parts.kind.name().hash(&mut digest);
        for attr in parts.attrs.iter().filter(|(name, _)| *name != "id" && !CACHES.contains(name)) {
            attr.hash(&mut digest);
        }
        for inline in &parts.inlines {
            match inline {
                Inline::Text(text, marks) => (0u8, text, marks).hash(&mut digest),
                Inline::Atom(atom) => (1u8, atom.hash).hash(&mut digest),
            }
        }
        parts.children.iter().for_each(|child| child.shape.hash(&mut digest));
        let shape = digest.take();

        let id = parts.attrs.get("id");
        let has_ids = !id.is_null() || parts.children.iter().any(|child| child.hash != child.shape);
        let hash = if has_ids {
            (shape, id).hash(&mut digest);
            parts.children.iter().for_each(|child| child.hash.hash(&mut digest));
            digest.take()
        } else {
            shape
        };
        Self { parts, shape, hash }
    }
}

/// Collects bytes, to hash them in one go.
struct Digest(Vec<u8>);

impl Digest {
    fn take(&mut self) -> u128 {
        let hash = xxh3_128(&self.0);
        self.0.clear();
        hash
    }
}

impl Hasher for Digest {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        xxh3_128(&self.0) as u64
    }
}
