//! The command line.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use remora_ops::Indexer;

use crate::client::{Client, call, folders, link, stdio};
use crate::data_dir::DataDir;
use crate::progress::Progress;
use crate::settings::{Flags, Settings, Storage};
use crate::telemetry::Telemetry;
use crate::{backup, import, init, serve, tokens, users};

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
        /// Write no settings, and tell this repository's agents of Remora, in AGENTS.md or CLAUDE.md.
        #[arg(long, conflicts_with = "force")]
        agents: bool,
    },
    /// Run any operation, and print its result as JSON.
    #[command(subcommand)]
    Call(call::Call),
    /// Name the server that commands in this directory call.
    Link(link::Command),
    /// Serve MCP on standard input and output.
    Mcp {
        /// List only these groups of tools, such as prose,search.
        #[arg(long, value_name = "GROUPS")]
        tools: Option<String>,
        /// Serve this directory of Markdown files, and keep it in step. Nothing else needs setting up.
        #[arg(long, value_name = "DIR")]
        serve: Option<PathBuf>,
    },
    /// Build the search index anew, also while the relay is serving.
    Reindex,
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
    Import(Import),
    /// Write every document into a new directory, as Markdown.
    Export(folders::Place),
    /// Keep a directory of Markdown files and the workspace in step, in both directions.
    Sync(folders::Sync),
    /// Print the reference of all tools, as Markdown.
    Tools,
    /// Print the OpenAPI document.
    Openapi,
    /// Print a script that completes commands and flags in a shell.
    Completions { shell: clap_complete::Shell },
}

#[derive(Subcommand)]
enum Import {
    /// Take over a DocuShark data directory, which is left as it is. Running it again adds what is new.
    Docushark {
        /// The one that holds relay_documents.
        directory: PathBuf,
    },
    /// Make a document of each Markdown file, which is left as it is. Running it again adds what is new.
    Markdown(folders::Place),
}

impl Cli {
    pub async fn run(self) -> Result<ExitCode> {
        let command = self.command.unwrap_or(Command::Serve);
        let start = || {
            Settings::load(&self.flags)
                .and_then(|it| Ok((Telemetry::start(it.observability.log_format)?, it)))
        };
        let done = match command {
            Command::Call(call) => {
                // An operation's own `--region` arrives as that setting too.
                let flags = self.flags.clone().without_region();
                return Ok(call.run(|| Client::new(&flags)).await);
            }
            Command::Link(command) => command.run().await,
            Command::Mcp { tools, serve } => {
                stdio::run(self.flags.clone(), tools.as_deref(), serve.as_deref()).await
            }
            Command::Reindex => reindex(&start()?.1.storage).await,
            Command::Init { agents: true, .. } => init::agents(),
            Command::Init { force, .. } => init::settings(&self.flags.config, force),
            Command::Openapi => Ok(writeln!(std::io::stdout(), "{:#}", remora_ops::openapi())?),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "relay", &mut script);
                Ok(std::io::stdout().write_all(&script)?)
            }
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
            Command::Import(Import::Docushark { directory }) => {
                import::docushark(&start()?.1, &directory).await
            }
            Command::Import(Import::Markdown(place)) => {
                folders::import(&Client::new(&self.flags)?, place).await
            }
            Command::Export(place) => folders::export(&Client::new(&self.flags)?, place).await,
            Command::Sync(command) => command.run(&Client::new(&self.flags)?).await,
            Command::Migrate => backup::migrate(&start()?.1.storage).await,
        };
        done.map(|()| ExitCode::SUCCESS)
    }
}

async fn reindex(storage: &Storage) -> Result<()> {
    if storage.database_url.is_none() {
        DataDir::existing(&storage.path)?;
    }
    let (store, indexer, progress) =
        (storage.database().await?, Indexer::default(), Progress::new("Indexing"));
    let (began, count) = (remora_store::now(), store.forget_texts().await?);
    while let done @ 1.. = indexer.step(&store, began).await? {
        progress.set(progress.done() + done as u64, count);
    }
    println!("Indexed {count} documents.");
    Ok(())
}
