//! Each workspace's read and write buckets.
//!
//! Tools and typing share the write bucket. A tool call is refused when it is empty. Typing may
//! overdraw it by as much again and is then slowed, so tools can never use up what typing needs.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use dashmap::DashMap;
use remora_protocol::{Code, Refusal};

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
    workspaces: DashMap<Arc<str>, Arc<Buckets>>,
}

/// One workspace's.
pub struct Buckets {
    /// For tools that only read.
    pub reads: Bucket,
    /// For other tools, and for editors' updates.
    pub writes: Bucket,
}

impl Rates {
    /// All buckets start full.
    pub fn new(reads: Rate, writes: Rate) -> Self {
        Self { reads, writes, workspaces: DashMap::new() }
    }

    /// A workspace's buckets.
    pub fn of(&self, workspace: &Arc<str>) -> Arc<Buckets> {
        let new = || {
            Arc::new(Buckets { reads: Bucket::new(self.reads), writes: Bucket::new(self.writes) })
        };
        self.workspaces.entry(workspace.clone()).or_insert_with(new).clone()
    }
}

/// A token bucket, kept as the time at which it will be full again. Times are in nanoseconds.
pub struct Bucket {
    start: Instant,
    per_token: u64,
    capacity: u64,
    full_at: AtomicU64,
}

impl Bucket {
    fn new(Rate { per_second, burst }: Rate) -> Self {
        let per_token = 1_000_000_000u64.checked_div(per_second.into()).unwrap_or(0);
        let capacity = per_token * u64::from(burst.max(1));
        Self { start: Instant::now(), per_token, capacity, full_at: AtomicU64::new(0) }
    }

    /// Takes a token for a tool call, if there is one.
    pub fn take(&self) -> Result<(), Refusal> {
        let now = self.now();
        let take = |full_at: u64| {
            Some(full_at.max(now) + self.per_token).filter(|at| at - now <= self.capacity)
        };
        self.full_at.fetch_update(Relaxed, Relaxed, take).map(drop).map_err(|_| {
            Refusal::new(
                Code::RateLimit,
                "The workspace is making too many calls; wait 1 second and try again.",
            )
        })
    }

    /// Takes tokens for edits, and returns how long their sender must wait.
    pub fn overdraw(&self, edits: usize) -> Duration {
        let (now, cost) = (self.now(), self.per_token * edits as u64);
        let before = self.full_at.update(Relaxed, Relaxed, |full_at| full_at.max(now) + cost);
        Duration::from_nanos((before.max(now) + cost - now).saturating_sub(2 * self.capacity))
    }

    fn now(&self) -> u64 {
        self.start.elapsed().as_nanos() as u64
    }
}
