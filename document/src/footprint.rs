//! How much a document holds, and which stored files it names. Costs what changed since last time.

use std::collections::BTreeSet;

use foldhash::HashMap;
use serde_json::Value;
use yrs::{Map, WriteTxn};

use crate::canvas::Canvas;
use crate::pages::Surface;
use crate::prose::{Block, locate};
use crate::{Edit, blobs, fields, json, metadata, portable, references};

/// The current content of a document, or of a part of it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Footprint {
    /// About its size as text.
    pub bytes: u64,
    /// The hashes of its files.
    pub blobs: BTreeSet<String>,
}

impl Footprint {
    /// Whether it needs more storage than `earlier` did.
    pub fn exceeds(&self, earlier: &Self) -> bool {
        self.bytes > earlier.bytes || !self.blobs.is_subset(&earlier.blobs)
    }

    fn of(value: &Value) -> Self {
        let json = if value.is_null() { String::new() } else { value.to_string() };
        Self {
            bytes: json.len() as u64,
            blobs: blobs::named_in(json.as_bytes()).map(Into::into).collect(),
        }
    }

    fn add(&mut self, other: &Self) {
        self.bytes += other.bytes;
        self.blobs.extend(other.blobs.iter().cloned());
    }
}

/// The footprints of root maps, by name, for as long as they hold.
#[derive(Default)]
pub(crate) struct MapFootprints(HashMap<String, Footprint>);

impl MapFootprints {
    pub fn forget(&mut self, root: &str) {
        self.0.remove(root);
    }

    pub fn note_change(&mut self, root: &str, before: &Value, after: &Value) {
        let Some(known) = self.0.get_mut(root) else { return };
        let [before, after] = [before, after].map(Footprint::of);
        known.add(&after);
        known.bytes = known.bytes.saturating_sub(before.bytes);
        // Another entry may name the same file.
        if !before.blobs.is_subset(&after.blobs) {
            self.forget(root);
        }
    }
}

/// The hashes that prose names.
pub(crate) fn blobs_in(blocks: &[Block]) -> BTreeSet<String> {
    let leaves =
        locate::search(blocks, |tally| tally.names_a_blob(), |node| node.children().is_empty());
    leaves.iter().flat_map(|(_, leaf)| Footprint::of(&serde_json::json!(leaf)).blobs).collect()
}

impl Edit<'_, '_> {
    /// The whole document's footprint.
    pub fn footprint(&mut self) -> Footprint {
        let mut total = Footprint::default();
        for entry in Surface::Prose.pages(self.txn) {
            let page = self.prose(&entry.id);
            total.bytes += page.tally().bytes + entry.name.len() as u64;
            total
                .blobs
                .extend(page.tally().names_a_blob().then(|| blobs_in(&page)).into_iter().flatten());
        }
        let canvases =
            Surface::Canvas.pages(self.txn).into_iter().map(|page| Canvas::of(&page.id).shapes);
        let others =
            [metadata::ROOT, fields::FIELDS.entries, references::LIBRARY.entries, portable::EXTRAS];
        for root in canvases.chain(others.map(Into::into)) {
            total.add(self.caches.maps.0.entry(root).or_insert_with_key(|root| {
                let (map, mut sum) = (self.txn.get_or_insert_map(&**root), Footprint::default());
                map.iter(self.txn)
                    .for_each(|(_, value)| sum.add(&Footprint::of(&json::from_out(&value))));
                sum
            }));
        }
        total
    }
}
