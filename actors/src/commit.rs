//! Group commit: one task stores whatever all documents have waiting, in order, and never gives up.
//!
//! A commit, and the write to each socket after it, cost much the same whatever they carry. So the
//! busier the relay is, the further apart its commits are, and the less each edit costs.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use actix::{ArbiterHandle, WeakAddr};
use cpu_time::ThreadTime;
use foldhash::HashMap;
use parking_lot::Mutex;
use remora_store::{Appended, Commit, Database, Entry, Rejected};
use tokio::sync::{Notify, oneshot};
use tokio::time::{Instant, sleep, timeout_at};

use crate::actor::{Committed, DocumentActor};
use crate::metrics::METRICS;

/// How far apart commits start under steady typing: on an idle thread, and on one that is flat out.
const FASTEST_PACE: Duration = Duration::from_millis(2);
const SLOWEST_PACE: Duration = Duration::from_millis(45);
/// How long the thread is watched to tell how busy it is.
const SAMPLE: Duration = Duration::from_millis(40);
/// The thread that commits takes some of the core, so four fifths is as busy as this one gets.
const FULL_LOAD: f64 = 0.8;
/// From half of that, the relay counts as busy, for this long.
const BUSY_FOR: Duration = Duration::from_secs(2);

const FIRST_RETRY: Duration = Duration::from_millis(10);
const SLOWEST_RETRY: Duration = Duration::from_secs(1);

/// Who is told of an entry's commit. One actor always gives the same `Arc`.
pub type Submitter = Arc<WeakAddr<DocumentActor>>;

#[derive(Default)]
struct Waiting {
    entries: Vec<Entry>,
    submitters: Vec<Submitter>,
    thens: Vec<Box<dyn FnOnce() + Send>>,
    /// The first moment at which any of it is of use.
    due: Option<Instant>,
    is_urgent: bool,
}

#[derive(Clone, Default)]
pub struct Committer(Arc<Queue>);

#[derive(Default)]
struct Queue {
    waiting: Mutex<Waiting>,
    changed: Notify,
    is_stuck: AtomicBool,
    last_busy: Mutex<Option<Instant>>,
}

impl Committer {
    pub fn start(store: Arc<Database>, arbiter: &ArbiterHandle) -> Self {
        let committer = Self::default();
        let own = committer.clone();
        // Made on the arbiter, whose own clock it reads.
        arbiter.spawn_fn(move || _ = actix::spawn(own.run(store)));
        committer
    }

    /// Queues an entry, which nobody needs stored before `due`.
    pub fn submit(&self, entry: Entry, submitter: Submitter, due: Instant) {
        self.add(due, |waiting| {
            waiting.entries.push(entry);
            waiting.submitters.push(submitter);
        });
    }

    /// Commits what is waiting with no pause, since a caller is waiting for it.
    pub fn hurry(&self) {
        let mut waiting = self.0.waiting.lock();
        waiting.is_urgent = waiting.due.is_some();
        self.0.changed.notify_one();
    }

    /// Runs `then` once every entry submitted so far is stored.
    pub fn after_all(&self, then: impl FnOnce() + Send + 'static) {
        self.add(Instant::now(), |waiting| waiting.thens.push(Box::new(then)));
    }

    /// Waits until every entry submitted so far is stored.
    pub async fn drained(&self) {
        let (done, waiting) = oneshot::channel();
        self.after_all(move || _ = done.send(()));
        self.hurry();
        _ = waiting.await;
    }

    /// Whether a commit has been failing for over a second, as on a full disk.
    pub fn is_stuck(&self) -> bool {
        self.0.is_stuck.load(Relaxed)
    }

    /// Whether edits have lately left too little of a core for other work.
    pub fn is_busy(&self) -> bool {
        self.0.last_busy.lock().is_some_and(|at| at.elapsed() < BUSY_FOR)
    }

    fn add(&self, due: Instant, add: impl FnOnce(&mut Waiting)) {
        let mut waiting = self.0.waiting.lock();
        add(&mut waiting);
        if waiting.due.is_none_or(|earliest| due < earliest) {
            waiting.due = Some(due);
            self.0.changed.notify_one();
        }
    }

    async fn next_batch(&self, not_before: Instant) -> Waiting {
        let Queue { waiting, changed, .. } = &*self.0;
        loop {
            let start = {
                let mut waiting = waiting.lock();
                let start = waiting.due.map(|due| due.max(not_before));
                if waiting.is_urgent || start.is_some_and(|start| start <= Instant::now()) {
                    return std::mem::take(&mut waiting);
                }
                start
            };
            match start {
                Some(start) => _ = timeout_at(start, changed.notified()).await,
                None => changed.notified().await,
            }
        }
    }

    async fn run(self, store: Arc<Database>) {
        let (mut pace, mut next_commit) = (Pace::new(), Instant::now());
        for number in 1.. {
            let Waiting { entries, submitters, thens, .. } = self.next_batch(next_commit).await;
            let since = Instant::now();
            next_commit = since + pace.now();
            if pace.load > FULL_LOAD / 2.0 {
                *self.0.last_busy.lock() = Some(since);
            }
            if !entries.is_empty() {
                let commit = Arc::new(Commit { number, entries });
                let outcomes = self.append(&store, &commit).await;
                METRICS.commit_seconds.observe(since.elapsed().as_secs_f64());
                METRICS.entries.inc_by(outcomes.len() as u64);
                METRICS
                    .entry_bytes
                    .inc_by(commit.entries.iter().map(|it| it.update.len() as u64).sum());
                report(&submitters, &commit.entries, outcomes);
            }
            thens.into_iter().for_each(|then| then());
        }
    }

    async fn append(&self, store: &Database, commit: &Arc<Commit>) -> Vec<Appended> {
        let mut pause = FIRST_RETRY;
        loop {
            let outcome = store.append(commit.clone()).await;
            self.0.is_stuck.store(outcome.is_err() && pause == SLOWEST_RETRY, Relaxed);
            match outcome {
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
}

/// Documents are spread evenly over the threads, so this one stands for all.
struct Pace {
    since: (Instant, ThreadTime),
    /// The share of its time that the thread works.
    load: f64,
}

impl Pace {
    fn new() -> Self {
        Self { since: (Instant::now(), ThreadTime::now()), load: 0.0 }
    }

    fn now(&mut self) -> Duration {
        let passed = self.since.0.elapsed();
        if passed >= SAMPLE {
            let (load, weight) = (
                self.since.1.elapsed().div_duration_f64(passed),
                passed.div_duration_f64(3 * SAMPLE),
            );
            *self = Self { load: self.load + (load - self.load) * weight.min(1.0), ..Self::new() };
        }
        let strain = (self.load / FULL_LOAD).min(1.0).powi(4);
        FASTEST_PACE + (SLOWEST_PACE - FASTEST_PACE).mul_f64(strain)
    }
}

/// Tells each actor once, so that it can send the whole batch in one write. Whoever has waited
/// longest is told first.
fn report(submitters: &[Submitter], entries: &[Entry], outcomes: Vec<Appended>) {
    let (mut places, mut reports) = (HashMap::default(), Vec::new());
    for ((submitter, entry), outcome) in submitters.iter().zip(entries).zip(outcomes) {
        let place = *places.entry(Arc::as_ptr(submitter)).or_insert_with(|| {
            reports.push((submitter, Committed::default()));
            reports.len() - 1
        });
        let report = &mut reports[place].1;
        report.entries += 1;
        match outcome {
            Ok(position) => report.stored.extend(position.map(|it| (it, entry.update.clone()))),
            Err(rejected) if report.rejected != Some(Rejected::Gone) => {
                report.rejected = Some(rejected)
            }
            Err(_) => {}
        }
    }
    for (submitter, report) in reports {
        if let Some(actor) = submitter.upgrade() {
            actor.do_send(report);
        }
    }
}
