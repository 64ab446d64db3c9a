//! The three-way merge: what a `write` changed in `base`, carried over to `live`.
//!
//! One algorithm serves three purposes, which differ only in their [`Policy`].

mod blocks;
mod text;

use serde_json::Value;

use super::schema::{CACHES, Holds};
use super::{Attrs, Block, Kind, Node, fit, table};

/// A block in which both sides changed the same thing.
#[derive(Clone, Debug)]
pub struct Conflict {
    /// The block as the writer knew it.
    pub base: Block,
    /// The block as it is now, unless it was deleted.
    pub live: Option<Block>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Policy {
    /// Keep both sides' changes, and fail where they clash.
    Both,
    /// Keep both sides' changes, and the write's where they clash.
    WriteWins,
    /// Keep only those of the write's changes that the other side does not make too.
    WriteAlone,
}

/// Both sides changed the same thing, and the policy does not say who wins.
struct Clash;

type Merged<T> = Result<T, Vec<Conflict>>;

/// `live` with the changes that lead from `base` to `write`.
pub fn merge(base: &[Block], write: &[Block], live: &[Block]) -> Result<Vec<Block>, Vec<Conflict>> {
    Policy::Both.blocks(base, write, live)
}

/// Like [`merge`], but the write wins where the two clash.
pub fn overlay(base: &[Block], write: &[Block], live: &[Block]) -> Vec<Block> {
    Policy::WriteWins.blocks(base, write, live).unwrap_or_else(|_| write.to_vec())
}

/// `write` without those of its changes to `base` that `unwanted` makes as well.
pub fn subtract(base: &[Block], write: &[Block], unwanted: &[Block]) -> Vec<Block> {
    Policy::WriteAlone.blocks(base, write, unwanted).unwrap_or_else(|_| write.to_vec())
}

impl Policy {
    /// Merges one indivisible thing.
    fn pick<T: PartialEq>(self, base: T, write: T, live: T) -> Result<T, Clash> {
        match self {
            Self::WriteAlone if write == live => Ok(base),
            Self::WriteAlone => Ok(write),
            _ if write == base => Ok(live),
            Self::Both if live != base && live != write => Err(Clash),
            _ => Ok(write),
        }
    }

    /// Merges attributes or marks, name by name.
    fn attrs(self, base: &Attrs, write: &Attrs, live: &Attrs) -> Result<Attrs, Clash> {
        let mut merged = write.clone();
        for name in base.differences(live) {
            // Nobody's words are in an id or a cache, so the live one stands.
            let is_bookkeeping = name == "id" || CACHES.contains(&name);
            let value: &Value = match self.pick(base.get(name), write.get(name), live.get(name)) {
                Err(Clash) if is_bookkeeping => live.get(name),
                picked => picked?,
            };
            merged.set(name.to_owned(), value.clone());
        }
        Ok(merged)
    }

    /// Merges three versions of one block. The schema may make none or several of it.
    fn block(self, base: &Block, write: &Block, live: &Block) -> Merged<Vec<Block>> {
        if write.restates(base) {
            return Ok(vec![if self == Self::WriteAlone { base } else { live }.clone()]);
        }
        if live == base {
            return Ok(vec![write.clone()]);
        }
        let conflict = |Clash| vec![Conflict { base: base.clone(), live: Some(live.clone()) }];
        let (kind, attrs) = self.header(base, write, live).map_err(conflict)?;
        if [base, write, live].iter().any(|block| block.is_textblock()) {
            let inlines = self.inlines(base, write, live).map_err(conflict)?;
            return Ok(vec![fit::textblock(kind, attrs, inlines)]);
        }
        if kind.holds() == Holds::Nothing {
            return Ok(vec![Node::leaf(kind, attrs)]);
        }
        let children = self.blocks(base.children(), write.children(), live.children())?;
        // One side's new row lacks the other's new column, and padding could misplace its cells.
        if self == Self::Both
            && kind == Kind::Table
            && table::is_sound(live.children())
            && !table::is_sound(&children)
        {
            return Err(conflict(Clash));
        }
        Ok(fit::container(kind, attrs, children))
    }

    fn header(self, base: &Node, write: &Node, live: &Node) -> Result<(Kind, Attrs), Clash> {
        let kind = self.pick(base.kind(), write.kind(), live.kind())?;
        Ok((kind, self.attrs(base.attrs(), write.attrs(), live.attrs())?))
    }
}
