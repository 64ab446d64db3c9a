//! The document actor: its state, and its life from loading to unloading.
//!
//! When anything goes wrong, a panic included, the actor is dropped. That closes its sockets, and
//! the next caller loads the document again from the log, which never holds a bad update.

mod calls;
mod cluster;
mod log;
mod meter;
mod recall;
mod run;
mod sockets;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use actix::prelude::*;
use bytes::Bytes;
use remora_document::Replica;
use remora_protocol::guard::Update;
use remora_protocol::{Code, Refusal};
use remora_store::{Address, Level, Loaded, Log, Position, Receipt, Record, now};

pub use calls::Call;
pub use cluster::Polled;
pub use log::{Committed, summarise};
pub use meter::Measure;
pub use sockets::{Drain, Join, Leave, Receive, Renew, Reshared};

use crate::bus::Notice;
use crate::registry::{Shared, Usage};
use crate::room::Room;
use crate::{Denied, Need, Principal};

pub struct DocumentActor {
    address: Address,
    shared: Arc<Shared>,
    usage: Arc<Usage>,
    /// Why it takes no more work: it did not load, or the relay is stopping.
    closed: Option<Refusal>,
    /// `None` until the document exists.
    record: Option<Record>,
    live: Replica,
    log: log::State,
    room: Room,
    sockets: sockets::State,
    calls: calls::State,
    bases: recall::State,
    meter: meter::State,
    cluster: cluster::State,
}

impl DocumentActor {
    pub fn new(address: Address, shared: Arc<Shared>, usage: Arc<Usage>) -> Self {
        let (live, log, sockets, calls, bases, meter, cluster) = Default::default();
        let (closed, record, room) = (None, None, Room::new());
        Self {
            address,
            shared,
            usage,
            closed,
            record,
            live,
            log,
            room,
            sockets,
            calls,
            bases,
            meter,
            cluster,
        }
    }

    /// The caller's level, if it meets `need`.
    fn admit(&self, principal: &dyn Principal, need: Need) -> Result<Level, Refusal> {
        if let Some(refusal) = &self.closed {
            return Err(refusal.clone());
        }
        match (&self.record, need) {
            (Some(record), Need::Existing(needed) | Need::Creatable(needed)) => {
                Ok(Denied::unless(principal.level(&record.sharing), needed)?)
            }
            (None, Need::Creatable(_)) if principal.new_folder().is_some() => Ok(Level::Owner),
            (None, Need::Creatable(Level::Edit)) => Err(Denied::MayNotEdit.into()),
            (None, _) => Err(Denied::Unknown(self.address.id.clone()).into()),
        }
    }

    /// Whether nothing is under way, so that stopping would lose nothing.
    fn is_settled(&self) -> bool {
        self.log.is_settled() && self.calls.is_settled() && !self.bases.is_saving
    }

    /// Called whenever work finishes, in case a shutdown is waiting for it.
    fn stop_if_closed(&mut self, ctx: &mut Context<Self>) {
        if self.closed.is_some() && self.is_settled() {
            ctx.stop();
        }
    }

    /// Gives up on the live replica.
    fn abandon(&mut self, refusal: Refusal, ctx: &mut Context<Self>) {
        self.closed = Some(refusal);
        ctx.stop();
    }
}

impl Actor for DocumentActor {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        self.shared
            .bus
            .iter()
            .for_each(|bus| bus.listen(&self.address, ctx.address().downgrade().recipient()));
        let loading = load(self.shared.clone(), self.address.clone()).into_actor(self);
        ctx.wait(loading.map(|loaded, actor, _| match loaded {
            Ok(None) => {}
            Ok(Some((record, live, log))) => {
                actor.usage.stored_bytes.store(log.stored_bytes(), Relaxed);
                actor.usage.key.get_or_init(|| record.key);
                actor.meter = meter::State::after_loading();
                (actor.record, actor.live, actor.log) = (Some(record), live, log);
            }
            // Those who are waiting get the refusal, and the next caller starts afresh.
            Err(refusal) => {
                actor.closed = Some(refusal);
                actor.shared.unregister(&actor.address, &actor.usage);
            }
        }));
    }
}

impl Drop for DocumentActor {
    fn drop(&mut self) {
        self.room.close(&self.closed.take().unwrap_or_else(|| Denied::Restarting.into()));
        self.tell_changes();
        self.shared.bus.iter().for_each(|bus| bus.stop_listening(&self.address));
        // A successor must not load before the entries on their way have arrived.
        let (shared, address, usage) =
            (self.shared.clone(), self.address.clone(), self.usage.clone());
        self.shared.committer.after_all(move || shared.unregister(&address, &usage));
    }
}

async fn load(
    shared: Arc<Shared>,
    address: Address,
) -> Result<Option<(Record, Replica, log::State)>, Refusal> {
    match shared.store.load(&address, Position::default()).await.map_err(Denied::from_store)? {
        Loaded::Unknown => Ok(None),
        Loaded::Deleted => Err(Denied::Deleted(address.id).into()),
        Loaded::Found(record, log) => {
            let state = log::State::after(&log);
            let rebuilt = tokio::task::spawn_blocking(move || rebuild(log)).await;
            let live = rebuilt.map_err(Denied::from_store)?.map_err(|error| {
                tracing::error!(document = %address.id, %error, "the stored log is damaged");
                Refusal::new(
                    Code::Internal,
                    "The stored document is damaged; tell the relay's operator.",
                )
            })?;
            Ok(Some((*record, live, state)))
        }
    }
}

/// One update with all that these hold, apart from what they have deleted.
pub fn fold(updates: Vec<Bytes>) -> Option<Bytes> {
    Some(rebuild(Log { updates, ..Log::default() }).ok()?.encode_since(&Default::default()).into())
}

fn rebuild(log: Log) -> Result<Replica, Refusal> {
    let mut replica = Replica::default();
    for bytes in log.checkpoint.into_iter().chain(log.updates) {
        replica.apply(&Update::check(bytes)?)?;
    }
    Ok(replica)
}

/// Asks whether a caller would be let in.
#[derive(Message)]
#[rtype("Result<Level, Refusal>")]
pub struct Admit(pub Arc<dyn Principal>, pub Need);

impl Handler<Admit> for DocumentActor {
    type Result = ResponseActFuture<Self, Result<Level, Refusal>>;

    fn handle(&mut self, Admit(principal, need): Admit, _: &mut Context<Self>) -> Self::Result {
        match self.admit(&*principal, need) {
            Ok(level) if self.record.is_some() => Box::pin(fut::ready(Ok(level))),
            // Another pod may have created it, or shared it, a moment ago.
            _ => Box::pin(self.catch_up().map(move |caught_up, actor, _| {
                caught_up.and_then(|()| actor.admit(&*principal, need))
            })),
        }
    }
}

/// Deletes the document for good.
#[derive(Message)]
#[rtype("Result<(), Refusal>")]
pub struct Delete(pub Arc<dyn Principal>, pub Option<Receipt>);

impl Handler<Delete> for DocumentActor {
    type Result = AtomicResponse<Self, Result<(), Refusal>>;

    fn handle(
        &mut self,
        Delete(principal, receipt): Delete,
        _: &mut Context<Self>,
    ) -> Self::Result {
        let admitted = self.admit(&*principal, Need::Existing(Level::Owner));
        let (shared, key) = (self.shared.clone(), self.record.as_ref().map(|record| record.key));
        let deleting = async move {
            admitted?;
            let key = key.ok_or(Denied::Restarting)?;
            // The entry that creates the document may still be on its way.
            shared.committer.drained().await;
            Ok(shared
                .store
                .delete(key, principal.author(), receipt)
                .await
                .map_err(Denied::from_store)?)
        };
        AtomicResponse::new(Box::pin(deleting.into_actor(self).map(|deleted, actor, ctx| {
            if deleted.is_ok() {
                actor.tell(Notice { is_summons: true, ..Notice::default() });
                actor.shared.unregister(&actor.address, &actor.usage);
                actor.abandon(Denied::Deleted(actor.address.id.clone()).into(), ctx);
            }
            deleted
        })))
    }
}

/// Drops what has gone unused, and the whole document if `unload` is set and nothing needs it.
#[derive(Message)]
#[rtype("()")]
pub struct Sweep {
    pub unload: bool,
}

impl Handler<Sweep> for DocumentActor {
    type Result = ();

    fn handle(&mut self, Sweep { unload }: Sweep, ctx: &mut Context<Self>) {
        self.room.presence.expire();
        self.remind(false);
        self.flush_soon(ctx);
        self.bases.memory.forget_expired(now());
        self.sockets.forget_sync_reply();
        self.calls.sweep(now());
        self.measure_if_due(unload, ctx);
        if unload && self.room.members().is_empty() && self.is_settled() {
            self.checkpoint_before_unloading(ctx);
            if self.is_settled() && self.shared.unregister_if_unused(&self.address, &self.usage) {
                ctx.stop();
            }
        }
    }
}

/// Finishes what is under way, closes the sockets and stops.
#[derive(Message)]
#[rtype("()")]
pub struct Shutdown;

impl Handler<Shutdown> for DocumentActor {
    type Result = ();

    fn handle(&mut self, _: Shutdown, ctx: &mut Context<Self>) {
        self.closed.get_or_insert_with(|| Denied::Restarting.into());
        self.stop_if_closed(ctx);
    }
}
