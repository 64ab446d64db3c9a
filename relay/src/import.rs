//! `relay import docushark`.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};
use remora_folder::docushark::{Import, Report};
use remora_store::Blobs;

use crate::data_dir::DataDir;
use crate::progress::Progress;
use crate::settings::Settings;

pub async fn docushark(settings: &Settings, directory: &Path) -> Result<()> {
    let storage = &settings.storage;
    let own = storage.path.canonicalize().ok();
    ensure!(
        own.is_none() || own != directory.canonicalize().ok(),
        "{} is also this relay's data directory; pass another --data-dir.",
        directory.display()
    );
    let store = Arc::new(storage.database().await?);
    let (blobs, progress) =
        (Blobs::new(store.clone(), storage.objects().await?), Progress::new("Importing"));
    let report =
        Import::run(directory, &store, &blobs, |done, all| progress.set(done, all)).await?;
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
