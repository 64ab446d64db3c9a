//! The prose schema: which nodes and marks exist, and what each node may hold.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Inline, Node};

/// Rises when a node or mark is added, since an editor deletes those that it does not know.
pub const VERSION: u32 = 1;

/// How many levels of nodes a write may nest.
pub const MAX_DEPTH: usize = 64;

/// The marks, from the outermost HTML tag to the innermost.
pub const MARKS: [&str; 10] = [
    "link",
    "highlight",
    "textStyle",
    "bold",
    "italic",
    "underline",
    "strike",
    "superscript",
    "subscript",
    "code",
];

/// Attributes that an open editor rewrites by itself. Hashes and merges ignore them.
pub const CACHES: [&str; 3] = ["label", "bibHtml", "cachedImageUrl"];

/// A node's type, named as in ProseMirror.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    strum::EnumString,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "camelCase")]
#[strum(serialize_all = "camelCase")]
#[expect(missing_docs, reason = "each node is described in docs/prose.md")]
pub enum Kind {
    Paragraph,
    Heading,
    CodeBlock,
    Blockquote,
    Callout,
    BulletList,
    OrderedList,
    TaskList,
    ListItem,
    TaskItem,
    Table,
    TableRow,
    TableCell,
    TableHeader,
    Figure,
    Figcaption,
    Gallery,
    Image,
    HorizontalRule,
    MathBlock,
    Bibliography,
    EmbeddedGroup,
    HardBreak,
    FieldRef,
    CitationInline,
    MathInline,
    FileRef,
    /// From an editor with another schema. Its name is in [`Kind::FOREIGN_NAME`].
    Foreign,
}

/// What a node holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holds {
    /// Text and inline atoms.
    Inlines,
    /// Other blocks.
    Blocks,
    /// Nothing.
    Nothing,
}

impl Kind {
    /// The attribute under which a foreign node keeps its name. No XML attribute is called this.
    pub const FOREIGN_NAME: &'static str = "#name";

    /// The name of its Y.XmlElement.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// What it holds. A foreign node holds whatever it was found with.
    pub fn holds(self) -> Holds {
        use Kind::*;
        match self {
            Paragraph | Heading | CodeBlock | Figcaption => Holds::Inlines,
            Blockquote | Callout | BulletList | OrderedList | TaskList | ListItem | TaskItem
            | Table | TableRow | TableCell | TableHeader | Figure | Gallery | Foreign => {
                Holds::Blocks
            }
            _ => Holds::Nothing,
        }
    }

    /// Whether it carries a block id and can be addressed.
    pub fn is_addressable(self) -> bool {
        matches!(self, Self::Paragraph | Self::Heading | Self::CodeBlock)
    }

    /// Whether it sits among text.
    pub fn is_inline(self) -> bool {
        use Kind::*;
        matches!(self, HardBreak | FieldRef | CitationInline | MathInline | FileRef)
    }

    /// Whether it may stand on a page by itself.
    pub fn is_block(self) -> bool {
        use Kind::*;
        !self.is_inline() && !matches!(self.family(), ListItem | TableRow | TableCell | Figcaption)
    }

    /// Kinds of one family can be turned into each other and still be the same block.
    pub fn family(self) -> Self {
        use Kind::*;
        match self {
            Heading | CodeBlock => Paragraph,
            Callout => Blockquote,
            OrderedList | TaskList => BulletList,
            TaskItem => ListItem,
            TableHeader => TableCell,
            other => other,
        }
    }

    /// The kind of this list's items.
    pub fn item(self) -> Self {
        if self == Self::TaskList { Self::TaskItem } else { Self::ListItem }
    }

    /// The attributes whose default is not null. Trees leave them out; the Y.Doc spells them out.
    pub fn defaults(self) -> Vec<(&'static str, Value)> {
        use Kind::*;
        let empty = |names: &[&'static str]| names.iter().map(|name| (*name, "".into())).collect();
        match self {
            Heading => vec![("level", 1.into())],
            OrderedList => vec![("start", 1.into())],
            TaskItem => vec![("checked", false.into())],
            TableCell => vec![("colspan", 1.into()), ("rowspan", 1.into())],
            TableHeader => [TableCell.defaults(), vec![("scope", "col".into())]].concat(),
            Gallery => vec![("layout", "grid".into())],
            Callout => vec![("variant", "note".into())],
            Bibliography => vec![("bibHtml", "".into()), ("scope", "cited".into())],
            MathBlock | MathInline => empty(&["latex"]),
            FieldRef => empty(&["name", "label"]),
            CitationInline => empty(&["refId", "label"]),
            FileRef => empty(&["blobRef", "fileName", "mimeType", "fileSize"]),
            _ => Vec::new(),
        }
    }
}

/// Whether an editor would keep `node` and everything in it.
pub fn is_valid(node: &Node) -> bool {
    use Kind::*;
    let kinds = Vec::from_iter(node.children().iter().map(|child| child.kind()));
    let some = |allowed: &dyn Fn(Kind) -> bool| {
        !kinds.is_empty() && kinds.iter().all(|kind| allowed(*kind))
    };
    let obeys = match node.kind() {
        Foreign => false,
        Blockquote | Callout | TableCell | TableHeader => some(&Kind::is_block),
        ListItem | TaskItem => some(&Kind::is_block) && kinds[0] == Paragraph,
        list @ (BulletList | OrderedList | TaskList) => some(&|kind| kind == list.item()),
        Table => some(&|kind| kind == TableRow) && super::table::is_sound(node.children()),
        TableRow => kinds.iter().all(|kind| kind.family() == TableCell),
        Figure => kinds == [Image, Figcaption],
        Gallery => some(&|kind| kind == Image),
        _ => kinds.is_empty(),
    };
    let inline_is_valid = |inline: &Inline| match (inline, node.kind()) {
        (_, kind) if kind.holds() != Holds::Inlines => false,
        (Inline::Text(_, marks), CodeBlock) => marks.is_empty(),
        (Inline::Text(_, marks), _) => marks.iter().all(|(name, _)| MARKS.contains(&name)),
        (Inline::Atom(atom), kind) => kind != CodeBlock && atom.kind().is_inline(),
    };
    obeys
        && node.inlines().iter().all(inline_is_valid)
        && node.children().iter().all(|child| is_valid(child))
}
