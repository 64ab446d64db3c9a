//! What rides on a log entry, and the guards that can turn the entry down.

use super::{blobs, catalogue, receipts};
use crate::sql::Db;
use crate::{Annotated, DocumentKey, Effects, Rejected, Result, annotations};

/// Makes all of the changes, or none and says why.
pub fn apply(db: &dyn Db, key: DocumentKey, effects: &Effects) -> Result<Option<Rejected>> {
    if effects.quota.is_none() && effects.receipt.is_none() && effects.amendment.is_none() {
        return attempt(db, key, effects);
    }
    db.run("SAVEPOINT entry", &[])?;
    let rejected = attempt(db, key, effects)?;
    if rejected.is_some() {
        db.run("ROLLBACK TO entry", &[])?;
    }
    db.run("RELEASE entry", &[])?;
    Ok(rejected)
}

fn attempt(db: &dyn Db, key: DocumentKey, effects: &Effects) -> Result<Option<Rejected>> {
    let Some(workspace) = catalogue::change(db, key, effects)? else {
        return Ok(Some(Rejected::Gone));
    };
    blobs::name(db, key, effects)?;
    if let Some(receipt) = &effects.receipt
        && !receipts::keep(db, receipt)?
    {
        return Ok(Some(Rejected::KeyTaken));
    }
    if let Some(amendment) = &effects.amendment
        && annotations::amend(db, key, amendment)? != Annotated::Done
    {
        return Ok(Some(Rejected::Decided));
    }
    let Some(quota) = effects.quota else { return Ok(None) };
    db.lock(&format!("quota {workspace}"))?;
    Ok((blobs::usage(db, &workspace)?.total() > quota).then_some(Rejected::OverQuota))
}
