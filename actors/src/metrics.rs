//! What a pod counts, for Prometheus. No name or label comes from a caller.

use std::sync::LazyLock;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

type Labels = Vec<(&'static str, String)>;

fn seconds() -> Histogram {
    Histogram::new(exponential_buckets(0.000_5, 2.0, 15))
}

macro_rules! metrics {
    ($($name:ident: $type:ty = $new:expr, $help:literal;)*) => {
        /// Every metric.
        pub struct Metrics {
            $(#[doc = $help] pub $name: $type,)*
        }

        /// This process's.
        pub static METRICS: LazyLock<Metrics> = LazyLock::new(|| Metrics { $($name: $new,)* });

        static REGISTRY: LazyLock<Registry> = LazyLock::new(|| {
            let mut registry = Registry::with_prefix("relay");
            $(registry.register(stringify!($name), $help, METRICS.$name.clone());)*
            registry
        });
    };
}

metrics! {
    sockets: Gauge = Gauge::default(), "Open sockets";
    documents: Gauge = Gauge::default(), "Documents in memory";
    entries: Counter = Counter::default(), "Log entries committed by this pod";
    entry_bytes: Counter = Counter::default(), "The bytes of their updates, which are kept as history";
    commit_seconds: Histogram = seconds(), "How long a group commit takes, with its retries";
    commit_failures: Counter = Counter::default(), "Tries to commit that failed";
    remote_entries: Counter = Counter::default(), "Entries of other pods that were applied here";
    catch_ups: Counter = Counter::default(), "Times that entries of other pods were read from the log";
    lost_races: Counter = Counter::default(), "Tool calls that ran again because another pod wrote first";
    redis_up: Gauge = Gauge::default(), "Whether Redis is connected";
    token_checks: Counter = Counter::default(), "Tokens that were checked by their signature or in the database";
    tool_calls: Family<Labels, Counter> = Family::default(), "Tool calls, by tool and outcome";
    tool_seconds: Family<Labels, Histogram> = Family::new_with_constructor(seconds), "How long tool calls take, by tool";
}

/// All of them, in the OpenMetrics text format.
pub fn text() -> String {
    let mut text = String::new();
    _ = prometheus_client::encoding::text::encode(&mut text, &REGISTRY);
    text
}
