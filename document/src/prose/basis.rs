//! What a writer knows of a page, and how reads and writes of a part of it change that.

use std::ops::Range;

use super::align::{align, equal_ends};
use super::{Block, Page, merge};

/// What a writer knew of a page.
#[derive(Clone, Debug, Default)]
pub struct Basis {
    /// The version that it last read or sent.
    pub base: Page,
    /// Whether the base lacks parts of the page that the writer was never shown.
    pub is_partial: bool,
    /// Other people's changes that its reads have shown, as (before, after), newest first. Agents
    /// that share a token share these, and one of them may still be working from `before`.
    pub news: Vec<(Page, Page)>,
}

impl Basis {
    /// That of a writer who has seen all of this version, and no other.
    pub fn of(base: Page) -> Self {
        Self { base, ..Self::default() }
    }

    /// The base once the writer has been shown these blocks of `current`.
    pub fn after_reading(&self, current: &Page, shown: Range<usize>) -> Page {
        if shown.len() == current.len() || self.base == *current {
            return current.clone();
        }
        let mut places = vec![None; self.base.len()];
        for (place, origin) in align(&self.base, current).into_iter().enumerate() {
            origin.inspect(|origin| places[origin.index] = Some(place));
        }
        let is_shown = |at: &usize| places[*at].is_some_and(|place| shown.contains(&place));
        let is_earlier = |place: &Option<usize>| place.is_some_and(|place| place < shown.start);
        let all = 0..places.len();
        let first = all.clone().find(is_shown);
        let first =
            first.unwrap_or_else(|| places.iter().rposition(is_earlier).map_or(0, |at| at + 1));
        let end = all.clone().rfind(is_shown).map_or(first, |last| last + 1);
        // What lay between the blocks that were shown, and is nowhere now, was seen to be gone.
        let stays = |at: &usize| !is_shown(at) && (*at >= end || places[*at].is_some());
        let later = (first..all.end).filter(stays).map(|at| &self.base[at]);
        Vec::from_iter(
            self.base[..first].iter().chain(&current[shown.clone()]).chain(later).cloned(),
        )
        .into()
    }

    /// `later`, with the blocks that the base has as it has them. Blocks that a partial base lacks
    /// are no news, since they may have been there all along.
    pub fn widened_to(&self, later: &Page) -> Page {
        let blocks = later.iter().zip(align(&self.base, later));
        Vec::from_iter(
            blocks.map(|(block, it)| it.map_or(block, |it| &self.base[it.index]).clone()),
        )
        .into()
    }

    /// The base with the writer's own change from `current` to `changed`.
    pub(super) fn after_change(&self, current: &[Block], changed: &[Block]) -> Vec<Block> {
        let (mut head, mut tail) = equal_ends(current, changed);
        // A pure insertion is placed by its neighbour.
        if head + tail == current.len() {
            (head, tail) = if head > 0 { (head - 1, tail) } else { (0, tail.saturating_sub(1)) };
        }
        let [old, new] = [current, changed].map(|blocks| &blocks[head..blocks.len() - tail]);
        let start = old.first().and_then(|first| {
            let mut blocks = self.base.iter();
            let has_id = first.first_id().is_some();
            blocks
                .clone()
                .position(|it| Block::ptr_eq(it, first))
                .or_else(|| blocks.position(|it| has_id && it == first))
        });
        match start.filter(|&start| self.base[start..].starts_with(old)) {
            Some(start) => [&self.base[..start], new, &self.base[start + old.len()..]].concat(),
            None => merge::overlay(current, changed, &self.base),
        }
    }
}
