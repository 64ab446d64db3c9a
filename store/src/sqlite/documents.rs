//! [`Documents`], as transactions over the log, the catalogue and the bases.

use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;

use super::{Sqlite, bases, blobs, catalogue, log, receipts};
use crate::documents::*;
use crate::{Millis, Receipt, ReceiptKey, Result, Usage};

/// Bulk work is cut into transactions of this many rows, so that edits commit in between.
const BULK_ROWS: usize = 500;

#[async_trait]
impl Documents for Sqlite {
    async fn load(&self, address: &Address) -> Result<Loaded> {
        let address = address.clone();
        self.read(move |db| {
            Ok(match catalogue::find(db, &address)? {
                None => Loaded::Unknown,
                Some(row) if row.deleted => Loaded::Deleted,
                Some(row) => {
                    let log = log::read(db, row.record.key)?;
                    Loaded::Found(row.record, log)
                }
            })
        })
        .await
    }

    async fn append(&self, entries: Arc<[Entry]>) -> Result<Vec<Appended>> {
        self.write(move |db| log::append(db, &entries)).await
    }

    async fn checkpoint(&self, key: DocumentKey, through: Position, state: Bytes) -> Result<()> {
        self.write(move |db| log::checkpoint(db, key, through, &state)).await
    }

    async fn delete(&self, key: DocumentKey, receipt: Option<Receipt>) -> Result<()> {
        self.write(move |db| {
            receipt.map(|receipt| receipts::keep(db, &receipt)).transpose()?;
            blobs::purge(db, key)?;
            log::purge(db, key)?;
            bases::purge(db, key)?;
            catalogue::bury(db, key)
        })
        .await
    }

    async fn usage(&self, workspace: &str) -> Result<Usage> {
        let workspace = workspace.to_owned();
        self.read(move |db| blobs::usage(db, &workspace)).await
    }

    async fn receipt(&self, key: &ReceiptKey) -> Result<Option<Receipt>> {
        let key = key.clone();
        self.read(move |db| receipts::find(db, &key)).await
    }

    async fn keep_receipt(&self, receipt: Receipt) -> Result<()> {
        self.write(move |db| receipts::keep(db, &receipt).map(drop)).await
    }

    async fn list(&self, workspace: &str) -> Result<Vec<Record>> {
        let workspace = workspace.to_owned();
        self.read(move |db| catalogue::list(db, &workspace)).await
    }

    async fn save_bases(&self, key: DocumentKey, mut new: Bases) -> Result<()> {
        while new.blocks.len() > BULK_ROWS {
            let blocks = new.blocks.split_off(new.blocks.len() - BULK_ROWS);
            self.write(move |db| bases::save(db, key, &Bases { bases: vec![], blocks })).await?;
        }
        self.write(move |db| bases::save(db, key, &new)).await
    }

    async fn bases(&self, key: DocumentKey, caller: &str) -> Result<Bases> {
        let caller = caller.to_owned();
        self.read(move |db| bases::read(db, key, &caller)).await
    }

    async fn prune(&self, history_since: Millis) -> Result<()> {
        while self.write(|db| bases::prune(db, BULK_ROWS)).await? > 0 {}
        while self.write(|db| receipts::prune(db, BULK_ROWS)).await? > 0 {}
        let mut resume = Some(Position::default());
        while let Some(after) = resume {
            resume = self.write(move |db| log::prune(db, after, history_since, BULK_ROWS)).await?;
        }
        Ok(())
    }
}
