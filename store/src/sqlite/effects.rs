//! What rides on a log entry, and the guards that can turn the entry down.

use rusqlite::{Connection, Result};

use super::{Queries, blobs, catalogue, receipts};
use crate::{DocumentKey, Effects, Rejected};

/// Makes all of the changes, or none and says why.
pub fn apply(db: &Connection, key: DocumentKey, effects: &Effects) -> Result<Option<Rejected>> {
    db.run("SAVEPOINT entry", [])?;
    let rejected = attempt(db, key, effects)?;
    if rejected.is_some() {
        db.run("ROLLBACK TO entry", [])?;
    }
    db.run("RELEASE entry", [])?;
    Ok(rejected)
}

fn attempt(db: &Connection, key: DocumentKey, effects: &Effects) -> Result<Option<Rejected>> {
    let Some(workspace) = catalogue::change(db, key, effects)? else {
        return Ok(Some(Rejected::Gone));
    };
    blobs::name(db, key, effects)?;
    if let Some(receipt) = &effects.receipt
        && !receipts::keep(db, receipt)?
    {
        return Ok(Some(Rejected::KeyTaken));
    }
    let is_over =
        effects.quota.map(|quota| blobs::usage(db, &workspace).map(|used| used.total() > quota));
    Ok((is_over.transpose()? == Some(true)).then_some(Rejected::OverQuota))
}
