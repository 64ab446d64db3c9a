//! What the database knows of files, and which documents name which.

use crate::sql::{Db, Row, cells};
use crate::{Blob, Database, DocumentKey, Effects, Millis, Result, Usage, failed, now};

/// An upload that is not finished by then never will be.
const LONGEST_UPLOAD: Millis = 2 * 60 * 60 * 1000;

impl Database {
    /// Notes an object before it is written, so that it is collected if it is never finished.
    pub async fn begin_blob(&self, workspace: &str, object: &str) -> Result<()> {
        let (workspace, object) = (workspace.to_owned(), object.to_owned());
        let sql = "INSERT INTO blobs (object, workspace, touched_at) VALUES ($1, $2, $3)
                   ON CONFLICT (object) DO UPDATE SET touched_at = $3";
        self.write(move |db| db.run(sql, &cells![&object, &workspace, now()]).map(drop)).await
    }

    /// Gives an object its hash, and returns whichever object the workspace has under that hash.
    pub async fn finish_blob(&self, workspace: &str, new: Blob) -> Result<Blob> {
        let (workspace, Blob { hash, size, mime_type, object }) = (workspace.to_owned(), new);
        self.write(move |db| {
            db.lock(&hash)?;
            let touch = "UPDATE blobs SET touched_at = $3 WHERE workspace = $1 AND hash = $2";
            if db.run(touch, &cells![&workspace, &hash, now()])? == 0 {
                let sql = "UPDATE blobs SET hash = $2, size = $3, mime_type = $4, touched_at = $5 WHERE object = $1";
                db.run(sql, &cells![&object, &hash, size, &mime_type, now()])?;
            }
            find(db, &workspace, &hash)?.ok_or_else(|| failed("an upload took too long"))
        })
        .await
    }

    /// Finds a file.
    pub async fn blob(&self, workspace: &str, hash: &str) -> Result<Option<Blob>> {
        let (workspace, hash) = (workspace.to_owned(), hash.to_owned());
        self.read(move |db| find(db, &workspace, &hash)).await
    }

    /// The objects of all files.
    pub async fn objects(&self) -> Result<Vec<String>> {
        self.read(|db| db.rows("SELECT object FROM blobs WHERE hash IS NOT NULL", &[], Row::next))
            .await
    }

    /// Starts a file's grace period anew, and returns whether the file is still there.
    pub async fn touch_blob(&self, object: &str) -> Result<bool> {
        let (sql, object) = (
            "UPDATE blobs SET touched_at = $2 WHERE object = $1 AND hash IS NOT NULL",
            object.to_owned(),
        );
        self.write(move |db| Ok(db.run(sql, &cells![&object, now()])? == 1)).await
    }

    /// Takes the hash from files untouched since `touched` that no content names, nor history
    /// since `released`, and returns all objects that are to be deleted.
    pub async fn condemn_blobs(&self, touched: Millis, released: Millis) -> Result<Vec<String>> {
        self.write(move |db| {
            db.lock("collecting files")?;
            db.run("DELETE FROM blob_refs WHERE released_at < $1", &cells![released])?;
            db.run(
                "UPDATE blobs SET hash = NULL, touched_at = 0
                 WHERE hash IS NOT NULL AND touched_at < $1 AND NOT EXISTS (
                     SELECT 1 FROM blob_refs CROSS JOIN documents
                     WHERE key = document AND blob_refs.hash = blobs.hash AND documents.workspace = blobs.workspace)
                 AND NOT EXISTS (
                     SELECT 1 FROM pins CROSS JOIN documents
                     WHERE key = document AND pins.hash = blobs.hash AND documents.workspace = blobs.workspace)",
                &cells![touched],
            )?;
            db.rows("SELECT object FROM blobs WHERE hash IS NULL AND touched_at < $1", &cells![now() - LONGEST_UPLOAD], Row::next)
        })
        .await
    }

    /// Forgets an object that has been deleted.
    pub async fn forget_blob(&self, object: &str) -> Result<()> {
        let object = object.to_owned();
        self.write(move |db| {
            db.run("DELETE FROM blobs WHERE object = $1", &cells![&object]).map(drop)
        })
        .await
    }
}

fn find(db: &dyn Db, workspace: &str, hash: &str) -> Result<Option<Blob>> {
    let sql = "SELECT hash, size, mime_type, object FROM blobs WHERE workspace = $1 AND hash = $2";
    let blob = |row: &mut Row| {
        Ok(Blob {
            hash: row.next()?,
            size: row.next()?,
            mime_type: row.next()?,
            object: row.next()?,
        })
    };
    Ok(db.rows(sql, &cells![workspace, hash], blob)?.pop())
}

pub fn name(db: &dyn Db, key: DocumentKey, effects: &Effects) -> Result<()> {
    if effects.releases_other_blobs {
        db.run(
            "UPDATE blob_refs SET released_at = $2 WHERE document = $1 AND released_at IS NULL",
            &cells![key.0, now()],
        )?;
    }
    let sql = "INSERT INTO blob_refs (document, hash) VALUES {rows} ON CONFLICT (document, hash) DO UPDATE SET released_at = NULL";
    let hashes = std::collections::BTreeSet::from_iter(&effects.blobs);
    db.in_chunks(
        sql,
        &[],
        &Vec::from_iter(hashes.into_iter().map(|hash| cells![key.0, hash].into())),
        &mut |_| Ok(()),
    )
}

pub fn usage(db: &dyn Db, workspace: &str) -> Result<Usage> {
    let sql = "SELECT
        (SELECT CAST(coalesce(sum(bytes), 0) AS BIGINT) FROM documents WHERE workspace = $1),
        (SELECT CAST(coalesce(sum(size), 0) AS BIGINT) FROM blobs WHERE workspace = $1 AND EXISTS (
             SELECT 1 FROM blob_refs CROSS JOIN documents
             WHERE key = document AND blob_refs.hash = blobs.hash AND released_at IS NULL AND documents.workspace = $1))";
    let usage = |row: &mut Row| Ok(Usage { document_bytes: row.next()?, blob_bytes: row.next()? });
    Ok(db.rows(sql, &cells![workspace], usage)?.pop().unwrap_or_default())
}
