//! Redis between pods: one channel for each document, to which only the pods that hold it listen.
//!
//! It is never the truth. Whatever it loses, the log has, so nothing here is retried or waited for.

mod buckets;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use actix::{ArbiterHandle, WeakRecipient};
use bytes::Bytes;
use deadpool_redis::{Config, Pool, Runtime};
use foldhash::HashMap;
use futures_util::StreamExt;
use remora_protocol::awareness::Announcement;
use remora_store::{Address, Position};
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc;
use tokio::time::{interval, sleep, timeout};

use crate::Event;
use crate::metrics::METRICS;

const PATIENCE: Duration = Duration::from_secs(2);
const RETRY: Duration = Duration::from_millis(500);
/// How many notices may wait to be published. Later ones are dropped.
const BACKLOG: usize = 16_384;
/// Larger entries are left for the other pods to read from the log.
const LARGEST_NOTICE: usize = 1 << 20;

type Failure = Box<dyn std::error::Error + Send + Sync>;

/// What one pod tells the others of a document.
#[derive(Default, Serialize, Deserialize)]
pub struct Notice {
    /// Entries that it has committed, in order.
    pub entries: Vec<(Position, Bytes)>,
    /// Its own clients that have changed, each with its user.
    pub presence: Vec<(Arc<str>, Announcement)>,
    /// Whether those have not changed, and are only still there.
    pub is_reminder: bool,
    /// Whether it has just begun to listen, and wants to know who is there.
    pub is_hello: bool,
    /// Whether there is more to be read from the database.
    pub is_summons: bool,
    /// On a workspace's channel, what has happened to one of its documents.
    pub event: Option<Event>,
}

#[derive(actix::Message)]
#[rtype("()")]
pub enum Heard {
    /// From now on. Something may have been missed before.
    Listening,
    /// From the pod with this id.
    Notice(u64, Notice),
}

enum Interest {
    Begins(String, WeakRecipient<Heard>),
    Ends(String),
}

/// A pod's connections to Redis.
pub struct Bus {
    pod: u64,
    pool: Pool,
    outbox: mpsc::Sender<(String, Vec<u8>)>,
    interests: mpsc::UnboundedSender<Interest>,
    is_up: Arc<AtomicBool>,
}

fn channel(Address { workspace, id }: &Address) -> String {
    format!("remora:1:{workspace}/{id}")
}

impl Bus {
    /// Connects in the background, and again whenever it has to.
    pub(crate) fn start(url: &str, arbiter: &ArbiterHandle) -> Result<Self, Failure> {
        let (client, pool) =
            (redis::Client::open(url)?, Config::from_url(url).create_pool(Some(Runtime::Tokio1))?);
        let ((outbox, notices), (interests, changes)) =
            (mpsc::channel(BACKLOG), mpsc::unbounded_channel());
        let (pod, is_up) = (fastrand::u64(..), Arc::new(AtomicBool::new(false)));
        arbiter.spawn(publish(pool.clone(), notices));
        arbiter.spawn(
            Listener { pod, client, changes, listeners: HashMap::default(), is_up: is_up.clone() }
                .run(),
        );
        Ok(Self { pod, pool, outbox, interests, is_up })
    }

    pub(crate) fn listen(&self, address: &Address, listener: WeakRecipient<Heard>) {
        _ = self.interests.send(Interest::Begins(channel(address), listener));
    }

    /// Ends the subscription, unless a successor has taken it over.
    pub(crate) fn stop_listening(&self, address: &Address) {
        _ = self.interests.send(Interest::Ends(channel(address)));
    }

    pub(crate) fn tell(&self, address: &Address, mut notice: Notice) {
        if notice.entries.iter().map(|(_, update)| update.len()).sum::<usize>() > LARGEST_NOTICE {
            (notice.entries, notice.is_summons) = (Vec::new(), true);
        }
        let encode = || postcard::to_extend(&notice, self.pod.to_le_bytes().to_vec()).ok();
        if let Some(bytes) = self.is_up.load(Relaxed).then(encode).flatten() {
            _ = self.outbox.try_send((channel(address), bytes));
        }
    }
}

async fn publish(pool: Pool, mut notices: mpsc::Receiver<(String, Vec<u8>)>) {
    let (mut batch, mut connection) = (Vec::new(), None);
    while notices.recv_many(&mut batch, BACKLOG).await > 0 {
        let mut pipeline = redis::pipe();
        batch.drain(..).for_each(|(channel, bytes)| _ = pipeline.publish(channel, bytes).ignore());
        let sending = async {
            // It is kept, because the pool checks a connection each time that it hands it out.
            let mut own = match connection.take() {
                Some(own) => own,
                None => pool.get().await?,
            };
            pipeline.exec_async(&mut own).await?;
            Ok::<_, Failure>(own)
        };
        connection = timeout(PATIENCE, sending).await.ok().and_then(Result::ok);
    }
}

struct Listener {
    pod: u64,
    client: redis::Client,
    changes: mpsc::UnboundedReceiver<Interest>,
    /// By channel, with how many actors have begun and not ended there.
    listeners: HashMap<String, (usize, WeakRecipient<Heard>)>,
    is_up: Arc<AtomicBool>,
}

impl Listener {
    async fn run(mut self) {
        let mut is_reported = false;
        while let Err(error) = self.listen().await {
            if self.is_up.swap(false, Relaxed) || !std::mem::replace(&mut is_reported, true) {
                tracing::warn!(%error, "Redis cannot be reached; edits from other pods come from the log meanwhile");
            }
            METRICS.redis_up.set(0);
            sleep(RETRY).await;
            while let Ok(interest) = self.changes.try_recv() {
                self.note(interest);
            }
        }
    }

    /// Returns the channel, if that changes what is to be done about it.
    fn note(&mut self, interest: Interest) -> Option<String> {
        match interest {
            Interest::Begins(channel, listener) => {
                let count = self.listeners.get(&channel).map_or(0, |(count, _)| *count);
                self.listeners.insert(channel.clone(), (count + 1, listener));
                Some(channel)
            }
            Interest::Ends(channel) => {
                let (count, _) = self.listeners.get_mut(&channel)?;
                *count -= 1;
                (*count == 0)
                    .then(|| self.listeners.remove_entry(&channel))?
                    .map(|(channel, _)| channel)
            }
        }
    }

    fn pass_on(&self, channel: &str, heard: Heard) {
        if let Some(listener) = self.listeners.get(channel).and_then(|(_, it)| it.upgrade()) {
            listener.do_send(heard);
        }
    }

    async fn listen(&mut self) -> Result<(), Failure> {
        let (mut sink, mut messages) =
            timeout(PATIENCE, self.client.get_async_pubsub()).await??.split();
        let mut changed = Vec::from_iter(self.listeners.keys().cloned());
        let mut pings = interval(PATIENCE);
        self.is_up.store(true, Relaxed);
        METRICS.redis_up.set(1);
        loop {
            for channel in changed.drain(..) {
                if self.listeners.contains_key(&channel) {
                    timeout(PATIENCE, sink.subscribe(&channel)).await??;
                    self.pass_on(&channel, Heard::Listening);
                } else {
                    timeout(PATIENCE, sink.unsubscribe(&channel)).await??;
                }
            }
            tokio::select! {
                message = messages.next() => {
                    let message = message.ok_or("the connection was closed")?;
                    let theirs = message.get_payload_bytes().split_first_chunk().filter(|(pod, _)| **pod != self.pod.to_le_bytes());
                    if let Some((pod, Ok(notice))) = theirs.map(|(pod, rest)| (u64::from_le_bytes(*pod), postcard::from_bytes(rest))) {
                        self.pass_on(message.get_channel_name(), Heard::Notice(pod, notice));
                    }
                }
                interest = self.changes.recv() => {
                    let Some(interest) = interest else { return Ok(()) };
                    changed.extend(self.note(interest));
                }
                _ = pings.tick() => drop(timeout(PATIENCE, sink.ping::<redis::Value>()).await??),
            }
        }
    }
}
