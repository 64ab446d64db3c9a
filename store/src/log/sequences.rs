//! The log on PostgreSQL: each document's entries are numbered under the lock of its head row, so
//! that any pod can append, and can tell from a number whether it has missed something.

use std::collections::BTreeMap;

use super::{COLUMNS, LogTables, cells_of};
use crate::sql::{Cell, Db, cells};
use crate::tables::effects;
use crate::{
    Appended, Commit, Condition, DocumentKey, Entry, Position, Rejected, Result, Touched, failed,
};

#[derive(Clone, Copy)]
pub struct Sequences {
    /// Tells this process's commits from all others'.
    writer: i64,
}

impl Default for Sequences {
    fn default() -> Self {
        Self { writer: fastrand::i64(1..) }
    }
}

#[derive(Default)]
struct Head {
    position: i64,
    last_tool: i64,
    is_anothers_turn: bool,
}

fn list<'a>(cells: impl IntoIterator<Item = impl Into<Cell<'a>>>) -> Cell<'a> {
    Cell::List(cells.into_iter().map(Into::into).collect())
}

impl Sequences {
    /// The outcome of this commit, if an earlier try got through. A try that is still running is
    /// waited for, and one that arrives late finds its number taken.
    fn claim(&self, db: &dyn Db, number: i64) -> Result<Option<Vec<Appended>>> {
        let sql = "INSERT INTO commits (writer, number) VALUES ($1, $2)
                   ON CONFLICT (writer) DO UPDATE SET number = $2, at = now() WHERE commits.number < $2";
        if db.run(sql, &cells![self.writer, number])? == 1 {
            return Ok(None);
        }
        let outcome = db.value(
            "SELECT outcome FROM commits WHERE writer = $1 AND number = $2",
            &cells![self.writer, number],
        )?;
        let outcome: String = outcome.ok_or_else(|| failed("a later commit has been made"))?;
        serde_json::from_str(&outcome).map_err(failed)
    }

    fn lock_heads(&self, db: &dyn Db, entries: &[Entry]) -> Result<BTreeMap<i64, Head>> {
        let sql = "SELECT document, position, last_tool, turn_of <> $2 AND turn_until > now()
                   FROM heads WHERE document = ANY($1) ORDER BY document FOR UPDATE";
        let heads =
            db.rows(sql, &[list(entries.iter().map(|it| it.key.0)), self.writer.into()], |row| {
                Ok((
                    row.next()?,
                    Head {
                        position: row.next()?,
                        last_tool: row.next()?,
                        is_anothers_turn: row.next()?,
                    },
                ))
            });
        heads.map(BTreeMap::from_iter)
    }

    /// Whether a tool's write has lost its race. If so, it gets the turn that it asks for.
    fn has_lost(
        &self,
        db: &dyn Db,
        key: DocumentKey,
        head: &Head,
        condition: &Condition,
    ) -> Result<bool> {
        let touched = "SELECT 1 FROM log WHERE document = $1 AND position > $2 AND (page = -1 OR page = ANY($3)) LIMIT 1";
        let pages = list(condition.unchanged_pages.iter().map(|it| it.0));
        let has_lost = head.is_anothers_turn
            || head.last_tool > condition.after.0
            || (!condition.unchanged_pages.is_empty()
                && db
                    .value::<bool>(touched, &[key.0.into(), condition.after.0.into(), pages])?
                    .is_some());
        if let Some(turn) = condition.turn.filter(|_| has_lost && !head.is_anothers_turn) {
            let sql = "UPDATE heads SET turn_of = $2, turn_until = now() + $3::bigint * interval '1 ms' WHERE document = $1";
            db.run(sql, &cells![key.0, self.writer, turn])?;
        }
        Ok(has_lost)
    }

    fn admit(
        &self,
        db: &dyn Db,
        entry: &Entry,
        heads: &mut BTreeMap<i64, Head>,
    ) -> Result<Option<Rejected>> {
        let (key, head) = (entry.key, heads.get(&entry.key.0));
        let Some(effects) = &entry.effects else {
            return Ok(head.is_none().then_some(Rejected::Gone));
        };
        if let Some((head, condition)) = head.zip(effects.condition.as_ref())
            && self.has_lost(db, key, head, condition)?
        {
            return Ok(Some(Rejected::Raced));
        }
        let rejected = effects::apply(db, key, effects)?;
        if rejected.is_none() && head.is_none() {
            advance(db, key, 0)?;
            heads.insert(key.0, Head::default());
        }
        Ok(rejected)
    }
}

/// Inserts rows of document, position, [`COLUMNS`] and page, which come as one array for each
/// column, and moves the heads. A tool's entry ends a turn.
fn insert(db: &dyn Db, rows: Vec<Vec<Cell<'_>>>) -> Result<()> {
    let mut columns = vec![Vec::new(); 8];
    rows.into_iter()
        .for_each(|row| columns.iter_mut().zip(row).for_each(|(column, cell)| column.push(cell)));
    let sql = format!(
        "WITH new AS (
             INSERT INTO log (document, position, {COLUMNS}, page)
             SELECT * FROM unnest($1::bigint[], $2::bigint[], $3::bigint[], $4::text[], $5::text[], $6::text[],
                                  $7::bytea[], $8::bigint[])
             RETURNING document, position, at, operation),
         marked AS (INSERT INTO stale SELECT document, max(at) FROM new GROUP BY document ON CONFLICT DO NOTHING)
         UPDATE heads SET position = ends.position, modified_at = greatest(modified_at, ends.at),
                          last_tool = coalesce(ends.tool, last_tool),
                          turn_until = CASE WHEN ends.tool IS NULL THEN turn_until ELSE '-infinity' END
         FROM (SELECT document, max(position) AS position, max(at) AS at,
                      max(position) FILTER (WHERE operation IS NOT NULL) AS tool
               FROM new GROUP BY document) AS ends
         WHERE heads.document = ends.document"
    );
    db.run(&sql, &Vec::from_iter(columns.into_iter().map(Cell::List))).map(drop)
}

/// Moves a head, which is made if there is none, and returns where it is.
fn advance(db: &dyn Db, key: DocumentKey, by: i64) -> Result<i64> {
    let sql = "INSERT INTO heads (document, position) VALUES ($1, $2)
               ON CONFLICT (document) DO UPDATE SET position = heads.position + $2 RETURNING position";
    Ok(db.value(sql, &cells![key.0, by])?.unwrap_or_default())
}

impl LogTables for Sequences {
    fn append(&self, db: &dyn Db, Commit { number, entries }: &Commit) -> Result<Vec<Appended>> {
        if let Some(outcomes) = self.claim(db, *number)? {
            return Ok(outcomes);
        }
        let (mut heads, mut rows, mut outcomes) =
            (self.lock_heads(db, entries)?, Vec::new(), Vec::new());
        for entry in entries {
            let rejected = self.admit(db, entry, &mut heads)?;
            let head = heads
                .get_mut(&entry.key.0)
                .filter(|_| rejected.is_none() && !entry.update.is_empty());
            let position = head.map(|head| {
                head.position += 1;
                let place = cells![entry.key.0, head.position].into_iter();
                rows.push(place.chain(cells_of(entry)).chain(cells![entry.touched.0]).collect());
                Position(head.position)
            });
            outcomes.push(rejected.map_or(Ok(position), Err));
        }
        insert(db, rows)?;
        let outcome = serde_json::to_string(&outcomes).map_err(failed)?;
        db.run(
            "UPDATE commits SET outcome = $2 WHERE writer = $1",
            &cells![self.writer, &outcome],
        )?;
        Ok(outcomes)
    }

    fn entries(&self, columns: &str) -> String {
        format!("SELECT {columns} FROM log WHERE document = $1 AND position > $2 ORDER BY position")
    }

    fn latest(&self) -> &'static str {
        "(SELECT document, modified_at AS at FROM heads)"
    }

    fn stale(&self) -> &'static str {
        "stale"
    }

    fn import(&self, db: &dyn Db, key: DocumentKey, entries: Vec<Vec<Cell<'_>>>) -> Result<()> {
        let row = |(at, entry)| {
            [cells![key.0, at].into(), entry, cells![Touched::SEVERAL.0].into()].concat()
        };
        insert(db, (advance(db, key, 0)? + 1..).zip(entries).map(row).collect())
    }

    fn skip(&self, db: &dyn Db, key: DocumentKey) -> Result<Position> {
        advance(db, key, 1).map(Position)
    }

    fn hold(&self, db: &dyn Db, key: DocumentKey) -> Result<()> {
        db.run("SELECT 1 FROM heads WHERE document = $1 FOR UPDATE", &cells![key.0]).map(drop)
    }

    fn drop_before(&self, db: &dyn Db, key: DocumentKey, position: Position) -> Result<()> {
        db.run("DELETE FROM log WHERE document = $1 AND position < $2", &cells![key.0, position.0])
            .map(drop)
    }

    fn purge(&self, db: &dyn Db, key: DocumentKey) -> Result<()> {
        db.run("DELETE FROM heads WHERE document = $1", &cells![key.0])?;
        self.drop_before(db, key, Position(i64::MAX))
    }

    fn tidy(&self, db: &dyn Db) -> Result<()> {
        db.run("DELETE FROM commits WHERE at < now() - interval '30 days'", &[]).map(drop)
    }

    fn heads(&self, db: &dyn Db, keys: &[DocumentKey]) -> Result<Vec<(DocumentKey, Position)>> {
        let sql = "SELECT document, position FROM heads WHERE document = ANY($1)";
        db.rows(sql, &[list(keys.iter().map(|it| it.0))], |row| {
            Ok((DocumentKey(row.next()?), Position(row.next()?)))
        })
    }

    fn follows(&self, last: Position, next: Position) -> bool {
        next.0 == last.0 + 1
    }
}
