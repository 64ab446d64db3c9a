//! The `relay` binary: settings, the command line, and the endpoints. It has no rules of its own.

mod app;
mod banner;
mod cli;
mod data_dir;
mod http;
mod mcp;
mod serve;
mod settings;
mod socket;
mod tokens;

use std::io::IsTerminal;
use std::process::ExitCode;

use clap::Parser;
use tracing_subscriber::EnvFilter;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[actix::main]
async fn main() -> ExitCode {
    let wanted = std::env::var("RUST_LOG").unwrap_or_else(|_| "warn,relay=info".into());
    tracing_subscriber::fmt()
        // Below `warn`, rmcp logs whole requests, and so the text of documents.
        .with_env_filter(EnvFilter::new(format!("{wanted},rmcp=error")))
        .with_writer(std::io::stderr)
        .with_ansi(std::io::stderr().is_terminal())
        .init();
    match cli::Cli::parse().run().await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
