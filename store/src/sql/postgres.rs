//! PostgreSQL: a pool whose connections live on a thread of their own.

use std::cell::Cell as Flag;
use std::error::Error;
use std::time::Duration;

use bytes::BytesMut;
use deadpool_postgres::{Manager, Object, Pool, PoolError};
use futures_util::TryStreamExt;
use tokio::runtime::{Builder, Handle, Runtime};
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres::types::{FromSql, IsNull, ToSql, Type, to_sql_checked};
use tokio_postgres::{Config, NoTls};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::{Cell, Db, Mode, Row, cells};
use crate::index::texts::{TsVector, WordIndex};
use crate::log::{LogTables, Sequences};
use crate::{Result, StoreError, failed};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// Longer than the server's own limit on a statement, so it is met only when the server is silent.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(12);

/// A pod that is paused in a transaction loses it, and its locks, after two seconds.
const SESSION: &str =
    "-c synchronous_commit=on -c statement_timeout=10s -c idle_in_transaction_session_timeout=2s";
const UNHURRIED: &str =
    "SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0";

pub struct Postgres {
    pool: Pool,
    handle: Handle,
    runtime: Option<Runtime>,
    log: Sequences,
}

impl Postgres {
    pub fn open(url: &str, connections: usize) -> Result<Self> {
        let config = configure(url)?;
        let manager = if config.get_ssl_mode() == SslMode::Disable {
            Manager::new(config, NoTls)
        } else {
            let (tls, _) = MakeRustlsConnect::with_native_certs()
                .map_err(|_| failed("there are no root certificates"))?;
            Manager::new(config, tls)
        };
        let pool = Pool::builder(manager)
            .max_size(connections)
            .runtime(deadpool_postgres::Runtime::Tokio1);
        let pool = pool
            .create_timeout(Some(CONNECT_TIMEOUT))
            .wait_timeout(Some(ANSWER_TIMEOUT))
            .build()
            .map_err(failed)?;
        let runtime = Builder::new_multi_thread()
            .worker_threads(1)
            .thread_name("postgres")
            .enable_all()
            .build()
            .map_err(failed)?;
        Ok(Self {
            pool,
            handle: runtime.handle().clone(),
            runtime: Some(runtime),
            log: Sequences::default(),
        })
    }

    pub async fn transact<T: Send + 'static>(
        &self,
        mode: Mode,
        work: impl FnOnce(&dyn Db) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (pool, handle, log) = (self.pool.clone(), self.handle.clone(), self.log);
        let running = self.handle.spawn(async move {
            let client = pool.get().await.map_err(|error| match error {
                PoolError::Backend(error) => error.into(),
                other => failed(other),
            })?;
            let connection = Connection { client, handle, log, mode, is_broken: Flag::new(false) };
            tokio::task::spawn_blocking(move || connection.transact(work)).await.map_err(failed)?
        });
        running.await.map_err(failed)?
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

/// TLS, with the certificate checked, unless the server is on this machine or the URL turns it off.
fn configure(url: &str) -> Result<Config> {
    let url = url
        .replace("sslmode=verify-full", "sslmode=require")
        .replace("sslmode=verify-ca", "sslmode=require");
    let mut config: Config = url.parse()?;
    let is_local = |host: &Host| match host {
        Host::Tcp(name) => {
            name == "localhost" || name.parse().is_ok_and(|it: std::net::IpAddr| it.is_loopback())
        }
        Host::Unix(_) => true,
    };
    if config.get_ssl_mode() == SslMode::Prefer {
        config.ssl_mode(if config.get_hosts().iter().all(is_local) {
            SslMode::Disable
        } else {
            SslMode::Require
        });
    }
    let options = format!("{} {SESSION}", config.get_options().unwrap_or_default());
    config.options(options).application_name("remora");
    Ok(config)
}

struct Connection {
    client: Object,
    handle: Handle,
    log: Sequences,
    mode: Mode,
    /// Whether nobody knows what state it is in.
    is_broken: Flag<bool>,
}

impl Connection {
    fn transact<T>(self, work: impl FnOnce(&dyn Db) -> Result<T>) -> Result<T> {
        let begin = match self.mode {
            Mode::Read => None,
            Mode::Write => Some("BEGIN".into()),
            Mode::Snapshot => Some(format!("BEGIN ISOLATION LEVEL REPEATABLE READ; {UNHURRIED}")),
            Mode::Bulk => Some(format!("BEGIN; {UNHURRIED}")),
        };
        let result = match begin {
            None => work(&self),
            Some(begin) => self
                .script(&begin)
                .and_then(|()| work(&self))
                .and_then(|it| self.script("COMMIT").map(|()| it)),
        };
        if self.is_broken.get() || (result.is_err() && self.script("ROLLBACK").is_err()) {
            drop(Object::take(self.client));
        }
        result
    }

    fn wait<T>(
        &self,
        answer: impl Future<Output = std::result::Result<T, tokio_postgres::Error>>,
    ) -> Result<T> {
        let limit = if matches!(self.mode, Mode::Read | Mode::Write) {
            ANSWER_TIMEOUT
        } else {
            Duration::MAX
        };
        let answer = self.handle.block_on(async { tokio::time::timeout(limit, answer).await });
        self.is_broken.update(|it| it || answer.is_err());
        Ok(answer.map_err(|_| failed("PostgreSQL did not answer in time"))??)
    }
}

impl Db for Connection {
    fn each(
        &self,
        sql: &str,
        params: &[Cell<'_>],
        visit: &mut dyn FnMut(Row) -> Result<()>,
    ) -> Result<()> {
        let rows = self.wait(async {
            self.client.query_raw(&self.client.prepare_cached(sql).await?, params).await
        })?;
        let mut rows = Box::pin(rows);
        while let Some(row) = self.wait(rows.try_next())? {
            let cells: std::result::Result<Vec<_>, _> =
                (0..row.len()).map(|at| row.try_get(at)).collect();
            visit(Row(cells?.into_iter()))?;
        }
        Ok(())
    }

    fn run(&self, sql: &str, params: &[Cell<'_>]) -> Result<usize> {
        Ok(self.wait(async {
            self.client.execute_raw(&self.client.prepare_cached(sql).await?, params).await
        })? as usize)
    }

    fn script(&self, sql: &str) -> Result<()> {
        self.wait(self.client.batch_execute(sql))
    }

    fn lock(&self, name: &str) -> Result<()> {
        self.run("SELECT pg_advisory_xact_lock(hashtextextended($1, 0))", &cells![name]).map(drop)
    }

    fn log(&self) -> &dyn LogTables {
        &self.log
    }

    fn words(&self) -> &dyn WordIndex {
        &TsVector
    }
}

type Encoded<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

impl ToSql for Cell<'_> {
    fn to_sql(&self, kind: &Type, out: &mut BytesMut) -> Encoded<IsNull> {
        match self {
            Self::Null => Ok(IsNull::Yes),
            Self::Int(number) => number.to_sql_checked(kind, out),
            Self::Text(text) => text.to_sql_checked(kind, out),
            Self::Blob(bytes) => bytes.to_sql_checked(kind, out),
            Self::List(cells) => cells.to_sql_checked(kind, out),
        }
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

impl FromSql<'_> for Cell<'static> {
    fn from_sql(kind: &Type, raw: &[u8]) -> Encoded<Self> {
        Ok(match *kind {
            Type::BOOL => bool::from_sql(kind, raw)?.into(),
            Type::INT4 => Self::Int(i32::from_sql(kind, raw)?.into()),
            Type::INT8 => Self::Int(i64::from_sql(kind, raw)?),
            Type::BYTEA => Self::Blob(raw.to_vec().into()),
            _ => Self::Text(String::from_sql(kind, raw)?.into()),
        })
    }

    fn from_sql_null(_: &Type) -> Encoded<Self> {
        Ok(Self::Null)
    }

    fn accepts(_: &Type) -> bool {
        true
    }
}

impl From<tokio_postgres::Error> for StoreError {
    /// Without the server's details, which can quote a row.
    fn from(error: tokio_postgres::Error) -> Self {
        match (error.as_db_error(), error.source()) {
            (Some(error), _) => failed(error.message()),
            (None, Some(cause)) => failed(format!("{error}: {cause}")),
            (None, None) => failed(error),
        }
    }
}
