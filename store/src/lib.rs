//! What Remora keeps: each document's update log and checkpoint, the catalogue, agents' merge
//! bases, files and credentials.
//!
//! All of it is reached through [`Database`], and files' bytes through [`Blobs`].
//! A method that writes is one transaction, and returns once that is on disk.

mod annotations;
mod bases;
mod blobs;
mod copy;
mod credentials;
mod database;
mod documents;
mod feed;
mod index;
mod log;
mod objects;
mod publications;
mod receipts;
mod sharing;
mod sql;
mod tables;

use std::time::{SystemTime, UNIX_EPOCH};

use remora_protocol::{Code, Refusal};

pub use annotations::{Amendment, Annotated, Annotation, AnnotationKind};
pub use bases::{Base, BaseSource, Bases, BlockHash};
pub use blobs::{Blob, Blobs, Upload, Usage};
pub use credentials::*;
pub use database::Database;
pub use documents::*;
pub use feed::{FeedPage, News};
pub use index::*;
pub use objects::{Bucket, Objects, Pieces};
pub use publications::{Copies, Form, Publication};
pub use receipts::{Receipt, ReceiptKey};
pub use sharing::{BadFolder, Folder, Level, Share, Sharing};

/// Unix time in milliseconds.
pub type Millis = i64;

/// A day, in those.
pub const DAY: Millis = 24 * 60 * 60 * 1000;

/// The present, as the store records it.
pub fn now() -> Millis {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as Millis)
}

/// Storage could not do what was asked. It is safe to try again.
#[derive(Clone, Debug, thiserror::Error)]
pub enum StoreError {
    /// The database reported a failure.
    #[error("{0}")]
    Failed(String),
    /// The other side of a copy has failed.
    #[error("the copy was interrupted")]
    Interrupted,
    /// The data was written by a later release.
    #[error(
        "it has schema version {found}, and this release knows versions up to {known}; \
         run the newer release"
    )]
    NewerSchema {
        /// The database's version.
        found: u32,
        /// Ours.
        known: u32,
    },
}

/// The result of every store method.
pub type Result<T> = std::result::Result<T, StoreError>;

fn failed(error: impl std::fmt::Display) -> StoreError {
    StoreError::Failed(error.to_string())
}

impl From<StoreError> for Refusal {
    /// Logs what the database said, which callers are not shown.
    fn from(error: StoreError) -> Self {
        tracing::error!(%error, "storage failed");
        Self::new(Code::StoreUnavailable, "Storage is not answering; try again in a moment.")
    }
}
