//! The update log and its checkpoints. The log's tables are what differs between the databases.

pub mod history;
mod journal;
mod sequences;

pub use journal::Journal;
pub use sequences::Sequences;

use crate::sql::{Cell, Db, Row, cells};
use crate::{Appended, Commit, DocumentKey, Entry, Log, Position, Result};

/// The columns of an entry that both logs have, beside its document and position.
pub const COLUMNS: &str = "at, author, agent, operation, yjs";

pub trait LogTables {
    fn append(&self, db: &dyn Db, commit: &Commit) -> Result<Vec<Appended>>;

    /// A query of one document's entries after a position, in order, with these columns.
    fn entries(&self, columns: &str) -> String;

    /// A table of each document's latest `at`, where the catalogue's own may be behind.
    fn latest(&self) -> &'static str;

    /// A table of the documents that are ahead of the index.
    fn stale(&self) -> &'static str;

    /// Adds entries from another database to a document that has just been copied. Each is a
    /// row of [`COLUMNS`].
    fn import(&self, db: &dyn Db, key: DocumentKey, entries: Vec<Vec<Cell<'_>>>) -> Result<()>;

    /// Passes over a position in an imported log, so that a checkpoint has one of its own.
    fn skip(&self, db: &dyn Db, key: DocumentKey) -> Result<Position>;

    /// Makes room for a change to a document's other rows, in the order in which appends lock.
    fn hold(&self, db: &dyn Db, key: DocumentKey) -> Result<()>;

    /// Drops a document's entries before a position.
    fn drop_before(&self, db: &dyn Db, key: DocumentKey, position: Position) -> Result<()>;

    fn purge(&self, db: &dyn Db, key: DocumentKey) -> Result<()>;

    /// Does what is due now and then.
    fn tidy(&self, db: &dyn Db) -> Result<()>;

    /// See [`crate::Database::heads`].
    fn heads(&self, db: &dyn Db, keys: &[DocumentKey]) -> Result<Vec<(DocumentKey, Position)>>;

    /// Whether the entry at `next` comes directly after the one at `last`, for all that is known.
    fn follows(&self, last: Position, next: Position) -> bool;
}

fn cells_of(Entry { at, author, update, operation, .. }: &Entry) -> [Cell<'_>; 5] {
    cells![*at, &author.user, author.agent.as_ref(), *operation, &update[..]]
}

/// What a replica lacks that has everything up to `after`.
pub fn read(db: &dyn Db, key: DocumentKey, after: Position) -> Result<Log> {
    let positioned = |row: &mut Row| Ok((Position(row.next()?), row.next()?));
    let sql = db.log().entries("position, yjs");
    let entries = |after: Position| db.rows(&sql, &cells![key.0, after.0], positioned);
    let continues = |last, entries: &[(Position, _)]| {
        entries.first().is_none_or(|it| db.log().follows(last, it.0))
    };

    let (mut start, mut checkpoint) = (after, None);
    let mut found = if after == Position::default() { None } else { Some(entries(after)?) };
    // Entries may have been folded, also between these queries. The last one never is.
    while !found.as_ref().is_some_and(|found| continues(start, found)) {
        let newer = "SELECT through, yjs FROM checkpoints WHERE document = $1 AND through > $2";
        match db.rows(newer, &cells![key.0, start.0], positioned)?.pop() {
            Some((through, state)) => (start, checkpoint) = (through, Some(state)),
            None if found.is_some() => {
                return Err(crate::failed("entries are missing from a document's log"));
            }
            None => {}
        }
        found = Some(entries(start)?);
    }
    let found = found.unwrap_or_default();
    let head = found.last().map_or(start, |(position, _)| *position);
    Ok(Log { checkpoint, updates: found.into_iter().map(|(_, update)| update).collect(), head })
}

pub fn checkpoint(db: &dyn Db, key: DocumentKey, through: Position, yjs: &[u8]) -> Result<()> {
    db.lock(&key.lock_name())?;
    let sql = "INSERT INTO checkpoints (document, through, yjs)
               SELECT key, $2, $3 FROM documents WHERE key = $1 AND deleted_at IS NULL
               ON CONFLICT (document) DO UPDATE SET through = excluded.through, yjs = excluded.yjs
               WHERE excluded.through > checkpoints.through";
    db.run(sql, &cells![key.0, through.0, yjs]).map(drop)
}
