//! The update log, its trailing index, and checkpoints.
//!
//! Readers join the index with the unindexed tail, so the index being behind is never visible.

use bytes::Bytes;
use rusqlite::{Connection, Result, params};

use super::{Queries, effects};
use crate::{Appended, DocumentKey, Entry, Log, Millis, Position, Rejected};

pub fn append(db: &Connection, entries: &[Entry]) -> Result<Vec<Appended>> {
    // Purging can remove the newest rows, and their positions must not come round again.
    let mut last: i64 = db
        .prepare_cached(
            "SELECT max(through, ifnull((SELECT max(position) FROM log), 0)) FROM log_indexed",
        )?
        .query_row([], |row| row.get(0))?;
    let mut insert = db.prepare_cached(
        "INSERT INTO log (position, document, at, user, agent, operation, yjs, changes)
         SELECT ?1, key, ?3, ?4, ?5, ?6, ?7, ?8
         FROM documents WHERE key = ?2 AND deleted_at IS NULL",
    )?;
    let append = |entry: &Entry| {
        if let Some(effects) = &entry.effects
            && let Some(rejected) = effects::apply(db, entry.key, effects)?
        {
            return Ok(Err(rejected));
        }
        if entry.update.is_empty() {
            return Ok(Ok(Position(last)));
        }
        last += 1;
        let operation = entry.operation.as_deref();
        let inserted = insert.execute(params![
            last,
            entry.key.0,
            entry.at,
            entry.author.user,
            entry.author.agent,
            operation.map(|operation| operation.name),
            &entry.update[..],
            operation.map(|operation| &operation.changes),
        ])?;
        Ok(if inserted == 1 { Ok(Position(last)) } else { Err(Rejected::Gone) })
    };
    entries.iter().map(append).collect()
}

/// Brings the index and the catalogue's times up to the end of the log.
pub fn index(db: &Connection) -> Result<()> {
    let behind = "SELECT 1 FROM log WHERE position > (SELECT through FROM log_indexed)";
    if !db.prepare_cached(behind)?.exists([])? {
        return Ok(());
    }
    db.execute_batch(
        "INSERT INTO log_index SELECT document, position FROM log
         WHERE position > (SELECT through FROM log_indexed);

         UPDATE documents SET modified_at = max(modified_at, tail.at)
         FROM (SELECT document, max(at) AS at FROM log
               WHERE position > (SELECT through FROM log_indexed) GROUP BY document) AS tail
         WHERE key = tail.document;

         UPDATE log_indexed SET through = (SELECT max(position) FROM log);",
    )
}

pub fn read(db: &Connection, key: DocumentKey) -> Result<Log> {
    let positioned = |row: &rusqlite::Row<'_>| -> Result<_> {
        Ok((Position(row.get(0)?), Bytes::from(row.get::<_, Vec<u8>>(1)?)))
    };
    let (through, checkpoint) = db
        .rows("SELECT through, yjs FROM checkpoints WHERE document = ?1", [key.0], positioned)?
        .pop()
        .unzip();
    let through = through.unwrap_or_default();
    let entries = db.rows(
        "SELECT position, yjs FROM log_index JOIN log USING (position)
         WHERE log_index.document = ?1 AND position > ?2
         UNION ALL
         SELECT position, yjs FROM log
         WHERE position > max(?2, (SELECT through FROM log_indexed)) AND document = ?1
         ORDER BY position",
        [key.0, through.0],
        positioned,
    )?;
    let head = entries.last().map_or(through, |(position, _)| *position);
    Ok(Log { checkpoint, updates: entries.into_iter().map(|(_, update)| update).collect(), head })
}

pub fn checkpoint(db: &Connection, key: DocumentKey, through: Position, yjs: &[u8]) -> Result<()> {
    db.run(
        "INSERT INTO checkpoints (document, through, yjs)
         SELECT key, ?2, ?3 FROM documents WHERE key = ?1 AND deleted_at IS NULL
         ON CONFLICT (document) DO UPDATE SET through = excluded.through, yjs = excluded.yjs
         WHERE excluded.through > checkpoints.through",
        params![key.0, through.0, yjs],
    )?;
    Ok(())
}

pub fn purge(db: &Connection, key: DocumentKey) -> Result<()> {
    index(db)?;
    db.run(
        "DELETE FROM log WHERE position IN (SELECT position FROM log_index WHERE document = ?1)",
        [key.0],
    )?;
    db.run("DELETE FROM log_index WHERE document = ?1", [key.0])?;
    db.run("DELETE FROM checkpoints WHERE document = ?1", [key.0])?;
    Ok(())
}

/// Looks at `limit` entries after `after`, and drops the old ones that a checkpoint covers.
/// Returns where to go on, until it meets an entry that is young enough to keep.
pub fn prune(
    db: &Connection,
    after: Position,
    since: Millis,
    limit: usize,
) -> Result<Option<Position>> {
    index(db)?;
    let entries: Vec<(i64, i64, Millis, bool)> = db.rows(
        "SELECT position, document, at, position <= ifnull(through, 0)
         FROM log LEFT JOIN checkpoints USING (document)
         WHERE position > ?1 ORDER BY position LIMIT ?2",
        [after.0, limit as i64],
        |row| row.try_into(),
    )?;
    for &(position, document, at, covered) in &entries {
        if at >= since {
            return Ok(None);
        }
        if covered {
            db.run("DELETE FROM log WHERE position = ?1", [position])?;
            db.run(
                "DELETE FROM log_index WHERE document = ?1 AND position = ?2",
                [document, position],
            )?;
        }
    }
    Ok(entries.last().map(|entry| Position(entry.0)))
}
