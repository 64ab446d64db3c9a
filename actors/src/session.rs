//! What a tool call is given to work with.

use std::ops::Range;

use remora_document::Edit;
use remora_document::history::Proposal;
use remora_document::prose::schema::MAX_DEPTH;
use remora_document::prose::{Basis, Belief, Block, Page, ProseError, Rewritten};
use remora_protocol::Refusal;
use remora_store::{Amendment, BaseSource, Millis, Sharing};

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
    /// Who may use the document, and where it is filed.
    pub sharing: &'s Sharing,
    /// The document's [version](remora_store::Record::version), or 0 if it does not exist yet.
    pub version: u64,
    pub(crate) histories: &'s mut Histories,
    pub(crate) notes: &'s mut Notes,
}

/// What a run leaves for the actor, beside its changes.
#[derive(Default)]
pub struct Notes {
    /// Versions of pages that the caller learns of from the answer, by page id.
    pub seen: Vec<(String, Seen)>,
    /// Pages that must not have changed by the time the write is queued.
    pub expected: Vec<String>,
    /// Whether the run is only to learn the document's size.
    pub is_measurement: bool,
    /// What is to be stored together with the write.
    pub amendment: Option<Amendment>,
}

impl Session<'_, '_, '_> {
    /// Runs a job that reads, on a document that no actor has.
    pub fn apart(
        edit: &mut Edit<'_, '_>,
        document_id: &str,
        modified_at: Millis,
        job: &Job,
    ) -> Result<serde_json::Value, Refusal> {
        let ((sharing, mut histories, mut notes), now) = (Default::default(), remora_store::now());
        job(&mut Session {
            edit,
            document_id,
            now,
            modified_at,
            sharing: &sharing,
            version: 1,
            histories: &mut histories,
            notes: &mut notes,
        })
    }

    /// What the caller knows of a page, if it has read or sent it in the last 24 hours.
    pub fn basis(&self, page_id: &str) -> Option<Basis> {
        self.histories.get(page_id)?.basis(self.now)
    }

    /// The version of a page that the caller was given under `revision`, and how.
    pub fn version(&self, page_id: &str, revision: &str) -> Option<(Page, BaseSource)> {
        self.histories.get(page_id)?.version(revision, self.now)
    }

    /// Records that the answer tells the caller of this whole version of a page.
    pub fn remember(&mut self, page_id: &str, source: BaseSource, page: Page) {
        self.note(page_id, source, page, false);
    }

    /// Records that the answer shows these blocks of a page. The rest of the base stays as it is.
    pub fn show(&mut self, page_id: &str, page: &Page, blocks: Range<usize>) {
        let basis = self.basis(page_id).unwrap_or(Basis { is_partial: true, ..Basis::default() });
        let base = basis.after_reading(page, blocks);
        let is_partial = basis.is_partial && base != *page;
        if basis.is_partial {
            self.note(page_id, BaseSource::Sent, basis.widened_to(&base), is_partial);
        }
        self.note(page_id, BaseSource::Read, base, is_partial);
    }

    /// Writes a page, and records what the caller knows of it from then on.
    pub fn write_prose(&mut self, page_id: &str, written: Rewritten) -> Result<Page, ProseError> {
        let deepest = self.edit.prose(page_id).tally().height.max(MAX_DEPTH as u32);
        let page = self.edit.set_prose(page_id, &written.page);
        if page.tally().height > deepest {
            return Err(ProseError::TooDeep);
        }
        match written.believed {
            Belief::Nothing => {}
            Belief::ThePage => self.remember(page_id, BaseSource::Sent, page.clone()),
            Belief::Other(believed) => {
                let is_partial = self.basis(page_id).is_some_and(|basis| basis.is_partial);
                self.note(page_id, BaseSource::Sent, believed.into(), is_partial);
                self.remember(page_id, BaseSource::Offered, page.clone());
            }
        }
        Ok(page)
    }

    /// Writes a page that was made from the current one, so that there is nothing to merge.
    pub fn edit_prose(&mut self, page_id: &str, new: Vec<Block>) -> Result<Page, ProseError> {
        let written =
            Rewritten::of_edit(&self.edit.prose(page_id), new, self.basis(page_id).as_ref());
        self.write_prose(page_id, written)
    }

    /// Runs a job that writes prose, and returns what it would have changed.
    pub fn propose(&mut self, job: &Job) -> Result<(serde_json::Value, Proposal), Refusal> {
        self.edit.begin_proposal();
        let answer = job(self);
        let proposal = self.edit.end_proposal();
        if self.edit.has_changes() {
            return Err(Refusal::invalid("only changes to prose can be suggested."));
        }
        let answer = answer?;
        // The pages are still what the caller knew them as.
        self.notes.seen.clear();
        Ok((answer, proposal))
    }

    /// Makes the write depend on this amendment, and stores the two together.
    pub fn amend(&mut self, amendment: Amendment) {
        self.notes.amendment = Some(amendment);
    }

    /// Later steps of the same call go by it too.
    fn note(&mut self, page_id: &str, source: BaseSource, page: Page, is_partial: bool) {
        let seen = Seen { page, source, is_partial, at: self.now };
        self.histories.entry(page_id.to_owned()).or_default().add(seen.clone());
        self.notes.seen.push((page_id.to_owned(), seen));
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
