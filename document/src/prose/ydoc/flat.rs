//! A page's text as one string, and the way between its offsets and Yjs's relative positions.

use std::ops::Range;

use foldhash::HashMap;
use yrs::branch::BranchPtr;
use yrs::{Assoc, BranchID, ReadTxn, StickyIndex, Xml, XmlOut};

use super::read::{self, Child};
use crate::json;
use crate::pages::prose_root;
use crate::prose::schema::{Holds, MAX_DEPTH};
use crate::prose::{Inline, Kind};

/// Blocks end with a line break. An atom stands as its Markdown, and a no-break space as a space.
#[derive(Default)]
pub struct FlatText {
    pub text: String,
    /// Each block of text, with its id.
    pub blocks: Vec<(Range<usize>, Option<String>)>,
    /// Each Y.XmlText that is not empty, in order.
    runs: Vec<(Range<usize>, BranchPtr)>,
    /// Where each text starts, or each child of an element.
    starts: HashMap<BranchID, Start>,
}

enum Start {
    Text(Range<usize>),
    Children(Vec<usize>),
}

impl FlatText {
    pub fn of(txn: &impl ReadTxn, page_id: &str) -> Self {
        let mut flat = Self::default();
        if let Some(root) = txn.get_xml_fragment(prose_root(page_id)) {
            flat.add(txn, &XmlOut::Fragment(root), 0);
        }
        flat
    }

    fn add(&mut self, txn: &impl ReadTxn, xml: &XmlOut, depth: usize) {
        let start = self.text.len();
        let kind =
            if let XmlOut::Element(element) = xml { element.tag().parse().ok() } else { None };
        if let XmlOut::Text(text) = xml {
            let mut inlines = Vec::new();
            read::append_text(txn, text, &mut inlines);
            for inline in &inlines {
                if let Inline::Text(run, _) = inline {
                    self.text.push_str(&run.replace('\u{a0}', " "));
                }
            }
            self.runs
                .extend((start < self.text.len()).then(|| (start..self.text.len(), xml.as_ptr())));
            self.starts.insert(xml.id(), Start::Text(start..self.text.len()));
        } else if kind.is_some_and(Kind::is_inline) {
            self.text.push_str(&read::block(txn, &Child { id: xml.id(), index: 0 }).spelling());
        } else if depth <= 2 * MAX_DEPTH {
            let mut starts = vec![start];
            for (_, child) in read::xml_children(txn, xml.as_ptr()) {
                self.add(txn, &child, depth + 1);
                starts.push(self.text.len());
            }
            self.starts.insert(xml.id(), Start::Children(starts));
        }
        if let (XmlOut::Element(element), Some(Holds::Inlines)) = (xml, kind.map(Kind::holds)) {
            let id =
                element.get_attribute(txn, "id").as_ref().map(json::from_out).unwrap_or_default();
            self.blocks.push((start..self.text.len(), id.as_str().map(Into::into)));
            self.text.push('\n');
        }
    }

    /// Where a position is, unless its block is gone or on another page.
    pub fn offset(&self, txn: &impl ReadTxn, position: &StickyIndex) -> Option<usize> {
        let found = position.get_offset(txn)?;
        match self.starts.get(&found.branch.id())? {
            Start::Children(starts) => starts.get(found.index as usize).or(starts.last()).copied(),
            Start::Text(range) => {
                let mut units = 0;
                let is_before = |c: &char| (units < found.index as usize, units += c.len_utf16()).0;
                Some(
                    range.start
                        + self.text[range.clone()]
                            .chars()
                            .take_while(is_before)
                            .map(char::len_utf8)
                            .sum::<usize>(),
                )
            }
        }
    }

    /// Positions that stick to the first and last characters of a range, so that it grows only within.
    pub fn positions(&self, txn: &impl ReadTxn, range: &Range<usize>) -> Option<[StickyIndex; 2]> {
        let first = self.runs.partition_point(|(run, _)| run.end <= range.start);
        let runs =
            self.runs.get(first..self.runs.partition_point(|(run, _)| run.start < range.end))?;
        let at = |(run, branch): &(Range<usize>, BranchPtr), offset: usize, assoc| {
            let index =
                self.text[run.start..offset.clamp(run.start, run.end)].encode_utf16().count();
            StickyIndex::at(txn, *branch, index as u32, assoc)
        };
        Some([
            at(runs.first()?, range.start, Assoc::After)?,
            at(runs.last()?, range.end, Assoc::Before)?,
        ])
    }

    /// The block that an offset is in.
    pub fn block_at(&self, offset: usize) -> Option<&(Range<usize>, Option<String>)> {
        self.blocks.get(self.blocks.partition_point(|(range, _)| range.end < offset))
    }

    /// The block with this id.
    pub fn block(&self, id: &str) -> Option<Range<usize>> {
        self.blocks
            .iter()
            .find(|(_, own)| own.as_deref() == Some(id))
            .map(|(range, _)| range.clone())
    }
}
