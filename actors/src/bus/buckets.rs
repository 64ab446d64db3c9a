//! Token buckets in Redis, each kept as the time at which it will be full again.

use std::sync::LazyLock;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use redis::Script;

use super::{Bus, Failure};

const PATIENCE: Duration = Duration::from_millis(500);

/// Times are in microseconds, by Redis's own clock.
static SPEND: LazyLock<Script> = LazyLock::new(|| {
    Script::new(
        "local time = redis.call('TIME')
         local now = time[1] * 1e6 + time[2]
         local debt = math.max(tonumber(redis.call('GET', KEYS[1]) or 0) - now, 0) + ARGV[1]
         if debt <= tonumber(ARGV[2]) then
             redis.call('SET', KEYS[1], string.format('%.0f', now + debt), 'PX', math.ceil(debt / 1000) + 1000)
         end
         return math.ceil(debt)",
    )
});

impl Bus {
    /// Takes `cost` from a bucket unless that would leave it more than `most` from full. Returns how
    /// far from full it is with the cost, or `None` if Redis does not say.
    pub(crate) async fn spend(
        &self,
        bucket: &str,
        cost: Duration,
        most: Duration,
    ) -> Option<Duration> {
        self.is_up.load(Relaxed).then_some(())?;
        let spending = async {
            let mut connection = self.pool.get().await?;
            let [cost, most] = [cost, most].map(|it| it.as_secs_f64() * 1e6);
            Ok::<_, Failure>(
                SPEND
                    .key(format!("remora:rate:{bucket}"))
                    .arg(cost)
                    .arg(most)
                    .invoke_async(&mut connection)
                    .await?,
            )
        };
        tokio::time::timeout(PATIENCE, spending).await.ok()?.ok().map(Duration::from_micros)
    }
}
