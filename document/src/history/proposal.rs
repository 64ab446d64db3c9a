//! A change to prose that has not been made.

use std::collections::BTreeSet;
use std::ops::Range;

use remora_protocol::Refusal;
use serde::{Deserialize, Serialize};

use super::difference::{Difference, of_blocks};
use crate::pages::Surface;
use crate::prose::{Block, changed_runs};
use crate::{Edit, footprint};

/// How many unchanged blocks are kept on each side of a change, to find its place by.
const CONTEXT: usize = 2;

/// For each page, the blocks that are to change and those around them.
#[derive(Serialize, Deserialize)]
pub struct Proposal(Vec<Proposed>);

#[derive(Serialize, Deserialize)]
struct Proposed {
    page: String,
    before: Vec<Block>,
    after: Vec<Block>,
}

impl Proposal {
    pub(crate) fn of<'a>(pages: impl Iterator<Item = (String, [&'a [Block]; 2])>) -> Self {
        let proposed = pages.filter(|(_, [old, new])| old != new).map(|(page, [old, new])| {
            let (was, is) = changed_runs(old, new).into_iter().unzip();
            Proposed { page, before: around(old, was), after: around(new, is) }
        });
        Self(proposed.collect())
    }

    /// Reads its stored form.
    pub fn from_json(json: &[u8]) -> serde_json::Result<Self> {
        crate::json::deep(json)
    }

    /// What it would change.
    pub fn differences(&self) -> Vec<Difference> {
        self.0.iter().flat_map(|it| of_blocks(&it.page, &it.before, &it.after, true)).collect()
    }

    /// The files that it names.
    pub fn blobs(&self) -> BTreeSet<String> {
        self.0.iter().flat_map(|it| footprint::blobs_in(&it.after)).collect()
    }

    /// Merges it with what has been written since it was made.
    pub fn accept(&self, edit: &mut Edit<'_, '_>, insists: bool) -> Result<(), Refusal> {
        self.0.iter().try_for_each(|Proposed { page, before, after }| {
            Surface::Prose.find(edit.txn, Some(page))?;
            edit.merge_prose(page, before, after, insists)
        })
    }
}

fn around(blocks: &[Block], runs: Vec<Range<usize>>) -> Vec<Block> {
    let near = runs
        .into_iter()
        .flat_map(|run| run.start.saturating_sub(CONTEXT)..blocks.len().min(run.end + CONTEXT));
    BTreeSet::from_iter(near).into_iter().map(|at| blocks[at].clone()).collect()
}
