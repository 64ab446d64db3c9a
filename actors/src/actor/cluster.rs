//! What the actor does among other pods: it takes in their entries in order, from the bus or else
//! from the log, and shares who is present.

use std::collections::BTreeMap;
use std::time::Duration;

use actix::prelude::*;
use bytes::Bytes;
use remora_document::metadata;
use remora_protocol::Refusal;
use remora_protocol::guard::Update;
use remora_store::{Loaded, Position, Summary, now};

use super::DocumentActor;
use crate::Denied;
use crate::bus::{Heard, Notice};
use crate::metrics::METRICS;

/// How long the bus gets to bring a missing entry, before the log is asked.
const GAP_PATIENCE: Duration = Duration::from_millis(40);
const MOST_AHEAD: usize = 10_000;

#[derive(Default)]
pub struct State {
    /// Entries beyond a gap. Our own are in the replica already, and have no bytes here.
    ahead: BTreeMap<Position, Bytes>,
    /// The furthest position that is known to exist.
    known: Position,
    is_checking: bool,
    /// Our entries that the others have not been told of.
    pub untold: Vec<(Position, Bytes)>,
}

impl DocumentActor {
    /// Our own entries are stored at these positions.
    pub(super) fn note_positions(
        &mut self,
        stored: Vec<(Position, Bytes)>,
        ctx: &mut Context<Self>,
    ) {
        if !self.shared.store.is_shared() {
            self.log.head = stored.last().map_or(self.log.head, |(position, _)| *position);
            return;
        }
        self.take_entries(stored.iter().map(|(position, _)| (*position, Bytes::new())), ctx);
        self.cluster.untold.extend(stored);
        self.tell_changes();
    }

    fn take_entries(
        &mut self,
        entries: impl IntoIterator<Item = (Position, Bytes)>,
        ctx: &mut Context<Self>,
    ) {
        for (position, update) in entries {
            self.cluster.known = self.cluster.known.max(position);
            if self.cluster.ahead.len() < MOST_AHEAD || update.is_empty() {
                self.cluster.ahead.insert(position, update);
            }
        }
        let head = &mut self.log.head;
        let mut updates = Vec::new();
        while let Some(next) = self
            .cluster
            .ahead
            .first_entry()
            .filter(|it| it.key().0 <= head.0 + 1 && self.record.is_some())
        {
            let (position, update) = next.remove_entry();
            updates.extend(Some(update).filter(|it| position > *head && !it.is_empty()));
            *head = position.max(*head);
        }
        self.apply_theirs(updates, ctx);
        self.check_soon(GAP_PATIENCE, ctx);
    }

    fn apply_theirs(&mut self, updates: Vec<Bytes>, ctx: &mut Context<Self>) {
        let mut is_summary_touched = false;
        for bytes in updates {
            let applied = Update::check(bytes)
                .map_err(Refusal::from)
                .and_then(|it| Ok((self.apply_live(&it)?, it)));
            let Ok((applied, update)) = applied else {
                return self.abandon(Denied::Restarting.into(), ctx);
            };
            self.log.note_size(update.bytes());
            if applied.is_news {
                METRICS.remote_entries.inc();
                is_summary_touched |=
                    applied.roots.iter().any(|root| metadata::is_summarised(root));
                self.calls.note(&update, &applied);
                self.meter.note(update.bytes());
                self.room.broadcast(None, update.bytes());
                self.record.iter_mut().for_each(|record| record.modified_at = now());
            }
        }
        // Two pods may have renamed it at once, and the one that stored its title last may have lost.
        if let Some(record) = self.record.as_mut().filter(|_| is_summary_touched) {
            record.summary = Summary::default();
            self.correct_summary(ctx);
        }
        self.flush_soon(ctx);
    }

    /// Reads the log after `delay`, if something is still missing then.
    fn check_soon(&mut self, delay: Duration, ctx: &mut Context<Self>) {
        if self.cluster.known <= self.log.head
            || std::mem::replace(&mut self.cluster.is_checking, true)
        {
            return;
        }
        let known = self.cluster.known;
        ctx.run_later(delay, move |actor, ctx| {
            let reading = (actor.log.head < known).then(|| actor.catch_up());
            let reading = reading.unwrap_or_else(|| Box::pin(fut::ready(Ok(()))));
            ctx.spawn(reading.map(|read, actor, ctx| {
                actor.cluster.is_checking = false;
                actor.check_soon(if read.is_ok() { GAP_PATIENCE } else { 20 * GAP_PATIENCE }, ctx);
            }));
        });
    }

    /// Brings the replica and the record up to what the database has now.
    pub(super) fn catch_up(&self) -> ResponseActFuture<Self, Result<(), Refusal>> {
        if !self.shared.store.is_shared() || self.closed.is_some() {
            return Box::pin(fut::ready(Ok(())));
        }
        let (store, address, after) =
            (self.shared.store.clone(), self.address.clone(), self.log.head);
        let reading = async move { store.load(&address, after).await }.into_actor(self);
        Box::pin(reading.map(|loaded, actor, ctx| {
            match loaded.map_err(Denied::from_store)? {
                Loaded::Unknown => {}
                Loaded::Deleted => {
                    actor.shared.unregister(&actor.address, &actor.usage);
                    actor.abandon(Denied::Deleted(actor.address.id.clone()).into(), ctx);
                }
                Loaded::Found(stored, log) => {
                    let record = actor.record.get_or_insert_with(|| (*stored).clone());
                    // Another pod created it first. Our own first entry will be turned down.
                    if record.key != stored.key {
                        return Err(Denied::Restarting.into());
                    }
                    record.saves = record.saves.max(stored.saves);
                    actor.usage.key.get_or_init(|| stored.key);
                    actor.reshare(stored.sharing);
                    if log.head > actor.log.head {
                        METRICS.catch_ups.inc();
                        actor.apply_theirs(
                            log.checkpoint.into_iter().chain(log.updates).collect(),
                            ctx,
                        );
                        actor.log.head = log.head;
                        actor
                            .record
                            .iter_mut()
                            .for_each(|record| record.modified_at = stored.modified_at);
                        actor.take_entries([], ctx);
                    }
                }
            }
            Ok(())
        }))
    }

    pub(super) fn catch_up_soon(&mut self, ctx: &mut Context<Self>) {
        ctx.spawn(self.catch_up().map(|_, _, _| ()));
    }

    pub(super) fn tell(&self, notice: Notice) {
        if let Some(bus) = &self.shared.bus {
            bus.tell(&self.address, notice);
        }
    }

    /// Tells the other pods of our new entries, and of our own clients' changes.
    pub(super) fn tell_changes(&mut self) {
        if self.shared.store.is_shared() {
            let (entries, presence) =
                (std::mem::take(&mut self.cluster.untold), self.room.presence.take_untold());
            if !entries.is_empty() || !presence.is_empty() {
                self.tell(Notice { entries, presence, ..Notice::default() });
            }
        }
    }

    /// Keeps our clients from expiring on the other pods.
    pub(super) fn remind(&self, is_hello: bool) {
        let presence =
            self.shared.bus.as_ref().map(|_| self.room.presence.own()).unwrap_or_default();
        if is_hello || !presence.is_empty() {
            self.tell(Notice { presence, is_reminder: true, is_hello, ..Notice::default() });
        }
    }
}

impl Handler<Heard> for DocumentActor {
    type Result = ();

    fn handle(&mut self, heard: Heard, ctx: &mut Context<Self>) {
        let Heard::Notice(pod, Notice { entries, presence, is_reminder, is_hello, is_summons, .. }) =
            heard
        else {
            self.remind(true);
            return self.catch_up_soon(ctx);
        };
        presence
            .into_iter()
            .for_each(|(user, it)| self.room.presence.hear(pod, &user, it, is_reminder));
        self.take_entries(entries, ctx);
        if is_hello {
            self.remind(false);
        }
        if is_summons {
            self.catch_up_soon(ctx);
        }
    }
}

/// Where the document's log ends, or `None` if the database does not list it.
#[derive(Message)]
#[rtype("()")]
pub struct Polled(pub Option<Position>);

impl Handler<Polled> for DocumentActor {
    type Result = ();

    fn handle(&mut self, Polled(head): Polled, ctx: &mut Context<Self>) {
        match head {
            Some(head) => {
                self.cluster.known = self.cluster.known.max(head);
                self.check_soon(GAP_PATIENCE, ctx);
            }
            None => self.catch_up_soon(ctx),
        }
    }
}
