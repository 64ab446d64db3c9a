//! What Remora keeps: each document's update log and checkpoint, the catalogue, agents' merge
//! bases, files and credentials.
//!
//! The rest of the relay knows only [`Documents`], [`Credentials`] and [`Blobs`]. Every method is
//! one transaction, and a method that writes returns once the write is on disk.

mod blobs;
mod credentials;
mod documents;
mod receipts;
mod sqlite;

use std::time::{SystemTime, UNIX_EPOCH};

pub use blobs::{Blob, BlobRecords, Blobs, Upload, Usage};
pub use credentials::{Credentials, Revocation, TokenRecord};
pub use documents::*;
pub use receipts::{Receipt, ReceiptKey};
pub use sqlite::Sqlite;

/// Unix time in milliseconds.
pub type Millis = i64;

/// The present, as the store records it.
pub fn now() -> Millis {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as Millis)
}

/// Storage could not do what was asked. Nothing was written, so it is safe to try again.
#[derive(Clone, Debug, thiserror::Error)]
pub enum StoreError {
    /// The database reported a failure.
    #[error("{0}")]
    Failed(String),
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
