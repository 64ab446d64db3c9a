//! A few bits about all that a node or a page holds, so that a search can pass over most of them.

use xxhash_rust::xxh3::xxh3_64;

use super::Kind;
use crate::blobs;

const NAMES_A_BLOB: u32 = 1 << 31;

/// What some nodes, and all those inside them, amount to.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    /// About the size of their text and attributes.
    pub bytes: u64,
    /// How many levels of nodes they are.
    pub height: u32,
    kinds: u32,
    /// A Bloom filter of their block ids.
    ids: u64,
}

/// An id, ready to be looked for.
#[derive(Clone, Copy)]
pub struct IdBits(u64);

impl IdBits {
    pub fn of(id: &str) -> Self {
        let hash = xxh3_64(id.as_bytes());
        Self((0..4).fold(0, |bits, part| bits | 1 << (hash >> (6 * part) & 63)))
    }
}

impl Tally {
    /// A node's tally, from its own `content` and the tally of the nodes `below` it.
    pub(super) fn of(kind: Kind, id: Option<&str>, content: &[u8], below: Self) -> Self {
        let blob = if blobs::named_in(content).next().is_some() { NAMES_A_BLOB } else { 0 };
        Self {
            bytes: below.bytes + (content.len() + id.map_or(0, str::len)) as u64,
            height: below.height + u32::from(!kind.is_inline()),
            kinds: below.kinds | 1 << kind as u32 | blob,
            ids: below.ids | id.map_or(0, |id| IdBits::of(id).0),
        }
    }

    /// Whether there is a node of one of these kinds.
    pub fn has(self, kinds: &[Kind]) -> bool {
        kinds.iter().any(|kind| self.kinds & 1 << *kind as u32 != 0)
    }

    pub(crate) fn names_a_blob(self) -> bool {
        self.kinds & NAMES_A_BLOB != 0
    }

    pub(super) fn may_have(self, IdBits(bits): IdBits) -> bool {
        self.ids & bits == bits
    }
}

impl FromIterator<Self> for Tally {
    fn from_iter<I: IntoIterator<Item = Self>>(tallies: I) -> Self {
        tallies.into_iter().fold(Self::default(), |sum, next| Self {
            bytes: sum.bytes + next.bytes,
            height: sum.height.max(next.height),
            kinds: sum.kinds | next.kinds,
            ids: sum.ids | next.ids,
        })
    }
}
