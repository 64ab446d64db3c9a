//! Keeps the catalogue's record of a document's size and files up to date.
//!
//! A tool's write is measured as it is made. Typing is measured now and then, but a file that an
//! editor names is recorded with that very update, so that it is never collected too soon.

use std::collections::BTreeSet;
use std::sync::Arc;

use actix::prelude::*;
use remora_document::{Footprint, blobs};
use remora_protocol::Refusal;
use remora_store::{Effects, Folder, Level, Millis, Sharing, now};
use serde_json::Value;
use tokio::sync::oneshot;

use super::{Call, DocumentActor};
use crate::{Job, Limits, Need, Principal, Request};

/// How long typing may go unmeasured.
const MEASURE_AFTER: Millis = 60 * 1000;

#[derive(Default)]
pub struct State {
    unmeasured_since: Option<Millis>,
    /// The files that the catalogue has for it, if that is known.
    recorded: Option<BTreeSet<String>>,
    /// The files that editors have named since the running job began.
    named: Vec<String>,
}

impl State {
    /// The process may have stopped before it measured the last edits.
    pub fn after_loading() -> Self {
        Self { unmeasured_since: Some(now()), ..Self::default() }
    }

    /// Takes note of an editor's update, and returns the files that it names.
    pub fn note(&mut self, update: &[u8]) -> Vec<String> {
        self.unmeasured_since.get_or_insert_with(now);
        let named = Vec::from_iter(blobs::named_in(update).map(str::to_owned));
        self.recorded.take_if(|_| !named.is_empty());
        self.named.extend(named.iter().cloned());
        named
    }

    pub fn begin_job(&mut self) {
        self.named = Vec::new();
    }

    /// What brings the catalogue up to a job's measurement.
    pub fn effects(&mut self, Footprint { bytes, mut blobs }: Footprint) -> Effects {
        blobs.extend(self.named.drain(..));
        let is_news = self.recorded.as_ref() != Some(&blobs);
        let listed = blobs.iter().filter(|_| is_news).cloned().collect();
        self.recorded = Some(blobs);
        Effects {
            bytes: Some(bytes),
            blobs: listed,
            releases_other_blobs: is_news,
            ..Effects::default()
        }
    }

    /// The last effects were turned down.
    pub fn forget(&mut self) {
        self.recorded = None;
    }
}

/// The relay itself, which may look at any document.
struct Meter(Arc<str>);

impl Principal for Meter {
    fn user(&self) -> &Arc<str> {
        &self.0
    }

    fn agent(&self) -> Option<&Arc<str>> {
        None
    }

    fn level(&self, _: &Sharing) -> Level {
        Level::View
    }

    fn new_folder(&self) -> Option<Folder> {
        None
    }

    fn limits(&self) -> Limits {
        Limits::default()
    }
}

/// Measures what has been typed. The sender is used or dropped once the catalogue has it.
#[derive(Message)]
#[rtype("()")]
pub struct Measure(pub oneshot::Sender<Result<Value, Refusal>>);

impl Handler<Measure> for DocumentActor {
    type Result = ();

    fn handle(&mut self, Measure(reply): Measure, ctx: &mut Context<Self>) {
        if self.meter.unmeasured_since.take().is_none() {
            return;
        }
        let job: Job = Box::new(|session| {
            session.notes.is_measurement = true;
            Ok(Value::Null)
        });
        let (principal, need) = (Arc::new(Meter("".into())), Need::Existing(Level::View));
        let request = Request { principal, need, name: "measure", job, receipt: None };
        self.handle(Call::new(request, reply), ctx);
    }
}

impl DocumentActor {
    pub(super) fn measure_if_due(&mut self, is_unloading: bool, ctx: &mut Context<Self>) {
        if self
            .meter
            .unmeasured_since
            .is_some_and(|since| is_unloading || now() - since > MEASURE_AFTER)
        {
            let (reply, answer) = oneshot::channel();
            ctx.spawn(answer.into_actor(self).map(|_, _, _| ()));
            self.handle(Measure(reply), ctx);
        }
    }
}
