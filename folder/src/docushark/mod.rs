//! Takes over a DocuShark data directory. What is here already stays, so it can be run again.

mod document;

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use remora_document::blobs::is_hash;
use remora_ops::docushark::{COLLECTIONS, STYLE_PROFILES};
use remora_ops::inert_type;
use remora_store::{Address, Blobs, Database, StoreError};
use serde_json::Value;

const PIECE_BYTES: u64 = 1 << 20;

/// What came of an import.
#[derive(Default)]
pub struct Report {
    /// The workspaces that it found.
    pub workspaces: Vec<String>,
    /// How many documents it added.
    pub documents: usize,
    /// How many were here already.
    pub known_documents: usize,
    /// How many files it added.
    pub files: usize,
    /// What is not as it was there, each with its file.
    pub notes: Vec<String>,
    /// The files that could not be read, each with the reason.
    pub failures: Vec<String>,
}

/// One run.
pub struct Import<'a> {
    store: &'a Database,
    blobs: &'a Blobs,
    commits: i64,
    report: Report,
}

enum Task {
    Document { address: Address, directory: PathBuf },
    Tombstone { address: Address, owner: Option<String> },
    File { workspace: String, hash: String, mime_type: Option<String> },
}

impl<'a> Import<'a> {
    /// Imports `directory`. `progress` is told how many things are done, and of how many.
    pub async fn run(
        directory: &Path,
        store: &'a Database,
        blobs: &'a Blobs,
        progress: impl Fn(u64, u64),
    ) -> Result<Report> {
        let root = directory.join("relay_documents");
        ensure!(
            root.is_dir(),
            "{} is not a DocuShark data directory, since it has no relay_documents.",
            directory.display()
        );
        let mut import = Self { store, blobs, commits: 0, report: Report::default() };
        // Documents go first, so that a relay which is serving collects none of their files.
        let mut tasks = Vec::new();
        for (workspace, directory) in import.workspaces(&root) {
            tasks.extend(import.survey(&workspace, &directory).await?);
            import.report.workspaces.push(workspace);
        }
        tasks.extend(import.survey_files(&root));
        for (done, task) in (1..).zip(&tasks) {
            match task {
                Task::Document { address, directory } => {
                    import.document(address, directory).await?
                }
                Task::Tombstone { address, owner } => {
                    import.tombstone(address, owner.as_deref()).await?
                }
                Task::File { workspace, hash, mime_type } => {
                    let path = root.join("blobs").join(&hash[..2]).join(&hash[2..4]).join(hash);
                    let copied = import.file(workspace, hash, mime_type.as_deref(), &path).await;
                    import.unless_unreadable(&path, copied)?;
                }
            }
            progress(done, tasks.len() as u64);
        }
        Ok(import.report)
    }

    /// Notes a fault of the source and goes on. One of our own storage ends the import.
    fn unless_unreadable<T>(&mut self, path: &Path, outcome: Result<T>) -> Result<Option<T>> {
        match outcome {
            Err(error) if error.is::<StoreError>() => Err(error),
            outcome => Ok(self.noting(path, outcome)),
        }
    }

    fn noting<T>(&mut self, path: &Path, outcome: Result<T>) -> Option<T> {
        outcome
            .map_err(|error| self.report.failures.push(format!("{}: {error:#}", path.display())))
            .ok()
    }

    /// Null if the file is absent or cannot be read.
    fn optional(&mut self, path: &Path) -> Value {
        path.exists().then(|| self.noting(path, read_json(path))).flatten().unwrap_or_default()
    }

    fn workspaces(&mut self, root: &Path) -> Vec<(String, PathBuf)> {
        let parent = root.join("workspaces");
        let listing = || Ok(fs::read_dir(&parent)?.collect::<Result<Vec<_>, _>>()?);
        let entries =
            parent.exists().then(|| self.noting(&parent, listing())).flatten().unwrap_or_default();
        let named = entries
            .iter()
            .map(|entry| (entry.file_name().to_string_lossy().into_owned(), entry.path()));
        let mut workspaces =
            Vec::from_iter(named.filter(|(name, path)| !name.starts_with('.') && path.is_dir()));
        workspaces.sort();
        // Very old directories have one workspace, at the top.
        workspaces
            .extend(root.join("index.json").exists().then(|| ("default".into(), root.to_owned())));
        workspaces
    }

    /// Stores a workspace's lists, and returns what else is to be done there.
    async fn survey(&mut self, workspace: &str, directory: &Path) -> Result<Vec<Task>> {
        for (shelf, name) in
            [(COLLECTIONS, "collections.json"), (STYLE_PROFILES, "style-profiles.json")]
        {
            shelf.import(self.store, workspace, &self.optional(&directory.join(name))).await?;
        }
        let [listed, deleted] =
            ["index.json", "deleted-ids.json"].map(|name| self.optional(&directory.join(name)));
        let address = |id: &str| Address { workspace: workspace.into(), id: id.into() };
        let documents = listed.as_object().into_iter().flatten().map(|(id, _)| Task::Document {
            address: address(id),
            directory: directory.join("docs"),
        });
        let tombstones =
            deleted.as_object().into_iter().flatten().map(|(id, tombstone)| Task::Tombstone {
                address: address(id),
                owner: tombstone["ownerId"].as_str().map(Into::into),
            });
        Ok(documents.chain(tombstones).collect())
    }

    fn survey_files(&mut self, root: &Path) -> Vec<Task> {
        let [index, access] =
            ["blob_index.json", "blob_acl.json"].map(|name| self.optional(&root.join(name)));
        let task = |entry: &Value| {
            let hash = entry["hash"].as_str().filter(|hash| is_hash(hash.as_bytes()))?;
            let mime_type = index[hash]["mimeType"].as_str().map(Into::into);
            Some(Task::File {
                workspace: entry["workspace"].as_str()?.into(),
                hash: hash.into(),
                mime_type,
            })
        };
        let entries = access.as_array().into_iter().flatten();
        entries
            .filter_map(|entry| {
                self.noting(
                    &root.join("blob_acl.json"),
                    task(entry).context("an entry has no workspace or no valid hash"),
                )
            })
            .collect()
    }

    async fn file(
        &mut self,
        workspace: &str,
        hash: &str,
        mime_type: Option<&str>,
        path: &Path,
    ) -> Result<()> {
        if self.blobs.find(workspace, hash).await?.is_some() {
            return Ok(());
        }
        let (file, mut upload) = (File::open(path)?, self.blobs.upload(workspace).await?);
        let mut piece = Vec::new();
        while (&file).take(PIECE_BYTES).read_to_end(&mut piece)? > 0 {
            upload.write(std::mem::take(&mut piece).into()).await?;
        }
        ensure!(upload.hash() == hash, "its bytes have another hash");
        upload.finish(inert_type(mime_type, "")).await?;
        self.report.files += 1;
        Ok(())
    }
}

fn read_json(path: &Path) -> Result<Value> {
    Ok(serde_json::from_str(fs::read_to_string(path)?.trim_start_matches('\u{feff}'))?)
}
