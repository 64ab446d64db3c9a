//! `relay import`.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};
use remora_folder::docushark::{Import, Report};
use remora_store::Blobs;

use crate::backup::bar;
use crate::data_dir::DataDir;
use crate::settings::Settings;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Take over a DocuShark data directory, which is left as it is. Running it again adds what is new.
    Docushark {
        /// The one that holds relay_documents.
        directory: PathBuf,
    },
}

impl Command {
    pub async fn run(self, settings: &Settings) -> Result<()> {
        let (Self::Docushark { directory }, storage) = (self, &settings.storage);
        let own = storage.path.canonicalize().ok();
        ensure!(
            own.is_none() || own != directory.canonicalize().ok(),
            "{} is also this relay's data directory; pass another --data-dir.",
            directory.display()
        );
        let store = Arc::new(storage.database().await?);
        let (blobs, bar) = (Blobs::new(store.clone(), storage.objects().await?), bar("Importing"));
        let report = Import::run(&directory, &store, &blobs, |done, all| {
            (bar.set_length(all), bar.set_position(done)).1
        })
        .await?;
        bar.finish_and_clear();
        if let Ok(token) = std::fs::read_to_string(directory.join("mcp_token")) {
            DataDir::create(&storage.path)?.static_token(|| token)?;
        }

        let Report { workspaces, documents, known_documents, files, notes, failures } = report;
        let tenancy = settings.access()?.tenancy;
        notes.iter().for_each(|note| println!("{note}"));
        for workspace in workspaces.iter().filter(|it| !tenancy.serves(it)) {
            println!(
                "The workspace {workspace} is imported, but this relay does not serve it; see [tenancy] in its settings."
            );
        }
        println!(
            "Imported {documents} documents and {files} files. {known_documents} documents were here already."
        );
        ensure!(failures.is_empty(), "These could not be read:\n{}", failures.join("\n"));
        Ok(())
    }
}
