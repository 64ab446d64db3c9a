//! The log on SQLite: one journal for all documents, with an index that trails it.
//!
//! Readers join the index with the unindexed tail, so the index being behind is never visible.

use foldhash::HashSet;

use super::{COLUMNS, LogTables, cells_of};
use crate::sql::{Cell, Db, cells};
use crate::tables::effects;
use crate::{Appended, Commit, DocumentKey, Position, Rejected, Result};

pub struct Journal;

impl Journal {
    /// Brings the index and the catalogue's times up to the end of the log.
    pub fn index(db: &dyn Db) -> Result<()> {
        let behind = "SELECT 1 FROM log WHERE position > (SELECT through FROM log_indexed) LIMIT 1";
        if db.value::<bool>(behind, &[])?.is_none() {
            return Ok(());
        }
        db.script(&format!(
            "INSERT INTO log_index SELECT document, position FROM log
             WHERE position > (SELECT through FROM log_indexed) ORDER BY +document, position;

             UPDATE documents SET modified_at = max(modified_at, tail.at) FROM {latest} AS tail WHERE key = tail.document;

             INSERT OR IGNORE INTO stale SELECT document, at FROM {latest};
             UPDATE log_indexed SET through = (SELECT max(position) FROM log);",
            latest = Self.latest()
        ))
    }
}

/// Purging can remove the newest rows, and their positions must not come round again.
fn last_position(db: &dyn Db) -> Result<i64> {
    let sql = "SELECT max(through, ifnull((SELECT max(position) FROM log), 0)) FROM log_indexed";
    Ok(db.value(sql, &[])?.unwrap_or_default())
}

/// Those of the documents that exist, among entries which have no effects to find that out.
fn existing(db: &dyn Db, commit: &Commit) -> Result<HashSet<DocumentKey>> {
    let mut keys = HashSet::from_iter(
        commit.entries.iter().filter(|it| it.effects.is_none()).map(|it| it.key),
    );
    let (sql, rows) = (
        "SELECT key FROM documents WHERE key IN ({rows}) AND deleted_at IS NULL",
        keys.drain().map(|it| cells![it.0].into()),
    );
    db.in_chunks(sql, &[], &Vec::from_iter(rows), &mut |mut row| {
        row.next().map(|key| _ = keys.insert(DocumentKey(key)))
    })?;
    Ok(keys)
}

fn insert(db: &dyn Db, rows: &[Vec<Cell<'_>>]) -> Result<()> {
    db.in_chunks(
        &format!("INSERT INTO log (position, document, {COLUMNS}) VALUES {{rows}}"),
        &[],
        rows,
        &mut |_| Ok(()),
    )
}

impl LogTables for Journal {
    /// A commit that fails is never visible, and there are no other writers to race with.
    fn append(&self, db: &dyn Db, commit: &Commit) -> Result<Vec<Appended>> {
        let (mut last, mut rows, mut outcomes) = (last_position(db)?, Vec::new(), Vec::new());
        let mut existing = existing(db, commit)?;
        for entry in &commit.entries {
            let rejected = match &entry.effects {
                Some(effects) => effects::apply(db, entry.key, effects)?,
                None => (!existing.contains(&entry.key)).then_some(Rejected::Gone),
            };
            existing.extend((entry.effects.is_some() && rejected.is_none()).then_some(entry.key));
            let is_logged = rejected.is_none() && !entry.update.is_empty();
            if is_logged {
                last += 1;
                rows.push(cells![last, entry.key.0].into_iter().chain(cells_of(entry)).collect());
            }
            outcomes.push(rejected.map_or(Ok(is_logged.then_some(Position(last))), Err));
        }
        insert(db, &rows).map(|()| outcomes)
    }

    fn entries(&self, columns: &str) -> String {
        format!(
            "SELECT {columns} FROM log_index JOIN log USING (position)
             WHERE log_index.document = $1 AND position > $2
             UNION ALL
             SELECT {columns} FROM log
             WHERE position > max($2, (SELECT through FROM log_indexed)) AND document = $1
             ORDER BY position"
        )
    }

    fn latest(&self) -> &'static str {
        "(SELECT document, max(at) AS at FROM log WHERE position > (SELECT through FROM log_indexed) GROUP BY document)"
    }

    fn stale(&self) -> &'static str {
        "(SELECT document FROM stale UNION SELECT document FROM log WHERE position > (SELECT through FROM log_indexed))"
    }

    fn import(&self, db: &dyn Db, key: DocumentKey, entries: Vec<Vec<Cell<'_>>>) -> Result<()> {
        let rows = (last_position(db)? + 1..)
            .zip(entries)
            .map(|(at, it)| [cells![at, key.0].into(), it].concat());
        insert(db, &Vec::from_iter(rows)).and_then(|()| Self::index(db))
    }

    fn skip(&self, db: &dyn Db, _: DocumentKey) -> Result<Position> {
        db.run("UPDATE log_indexed SET through = through + 1", &[])?;
        last_position(db).map(Position)
    }

    fn hold(&self, db: &dyn Db, _: DocumentKey) -> Result<()> {
        Self::index(db)
    }

    fn drop_before(&self, db: &dyn Db, key: DocumentKey, position: Position) -> Result<()> {
        Self::index(db)?;
        let (theirs, values) =
            ("FROM log_index WHERE document = $1 AND position < $2", cells![key.0, position.0]);
        db.run(&format!("DELETE FROM log WHERE position IN (SELECT position {theirs})"), &values)?;
        db.run(&format!("DELETE {theirs}"), &values).map(drop)
    }

    fn purge(&self, db: &dyn Db, key: DocumentKey) -> Result<()> {
        self.drop_before(db, key, Position(i64::MAX))
    }

    fn tidy(&self, db: &dyn Db) -> Result<()> {
        Self::index(db)
    }

    fn heads(&self, db: &dyn Db, keys: &[DocumentKey]) -> Result<Vec<(DocumentKey, Position)>> {
        let head = |key: &DocumentKey| Ok((*key, super::read(db, *key, Position::default())?.head));
        keys.iter().map(head).collect()
    }

    fn follows(&self, _: Position, _: Position) -> bool {
        true
    }
}
