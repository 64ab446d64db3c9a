//! Gives the blocks of a write their ids: the old one where a block has an old self, else a new one.

use foldhash::{HashMap, HashSet};

use super::align::{align, common_ends};
use super::tally::IdBits;
use super::{Block, Node};
use crate::ids;

/// `new`, in which each block without an id has that of the block in `old` that it is a version of.
pub fn inherit(old: &[Block], new: &[Block]) -> Vec<Block> {
    inherit_unless(&of(new), old, new)
}

/// Every id in `blocks`.
pub fn of(blocks: &[Block]) -> HashSet<&str> {
    let mut ids = HashSet::default();
    visit(blocks, |node| ids.extend(node.id()));
    ids
}

fn inherit_unless(given: &HashSet<&str>, old: &[Block], new: &[Block]) -> Vec<Block> {
    let inherit = |(new, origin): (&Block, Option<super::align::Origin>)| {
        let Some(old) = origin.map(|origin| &old[origin.index]) else { return new.clone() };
        match (new.id(), old.id()) {
            _ if new == old => old.clone(),
            (None, Some(id)) if new.kind().is_addressable() && !given.contains(id) => {
                new.with_attr("id", id)
            }
            _ if new.children().is_empty() => new.clone(),
            _ => new.with_children(inherit_unless(given, old.children(), new.children())),
        }
    };
    new.iter().zip(align(old, new)).map(inherit).collect()
}

/// `blocks`, of which the first that can have an id has `id`, and no other does.
pub fn give_to_first(id: &str, blocks: &[Block]) -> Vec<Block> {
    let mut unclaimed = Some(id);
    map_addressable(blocks, &mut |node| match unclaimed.take() {
        Some(id) => Some(node.with_attr("id", id)),
        None => (node.id() == Some(id)).then(|| node.with_attr("id", ids::block())),
    })
}

/// `new`, with a fresh id on each block that differs from `old` and lacks an id or repeats one.
/// Untouched blocks keep what they have, so that a small write stays small.
pub fn complete(old: &[Block], mut new: Vec<Block>) -> Vec<Block> {
    let (head, tail) = common_ends(old, &new);
    let changed = &new[head..new.len() - tail];
    let mut untouched = HashSet::default();
    visit(&old[head..old.len() - tail], |node| _ = untouched.insert(node.hash()));

    // The ids that a changed block asks for, and whether an untouched block has them already.
    let mut is_taken: HashMap<&str, bool> = HashMap::default();
    visit(changed, |node| is_taken.extend(node.id().map(|id| (id, false))));
    let few =
        (is_taken.len() <= 8).then(|| Vec::from_iter(is_taken.keys().map(|id| IdBits::of(id))));
    let mut claim = |node: &Node| {
        if let Some(taken) = node.id().and_then(|id| is_taken.get_mut(id)) {
            *taken = true;
        }
    };
    for block in old[..head].iter().chain(&old[old.len() - tail..]) {
        if few.as_ref().is_none_or(|ids| ids.iter().any(|id| block.tally().may_have(*id))) {
            block.visit(&mut claim);
        }
    }
    visit(changed, |node| {
        if untouched.contains(&node.hash()) {
            claim(node);
        }
    });

    let completed = map_addressable(changed, &mut |node| {
        // Each old block stands for one new one: a copy of it is new.
        let keeps_its_id = untouched.remove(&node.hash())
            || node
                .id()
                .and_then(|id| is_taken.get_mut(id))
                .is_some_and(|taken| !std::mem::replace(taken, true));
        (!keeps_its_id).then(|| node.with_attr("id", ids::block()))
    });
    new.splice(head..new.len() - tail, completed);
    let (new_head, rest) = new.split_at_mut(head);
    let ends =
        new_head.iter_mut().zip(old).chain(rest.iter_mut().rev().zip(old.iter().rev()).take(tail));
    ends.filter(|(new, old)| !Block::ptr_eq(new, old)).for_each(|(new, old)| new.clone_from(old));
    new
}

/// `page`, with a fresh id on each block that neither its id nor its text singles out.
pub fn disambiguate(page: &[Block]) -> Vec<Block> {
    let (mut ids, mut shapes) = (HashSet::default(), HashSet::default());
    map_addressable(page, &mut |node| {
        let is_unique = match node.id() {
            Some(id) => ids.insert(id),
            None => shapes.insert(node.shape()),
        };
        (!is_unique).then(|| node.with_attr("id", ids::block()))
    })
}

fn visit<'a>(blocks: &'a [Block], mut visit: impl FnMut(&'a Node)) {
    blocks.iter().for_each(|block| block.visit(&mut visit));
}

/// `blocks`, with each addressable block for which `replace` gives another replaced.
fn map_addressable<'a>(
    blocks: &'a [Block],
    replace: &mut impl FnMut(&'a Node) -> Option<Block>,
) -> Vec<Block> {
    let map = |block: &'a Block| {
        if block.kind().is_addressable() {
            return replace(block).unwrap_or_else(|| block.clone());
        }
        let children = map_addressable(block.children(), replace);
        if children == block.children() { block.clone() } else { block.with_children(children) }
    };
    blocks.iter().map(map).collect()
}
