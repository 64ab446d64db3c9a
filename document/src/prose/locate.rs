//! Finds the blocks that a caller names, by id or by their whole text. Never guesses.

use std::ops::Range;

use super::tally::IdBits;
use super::words::Vocabulary;
use super::{Block, Inline, Kind, Node, ProseError, Tally, fit, html};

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
    /// The block with this id.
    pub fn by_id(id: &'a str) -> Self {
        Self { id: Some(id), anchor: None }
    }

    /// A selector, if either part was sent. An empty part counts only when nothing else does, so
    /// that it is refused and never mistaken for "the whole page".
    pub fn new(id: &'a Option<String>, anchor: &'a Option<String>) -> Option<Self> {
        let sent = [id, anchor].map(Option::as_deref);
        let filled = sent.map(|part| part.filter(|text| !text.is_empty()));
        let [id, anchor] = [filled, sent].into_iter().find(|parts| *parts != [None, None])?;
        Some(Self { id, anchor })
    }

    /// Every block that has the anchor's text, if there is an anchor. Never an empty list.
    pub(super) fn anchored(&self, page: &[Block]) -> Result<Option<Vec<Path>>, ProseError> {
        let Some(anchor) = self.anchor.map(Anchor::new).transpose()? else { return Ok(None) };
        let paths = Vec::from_iter(anchor.search(page).into_iter().map(|(path, _)| path));
        if paths.is_empty() { Err(anchor.not_found(page)) } else { Ok(Some(paths)) }
    }

    pub(super) fn find(&self, page: &[Block]) -> Result<Path, ProseError> {
        let anchor = self.anchor.map(Anchor::new).transpose()?;
        match (self.id, anchor) {
            (None, None) => Err(ProseError::TargetMissing),
            (Some(id), anchor) => match with_id(page, id).as_slice() {
                [] => Err(ProseError::IdNotFound(id.to_owned())),
                [(_, node)] if anchor.is_some_and(|anchor| !anchor.matches(node)) => {
                    Err(ProseError::IdAnchorMismatch(describe(node)))
                }
                [(path, _)] => Ok(path.clone()),
                found => Err(ProseError::IdAmbiguous(id.to_owned(), describe_all(found))),
            },
            (None, Some(anchor)) => match anchor.search(page).as_slice() {
                [] => Err(anchor.not_found(page)),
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
    /// The one node at `path`, which is not empty.
    pub fn at(path: &[usize]) -> Self {
        let (parent, index) = (path[..path.len() - 1].to_vec(), path[path.len() - 1]);
        Self { parent, range: index..index + 1 }
    }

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
        // Nearly every block fails on its first word, before its text is put together.
        let start = match node.inlines().first() {
            Some(Inline::Text(run, _)) => run.split_whitespace().next().unwrap_or_default(),
            _ => "",
        };
        let is_whole = |text: &String| {
            let mut letters = text.chars().filter(|c| *c != ' ');
            let runs = node.inlines().iter().filter_map(|inline| match inline {
                Inline::Text(run, _) => Some(run.chars().filter(|c| !c.is_whitespace())),
                Inline::Atom(_) => None,
            });
            runs.flatten().all(|c| letters.next() == Some(c)) && *text == squeeze(&node.text())
        };
        self.0.iter().any(|text| !text.is_empty() && text.starts_with(start) && is_whole(text))
    }

    fn search<'a>(&self, page: &'a [Block]) -> Found<'a> {
        search(page, |_| true, |node| node.kind().is_addressable() && self.matches(node))
    }

    fn not_found(&self, page: &[Block]) -> ProseError {
        ProseError::AnchorNotFound(nearest(page, &self.0[0]).first().map(|node| describe(node)))
    }
}

/// Nodes, each with its place.
pub type Found<'a> = Vec<(Path, &'a Block)>;

/// Every block that is `wanted`, in document order. Looks only at those whose tally `may_hold` one.
pub fn search(
    page: &[Block],
    may_hold: impl Fn(Tally) -> bool,
    wanted: impl Fn(&Node) -> bool,
) -> Found<'_> {
    fn descend<'a>(
        blocks: &'a [Block],
        tests: &(impl Fn(Tally) -> bool, impl Fn(&Node) -> bool),
        path: &mut Path,
        found: &mut Found<'a>,
    ) {
        for (index, block) in blocks.iter().enumerate().filter(|(_, it)| tests.0(it.tally())) {
            path.push(index);
            if tests.1(block) {
                found.push((path.clone(), block));
            }
            descend(block.children(), tests, path, found);
            path.pop();
        }
    }
    let mut found = Vec::new();
    descend(page, &(may_hold, wanted), &mut Vec::new(), &mut found);
    found
}

/// Every block of one of these kinds, in document order.
pub fn of_kind<'a>(page: &'a [Block], kinds: &[Kind]) -> Found<'a> {
    search(page, |tally| tally.has(kinds), |node| kinds.contains(&node.kind()))
}

pub fn with_id<'a>(page: &'a [Block], id: &str) -> Found<'a> {
    let (id, bits) = (id.trim(), IdBits::of(id.trim()));
    search(page, |tally| tally.may_have(bits), |node| node.id() == Some(id))
}

/// The nodes along `path`, from the top-level block down to the one that it names.
pub fn along<'a>(page: &'a [Block], path: &[usize]) -> Vec<&'a Block> {
    let step = |siblings: &mut &'a [Block], &index: &usize| {
        let node = &siblings[index];
        *siblings = node.children();
        Some(node)
    };
    path.iter().scan(page, step).collect()
}

/// The path of the innermost node of one of these kinds, at or around `path`.
pub fn enclosing(page: &[Block], path: &[usize], kinds: &[Kind]) -> Option<Path> {
    let depth = along(page, path).iter().rposition(|node| kinds.contains(&node.kind()))?;
    Some(path[..=depth].to_vec())
}

/// Up to three blocks that share words with `text`, the most alike first.
pub fn nearest<'a>(page: &'a [Block], text: &str) -> Vec<&'a Block> {
    let wanted = Vocabulary::of_text(text);
    let score = |node: &Node| {
        let words = Vocabulary::of(node);
        (words.common(&wanted), words.likeness(&wanted))
    };
    let blocks = search(page, |_| true, Node::is_textblock).into_iter();
    let mut scored = Vec::from_iter(blocks.map(|(_, node)| (score(node), node)));
    scored.retain(|((common, _), _)| *common > 0);
    scored.sort_by(|(a, _), (b, _)| b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)));
    scored.into_iter().take(3).map(|(_, node)| node).collect()
}

/// `text` with each run of white space as one space, and none at the ends.
pub fn squeeze(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A block as an error shows it.
pub fn describe(node: &Node) -> String {
    format!("{} {:?}", node.first_id().unwrap_or(node.kind().name()), node.excerpt(300))
}

fn describe_all(found: &[(Path, &Block)]) -> String {
    Vec::from_iter(found.iter().take(5).map(|(_, node)| describe(node))).join(", ")
}
