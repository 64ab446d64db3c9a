//! The log as history. Old entries are folded and not dropped, since a checkpoint has forgotten what
//! was deleted before it: only the log from its start can rebuild a moment in between.

use bytes::Bytes;

use crate::sql::{Db, Row, cells};
use crate::tables::BULK_ROWS;
use crate::{Author, Database, DocumentKey, Fold, Millis, PastEntry, Position, Result, failed};

/// How many entries one transaction folds.
const MOST_FOLDED: usize = 20 * BULK_ROWS;

/// The entries after a position. `update` is the column to take each one's from.
pub fn read(
    db: &dyn Db,
    key: DocumentKey,
    after: Position,
    update: &str,
) -> Result<Vec<PastEntry>> {
    let sql = db.log().entries(&format!("position, author, agent, at, operation, {update}"));
    db.rows(&sql, &cells![key.0, after.0], |row| {
        let (position, author) = (Position(row.next()?), Author::read(row)?);
        let (at, operation, update) = (row.next()?, row.next()?, row.next::<Option<_>>()?);
        Ok(PastEntry { position, author, at, operation, update: update.unwrap_or_default() })
    })
}

impl Database {
    pub(crate) async fn fold_history(&self, since: Millis, fold: Fold) -> Result<()> {
        let sql = "SELECT document, through FROM checkpoints JOIN documents ON key = document WHERE created_at < $1";
        let covered = |row: &mut Row| Ok((DocumentKey(row.next()?), Position(row.next()?)));
        for (key, through) in self.read(move |db| db.rows(sql, &cells![since], covered)).await? {
            while let (Some(last), updates) =
                self.read(move |db| aged(db, key, through, since)).await?
            {
                let Some(folded) =
                    tokio::task::spawn_blocking(move || fold(updates)).await.map_err(failed)?
                else {
                    tracing::error!(
                        key = key.0,
                        "a document's old entries cannot be folded, and are kept"
                    );
                    break;
                };
                self.write(move |db| {
                    db.log().drop_before(db, key, last)?;
                    let sql = "UPDATE log SET yjs = $3, author = '', agent = NULL, operation = NULL
                               WHERE document = $1 AND position = $2";
                    db.run(sql, &cells![key.0, last.0, &folded[..]])
                })
                .await?;
            }
        }
        Ok(())
    }
}

/// The old entries at the start of a log, and the last one's position if there are several.
fn aged(
    db: &dyn Db,
    key: DocumentKey,
    through: Position,
    since: Millis,
) -> Result<(Option<Position>, Vec<Bytes>)> {
    let start =
        |columns: &str, count: usize| format!("{} LIMIT {count}", db.log().entries(columns));
    let is_old = |row: &mut Row| {
        let (position, at) = (Position(row.next()?), row.next::<Millis>()?);
        Ok((position <= through && at < since).then_some(position))
    };
    // Most documents have nothing to fold, and their first entry is large.
    if db.rows(&start("position, at", 2), &cells![key.0, 0_i64], is_old)?.iter().flatten().count()
        < 2
    {
        return Ok(Default::default());
    }
    let entries =
        db.rows(&start("position, at, yjs", MOST_FOLDED), &cells![key.0, 0_i64], |row| {
            Ok(is_old(row)?.zip(Some(row.next()?)))
        })?;
    let (positions, updates): (Vec<_>, Vec<Bytes>) =
        entries.into_iter().map_while(|entry| entry).unzip();
    Ok((positions.last().copied().filter(|_| positions.len() > 1), updates))
}
