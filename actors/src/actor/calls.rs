//! What the actor does for tools: it runs their jobs one at a time, on a draft, on another thread.
//!
//! A job's update reaches the live replica only once it is stored, behind the edits it builds on.

use std::collections::VecDeque;
use std::time::Duration;

use actix::prelude::*;
use remora_document::pages::prose_page_id;
use remora_document::{Applied, Draft};
use remora_protocol::Refusal;
use remora_protocol::guard::Update;
use remora_store::{Condition, Effects, Millis, Position, Record, Rejected, Touched, now};
use serde_json::Value;
use tokio::sync::oneshot;
use tokio::task::spawn_blocking;
use tracing::{Span, info_span};

use super::DocumentActor;
use super::log::NewEntry;
use super::run::{Outcome, Run, Write, internal};
use crate::metrics::METRICS;
use crate::{Denied, Request};

/// A draft that is further behind than this is cheaper to make again.
const LONGEST_BACKLOG: usize = 10_000;
const DRAFT_LIFETIME: Millis = 60 * 1000;

/// A call that has lost this many races asks the other pods' tools to wait for it.
const LOSSES_BEFORE_A_TURN: u32 = 2;
const LONGEST_TURN: Millis = 10_000;

#[derive(Message)]
#[rtype("()")]
pub struct Call {
    request: Request,
    reply: oneshot::Sender<Result<Value, Refusal>>,
    span: Span,
    losses: u32,
}

impl Call {
    pub fn new(request: Request, reply: oneshot::Sender<Result<Value, Refusal>>) -> Self {
        Self { request, reply, span: Span::current(), losses: 0 }
    }
}

#[derive(Default)]
pub struct State {
    queue: VecDeque<Call>,
    is_busy: bool,
    /// `None` while a job has it, or when there is none.
    draft: Option<Box<Draft>>,
    /// What the draft lacks, wherever it is. `None` if it is to be made anew.
    backlog: Option<Vec<Update>>,
    /// The pages that others have changed since the running job began.
    touched: Vec<String>,
    /// When that job began, and how far the log went in its draft.
    began: (Millis, Position),
    /// Why the store turned down the write that is under way.
    pub rejection: Option<Rejected>,
    last_call: Millis,
}

impl State {
    /// Takes note of an update that did not come from the draft.
    pub fn note(&mut self, update: &Update, applied: &Applied) {
        match &mut self.backlog {
            Some(backlog) if backlog.len() < LONGEST_BACKLOG => backlog.push(update.clone()),
            _ => (self.draft, self.backlog) = (None, None),
        }
        for page in applied.roots.iter().filter_map(|root| prose_page_id(root)) {
            if self.is_busy && !self.touched.iter().any(|touched| touched == page) {
                self.touched.push(page.to_owned());
            }
        }
    }

    fn has_backlog(&self) -> bool {
        self.backlog.as_ref().is_none_or(|backlog| !backlog.is_empty())
    }

    pub fn is_settled(&self) -> bool {
        !self.is_busy
    }

    pub fn sweep(&mut self, now: Millis) {
        if !self.is_busy && now - self.last_call > DRAFT_LIFETIME {
            (self.draft, self.backlog) = (None, None);
        }
    }
}

impl Handler<Call> for DocumentActor {
    type Result = ();

    fn handle(&mut self, call: Call, ctx: &mut Context<Self>) {
        self.calls.queue.push_back(call);
        if !self.calls.is_busy {
            self.next_call(ctx);
        }
    }
}

impl DocumentActor {
    fn next_call(&mut self, ctx: &mut Context<Self>) {
        // A caller that has given up must not be surprised by its call later.
        let Some(call) =
            std::iter::from_fn(|| self.calls.queue.pop_front()).find(|it| !it.reply.is_closed())
        else {
            if std::mem::take(&mut self.calls.is_busy) {
                self.stop_if_closed(ctx);
            }
            return;
        };
        self.calls.is_busy = true;
        let preparing = self.catch_up().then(|caught_up, actor, _| {
            let admitted =
                caught_up.and_then(|()| actor.admit(&*call.request.principal, call.request.need));
            let recalling = match admitted {
                Ok(_) => actor.recall(&call.request),
                Err(refusal) => Box::pin(fut::ready(Err(refusal))),
            };
            recalling.map(|recalled, actor, ctx| match recalled {
                Ok(()) => actor.run(call, ctx),
                Err(refusal) => actor.refuse(call, refusal, ctx),
            })
        });
        ctx.spawn(preparing);
    }

    fn refuse(&mut self, call: Call, refusal: Refusal, ctx: &mut Context<Self>) {
        _ = call.reply.send(Err(refusal));
        self.next_call(ctx);
    }

    fn run(&mut self, call: Call, ctx: &mut Context<Self>) {
        let current = self.calls.draft.take().zip(self.calls.backlog.replace(Vec::new()));
        let state = current.is_none().then(|| self.encode_state());
        let (draft, backlog) = current.unwrap_or_default();
        self.calls.touched.clear();
        self.calls.began = (now(), self.log.head);
        self.meter.begin_job();

        let run = Run {
            draft,
            state,
            backlog,
            histories: self.bases.memory.of(call.request.principal.user()),
            presence: self.room.presence.everyone().into_iter().filter_map(|it| it.state).collect(),
            document_id: self.address.id.clone(),
            modified_at: self.record.as_ref().map_or_else(now, |record| record.modified_at),
            sharing: self.record.as_ref().map(|it| it.sharing.clone()).unwrap_or_default(),
            version: self.record.as_ref().map_or(0, Record::version),
            is_watched: !self.room.members().is_empty() || self.shared.bus.is_some(),
        };
        let running = spawn_blocking(move || {
            let _span = info_span!(parent: &call.span, "draft").entered();
            let perform = std::panic::AssertUnwindSafe(|| run.perform(&call.request));
            let outcome = std::panic::catch_unwind(perform)
                .unwrap_or_else(|_| Err(internal(call.request.name)));
            (call, outcome)
        });
        ctx.spawn(running.into_actor(self).map(|ran, actor, ctx| match ran {
            Ok((call, Ok(outcome))) => actor.conclude(call, outcome, ctx),
            Ok((call, Err(refusal))) => actor.refuse(call, refusal, ctx),
            Err(_) => actor.next_call(ctx),
        }));
    }

    fn conclude(&mut self, call: Call, outcome: Outcome, ctx: &mut Context<Self>) {
        let Outcome { draft, answer, write, footprint, notes } = outcome;
        if write.is_some() && notes.expected.iter().any(|page| self.calls.touched.contains(page)) {
            self.calls.queue.push_front(call);
            return self.next_call(ctx);
        }
        // Queued, it would land long after its caller has been told that it failed.
        if write.is_some() && self.shared.committer.is_stuck() {
            return self.refuse(call, Denied::Unavailable.into(), ctx);
        }
        self.calls.draft = draft;
        if !notes.is_measurement {
            self.calls.last_call = now();
        }
        let respond =
            move |actor: &mut Self, Call { request, reply, .. }, ctx: &mut Context<Self>| {
                actor.remember(request.principal.user(), notes.seen, ctx, move || {
                    _ = reply.send(answer)
                });
            };
        let Some(Write { update, touched, summary, quota, receipt, presence }) = write else {
            let is_news = |it: u64| self.record.as_ref().is_some_and(|record| record.bytes != it);
            if let Some(footprint) = footprint.filter(|footprint| is_news(footprint.bytes)) {
                let effects = self.meter.effects(footprint);
                self.submit_effects(effects, ctx);
            }
            if self.log.has_uncommitted() {
                self.shared.committer.hurry();
            }
            self.when_stored(ctx, move |actor, ctx| respond(actor, call, ctx));
            return self.next_call(ctx);
        };

        let ((began, after), principal) = (self.calls.began, &call.request.principal);
        let condition = Some(Condition {
            after,
            unchanged_pages: notes.expected.iter().map(|page| Touched::page(page)).collect(),
            turn: (call.losses >= LOSSES_BEFORE_A_TURN)
                .then(|| LONGEST_TURN.min(250 + 4 * (now() - began))),
        });
        let measured = self.meter.effects(footprint.unwrap_or_default());
        let entry = NewEntry {
            update: update.bytes().clone(),
            author: principal.author(),
            folder: principal.new_folder(),
            touched,
            operation: Some(call.request.name),
            effects: Some(Box::new(Effects {
                summary: Some(summary),
                saves: self.record.is_some().into(),
                quota,
                receipt,
                condition,
                amendment: notes.amendment,
                ..measured
            })),
        };
        let (before, span) = (self.record.clone(), info_span!(parent: &call.span, "commit"));
        self.submit(entry, ctx);
        self.shared.committer.hurry();
        self.when_stored(ctx, move |actor, ctx| {
            drop(span);
            if let Some(rejected) = actor.calls.rejection.take() {
                actor.take_back(before, ctx);
                return actor.handle_rejection(call, rejected, ctx);
            }
            let principal = &call.request.principal;
            if let Some((agent, state)) = principal.agent().zip(presence) {
                actor.room.presence.visit(principal.user(), agent, state);
            }
            respond(actor, call, ctx);
            if actor.apply_live(&update).is_err() {
                return actor.abandon(Denied::Restarting.into(), ctx);
            }
            actor.room.broadcast(None, update.bytes());
            actor.correct_summary(ctx);
            actor.next_call(ctx);
        });
    }

    fn handle_rejection(&mut self, call: Call, rejected: Rejected, ctx: &mut Context<Self>) {
        match rejected {
            Rejected::OverQuota => self.refuse(call, Denied::OverQuota.into(), ctx),
            Rejected::KeyTaken => self.refuse(call, Denied::KeyInUse.into(), ctx),
            Rejected::Decided => self.refuse(call, Denied::Decided.into(), ctx),
            Rejected::Gone => self.refuse(call, Denied::Restarting.into(), ctx),
            Rejected::Raced => {
                METRICS.lost_races.inc();
                // With a turn it would have won by now, so it is another pod's turn.
                let pause = fastrand::u64(
                    ..=4 * u64::from(call.losses.saturating_sub(LOSSES_BEFORE_A_TURN).min(8)),
                );
                self.calls.queue.push_front(Call { losses: call.losses + 1, ..call });
                ctx.run_later(Duration::from_millis(pause), Self::next_call);
            }
        }
    }

    /// Forgets a write that the store turned down. `before` is the record without it.
    fn take_back(&mut self, before: Option<Record>, ctx: &mut Context<Self>) {
        let was_typed_in = self.calls.has_backlog();
        self.record = before.zip(self.record.take()).map(|(before, latest)| Record {
            modified_at: if was_typed_in { latest.modified_at } else { before.modified_at },
            sharing: latest.sharing,
            ..before
        });
        (self.calls.draft, self.calls.backlog) = (None, None);
        self.meter.forget();
        self.correct_summary(ctx);
    }
}
