//! Each workspace's read and write buckets.
//!
//! Tools and typing share the write bucket. A tool call is refused when it is empty. Typing may
//! overdraw it by as much again and is then slowed, so tools can never use up what typing needs.
//!
//! With Redis, a tool call spends there. Typing spends here and is settled a moment later, so that
//! no keystroke waits. While Redis is away, each pod goes by its own count.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use dashmap::DashMap;
use remora_protocol::{Code, Refusal};

use crate::Registry;
use crate::bus::Bus;

const SETTLE_AFTER: Duration = Duration::from_millis(50);
const ANY_DEBT: Duration = Duration::from_hours(24 * 365);

/// How fast a bucket fills, and how much it holds.
#[derive(Clone, Copy, Debug)]
pub struct Rate {
    /// 0 is no limit.
    pub per_second: u32,
    /// How many may come at once.
    pub burst: u32,
}

/// Every workspace's buckets.
pub struct Rates {
    reads: Rate,
    writes: Rate,
    bus: Option<Arc<Bus>>,
    workspaces: DashMap<Arc<str>, Buckets>,
}

/// One workspace's.
#[derive(Clone)]
pub struct Buckets {
    /// For tools that only read.
    pub reads: Arc<Bucket>,
    /// For other tools, and for editors' updates.
    pub writes: Arc<Bucket>,
}

impl Rates {
    /// All buckets start full, and are shared with the pods that `registry` is among.
    pub fn new(reads: Rate, writes: Rate, registry: &Registry) -> Self {
        Self { reads, writes, bus: registry.bus(), workspaces: DashMap::new() }
    }

    /// A workspace's buckets.
    pub fn of(&self, workspace: &Arc<str>) -> Buckets {
        let bucket = |kind: &str, Rate { per_second, burst }| {
            let per_token = 1_000_000_000u64.checked_div(per_second.into()).unwrap_or(0);
            Arc::new(Bucket::new(self.bus.clone(), format!("{kind}:{workspace}"), per_token, burst))
        };
        let new = || Buckets {
            reads: bucket("reads", self.reads),
            writes: bucket("writes", self.writes),
        };
        self.workspaces.entry(workspace.clone()).or_insert_with(new).clone()
    }
}

/// A token bucket, kept as the time at which it will be full again. Times are in nanoseconds.
pub struct Bucket {
    /// With its name in Redis.
    shared: Option<(Arc<Bus>, String)>,
    start: Instant,
    per_token: u64,
    capacity: u64,
    full_at: AtomicU64,
    /// What typing has spent, and Redis has not been told of.
    unsettled: AtomicU64,
}

impl Bucket {
    pub(crate) fn new(bus: Option<Arc<Bus>>, name: String, per_token: u64, burst: u32) -> Self {
        Self {
            shared: bus.filter(|_| per_token > 0).map(|bus| (bus, name)),
            start: Instant::now(),
            per_token,
            capacity: per_token * u64::from(burst.max(1)),
            full_at: AtomicU64::new(0),
            unsettled: AtomicU64::new(0),
        }
    }

    /// Takes a token for a tool call, if there is one.
    pub async fn take(&self) -> Result<(), Refusal> {
        let message = "The workspace is making too many calls; wait 1 second and try again.";
        if self.try_take().await { Ok(()) } else { Err(Refusal::new(Code::RateLimit, message)) }
    }

    pub(crate) async fn try_take(&self) -> bool {
        let shared = self.spend_shared(self.per_token, Duration::from_nanos(self.capacity)).await;
        shared.unwrap_or_else(|| {
            let now = self.now();
            let take = |full_at: u64| {
                Some(full_at.max(now) + self.per_token).filter(|at| at - now <= self.capacity)
            };
            self.full_at.fetch_update(Relaxed, Relaxed, take).is_ok()
        })
    }

    pub(crate) fn is_full(&self) -> bool {
        self.full_at.load(Relaxed) <= self.now()
    }

    /// Takes tokens for edits, and returns how long their sender must wait.
    pub fn overdraw(self: &Arc<Self>, edits: usize) -> Duration {
        let (now, cost) = (self.now(), self.per_token * edits as u64);
        let before = self.full_at.update(Relaxed, Relaxed, |full_at| full_at.max(now) + cost);
        if self.shared.is_some() && self.unsettled.fetch_add(cost, Relaxed) == 0 {
            let this = self.clone();
            tokio::spawn(async move {
                tokio::time::sleep(SETTLE_AFTER).await;
                this.spend_shared(this.unsettled.swap(0, Relaxed), ANY_DEBT).await;
            });
        }
        Duration::from_nanos((before.max(now) + cost - now).saturating_sub(2 * self.capacity))
    }

    /// Whether Redis had room for the cost, if it says. Our own count follows its answer.
    async fn spend_shared(&self, cost: u64, most: Duration) -> Option<bool> {
        let (bus, name) = self.shared.as_ref()?;
        let debt = bus.spend(name, Duration::from_nanos(cost), most).await?;
        let owed = (debt.as_nanos() as u64).saturating_sub(if debt <= most { 0 } else { cost });
        self.full_at.store(self.now() + owed + self.unsettled.load(Relaxed), Relaxed);
        Some(debt <= most)
    }

    fn now(&self) -> u64 {
        self.start.elapsed().as_nanos() as u64
    }
}
