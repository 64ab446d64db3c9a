//! What is kept beside a document's content: comments, suggestions and named versions.

use std::collections::BTreeSet;

use bytes::Bytes;

use crate::sql::{Db, Row, cells};
use crate::tables::{catalogue, receipts};
use crate::{Author, Database, DocumentKey, Millis, News, Receipt, Result, failed, feed, now};

/// What an annotation is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum AnnotationKind {
    /// The first comment of a thread.
    Thread,
    /// A later one.
    Reply,
    /// A change that waits for a person.
    Suggestion,
    /// The whole document at one moment.
    Version,
}

impl AnnotationKind {
    /// How many open ones a document may have.
    pub fn most(self) -> u64 {
        match self {
            Self::Thread => 1000,
            Self::Reply => 10_000,
            Self::Suggestion => 200,
            Self::Version => 100,
        }
    }
}

/// One annotation.
#[derive(Clone, Debug)]
pub struct Annotation {
    /// Unique in its document.
    pub id: String,
    /// Who made it.
    pub author: Author,
    /// When.
    pub at: Millis,
    /// What it says.
    pub json: String,
    /// JSON about how it was resolved or decided, once it has been.
    pub closing: Option<String>,
}

/// A change to a document's annotations. Each has the id of the one that it is about.
#[derive(Clone, Debug)]
pub enum Amendment {
    /// Adds one, with what is too large for a listing, and keeps these files for it.
    Add(AnnotationKind, Annotation, Bytes, BTreeSet<String>),
    /// Gives an open one its closing.
    Close(String, String),
    /// Takes the closing away.
    Reopen(String),
    /// Removes one.
    Remove(String),
}

/// What came of an amendment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Annotated {
    /// It is stored.
    Done,
    /// The annotation was like that already, or is not there.
    Unchanged,
    /// The document has as many of that kind as it may.
    Full(AnnotationKind),
    /// The document has been deleted.
    Gone,
}

impl Database {
    /// A document's annotations of one kind, oldest first.
    pub async fn annotations(
        &self,
        key: DocumentKey,
        kind: AnnotationKind,
    ) -> Result<Vec<Annotation>> {
        let sql = "SELECT id, author, agent, at, json, closing FROM annotations
                   WHERE document = $1 AND kind = $2 ORDER BY at";
        let annotation = |row: &mut Row| {
            let (id, author) = (row.next()?, Author::read(row)?);
            Ok(Annotation { id, author, at: row.next()?, json: row.next()?, closing: row.next()? })
        };
        self.read(move |db| db.rows(sql, &cells![key.0, <&str>::from(kind)], annotation)).await
    }

    /// The large part of one.
    pub async fn annotation_body(&self, key: DocumentKey, id: &str) -> Result<Option<Bytes>> {
        let (sql, id) =
            ("SELECT body FROM annotations WHERE document = $1 AND id = $2", id.to_owned());
        self.read(move |db| db.value(sql, &cells![key.0, &id])).await
    }

    /// A time that rises whenever one of a document's annotations is added or changed.
    pub async fn annotated_at(&self, key: DocumentKey) -> Result<Millis> {
        self.read(move |db| changed_at(db, key)).await
    }

    /// Makes an amendment. If that changes anything, the news and the receipt are stored with it.
    pub async fn annotate(
        &self,
        key: DocumentKey,
        amendment: Amendment,
        news: News,
        receipt: Option<Receipt>,
    ) -> Result<Annotated> {
        self.write(move |db| {
            db.lock(&key.lock_name())?;
            let Some(record) = catalogue::by_key(db, key)? else { return Ok(Annotated::Gone) };
            let outcome = amend(db, key, &amendment)?;
            if outcome == Annotated::Done {
                if receipt.map(|it| receipts::keep(db, &it)).transpose()? == Some(false) {
                    return Err(failed("the same call has landed on another pod"));
                }
                feed::add(db, &record.address.workspace, &[(key, &news)])?;
            }
            Ok(outcome)
        })
        .await
    }
}

fn changed_at(db: &dyn Db, key: DocumentKey) -> Result<Millis> {
    let sql = "SELECT coalesce(max(changed_at), 0) FROM annotations WHERE document = $1";
    Ok(db.value(sql, &cells![key.0])?.unwrap_or(0))
}

pub fn amend(db: &dyn Db, key: DocumentKey, amendment: &Amendment) -> Result<Annotated> {
    let time = now().max(changed_at(db, key)? + 1);
    let changed = match amendment {
        Amendment::Add(kind, Annotation { id, author, json, .. }, body, blobs) => {
            let name = <&str>::from(kind);
            let sql = "SELECT count(*) FROM annotations WHERE document = $1 AND kind = $2 AND closing IS NULL";
            if db.value(sql, &cells![key.0, name])? >= Some(kind.most()) {
                return Ok(Annotated::Full(*kind));
            }
            pin(db, key, id, blobs)?;
            db.run(
                "INSERT INTO annotations VALUES ($1, $2, $3, $4, $5, $6, $6, NULL, $7, $8)",
                &cells![
                    key.0,
                    id,
                    name,
                    &author.user,
                    author.agent.as_ref(),
                    time,
                    json,
                    &body[..]
                ],
            )?
        }
        Amendment::Close(id, closing) => {
            pin(db, key, id, &BTreeSet::new())?;
            let sql = "UPDATE annotations SET closing = $3, changed_at = $4
                       WHERE document = $1 AND id = $2 AND closing IS NULL";
            db.run(sql, &cells![key.0, id, closing, time])?
        }
        Amendment::Reopen(id) => {
            let sql = "UPDATE annotations SET closing = NULL, changed_at = $3
                       WHERE document = $1 AND id = $2 AND closing IS NOT NULL";
            db.run(sql, &cells![key.0, id, time])?
        }
        Amendment::Remove(id) => {
            pin(db, key, id, &BTreeSet::new())?;
            db.run("DELETE FROM annotations WHERE document = $1 AND id = $2", &cells![key.0, id])?
        }
    };
    Ok(if changed == 0 { Annotated::Unchanged } else { Annotated::Done })
}

/// Keeps these files for `holder`, and no others.
pub fn pin(db: &dyn Db, key: DocumentKey, holder: &str, blobs: &BTreeSet<String>) -> Result<()> {
    db.run("DELETE FROM pins WHERE document = $1 AND holder = $2", &cells![key.0, holder])?;
    let rows = Vec::from_iter(blobs.iter().map(|hash| cells![key.0, holder, hash].into()));
    db.in_chunks("INSERT INTO pins VALUES {rows}", &[], &rows, &mut |_| Ok(()))
}

/// Drops the suggestions that were decided before `since`.
pub fn prune(db: &dyn Db, since: Millis) -> Result<()> {
    let sql = "DELETE FROM annotations WHERE kind = 'suggestion' AND closing IS NOT NULL AND changed_at < $1";
    db.run(sql, &cells![since]).map(drop)
}
