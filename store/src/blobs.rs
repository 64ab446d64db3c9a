//! Files, by workspace and SHA-256. The database knows them, and an object store holds their bytes.
//!
//! Each upload gets an object of its own name, so collecting a file can never remove the bytes of
//! an upload of the same content that is under way.

use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use object_store::buffered::BufWriter;
use object_store::local::LocalFileSystem;
use object_store::{ObjectStore, ObjectStoreExt};
use sha2::{Digest, Sha256};
use tokio::io::AsyncWriteExt;

use crate::{Millis, Result, failed};

/// What the database knows of files.
#[async_trait]
pub trait BlobRecords: Send + Sync {
    /// Notes an object before it is written, so that it is collected if it is never finished.
    async fn begin_blob(&self, workspace: &str, object: &str) -> Result<()>;

    /// Gives an object its hash, and returns whichever object the workspace has under that hash.
    async fn finish_blob(&self, workspace: &str, blob: Blob) -> Result<Blob>;

    /// Finds a file.
    async fn blob(&self, workspace: &str, hash: &str) -> Result<Option<Blob>>;

    /// Starts a file's grace period anew, and returns whether the file is still there.
    async fn touch_blob(&self, object: &str) -> Result<bool>;

    /// Takes the hash from files untouched since `touched` that no content names, nor history
    /// since `released`, and returns all objects that are to be deleted.
    async fn condemn_blobs(&self, touched: Millis, released: Millis) -> Result<Vec<String>>;

    /// Forgets an object that has been deleted.
    async fn forget_blob(&self, object: &str) -> Result<()>;
}

/// A stored file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Blob {
    /// The SHA-256 of its bytes, in hex.
    pub hash: String,
    /// Its size.
    pub size: u64,
    /// The media type that it was first stored with.
    pub mime_type: String,
    /// Where its bytes are.
    pub object: String,
}

/// What counts towards a workspace's quota.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    /// The current content of its documents.
    pub document_bytes: u64,
    /// The files that this content names, each once.
    pub blob_bytes: u64,
}

impl Usage {
    /// The two together.
    pub fn total(self) -> u64 {
        self.document_bytes + self.blob_bytes
    }
}

/// Every workspace's files.
pub struct Blobs {
    records: Arc<dyn BlobRecords>,
    objects: Arc<dyn ObjectStore>,
}

impl Blobs {
    /// Keeps the bytes in a directory.
    pub fn on_disk(records: Arc<dyn BlobRecords>, directory: &Path) -> Result<Self> {
        std::fs::create_dir_all(directory).map_err(failed)?;
        let disk = LocalFileSystem::new_with_prefix(directory).map_err(failed)?;
        Ok(Self { records, objects: Arc::new(disk.with_fsync(true)) })
    }

    /// Finds a file.
    pub async fn find(&self, workspace: &str, hash: &str) -> Result<Option<Blob>> {
        self.records.blob(workspace, hash).await
    }

    /// Finds a file, and keeps it from being collected before something names it.
    pub async fn hold(&self, workspace: &str, hash: &str) -> Result<Option<Blob>> {
        let Some(blob) = self.find(workspace, hash).await? else { return Ok(None) };
        Ok(self.records.touch_blob(&blob.object).await?.then_some(blob))
    }

    /// A file's bytes.
    pub async fn read(&self, blob: &Blob) -> Result<Bytes> {
        let object = self.objects.get(&blob.object.as_str().into()).await.map_err(failed)?;
        object.bytes().await.map_err(failed)
    }

    /// Starts a new file.
    pub async fn upload<'a>(&'a self, workspace: &'a str) -> Result<Upload<'a>> {
        let name = hex::encode(nanoid::rngs::default(16));
        let object = format!("{}/{name}", &name[..2]);
        self.records.begin_blob(workspace, &object).await?;
        let writer =
            BufWriter::new(self.objects.clone(), object.as_str().into()).with_max_concurrency(1);
        Ok(Upload { blobs: self, workspace, object, writer, hasher: Sha256::new(), size: 0 })
    }

    /// Deletes the files that [`BlobRecords::condemn_blobs`] gives up.
    pub async fn collect(&self, touched: Millis, released: Millis) -> Result<()> {
        for object in self.records.condemn_blobs(touched, released).await? {
            self.delete(&object).await?;
        }
        Ok(())
    }

    async fn delete(&self, object: &str) -> Result<()> {
        match self.objects.delete(&object.into()).await {
            Ok(()) | Err(object_store::Error::NotFound { .. }) => {
                self.records.forget_blob(object).await
            }
            Err(error) => Err(failed(error)),
        }
    }
}

/// A file that is being written. If it is dropped, it is collected in time.
pub struct Upload<'a> {
    blobs: &'a Blobs,
    workspace: &'a str,
    object: String,
    writer: BufWriter,
    hasher: Sha256,
    /// How much has been written.
    pub size: u64,
}

impl Upload<'_> {
    /// Adds bytes at the end.
    pub async fn write(&mut self, bytes: Bytes) -> Result<()> {
        self.hasher.update(&bytes);
        self.size += bytes.len() as u64;
        self.writer.put(bytes).await.map_err(failed)
    }

    /// Makes it durable. If the workspace had these bytes already, that file is the result.
    pub async fn finish(mut self, mime_type: String) -> Result<Blob> {
        self.writer.shutdown().await.map_err(failed)?;
        let hash = hex::encode(self.hasher.finalize());
        let new = Blob { hash, size: self.size, mime_type, object: self.object.clone() };
        let stored = self.blobs.records.finish_blob(self.workspace, new).await?;
        if stored.object != self.object {
            self.blobs.delete(&self.object).await?;
        }
        Ok(stored)
    }
}
