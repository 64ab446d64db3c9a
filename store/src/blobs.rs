//! Files, by workspace and SHA-256. The database knows them, and an object store holds their bytes.
//!
//! Each upload gets an object of its own name, so collecting a file can never remove the bytes of
//! an upload of the same content that is under way.

use std::sync::Arc;

use bytes::Bytes;
use futures_util::TryStreamExt;
use object_store::buffered::BufWriter;
use sha2::{Digest, Sha256};
use tokio::io::AsyncWriteExt;

use crate::{Database, Millis, Objects, Pieces, Result, failed};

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
    records: Arc<Database>,
    /// Where their bytes are.
    pub objects: Objects,
}

impl Blobs {
    /// Puts the two together.
    pub fn new(records: Arc<Database>, objects: Objects) -> Self {
        Self { records, objects }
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

    /// A file's bytes, piece by piece.
    pub async fn stream(&self, blob: &Blob) -> Result<Pieces> {
        self.objects
            .read(&blob.object)
            .await?
            .ok_or_else(|| failed(format!("the object {} is missing", blob.object)))
    }

    /// A file's bytes.
    pub async fn read(&self, blob: &Blob) -> Result<Bytes> {
        Ok(self.stream(blob).await?.try_collect::<Vec<_>>().await?.concat().into())
    }

    /// The object that a client may fill by itself with what it says has this hash. It is never a
    /// file's own, since the client could fill it again. It is collected in time.
    pub async fn inbox(&self, workspace: &str, user: &str, hash: &str) -> Result<String> {
        let object = format!(
            "incoming/{}",
            hex::encode(Sha256::digest(format!("{workspace}/{hash}/{user}")))
        );
        self.records.begin_blob(workspace, &object).await.map(|()| object)
    }

    /// Starts a new file.
    pub async fn upload<'a>(&'a self, workspace: &'a str) -> Result<Upload<'a>> {
        let name = hex::encode(nanoid::rngs::default(16));
        let object = format!("{}/{name}", &name[..2]);
        self.records.begin_blob(workspace, &object).await?;
        let writer = self.objects.writer(&object);
        Ok(Upload { blobs: self, workspace, object, writer, hasher: Sha256::new(), size: 0 })
    }

    /// Deletes the files that [`Database::condemn_blobs`] gives up.
    pub async fn collect(&self, touched: Millis, released: Millis) -> Result<()> {
        for object in self.records.condemn_blobs(touched, released).await? {
            self.delete(&object).await?;
        }
        Ok(())
    }

    /// Deletes an object that is no file's.
    pub async fn delete(&self, object: &str) -> Result<()> {
        self.objects.delete(object).await?;
        self.records.forget_blob(object).await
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

    /// The hash of what has been written.
    pub fn hash(&self) -> String {
        hex::encode(self.hasher.clone().finalize())
    }

    /// Makes it durable. If the workspace had these bytes already, that file is the result.
    pub async fn finish(mut self, mime_type: String) -> Result<Blob> {
        self.writer.shutdown().await.map_err(failed)?;
        let hash = self.hash();
        let new = Blob { hash, size: self.size, mime_type, object: self.object.clone() };
        let stored = self.blobs.records.finish_blob(self.workspace, new).await?;
        if stored.object != self.object {
            self.blobs.delete(&self.object).await?;
        }
        Ok(stored)
    }
}
