//! Published copies. Every request asks here, so one that is withdrawn is gone from all pods at once.

use std::collections::{BTreeMap, BTreeSet};

use crate::annotations::pin;
use crate::index::texts;
use crate::sql::{Cell, Db, Row, cells};
use crate::tables::catalogue;
use crate::{Blob, Database, DocumentKey, Millis, News, Record, Result, Text, feed, now};

const COLUMNS: &str = "document, publications.workspace, path, secret, title, publications.at, publications.modified_at, publications.bytes";
/// Who pins a publication's files.
const HOLDER: &str = "publication";

/// A published copy, without its content.
#[derive(Clone, Debug)]
pub struct Publication {
    /// Its document.
    pub key: DocumentKey,
    /// Whose site it is on.
    pub workspace: String,
    /// Where, if it is listed.
    pub path: Option<String>,
    /// Names it and its files.
    pub secret: String,
    /// The document's name at the time.
    pub title: String,
    /// When it was published.
    pub at: Millis,
    /// When the document had last changed.
    pub modified_at: Millis,
    /// The size of its content.
    pub bytes: u64,
}

/// What is stored of a publication.
pub struct Copies {
    /// What its page is made from.
    pub page: String,
    /// What its Markdown is made from.
    pub markdown: String,
    /// What its texts are made from.
    pub passages: String,
    /// Those texts, by hash.
    pub texts: BTreeMap<i64, Option<Text>>,
    /// The hashes of its files.
    pub blobs: BTreeSet<String>,
}

/// Which of those to read.
#[derive(Clone, Copy, PartialEq, Eq, Debug, strum::Display)]
#[strum(serialize_all = "lowercase")]
#[expect(missing_docs, reason = "the names say it")]
pub enum Form {
    Page,
    Markdown,
}

fn publication(row: &mut Row) -> Result<Publication> {
    let (key, workspace, path, secret) =
        (DocumentKey(row.next()?), row.next()?, row.next()?, row.next()?);
    Ok(Publication {
        key,
        workspace,
        path,
        secret,
        title: row.next()?,
        at: row.next()?,
        modified_at: row.next()?,
        bytes: row.next()?,
    })
}

fn find(db: &dyn Db, condition: &str, values: &[Cell<'_>]) -> Result<Option<Publication>> {
    Ok(db
        .rows(
            &format!("SELECT {COLUMNS} FROM publications WHERE {condition}"),
            values,
            publication,
        )?
        .pop())
}

impl Database {
    /// Replaces a document's publication, and returns it unless the document is gone. A path that is
    /// taken gets a number.
    pub async fn publish(
        &self,
        mut new: Publication,
        copies: Copies,
        news: News,
    ) -> Result<Option<Publication>> {
        self.write(move |db| {
            db.lock(&new.key.lock_name())?;
            if catalogue::by_key(db, new.key)?.is_none() {
                return Ok(None);
            }
            withdraw(db, new.key)?;
            new.at = touch_site(db, &new.workspace)?;
            let (wanted, mut number) = (new.path.clone(), 1);
            while find(
                db,
                "workspace = $1 AND path = $2",
                &cells![&new.workspace, new.path.as_ref()],
            )?
            .is_some()
            {
                number += 1;
                new.path = wanted.as_ref().map(|path| format!("{path}-{number}"));
            }
            let Publication { key, workspace, path, secret, title, at, modified_at, bytes } = &new;
            let Copies { page, markdown, passages, texts, blobs } = &copies;
            db.run(
                "INSERT INTO publications VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)",
                &cells![
                    key.0,
                    workspace,
                    path.as_ref(),
                    secret,
                    title,
                    *at,
                    *modified_at,
                    *bytes,
                    page,
                    markdown,
                    passages
                ],
            )?;
            pin(db, *key, HOLDER, blobs)?;
            path.iter().try_for_each(|_| texts::set(db, *key, true, texts))?;
            feed::add(db, workspace, &[(*key, &news)]).map(|()| Some(new.clone()))
        })
        .await
    }

    /// Returns whether the document was published.
    pub async fn unpublish(&self, key: DocumentKey, news: News) -> Result<bool> {
        self.write(move |db| {
            db.lock(&key.lock_name())?;
            let Some(workspace) = withdraw(db, key)? else { return Ok(false) };
            feed::add(db, &workspace, &[(key, &news)]).map(|()| true)
        })
        .await
    }

    /// A document's.
    pub async fn publication(&self, key: DocumentKey) -> Result<Option<Publication>> {
        self.read(move |db| find(db, "document = $1", &cells![key.0])).await
    }

    /// The one with this secret.
    pub async fn publication_named(&self, secret: &str) -> Result<Option<Publication>> {
        let secret = secret.to_owned();
        self.read(move |db| find(db, "secret = $1", &cells![&secret])).await
    }

    /// All of a workspace's, by path, each with its document.
    pub async fn publications(&self, workspace: &str) -> Result<Vec<(Record, Publication)>> {
        let workspace = workspace.to_owned();
        self.read(move |db| {
            let own = "(SELECT document AS subject, workspace AS site, path, secret, title, at AS time, modified_at AS seen, bytes AS size
                        FROM publications WHERE workspace = $1) AS own CROSS JOIN documents";
            let more = ", subject, site, path, secret, title, time, seen, size";
            let sql = catalogue::select_from(db, more, own, "key = subject ORDER BY path");
            db.rows(&sql, &cells![&workspace], |row| Ok((catalogue::record(row)?, publication(row)?)))
        })
        .await
    }

    /// A number that rises whenever those change, if a workspace has ever had one.
    pub async fn site_stamp(&self, workspace: &str) -> Result<Option<Millis>> {
        let workspace = workspace.to_owned();
        self.read(move |db| {
            db.value("SELECT stamp FROM sites WHERE workspace = $1", &cells![&workspace])
        })
        .await
    }

    /// The content of the one with this secret.
    pub async fn published_copy(&self, secret: &str, form: Form) -> Result<Option<String>> {
        let (sql, secret) =
            (format!("SELECT {form} FROM publications WHERE secret = $1"), secret.to_owned());
        self.read(move |db| db.value(&sql, &cells![&secret])).await
    }

    /// One of its files.
    pub async fn published_file(&self, secret: &str, hash: &str) -> Result<Option<Blob>> {
        let sql = "SELECT workspace FROM publications JOIN pins USING (document) WHERE secret = $1 AND holder = $2 AND hash = $3";
        let values = cells![secret, HOLDER, hash].map(Cell::into_owned);
        let Some(workspace) = self.read(move |db| db.value::<String>(sql, &values)).await? else {
            return Ok(None);
        };
        self.blob(&workspace, hash).await
    }
}

/// Also takes the lock under which paths are given out.
fn touch_site(db: &dyn Db, workspace: &str) -> Result<Millis> {
    let sql = "INSERT INTO sites VALUES ($1, $2) ON CONFLICT (workspace)
               DO UPDATE SET stamp = CASE WHEN sites.stamp < $2 THEN $2 ELSE sites.stamp + 1 END RETURNING stamp";
    Ok(db.value(sql, &cells![workspace, now()])?.unwrap_or_default())
}

/// Returns the workspace, if the document was published.
pub fn withdraw(db: &dyn Db, key: DocumentKey) -> Result<Option<String>> {
    let Some(Publication { workspace, .. }) = find(db, "document = $1", &cells![key.0])? else {
        return Ok(None);
    };
    touch_site(db, &workspace)?;
    db.run("DELETE FROM publications WHERE document = $1", &cells![key.0])?;
    pin(db, key, HOLDER, &BTreeSet::new())?;
    texts::set(db, key, true, &BTreeMap::new()).map(|()| Some(workspace))
}

/// The passages of a listed publication that has no texts, as after a restore.
pub fn unindexed(db: &dyn Db, key: DocumentKey) -> Result<Option<String>> {
    let sql = "SELECT passages FROM publications WHERE document = $1 AND path IS NOT NULL
               AND NOT EXISTS (SELECT 1 FROM texts WHERE document = $1 AND is_public = 1)";
    db.value(sql, &cells![key.0])
}
