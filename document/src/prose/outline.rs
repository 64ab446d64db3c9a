//! A page's top-level headings. A section is a heading and what follows it up to the next one.

use std::ops::Range;

use remora_protocol::{Code, Refusal};
use serde::Serialize;

use super::blocks::End;
use super::{Attrs, Block, Inline, Kind, Node};

/// The levels that a heading can have.
pub const LEVELS: std::ops::RangeInclusive<i64> = 1..=6;

/// The sections of one version of a page.
pub struct Outline<'a> {
    page: &'a [Block],
    /// Where each heading is among the page's blocks.
    starts: Vec<usize>,
}

/// A heading, as callers are shown it.
#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
pub struct Entry {
    index: usize,
    level: u64,
    title: String,
    id: Option<String>,
}

impl Entry {
    /// The entry of the `index`th heading.
    pub fn of(index: usize, heading: &Node) -> Self {
        let id = heading.id().map(str::to_owned);
        Self { index, level: heading.number("level"), title: heading.preview(usize::MAX), id }
    }
}

/// A heading with this plain text.
pub fn heading(level: i64, title: &str) -> Block {
    let text = Inline::Text(super::locate::squeeze(title), Attrs::default());
    Node::textblock(Kind::Heading, Attrs::default().with("level", level), vec![text])
}

impl<'a> Outline<'a> {
    /// Finds the headings.
    pub fn of(page: &'a [Block]) -> Self {
        let starts = (0..page.len()).filter(|&at| page[at].kind() == Kind::Heading);
        Self { page, starts: starts.collect() }
    }

    /// The headings, in order.
    pub fn headings(&self) -> impl Iterator<Item = &'a Block> {
        self.starts.iter().map(|&at| &self.page[at])
    }

    /// The number of the section that a caller names. Given both, the two must agree. An index alone
    /// is returned as it is, even past the end.
    pub fn find(&self, id: Option<&str>, index: Option<usize>) -> Result<Option<usize>, Refusal> {
        let Some(id) = id.map(str::trim) else { return Ok(index) };
        let found = self.headings().enumerate().filter(|(_, heading)| heading.id() == Some(id));
        let (code, fault) = match Vec::from_iter(found.map(|(at, _)| at))[..] {
            [at] if index.is_none_or(|index| index == at) => return Ok(Some(at)),
            [at] => (Code::IdIndexMismatch, format!("The heading {id:?} has the index {at}")),
            [] => (Code::IdNotFound, format!("No heading has the id {id:?}")),
            _ => (Code::IdAmbiguous, format!("Several headings have the id {id:?}")),
        };
        Err(Refusal::new(code, format!("{fault}; call get_outline for the current ones.")))
    }

    /// The blocks of a section, and with `subsections` those of the deeper ones that follow it.
    pub fn blocks(&self, section: usize, subsections: bool) -> Result<Range<usize>, Refusal> {
        let sections = self.sections(section, subsections)?;
        Ok(self.start(sections.start)..self.start(sections.end))
    }

    /// The page with a new section, and that section's number. Text before any heading stays first.
    pub fn insert(
        &self,
        new: &[Block],
        after: Option<usize>,
        or: End,
        subsections: bool,
    ) -> (Vec<Block>, usize) {
        let section = match after.map(|after| self.sections(after, subsections)) {
            Some(Ok(sections)) => sections.end,
            None if or == End::Start => 0,
            _ => self.starts.len(),
        };
        let (before, behind) = self.page.split_at(self.start(section));
        ([before, new, behind].concat(), section)
    }

    /// The page with headings `by` levels deeper, and whether one could not go that far.
    pub fn indent(
        &self,
        section: usize,
        by: i64,
        subsections: bool,
    ) -> Result<(Vec<Block>, bool), Refusal> {
        let (mut page, mut is_clamped) = (self.page.to_vec(), false);
        for &at in &self.starts[self.sections(section, subsections)?] {
            let level = page[at].number("level").min(6) as i64 + by;
            is_clamped |= !LEVELS.contains(&level);
            page[at] = page[at].with_attr("level", level.clamp(*LEVELS.start(), *LEVELS.end()));
        }
        Ok((page, is_clamped))
    }

    /// The page with a section where section `to` is now, and the moved one's new number.
    pub fn shift(
        &self,
        section: usize,
        to: usize,
        subsections: bool,
    ) -> Result<(Vec<Block>, usize), Refusal> {
        let moved = self.sections(section, subsections)?;
        let (length, to) =
            (self.blocks(section, subsections)?.len(), to.min(self.starts.len() - 1));
        let mut page = self.page.to_vec();
        if to <= section {
            page[self.start(to)..self.start(moved.end)].rotate_right(length);
            return Ok((page, to));
        }
        if moved.contains(&to) {
            let message = "The target is one of the section's own subsections; name another.";
            return Err(Refusal::new(Code::MoveIntoSelf, message));
        }
        let past = self.sections(to, subsections)?.end;
        page[self.start(section)..self.start(past)].rotate_left(length);
        Ok((page, past - moved.len()))
    }

    fn sections(&self, section: usize, subsections: bool) -> Result<Range<usize>, Refusal> {
        let mut levels = self.headings().skip(section).map(|heading| heading.number("level"));
        let Some(own) = levels.next() else {
            let count = self.starts.len();
            return Err(Refusal::invalid(format!(
                "index {section} is out of range, since the page has {count} headings; call get_outline."
            )));
        };
        Ok(section..section + 1 + levels.take_while(|level| subsections && *level > own).count())
    }

    fn start(&self, section: usize) -> usize {
        self.starts.get(section).copied().unwrap_or(self.page.len())
    }
}
