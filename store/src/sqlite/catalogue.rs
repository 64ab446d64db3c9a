//! One row per document: enough to list it and to decide who may open it.

use rusqlite::types::FromSqlError;
use rusqlite::{Connection, Result, Row, params};

use super::Queries;
use crate::{Address, DocumentKey, Effects, Record, Sharing, Summary, now};

/// Every document, with a time that includes the entries not indexed yet.
const SELECT: &str = "
    SELECT key, workspace, id, owner, shares, name, canvas_pages, prose_pages,
           max(modified_at, ifnull(tail.at, 0)) AS modified, deleted_at IS NOT NULL, bytes
    FROM documents LEFT JOIN (
        SELECT document, max(at) AS at FROM log
        WHERE position > (SELECT through FROM log_indexed) GROUP BY document
    ) AS tail ON tail.document = key";

pub struct Found {
    pub record: Record,
    pub deleted: bool,
}

pub fn find(db: &Connection, address: &Address) -> Result<Option<Found>> {
    let sql = format!("{SELECT} WHERE workspace = ?1 AND id = ?2");
    let found = |row: &Row<'_>| Ok(Found { record: record(row)?, deleted: row.get(9)? });
    Ok(db.rows(&sql, [&address.workspace, &address.id], found)?.pop())
}

pub fn list(db: &Connection, workspace: &str) -> Result<Vec<Record>> {
    let sql =
        format!("{SELECT} WHERE workspace = ?1 AND deleted_at IS NULL ORDER BY modified DESC, id");
    db.rows(&sql, [workspace], record)
}

/// Returns the document's workspace, if there is such a document.
pub fn change(db: &Connection, key: DocumentKey, effects: &Effects) -> Result<Option<String>> {
    if let Some(Record { address, sharing, modified_at, .. }) = &effects.create {
        db.run(
            "INSERT INTO documents (key, workspace, id, owner, shares, name, canvas_pages,
                                    prose_pages, created_at, modified_at)
             VALUES (?1, ?2, ?3, ?4, ?5, '', 0, 0, ?6, ?6) ON CONFLICT (workspace, id) DO NOTHING",
            params![
                key.0,
                address.workspace,
                address.id,
                sharing.owner,
                serde_json::json!(sharing.shares),
                modified_at
            ],
        )?;
    }
    let summary = effects.summary.as_ref();
    let mut workspace = db.rows(
        "UPDATE documents SET name = ifnull(?2, name), canvas_pages = ifnull(?3, canvas_pages),
                              prose_pages = ifnull(?4, prose_pages), bytes = ifnull(?5, bytes)
         WHERE key = ?1 AND deleted_at IS NULL RETURNING workspace",
        params![
            key.0,
            summary.map(|it| &it.name),
            summary.map(|it| it.canvas_pages),
            summary.map(|it| it.prose_pages),
            effects.bytes.map(|bytes| bytes as i64),
        ],
        |row| row.get(0),
    )?;
    Ok(workspace.pop())
}

/// Leaves a tombstone that keeps the id and nothing that anyone wrote.
pub fn bury(db: &Connection, key: DocumentKey) -> Result<()> {
    let sql =
        "UPDATE documents SET deleted_at = ?2, name = '', shares = '[]', bytes = 0 WHERE key = ?1";
    db.run(sql, [key.0, now()]).map(drop)
}

fn record(row: &Row<'_>) -> Result<Record> {
    let shares = serde_json::from_value(row.get(4)?).map_err(FromSqlError::other)?;
    Ok(Record {
        key: DocumentKey(row.get(0)?),
        address: Address { workspace: row.get(1)?, id: row.get(2)? },
        sharing: Sharing { owner: row.get(3)?, shares },
        summary: Summary { name: row.get(5)?, canvas_pages: row.get(6)?, prose_pages: row.get(7)? },
        bytes: row.get::<_, i64>(10)? as u64,
        modified_at: row.get(8)?,
    })
}
