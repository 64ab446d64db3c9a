//! [`BlobRecords`] on SQLite, and which documents name which files.

use async_trait::async_trait;
use rusqlite::{Connection, Row, params};

use super::{Queries, Sqlite};
use crate::{Blob, BlobRecords, DocumentKey, Effects, Millis, Result, Usage, now};

const FIND: &str =
    "SELECT hash, size, mime_type, object FROM blobs WHERE workspace = ?1 AND hash = ?2";

/// An upload that is not finished by then never will be.
const LONGEST_UPLOAD: Millis = 60 * 60 * 1000;

#[async_trait]
impl BlobRecords for Sqlite {
    async fn begin_blob(&self, workspace: &str, object: &str) -> Result<()> {
        let values = (object.to_owned(), workspace.to_owned(), now());
        let sql = "INSERT INTO blobs (object, workspace, touched_at) VALUES (?1, ?2, ?3)";
        self.write(move |db| db.run(sql, values).map(drop)).await
    }

    async fn finish_blob(&self, workspace: &str, new: Blob) -> Result<Blob> {
        let (workspace, Blob { hash, size, mime_type, object }) = (workspace.to_owned(), new);
        self.write(move |db| {
            db.run(
                "UPDATE OR IGNORE blobs SET hash = ?2, size = ?3, mime_type = ?4 WHERE object = ?1",
                params![object, hash, size as i64, mime_type],
            )?;
            db.run(
                "UPDATE blobs SET touched_at = ?3 WHERE workspace = ?1 AND hash = ?2",
                params![workspace, hash, now()],
            )?;
            db.query_row(FIND, [workspace, hash], blob)
        })
        .await
    }

    async fn blob(&self, workspace: &str, hash: &str) -> Result<Option<Blob>> {
        let values = [workspace, hash].map(str::to_owned);
        self.read(move |db| Ok(db.rows(FIND, values, blob)?.pop())).await
    }

    async fn touch_blob(&self, object: &str) -> Result<bool> {
        let (sql, values) = (
            "UPDATE blobs SET touched_at = ?2 WHERE object = ?1 AND hash NOT NULL",
            (object.to_owned(), now()),
        );
        self.write(move |db| Ok(db.run(sql, values)? == 1)).await
    }

    async fn condemn_blobs(&self, touched: Millis, released: Millis) -> Result<Vec<String>> {
        self.write(move |db| {
            db.run("DELETE FROM blob_refs WHERE released_at < ?1", [released])?;
            db.run(
                "UPDATE blobs SET hash = NULL, touched_at = 0
                 WHERE hash NOT NULL AND touched_at < ?1 AND NOT EXISTS (
                     SELECT 1 FROM blob_refs CROSS JOIN documents ON key = document
                     WHERE blob_refs.hash = blobs.hash AND documents.workspace = blobs.workspace)",
                [touched],
            )?;
            let sql = "SELECT object FROM blobs WHERE hash IS NULL AND touched_at < ?1";
            db.rows(sql, [now() - LONGEST_UPLOAD], |row| row.get(0))
        })
        .await
    }

    async fn forget_blob(&self, object: &str) -> Result<()> {
        let object = object.to_owned();
        self.write(move |db| db.run("DELETE FROM blobs WHERE object = ?1", [object]).map(drop))
            .await
    }
}

fn blob(row: &Row<'_>) -> rusqlite::Result<Blob> {
    let (hash, size, mime_type, object): (_, i64, _, _) = row.try_into()?;
    Ok(Blob { hash, size: size as u64, mime_type, object })
}

pub fn name(db: &Connection, key: DocumentKey, effects: &Effects) -> rusqlite::Result<()> {
    if effects.releases_other_blobs {
        db.run(
            "UPDATE blob_refs SET released_at = ?2 WHERE document = ?1 AND released_at IS NULL",
            [key.0, now()],
        )?;
    }
    let sql = "INSERT INTO blob_refs (document, hash) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET released_at = NULL";
    effects.blobs.iter().try_for_each(|hash| db.run(sql, params![key.0, hash]).map(drop))
}

pub fn purge(db: &Connection, key: DocumentKey) -> rusqlite::Result<()> {
    db.run("DELETE FROM blob_refs WHERE document = ?1", [key.0]).map(drop)
}

pub fn usage(db: &Connection, workspace: &str) -> rusqlite::Result<Usage> {
    let sql = "SELECT
        (SELECT ifnull(sum(bytes), 0) FROM documents WHERE workspace = ?1),
        (SELECT ifnull(sum(size), 0) FROM blobs WHERE workspace = ?1 AND EXISTS (
             SELECT 1 FROM blob_refs CROSS JOIN documents ON key = document
             WHERE blob_refs.hash = blobs.hash AND released_at IS NULL AND documents.workspace = ?1))";
    let (documents, blobs): (i64, i64) =
        db.prepare_cached(sql)?.query_row([workspace], |row| row.try_into())?;
    Ok(Usage { document_bytes: documents as u64, blob_bytes: blobs as u64 })
}
