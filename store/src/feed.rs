//! The feed: what has happened in a workspace, numbered in the order in which it became visible.

use crate::sql::{Db, Row, cells};
use crate::tables::catalogue;
use crate::{Author, Database, DocumentKey, Millis, Record, Result, now};

/// A number is at least this many times the time at which it was given, so a feed that is built
/// anew, as after a restore, lies beyond every cursor.
const NUMBERS_PER_MILLISECOND: i64 = 1000;

/// One thing that happened to a document.
#[derive(Clone, Debug)]
pub struct News {
    /// When.
    pub at: Millis,
    /// Who did it.
    pub author: Author,
    /// What it was, such as `edited`.
    pub kind: String,
    /// A JSON object with the rest.
    pub json: String,
}

/// A stretch of a feed.
pub struct FeedPage {
    /// Each with its number, and its document as that is now.
    pub news: Vec<(i64, News, Record)>,
    /// The last number that has expired.
    pub expired: i64,
}

impl News {
    /// Something that happens now, and has no details.
    pub fn new(kind: &str, author: Author) -> Self {
        Self { at: now(), author, kind: kind.into(), json: "{}".into() }
    }

    /// A number that comes before all that has happened since this time.
    pub fn number_before(time: Millis) -> i64 {
        time.saturating_mul(NUMBERS_PER_MILLISECOND).saturating_sub(1)
    }
}

impl Database {
    /// A workspace's news after a number, in order.
    pub async fn feed(&self, workspace: &str, after: i64, most: usize) -> Result<FeedPage> {
        let workspace = workspace.to_owned();
        self.read(move |db| {
            let page = "(SELECT number, feed.document AS subject, feed.at AS time, author, agent, kind, json
                         FROM feed WHERE workspace = $1 AND number > $2 ORDER BY number LIMIT $3) AS page
                        CROSS JOIN documents";
            let more = ", number, time, author, agent, kind, json";
            let sql = catalogue::select_from(db, more, page, "key = subject ORDER BY number");
            let news = db.rows(&sql, &cells![&workspace, after, most], |row| {
                let (record, number) = (catalogue::record(row)?, row.next()?);
                let (at, author) = (row.next()?, Author::read(row)?);
                Ok((number, News { at, author, kind: row.next()?, json: row.next()? }, record))
            })?;
            let sql = "SELECT number FROM feed_starts WHERE workspace = $1";
            Ok(FeedPage { news, expired: db.value(sql, &cells![&workspace])?.unwrap_or(0) })
        })
        .await
    }

    /// The number of a workspace's latest news.
    pub async fn feed_end(&self, workspace: &str) -> Result<i64> {
        let workspace = workspace.to_owned();
        self.read(move |db| end(db, &workspace)).await
    }
}

fn end(db: &dyn Db, workspace: &str) -> Result<i64> {
    let sql = "SELECT (SELECT max(number) FROM feed WHERE workspace = $1),
                      (SELECT number FROM feed_starts WHERE workspace = $1)";
    let later = |row: &mut Row| Ok(row.next::<Option<i64>>()?.max(row.next()?));
    Ok(db.rows(sql, &cells![workspace], later)?.pop().flatten().unwrap_or(0))
}

/// The lock makes numbers visible in order, so that no reader passes one by. It must be the last
/// that its transaction takes.
pub fn add(db: &dyn Db, workspace: &str, news: &[(DocumentKey, &News)]) -> Result<()> {
    db.lock(&format!("feed {workspace}"))?;
    let first = 1 + end(db, workspace)?.max(News::number_before(now()));
    let rows = (first..).zip(news).map(|(number, (key, News { at, author, kind, json }))| {
        cells![workspace, number, key.0, *at, &author.user, author.agent.as_ref(), kind, json]
            .into()
    });
    db.in_chunks("INSERT INTO feed VALUES {rows}", &[], &Vec::from_iter(rows), &mut |_| Ok(()))
}

/// Drops some of the news that was numbered before `since`, and returns whether there was any.
pub fn prune(db: &dyn Db, since: Millis) -> Result<bool> {
    let sql = "SELECT workspace, max(number) FROM
               (SELECT workspace, number FROM feed WHERE number <= $1 ORDER BY workspace, number LIMIT 5000) AS old
               GROUP BY workspace";
    let ends = |row: &mut Row| Ok((row.next::<String>()?, row.next::<i64>()?));
    let ends = db.rows(sql, &cells![News::number_before(since)], ends)?;
    for (workspace, number) in &ends {
        let values = cells![workspace, *number];
        db.run("DELETE FROM feed WHERE workspace = $1 AND number <= $2", &values)?;
        let sql = "INSERT INTO feed_starts VALUES ($1, $2)
                   ON CONFLICT (workspace) DO UPDATE SET number = $2 WHERE feed_starts.number < $2";
        db.run(sql, &values)?;
    }
    Ok(!ends.is_empty())
}
