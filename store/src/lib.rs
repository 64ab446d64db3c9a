//! What Remora keeps: each document's update log and checkpoint, the catalogue, agents' merge
//! bases, and credentials.
//!
//! The rest of the relay knows only the traits [`Documents`] and [`Credentials`]. Every method is
//! one transaction, and a method that writes returns once the write is on disk.

mod credentials;
mod documents;
mod sqlite;

use std::time::{SystemTime, UNIX_EPOCH};

pub use credentials::{Credentials, Revocation, TokenRecord};
pub use documents::*;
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
