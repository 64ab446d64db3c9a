//! The answers to writes that had an idempotency key.

use rusqlite::{Connection, Result, params};

use super::Queries;
use crate::{Receipt, ReceiptKey, now};

pub fn find(db: &Connection, key: &ReceiptKey) -> Result<Option<Receipt>> {
    let mut found = db.rows(
        "SELECT request, answer FROM receipts WHERE workspace = ?1 AND caller = ?2 AND key = ?3 AND at > ?4",
        params![key.workspace, key.caller, key.key, now() - Receipt::LIFETIME],
        |row| Ok(Receipt { key: key.clone(), request: row.get(0)?, answer: row.get(1)? }),
    )?;
    Ok(found.pop())
}

/// Returns whether the key was free.
pub fn keep(db: &Connection, Receipt { key, request, answer }: &Receipt) -> Result<bool> {
    let kept = db.run(
        "INSERT INTO receipts VALUES (?1, ?2, ?3, ?4, ?5, ?6)
         ON CONFLICT DO UPDATE SET request = ?4, answer = ?5, at = ?6 WHERE at <= ?6 - ?7",
        params![key.workspace, key.caller, key.key, request, answer, now(), Receipt::LIFETIME],
    )?;
    Ok(kept == 1)
}

/// Drops up to `limit` expired ones, and returns how many went.
pub fn prune(db: &Connection, limit: usize) -> Result<usize> {
    db.run(
        "DELETE FROM receipts WHERE rowid IN (SELECT rowid FROM receipts WHERE at < ?1 LIMIT ?2)",
        [now() - Receipt::LIFETIME, limit as i64],
    )
}
