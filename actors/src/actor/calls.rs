//! What the actor does for tools: it runs their jobs one at a time, on a draft, on another thread.
//!
//! A job's update reaches the live replica only once it is stored, behind the edits it builds on.

use std::collections::VecDeque;
use std::time::Duration;

use actix::prelude::*;
use bytes::Bytes;
use remora_document::pages::prose_page_id;
use remora_document::{Applied, Draft};
use remora_protocol::Refusal;
use remora_protocol::guard::Update;
use remora_store::{Author, Effects, Level, Millis, Operation, Record, now};
use serde_json::Value;
use tokio::sync::oneshot;
use tokio::task::spawn_blocking;

use super::DocumentActor;
use super::log::{NewEntry, summarise};
use super::run::{Outcome, Run, Write, internal};
use crate::bases::{self, Memory, SavedBlocks};
use crate::{Denied, Need, Request};

/// A draft that is further behind than this is cheaper to make again.
const LONGEST_BACKLOG: usize = 10_000;
const DRAFT_LIFETIME: Millis = 60 * 1000;

/// Bases wait this long to be saved, so that a burst of calls saves few.
const SAVE_DELAY: Duration = Duration::from_millis(200);

#[derive(Message)]
#[rtype("()")]
pub struct Call {
    pub request: Request,
    pub reply: oneshot::Sender<Result<Value, Refusal>>,
}

#[derive(Default)]
pub struct State {
    queue: VecDeque<Call>,
    is_busy: bool,
    /// `None` while a job has it, or when there is none.
    draft: Option<Draft>,
    /// What the draft lacks, wherever it is. `None` if it is to be made anew.
    backlog: Option<Vec<Update>>,
    /// The pages that editors have changed since the running job began.
    touched: Vec<String>,
    /// Why the store turned down the write that is under way.
    pub rejection: Option<Denied>,
    last_call: Millis,
    memory: Memory,
    saved_blocks: SavedBlocks,
    is_saving: bool,
}

impl State {
    /// Takes note of an editor's update.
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
        !self.is_busy && !self.is_saving
    }

    pub fn sweep(&mut self, now: Millis) {
        self.memory.forget_expired(now);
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
        while let Some(call) = self.calls.queue.pop_front() {
            match self.admit(&*call.request.principal, call.request.need) {
                // Its caller has given up, and must not be surprised by it later.
                _ if call.reply.is_closed() => {}
                Err(refusal) => _ = call.reply.send(Err(refusal)),
                Ok(_) => {
                    self.calls.is_busy = true;
                    return self.recall_then_run(call, ctx);
                }
            }
        }
        if std::mem::take(&mut self.calls.is_busy) {
            self.stop_if_closed(ctx);
        }
    }

    /// A caller's first write needs the bases that it had before the document was loaded.
    fn recall_then_run(&mut self, call: Call, ctx: &mut Context<Self>) {
        let user = call.request.principal.user().clone();
        let needs_bases = call.request.need != Need::Existing(Level::View)
            && !self.calls.memory.has_recalled(&user);
        let Some(key) = self.record.as_ref().map(|record| record.key).filter(|_| needs_bases)
        else {
            return self.run(call, ctx);
        };
        let store = self.shared.store.clone();
        let recalling = async move {
            let rows = store.bases(key, &user).await.map_err(Denied::from_store)?;
            spawn_blocking(move || bases::decode(rows)).await.map_err(internal)
        };
        ctx.spawn(recalling.into_actor(self).map(|stored, actor, ctx| match stored {
            Ok(stored) => {
                actor.calls.memory.recall(call.request.principal.user(), stored);
                actor.run(call, ctx);
            }
            Err(refusal) => {
                _ = call.reply.send(Err(refusal));
                actor.next_call(ctx);
            }
        }));
    }

    fn run(&mut self, call: Call, ctx: &mut Context<Self>) {
        let current = self.calls.draft.take().zip(self.calls.backlog.replace(Vec::new()));
        let state = current.is_none().then(|| self.encode_state());
        let (draft, backlog) = current.unwrap_or_default();
        let histories = self.calls.memory.of(call.request.principal.user());
        let modified_at = self.record.as_ref().map_or_else(now, |record| record.modified_at);
        self.calls.touched.clear();
        self.meter.begin_job();

        let run = Run {
            draft,
            state,
            backlog,
            histories,
            presence: self.room.presence.everyone().into_iter().filter_map(|it| it.state).collect(),
            document_id: self.address.id.clone(),
            modified_at,
        };
        let running = spawn_blocking(move || {
            let perform = std::panic::AssertUnwindSafe(|| run.perform(&call.request));
            let outcome = std::panic::catch_unwind(perform)
                .unwrap_or_else(|_| Err(internal(call.request.name)));
            (call, outcome)
        });
        ctx.spawn(running.into_actor(self).map(|ran, actor, ctx| match ran {
            Ok((call, Ok(outcome))) => actor.conclude(call, outcome, ctx),
            Ok((call, Err(refusal))) => {
                _ = call.reply.send(Err(refusal));
                actor.next_call(ctx);
            }
            Err(_) => actor.next_call(ctx),
        }));
    }

    fn conclude(&mut self, call: Call, outcome: Outcome, ctx: &mut Context<Self>) {
        let Outcome { draft, answer, write, footprint, notes } = outcome;
        if write.is_some() && notes.expected.iter().any(|page| self.calls.touched.contains(page)) {
            self.calls.queue.push_front(call);
            return self.next_call(ctx);
        }
        self.calls.draft = draft;
        if !notes.is_measurement {
            self.calls.last_call = now();
        }
        let Call { request: Request { principal, name, .. }, reply } = call;
        let author =
            Author { user: principal.user().clone(), agent: Some(principal.agent().clone()) };
        let respond = move |actor: &mut Self, ctx: &mut Context<Self>| {
            for (page, seen) in notes.seen {
                actor.calls.memory.add(principal.user(), page, seen);
            }
            actor.save_bases_soon(ctx);
            answer
        };
        let Some(Write { update, changes, summary, quota, receipt }) = write else {
            let is_news = |it: u64| self.record.as_ref().is_some_and(|record| record.bytes != it);
            if let Some(footprint) = footprint.filter(|footprint| is_news(footprint.bytes)) {
                let effects = self.meter.effects(footprint);
                self.submit_effects(effects, author, ctx);
            }
            if self.log.has_uncommitted() {
                self.shared.committer.hurry();
            }
            self.when_stored(ctx, move |actor, ctx| _ = reply.send(respond(actor, ctx)));
            return self.next_call(ctx);
        };

        let measured = self.meter.effects(footprint.unwrap_or_default());
        let entry = NewEntry {
            update: update.bytes().clone(),
            author: author.clone(),
            operation: Some(Box::new(Operation { name, changes })),
            effects: Some(Box::new(Effects { summary: Some(summary), quota, receipt, ..measured })),
        };
        let before = self.record.clone();
        self.submit(entry, ctx);
        self.shared.committer.hurry();
        self.when_stored(ctx, move |actor, ctx| {
            if let Some(rejection) = actor.calls.rejection.take() {
                _ = reply.send(Err(rejection.into()));
                actor.take_back(before);
            } else {
                _ = reply.send(respond(actor, ctx));
                if actor.apply_live(&update).is_err() {
                    return actor.abandon(Denied::Restarting.into(), ctx);
                }
                actor.room.broadcast(None, update.bytes());
            }
            actor.correct_summary(author, ctx);
            actor.next_call(ctx);
        });
    }

    /// Forgets a write that the store turned down. `before` is the record without it.
    fn take_back(&mut self, before: Option<Record>) {
        let typed_at =
            self.record.as_ref().map(|it| it.modified_at).filter(|_| self.calls.has_backlog());
        self.record =
            before.map(|it| Record { modified_at: typed_at.unwrap_or(it.modified_at), ..it });
        (self.calls.draft, self.calls.backlog) = (None, None);
        self.meter.forget();
    }

    /// An editor may have renamed the document, or changed its pages, while a tool was at work.
    fn correct_summary(&mut self, author: Author, ctx: &mut Context<Self>) {
        let summary = summarise(&self.live.read());
        if self.record.as_ref().is_some_and(|record| record.summary != summary) {
            self.submit_effects(
                Effects { summary: Some(summary), ..Effects::default() },
                author,
                ctx,
            );
        }
    }

    fn submit_effects(&mut self, effects: Effects, author: Author, ctx: &mut Context<Self>) {
        let effects = Some(Box::new(effects));
        self.submit(NewEntry { update: Bytes::new(), author, operation: None, effects }, ctx);
    }

    fn save_bases_soon(&mut self, ctx: &mut Context<Self>) {
        let Some(key) = self.record.as_ref().map(|record| record.key) else { return };
        if !self.calls.memory.has_unsaved() || std::mem::replace(&mut self.calls.is_saving, true) {
            return;
        }
        ctx.run_later(SAVE_DELAY, move |actor, ctx| {
            let (store, unsaved) = (actor.shared.store.clone(), actor.calls.memory.take_unsaved());
            let mut saved = std::mem::take(&mut actor.calls.saved_blocks);
            let saving = async move {
                let (rows, saved) =
                    spawn_blocking(move || (saved.encode(unsaved, now()), saved)).await.ok()?;
                store.save_bases(key, rows).await.map_err(Denied::from_store).ok().map(|()| saved)
            };
            ctx.spawn(saving.into_actor(actor).map(|saved, actor, ctx| {
                (actor.calls.saved_blocks, actor.calls.is_saving) =
                    (saved.unwrap_or_default(), false);
                actor.save_bases_soon(ctx);
                actor.stop_if_closed(ctx);
            }));
        });
    }
}
