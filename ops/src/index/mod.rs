//! Keeps the index up with the log. Whoever reads the index first brings it up to date, so they find
//! every write. In the background a document waits until it is quiet, so typing costs no indexing.

mod derive;

use std::time::{Duration, Instant};

use foldhash::HashMap;
use remora_actors::Registry;
use remora_document::Draft;
use remora_protocol::Refusal;
use remora_store::{Database, DocumentKey, Millis, Position, now};
use tokio::sync::Mutex;

pub use derive::{Details, texts};

use crate::Context;
use crate::context::aside;

/// How many documents share a transaction, at whose end their commits wait.
const BATCH: usize = 24;
const QUIET: Millis = 5000;
const OVERDUE: Millis = 5 * 60 * 1000;
/// How long a reader waits for the index, and how many stale documents it looks at.
const PATIENCE: Duration = Duration::from_secs(5);
const MOST_STALE: usize = 5000;
/// One search is often followed by another. For that long, replicas with this much content are kept.
const WARM_FOR: Duration = Duration::from_secs(30);
const WARM_BYTES: u64 = 8 << 20;

/// The one of this process. Those of other pods may work on the same documents.
#[derive(Default)]
pub struct Indexer(Mutex<Replicas>);

type Replicas = HashMap<DocumentKey, Warm>;

struct Warm {
    draft: Draft,
    has: Position,
    bytes: u64,
    used: Instant,
}

impl Indexer {
    /// Indexes what is due, for as long as the process lives, with at most half of one core.
    /// While the relay is busy, only what is overdue is due.
    pub async fn follow(&self, store: &Database, registry: &Registry) {
        loop {
            let since = Instant::now();
            let quiet = now() - if registry.is_busy() { OVERDUE } else { QUIET };
            let count = self.step(store, quiet).await.unwrap_or(0);
            tokio::time::sleep(if count == BATCH {
                since.elapsed()
            } else {
                Duration::from_secs(1)
            })
            .await;
        }
    }

    /// Indexes some documents that have been quiet since then, and returns how many.
    pub async fn step(&self, store: &Database, quiet: Millis) -> Result<usize, Refusal> {
        let mut replicas = self.0.lock().await;
        replicas.retain(|_, warm| warm.used.elapsed() < WARM_FOR);
        let due = store.due(quiet, now() - OVERDUE, BATCH).await?;
        if !due.is_empty() {
            index(store, &due, &mut replicas, 0).await?;
        }
        Ok(due.len())
    }
}

/// Indexes what the caller may read. If that takes too long, returns a sentence that says so.
pub async fn catch_up(context: &Context) -> Result<Option<String>, Refusal> {
    let (store, since) = (&context.services.store, Instant::now());
    let stale = || async {
        let stale = store.stale(&context.caller.workspace, MOST_STALE).await?;
        let readable =
            stale.iter().filter(|record| context.may_read(record)).map(|record| record.key);
        Ok::<_, Refusal>((Vec::from_iter(readable), stale.len() == MOST_STALE))
    };
    let (mut keys, mut is_behind) = stale().await?;
    if !keys.is_empty() {
        let mut replicas = context.services.indexer.0.lock().await;
        // Whoever had the turn may have done it.
        (keys, is_behind) = stale().await?;
        loop {
            let batch = Vec::from_iter(keys.drain(..keys.len().min(BATCH)));
            keys.extend(index(store, &batch, &mut replicas, WARM_BYTES).await?);
            if keys.is_empty() || since.elapsed() > PATIENCE {
                break;
            }
        }
    }
    Ok((is_behind || !keys.is_empty())
        .then(|| "Some documents are still being indexed; ask again in a moment.".into()))
}

/// Returns the documents that another process has indexed meanwhile, perhaps less far.
async fn index(
    store: &Database,
    keys: &[DocumentKey],
    replicas: &mut Replicas,
    mut room: u64,
) -> Result<Vec<DocumentKey>, Refusal> {
    let warm = Vec::from_iter(keys.iter().map(|key| (*key, replicas.remove(key))));
    let wanted =
        warm.iter().map(|(key, warm)| (*key, warm.as_ref().map(|it| it.has).unwrap_or_default()));
    let backlogs = store.backlogs(wanted.collect()).await?;
    room = room.saturating_sub(replicas.values().map(|warm| warm.bytes).sum());

    let (derived, kept) = aside(move || {
        let (mut all, mut kept) = (Vec::new(), Vec::new());
        for ((key, warm), backlog) in warm.into_iter().zip(backlogs) {
            let (derived, replica) = derive::derive(warm.map(|it| it.draft), &backlog);
            if let Some((draft, bytes)) = replica.filter(|(_, bytes)| *bytes < room) {
                room -= bytes;
                kept.push((
                    key,
                    Warm { draft, has: derived.progress.through, bytes, used: Instant::now() },
                ));
            }
            all.push((key, backlog.progress, derived));
        }
        (all, kept)
    })
    .await?;
    let lost = store.index(derived).await?;
    // A replica that is ahead of the index could no longer tell what the entries between did.
    replicas.extend(kept.into_iter().filter(|(key, _)| !lost.contains(key)));
    Ok(lost)
}
