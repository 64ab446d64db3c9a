//! Bases in the store's form: lists of hashes, and each block once as JSON.

use foldhash::HashMap;
use remora_document::prose::Block;
use remora_store::{Base, Bases, BlockHash, Millis};
use serde::Deserialize;

use super::Seen;

pub struct Unsaved {
    pub caller: String,
    pub page: String,
    pub seen: Seen,
}

/// When each block was last saved, so that a new base costs only its new blocks.
#[derive(Default)]
pub struct SavedBlocks(HashMap<BlockHash, Millis>);

impl SavedBlocks {
    /// The rows for `unsaved`, whose blocks count as saved from here on.
    pub fn encode(&mut self, unsaved: Vec<Unsaved>, now: Millis) -> Bases {
        self.0.retain(|_, saved_at| *saved_at + Bases::BLOCK_LIFETIME > now + Bases::LIFETIME);
        let mut rows = Bases::default();
        for Unsaved { caller, page, seen } in unsaved {
            let hash = |block: &Block| {
                let hash = block.hash().to_le_bytes();
                self.0.entry(hash).or_insert_with(|| {
                    rows.blocks.extend(serde_json::to_string(block).ok().map(|json| (hash, json)));
                    now
                });
                hash
            };
            let blocks = seen.page.iter().map(hash).collect();
            let Seen { source, is_partial, at, .. } = seen;
            rows.bases.push(Base { caller, page, source, is_partial, at, blocks });
        }
        rows
    }
}

/// The stored bases by page id, without any that lack a block.
pub fn decode(rows: Bases) -> Vec<(String, Seen)> {
    let parse = |(hash, json): &(BlockHash, String)| {
        let mut parser = serde_json::Deserializer::from_str(json);
        // The depth of trees is bounded, but by more than JSON's default allows.
        parser.disable_recursion_limit();
        Some((*hash, Block::deserialize(&mut parser).ok()?))
    };
    let blocks: HashMap<BlockHash, Block> = rows.blocks.iter().filter_map(parse).collect();
    let base = |Base { page, source, is_partial, at, blocks: hashes, .. }| {
        let content: Option<Vec<Block>> =
            hashes.iter().map(|hash| blocks.get(hash).cloned()).collect();
        Some((page, Seen { page: content?.into(), source, is_partial, at }))
    };
    rows.bases.into_iter().filter_map(base).collect()
}
