//! A document's past, rebuilt from its log.

use bytes::Bytes;
use remora_document::Draft;
use remora_document::history::Snapshot;
use remora_protocol::Refusal;
use remora_protocol::guard::Update;
use remora_store::PastEntry;

/// A replica that moves forward through some entries.
pub struct Replay<'a> {
    pub draft: Draft,
    entries: &'a [PastEntry],
    applied: usize,
}

impl<'a> Replay<'a> {
    pub fn of(entries: &'a [PastEntry]) -> Self {
        Self::from(Draft::default(), entries)
    }

    pub fn from(draft: Draft, entries: &'a [PastEntry]) -> Self {
        Self { draft, entries, applied: 0 }
    }

    /// The document after this many entries, which is no fewer than last time.
    pub fn after(&mut self, length: usize) -> Result<&mut Draft, Refusal> {
        for entry in &self.entries[std::mem::replace(&mut self.applied, length)..length] {
            self.draft.apply(&Update::check(entry.update.clone())?)?;
        }
        Ok(&mut self.draft)
    }

    pub fn snapshot(&mut self, length: usize) -> Result<Snapshot, Refusal> {
        Ok(self.after(length)?.edit(|edit| edit.snapshot()).0)
    }
}

/// The document that one update holds.
pub fn draft_of(state: Bytes) -> Result<Draft, Refusal> {
    let mut draft = Draft::default();
    draft.apply(&Update::check(state)?)?;
    Ok(draft)
}
