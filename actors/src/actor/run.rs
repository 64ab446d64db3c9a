//! One run of a tool's job, on the draft and off the actor's thread.

use std::sync::Arc;

use bytes::Bytes;
use remora_document::{Draft, Footprint};
use remora_protocol::guard::Update;
use remora_protocol::{Code, Refusal};
use remora_store::{BaseSource, Millis, Receipt, Sharing, Summary, Touched, now};
use serde_json::{Value, json};

use super::log::summarise;
use crate::bases::Histories;
use crate::session::Notes;
use crate::{Denied, Limits, Request, Session};

const MOST_HIGHLIGHTED: usize = 100;
const AGENT_COLOUR: &str = "#7048c8";

/// All that a job needs.
pub struct Run {
    pub draft: Box<Draft>,
    /// The whole state, if the draft is new.
    pub state: Option<Bytes>,
    pub backlog: Vec<Update>,
    pub histories: Histories,
    /// Everyone's awareness state.
    pub presence: Vec<Arc<str>>,
    pub document_id: Arc<str>,
    pub modified_at: Millis,
    pub sharing: Sharing,
    pub version: u64,
    /// Whether an editor may be open on the document.
    pub is_watched: bool,
}

pub struct Outcome {
    /// `None` if the job spoiled it.
    pub draft: Option<Box<Draft>>,
    pub answer: Result<Value, Refusal>,
    pub write: Option<Write>,
    /// That of the document after a write or a measurement.
    pub footprint: Option<Footprint>,
    pub notes: Notes,
}

pub struct Write {
    pub update: Update,
    pub touched: Touched,
    pub summary: Summary,
    /// The quota, if the write makes the document grow.
    pub quota: Option<u64>,
    pub receipt: Option<Receipt>,
    /// The awareness state with which editors are to show its agent.
    pub presence: Option<Arc<str>>,
}

impl Run {
    pub fn perform(mut self, request: &Request) -> Result<Outcome, Refusal> {
        for update in self.state.map(Update::check).transpose()?.iter().chain(&self.backlog) {
            self.draft.apply(update)?;
        }
        let (mut notes, limits) = (Notes::default(), request.principal.limits());
        let ((mut answer, summary, before, footprint), edited) = self.draft.edit(|edit| {
            edit.respect_carets(self.presence);
            let before = limits.quota.or(limits.document).map(|_| edit.footprint());
            let answer = (request.job)(&mut Session {
                edit,
                document_id: &self.document_id,
                now: now(),
                modified_at: self.modified_at,
                sharing: &self.sharing,
                version: self.version,
                histories: &mut self.histories,
                notes: &mut notes,
            });
            let is_write = edit.txn.has_changes();
            let footprint =
                (answer.is_ok() && (is_write || notes.is_measurement)).then(|| edit.footprint());
            (answer, is_write.then(|| summarise(edit.txn)), before, footprint)
        });
        let growth =
            before.as_ref().zip(footprint.as_ref()).filter(|(before, after)| after.exceeds(before));
        if let Some(refusal) = growth.and_then(|(before, after)| too_large(limits, before, after)) {
            answer = Err(refusal);
        }
        let Ok(result) = &answer else {
            notes.seen.retain(|(_, seen)| seen.source == BaseSource::Offered);
            let draft = edited.is_none().then_some(self.draft);
            return Ok(Outcome { draft, answer, write: None, footprint: None, notes });
        };
        let write = match edited.zip(summary) {
            Some((edited, summary)) => Some(Write {
                update: Update::check(edited.update.into())?,
                touched: Touched::of(edited.traces.pages.iter().map(String::as_str)),
                presence: request
                    .principal
                    .agent()
                    .filter(|_| self.is_watched)
                    .map(|agent| presence(agent, &edited.traces.ids)),
                summary,
                quota: growth.and(limits.quota),
                receipt: request
                    .receipt
                    .clone()
                    .map(|receipt| receipt.answered(Ok::<_, Refusal>(result))),
            }),
            None => None,
        };
        Ok(Outcome { draft: Some(self.draft), answer, write, footprint, notes })
    }
}

fn presence(agent: &str, ids: &[String]) -> Arc<str> {
    let changed = Vec::from_iter(ids.iter().filter(|id| id.len() <= 64).take(MOST_HIGHLIGHTED));
    let name = &agent[..agent.floor_char_boundary(256)];
    json!({ "user": { "name": name, "color": AGENT_COLOUR }, "changed": changed })
        .to_string()
        .into()
}

fn too_large(limits: Limits, before: &Footprint, after: &Footprint) -> Option<Refusal> {
    let ceiling = limits.document.filter(|ceiling| after.bytes > before.bytes.max(*ceiling))?;
    Some(Denied::TooLarge(after.bytes, ceiling).into())
}

pub fn internal(error: impl std::fmt::Display) -> Refusal {
    tracing::error!(%error, "a tool call failed");
    Refusal::new(Code::Internal, "The relay failed, and nothing was written; tell its operator.")
}
