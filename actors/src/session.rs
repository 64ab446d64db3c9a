//! What a tool call is given to work with.

use remora_document::Edit;
use remora_document::prose::{Basis, Page, ProseError, Rewritten};
use remora_protocol::Refusal;
use remora_store::{BaseSource, Millis};

use crate::bases::{Histories, Seen};

/// A tool call's work. It runs off the arbiter threads, and again if it loses a race.
pub type Job =
    Box<dyn Fn(&mut Session<'_, '_, '_>) -> Result<serde_json::Value, Refusal> + Send + Sync>;

/// One run of a [`Job`].
pub struct Session<'s, 'e, 'doc> {
    /// The draft. If the job fails, nothing that it did here counts.
    pub edit: &'s mut Edit<'e, 'doc>,
    /// The document's id.
    pub document_id: &'s str,
    /// The time of the call.
    pub now: Millis,
    /// The time of the document's last change.
    pub modified_at: Millis,
    pub(crate) histories: &'s Histories,
    pub(crate) notes: &'s mut Notes,
}

/// What a run leaves for the actor, beside its changes.
#[derive(Default)]
pub struct Notes {
    /// Versions of pages that the caller learns of from the answer, by page id.
    pub seen: Vec<(String, Seen)>,
    /// Pages that must not have changed by the time the write is queued.
    pub expected: Vec<String>,
}

impl Session<'_, '_, '_> {
    /// What the caller knows of a page, if it has read or sent it in the last 24 hours.
    pub fn basis(&self, page_id: &str) -> Option<Basis> {
        self.histories.get(page_id)?.basis(self.now)
    }

    /// The version of a page that the caller was given under `revision`, and how.
    pub fn version(&self, page_id: &str, revision: &str) -> Option<(Page, BaseSource)> {
        self.histories.get(page_id)?.version(revision, self.now)
    }

    /// Records that the answer shows the caller this version of a page.
    pub fn remember(&mut self, page_id: &str, source: BaseSource, page: Page) {
        self.notes.seen.push((page_id.to_owned(), Seen { page, source, at: self.now }));
    }

    /// Writes a page, and records what the caller knows of it from then on.
    pub fn write_prose(&mut self, page_id: &str, written: &Rewritten) -> Page {
        let page = self.edit.set_prose(page_id, &written.page);
        match &written.believed {
            Some(believed) if *believed == *page => {
                self.remember(page_id, BaseSource::Sent, page.clone())
            }
            Some(believed) => {
                self.remember(page_id, BaseSource::Sent, believed.clone().into());
                self.remember(page_id, BaseSource::Offered, page.clone());
            }
            None => {}
        }
        page
    }

    /// Refuses the call unless the page has this revision, now and when the write is queued.
    pub fn expect_revision(&mut self, page_id: &str, revision: &str) -> Result<(), ProseError> {
        let current = self.edit.prose(page_id).revision();
        if !current.is(revision) {
            return Err(ProseError::Stale(current));
        }
        self.notes.expected.push(page_id.to_owned());
        Ok(())
    }
}
