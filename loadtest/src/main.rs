//! The load generator. It starts each server itself, on loopback, and checks every run's outcome.

mod agent;
mod diagrams;
mod editor;
mod figures;
mod peers;
mod rooms;
mod sample;
mod server;
mod tools;
mod trace;

use anyhow::Result;
use clap::Parser;

/// Puts load on Remora and its peers, and reports what it cost them.
#[derive(Parser)]
enum Scenario {
    /// Many small documents in which everyone types.
    Rooms(rooms::Options),
    /// The layouts of `generate_diagram` beside those of ELK.
    Diagrams(diagrams::Options),
    /// Every tool, on small and large pages.
    Tools(tools::Options),
    /// A recorded editing trace, replayed while an agent edits the same page.
    Trace(trace::Options),
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let scenario = Scenario::parse();
    server::pin_generator();
    match scenario {
        Scenario::Rooms(options) => rooms::run(&options).await,
        Scenario::Diagrams(options) => diagrams::run(&options).await,
        Scenario::Tools(options) => tools::run(&options).await,
        Scenario::Trace(options) => trace::run(&options).await,
    }
}
