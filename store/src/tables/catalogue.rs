//! One row per document: enough to list it and to decide who may open it.

use crate::sql::{Db, Row, cells};
use crate::{Address, DocumentKey, Effects, Record, Result, Sharing, Summary, failed, now};

fn select(db: &dyn Db, rest: &str) -> String {
    format!(
        "SELECT key, workspace, id, owner, shares, name, canvas_pages, prose_pages, bytes,
                CASE WHEN tail.at > modified_at THEN tail.at ELSE modified_at END AS modified, deleted_at IS NOT NULL
         FROM documents LEFT JOIN {} AS tail ON tail.document = key WHERE workspace = $1 AND {rest}",
        db.log().latest()
    )
}

/// A document's record, and whether it is deleted.
pub fn find(db: &dyn Db, Address { workspace, id }: &Address) -> Result<Option<(Record, bool)>> {
    Ok(db
        .rows(&select(db, "id = $2"), &cells![workspace, id], |row| {
            Ok((record(row)?, row.next()?))
        })?
        .pop())
}

pub fn list(db: &dyn Db, workspace: &str) -> Result<Vec<Record>> {
    db.rows(
        &select(db, "deleted_at IS NULL ORDER BY modified DESC, id"),
        &cells![workspace],
        record,
    )
}

/// Returns the document's workspace, if there is such a document.
pub fn change(db: &dyn Db, key: DocumentKey, effects: &Effects) -> Result<Option<String>> {
    if let Some(Record { address, sharing, modified_at, .. }) = &effects.create {
        let shares = serde_json::json!(sharing.shares).to_string();
        db.run(
            "INSERT INTO documents (key, workspace, id, owner, shares, name, canvas_pages,
                                    prose_pages, created_at, modified_at)
             VALUES ($1, $2, $3, $4, $5, '', 0, 0, $6, $6) ON CONFLICT (workspace, id) DO NOTHING",
            &cells![
                key.0,
                &address.workspace,
                &address.id,
                sharing.owner.as_ref(),
                &shares,
                *modified_at
            ],
        )?;
    }
    let summary = effects.summary.as_ref();
    db.value(
        "UPDATE documents SET name = coalesce($2, name), canvas_pages = coalesce($3, canvas_pages),
                              prose_pages = coalesce($4, prose_pages), bytes = coalesce($5, bytes)
         WHERE key = $1 AND deleted_at IS NULL RETURNING workspace",
        &cells![
            key.0,
            summary.map(|it| &it.name),
            summary.map(|it| it.canvas_pages),
            summary.map(|it| it.prose_pages),
            effects.bytes
        ],
    )
}

/// Leaves a tombstone that keeps the id and nothing that anyone wrote.
pub fn bury(db: &dyn Db, key: DocumentKey) -> Result<()> {
    let sql =
        "UPDATE documents SET deleted_at = $2, name = '', shares = '[]', bytes = 0 WHERE key = $1";
    db.run(sql, &cells![key.0, now()]).map(drop)
}

fn record(row: &mut Row) -> Result<Record> {
    Ok(Record {
        key: DocumentKey(row.next()?),
        address: Address { workspace: row.next()?, id: row.next()? },
        sharing: Sharing {
            owner: row.next()?,
            shares: serde_json::from_str(&row.next::<String>()?).map_err(failed)?,
        },
        summary: Summary { name: row.next()?, canvas_pages: row.next()?, prose_pages: row.next()? },
        bytes: row.next()?,
        modified_at: row.next()?,
    })
}
