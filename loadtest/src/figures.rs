//! From samples to figures.

use std::time::Duration;

/// The sample below which `share` of them lie.
pub fn quantile(samples: &mut [Duration], share: f64) -> Duration {
    let Some(last) = samples.len().checked_sub(1) else { return Duration::ZERO };
    *samples.select_nth_unstable((last as f64 * share).round() as usize).1
}

pub fn milliseconds(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1e3
}
