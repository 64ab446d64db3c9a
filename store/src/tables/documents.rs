//! Documents, as transactions over the log, the catalogue and the bases.

use std::sync::Arc;

use bytes::Bytes;

use super::{BULK_ROWS, bases, blobs, catalogue, receipts};
use crate::documents::*;
use crate::log::history;
use crate::sql::{Mode, cells};
use crate::{
    Base, Bases, BlockHash, Database, Millis, News, Receipt, ReceiptKey, Result, Usage,
    annotations, feed, log, publications,
};

/// The tables whose rows go with their document.
const BELONGINGS: [&str; 9] = [
    "blob_refs",
    "pins",
    "checkpoints",
    "bases",
    "base_blocks",
    "annotations",
    "indexed",
    "facets",
    "texts",
];

impl Database {
    /// Whether other processes may be writing the same documents. Then each document's positions
    /// are 1, 2, 3 and so on, and conditions on entries are checked.
    pub fn is_shared(&self) -> bool {
        self.is_postgres()
    }

    /// Reads a document's record, and what a replica lacks that has everything up to `after`.
    pub async fn load(&self, address: &Address, after: Position) -> Result<Loaded> {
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

    /// Where the log of each of these documents ends. Deleted ones are left out.
    pub async fn heads(&self, keys: Vec<DocumentKey>) -> Result<Vec<(DocumentKey, Position)>> {
        self.read(move |db| db.log().heads(db, &keys)).await
    }

    /// Appends entries of any number of documents, and returns what became of each. After a failure
    /// the same commit must be given again, and it then has its effect once.
    pub async fn append(&self, commit: Arc<Commit>) -> Result<Vec<Appended>> {
        self.write(move |db| db.log().append(db, &commit)).await
    }

    /// Records a state that includes every entry up to `through`, so that loading starts there.
    pub async fn checkpoint(
        &self,
        key: DocumentKey,
        through: Position,
        state: Bytes,
    ) -> Result<()> {
        self.write(move |db| log::checkpoint(db, key, through, &state)).await
    }

    /// Purges a document, and remembers its id for good.
    pub async fn delete(
        &self,
        key: DocumentKey,
        author: Author,
        receipt: Option<Receipt>,
    ) -> Result<()> {
        self.transact(Mode::Write, move |db| {
            db.lock(&key.lock_name())?;
            publications::withdraw(db, key)?;
            db.log().hold(db, key)?;
            receipt.map(|receipt| receipts::keep(db, &receipt)).transpose()?;
            for table in BELONGINGS {
                db.run(&format!("DELETE FROM {table} WHERE document = $1"), &cells![key.0])?;
            }
            db.log().purge(db, key)?;
            catalogue::bury(db, key, author)
        })
        .await
    }

    /// How much of its quota a workspace uses.
    pub async fn usage(&self, workspace: &str) -> Result<Usage> {
        let workspace = workspace.to_owned();
        self.read(move |db| blobs::usage(db, &workspace)).await
    }

    /// The unexpired receipt under a key.
    pub async fn receipt(&self, key: &ReceiptKey) -> Result<Option<Receipt>> {
        let key = key.clone();
        self.read(move |db| receipts::find(db, &key)).await
    }

    /// Stores a receipt, unless its key has one.
    pub async fn keep_receipt(&self, receipt: Receipt) -> Result<()> {
        self.write(move |db| receipts::keep(db, &receipt).map(drop)).await
    }

    /// A workspace's documents, most recently changed first. Loads none of them.
    pub async fn list(&self, workspace: &str) -> Result<Vec<Record>> {
        let workspace = workspace.to_owned();
        self.read(move |db| catalogue::list(db, &workspace)).await
    }

    /// A document's record, and whether it is deleted.
    pub async fn record(&self, address: &Address) -> Result<Option<(Record, bool)>> {
        let address = address.clone();
        self.read(move |db| catalogue::find(db, &address)).await
    }

    /// Frees the id of a deleted document.
    pub async fn forget(&self, key: DocumentKey) -> Result<()> {
        let sql = "DELETE FROM documents WHERE key = $1 AND deleted_at IS NOT NULL";
        self.write(move |db| db.run(sql, &cells![key.0]).map(drop)).await
    }

    /// A document's whole log. Its first entry stands for all that is older than the history kept.
    pub async fn history(&self, key: DocumentKey) -> Result<Vec<PastEntry>> {
        self.read(move |db| history::read(db, key, Position::default(), "yjs")).await
    }

    /// The same without the updates.
    pub async fn timeline(&self, key: DocumentKey) -> Result<Vec<PastEntry>> {
        self.read(move |db| history::read(db, key, Position::default(), "NULL")).await
    }

    /// A workspace's list with this name, as JSON, and its version.
    pub async fn shelf(
        &self,
        workspace: &str,
        name: &'static str,
    ) -> Result<Option<(String, u64)>> {
        let (sql, workspace) = (
            "SELECT json, version FROM shelves WHERE workspace = $1 AND name = $2",
            workspace.to_owned(),
        );
        self.read(move |db| {
            Ok(db.rows(sql, &cells![&workspace, name], |row| Ok((row.next()?, row.next()?)))?.pop())
        })
        .await
    }

    /// Stores that list with a version, unless it has reached that already. Returns whether it did.
    pub async fn put_shelf(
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

    /// Stores the sharing in these records and returns its new version. Stores nothing if any has
    /// been reshared since it was read, or if the receipt's key is taken.
    pub async fn reshare(
        &self,
        mut records: Vec<Record>,
        news: News,
        receipt: Option<Receipt>,
    ) -> Result<Option<i64>> {
        // The order in which commits lock rows.
        records.sort_by_key(|record| record.key.0);
        self.write(move |db| catalogue::reshare(db, &records, &news, receipt)).await
    }

    /// The documents whose sharing has a later version, in the order of their versions.
    pub async fn reshared(&self, after: i64) -> Result<Vec<Record>> {
        self.read(move |db| catalogue::reshared(db, after)).await
    }

    /// Adds merge bases, with those of their blocks that are not stored yet.
    pub async fn save_bases(&self, key: DocumentKey, mut new: Bases) -> Result<()> {
        while new.blocks.len() > BULK_ROWS {
            let blocks = new.blocks.split_off(new.blocks.len() - BULK_ROWS);
            self.write(move |db| bases::save(db, key, &Bases { bases: vec![], blocks })).await?;
        }
        self.write(move |db| bases::save(db, key, &new)).await
    }

    /// The unexpired bases that `caller` has in a document, with their numbers, after a number.
    pub async fn bases(
        &self,
        key: DocumentKey,
        caller: &str,
        after: i64,
    ) -> Result<Vec<(i64, Base)>> {
        let caller = caller.to_owned();
        self.read(move |db| bases::read(db, key, &caller, after)).await
    }

    /// Those of these blocks that are stored, as JSON.
    pub async fn base_blocks(
        &self,
        key: DocumentKey,
        hashes: Vec<BlockHash>,
    ) -> Result<Vec<(BlockHash, String)>> {
        self.read(move |db| bases::blocks(db, key, &hashes)).await
    }

    /// Drops expired bases and receipts. Each document's entries that are older than `history_since`,
    /// and that a checkpoint covers, become the one update that `fold` makes of them.
    pub async fn prune(&self, history_since: Millis, fold: Fold) -> Result<()> {
        while self.write(|db| Ok(bases::prune(db)? | receipts::prune(db)?)).await? {}
        while self.write(move |db| feed::prune(db, history_since)).await? {}
        self.write(move |db| {
            annotations::prune(db, history_since).and_then(|()| db.log().tidy(db))
        })
        .await?;
        self.fold_history(history_since, fold).await
    }
}
