//! Bases in the store's form: lists of hashes, and each block once as JSON.

use std::sync::{Arc, Weak};

use foldhash::HashMap;
use parking_lot::Mutex;
use remora_document::prose::{Block, Node};
use remora_store::{Base, Bases, BlockHash, Millis, now};
use serde::Deserialize;

use super::Seen;

pub struct Unsaved {
    pub caller: String,
    pub page: String,
    pub seen: Seen,
}

type Blocks = HashMap<BlockHash, Block>;

/// The blocks that the store has, so that a base costs only its new blocks to save or to read. Each
/// has the time up to which a new base can count on it.
#[derive(Default)]
pub struct SavedBlocks(Mutex<HashMap<BlockHash, (Millis, Weak<Node>)>>);

impl SavedBlocks {
    /// The rows for `unsaved`, and the blocks among them.
    pub fn encode(&self, unsaved: &[Unsaved], now: Millis) -> (Bases, Blocks) {
        let (mut saved, mut new) = (self.0.lock(), Blocks::default());
        saved.retain(|_, (_, block)| block.strong_count() > 0);
        let base = |Unsaved { caller, page, seen }: &Unsaved| {
            let hash = |block: &Block| {
                let hash = block.hash().to_le_bytes();
                if saved.get(&hash).is_none_or(|(until, _)| *until < now) {
                    new.insert(hash, block.clone());
                }
                hash
            };
            let (&Seen { source, is_partial, at, .. }, blocks) =
                (seen, seen.page.iter().map(hash).collect());
            Base { caller: caller.clone(), page: page.clone(), source, is_partial, at, blocks }
        };
        let bases = unsaved.iter().map(base).collect();
        drop(saved);
        let blocks = new
            .iter()
            .filter_map(|(hash, block)| Some((*hash, serde_json::to_string(block).ok()?)));
        (Bases { bases, blocks: blocks.collect() }, new)
    }

    /// These blocks were saved at this time.
    pub fn confirm(&self, blocks: Blocks, at: Millis) {
        let until = at + Bases::BLOCK_LIFETIME - Bases::LIFETIME;
        self.0
            .lock()
            .extend(blocks.iter().map(|(hash, block)| (*hash, (until, Arc::downgrade(block)))));
    }

    pub fn decoder(&self, bases: Vec<Base>) -> Decoder {
        let saved = self.0.lock();
        let hashes = bases.iter().flat_map(|base| &base.blocks);
        let blocks = hashes
            .map(|hash| (*hash, saved.get(hash).and_then(|(_, block)| block.upgrade())))
            .collect();
        Decoder { bases, blocks }
    }
}

/// Stored bases, and those of their blocks that are in memory.
pub struct Decoder {
    bases: Vec<Base>,
    blocks: HashMap<BlockHash, Option<Block>>,
}

impl Decoder {
    pub fn missing(&self) -> Vec<BlockHash> {
        self.blocks.iter().filter(|(_, block)| block.is_none()).map(|(hash, _)| *hash).collect()
    }

    /// The bases by page id, without any that lack a block.
    pub fn finish(
        &mut self,
        rows: &[(BlockHash, String)],
        saved: &SavedBlocks,
    ) -> Vec<(String, Seen)> {
        for (hash, json) in rows {
            let mut parser = serde_json::Deserializer::from_str(json);
            // The depth of trees is bounded, but by more than JSON's default allows.
            parser.disable_recursion_limit();
            let block = Block::deserialize(&mut parser).ok();
            // When it was saved is not known, so a new base has to save it again.
            saved
                .0
                .lock()
                .extend(block.as_ref().map(|block| (*hash, (now() - 1, Arc::downgrade(block)))));
            self.blocks.insert(*hash, block);
        }
        let base = |Base { page, source, is_partial, at, blocks, .. }| {
            let content: Option<Vec<Block>> =
                blocks.iter().map(|hash| self.blocks.get(hash)?.clone()).collect();
            Some((page, Seen { page: content?.into(), source, is_partial, at }))
        };
        std::mem::take(&mut self.bases).into_iter().filter_map(base).collect()
    }
}
