//! A registry whose database a test can lock or break, and editors without sockets.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use actix_http::ws::Parser;
use bytes::{Bytes, BytesMut};
use remora_actors::{
    Document, Job, Limits, Membership, Need, Peer, Principal, Registry, Request, Settings,
};
use remora_document::prose::{Content, Format};
use remora_protocol::guard::Update;
use remora_protocol::{Code, Dialect, DocumentMessage, Incoming, Refusal};
use remora_store::{Address, Database, Folder, Level, Sharing};
use rusqlite::Connection;
use tempfile::TempDir;
use yrs::updates::decoder::Decode;
use yrs::{Doc, GetString, StateVector, Text, Transact};

pub const OPEN: Need = Need::Creatable(Level::Edit);

pub async fn until(is_true: impl Fn() -> bool) {
    let waiting = async {
        while !is_true() {
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(30), waiting).await.unwrap();
}

struct Owner(Arc<str>);

impl Principal for Owner {
    fn user(&self) -> &Arc<str> {
        &self.0
    }

    fn agent(&self) -> Option<&Arc<str>> {
        None
    }

    fn level(&self, _: &Sharing) -> Level {
        Level::Owner
    }

    fn new_folder(&self) -> Option<Folder> {
        Some(Folder::default())
    }

    fn limits(&self) -> Limits {
        Limits::default()
    }
}

pub fn owner() -> Arc<dyn Principal> {
    Arc::new(Owner("ana".into()))
}

pub struct Relay {
    pub registry: Registry,
    /// A second connection to the registry's database.
    database: Connection,
    _directory: TempDir,
}

impl Relay {
    /// A relay that unloads whatever it can, as soon as it can.
    pub async fn start() -> Self {
        Self::with(Duration::ZERO, usize::MAX).await
    }

    pub async fn with(unload_after: Duration, memory_budget: usize) -> Self {
        let directory = TempDir::new().unwrap();
        let path = directory.path().join("remora.db");
        let settings = Settings { unload_after, memory_budget, history: Duration::from_hours(1) };
        let registry =
            Registry::start(Arc::new(Database::sqlite(&path).await.unwrap()), None, settings)
                .unwrap();
        Self { registry, database: Connection::open(path).unwrap(), _directory: directory }
    }

    pub fn sql(&self, statements: &str) {
        self.database.execute_batch(statements).unwrap();
    }

    pub fn count(&self, table: &str) -> i64 {
        self.database
            .query_row(&format!("SELECT count(*) FROM {table}"), [], |row| row.get(0))
            .unwrap()
    }

    pub fn open(&self, id: &str) -> Document {
        self.registry.open(Address { workspace: "default".into(), id: id.into() }).unwrap()
    }

    pub async fn unloaded(&self) {
        until(|| self.registry.resident() == 0).await;
    }

    /// Joins, and asks for the document without waiting for it.
    pub async fn join(&self, id: &str) -> Result<Editor, Refusal> {
        let screen = Arc::new(Screen::default());
        let membership = self.open(id).join(owner(), OPEN, screen.clone()).await?;
        membership.send(vec![DocumentMessage::Sync(StateVector::default())]).await;
        Ok(Editor { membership, screen })
    }

    /// Sets a page as a tool does, and returns what it said before.
    pub async fn write(&self, id: &str, markdown: &'static str) -> Result<String, Refusal> {
        let job: Job = Box::new(move |session| {
            let before = Format::Markdown.write(&session.edit.prose("p"));
            session.edit.set_prose("p", &Content::parse(markdown, None)?.blocks);
            assert_ne!(markdown, "panic");
            Ok(before.into())
        });
        let request = Request { principal: owner(), need: OPEN, name: "test", job, receipt: None };
        let before = self.open(id).call(request).await?;
        Ok(before.as_str().unwrap().to_owned())
    }
}

/// What an editor has been sent.
#[derive(Default)]
pub struct Screen {
    doc: Doc,
    pub closed: Mutex<Option<Code>>,
}

impl Peer for Screen {
    fn send(&self, frames: Bytes) {
        let mut frames = BytesMut::from(frames);
        while let Some((_, _, payload)) = Parser::parse(&mut frames, false, usize::MAX).unwrap() {
            let message = Incoming::decode(Dialect::YWebsocket, &payload.unwrap().freeze());
            if let Ok(Incoming::Document(DocumentMessage::Update(update))) = message {
                let update = yrs::Update::decode_v1(update.bytes()).unwrap();
                self.doc.transact_mut().apply_update(update).unwrap();
            }
        }
    }

    fn refuse(&self, refusal: &Refusal) {
        panic!("{refusal}");
    }

    fn close(&self, refusal: &Refusal) {
        *self.closed.lock().unwrap() = Some(refusal.code);
    }
}

pub struct Editor {
    membership: Membership,
    pub screen: Arc<Screen>,
}

impl Editor {
    pub async fn type_in(&self, keys: &str) {
        let update = {
            let text = self.screen.doc.get_or_insert_text("text");
            let mut txn = self.screen.doc.transact_mut();
            text.push(&mut txn, keys);
            Update::check(txn.encode_update_v1().into()).unwrap()
        };
        self.membership.send(vec![DocumentMessage::Update(update)]).await;
    }

    pub fn text(&self) -> String {
        let doc = &self.screen.doc;
        doc.get_or_insert_text("text").get_string(&doc.transact())
    }

    pub async fn sees(&self, text: &str) {
        until(|| self.text() == text).await;
    }
}
