//! The highest rate at which nothing is missing and p99 is under 100 ms, to within about 12%.

use std::time::Duration;

use anyhow::Result;

use super::Load;
use crate::product::Product;
use crate::server::Server;

const SLOWEST_P99: f64 = 100.0;
const PRECISION: f64 = 1.125;

pub struct Capacity {
    /// For each typist.
    pub per_second: f64,
    /// Whether the next step failed because the generator had no time left.
    pub is_generator_bound: bool,
}

/// With a `hint` from an earlier run, it starts there in small steps. Each step has new documents.
pub async fn find(product: Product, load: Load, hint: Option<f64>) -> Result<Capacity> {
    let (mut rate, mut stride) =
        hint.map_or((load.per_second, PRECISION.powi(4)), |hint| (hint, PRECISION));
    let (mut best, mut failed) = (0.0, None);
    let mut server = Server::start(product).await?;
    // Node has to compile its hot paths first.
    let warm_up = Load { seconds: 0.5, documents: load.documents.div_ceil(4), ..load };
    let mut is_cold = true;
    loop {
        if std::mem::take(&mut is_cold) {
            warm_up.run(&server).await?;
        }
        let step =
            Load { per_second: rate, seconds: 3.0, patience: Duration::from_millis(300), ..load };
        let mut outcome = step.run(&server).await;
        // A near miss may be the machine's doing.
        if outcome
            .as_ref()
            .is_ok_and(|it| it.missing == 0 && (SLOWEST_P99..1.5 * SLOWEST_P99).contains(&it.p99))
        {
            outcome = step.run(&server).await;
        }
        match outcome {
            Ok(outcome) if outcome.missing == 0 && outcome.p99 < SLOWEST_P99 => best = rate,
            outcome => {
                failed = Some((rate, outcome.is_ok_and(|it| it.is_generator_bound)));
                is_cold = true;
            }
        }
        rate = match failed {
            None => rate * stride,
            Some((failed, is_generator_bound))
                if failed < best * PRECISION * 1.01 || failed < 0.5 =>
            {
                return Ok(Capacity { per_second: best, is_generator_bound });
            }
            Some((failed, _)) if best == 0.0 => failed / stride,
            Some((failed, _)) => (failed * best).sqrt(),
        };
        stride = (stride * PRECISION).min(PRECISION.powi(4));
        if is_cold {
            server = Server::start(product).await?;
        }
    }
}
