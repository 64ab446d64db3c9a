//! The queries that both databases understand, by table.

mod bases;
mod blobs;
pub mod catalogue;
mod documents;
pub mod effects;
pub mod receipts;

use crate::sql::{Db, cells};
use crate::{Millis, Result};

/// Bulk work is cut into transactions of this many rows, so that edits commit in between.
pub const BULK_ROWS: usize = 500;

/// Drops some rows whose `time` is before `since`, and returns whether there were any.
pub fn expire(db: &dyn Db, table: &str, key: &str, time: &str, since: Millis) -> Result<bool> {
    let sql = format!(
        "DELETE FROM {table} WHERE {time} < $1 AND ({key}) IN (SELECT {key} FROM {table} WHERE {time} < $1 LIMIT $2)"
    );
    Ok(db.run(&sql, &cells![since, BULK_ROWS])? > 0)
}
