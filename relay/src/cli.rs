//! The command line.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use clap::{Parser, Subcommand};

use crate::settings::{self, Flags, Settings};
use crate::telemetry::Telemetry;
use crate::{backup, import, serve, tokens, users};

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
    /// Add, list and remove people, and reset their passwords.
    #[command(subcommand)]
    User(users::Command),
    /// Let a workspace's agents in, or shut them out.
    Agents {
        #[arg(value_parser = ["on", "off"])]
        state: String,
        #[command(flatten)]
        workspace: tokens::Workspace,
    },
    /// Sign new tokens with a new key. Those that were signed before stay valid.
    RotateKey,
    /// Copy all documents, files and tokens into a new directory, also while the relay is serving.
    Backup {
        /// It can be restored from, or served as a data directory.
        directory: PathBuf,
    },
    /// Copy a backup into the database and the place for files, which must be empty.
    Restore {
        /// What `relay backup` made.
        directory: PathBuf,
    },
    /// Copy the data directory into the PostgreSQL database and the bucket that the settings name.
    Migrate,
    /// Bring in documents from elsewhere.
    #[command(subcommand)]
    Import(import::Command),
    /// Print the reference of all tools, as Markdown.
    Tools,
}

impl Cli {
    pub async fn run(self) -> Result<()> {
        let command = self.command.unwrap_or(Command::Serve);
        let start = || {
            Settings::load(&self.flags)
                .and_then(|it| Ok((Telemetry::start(it.observability.log_format)?, it)))
        };
        match command {
            Command::Init { force } => init(&self.flags.config, force),
            Command::Tools => Ok(std::io::stdout().write_all(remora_ops::reference().as_bytes())?),
            Command::Serve => {
                let (_telemetry, settings) = start()?;
                serve::run(settings).await
            }
            Command::Token(command) => command.run(&start()?.1.authority().await?).await,
            Command::User(command) => command.run(&start()?.1.authority().await?).await,
            Command::Agents { state, workspace } => {
                let authority = start()?.1.authority().await?;
                Ok(authority.allow_agents(&workspace.id(&authority)?, state == "on").await?)
            }
            Command::RotateKey => {
                let key = start()?.1.authority().await?.rotate_key().await?;
                println!("New tokens are signed with {}.", key.id);
                Ok(())
            }
            Command::Backup { directory } => backup::backup(&start()?.1.storage, &directory).await,
            Command::Restore { directory } => {
                backup::restore(&start()?.1.storage, &directory).await
            }
            Command::Import(command) => command.run(&start()?.1).await,
            Command::Migrate => backup::migrate(&start()?.1.storage).await,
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
