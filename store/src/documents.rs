//! What is stored of a document: its row in the catalogue, and the entries of its log.

use std::sync::Arc;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use crate::sql::Row;
use crate::{Amendment, Millis, Receipt, Result, Sharing};

/// Makes one update of many, or none if they are damaged.
pub type Fold = fn(Vec<Bytes>) -> Option<Bytes>;

/// An entry, as history shows it.
#[derive(Clone, Debug)]
pub struct PastEntry {
    /// Its place in the log.
    pub position: Position,
    /// Who made it. That of folded entries has no name.
    pub author: Author,
    /// When it was made.
    pub at: Millis,
    /// The tool that made it, if one did.
    pub operation: Option<String>,
    /// A Yjs v1 update.
    pub update: Bytes,
}

/// How callers name a document.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    /// The tenant.
    pub workspace: Arc<str>,
    /// Unique within the workspace.
    pub id: Arc<str>,
}

/// How the store names a document. Chosen at random by whoever creates it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DocumentKey(pub i64);

impl DocumentKey {
    /// The lock that keeps what is saved beside the log from outliving the document.
    pub(crate) fn lock_name(self) -> String {
        format!("document {}", self.0)
    }
}

/// A place in a document's log. Later entries have larger positions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position(pub i64);

/// A document's row in the catalogue.
#[derive(Clone, Debug)]
pub struct Record {
    /// The store's name for it.
    pub key: DocumentKey,
    /// The callers' name for it.
    pub address: Address,
    /// Who may open it.
    pub sharing: Sharing,
    /// What a listing shows.
    pub summary: Summary,
    /// The size of its content, when that was last measured.
    pub bytes: u64,
    /// The time of its latest entry.
    pub modified_at: Millis,
    /// The time of its first.
    pub created_at: Millis,
    /// How often operations have written to it since.
    pub saves: u64,
}

impl Record {
    /// That of a document which is about to be created.
    pub fn new(address: Address, sharing: Sharing, at: Millis) -> Self {
        let (key, summary) = (DocumentKey(fastrand::i64(..)), Summary::default());
        Self { key, address, sharing, summary, bytes: 0, modified_at: at, created_at: at, saves: 0 }
    }

    /// Starts at 1, and rises with every change but typing.
    pub fn version(&self) -> u64 {
        1 + self.saves + self.sharing.changes
    }
}

/// The part of the catalogue that is derived from a document's content.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    /// The title.
    pub name: String,
    /// How many canvas pages it has.
    pub canvas_pages: u32,
    /// How many prose pages it has.
    pub prose_pages: u32,
    /// A JSON object of its tags and the like, or nothing.
    pub details: String,
}

/// Who made an entry.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Author {
    /// The person, or the person behind the agent.
    pub user: Arc<str>,
    /// The agent's name, if it was one.
    pub agent: Option<Arc<str>>,
}

impl Author {
    pub(crate) fn read(row: &mut Row) -> Result<Self> {
        Ok(Self { user: row.next()?, agent: row.next()? })
    }
}

/// What one group commit stores.
#[derive(Debug)]
pub struct Commit {
    /// Rises with each commit of this process.
    pub number: i64,
    /// In order.
    pub entries: Vec<Entry>,
}

/// Which prose page an entry changes, as a hash. The default is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Touched(pub(crate) i64);

impl Touched {
    /// More than one, or nobody knows.
    pub const SEVERAL: Self = Self(-1);

    /// The page with this id.
    pub fn page(id: &str) -> Self {
        Self((xxhash_rust::xxh3::xxh3_64(id.as_bytes()) >> 1) as i64 | 1)
    }

    /// The pages with these ids.
    pub fn of<'a>(ids: impl Iterator<Item = &'a str>) -> Self {
        ids.map(Self::page)
            .reduce(|a, b| if a == b { a } else { Self::SEVERAL })
            .unwrap_or_default()
    }
}

/// What must hold for a tool's entry to be appended.
#[derive(Clone, Debug)]
pub struct Condition {
    /// No other tool's entry comes after this, where the tool's draft ended.
    pub after: Position,
    /// Nor any entry that changes one of these.
    pub unchanged_pages: Vec<Touched>,
    /// If that fails, for how long other processes' tools are to wait for this one's next try.
    pub turn: Option<Millis>,
}

/// One update in a document's log.
#[derive(Clone, Debug)]
pub struct Entry {
    /// Whose log it joins.
    pub key: DocumentKey,
    /// A Yjs v1 update, as it was received. An entry without one has only its effects.
    pub update: Bytes,
    /// Who made it.
    pub author: Author,
    /// When.
    pub at: Millis,
    /// Where.
    pub touched: Touched,
    /// The tool that made it. Editors' updates have none.
    pub operation: Option<&'static str>,
    /// What else changes in the same commit.
    pub effects: Option<Box<Effects>>,
}

/// What rides on an entry. All of it happens, or none of it and no entry either.
#[derive(Clone, Debug, Default)]
pub struct Effects {
    /// The document, if the entry is its first.
    pub create: Option<Record>,
    /// Its new title and page counts.
    pub summary: Option<Summary>,
    /// The new size of its content.
    pub bytes: Option<u64>,
    /// How much its count of saves rises.
    pub saves: u64,
    /// Hashes of files that it names.
    pub blobs: Vec<String>,
    /// Whether it names no other files any more.
    pub releases_other_blobs: bool,
    /// How much the workspace may use once the entry is in.
    pub quota: Option<u64>,
    /// The answer to the call that made the entry.
    pub receipt: Option<Receipt>,
    /// What it decides about a suggestion.
    pub amendment: Option<Amendment>,
    /// What it rests on.
    pub condition: Option<Condition>,
}

/// An entry's position, which one with only effects lacks, or why it was turned down.
pub type Appended = std::result::Result<Option<Position>, Rejected>;

/// Why an entry was not appended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Rejected {
    /// Its document is deleted, or was created by someone else first.
    Gone,
    /// The workspace would be over its quota.
    OverQuota,
    /// Its receipt's key has been used.
    KeyTaken,
    /// Its amendment changes nothing.
    Decided,
    /// Its condition does not hold.
    Raced,
}

/// What the store has under an address.
#[derive(Debug)]
pub enum Loaded {
    /// Nothing, ever.
    Unknown,
    /// A document that was deleted.
    Deleted,
    /// A document.
    Found(Box<Record>, Log),
}

/// The updates that build a document.
#[derive(Debug, Default)]
pub struct Log {
    /// The state to start from.
    pub checkpoint: Option<Bytes>,
    /// The entries after it, in order.
    pub updates: Vec<Bytes>,
    /// The position of the last entry.
    pub head: Position,
}
