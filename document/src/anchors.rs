//! Where in the text a comment is. Nothing of it is in the document, where other editors would delete it.
//!
//! Yjs positions follow the text as people type. They end with their characters, which a move or a cut
//! makes anew, so an anchor also knows its words, what stood around them, and its block.

use std::ops::Range;

use remora_protocol::{Code, Refusal};
use serde::{Deserialize, Serialize};
use yrs::{ReadTxn, StickyIndex};

use crate::pages::Surface;
use crate::prose::ProseError;
use crate::prose::ydoc::FlatText;

/// In characters: how much is kept of the words and of what is on each side, and how much of either is
/// unlikely to occur by chance.
const LONGEST_QUOTE: usize = 1000;
const CONTEXT: usize = 16;
const TELLING_QUOTE: usize = 20;
const TELLING_CONTEXT: usize = 4;

/// A range of text, as it is stored.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Anchor {
    positions: Option<[StickyIndex; 2]>,
    /// The words that it was made on.
    pub quote: String,
    around: [String; 2],
    block: Option<String>,
}

/// What a caller points at.
pub enum Pointer<'a> {
    /// An editor's selection.
    Between(&'a [StickyIndex; 2]),
    /// Text that occurs once, on the page or in the block with an id.
    Text(&'a str, Option<&'a str>),
    /// A whole block.
    Block(&'a str),
}

/// Where an anchor is now.
pub struct Place {
    /// Its page.
    pub page_id: String,
    /// The anchor that would be made there now.
    pub anchor: Anchor,
}

/// The text of every prose page.
pub struct Texts<'t, T> {
    txn: &'t T,
    pages: Vec<(String, FlatText)>,
}

impl Anchor {
    /// The id of the block in which it starts.
    pub fn block_id(&self) -> Option<&str> {
        self.block.as_deref()
    }

    /// Its ends, as Yjs writes relative positions in JSON.
    pub fn range(&self) -> Option<serde_json::Value> {
        self.positions.as_ref().map(|it| serde_json::json!(it))
    }
}

impl<'t, T: ReadTxn> Texts<'t, T> {
    /// Reads them.
    pub fn of(txn: &'t T) -> Self {
        let pages = Surface::Prose
            .pages(txn)
            .into_iter()
            .map(|page| (page.id.clone(), FlatText::of(txn, &page.id)));
        Self { txn, pages: pages.collect() }
    }

    /// Finds what a caller means, on one page or on any.
    pub fn point(&self, page_id: Option<&str>, pointer: &Pointer<'_>) -> Result<Place, Refusal> {
        let pages = self.pages.iter().filter(|(id, _)| page_id.is_none_or(|wanted| wanted == id));
        let found = pages.flat_map(|page| {
            let flat = &page.1;
            let ranges = match *pointer {
                Pointer::Between(ends) => Vec::from_iter(self.between(flat, ends)),
                Pointer::Block(id) => Vec::from_iter(flat.block(id)),
                Pointer::Text(text, id) => {
                    let scope = id
                        .map_or(Some(0..flat.text.len()), |id| flat.block(id))
                        .unwrap_or_default();
                    occurrences(flat, scope, &text.replace("\r\n", "\n").replace('\u{a0}', " "))
                        .take(2)
                        .collect()
                }
            };
            ranges.into_iter().map(move |range| (page, range))
        });
        match (&Vec::from_iter(found.take(2))[..], pointer) {
            ([(page, range)], _) | ([(page, range), ..], Pointer::Block(_)) => {
                Ok(self.place(page, range))
            }
            (_, Pointer::Block(id)) => Err(ProseError::IdNotFound((*id).into()).into()),
            ([], _) => Err(Refusal::new(
                Code::TextNotFound,
                "That text is not in the document; give it as a reader sees it, without Markdown.",
            )),
            _ => Err(Refusal::new(
                Code::TextAmbiguous,
                "That text occurs more than once; give more of it, or its block's id.",
            )),
        }
    }

    /// Where an anchor is now: between its positions, or where its words are, or on its whole block.
    pub fn find(&self, anchor: &Anchor) -> Option<Place> {
        let on_any_page = |find: &dyn Fn(&FlatText) -> Option<Range<usize>>| {
            self.pages.iter().find_map(|page| Some(self.place(page, &find(&page.1)?)))
        };
        on_any_page(&|flat| self.between(flat, anchor.positions.as_ref()?))
            .or_else(|| on_any_page(&|flat| by_words(flat, anchor)))
            .or_else(|| on_any_page(&|flat| flat.block(anchor.block.as_ref()?)))
    }

    fn between(&self, flat: &FlatText, [start, end]: &[StickyIndex; 2]) -> Option<Range<usize>> {
        Some(flat.offset(self.txn, start)?..flat.offset(self.txn, end)?)
            .filter(|range| !range.is_empty())
    }

    fn place(&self, (page_id, flat): &(String, FlatText), range: &Range<usize>) -> Place {
        let anchor = Anchor {
            positions: flat.positions(self.txn, range),
            quote: flat.text[range.clone()].chars().take(LONGEST_QUOTE).collect(),
            around: around(flat, range),
            block: flat.block_at(range.start).and_then(|(_, id)| id.clone()),
        };
        Place { page_id: page_id.clone(), anchor }
    }
}

fn occurrences(
    flat: &FlatText,
    scope: Range<usize>,
    text: &str,
) -> impl Iterator<Item = Range<usize>> {
    let starts = flat.text[scope.clone()].match_indices(text).map(move |(at, _)| scope.start + at);
    starts.map(|at| at..at + text.len()).take_while(|range| !range.is_empty())
}

/// What is before and after a range, within its lines.
fn around(flat: &FlatText, range: &Range<usize>) -> [String; 2] {
    let before = Vec::from_iter(
        flat.text[..range.start].chars().rev().take_while(|c| *c != '\n').take(CONTEXT),
    );
    let after = flat.text[range.end..].chars().take_while(|c| *c != '\n').take(CONTEXT);
    [before.into_iter().rev().collect(), after.collect()]
}

/// The same word elsewhere is not the same place, so something more must speak for it.
fn by_words(flat: &FlatText, anchor: &Anchor) -> Option<Range<usize>> {
    let scored =
        occurrences(flat, 0..flat.text.len(), &anchor.quote).take(10_000).filter_map(|range| {
            let sides = around(flat, &range);
            let same = Vec::from_iter(
                sides.iter().zip(&anchor.around).filter(|(is, was)| is == was).map(|it| it.0),
            );
            let is_likely = same.len() == 2
                || same.iter().any(|side| side.chars().count() >= TELLING_CONTEXT)
                || anchor.quote.chars().count() >= TELLING_QUOTE;
            let is_home = flat.block_at(range.start).is_some_and(|(_, id)| *id == anchor.block);
            is_likely.then_some(((is_home, same.len()), range))
        });
    scored.max_by_key(|(score, _)| *score).map(|(_, range)| range)
}
