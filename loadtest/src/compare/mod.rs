//! Every scenario for sockets, on Remora and its peers, in turns.

mod report;

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use futures_util::future::try_join_all;

use crate::figures::milliseconds;
use crate::peers;
use crate::product::Product;
use crate::server::Server;
use crate::sockets::{Load, capacity, faults, join};
use report::Report;

#[derive(clap::Args)]
pub struct Options {
    #[arg(
        long,
        value_enum,
        value_delimiter = ',',
        default_value = "remora,remora-docushark,y-sweet,hocuspocus,hocuspocus-delayed,y-websocket"
    )]
    servers: Vec<Product>,
    #[arg(
        long,
        value_enum,
        value_delimiter = ',',
        default_value = "rooms,hot,drag,idle,join,rooms-capacity,hot-capacity,crash,stalled"
    )]
    scenarios: Vec<Scenario>,
    /// Figures are the medians of this many runs. A crash, a stall and a peer that is far behind are run once.
    #[arg(long, default_value_t = 3)]
    runs: usize,
    /// How long the crash and the stall last.
    #[arg(long, default_value_t = 17)]
    fault_seconds: u32,
    /// Write a chart of the figures there, as SVG.
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, clap::ValueEnum)]
enum Scenario {
    Rooms,
    Hot,
    Drag,
    Idle,
    Join,
    RoomsCapacity,
    HotCapacity,
    Crash,
    Stalled,
}

pub async fn run(options: &Options) -> Result<()> {
    if options.servers.iter().any(|it| it.is_peer()) {
        peers::install()?;
    }
    let (mut report, mut hints) = (Report::new(&options.servers), HashMap::new());
    for &scenario in &options.scenarios {
        if scenario == Scenario::Crash {
            // Ten keys a second leave them all time enough.
            let losses = try_join_all(
                options.servers.iter().map(|it| faults::crash(*it, options.fault_seconds)),
            )
            .await?;
            report.words.push(("`crash`: edits seen and then lost", losses));
        } else if scenario == Scenario::Stalled {
            let mut fates = Vec::new();
            for product in &options.servers {
                fates.push(
                    faults::stalled(*product, options.fault_seconds)
                        .await
                        .unwrap_or_else(|error| error.to_string()),
                );
            }
            report.words.push(("`stalled`: the reader, memory, others' round trip", fates));
        } else {
            let first_row = report.rows();
            for (column, &product) in options
                .servers
                .iter()
                .enumerate()
                .cycle()
                .take(options.runs * options.servers.len())
            {
                if report.is_outclassed(column, first_row) {
                    continue;
                }
                let hint = hints.entry((scenario, column)).or_insert(None);
                let (figures, is_generator_bound) =
                    measure(scenario, product, hint).await.context(product)?;
                eprintln!("{product}: {figures:.1?}");
                figures
                    .into_iter()
                    .for_each(|(name, value)| report.add(name, column, value, is_generator_bound));
            }
        }
    }
    print!("{}", report.table());
    options.chart.iter().try_for_each(|path| std::fs::write(path, report.chart()))?;
    Ok(())
}

/// The figures, and whether the generator was the limit.
async fn measure(
    scenario: Scenario,
    product: Product,
    hint: &mut Option<f64>,
) -> Result<(Vec<(&'static str, f64)>, bool)> {
    let load = match scenario {
        Scenario::Hot | Scenario::HotCapacity => Load::HOT,
        Scenario::Drag => Load { seconds: 2.0, ..Load::DRAG },
        Scenario::Idle => Load::IDLE,
        _ => Load::ROOMS,
    };
    let load = Load { patience: Duration::from_secs(2), ..load };
    if matches!(scenario, Scenario::RoomsCapacity | Scenario::HotCapacity) {
        let found = capacity::find(product, load, *hint).await?;
        *hint = Some(found.per_second).filter(|it| *it > 0.0);
        let edits = found.per_second * (load.documents * load.typists) as f64;
        let figure = match scenario {
            Scenario::HotCapacity => {
                ("Capacity, one crowded document, deliveries/s", edits * (load.clients - 1) as f64)
            }
            _ => ("Capacity, many documents, edits/s", edits),
        };
        return Ok((vec![figure], found.is_generator_bound));
    }
    let server = Server::start(product).await?;
    if scenario == Scenario::Join {
        let [time, cpu] = join::run(&server).await?.map(milliseconds);
        return Ok((vec![("`join` time, ms", time), ("`join` CPU, ms", cpu)], false));
    }
    // Node has to compile its hot paths first, and every server has costs that come only once.
    Load { seconds: 1.0, documents: load.documents.div_ceil(4).min(50), ..load }
        .run(&server)
        .await?;
    let it = load.run(&server).await?;
    let unless_missing = |latency| if it.missing > 0 { f64::INFINITY } else { latency };
    let (p50, p99) = (unless_missing(it.p50), unless_missing(it.p99));
    let figures = match scenario {
        Scenario::Idle => vec![("`idle` memory per connection, KiB", it.kib_per_connection)],
        Scenario::Drag => {
            vec![("`drag` CPU per edit, µs", it.cpu_per(it.edits)), ("`drag` p99, ms", p99)]
        }
        Scenario::Hot => vec![
            ("`hot` CPU per delivery, µs", it.cpu_per(it.deliveries)),
            ("`hot` p50, ms", p50),
            ("`hot` p99, ms", p99),
        ],
        _ => vec![
            ("`rooms` CPU per edit, µs", it.cpu_per(it.edits)),
            ("`rooms` p50, ms", p50),
            ("`rooms` p99, ms", p99),
        ],
    };
    Ok((figures, it.is_generator_bound))
}
