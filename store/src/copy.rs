//! Copying one database into an empty one of either kind. A backup, a restore and a move to
//! PostgreSQL are all this.

use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use crate::log::{self, COLUMNS};
use crate::sql::{Cell, Db, Mode, Row, cells};
use crate::{Database, DocumentKey, Result, StoreError, failed};

/// Every table but those of the log, which are numbered anew, and those that are derived again from it.
const TABLES: [&str; 19] = [
    "documents",
    "annotations",
    "pins",
    "facets",
    "publications",
    "sites",
    "bases",
    "base_blocks",
    "receipts",
    "blobs",
    "blob_refs",
    "shelves",
    "accounts",
    "members",
    "workspaces_without_agents",
    "tokens",
    "revocations",
    "tickets",
    "signing_keys",
];

/// About how much is sent from one side to the other at a time.
const PARCEL_BYTES: usize = 1 << 20;

type Rows = Vec<Vec<Cell<'static>>>;

enum Parcel {
    Rows(&'static str, Rows),
    Entries(DocumentKey, Rows),
    /// It covers the entries that have been sent of that document.
    Checkpoint(DocumentKey, Vec<u8>),
    End,
}

impl Database {
    /// Copies everything as it is at one moment, also while others write. `target` gets all of it or
    /// nothing. `progress` is told how many documents are done, and of how many.
    pub async fn copy_to(
        &self,
        target: &Self,
        progress: impl Fn(u64, u64) + Send + 'static,
    ) -> Result<()> {
        let (sender, receiver) = sync_channel(4);
        let (sent, received) = tokio::join!(
            self.transact(Mode::Snapshot, move |db| send(db, &sender, progress)),
            target.transact(Mode::Bulk, move |db| receive(db, &receiver)),
        );
        // When one side fails, the other only finds it gone.
        match received {
            Err(StoreError::Interrupted) => sent,
            received => received,
        }
    }
}

fn send(db: &dyn Db, sender: &SyncSender<Parcel>, progress: impl Fn(u64, u64)) -> Result<()> {
    let post = |parcel| sender.send(parcel).map_err(|_| StoreError::Interrupted);
    for table in TABLES {
        in_parcels(db, &format!("SELECT * FROM {table}"), &[], |rows| {
            post(Parcel::Rows(table, rows))
        })?;
    }
    let keys: Vec<i64> = db.rows(
        "SELECT key FROM documents WHERE deleted_at IS NULL ORDER BY modified_at",
        &[],
        Row::next,
    )?;
    for (done, key) in (1..).zip(keys.iter().copied().map(DocumentKey)) {
        let sql = "SELECT through, yjs FROM checkpoints WHERE document = $1";
        let mut checkpoint =
            db.rows(sql, &cells![key.0], |row| Ok((row.next::<i64>()?, row.next()?)))?.pop();
        in_parcels(
            db,
            &db.log().entries(&format!("position, {COLUMNS}")),
            &cells![key.0, 0_i64],
            |mut rows| {
                let through = checkpoint.as_ref().map_or(i64::MAX, |(through, _)| *through);
                let covered = rows.partition_point(
                    |row| matches!(row[0], Cell::Int(position) if position <= through),
                );
                rows.iter_mut().for_each(|row| _ = row.remove(0));
                let later = rows.split_off(covered);
                post(Parcel::Entries(key, rows))?;
                if let Some((_, state)) = checkpoint.take_if(|_| !later.is_empty()) {
                    post(Parcel::Checkpoint(key, state))?;
                }
                post(Parcel::Entries(key, later))
            },
        )?;
        checkpoint.into_iter().try_for_each(|(_, state)| post(Parcel::Checkpoint(key, state)))?;
        progress(done, keys.len() as u64);
    }
    post(Parcel::End)
}

/// Calls `post` at least once.
fn in_parcels(
    db: &dyn Db,
    sql: &str,
    params: &[Cell<'_>],
    mut post: impl FnMut(Rows) -> Result<()>,
) -> Result<()> {
    let (mut rows, mut bytes) = (Vec::new(), 0);
    db.each(sql, params, &mut |Row(cells)| {
        let size = |cell: &Cell<'_>| match cell {
            Cell::Text(text) => text.len(),
            Cell::Blob(bytes) => bytes.len(),
            _ => 32,
        };
        bytes += cells.as_slice().iter().map(size).sum::<usize>();
        rows.push(cells.collect());
        if bytes > PARCEL_BYTES {
            bytes = 0;
            post(std::mem::take(&mut rows))?;
        }
        Ok(())
    })?;
    post(rows)
}

fn receive(db: &dyn Db, receiver: &Receiver<Parcel>) -> Result<()> {
    db.lock("migrations")?;
    for table in TABLES {
        if db.value::<bool>(&format!("SELECT 1 FROM {table} LIMIT 1"), &[])?.is_some() {
            return Err(failed(format!("the target is not empty, since it has {table}")));
        }
    }
    loop {
        match receiver.recv().map_err(|_| StoreError::Interrupted)? {
            Parcel::Rows(table, rows) => db.in_chunks(
                &format!("INSERT INTO {table} VALUES {{rows}}"),
                &[],
                &rows,
                &mut |_| Ok(()),
            )?,
            Parcel::Entries(key, rows) => db.log().import(db, key, rows)?,
            Parcel::Checkpoint(key, state) => {
                log::checkpoint(db, key, db.log().skip(db, key)?, &state)?
            }
            Parcel::End => return Ok(()),
        }
    }
}
