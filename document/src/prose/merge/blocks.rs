//! Merges lists of sibling blocks: their insertions, deletions and moves.

use std::ops::{Range, RangeInclusive};

use foldhash::HashMap;

use super::{Conflict, Merged, Policy};
use crate::prose::Block;
use crate::prose::align::{Origin, align, common_ends};
use crate::prose::words::Vocabulary;

impl Policy {
    pub(super) fn blocks(
        self,
        base: &[Block],
        write: &[Block],
        live: &[Block],
    ) -> Merged<Vec<Block>> {
        let kept = if self == Self::WriteAlone { base } else { live };
        let (by_write, by_live) = (common_ends(base, write), common_ends(base, live));
        if by_write.0 == base.len() && write.len() == base.len() {
            return Ok(kept.to_vec());
        }
        let (head, tail) = (by_write.0.min(by_live.0), by_write.1.min(by_live.1));
        let middle = |blocks: &[Block]| head..blocks.len() - tail;
        let merged =
            Lists::new(self, &base[middle(base)], &write[middle(write)], &live[middle(live)])
                .merge()?;
        Ok([&kept[..head], &merged, &kept[kept.len() - tail..]].concat())
    }
}

/// One side's blocks, and how they relate to the base's.
struct Side<'a> {
    blocks: &'a [Block],
    origins: Vec<Option<Origin>>,
    /// For each base block, where this side has it.
    places: Vec<Option<usize>>,
}

impl<'a> Side<'a> {
    fn new(base: &[Block], blocks: &'a [Block]) -> Self {
        let origins = align(base, blocks);
        let mut places = vec![None; base.len()];
        for (place, origin) in origins.iter().enumerate() {
            if let Some(origin) = origin {
                places[origin.index] = Some(place);
            }
        }
        Self { blocks, origins, places }
    }

    fn version(&self, base_index: usize) -> Option<&'a Block> {
        self.places[base_index].map(|place| &self.blocks[place])
    }

    fn origin(&self, base_index: usize) -> Option<Origin> {
        self.origins[self.places[base_index]?]
    }

    fn moved(&self, base_index: usize) -> bool {
        self.origin(base_index).is_some_and(|origin| origin.moved)
    }

    /// Whether a new block beside this side's version of `base` has words that the version lost.
    fn has_split(&self, base: &Block, base_index: usize) -> bool {
        let Some(place) = self.places[base_index] else { return false };
        let words = Vocabulary::of(base);
        let likeness = |places: RangeInclusive<usize>| {
            let text =
                String::from_iter(self.blocks[places].iter().map(|block| block.text() + " "));
            words.likeness(&Vocabulary::of_text(&text))
        };
        let is_new = |&other: &usize| self.origins.get(other) == Some(&None);
        let mut neighbours = [place.wrapping_sub(1), place + 1].into_iter().filter(is_new);
        neighbours
            .any(|other| likeness(other.min(place)..=other.max(place)) > likeness(place..=place))
    }

    /// A block that only took the place of one that the other side deleted is a new block.
    fn drop_guesses_deleted_by(&mut self, other: &Self) {
        for (place, others) in self.places.iter_mut().zip(&other.places) {
            let is_guess = |place: &mut usize| self.origins[*place].is_some_and(|o| o.guessed);
            if let Some(place) = place.take_if(|place| others.is_none() && is_guess(place)) {
                self.origins[place] = None;
            }
        }
    }
}

struct Lists<'a> {
    policy: Policy,
    base: &'a [Block],
    write: Side<'a>,
    live: Side<'a>,
}

/// The place after a base block, or with `None` the start of the list.
type Gap = Option<usize>;

impl<'a> Lists<'a> {
    fn new(policy: Policy, base: &'a [Block], write: &'a [Block], live: &'a [Block]) -> Self {
        let (mut write, mut live) = (Side::new(base, write), Side::new(base, live));
        write.drop_guesses_deleted_by(&live);
        live.drop_guesses_deleted_by(&write);
        Self { policy, base, write, live }
    }

    fn merge(&self) -> Merged<Vec<Block>> {
        let fates = Vec::from_iter((0..self.base.len()).map(|index| self.fate(index)));
        let needs_more = |&index: &usize| fates[index].is_err() || self.is_split_and_edited(index);
        let first = (0..self.base.len()).find(needs_more);
        if let Some(merged) = first.and_then(|index| self.merge_across_blocks(index, &fates)) {
            return merged;
        }
        if fates.iter().any(Result::is_err) {
            return Err(fates.into_iter().filter_map(Result::err).flatten().collect());
        }
        self.arrange(fates.into_iter().flatten().collect())
    }

    fn is_split_and_edited(&self, index: usize) -> bool {
        let (base, sides) = (&self.base[index], [&self.write, &self.live]);
        self.policy == Policy::Both
            && base.is_textblock()
            && sides
                .iter()
                .all(|side| side.version(index).is_some_and(|it| it.shape() != base.shape()))
            && sides.iter().any(|side| side.has_split(base, index))
    }

    /// What becomes of one base block.
    fn fate(&self, index: usize) -> Merged<Vec<Block>> {
        let base = &self.base[index];
        let is_edited = |block: &Block| block.shape() != base.shape();
        match (self.policy, self.write.version(index), self.live.version(index)) {
            (_, Some(write), Some(live)) => self.policy.block(base, write, live),
            (Policy::WriteAlone, write, None) => Ok(vec![write.unwrap_or(base).clone()]),
            (Policy::WriteWins, Some(write), None) if is_edited(write) => Ok(vec![write.clone()]),
            (Policy::Both, Some(edited), live @ None)
            | (Policy::Both, None, live @ Some(edited))
                if is_edited(edited) =>
            {
                Err(vec![Conflict { base: base.clone(), live: live.cloned() }])
            }
            _ => Ok(Vec::new()),
        }
    }

    /// Whether both sides have this base block in its old order.
    fn is_landmark(&self, index: usize) -> bool {
        [&self.write, &self.live].iter().all(|side| side.origin(index).is_some_and(|o| !o.moved))
    }

    /// Whether the result has this base block where the other side has it, not where the write does.
    fn stays(&self, index: usize) -> bool {
        match self.policy {
            Policy::WriteAlone => !self.write.moved(index) || self.live.moved(index),
            _ => !self.write.moved(index) && self.live.places[index].is_some(),
        }
    }

    /// The blocks that only `side` has, each with the landmark before it.
    fn additions(&self, side: &Side<'a>) -> Vec<(usize, Gap)> {
        let mut gap = None;
        let mut additions = Vec::new();
        for (place, origin) in side.origins.iter().enumerate() {
            match origin {
                Some(origin) if self.is_landmark(origin.index) => gap = Some(origin.index),
                Some(_) => {}
                None => additions.push((place, gap)),
            }
        }
        additions
    }

    /// For each of the write's blocks, whether the other side added it too.
    fn added_by_both(&self) -> Merged<Vec<bool>> {
        let mut by_content: HashMap<(Gap, u128), usize> = HashMap::default();
        let mut by_id = HashMap::default();
        for (place, gap) in self.additions(&self.live) {
            let block = &self.live.blocks[place];
            *by_content.entry((gap, block.shape())).or_default() += 1;
            by_id.extend(block.first_id().map(|id| (id, block)));
        }
        let mut twins = vec![false; self.write.blocks.len()];
        for (place, gap) in self.additions(&self.write) {
            let block = &self.write.blocks[place];
            let namesake = block.first_id().and_then(|id| by_id.get(id));
            if let Some(left @ 1..) = by_content.get_mut(&(gap, block.shape())) {
                *left -= 1;
                twins[place] = true;
            } else if let (Some(&live), Policy::Both) = (namesake, self.policy) {
                if live.shape() != block.shape() {
                    return Err(vec![Conflict { base: block.clone(), live: Some(live.clone()) }]);
                }
                twins[place] = true;
            }
        }
        Ok(twins)
    }

    /// Puts the survivors in the other side's order, and the write's own blocks after the ones
    /// that they follow in the write.
    fn arrange(&self, mut fates: Vec<Vec<Block>>) -> Merged<Vec<Block>> {
        let twins = self.added_by_both()?;
        let mut following: HashMap<Gap, Vec<Block>> = HashMap::default();
        let mut gap = None;
        for (place, origin) in self.write.origins.iter().enumerate() {
            match origin {
                Some(origin) if self.stays(origin.index) => gap = Some(origin.index),
                Some(origin) => following.entry(gap).or_default().append(&mut fates[origin.index]),
                None if twins[place] => {}
                None => following.entry(gap).or_default().push(self.write.blocks[place].clone()),
            }
        }

        let order: Vec<Option<usize>> = match self.policy {
            Policy::WriteAlone => (0..self.base.len()).map(Some).collect(),
            _ => self.live.origins.iter().map(|origin| origin.map(|o| o.index)).collect(),
        };
        let mut merged = Vec::with_capacity(order.len());
        let mut waiting = following.remove(&None).unwrap_or_default();
        // Whether the write kept the nearest base block before, or after, each place.
        let mut kept_before = false;
        let mut kept_after = vec![false; order.len() + 1];
        for (place, index) in order.iter().enumerate().rev() {
            kept_after[place] =
                index.map_or(kept_after[place + 1], |index| self.write.places[index].is_some());
        }
        for (place, index) in order.into_iter().enumerate() {
            if let Some(index) = index {
                kept_before = self.write.places[index].is_some();
                merged.append(&mut waiting);
                merged.append(&mut fates[index]);
                waiting = following.remove(&Some(index)).unwrap_or_default();
                continue;
            }
            // Markdown hides blank lines from the writer, so they go when their neighbours do.
            let block = &self.live.blocks[place];
            let is_stranded = self.policy == Policy::WriteWins
                && block.is_blank()
                && !kept_before
                && !kept_after[place];
            if !is_stranded {
                merged.push(block.clone());
            }
        }
        merged.append(&mut waiting);
        Ok(merged)
    }

    /// Splitting or joining paragraphs looks like deleting words from one of them. So the blocks
    /// around a conflict or a split are tried as one text, and if that works the merge starts over.
    fn merge_across_blocks(
        &self,
        conflict: usize,
        fates: &[Merged<Vec<Block>>],
    ) -> Option<Merged<Vec<Block>>> {
        let bounds = |&index: &usize| {
            let is_untouched = || {
                let is_same = |side: &Side<'_>| side.version(index) == Some(&self.base[index]);
                !self.base[index].is_textblock() || (is_same(&self.write) && is_same(&self.live))
            };
            self.is_landmark(index)
                && fates[index].is_ok()
                && (index.abs_diff(conflict) > 1 || is_untouched())
        };
        let before = (0..conflict).rev().find(bounds);
        let after = (conflict + 1..self.base.len()).find(bounds);
        let in_base = before.map_or(0, |index| index + 1)..after.unwrap_or(self.base.len());
        let window = |side: &Side<'_>| {
            let place = |index: Option<usize>| side.places[index?];
            let window =
                place(before).map_or(0, |at| at + 1)..place(after).unwrap_or(side.blocks.len());
            let has_moves = in_base.clone().any(|index| side.moved(index))
                || side.origins[window.clone()].iter().flatten().any(|origin| origin.moved);
            (!has_moves).then_some(window)
        };
        let (in_write, in_live) = (window(&self.write)?, window(&self.live)?);
        let merged = self
            .policy
            .as_one_text(
                &self.base[in_base.clone()],
                &self.write.blocks[in_write.clone()],
                &self.live.blocks[in_live.clone()],
            )
            .ok()?;
        let settled = |blocks: &[Block], window: Range<usize>| {
            [&blocks[..window.start], &merged, &blocks[window.end..]].concat()
        };
        Some(self.policy.blocks(
            &settled(self.base, in_base),
            &settled(self.write.blocks, in_write),
            &settled(self.live.blocks, in_live),
        ))
    }
}
