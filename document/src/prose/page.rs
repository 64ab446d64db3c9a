//! One version of a prose page.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64;

use super::{Block, Tally};

/// A page's top-level blocks. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Page {
    blocks: Arc<Vec<Block>>,
    revision: Revision,
    tally: Tally,
}

/// A hash of a page's content and block ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, schemars::JsonSchema)]
#[schemars(with = "String")]
pub struct Revision(u64);

impl Page {
    /// Names this version.
    pub fn revision(&self) -> Revision {
        self.revision
    }

    /// What it holds, in short.
    pub fn tally(&self) -> Tally {
        self.tally
    }
}

impl Revision {
    /// Whether `text` is this revision as a caller was given it.
    pub fn is(self, text: &str) -> bool {
        self.to_string() == text.trim()
    }
}

impl From<Vec<Block>> for Page {
    fn from(blocks: Vec<Block>) -> Self {
        let mut hashes = Vec::with_capacity(blocks.len());
        let hashing = blocks.iter().inspect(|block| hashes.push(block.hash().to_le_bytes()));
        let tally = hashing.map(|block| block.tally()).collect();
        Self { revision: Revision(xxh3_64(hashes.as_flattened())), tally, blocks: blocks.into() }
    }
}

impl Default for Page {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl Deref for Page {
    type Target = [Block];

    fn deref(&self) -> &[Block] {
        &self.blocks
    }
}

impl PartialEq for Page {
    fn eq(&self, other: &Self) -> bool {
        self.revision == other.revision
    }
}

impl fmt::Display for Revision {
    // The letter keeps clients from taking a revision of digits alone for a number.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "r{:016x}", self.0)
    }
}

impl serde::Serialize for Revision {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
