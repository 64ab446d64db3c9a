//! Finds the blocks that a caller names, by id or by their whole text. Never guesses.

use std::ops::Range;

use super::words::Vocabulary;
use super::{Block, Inline, Node, ProseError, fit, html};

/// Names one paragraph, heading or code block. Given both, the two must agree.
#[derive(Clone, Copy, Debug, Default)]
pub struct Selector<'a> {
    /// The block's id.
    pub id: Option<&'a str>,
    /// The block's whole text.
    pub anchor: Option<&'a str>,
}

/// Names one block, or an inclusive run of siblings.
#[derive(Clone, Copy, Debug)]
pub struct Target<'a> {
    /// The first block.
    pub from: Selector<'a>,
    /// The last block, if it is another.
    pub until: Option<Selector<'a>>,
}

/// Child indices, from the page down.
pub type Path = Vec<usize>;

/// A run of siblings.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    pub parent: Path,
    pub range: Range<usize>,
}

impl<'a> Selector<'a> {
    /// A selector, if either part was sent. An empty part counts only when nothing else does, so
    /// that it is refused and never mistaken for "the whole page".
    pub fn new(id: &'a Option<String>, anchor: &'a Option<String>) -> Option<Self> {
        let sent = [id, anchor].map(Option::as_deref);
        let filled = sent.map(|part| part.filter(|text| !text.is_empty()));
        let [id, anchor] = [filled, sent].into_iter().find(|parts| *parts != [None, None])?;
        Some(Self { id, anchor })
    }

    pub(super) fn find(&self, page: &[Block]) -> Result<Path, ProseError> {
        let anchor = self.anchor.map(Anchor::new).transpose()?;
        match (self.id, anchor) {
            (None, None) => Err(ProseError::TargetMissing),
            (Some(id), anchor) => {
                match search(page, &|node| node.id() == Some(id.trim())).as_slice() {
                    [] => Err(ProseError::IdNotFound(id.to_owned())),
                    [(_, node)] if anchor.is_some_and(|anchor| !anchor.matches(node)) => {
                        Err(ProseError::IdAnchorMismatch(describe(node)))
                    }
                    [(path, _)] => Ok(path.clone()),
                    found => Err(ProseError::IdAmbiguous(id.to_owned(), describe_all(found))),
                }
            }
            (None, Some(anchor)) => match search(page, &|node| anchor.matches(node)).as_slice() {
                [] => Err(ProseError::AnchorNotFound(anchor.nearest(page).map(describe))),
                [(path, _)] => Ok(path.clone()),
                found => Err(ProseError::AnchorAmbiguous(found.len(), describe_all(found))),
            },
        }
    }
}

impl Target<'_> {
    pub(super) fn find(&self, page: &[Block]) -> Result<Span, ProseError> {
        let from = self.from.find(page)?;
        let until = self.until.map_or_else(|| Ok(from.clone()), |until| until.find(page))?;
        match (from.split_last(), until.split_last()) {
            (Some((&first, parent)), Some((&last, other))) if parent == other && first <= last => {
                Ok(Span { parent: parent.to_vec(), range: first..last + 1 })
            }
            _ => Err(ProseError::Range),
        }
    }
}

impl Span {
    pub fn of<'a>(&self, page: &'a [Block]) -> &'a [Block] {
        let siblings = self.parent.iter().fold(page, |blocks, &index| blocks[index].children());
        &siblings[self.range.clone()]
    }

    /// `page` with `new` in place of this run, and the blocks around it mended to fit.
    pub fn replace(&self, page: &[Block], new: &[Block]) -> Vec<Block> {
        fn within(
            blocks: &[Block],
            parent: &[usize],
            range: Range<usize>,
            new: &[Block],
        ) -> Vec<Block> {
            let Some((&index, deeper)) = parent.split_first() else {
                return [&blocks[..range.start], new, &blocks[range.end..]].concat();
            };
            let node = &blocks[index];
            let children = within(node.children(), deeper, range, new);
            let refitted = fit::container(node.kind(), node.attrs().clone(), children);
            [&blocks[..index], &refitted, &blocks[index + 1..]].concat()
        }
        let page = within(page, &self.parent, self.range.clone(), new);
        if page.is_empty() { vec![Node::empty_paragraph()] } else { page }
    }
}

/// An anchor's text, both as it was sent and with its tags and entities read as HTML.
struct Anchor([String; 2]);

impl Anchor {
    fn new(anchor: &str) -> Result<Self, ProseError> {
        let as_html = html::read(anchor).0.iter().map(|block| block.text()).collect::<Vec<_>>();
        let texts = [squeeze(anchor), squeeze(&as_html.join(" "))];
        if texts[0].is_empty() { Err(ProseError::AnchorEmpty) } else { Ok(Self(texts)) }
    }

    fn matches(&self, node: &Node) -> bool {
        let runs = node.inlines().iter().filter_map(|inline| match inline {
            Inline::Text(text, _) => Some(text.chars()),
            Inline::Atom(_) => None,
        });
        let mut letters = runs.flatten().filter(|c| !c.is_whitespace());
        // Nearly every block fails on its first few letters, before its text is put together.
        let start = Vec::from_iter(letters.by_ref().take(16));
        self.0.iter().any(|text| {
            !text.is_empty()
                && text.chars().filter(|c| *c != ' ').take(16).eq(start.iter().copied())
                && *text == squeeze(&node.text())
        })
    }

    fn nearest<'a>(&self, page: &'a [Block]) -> Option<&'a Node> {
        let wanted = Vocabulary::of_text(&self.0[0]);
        search(page, &|_| true)
            .into_iter()
            .map(|(_, node)| (Vocabulary::of(node).likeness(&wanted), node))
            .filter(|(likeness, _)| *likeness > 0.0)
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, node)| node)
    }
}

/// Every addressable block for which `wanted` holds, in document order.
pub fn search<'a>(page: &'a [Block], wanted: &dyn Fn(&Node) -> bool) -> Vec<(Path, &'a Node)> {
    fn descend<'a>(
        blocks: &'a [Block],
        wanted: &dyn Fn(&Node) -> bool,
        path: &mut Path,
        found: &mut Vec<(Path, &'a Node)>,
    ) {
        for (index, block) in blocks.iter().enumerate() {
            path.push(index);
            if block.kind().is_addressable() && wanted(block) {
                found.push((path.clone(), block));
            }
            descend(block.children(), wanted, path, found);
            path.pop();
        }
    }
    let mut found = Vec::new();
    descend(page, wanted, &mut Vec::new(), &mut found);
    found
}

/// `text` with each run of white space as one space, and none at the ends.
pub fn squeeze(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A block as an error shows it.
pub fn describe(node: &Node) -> String {
    format!("{} {:?}", node.first_id().unwrap_or(node.kind().name()), node.excerpt(300))
}

fn describe_all(found: &[(Path, &Node)]) -> String {
    Vec::from_iter(found.iter().take(5).map(|(_, node)| describe(node))).join(", ")
}
