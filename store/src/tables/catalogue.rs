//! One row per document: enough to list it and to decide who may open it.

use super::receipts;
use crate::sql::{Db, Row, cells};
use crate::{
    Address, Author, DocumentKey, Effects, Folder, News, Receipt, Record, Result, Sharing, Summary,
    failed, feed, index, now,
};

/// The time of a document's latest entry.
pub const MODIFIED: &str = "CASE WHEN tail.at > modified_at THEN tail.at ELSE modified_at END";

/// A query for [`record`]s and `more` columns, from tables of which the last is `documents`.
pub fn select_from(db: &dyn Db, more: &str, from: &str, rest: &str) -> String {
    format!(
        "SELECT key, workspace, id, owner, owner_name, shares, folder, reshared, reshares,
                name, canvas_pages, prose_pages, details, bytes, created_at, saves, {MODIFIED} AS modified{more}
         FROM {from} LEFT JOIN {} AS tail ON tail.document = key WHERE {rest}",
        db.log().latest()
    )
}

fn select(db: &dyn Db, rest: &str) -> String {
    select_from(db, ", deleted_at IS NOT NULL", "documents", rest)
}

/// The record of a document that is not deleted.
pub fn by_key(db: &dyn Db, key: DocumentKey) -> Result<Option<Record>> {
    Ok(db.rows(&select(db, "key = $1 AND deleted_at IS NULL"), &cells![key.0], record)?.pop())
}

/// A document's record, and whether it is deleted.
pub fn find(db: &dyn Db, Address { workspace, id }: &Address) -> Result<Option<(Record, bool)>> {
    Ok(db
        .rows(&select(db, "workspace = $1 AND id = $2"), &cells![workspace, id], |row| {
            Ok((record(row)?, row.next()?))
        })?
        .pop())
}

pub fn list(db: &dyn Db, workspace: &str) -> Result<Vec<Record>> {
    db.rows(
        &select(db, "workspace = $1 AND deleted_at IS NULL ORDER BY modified DESC, id"),
        &cells![workspace],
        record,
    )
}

pub fn reshared(db: &dyn Db, after: i64) -> Result<Vec<Record>> {
    db.rows(&select(db, "reshared > $1 ORDER BY reshared"), &cells![after], record)
}

pub fn reshare(
    db: &dyn Db,
    records: &[Record],
    news: &News,
    receipt: Option<Receipt>,
) -> Result<Option<i64>> {
    // Versions must become visible in order, or a reader could pass one by.
    db.lock("sharing")?;
    for Record { key, sharing, .. } in records {
        let sql = "SELECT reshared FROM documents WHERE key = $1";
        if db.value(sql, &cells![key.0])? != Some(sharing.version) {
            return Ok(None);
        }
    }
    if receipt.map(|receipt| receipts::keep(db, &receipt)).transpose()? == Some(false) {
        return Ok(None);
    }
    let latest = db.value("SELECT coalesce(max(reshared), 0) FROM documents", &[])?;
    let version = now().max(latest.unwrap_or(0) + 1);
    for Record { key, sharing: Sharing { owner, owner_name, shares, folder, .. }, .. } in records {
        db.run(
            "UPDATE documents SET owner = $2, shares = $3, folder = $4, reshared = $5, owner_name = $6, reshares = reshares + 1
             WHERE key = $1 AND deleted_at IS NULL",
            &cells![key.0, owner.as_ref(), &serde_json::json!(shares).to_string(), folder.as_str(), version, owner_name.as_ref()],
        )?;
        index::mark_stale(db, *key)?;
    }
    if let Some(Record { address, .. }) = records.first() {
        feed::add(
            db,
            &address.workspace,
            &Vec::from_iter(records.iter().map(|it| (it.key, news))),
        )?;
    }
    Ok(Some(version))
}

/// Returns the document's workspace, if there is such a document.
pub fn change(db: &dyn Db, key: DocumentKey, effects: &Effects) -> Result<Option<String>> {
    if let Some(Record { address, sharing, modified_at, created_at, .. }) = &effects.create {
        let shares = serde_json::json!(sharing.shares).to_string();
        db.run(
            "INSERT INTO documents (key, workspace, id, owner, shares, folder, name, canvas_pages,
                                    prose_pages, modified_at, created_at, owner_name)
             VALUES ($1, $2, $3, $4, $5, $6, '', 0, 0, $7, $8, $9) ON CONFLICT (workspace, id) DO NOTHING",
            &cells![
                key.0,
                &address.workspace,
                &address.id,
                sharing.owner.as_ref(),
                &shares,
                sharing.folder.as_str(),
                *modified_at,
                *created_at,
                sharing.owner_name.as_ref()
            ],
        )?;
    }
    let summary = effects.summary.as_ref();
    db.value(
        "UPDATE documents SET name = coalesce($2, name), canvas_pages = coalesce($3, canvas_pages),
                              prose_pages = coalesce($4, prose_pages), bytes = coalesce($5, bytes),
                              details = coalesce($6, details), saves = saves + $7
         WHERE key = $1 AND deleted_at IS NULL RETURNING workspace",
        &cells![
            key.0,
            summary.map(|it| &it.name),
            summary.map(|it| it.canvas_pages),
            summary.map(|it| it.prose_pages),
            effects.bytes,
            summary.map(|it| &it.details),
            effects.saves
        ],
    )
}

/// Leaves a tombstone that keeps the id and who had access, and nothing that anyone wrote.
pub fn bury(db: &dyn Db, key: DocumentKey, author: Author) -> Result<()> {
    let sql =
        "UPDATE documents SET deleted_at = $2, name = '', details = '', folder = '', bytes = 0
               WHERE key = $1 RETURNING workspace";
    let workspace: Option<String> = db.value(sql, &cells![key.0, now()])?;
    for table in ["stale", "feed"] {
        db.run(&format!("DELETE FROM {table} WHERE document = $1"), &cells![key.0])?;
    }
    workspace
        .iter()
        .try_for_each(|it| feed::add(db, it, &[(key, &News::new("deleted", author.clone()))]))
}

pub fn record(row: &mut Row) -> Result<Record> {
    Ok(Record {
        key: DocumentKey(row.next()?),
        address: Address { workspace: row.next()?, id: row.next()? },
        sharing: Sharing {
            owner: row.next()?,
            owner_name: row.next()?,
            shares: serde_json::from_str(&row.next::<String>()?).map_err(failed)?,
            folder: Folder(row.next()?),
            version: row.next()?,
            changes: row.next()?,
        },
        summary: Summary {
            name: row.next()?,
            canvas_pages: row.next()?,
            prose_pages: row.next()?,
            details: row.next()?,
        },
        bytes: row.next()?,
        created_at: row.next()?,
        saves: row.next()?,
        modified_at: row.next()?,
    })
}
