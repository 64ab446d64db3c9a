//! Buckets for whatever has a name, such as an address or an account.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use dashmap::DashMap;

use crate::bus::Bus;
use crate::{Bucket, Registry};

/// Limits how often things happen. The default counts in this process alone.
#[derive(Default)]
pub struct Throttle {
    bus: Option<Arc<Bus>>,
    buckets: DashMap<String, Arc<Bucket>>,
    /// Full buckets are forgotten when there are this many of any kind.
    sweep_at: AtomicUsize,
}

impl Throttle {
    /// One that counts together with the pods that `registry` is among.
    pub fn among(registry: &Registry) -> Self {
        Self { bus: registry.bus(), ..Self::default() }
    }

    /// Counts one use of `name`, unless it has had its `count` for the `period`. 0 is no limit.
    pub async fn allows(&self, name: String, count: u32, period: Duration) -> bool {
        let Some(per_token) = period.checked_div(count) else { return true };
        if self.buckets.len() >= self.sweep_at.load(Relaxed) {
            self.buckets.retain(|_, bucket| Arc::strong_count(bucket) > 1 || !bucket.is_full());
            self.sweep_at.store(2 * self.buckets.len() + 1000, Relaxed);
        }
        let new = || {
            Bucket::new(self.bus.clone(), name.clone(), per_token.as_nanos() as u64, count).into()
        };
        let bucket = self.buckets.entry(name.clone()).or_insert_with(new).clone();
        bucket.try_take().await
    }
}
