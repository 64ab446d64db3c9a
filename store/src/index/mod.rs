//! The index: what is derived from documents so that they can be found. It trails the log, and a
//! document that is ahead of it is *stale*.

mod facets;
mod listing;
pub(crate) mod texts;

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;

pub use facets::Facet;
pub use listing::{Bookmark, Selection};
pub use texts::{Term, Text};

use crate::log::history;
use crate::sql::{Db, Mode, Row, cells};
use crate::tables::catalogue;
use crate::{
    Database, DocumentKey, Millis, News, PastEntry, Position, Record, Result, feed, now,
    publications,
};

/// How far a document has been indexed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    /// The last entry that is covered.
    pub through: Position,
    /// A checkpoint may hold entries after its position. Up to this one, they are covered too.
    pub checkpoint: Position,
}

/// What is needed to bring one document's index up to date.
pub struct Backlog {
    /// Where that stands.
    pub progress: Progress,
    /// The position of the document's latest checkpoint.
    pub checkpoint: Position,
    /// A state to start from, which holds nothing that is not indexed yet.
    pub state: Option<Bytes>,
    /// The entries to apply, of which the first may be indexed already.
    pub entries: Vec<PastEntry>,
    /// The hashes of the texts that are stored.
    pub texts: BTreeSet<i64>,
    /// The passages of its published copy, if that has no texts.
    pub published: Option<String>,
}

/// What has been derived from a backlog.
#[derive(Default)]
pub struct Derived {
    /// Where the index stands with it.
    pub progress: Progress,
    /// The document's fields, as JSON.
    pub fields: String,
    /// Those of its content. Authors are added to those that it has.
    pub facets: BTreeSet<Facet>,
    /// Its texts by hash, with nothing for those that are stored already.
    pub texts: BTreeMap<i64, Option<Text>>,
    /// Those of its published copy, if they were lacking.
    pub published: Option<BTreeMap<i64, Option<Text>>>,
    /// What the entries did.
    pub news: Vec<News>,
}

impl Database {
    /// A workspace's stale documents, most recently changed first.
    pub async fn stale(&self, workspace: &str, most: usize) -> Result<Vec<Record>> {
        let selection = Selection { workspace: workspace.into(), ..Selection::default() };
        self.read(move |db| listing::stale(db, &selection, most)).await
    }

    /// Some documents that have not changed since `quiet`, or have been stale since before `overdue`.
    pub async fn due(
        &self,
        quiet: Millis,
        overdue: Millis,
        most: usize,
    ) -> Result<Vec<DocumentKey>> {
        self.read(move |db| {
            let rest = format!(
                "key = stale.document AND ({} < $1 OR since < $2) LIMIT $3",
                catalogue::MODIFIED
            );
            let sql = catalogue::select_from(db, "", "stale CROSS JOIN documents", &rest);
            db.rows(&sql, &cells![quiet, overdue, most], |row| row.next().map(DocumentKey))
        })
        .await
    }

    /// The backlog of each document, for a replica that has its entries up to a position.
    pub async fn backlogs(&self, wanted: Vec<(DocumentKey, Position)>) -> Result<Vec<Backlog>> {
        self.read(move |db| wanted.into_iter().map(|(key, has)| backlog(db, key, has)).collect())
            .await
    }

    /// Stores what was derived from each document's earlier progress. Returns the documents for
    /// which another process got there first.
    pub async fn index(
        &self,
        mut all: Vec<(DocumentKey, Progress, Derived)>,
    ) -> Result<Vec<DocumentKey>> {
        // The order in which commits lock rows.
        all.sort_by_key(|(key, ..)| key.0);
        self.write(move |db| {
            let (mut lost, mut stored) = (Vec::new(), Vec::new());
            for (key, earlier, derived) in &all {
                db.lock(&key.lock_name())?;
                if progress(db, *key)? != *earlier {
                    lost.push(*key);
                } else if catalogue::by_key(db, *key)?.is_some() {
                    store(db, *key, derived)?;
                    stored.push((*key, derived));
                }
            }
            // From here on, commits to these documents wait.
            stored.iter().try_for_each(|(key, _)| db.log().hold(db, *key))?;
            let mut news = BTreeMap::<_, Vec<_>>::new();
            for (key, derived) in stored {
                let Some(record) = settle(db, key, derived.progress.through)? else { continue };
                facets::set(db, &record, &derived.facets)?;
                news.entry(record.address.workspace)
                    .or_default()
                    .extend(derived.news.iter().map(|it| (key, it)));
            }
            news.iter().try_for_each(|(workspace, news)| feed::add(db, workspace, news))?;
            Ok(lost)
        })
        .await
    }

    /// Throws away the text of every document, so that it is indexed again. Returns how many there are.
    pub async fn forget_texts(&self) -> Result<u64> {
        self.transact(Mode::Bulk, |db| {
            db.run("DELETE FROM texts", &[])?;
            let sql = "INSERT INTO stale SELECT key, 0 FROM documents WHERE deleted_at IS NULL
                       ON CONFLICT (document) DO UPDATE SET since = 0";
            db.run(sql, &[]).map(|count| count as u64)
        })
        .await
    }
}

pub(crate) fn mark_stale(db: &dyn Db, key: DocumentKey) -> Result<()> {
    db.run("INSERT INTO stale VALUES ($1, $2) ON CONFLICT DO NOTHING", &cells![key.0, now()])
        .map(drop)
}

fn progress(db: &dyn Db, key: DocumentKey) -> Result<Progress> {
    let read = |row: &mut Row| {
        Ok(Progress { through: Position(row.next()?), checkpoint: Position(row.next()?) })
    };
    let sql = "SELECT through, checkpoint FROM indexed WHERE document = $1";
    Ok(db.rows(sql, &cells![key.0], read)?.pop().unwrap_or_default())
}

fn backlog(db: &dyn Db, key: DocumentKey, has: Position) -> Result<Backlog> {
    let progress = progress(db, key)?;
    let usable = if has == Position::default() { progress.checkpoint } else { Position::default() };
    let sql =
        "SELECT through, CASE WHEN through <= $2 THEN yjs END FROM checkpoints WHERE document = $1";
    let read = |row: &mut Row| Ok((Position(row.next()?), row.next::<Option<Bytes>>()?));
    let (checkpoint, state) =
        db.rows(sql, &cells![key.0, usable.0], read)?.pop().unwrap_or_default();
    let entries = history::read(db, key, if state.is_some() { checkpoint } else { has }, "yjs")?;
    Ok(Backlog {
        progress,
        checkpoint,
        state,
        entries,
        texts: texts::hashes(db, key, false)?,
        published: publications::unindexed(db, key)?,
    })
}

fn store(
    db: &dyn Db,
    key: DocumentKey,
    Derived { progress, fields, texts, published, .. }: &Derived,
) -> Result<()> {
    db.run(
        "INSERT INTO indexed VALUES ($1, $2, $3, $4)
         ON CONFLICT (document) DO UPDATE SET through = $2, checkpoint = $3, fields = $4",
        &cells![key.0, progress.through.0, progress.checkpoint.0, fields],
    )?;
    if let Some(published) = published
        && publications::unindexed(db, key)?.is_some()
    {
        texts::set(db, key, true, published)?;
    }
    texts::set(db, key, false, texts)
}

/// Brings the catalogue's time up to date, and ends the document's staleness unless it has changed
/// again. Returns its record, which cannot be reshared from here on.
fn settle(db: &dyn Db, key: DocumentKey, through: Position) -> Result<Option<Record>> {
    let log = db.log();
    let sql = format!(
        "UPDATE documents SET modified_at = coalesce(
            (SELECT at FROM {} AS tail WHERE document = $1 AND at > modified_at), modified_at) WHERE key = $1",
        log.latest()
    );
    db.run(&sql, &cells![key.0])?;
    let sql = format!(
        "DELETE FROM stale WHERE document = $1 AND NOT EXISTS ({})",
        log.entries("position")
    );
    if db.run(&sql, &cells![key.0, through.0])? == 0 {
        db.run("UPDATE stale SET since = $2 WHERE document = $1", &cells![key.0, now()])?;
    }
    catalogue::by_key(db, key)
}
