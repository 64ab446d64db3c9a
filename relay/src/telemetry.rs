//! The log. It never holds a token or anyone's words, whatever `RUST_LOG` asks for.

use std::io::{IsTerminal, stderr};

use tracing::Level;
use tracing_subscriber::EnvFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

pub fn init() {
    let wanted = EnvFilter::try_from_default_env().unwrap_or_else(|_| "warn,relay=info".into());
    // Below `error`, parsers and protocol libraries log their input.
    let safe = Targets::new()
        .with_default(Level::ERROR)
        .with_targets([("relay", Level::TRACE), ("remora_", Level::TRACE)]);
    let output =
        tracing_subscriber::fmt::layer().with_writer(stderr).with_ansi(stderr().is_terminal());
    // Not `init`, which would also take in the `log` crate, at a price for every token of HTML.
    let subscriber = tracing_subscriber::registry().with(wanted).with(safe).with(output);
    _ = tracing::subscriber::set_global_default(subscriber);
}
