//! Decides which of some old blocks each new block is a version of.
//!
//! The evidence is taken from the strongest to the weakest: being identical, an id with similar
//! words, equal content, similar words nearby, an id alone, and last of all standing in the same
//! place. The diff and the merge both rest on this.

use std::cell::OnceCell;
use std::collections::VecDeque;
use std::hash::Hash;
use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use similar::{Algorithm, DiffOp, DiffTag};

use super::words::Vocabulary;
use super::{Block, Kind, Node};

/// The share of their words that two blocks must have in common to count as similar.
const SIMILAR: f32 = 0.4;

/// How many pairs of blocks are weighed in one gap. Beyond it, only nearer ones are.
const MOST_COMPARISONS: usize = 20_000;

/// A new block's old self.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin {
    /// Its index among the old blocks.
    pub index: usize,
    /// Whether it is out of order. As few blocks as possible are.
    pub moved: bool,
    /// Whether the two have little in common but their place or an id.
    pub guessed: bool,
}

/// For each of `new`, where it came from.
pub fn align(old: &[Block], new: &[Block]) -> Vec<Option<Origin>> {
    let (head, tail) = common_ends(old, new);
    let same = |index| Some(Origin { index, moved: false, guessed: false });
    let middle = Aligner::new(&old[head..old.len() - tail], &new[head..new.len() - tail]).run();
    let middle = middle
        .into_iter()
        .map(|origin| origin.map(|origin| Origin { index: origin.index + head, ..origin }));
    (0..head).map(same).chain(middle).chain((old.len() - tail..old.len()).map(same)).collect()
}

/// How many blocks at the start, and then at the end, `new` merely restates.
pub fn common_ends(old: &[Block], new: &[Block]) -> (usize, usize) {
    ends_where(old, new, |old, new| new.restates(old))
}

/// How many blocks at the start, and then at the end, are the same in both.
pub fn equal_ends(old: &[Block], new: &[Block]) -> (usize, usize) {
    ends_where(old, new, Block::eq)
}

fn ends_where(old: &[Block], new: &[Block], is_same: fn(&Block, &Block) -> bool) -> (usize, usize) {
    fn widen(
        [old, new]: [&[Block]; 2],
        (mut head, tail): (usize, usize),
        is_same: impl Fn(&Block, &Block) -> bool,
    ) -> (usize, usize) {
        let is_same = |(old, new): &(&Block, &Block)| is_same(old, new);
        let middles = |head| [old, new].map(|blocks| blocks[head..blocks.len() - tail].iter());
        let [old, new] = middles(head);
        head += old.zip(new).take_while(is_same).count();
        let [old, new] = middles(head);
        (head, tail + old.rev().zip(new.rev()).take_while(is_same).count())
    }
    // The very same blocks go first: that is quick, and no twin is taken for one of them.
    widen([old, new], widen([old, new], (0, 0), Arc::ptr_eq), is_same)
}

/// The runs in which `old` and `new` are not identical, as ranges of each.
pub fn changed_runs(old: &[Block], new: &[Block]) -> Vec<(Range<usize>, Range<usize>)> {
    let (head, tail) = equal_ends(old, new);
    let [old, new] = [old, new]
        .map(|blocks| Vec::from_iter(blocks[head..blocks.len() - tail].iter().map(|it| it.hash())));
    let shifted = |range: Range<usize>| range.start + head..range.end + head;
    let changes = diff(&old, &new).into_iter().filter(|op| op.tag() != DiffTag::Equal);
    changes.map(|op| (shifted(op.old_range()), shifted(op.new_range()))).collect()
}

pub fn diff<T: Eq + Hash>(old: &[T], new: &[T]) -> Vec<DiffOp> {
    similar::capture_diff_slices(Algorithm::Myers, old, new)
}

/// Whether `new` could be `old` after an edit.
fn is_kin(old: &Node, new: &Node) -> bool {
    let family = |node: &Node| match node.kind() {
        Kind::Foreign if node.is_textblock() => Kind::Paragraph,
        kind => kind.family(),
    };
    family(old) == family(new)
}

/// A list of blocks, with the words of each worked out when first needed.
struct Side<'a> {
    blocks: &'a [Block],
    words: Vec<OnceCell<Vocabulary>>,
}

impl<'a> Side<'a> {
    fn new(blocks: &'a [Block]) -> Self {
        Self { blocks, words: vec![OnceCell::new(); blocks.len()] }
    }

    fn words(&self, at: usize) -> &Vocabulary {
        self.words[at].get_or_init(|| Vocabulary::of(&self.blocks[at]))
    }
}

struct Aligner<'a> {
    old: Side<'a>,
    new: Side<'a>,
    origins: Vec<Option<Origin>>,
    taken: Vec<bool>,
}

impl<'a> Aligner<'a> {
    fn new(old: &'a [Block], new: &'a [Block]) -> Self {
        let (origins, taken) = (vec![None; new.len()], vec![false; old.len()]);
        Self { old: Side::new(old), new: Side::new(new), origins, taken }
    }

    fn run(mut self) -> Vec<Option<Origin>> {
        if self.old.blocks.is_empty() || self.new.blocks.is_empty() {
            return self.origins;
        }
        self.pair_by_key(|block| Some(std::ptr::from_ref(block)), |_, _, _| true);
        let with_ids = |block: &Node| (block.hash() != block.shape()).then(|| block.hash());
        self.pair_by_key(with_ids, |_, _, _| true);
        self.pair_by_key(Node::first_id, |this, old, new| this.likeness(old, new) >= SIMILAR);
        // Cells with equal content are common, and a row of the same length has rarely moved them.
        if !self.are_cells_in_place() {
            self.pair_equals_in_order();
            self.pair_by_key(|block| (!block.is_blank()).then(|| block.shape()), |_, _, _| true);
            self.gaps().iter().for_each(|(old, new)| self.pair_similar(old, new));
        }
        self.pair_by_key(Node::first_id, |_, _, _| true);
        self.gaps().iter().for_each(|(old, new)| self.pair_by_place(old, new));
        mark_moves(&mut self.origins, |_| false);
        self.origins
    }

    fn are_cells_in_place(&self) -> bool {
        self.old.blocks.len() == self.new.blocks.len()
            && self.old.blocks[0].kind().family() == Kind::TableCell
    }

    fn pair(&mut self, old: usize, new: usize) {
        let guessed = self.likeness(old, new) < SIMILAR;
        self.taken[old] = true;
        self.origins[new] = Some(Origin { index: old, moved: false, guessed });
    }

    fn free_old(&self, range: Range<usize>) -> Vec<usize> {
        range.filter(|&old| !self.taken[old]).collect()
    }

    fn free_new(&self, range: Range<usize>) -> Vec<usize> {
        range.filter(|&new| self.origins[new].is_none()).collect()
    }

    fn free(&self) -> (Vec<usize>, Vec<usize>) {
        (self.free_old(0..self.taken.len()), self.free_new(0..self.origins.len()))
    }

    fn likeness(&self, old: usize, new: usize) -> f32 {
        match (&self.old.blocks[old], &self.new.blocks[new]) {
            (old, new) if !is_kin(old, new) => 0.0,
            (old, new) if old.shape() == new.shape() => 1.0,
            _ => self.old.words(old).likeness(self.new.words(new)),
        }
    }

    fn pair_by_key<K: Eq + Hash>(
        &mut self,
        key: impl Fn(&'a Node) -> Option<K>,
        accept: impl Fn(&Self, usize, usize) -> bool,
    ) {
        let (old_blocks, new_blocks) = (self.old.blocks, self.new.blocks);
        let (free_old, free_new) = self.free();
        let mut by_key: HashMap<K, VecDeque<usize>> = HashMap::default();
        for new in free_new {
            if let Some(key) = key(&new_blocks[new]) {
                by_key.entry(key).or_default().push_back(new);
            }
        }
        for old in free_old {
            let waiting = key(&old_blocks[old]).and_then(|key| by_key.get_mut(&key));
            let fits = |new: &mut usize| {
                is_kin(&old_blocks[old], &new_blocks[*new]) && accept(self, old, *new)
            };
            if let Some(new) = waiting.and_then(|waiting| waiting.pop_front_if(fits)) {
                self.pair(old, new);
            }
        }
    }

    /// Blocks that are already paired take part, so that twins pair up with their own neighbours.
    fn pair_equals_in_order(&mut self) {
        let shapes =
            |side: &Side<'_>| Vec::from_iter(side.blocks.iter().map(|block| block.shape()));
        for op in diff(&shapes(&self.old), &shapes(&self.new)) {
            for (old, new) in op.old_range().zip(op.new_range()) {
                if op.tag() == DiffTag::Equal && !self.taken[old] && self.origins[new].is_none() {
                    self.pair(old, new);
                }
            }
        }
    }

    /// Takes the most alike pairs first.
    fn pair_similar(&mut self, old: &[usize], new: &[usize]) {
        let reach = (MOST_COMPARISONS / new.len()).max(4);
        let mut candidates = Vec::new();
        for (place, &new_index) in new.iter().enumerate() {
            let across = place * old.len() / new.len();
            let nearby =
                old.iter().enumerate().take(across + reach).skip(across.saturating_sub(reach));
            for (at, &old_index) in nearby {
                let likeness = self.likeness(old_index, new_index);
                if likeness >= SIMILAR {
                    candidates.push((likeness, at.abs_diff(across), old_index, new_index));
                }
            }
        }
        candidates.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        for (_, _, old, new) in candidates {
            if !self.taken[old] && self.origins[new].is_none() {
                self.pair(old, new);
            }
        }
    }

    fn pair_by_place(&mut self, old: &[usize], new: &[usize]) {
        const LOOK_AHEAD: usize = 8;

        let mut rest = old;
        for &new in new {
            let fits = |&old: &usize| is_kin(&self.old.blocks[old], &self.new.blocks[new]);
            if let Some(at) = rest.iter().take(LOOK_AHEAD).position(fits) {
                self.pair(rest[at], new);
                rest = &rest[at + 1..];
            }
        }
    }

    /// The unpaired blocks between each two pairs that are in order, where both sides have some.
    fn gaps(&mut self) -> Vec<(Vec<usize>, Vec<usize>)> {
        mark_moves(&mut self.origins, |_| false);
        let in_order = self.origins.iter().enumerate().filter_map(|(new, origin)| {
            origin.filter(|origin| !origin.moved).map(|origin| (origin.index, new))
        });
        let mut start = (0, 0);
        let gaps = in_order.chain([(self.taken.len(), self.origins.len())]).map(|(old, new)| {
            let gap = (self.free_old(start.0..old), self.free_new(start.1..new));
            start = (old + 1, new + 1);
            gap
        });
        gaps.filter(|(old, new)| !old.is_empty() && !new.is_empty()).collect()
    }
}

/// Leaves as many pairs in place as can be, first of all those whose old block `is_pinned`, and
/// marks the others as moved.
pub fn mark_moves(origins: &mut [Option<Origin>], is_pinned: impl Fn(usize) -> bool) {
    let pairs = origins.iter().enumerate().filter_map(|(new, it)| Some((it.as_ref()?.index, new)));
    let pins = longest_rising(pairs.clone().filter(|&(old, _)| is_pinned(old)).collect());
    let crosses_no_pin = |&(old, new): &(usize, usize)| {
        pins.partition_point(|pin| pin.0 < old) == pins.partition_point(|pin| pin.1 < new)
    };
    let in_place = longest_rising(pairs.filter(crosses_no_pin).collect());
    origins.iter_mut().flatten().for_each(|origin| origin.moved = true);
    for (_, new) in in_place {
        origins[new].iter_mut().for_each(|origin| origin.moved = false);
    }
}

/// The longest run of `pairs` in which the first numbers rise.
fn longest_rising(pairs: Vec<(usize, usize)>) -> Vec<(usize, usize)> {
    // `ends[n]` is the place of the pair that ends the best run of length n + 1.
    let mut ends: Vec<usize> = Vec::new();
    let mut previous = Vec::with_capacity(pairs.len());
    for (at, pair) in pairs.iter().enumerate() {
        let length = ends.partition_point(|&end| pairs[end].0 < pair.0);
        previous.push(length.checked_sub(1).map(|before| ends[before]));
        ends.resize(ends.len().max(length + 1), at);
        ends[length] = at;
    }
    let backwards = std::iter::successors(ends.last().copied(), |&at| previous[at]);
    Vec::from_iter(backwards).into_iter().rev().map(|at| pairs[at]).collect()
}
