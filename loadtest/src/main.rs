//! The load generator. It starts each server itself, on loopback, and checks every run's outcome.

mod aged;
mod agent;
mod agents;
mod chaos;
mod compare;
mod diagrams;
mod editor;
mod figures;
mod link;
mod overhead;
mod peers;
mod process;
mod product;
mod sample;
mod server;
mod sockets;
mod tools;
mod trace;

use anyhow::Result;
use clap::Parser;

/// Puts load on Remora and its peers, and reports what it cost them.
#[derive(Parser)]
enum Scenario {
    /// Install the peers, and run every scenario for sockets on each, in turns.
    Compare(compare::Options),
    /// Many small documents in which everyone types.
    Rooms(sockets::Options),
    /// One crowded document.
    Hot(sockets::Options),
    /// Shapes that are dragged at 60 Hz.
    Drag(sockets::Options),
    /// Many connections on which nothing happens.
    Idle(sockets::Options),
    /// Sixteen agents that write sixteen documents as fast as they can.
    Agents(agents::Options),
    /// Opening and editing a document with a long history.
    Aged(aged::Options),
    /// Every tool, on small and large pages.
    Tools(tools::Options),
    /// The layouts of `generate_diagram` beside those of ELK.
    Diagrams(diagrams::Options),
    /// A recorded editing trace, replayed while an agent edits the same page.
    Trace(trace::Options),
    /// What PostgreSQL, Redis and more pods add to one process.
    Cluster(overhead::Options),
    /// Typists and agents at work, while pods, Redis and PostgreSQL are killed and paused.
    Chaos(chaos::Options),
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    use sockets::Load;

    let scenario = Scenario::parse();
    rlimit::increase_nofile_limit(u64::MAX)?;
    process::pin_generator();
    match scenario {
        Scenario::Compare(options) => compare::run(&options).await,
        Scenario::Rooms(options) => sockets::run(Load::ROOMS, &options).await,
        Scenario::Hot(options) => sockets::run(Load::HOT, &options).await,
        Scenario::Drag(options) => sockets::run(Load::DRAG, &options).await,
        Scenario::Idle(options) => sockets::run(Load::IDLE, &options).await,
        Scenario::Agents(options) => agents::run(&options).await,
        Scenario::Aged(options) => aged::run(&options).await,
        Scenario::Tools(options) => tools::run(&options).await,
        Scenario::Diagrams(options) => diagrams::run(&options).await,
        Scenario::Trace(options) => trace::run(&options).await,
        Scenario::Cluster(options) => overhead::run(&options).await,
        Scenario::Chaos(options) => chaos::run(&options).await,
    }
}
