//! The command line.

use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::{Result, anyhow};
use clap::{Parser, Subcommand};

use crate::settings::{self, Flags, Settings};
use crate::{serve, tokens};

/// A relay in which people and AI agents write the same documents at once.
#[derive(Parser)]
#[command(name = "relay", version)]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    flags: Flags,
}

#[derive(Subcommand)]
enum Command {
    /// Serve editors and agents. This is what `relay` alone does.
    Serve,
    /// Write a settings file with every default in it.
    Init {
        /// Replace the file if there is one.
        #[arg(long)]
        force: bool,
    },
    /// Create, list and revoke tokens, whether or not the relay is serving.
    #[command(subcommand)]
    Token(tokens::Command),
    /// Print the reference of all tools, as Markdown.
    Tools,
}

impl Cli {
    pub async fn run(self) -> Result<()> {
        match self.command.unwrap_or(Command::Serve) {
            Command::Serve => serve::run(Settings::load(&self.flags)?).await,
            Command::Init { force } => init(&self.flags.config, force),
            Command::Tools => Ok(std::io::stdout().write_all(remora_ops::reference().as_bytes())?),
            Command::Token(command) => command.run(&Settings::load(&self.flags)?).await,
        }
    }
}

fn init(path: &Path, force: bool) -> Result<()> {
    let file = if force { std::fs::File::create(path) } else { std::fs::File::create_new(path) };
    let written = file.and_then(|mut file| file.write_all(settings::DEFAULTS.as_bytes()));
    let path = path.display();
    written.map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => anyhow!("{path} already exists; pass --force to replace it."),
        _ => anyhow!("{path} cannot be written: {error}."),
    })?;
    println!("Wrote {path}.");
    Ok(())
}
