//! The tree. Nodes are immutable and shared, and each knows the hash of all that it holds.

use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_128;

use super::schema::{CACHES, Holds};
use super::{Attrs, Format, Kind, Tally};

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
    #[serde(skip)]
    tally: Tally,
    /// A top-level block in each format, once it has been read in it.
    #[serde(skip)]
    spellings: [OnceLock<Box<str>>; 2],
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
    /// The atom, if it is one.
    pub fn atom(&self) -> Option<&Block> {
        if let Self::Atom(atom) = self { Some(atom) } else { None }
    }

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

    /// This node with other text.
    pub fn with_inlines(&self, inlines: Vec<Inline>) -> Block {
        Self::textblock(self.kind(), self.attrs().clone(), inlines)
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

    /// What it holds, in short.
    pub fn tally(&self) -> Tally {
        self.tally
    }

    /// Its text in a format, which `write` is asked for only once.
    pub(super) fn spelled(&self, format: Format, write: impl FnOnce() -> String) -> &str {
        self.spellings[format as usize].get_or_init(|| write().into())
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
        self.text_with(|_| "")
    }

    fn text_with(&self, of_atom: impl Fn(&Self) -> &str) -> String {
        let mut text = String::new();
        self.visit(&mut |node| {
            if node.is_textblock() && !text.is_empty() {
                text.push('\n');
            }
            text.extend(node.inlines().iter().map(|inline| match inline {
                Inline::Text(run, _) => run,
                Inline::Atom(atom) => of_atom(atom),
            }));
        });
        text
    }

    /// What an inline atom reads as in plain text.
    pub fn caption(&self) -> &str {
        let names = ["label", "name", "latex", "fileName", "refId"];
        let fallback = if self.kind() == Kind::HardBreak { "\n" } else { "" };
        names.iter().find_map(|name| self.attrs().text(name)).unwrap_or(fallback)
    }

    /// An inline atom as Markdown has it, or else its caption. Never empty.
    pub fn spelling(&self) -> String {
        super::markdown::spell_atom(self).unwrap_or_else(|| match self.caption() {
            "" => char::REPLACEMENT_CHARACTER.to_string(),
            caption => caption.to_owned(),
        })
    }

    /// The start of its text on one line, as an anchor would have it.
    pub fn excerpt(&self, most_chars: usize) -> String {
        shorten(&self.text(), most_chars)
    }

    /// The start of what a reader sees of it, on one line.
    pub fn preview(&self, most_chars: usize) -> String {
        shorten(&self.text_with(Self::caption), most_chars)
    }

    /// Calls `visit` on this node and on every block below it, in document order.
    pub fn visit<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        self.children().iter().for_each(|child| child.visit(visit));
    }

    /// Calls `visit` on each atom, inline or not, of one of these kinds, and tells it the block
    /// that the atom is in, or is.
    pub fn visit_atoms<'a>(&'a self, kinds: &[Kind], visit: &mut impl FnMut(&'a Self, &'a Self)) {
        if self.tally.has(kinds) {
            let own =
                self.inlines().iter().filter_map(Inline::atom).map(|atom| &**atom).chain([self]);
            own.filter(|node| kinds.contains(&node.kind())).for_each(|atom| visit(atom, self));
            self.children().iter().for_each(|child| child.visit_atoms(kinds, visit));
        }
    }

    /// The first block id at or below this node.
    pub fn first_id(&self) -> Option<&str> {
        self.id().or_else(|| self.children().iter().find_map(|child| child.first_id()))
    }
}

fn shorten(text: &str, most_chars: usize) -> String {
    let mut text = super::locate::squeeze(text);
    if let Some((end, _)) = text.char_indices().nth(most_chars) {
        text.replace_range(end.., "…");
    }
    text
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
        let atoms = parts.inlines.iter().filter_map(Inline::atom);
        let below = parts.children.iter().chain(atoms).map(|node| node.tally).collect();
        let tally = Tally::of(parts.kind, parts.attrs.text("id"), &digest.0, below);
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
        Self { parts, shape, hash, tally, spellings: Default::default() }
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
