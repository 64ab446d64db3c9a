//! The answers to writes that had an idempotency key.

use crate::sql::{Db, cells};
use crate::{Receipt, ReceiptKey, Result, now};

pub fn find(db: &dyn Db, key: &ReceiptKey) -> Result<Option<Receipt>> {
    let mut found = db.rows(
        "SELECT request, answer FROM receipts WHERE workspace = $1 AND caller = $2 AND key = $3 AND at > $4",
        &cells![&key.workspace, &key.caller, &key.key, now() - Receipt::LIFETIME],
        |row| Ok(Receipt { key: key.clone(), request: row.next()?, answer: row.next()? }),
    )?;
    Ok(found.pop())
}

/// Returns whether the key was free.
pub fn keep(db: &dyn Db, Receipt { key, request, answer }: &Receipt) -> Result<bool> {
    let kept = db.run(
        "INSERT INTO receipts VALUES ($1, $2, $3, $4, $5, $6)
         ON CONFLICT (workspace, caller, key) DO UPDATE SET request = $4, answer = $5, at = $6 WHERE receipts.at <= $7",
        &cells![&key.workspace, &key.caller, &key.key, &request[..], answer, now(), now() - Receipt::LIFETIME],
    )?;
    Ok(kept == 1)
}

/// Drops some expired ones, and returns whether there were any.
pub fn prune(db: &dyn Db) -> Result<bool> {
    super::expire(db, "receipts", "workspace, caller, key", "at", now() - Receipt::LIFETIME)
}
