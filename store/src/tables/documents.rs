//! [`Documents`], as transactions over the log, the catalogue and the bases.

use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;

use super::{BULK_ROWS, bases, blobs, catalogue, receipts};
use crate::documents::*;
use crate::log::history;
use crate::sql::{Mode, cells};
use crate::{Base, Bases, BlockHash, Database, Millis, Receipt, ReceiptKey, Result, Usage, log};

#[async_trait]
impl Documents for Database {
    fn is_shared(&self) -> bool {
        self.is_postgres()
    }

    async fn load(&self, address: &Address, after: Position) -> Result<Loaded> {
        let address = address.clone();
        self.read(move |db| {
            Ok(match catalogue::find(db, &address)? {
                None => Loaded::Unknown,
                Some((_, true)) => Loaded::Deleted,
                Some((record, false)) => match log::read(db, record.key, after)? {
                    // Every document has an entry, so this one was deleted between the two queries.
                    log if log.head == Position::default() && log.checkpoint.is_none() => {
                        Loaded::Deleted
                    }
                    log => Loaded::Found(record.into(), log),
                },
            })
        })
        .await
    }

    async fn heads(&self, keys: Vec<DocumentKey>) -> Result<Vec<(DocumentKey, Position)>> {
        self.read(move |db| db.log().heads(db, &keys)).await
    }

    async fn append(&self, commit: Arc<Commit>) -> Result<Vec<Appended>> {
        self.write(move |db| db.log().append(db, &commit)).await
    }

    async fn checkpoint(&self, key: DocumentKey, through: Position, state: Bytes) -> Result<()> {
        self.write(move |db| log::checkpoint(db, key, through, &state)).await
    }

    async fn delete(&self, key: DocumentKey, receipt: Option<Receipt>) -> Result<()> {
        self.transact(Mode::Write, move |db| {
            db.lock(&key.lock_name())?;
            db.log().hold(db, key)?;
            receipt.map(|receipt| receipts::keep(db, &receipt)).transpose()?;
            for table in ["blob_refs", "checkpoints", "bases", "base_blocks"] {
                db.run(&format!("DELETE FROM {table} WHERE document = $1"), &cells![key.0])?;
            }
            db.log().purge(db, key)?;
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

    async fn record(&self, address: &Address) -> Result<Option<(Record, bool)>> {
        let address = address.clone();
        self.read(move |db| catalogue::find(db, &address)).await
    }

    async fn forget(&self, key: DocumentKey) -> Result<()> {
        let sql = "DELETE FROM documents WHERE key = $1 AND deleted_at IS NOT NULL";
        self.write(move |db| db.run(sql, &cells![key.0]).map(drop)).await
    }

    async fn history(&self, key: DocumentKey) -> Result<Vec<PastEntry>> {
        self.read(move |db| history::read(db, key)).await
    }

    async fn shelf(&self, workspace: &str, name: &'static str) -> Result<Option<(String, u64)>> {
        let (sql, workspace) = (
            "SELECT json, version FROM shelves WHERE workspace = $1 AND name = $2",
            workspace.to_owned(),
        );
        self.read(move |db| {
            Ok(db.rows(sql, &cells![&workspace, name], |row| Ok((row.next()?, row.next()?)))?.pop())
        })
        .await
    }

    async fn put_shelf(
        &self,
        workspace: &str,
        name: &'static str,
        json: String,
        version: u64,
    ) -> Result<bool> {
        let sql = "INSERT INTO shelves VALUES ($1, $2, $3, $4)
                   ON CONFLICT (workspace, name) DO UPDATE SET version = $3, json = $4 WHERE shelves.version < $3";
        let workspace = workspace.to_owned();
        self.write(move |db| Ok(db.run(sql, &cells![&workspace, name, version, &json])? == 1)).await
    }

    async fn reshare(
        &self,
        mut records: Vec<Record>,
        receipt: Option<Receipt>,
    ) -> Result<Option<i64>> {
        // The order in which commits lock rows.
        records.sort_by_key(|record| record.key.0);
        self.write(move |db| catalogue::reshare(db, &records, receipt)).await
    }

    async fn reshared(&self, after: i64) -> Result<Vec<Record>> {
        self.read(move |db| catalogue::reshared(db, after)).await
    }

    async fn save_bases(&self, key: DocumentKey, mut new: Bases) -> Result<()> {
        while new.blocks.len() > BULK_ROWS {
            let blocks = new.blocks.split_off(new.blocks.len() - BULK_ROWS);
            self.write(move |db| bases::save(db, key, &Bases { bases: vec![], blocks })).await?;
        }
        self.write(move |db| bases::save(db, key, &new)).await
    }

    async fn bases(&self, key: DocumentKey, caller: &str, after: i64) -> Result<Vec<(i64, Base)>> {
        let caller = caller.to_owned();
        self.read(move |db| bases::read(db, key, &caller, after)).await
    }

    async fn base_blocks(
        &self,
        key: DocumentKey,
        hashes: Vec<BlockHash>,
    ) -> Result<Vec<(BlockHash, String)>> {
        self.read(move |db| bases::blocks(db, key, &hashes)).await
    }

    async fn prune(&self, history_since: Millis, fold: Fold) -> Result<()> {
        while self.write(|db| Ok(bases::prune(db)? | receipts::prune(db)?)).await? {}
        self.write(|db| db.log().tidy(db)).await?;
        self.fold_history(history_since, fold).await
    }
}
