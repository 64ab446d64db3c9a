//! Group commit: one task stores whatever all documents have waiting, in order, and never gives up.

use std::sync::Arc;
use std::time::Duration;

use actix::{Addr, ArbiterHandle};
use foldhash::HashMap;
use remora_store::{Appended, Commit, Documents, Entry, Rejected};
use tokio::sync::{Notify, mpsc, oneshot};
use tokio::time::{Instant, sleep, sleep_until};

use crate::actor::{Committed, DocumentActor};
use crate::metrics::METRICS;

/// Under steady typing, commits start this far apart, because an fsync costs more than an edit.
const PACE: Duration = Duration::from_millis(2);
const FIRST_RETRY: Duration = Duration::from_millis(10);
const SLOWEST_RETRY: Duration = Duration::from_secs(1);

enum Item {
    Entry(Entry, Addr<DocumentActor>),
    Then(Box<dyn FnOnce() + Send>),
}

pub struct Committer {
    queue: mpsc::UnboundedSender<Item>,
    hurry: Arc<Notify>,
}

impl Committer {
    pub fn start(store: Arc<dyn Documents>, arbiter: &ArbiterHandle) -> Self {
        let (queue, items) = mpsc::unbounded_channel();
        let hurry = Arc::new(Notify::new());
        arbiter.spawn(run(store, items, hurry.clone()));
        Self { queue, hurry }
    }

    /// Queues an entry. Its actor is told when it is stored.
    pub fn submit(&self, entry: Entry, actor: Addr<DocumentActor>) {
        _ = self.queue.send(Item::Entry(entry, actor));
    }

    /// Skips the pause before the next commit, since a caller is waiting for it.
    pub fn hurry(&self) {
        self.hurry.notify_one();
    }

    /// Runs `then` once every entry submitted so far is stored.
    pub fn after_all(&self, then: impl FnOnce() + Send + 'static) {
        _ = self.queue.send(Item::Then(Box::new(then)));
    }

    /// Waits until every entry submitted so far is stored.
    pub async fn drained(&self) {
        let (done, waiting) = oneshot::channel();
        self.after_all(move || _ = done.send(()));
        self.hurry();
        _ = waiting.await;
    }
}

async fn run(
    store: Arc<dyn Documents>,
    mut queue: mpsc::UnboundedReceiver<Item>,
    hurry: Arc<Notify>,
) {
    let (mut next_commit, mut number) = (Instant::now(), 0);
    while let Some(first) = queue.recv().await {
        if Instant::now() < next_commit {
            tokio::select! {
                () = sleep_until(next_commit) => {}
                () = hurry.notified() => {}
            }
        }
        next_commit = Instant::now() + PACE;

        let (mut entries, mut actors, mut thens) = (Vec::new(), Vec::new(), Vec::new());
        for item in [first].into_iter().chain(std::iter::from_fn(|| queue.try_recv().ok())) {
            match item {
                Item::Entry(entry, actor) => {
                    entries.push(entry);
                    actors.push(actor);
                }
                Item::Then(then) => thens.push(then),
            }
        }
        if !entries.is_empty() {
            number += 1;
            let (commit, since) = (Arc::new(Commit { number, entries }), Instant::now());
            let outcomes = append(&*store, &commit).await;
            METRICS.commit_seconds.observe(since.elapsed().as_secs_f64());
            METRICS.entries.inc_by(outcomes.len() as u64);
            report(actors, &commit.entries, outcomes);
        }
        thens.into_iter().for_each(|then| then());
    }
}

async fn append(store: &dyn Documents, commit: &Arc<Commit>) -> Vec<Appended> {
    let mut pause = FIRST_RETRY;
    loop {
        match store.append(commit.clone()).await {
            Ok(positions) => return positions,
            Err(error) => {
                METRICS.commit_failures.inc();
                tracing::error!(%error, entries = commit.entries.len(), "a commit failed; retrying");
            }
        }
        sleep(pause).await;
        pause = SLOWEST_RETRY.min(pause * 2);
    }
}

/// Tells each actor once, so that it can send the whole batch in one write.
fn report(actors: Vec<Addr<DocumentActor>>, entries: &[Entry], outcomes: Vec<Appended>) {
    #[expect(clippy::mutable_key_type, reason = "an address hashes by identity")]
    let mut reports: HashMap<_, Committed> = HashMap::default();
    for ((actor, entry), outcome) in actors.into_iter().zip(entries).zip(outcomes) {
        let report = reports.entry(actor).or_default();
        report.entries += 1;
        match outcome {
            Ok(position) => report.stored.extend(position.map(|it| (it, entry.update.clone()))),
            Err(rejected) if report.rejected != Some(Rejected::Gone) => {
                report.rejected = Some(rejected)
            }
            Err(_) => {}
        }
    }
    for (actor, report) in reports {
        actor.do_send(report);
    }
}
