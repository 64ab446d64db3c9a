//! `relay backup`, `restore` and `migrate`. A backup is a data directory, and each command is a copy.

use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use remora_store::{Database, Objects};

use crate::data_dir::DataDir;
use crate::progress::Progress;
use crate::settings::Storage;

pub async fn backup(storage: &Storage, directory: &Path) -> Result<()> {
    ensure!(
        !directory.read_dir().is_ok_and(|mut entries| entries.next().is_some()),
        "{} is not empty; name a new directory for the backup.",
        directory.display()
    );
    if storage.database_url.is_none() {
        DataDir::existing(&storage.path)?;
    }
    let (source, target) =
        ((storage.database().await?, storage.objects().await?), DataDir::create(directory)?);
    copy(source, (target.database().await?, target.objects()?)).await
}

pub async fn restore(storage: &Storage, directory: &Path) -> Result<()> {
    let source = DataDir::existing(directory)?;
    // A server at either end would go on without what is copied.
    let _source_lock = source.hold()?;
    let _target_lock = storage
        .database_url
        .is_none()
        .then(|| DataDir::create(&storage.path)?.hold())
        .transpose()?;
    copy(
        (source.database().await?, source.objects()?),
        (storage.database().await?, storage.objects().await?),
    )
    .await
}

pub async fn migrate(storage: &Storage) -> Result<()> {
    ensure!(
        storage.database_url.is_some(),
        "Set RELAY_DATABASE_URL to the PostgreSQL database that is to take over."
    );
    restore(storage, &storage.path).await
}

/// Files go first, so that a copy which fails leaves the database empty and can be made again. Those
/// that arrive meanwhile follow.
async fn copy(
    (database, objects): (Database, Objects),
    (new_database, new_objects): (Database, Objects),
) -> Result<()> {
    let copying = async {
        copy_files(database.objects().await?, &objects, &new_objects).await?;
        let progress = std::sync::Arc::new(Progress::new("Documents"));
        let own = progress.clone();
        database.copy_to(&new_database, move |done, all| own.set(done, all)).await?;
        Ok::<_, remora_store::StoreError>((
            progress.done(),
            copy_files(new_database.objects().await?, &objects, &new_objects).await?,
        ))
    };
    let (documents, (files, missing)) =
        copying.await.map_err(|error| anyhow!("The copy failed: {error}."))?;
    ensure!(
        missing.is_empty(),
        "The rest is copied, but these files' objects are missing from the source: {}.",
        missing.join(", ")
    );
    println!("Copied {documents} documents and {files} files.");
    Ok(())
}

/// Returns how many there are, and which could not be found.
async fn copy_files(
    names: Vec<String>,
    from: &Objects,
    to: &Objects,
) -> remora_store::Result<(usize, Vec<String>)> {
    let (progress, mut missing) = (Progress::new("Files"), Vec::new());
    for (done, name) in (1..).zip(&names) {
        progress.set(done, names.len() as u64);
        missing.extend((!from.copy_to(to, name).await?).then(|| name.clone()));
    }
    Ok((names.len(), missing))
}
