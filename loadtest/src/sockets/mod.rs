//! The scenarios for sockets.

pub mod capacity;
pub mod faults;
pub mod join;
mod typing;

use anyhow::{Result, ensure};
pub use typing::Load;

use crate::product::Product;
use crate::server::Server;

#[derive(clap::Args)]
pub struct Options {
    /// What to start. The peers must have been installed by `compare`.
    #[arg(long, value_enum, default_value = "remora")]
    server: Product,
    /// Start nothing, and use a deployment of your own. It keeps the documents, named loadtest-*.
    #[arg(long, requires = "token", value_name = "ORIGIN")]
    url: Option<String>,
    /// For that deployment.
    #[arg(long, env = "RELAY_TOKEN", hide_env_values = true)]
    token: Option<String>,
    #[arg(long)]
    documents: Option<usize>,
    /// In each document.
    #[arg(long)]
    clients: Option<usize>,
    /// For each client that types.
    #[arg(long)]
    keys_per_second: Option<f64>,
    #[arg(long, default_value_t = 10.0)]
    seconds: f64,
}

pub async fn run(usual: Load, options: &Options) -> Result<()> {
    let clients = options.clients.unwrap_or(usual.clients);
    let load = Load {
        documents: options.documents.unwrap_or(usual.documents),
        typists: usual.typists.min(clients),
        per_second: options.keys_per_second.unwrap_or(usual.per_second),
        seconds: options.seconds,
        clients,
        ..usual
    };
    let server = match options.url.as_ref().zip(options.token.clone()) {
        Some((origin, token)) => Server::at(origin, token, options.server),
        None => Server::start(options.server).await?,
    };
    let outcome = load.run(&server).await?;
    println!(
        "{} connections, {} edits, {} deliveries.",
        load.documents * clients,
        outcome.edits,
        outcome.deliveries
    );
    if outcome.deliveries > 0 {
        println!("Latency: p50 {:.2} ms, p99 {:.2} ms.", outcome.p50, outcome.p99);
    }
    if !server.pods.is_empty() {
        let [edit, delivery] = [outcome.edits, outcome.deliveries].map(|it| outcome.cpu_per(it));
        let cpu = format!(", {edit:.1} µs per edit, {delivery:.2} µs per delivery");
        println!(
            "Server: {:.1} KiB per connection{}.",
            outcome.kib_per_connection,
            if outcome.edits > 0 { &cpu } else { "" }
        );
    }
    if outcome.is_generator_bound {
        println!("The generator was the limit, and not the server.");
    }
    ensure!(outcome.missing == 0, "{} deliveries never came", outcome.missing);
    Ok(())
}
