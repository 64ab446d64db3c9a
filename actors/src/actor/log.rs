//! The actor's side of the log: entries go in, and whatever would reveal them waits until they
//! are stored.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;

use actix::prelude::*;
use bytes::Bytes;
use remora_document::pages::Surface;
use remora_document::{metadata, portable};
use remora_store::{
    Author, Effects, Entry, Folder, Log, Position, Record, Rejected, Sharing, Summary, Touched, now,
};
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::Instant;
use yrs::{ReadTxn, StateVector};

use super::DocumentActor;
use crate::Denied;
use crate::commit::Submitter;
use crate::room::SocketId;

/// Replaying an entry costs about as much as this many bytes of a checkpoint, beside its own.
const ENTRY_OVERHEAD: usize = 40;

/// A checkpoint is due when the entries after it cost more than it does, and more than this.
const REPLAY_WHILE_OPEN: usize = 256 << 10;
const REPLAY_WHEN_UNLOADED: usize = 16 << 10;

type Action = Box<dyn FnOnce(&mut DocumentActor, &mut Context<DocumentActor>)>;

/// What waits for a commit. The first two come with every keystroke, and so are not boxed.
pub enum Held {
    Broadcast(Option<SocketId>, Bytes),
    Permit(#[expect(dead_code, reason = "dropping it is its use")] OwnedSemaphorePermit),
    Action(Action),
}

#[derive(Default)]
pub struct State {
    submitted: u64,
    committed: u64,
    submitter: Option<Submitter>,
    /// Every entry up to here is both stored and in the live replica.
    pub head: Position,
    /// What waits, each for this many entries to be committed.
    held: VecDeque<(u64, Held)>,
    checkpoint_bytes: usize,
    replay_cost: usize,
    is_checkpointing: bool,
}

impl State {
    pub fn after(log: &Log) -> Self {
        Self {
            head: log.head,
            checkpoint_bytes: log.checkpoint.as_ref().map_or(0, Bytes::len),
            replay_cost: log.updates.iter().map(|update| update.len() + ENTRY_OVERHEAD).sum(),
            ..Self::default()
        }
    }

    pub fn stored_bytes(&self) -> usize {
        self.checkpoint_bytes + self.replay_cost
    }

    pub fn note_size(&mut self, update: &[u8]) {
        self.replay_cost += update.len() + ENTRY_OVERHEAD;
    }

    pub fn has_uncommitted(&self) -> bool {
        self.committed < self.submitted
    }

    pub fn is_settled(&self) -> bool {
        !self.has_uncommitted() && !self.is_checkpointing
    }
}

/// An entry, before it has its place.
pub struct NewEntry {
    pub update: Bytes,
    pub author: Author,
    /// Where the document goes, if this creates it.
    pub folder: Option<Folder>,
    pub touched: Touched,
    pub operation: Option<&'static str>,
    /// A summary in them need not be new.
    pub effects: Option<Box<Effects>>,
}

/// What a listing shows of a document.
pub fn summarise(txn: &impl ReadTxn) -> Summary {
    let [canvas_pages, prose_pages] =
        [Surface::Canvas, Surface::Prose].map(|it| it.pages(txn).len() as u32);
    Summary {
        name: metadata::title(txn),
        canvas_pages,
        prose_pages,
        details: portable::details(txn),
    }
}

impl DocumentActor {
    /// Queues an entry for the next commit. A document's first entry creates it.
    pub(super) fn submit(&mut self, entry: NewEntry, ctx: &mut Context<Self>) {
        let NewEntry { update, author, folder, touched, operation, mut effects } = entry;
        let (at, is_first) = (now(), self.record.is_none());
        let record = self.record.get_or_insert_with(|| {
            let sharing = Sharing {
                owner: Some(author.user.clone()),
                folder: folder.unwrap_or_default(),
                ..Sharing::default()
            };
            let record = Record::new(self.address.clone(), sharing, at);
            effects.get_or_insert_default().create = Some(record.clone());
            record
        });
        if let Some(effects) = &mut effects {
            effects.summary.take_if(|summary| *summary == record.summary);
            effects.summary.iter().for_each(|summary| record.summary.clone_from(summary));
            record.bytes = effects.bytes.unwrap_or(record.bytes);
            record.saves += effects.saves;
        }
        if !update.is_empty() {
            record.modified_at = at;
            self.log.note_size(&update);
        }

        self.log.submitted += 1;
        let entry = Entry { key: record.key, update, author, at, touched, operation, effects };
        self.usage.key.get_or_init(|| entry.key);
        let submitter =
            self.log.submitter.get_or_insert_with(|| ctx.address().downgrade().into()).clone();
        // A crowded room would only hold the edit back until it has rested.
        self.shared.committer.submit(
            entry,
            submitter,
            Instant::now() + self.room.rest().unwrap_or_default(),
        );
        if is_first {
            self.review_members();
        }
    }

    pub(super) fn submit_effects(&mut self, effects: Effects, ctx: &mut Context<Self>) {
        let (author, effects) = (Author { user: "".into(), agent: None }, Some(Box::new(effects)));
        self.submit(
            NewEntry {
                update: Bytes::new(),
                author,
                folder: None,
                touched: Touched::default(),
                operation: None,
                effects,
            },
            ctx,
        );
    }

    /// Makes the catalogue agree with the live replica.
    pub(super) fn correct_summary(&mut self, ctx: &mut Context<Self>) {
        let summary = summarise(&self.live.read());
        if self.record.as_ref().is_some_and(|record| record.summary != summary) {
            self.submit_effects(Effects { summary: Some(summary), ..Effects::default() }, ctx);
        }
    }

    /// Runs `release` once every entry submitted so far is stored, which may be now.
    pub(super) fn when_stored(
        &mut self,
        ctx: &mut Context<Self>,
        release: impl FnOnce(&mut Self, &mut Context<Self>) + 'static,
    ) {
        self.hold(Held::Action(Box::new(release)), ctx);
    }

    pub(super) fn hold(&mut self, held: Held, ctx: &mut Context<Self>) {
        if self.log.has_uncommitted() {
            self.log.held.push_back((self.log.submitted, held));
        } else {
            self.release(held, ctx);
        }
    }

    fn release(&mut self, held: Held, ctx: &mut Context<Self>) {
        match held {
            Held::Broadcast(from, update) => self.room.broadcast(from, &update),
            Held::Permit(_) => {}
            Held::Action(action) => action(self, ctx),
        }
    }

    /// The whole live replica as one update.
    pub(super) fn encode_state(&self) -> Bytes {
        self.live.encode_since(&StateVector::default()).into()
    }

    pub(super) fn checkpoint_before_unloading(&mut self, ctx: &mut Context<Self>) {
        if self.log.replay_cost > REPLAY_WHEN_UNLOADED.max(self.log.checkpoint_bytes / 8) {
            self.checkpoint(ctx);
        }
    }

    /// The state may hold later entries than `head`. Replaying those over it does no harm.
    fn checkpoint(&mut self, ctx: &mut Context<Self>) {
        let Some(key) = self.record.as_ref().map(|record| record.key) else { return };
        let (state, through) = (self.encode_state(), self.log.head);
        (self.log.checkpoint_bytes, self.log.replay_cost) = (state.len(), 0);
        self.log.is_checkpointing = true;
        self.when_stored(ctx, move |actor, ctx| {
            let store = actor.shared.store.clone();
            let saving = async move { store.checkpoint(key, through, state).await };
            ctx.spawn(saving.into_actor(actor).map(|saved, actor, ctx| {
                // The log still has everything, so a failure costs only time at the next load.
                _ = saved.map_err(Denied::from_store);
                actor.log.is_checkpointing = false;
                actor.stop_if_closed(ctx);
            }));
        });
    }
}

/// The next `entries` entries are stored, apart from any that was rejected.
#[derive(Default, Message)]
#[rtype("()")]
pub struct Committed {
    pub entries: u64,
    /// Those that have an update.
    pub stored: Vec<(Position, Bytes)>,
    pub rejected: Option<Rejected>,
}

impl Handler<Committed> for DocumentActor {
    type Result = ();

    fn handle(
        &mut self,
        Committed { entries, stored, rejected }: Committed,
        ctx: &mut Context<Self>,
    ) {
        // Only a tool's entry has guards, and there is never more than one under way.
        if rejected == Some(Rejected::Gone) {
            // The document was deleted or created behind our back. Loading it again tells which.
            return self.abandon(Denied::Restarting.into(), ctx);
        }
        self.calls.rejection = rejected;
        self.log.committed += entries;
        let committed = self.log.committed;
        while let Some((_, held)) = self.log.held.pop_front_if(|(after, _)| *after <= committed) {
            self.release(held, ctx);
        }
        self.note_positions(stored, ctx);
        self.flush_soon(ctx);

        let is_due = self.log.replay_cost > REPLAY_WHILE_OPEN.max(self.log.checkpoint_bytes);
        if is_due && !self.log.is_checkpointing && self.closed.is_none() {
            self.checkpoint(ctx);
        }
        self.usage.stored_bytes.store(self.log.stored_bytes(), Relaxed);
        self.stop_if_closed(ctx);
    }
}
