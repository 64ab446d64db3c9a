//! Opens the database and the place for files that the settings name.

use std::path::Path;

use anyhow::{Result, anyhow};
use remora_store::{Database, Objects};

use crate::data_dir::DataDir;
use crate::settings::Storage;

impl Storage {
    pub async fn database(&self) -> Result<Database> {
        let Some(url) = &self.database_url else {
            return DataDir::create(&self.path)?.database().await;
        };
        let opened = Database::postgres(url, self.database_connections.max(2).into()).await;
        opened.map_err(|error| {
            anyhow!("The database at storage.database_url cannot be used: {error}.")
        })
    }

    pub async fn objects(&self) -> Result<Objects> {
        if !self.uses_bucket() {
            return DataDir::create(&self.path)?.objects();
        }
        let opening = async {
            let objects = Objects::in_bucket(&self.s3)?;
            objects.check().await.map(|()| objects)
        };
        opening.await.map_err(|error| anyhow!("The bucket in storage.s3 cannot be used: {error}."))
    }

    /// Where documents are, in words that hold no password.
    pub fn describe(&self) -> String {
        self.database_url
            .as_ref()
            .map_or_else(|| Path::display(&self.path).to_string(), |_| "PostgreSQL".into())
    }
}
