//! A new database of each kind, and entries to put in it.

use std::net::TcpListener;
use std::process::{Child, Command};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use bytes::Bytes;
use remora_store::*;
use tempfile::TempDir;

/// Where a database is, for as long as this lives.
pub struct Place {
    directory: TempDir,
    postgres: Option<(Child, String)>,
}

impl Place {
    pub fn sqlite() -> Self {
        Self { directory: TempDir::new().unwrap(), postgres: None }
    }

    pub async fn postgres() -> Self {
        let (directory, port) = (
            TempDir::new().unwrap(),
            TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port(),
        );
        let mut command =
            Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../scripts/service.sh"));
        let server =
            command.arg("postgres").arg(directory.path()).arg(port.to_string()).spawn().unwrap();
        let url = format!("postgres://remora@127.0.0.1:{port}/postgres");
        let mut place = Self { directory, postgres: Some((server, url.clone())) };
        while tokio_postgres::connect(&url, tokio_postgres::NoTls).await.is_err() {
            assert!(
                place.postgres.as_mut().unwrap().0.try_wait().unwrap().is_none(),
                "PostgreSQL did not start"
            );
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        place
    }

    pub async fn both() -> [Self; 2] {
        [Self::sqlite(), Self::postgres().await]
    }

    pub async fn open(&self) -> Result<Database> {
        match &self.postgres {
            Some((_, url)) => Database::postgres(url, 4).await,
            None => Database::sqlite(&self.directory.path().join("remora.db")).await,
        }
    }

    pub async fn sql(&self, statement: &str) {
        let Some((_, url)) = &self.postgres else {
            return rusqlite::Connection::open(self.directory.path().join("remora.db"))
                .unwrap()
                .execute_batch(statement)
                .unwrap();
        };
        let (client, connection) =
            tokio_postgres::connect(url, tokio_postgres::NoTls).await.unwrap();
        tokio::spawn(connection);
        client.batch_execute(statement).await.unwrap();
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        if let Some((server, _)) = &mut self.postgres {
            _ = Command::new("sh").args(["-c", &format!("kill -QUIT {}", server.id())]).status();
            _ = server.wait();
        }
    }
}

pub fn address(id: &str) -> Address {
    Address { workspace: "default".into(), id: id.into() }
}

pub fn entry(key: i64, update: &'static str) -> Entry {
    let (key, author) = (DocumentKey(key), Author { user: "ana".into(), agent: None });
    Entry {
        key,
        update: update.into(),
        author,
        at: now(),
        touched: Touched::page("p"),
        operation: None,
        effects: None,
    }
}

pub fn with(effects: Effects, entry: Entry) -> Entry {
    Entry { effects: Some(effects.into()), ..entry }
}

pub fn first_entry(key: i64, id: &str) -> Entry {
    let record =
        Record { key: DocumentKey(key), ..Record::new(address(id), Sharing::default(), 0) };
    with(Effects { create: Some(record), ..Effects::default() }, entry(key, "first"))
}

pub fn commit(entries: impl Into<Vec<Entry>>) -> Arc<Commit> {
    static NUMBER: AtomicI64 = AtomicI64::new(1);
    Arc::new(Commit { number: NUMBER.fetch_add(1, Ordering::Relaxed), entries: entries.into() })
}

pub async fn append(store: &Database, entries: impl Into<Vec<Entry>>) -> Vec<Appended> {
    store.append(commit(entries)).await.expect("a commit")
}

pub async fn contents(store: &Database, id: &str) -> Vec<Bytes> {
    contents_after(store, id, Position::default()).await
}

pub async fn contents_after(store: &Database, id: &str, after: Position) -> Vec<Bytes> {
    match store.load(&address(id), after).await {
        Ok(Loaded::Found(_, log)) => log.checkpoint.into_iter().chain(log.updates).collect(),
        other => panic!("{other:?}"),
    }
}

pub fn joined(updates: Vec<Bytes>) -> Option<Bytes> {
    Some(updates.join(&b"+"[..]).into())
}
