//! Finds each document's actor, starts it on first use, and unloads it when it is no longer used.

use std::hash::BuildHasher;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicUsize};
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use actix::prelude::*;
use dashmap::DashMap;
use foldhash::fast::RandomState;
use remora_protocol::Refusal;
use remora_store::{Address, Database, DocumentKey, Millis, Record, now};

use crate::actor::{DocumentActor, Drain, Measure, Polled, Reshared, Shutdown, Sweep, fold};
use crate::bus::{Bus, Notice};
use crate::commit::Committer;
use crate::herald::{self, Herald, Subscription};
use crate::{Audience, Denied, Document, Event};

/// Address space, not memory. With it, only enormous documents need a stack of their own.
const ARBITER_STACK: usize = 256 << 20;
const SWEEP_EVERY: Duration = Duration::from_secs(5);
const POLL_EVERY: Duration = Duration::from_secs(1);
const PRUNE_EVERY: Duration = Duration::from_secs(60 * 60);
/// How far behind ours another pod's clock may be.
const MOST_CLOCK_SKEW: Millis = remora_store::DAY;
/// A resident document takes about this many times its stored size in memory.
const MEMORY_PER_STORED_BYTE: usize = 10;

/// When documents leave memory, and how long their history is kept.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// A document that nobody uses is unloaded after this long.
    pub unload_after: Duration,
    /// Above this estimate of memory, unused documents go sooner, least recently used first.
    pub memory_budget: usize,
    /// Older entries are folded into one once a checkpoint covers them.
    pub history: Duration,
}

/// Every resident document.
#[derive(Clone)]
pub struct Registry(Arc<Shared>);

pub struct Shared {
    pub store: Arc<Database>,
    pub committer: Committer,
    pub bus: Option<Arc<Bus>>,
    residents: DashMap<Address, Document, RandomState>,
    /// Of the workspaces that anyone here has listened to.
    pub heralds: DashMap<Arc<str>, Weak<Addr<Herald>>>,
    /// One thread per core.
    arbiters: Vec<ArbiterHandle>,
    placement: RandomState,
    is_stopping: AtomicBool,
}

/// What the sweep needs to know of an actor without asking it.
#[derive(Default)]
pub struct Usage {
    pub stored_bytes: AtomicUsize,
    pub last_used: AtomicI64,
    /// Set once the document exists.
    pub key: OnceLock<DocumentKey>,
}

impl Registry {
    /// Starts the arbiters and the group commit, and the bus if there is a Redis.
    pub fn start(
        store: Arc<Database>,
        redis_url: Option<&str>,
        settings: Settings,
    ) -> std::io::Result<Self> {
        let cores = std::thread::available_parallelism()?.get();
        let arbiters: Vec<_> = (0..cores).map(|_| start_arbiter()).collect::<Result<_, _>>()?;
        let shared = Arc::new(Shared {
            committer: Committer::start(store.clone(), &arbiters[0]),
            bus: redis_url
                .map(|url| Bus::start(url, &arbiters[cores - 1]).map(Arc::new))
                .transpose()
                .map_err(std::io::Error::other)?,
            store,
            residents: DashMap::default(),
            heralds: DashMap::new(),
            arbiters,
            placement: RandomState::default(),
            is_stopping: AtomicBool::new(false),
        });
        shared.arbiters[0].spawn(sweep(Arc::downgrade(&shared), settings));
        shared.arbiters[0].spawn(prune(shared.store.clone(), settings.history));
        if shared.store.is_shared() {
            shared.arbiters[0].spawn(poll(Arc::downgrade(&shared)));
            shared.arbiters[0].spawn(follow_sharing(Arc::downgrade(&shared)));
        }
        Ok(Self(shared))
    }

    pub(crate) fn bus(&self) -> Option<Arc<Bus>> {
        self.0.bus.clone()
    }

    /// The document at `address`, whether or not it exists.
    pub fn open(&self, address: Address) -> Result<Document, Refusal> {
        remora_document::ids::check_document(&address.id)?;
        let entry = self.0.residents.entry(address.clone());
        if self.0.is_stopping.load(Relaxed) {
            return Err(Denied::Restarting.into());
        }
        let document = entry.or_insert_with(|| {
            let (shared, usage) = (self.0.clone(), Arc::new(Usage::default()));
            let its_usage = usage.clone();
            let actor = DocumentActor::start_in_arbiter(self.arbiter(&address.id), |_| {
                DocumentActor::new(address, shared, its_usage)
            });
            Document::new(actor, usage, self.0.committer.clone())
        });
        document.usage().last_used.store(now(), Relaxed);
        Ok(document.clone())
    }

    /// The thread on which documents with this id live. A socket served there wakes no other.
    pub fn arbiter(&self, document_id: &str) -> &ArbiterHandle {
        &self.0.arbiters[self.0.placement.hash_one(document_id) as usize % self.0.arbiters.len()]
    }

    /// Brings the catalogue's sizes up to date with what has been typed in a workspace.
    pub async fn measure(&self, workspace: &str) {
        let residents = self.0.residents.iter().filter(|it| *it.key().workspace == *workspace);
        let measure = |document: &Document| {
            let (reply, done) = tokio::sync::oneshot::channel();
            document.actor().do_send(Measure(reply));
            done
        };
        for done in Vec::from_iter(residents.map(|document| measure(&document))) {
            _ = done.await;
        }
    }

    /// Applies sharing that has just been stored. Other pods find it within a second.
    pub fn reshare(&self, record: Record) {
        self.0.reshare(record);
    }

    /// Passes news of a document on to those who listen to its workspace, on any pod.
    pub fn announce(&self, workspace: &Arc<str>, event: Event) {
        if let Some(herald) = self.0.heralds.get(workspace).and_then(|it| it.upgrade()) {
            herald.do_send(event.clone());
        }
        if let Some(bus) = &self.0.bus {
            bus.tell(
                &herald::channel(workspace),
                Notice { event: Some(event), ..Notice::default() },
            );
        }
    }

    /// Adds a listener to a workspace.
    pub fn listen(&self, workspace: &Arc<str>, listener: Arc<dyn Audience>) -> Subscription {
        let mut known = self.0.heralds.entry(workspace.clone()).or_default();
        let herald = known.upgrade().unwrap_or_else(|| {
            let herald = Herald::new(workspace.clone(), self.0.clone());
            Arc::new(Herald::start_in_arbiter(self.arbiter(workspace), |_| herald))
        });
        *known = Arc::downgrade(&herald);
        Subscription::new(herald, listener)
    }

    /// How many documents are in memory.
    pub fn resident(&self) -> usize {
        self.0.residents.len()
    }

    /// Whether work that can wait should, since it would hold up edits.
    pub fn is_busy(&self) -> bool {
        self.0.committer.is_busy()
    }

    /// Closes every socket as retryable, spread over `period`, so that they do not all come back at once.
    pub fn drain(&self, period: Duration) {
        self.0.residents.iter().for_each(|document| document.actor().do_send(Drain(period)));
    }

    /// Stores and passes on what is in flight, and closes every socket as retryable.
    pub async fn shutdown(&self) {
        self.0.is_stopping.store(true, Relaxed);
        self.0.residents.iter().for_each(|document| document.actor().do_send(Shutdown));
        while self.resident() > 0 {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    }

    /// Ends its threads, after a shutdown.
    pub fn stop(&self) {
        self.0
            .arbiters
            .iter()
            .for_each(|arbiter| _ = arbiter.spawn_fn(|| System::current().stop()));
    }
}

impl Shared {
    fn reshare(&self, Record { address, sharing, .. }: Record) {
        if let Some(document) = self.residents.get(&address) {
            document.actor().do_send(Reshared(sharing));
        }
    }

    pub fn unregister(&self, address: &Address, usage: &Arc<Usage>) {
        self.residents.remove_if(address, |_, document| Arc::ptr_eq(document.usage(), usage));
    }

    /// Handles are made under the map's lock, so none can appear between the count and the removal.
    pub fn unregister_if_unused(&self, address: &Address, usage: &Arc<Usage>) -> bool {
        let is_ours_alone =
            |_: &_, it: &Document| Arc::ptr_eq(it.usage(), usage) && !it.is_in_use();
        self.residents.remove_if(address, is_ours_alone).is_some()
    }
}

fn start_arbiter() -> std::io::Result<ArbiterHandle> {
    let (started, handle) = std::sync::mpsc::channel();
    std::thread::Builder::new().name("documents".into()).stack_size(ARBITER_STACK).spawn(
        move || {
            let system = System::new();
            _ = started.send(Arbiter::current());
            system.run()
        },
    )?;
    handle.recv().map_err(std::io::Error::other)
}

async fn sweep(shared: Weak<Shared>, settings: Settings) {
    let period = settings.unload_after.clamp(Duration::from_millis(50), SWEEP_EVERY);
    loop {
        tokio::time::sleep(period).await;
        let Some(shared) = shared.upgrade() else { return };
        let residents = shared.residents.iter().map(|document| {
            let usage = document.usage();
            let memory = usage.stored_bytes.load(Relaxed) * MEMORY_PER_STORED_BYTE;
            (usage.last_used.load(Relaxed), memory, document.is_in_use(), document.actor().clone())
        });
        let mut residents = Vec::from_iter(residents);
        residents.sort_unstable_by_key(|(last_used, ..)| *last_used);
        let mut total: usize = residents.iter().map(|(_, memory, ..)| memory).sum();
        let idle_since = now() - settings.unload_after.as_millis() as Millis;
        for (last_used, memory, is_in_use, actor) in residents {
            let unload = !is_in_use && (last_used <= idle_since || total > settings.memory_budget);
            total -= if unload { memory } else { 0 };
            actor.do_send(Sweep { unload });
        }
    }
}

/// Finds what the bus has not brought. A document that nobody uses catches up when it is used again.
async fn poll(shared: Weak<Shared>) {
    loop {
        tokio::time::sleep(POLL_EVERY).await;
        let Some(shared) = shared.upgrade() else { return };
        let used = shared.residents.iter().filter(|document| document.is_in_use());
        let used =
            Vec::from_iter(used.map(|it| (it.usage().key.get().copied(), it.actor().clone())));
        if used.is_empty() {
            continue;
        }
        let heads = shared.store.heads(used.iter().filter_map(|(key, _)| *key).collect()).await;
        if let Ok(heads) = heads.map(foldhash::HashMap::from_iter).map_err(Denied::from_store) {
            used.into_iter().for_each(|(key, actor)| {
                actor.do_send(Polled(key.and_then(|it| heads.get(&it).copied())))
            });
        }
    }
}

async fn follow_sharing(shared: Weak<Shared>) {
    let mut version = now() - MOST_CLOCK_SKEW;
    loop {
        tokio::time::sleep(POLL_EVERY).await;
        let Some(shared) = shared.upgrade() else { return };
        let records = shared.store.reshared(version).await.map_err(Denied::from_store);
        for record in records.unwrap_or_default() {
            version = record.sharing.version;
            shared.reshare(record);
        }
    }
}

async fn prune(store: Arc<Database>, history: Duration) {
    loop {
        _ = store
            .prune(now() - history.as_millis() as Millis, fold)
            .await
            .map_err(Denied::from_store);
        tokio::time::sleep(PRUNE_EVERY).await;
    }
}
