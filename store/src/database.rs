//! A database of either kind, with its schema up to date. A released migration never changes.

use std::path::Path;

use crate::sql::postgres::Postgres;
use crate::sql::sqlite::Sqlite;
use crate::sql::{Db, Mode, cells};
use crate::{Result, StoreError};

macro_rules! migration {
    ($number:literal) => {
        [
            include_str!(concat!("migrations/", $number, ".sql")),
            include_str!(concat!("migrations/", $number, ".sqlite.sql")),
            include_str!(concat!("migrations/", $number, ".postgres.sql")),
        ]
    };
}

/// For each version: what both have, in SQLite's types, and then what only SQLite or PostgreSQL has.
const MIGRATIONS: &[[&str; 3]] = &[migration!("001"), migration!("002")];

const POSTGRES_TYPES: [(&str, &str); 4] =
    [("INTEGER", "BIGINT"), ("BLOB", "BYTEA"), (", WITHOUT ROWID", ""), (" STRICT", "")];

/// SQLite for one process, or PostgreSQL for any number.
pub struct Database(Engine);

enum Engine {
    Sqlite(Sqlite),
    Postgres(Postgres),
}

impl Database {
    /// Opens or creates a file.
    pub async fn sqlite(path: &Path) -> Result<Self> {
        Self(Engine::Sqlite(Sqlite::open(path)?)).migrated().await
    }

    /// Connects, with a pool of this many connections.
    pub async fn postgres(url: &str, connections: usize) -> Result<Self> {
        Self(Engine::Postgres(Postgres::open(url, connections)?)).migrated().await
    }

    pub(crate) fn is_postgres(&self) -> bool {
        matches!(self.0, Engine::Postgres(_))
    }

    pub(crate) async fn transact<T: Send + 'static>(
        &self,
        mode: Mode,
        work: impl FnOnce(&dyn Db) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        match &self.0 {
            Engine::Sqlite(sqlite) => sqlite.transact(mode, work).await,
            Engine::Postgres(postgres) => postgres.transact(mode, work).await,
        }
    }

    pub(crate) async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&dyn Db) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.transact(Mode::Read, work).await
    }

    pub(crate) async fn write<T: Send + 'static>(
        &self,
        work: impl FnOnce(&dyn Db) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.transact(Mode::Write, work).await
    }

    async fn migrated(self) -> Result<Self> {
        let is_postgres = self.is_postgres();
        self.transact(Mode::Bulk, move |db| migrate(db, is_postgres)).await.map(|()| self)
    }
}

fn migrate(db: &dyn Db, is_postgres: bool) -> Result<()> {
    db.lock("migrations")?;
    db.script("CREATE TABLE IF NOT EXISTS migrations (version BIGINT PRIMARY KEY)")?;
    let found = db.value("SELECT coalesce(max(version), 0) FROM migrations", &[])?.unwrap_or(0);
    let known = MIGRATIONS.len() as u32;
    if found > known {
        return Err(StoreError::NewerSchema { found, known });
    }
    for (version, [shared, sqlite, postgres]) in (1u32..).zip(MIGRATIONS).skip(found as usize) {
        let translated = || {
            POSTGRES_TYPES.iter().fold(shared.to_string(), |sql, (from, to)| sql.replace(from, to))
        };
        db.script(&if is_postgres {
            translated() + postgres
        } else {
            format!("{shared}{sqlite}")
        })?;
        db.run("INSERT INTO migrations VALUES ($1)", &cells![version])?;
    }
    Ok(())
}
