//! The data directory: the database, files, the static token, and the lock that keeps a second server out.

use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use remora_store::{Database, Objects};

const DATABASE: &str = "remora.db";

pub struct DataDir(PathBuf);

impl DataDir {
    pub fn create(path: &Path) -> Result<Self> {
        let created = DirBuilder::new().recursive(true).mode(0o700).create(path);
        created.map_err(|error| {
            anyhow!("The data directory {} cannot be created: {error}.", path.display())
        })?;
        Ok(Self(path.to_owned()))
    }

    pub fn existing(path: &Path) -> Result<Self> {
        ensure!(
            path.join(DATABASE).is_file(),
            "{} is not a backup or a data directory, since it has no {DATABASE}.",
            path.display()
        );
        Ok(Self(path.to_owned()))
    }

    /// Holds the directory for as long as the file lives, or the process.
    pub fn lock(&self) -> Result<File> {
        let path = self.0.join("lock");
        let file = open_private(&path).map_err(unusable(&path))?;
        match file.try_lock() {
            Ok(()) => Ok(file),
            Err(TryLockError::WouldBlock) => Err(anyhow!(
                "Another relay is already serving the data directory {}; stop it, or pass another --data-dir.",
                self.0.display()
            )),
            Err(TryLockError::Error(error)) => Err(unusable(&path)(error)),
        }
    }

    pub async fn database(&self) -> Result<Database> {
        let path = self.0.join(DATABASE);
        // SQLite gives its side files the mode of this one.
        open_private(&path).map_err(unusable(&path))?;
        Database::sqlite(&path).await.map_err(unusable(&path))
    }

    pub fn objects(&self) -> Result<Objects> {
        let path = self.0.join("blobs");
        Objects::on_disk(&path).map_err(unusable(&path))
    }

    pub fn static_token_path(&self) -> PathBuf {
        self.0.join("mcp_token")
    }

    /// The static token, which on first use is what `make` gives.
    pub fn static_token(&self, make: impl FnOnce() -> String) -> Result<String> {
        let path = self.static_token_path();
        let read_or_make = || -> io::Result<String> {
            let mut file = open_private(&path)?;
            let stored = fs::read_to_string(&path)?;
            let stored = stored.trim_start_matches('\u{feff}').trim();
            if !stored.is_empty() {
                return Ok(stored.to_owned());
            }
            let token = make();
            file.write_all(token.as_bytes())?;
            file.sync_all().map(|()| token)
        };
        read_or_make().map_err(unusable(&path))
    }
}

fn open_private(path: &Path) -> io::Result<File> {
    OpenOptions::new().create(true).append(true).mode(0o600).open(path)
}

fn unusable<E: std::fmt::Display>(path: &Path) -> impl Fn(E) -> anyhow::Error {
    move |error| anyhow!("{} cannot be used: {error}.", path.display())
}
