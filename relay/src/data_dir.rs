//! The data directory: the database, files, the static token, and the lock that keeps a second server out.

use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use remora_store::{Database, Objects};
use serde::{Deserialize, Serialize};
use url::Url;

const DATABASE: &str = "remora.db";
const HOLDER: &str = "holder.json";
const SERVING: &str = "serving";

pub struct DataDir(PathBuf);

/// How commands reach the process that holds a directory.
#[derive(Clone, Serialize, Deserialize)]
pub struct Holder {
    pub url: Url,
    pub secret: String,
}

impl Holder {
    /// With the secret that agents' calls are made under, which is no admin's.
    pub fn for_agents(self) -> Self {
        Self { secret: remora_auth::local_agent_token(&self.secret), ..self }
    }
}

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

    /// Holds the directory for as long as the file lives, unless another process does.
    pub fn try_hold(&self) -> Result<Option<File>> {
        let held = self.try_lock("lock", File::try_lock)?;
        if held.is_some() {
            _ = fs::remove_file(self.0.join(HOLDER));
        }
        Ok(held)
    }

    pub fn hold(&self) -> Result<File> {
        self.try_hold()?.ok_or_else(|| self.taken())
    }

    /// Holds it for a server. A command that holds it sees that, and lets go.
    pub async fn hold_to_serve(&self) -> Result<[File; 2]> {
        let claim = self
            .wait_for(Duration::from_millis(500), || self.try_lock(SERVING, File::try_lock))
            .await?;
        Ok([self.wait_for(Duration::from_secs(30), || self.try_hold()).await?, claim])
    }

    /// Whether a server holds it, or is waiting to.
    pub fn is_served(&self) -> Result<bool> {
        Ok(self.try_lock(SERVING, File::try_lock_shared)?.is_none())
    }

    /// Tells commands how to reach whoever holds it.
    pub fn announce(&self, holder: &Holder) -> Result<()> {
        write_private(&self.0.join(HOLDER), &serde_json::to_vec(holder)?)
    }

    pub fn holder(&self) -> Option<Holder> {
        serde_json::from_slice(&fs::read(self.0.join(HOLDER)).ok()?).ok()
    }

    fn try_lock(
        &self,
        name: &str,
        lock: fn(&File) -> Result<(), TryLockError>,
    ) -> Result<Option<File>> {
        let path = self.0.join(name);
        let file = open_private(&path).map_err(unusable(&path))?;
        match lock(&file) {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(unusable(&path)(error)),
        }
    }

    async fn wait_for(
        &self,
        patience: Duration,
        attempt: impl Fn() -> Result<Option<File>>,
    ) -> Result<File> {
        let since = Instant::now();
        while since.elapsed() < patience {
            if let Some(file) = attempt()? {
                return Ok(file);
            }
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        Err(self.taken())
    }

    fn taken(&self) -> anyhow::Error {
        anyhow!(
            "Another relay is already serving the data directory {}; stop it, or pass another --data-dir.",
            self.0.display()
        )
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

/// Replaces a file at once, with one that only its owner can read.
pub fn write_private(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
        file.write_all(bytes)?;
        file.persist(path).map(drop).map_err(io::Error::from)
    };
    write().map_err(unusable(path))
}

fn open_private(path: &Path) -> io::Result<File> {
    OpenOptions::new().create(true).append(true).mode(0o600).open(path)
}

fn unusable<E: std::fmt::Display>(path: &Path) -> impl Fn(E) -> anyhow::Error {
    move |error| anyhow!("{} cannot be used: {error}.", path.display())
}
