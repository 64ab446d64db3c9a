//! SQLite: one thread that writes, and connections that read beside it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rusqlite::types::{Assign, ValueRef};
use rusqlite::{Connection, ToSql, TransactionBehavior, params_from_iter};
use tokio::sync::{Semaphore, oneshot};

use super::{Cell, Db, Mode, Row};
use crate::index::texts::{Fts5, WordIndex};
use crate::log::{Journal, LogTables};
use crate::{Result, StoreError, failed};

/// How far the per-document index may trail the log.
const INDEX_EVERY: Duration = Duration::from_secs(1);
const BUSY_TIMEOUT: Duration = Duration::from_secs(2);
const READERS: usize = 4;

type Job = Box<dyn FnOnce(&mut Connection) + Send>;

/// A database file. Other processes may open it too, for credentials and backups.
pub struct Sqlite {
    path: PathBuf,
    writer: mpsc::Sender<Job>,
    idle_readers: Arc<Mutex<Vec<Connection>>>,
    reader_turns: Semaphore,
}

impl Sqlite {
    pub fn open(path: &Path) -> Result<Self> {
        let (connection, (writer, jobs)) = (connect(path)?, mpsc::channel());
        let thread = std::thread::Builder::new().name("sqlite".into());
        thread.spawn(move || run_writer(connection, &jobs)).map_err(failed)?;
        Ok(Self {
            path: path.to_owned(),
            writer,
            idle_readers: Arc::default(),
            reader_turns: Semaphore::new(READERS),
        })
    }

    pub async fn transact<T: Send + 'static>(
        &self,
        mode: Mode,
        work: impl FnOnce(&dyn Db) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        if matches!(mode, Mode::Write | Mode::Bulk) {
            let (reply, answer) = oneshot::channel();
            let job: Job = Box::new(|connection| {
                _ = reply.send(transact(connection, TransactionBehavior::Immediate, work))
            });
            self.writer.send(job).map_err(failed)?;
            return answer.await.map_err(failed)?;
        }
        let _turn = self.reader_turns.acquire().await.map_err(failed)?;
        let (idle, path) = (self.idle_readers.clone(), self.path.clone());
        let read = tokio::task::spawn_blocking(move || {
            let reused = idle.lock().pop();
            let mut connection = reused.map_or_else(|| connect(&path), Ok)?;
            let result = transact(&mut connection, TransactionBehavior::Deferred, work);
            idle.lock().push(connection);
            result
        });
        read.await.map_err(failed)?
    }
}

fn connect(path: &Path) -> Result<Connection> {
    let connection = Connection::open(path)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.set_prepared_statement_cache_capacity(128);
    // FULL syncs the write-ahead log at each commit. macOS needs fullfsync for that to be true.
    connection.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
         PRAGMA journal_size_limit = 67108864;",
    )?;
    Ok(connection)
}

fn transact<T>(
    connection: &mut Connection,
    behavior: TransactionBehavior,
    work: impl FnOnce(&dyn Db) -> Result<T>,
) -> Result<T> {
    let transaction = connection.transaction_with_behavior(behavior)?;
    let result = work(&*transaction)?;
    transaction.commit()?;
    Ok(result)
}

fn run_writer(mut connection: Connection, jobs: &mpsc::Receiver<Job>) {
    let mut indexed = Instant::now();
    loop {
        match jobs.recv_timeout(INDEX_EVERY) {
            Ok(job) => job(&mut connection),
            Err(mpsc::RecvTimeoutError::Timeout) => {}
            Err(mpsc::RecvTimeoutError::Disconnected) => return,
        }
        if indexed.elapsed() >= INDEX_EVERY {
            if let Err(error) =
                transact(&mut connection, TransactionBehavior::Deferred, Journal::index)
            {
                tracing::debug!(%error, "indexing the log will be tried again");
            }
            indexed = Instant::now();
        }
    }
}

/// SQLite numbers `$n` by first appearance, and `?n` as it is written.
fn prepare<'a>(connection: &'a Connection, sql: &str) -> Result<rusqlite::CachedStatement<'a>> {
    Ok(connection.prepare_cached(&sql.replace('$', "?"))?)
}

impl Db for Connection {
    fn each(
        &self,
        sql: &str,
        params: &[Cell<'_>],
        visit: &mut dyn FnMut(Row) -> Result<()>,
    ) -> Result<()> {
        let mut statement = prepare(self, sql)?;
        let (columns, mut rows) =
            (statement.column_count(), statement.query(params_from_iter(params))?);
        while let Some(row) = rows.next()? {
            let cell = |at| match row.get_ref(at)? {
                ValueRef::Null => Ok(Cell::Null),
                ValueRef::Integer(number) => Ok(Cell::Int(number)),
                ValueRef::Blob(bytes) => Ok(Cell::Blob(bytes.to_vec().into())),
                other => Ok(Cell::Text(other.as_str().map_err(failed)?.to_owned().into())),
            };
            visit(Row((0..columns).map(cell).collect::<Result<Vec<_>>>()?.into_iter()))?;
        }
        Ok(())
    }

    fn run(&self, sql: &str, params: &[Cell<'_>]) -> Result<usize> {
        Ok(prepare(self, sql)?.execute(params_from_iter(params))?)
    }

    fn script(&self, sql: &str) -> Result<()> {
        Ok(self.execute_batch(sql)?)
    }

    /// There is only ever one writer.
    fn lock(&self, _: &str) -> Result<()> {
        Ok(())
    }

    fn log(&self) -> &dyn LogTables {
        &Journal
    }

    fn words(&self) -> &dyn WordIndex {
        &Fts5
    }
}

impl ToSql for Cell<'_> {
    fn to_sql(&self, place: Assign) -> rusqlite::Result<()> {
        let value = match self {
            Self::Null => ValueRef::Null,
            Self::Int(number) => ValueRef::Integer(*number),
            Self::Text(text) => ValueRef::Text(text.as_bytes()),
            Self::Blob(bytes) => ValueRef::Blob(bytes),
            Self::List(_) => return Err(rusqlite::Error::InvalidQuery),
        };
        value.to_sql(place)
    }
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        failed(error)
    }
}
