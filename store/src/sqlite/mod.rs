//! The store on SQLite: one thread that writes, and connections that read beside it.

mod bases;
mod blobs;
mod catalogue;
mod credentials;
mod documents;
mod effects;
mod log;
mod receipts;
mod schema;

use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rusqlite::{Connection, TransactionBehavior};
use tokio::sync::{Semaphore, oneshot};

use crate::{Result, StoreError, failed};

/// How far the per-document index may trail the log.
const INDEX_EVERY: Duration = Duration::from_secs(1);
const BUSY_TIMEOUT: Duration = Duration::from_secs(2);
const READERS: usize = 4;

type Job = Box<dyn FnOnce(&mut Connection) + Send>;

/// A SQLite database file. Other processes may open it too, for credentials.
pub struct Sqlite {
    path: PathBuf,
    writer: mpsc::Sender<Job>,
    idle_readers: Arc<Mutex<Vec<Connection>>>,
    reader_turns: Semaphore,
}

impl Sqlite {
    /// Opens or creates the database, and brings its schema up to date.
    pub fn open(path: &Path) -> Result<Self> {
        let mut connection = connect(path)?;
        schema::migrate(&mut connection)?;
        let (writer, jobs) = mpsc::channel();
        std::thread::Builder::new()
            .name("sqlite".into())
            .spawn(move || run_writer(connection, &jobs))
            .map_err(failed)?;
        Ok(Self {
            path: path.to_owned(),
            writer,
            idle_readers: Arc::default(),
            reader_turns: Semaphore::new(READERS),
        })
    }

    async fn write<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T> {
        let (reply, answer) = oneshot::channel();
        let job: Job = Box::new(|connection| {
            _ = reply.send(transact(connection, TransactionBehavior::Immediate, work));
        });
        self.writer.send(job).map_err(failed)?;
        answer.await.map_err(failed)?
    }

    async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T> {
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
    connection.set_prepared_statement_cache_capacity(64);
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
    work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
) -> Result<T> {
    let transaction = connection.transaction_with_behavior(behavior)?;
    let result = work(&transaction)?;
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
            if let Err(error) = transact(&mut connection, TransactionBehavior::Deferred, log::index)
            {
                tracing::debug!(%error, "indexing the log will be tried again");
            }
            indexed = Instant::now();
        }
    }
}

/// One-line forms of the two things that every query does.
trait Queries {
    fn run(&self, sql: &str, params: impl rusqlite::Params) -> rusqlite::Result<usize>;

    fn rows<T>(
        &self,
        sql: &str,
        params: impl rusqlite::Params,
        read: impl FnMut(&rusqlite::Row<'_>) -> rusqlite::Result<T>,
    ) -> rusqlite::Result<Vec<T>>;
}

impl Queries for Connection {
    fn run(&self, sql: &str, params: impl rusqlite::Params) -> rusqlite::Result<usize> {
        self.prepare_cached(sql)?.execute(params)
    }

    fn rows<T>(
        &self,
        sql: &str,
        params: impl rusqlite::Params,
        read: impl FnMut(&rusqlite::Row<'_>) -> rusqlite::Result<T>,
    ) -> rusqlite::Result<Vec<T>> {
        self.prepare_cached(sql)?.query_map(params, read)?.collect()
    }
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        failed(error)
    }
}
