//! What a cluster adds to one process, under the same load.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::json;

use crate::agent::Agent;
use crate::figures::{milliseconds, quantile};
use crate::product::Product;
use crate::sample;
use crate::server::Server;
use crate::sockets::Load;

#[derive(clap::Args)]
pub struct Options {
    /// Each has 5 clients, who type 5 keys a second.
    #[arg(long, default_value_t = 50)]
    documents: usize,
    #[arg(long, default_value_t = 10.0)]
    seconds: f64,
}

pub async fn run(&Options { documents, seconds }: &Options) -> Result<()> {
    println!(
        "| | p50, ms | p99, ms | Pods, µs per edit | PostgreSQL | Redis | A pod with no clients | `get_prose`, ms | `set_prose`, ms |\n{}|",
        "|---".repeat(9)
    );
    for (name, pods) in
        [("One process on SQLite", 0), ("One pod", 1), ("Three pods, each document on all", 3)]
    {
        let mut server = if pods == 0 {
            Server::start(Product::Remora).await?
        } else {
            Server::cluster(pods + 1).await?
        };
        let bystander = (pods > 0).then(|| (server.origins.pop(), server.pods.pop()).1).flatten();
        let others = || -> Result<Vec<Duration>> {
            server.services.iter().chain(&bystander).map(|it| Ok(it.usage()?.cpu)).collect()
        };
        let before = others()?;
        let outcome = Load { documents, seconds, ..Load::ROOMS }.run(&server).await?;
        ensure!(outcome.missing == 0, "{} deliveries never came", outcome.missing);
        let mut shares =
            Vec::from_iter(others()?.into_iter().zip(before).map(|(after, before)| {
                format!(
                    "{:.0}",
                    after.saturating_sub(before).as_secs_f64() * 1e6 / outcome.edits as f64
                )
            }));
        shares.resize(3, String::new());
        let [read, write] = time_tools(&server).await?;
        let cpu = outcome.cpu_per(outcome.edits);
        println!(
            "| {name} | {:.1} | {:.1} | {cpu:.0} | {} | {read:.1} | {write:.1} |",
            outcome.p50,
            outcome.p99,
            shares.join(" | ")
        );
    }
    Ok(())
}

/// The median times of a read and of a write of one block, on a 10 KB page, going round the pods.
async fn time_tools(server: &Server) -> Result<[f64; 2]> {
    let agents: Vec<_> =
        (0..server.origins.len()).map(|pod| Agent::new(server, pod)).collect::<Result<_>>()?;
    let content = sample::markdown(10_000, 1) + "<p id=\"own\">Take</p>";
    let id = agents[0].call("create_document", json!({ "content": content })).await?["id"].take();
    let (mut agents, mut times) = (agents.iter().cycle(), [Vec::new(), Vec::new()]);
    for n in 0..50 {
        let calls = [
            ("get_prose", json!({ "docId": id })),
            ("set_prose", json!({ "docId": id, "id": "own", "content": format!("Take {n}") })),
        ];
        for (((tool, arguments), times), agent) in
            calls.into_iter().zip(&mut times).zip(&mut agents)
        {
            let since = Instant::now();
            agent.call(tool, arguments).await?;
            times.push(since.elapsed());
        }
    }
    Ok(times.map(|mut it| milliseconds(quantile(&mut it, 0.5))))
}
