//! The `relay` binary: settings, the command line, and the endpoints. It has no rules of its own.

mod app;
mod backup;
mod banner;
mod cli;
mod client;
mod data_dir;
mod http;
mod import;
mod init;
mod mcp;
mod pages;
mod progress;
mod serve;
mod services;
mod settings;
mod site;
mod socket;
mod storage;
mod telemetry;
mod tokens;
mod users;

use std::process::ExitCode;

use clap::Parser;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[actix::main]
async fn main() -> ExitCode {
    match cli::Cli::parse().run().await {
        Ok(code) => code,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
