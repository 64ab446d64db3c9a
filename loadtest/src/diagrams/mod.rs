//! `generate_diagram` beside elkjs, scored on the geometry that each returns.

mod drawing;
mod elk;
mod graphs;
mod score;
mod typing;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::agent::Agent;
use crate::figures::{milliseconds, quantile};
use crate::product::Product;
use crate::server::Server;
use drawing::Drawing;

#[derive(clap::Args)]
pub struct Options {
    /// Makes other random graphs.
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Leave out graphs with more nodes.
    #[arg(long, default_value_t = 500)]
    max_nodes: usize,
    /// How often to time each graph, after as many runs to warm up. Large graphs get fewer.
    #[arg(long, default_value_t = 9)]
    runs: usize,
    /// Save a picture of each of our layouts in this directory.
    #[arg(long)]
    pictures: Option<PathBuf>,
}

pub async fn run(options: &Options) -> Result<()> {
    let server = Server::start(Product::Remora).await?;
    let (agent, mut elk) = (Agent::new(&server, 0)?, elk::Elk::start()?);
    let (mut logs, mut faults, mut largest) = (Vec::new(), Vec::new(), (0, Value::Null));
    println!(
        "| Remora / ELK | Nodes, edges | Crossing pairs | Crossing points | Area, Mpx | Time, ms |\n{}|",
        "|---".repeat(6)
    );
    for (name, mut graph) in graphs::all(options.seed)? {
        let [nodes, edges] =
            ["nodes", "edges"].map(|key| graph[key].as_array().map_or(0, Vec::len));
        if nodes > options.max_nodes {
            continue;
        }
        if edges > largest.0 {
            largest = (edges, graph.clone());
        }
        let runs = (options.runs * 50 / nodes).clamp(1, options.runs);
        let (mut times, mut made) = ([Vec::new(), Vec::new()], Value::Null);
        for _ in 0..2 * runs {
            graph["docId"] = agent.call("create_document", json!({})).await?["id"].take();
            let (request, since) =
                (agent.request("generate_diagram", graph.clone())?, Instant::now());
            let answer = agent.send(request).await?;
            times[0].push(since.elapsed());
            made = Agent::result("generate_diagram", &answer)?;
        }
        let page = agent.call("get_page", json!({ "docId": graph["docId"] })).await?;
        let (ours, mut theirs) = (Drawing::of_page(&page, &made), Drawing::default());
        for _ in 0..2 * runs {
            let time: Duration;
            (theirs, time) = elk.lay_out(&ours, graph["direction"].as_str().unwrap_or("down"))?;
            times[1].push(time);
        }
        if let Some(directory) = &options.pictures {
            let svg = agent
                .call("render_page", json!({ "docId": graph["docId"], "format": "svg" }))
                .await?;
            std::fs::write(
                directory.join(format!("{name}.svg")),
                svg["svg"].as_str().unwrap_or_default(),
            )?;
        }

        faults.extend(score::faults(&ours).into_iter().map(|fault| format!("{name}: {fault}")));
        let [[pairs, points], [their_pairs, their_points]] = [&ours, &theirs].map(score::crossings);
        let [area, their_area] = [&ours, &theirs].map(|it| score::area(it) / 1e6);
        let [time, their_time] = times.map(|mut it| milliseconds(quantile(&mut it[runs..], 0.5)));
        println!(
            "| {name} | {nodes}, {edges} | {pairs} / {their_pairs} | {points} / {their_points} | {area:.2} / {their_area:.2} | {time:.1} / {their_time:.0} |"
        );
        // One is added to each count, since some are 0.
        let share = |ours: usize, theirs: usize| (ours + 1) as f64 / (theirs + 1) as f64;
        logs.push(
            [
                share(pairs, their_pairs),
                share(points, their_points),
                area / their_area,
                their_time / time,
            ]
            .map(f64::ln),
        );
    }
    let [pairs, points, area, speed] = [0, 1, 2, 3]
        .map(|at| (logs.iter().map(|it| it[at]).sum::<f64>() / logs.len() as f64).exp());
    println!(
        "| Geometric mean of the ratios | | {pairs:.2} | {points:.2} | {area:.2} | {speed:.1} times as fast |"
    );
    ensure!(
        faults.is_empty(),
        "{} faults, such as:\n{}",
        faults.len(),
        faults[..faults.len().min(20)].join("\n")
    );
    println!(
        "\nNo connector passes through a shape or along an unrelated one, and no label is clipped or covered."
    );
    typing::report(&server, &agent, largest.1, 40 * options.runs).await
}
