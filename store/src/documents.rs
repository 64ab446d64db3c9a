//! The store's interface for documents.

use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use serde::{Deserialize, Serialize};

use crate::{Millis, Receipt, ReceiptKey, Result, Usage};

/// The log, the catalogue and merge bases.
#[async_trait]
pub trait Documents: Send + Sync {
    /// Reads everything that is needed to rebuild a document.
    async fn load(&self, address: &Address) -> Result<Loaded>;

    /// Appends entries of any number of documents in one commit, and returns what became of each.
    async fn append(&self, entries: Arc<[Entry]>) -> Result<Vec<Appended>>;

    /// Records a state that includes every entry up to `through`, so that loading starts there.
    async fn checkpoint(&self, key: DocumentKey, through: Position, state: Bytes) -> Result<()>;

    /// Purges a document, and remembers its id for good.
    async fn delete(&self, key: DocumentKey, receipt: Option<Receipt>) -> Result<()>;

    /// How much of its quota a workspace uses.
    async fn usage(&self, workspace: &str) -> Result<Usage>;

    /// The unexpired receipt under a key.
    async fn receipt(&self, key: &ReceiptKey) -> Result<Option<Receipt>>;

    /// Stores a receipt, unless its key has one.
    async fn keep_receipt(&self, receipt: Receipt) -> Result<()>;

    /// A workspace's documents, most recently changed first. Loads none of them.
    async fn list(&self, workspace: &str) -> Result<Vec<Record>>;

    /// Adds merge bases, with those of their blocks that are not stored yet.
    async fn save_bases(&self, key: DocumentKey, bases: Bases) -> Result<()>;

    /// The unexpired bases that `caller` has in a document, oldest first, with their blocks.
    async fn bases(&self, key: DocumentKey, caller: &str) -> Result<Bases>;

    /// Drops expired bases and receipts, and entries older than `history_since` that a checkpoint covers.
    async fn prune(&self, history_since: Millis) -> Result<()>;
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

/// A place in a document's log. Later entries have larger positions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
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
}

/// Who a document belongs to, and who else was let in.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sharing {
    /// A user id. A document without an owner is open to its whole workspace.
    pub owner: Option<Arc<str>>,
    /// Other users' access.
    pub shares: Vec<Share>,
}

/// One user's access to someone else's document.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Share {
    /// A user id.
    pub user: String,
    /// What they may do.
    pub level: Level,
}

/// What someone may do with a document. Each level includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// Nothing.
    None,
    /// List, read and join.
    View,
    /// Change the content.
    Edit,
    /// Delete and share.
    Owner,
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
}

/// Who made an entry.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Author {
    /// The person, or the person behind the agent.
    pub user: Arc<str>,
    /// The agent's name, if it was one.
    pub agent: Option<Arc<str>>,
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
    /// What a tool did. Editors' updates have none.
    pub operation: Option<Box<Operation>>,
    /// What else changes in the same commit.
    pub effects: Option<Box<Effects>>,
}

/// What a tool's entry keeps beyond its update, since Yjs forgets deleted content.
#[derive(Clone, Debug)]
pub struct Operation {
    /// The tool's name.
    pub name: &'static str,
    /// JSON: what it changed, before and after.
    pub changes: String,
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
    /// Hashes of files that it names.
    pub blobs: Vec<String>,
    /// Whether it names no other files any more.
    pub releases_other_blobs: bool,
    /// How much the workspace may use once the entry is in.
    pub quota: Option<u64>,
    /// The answer to the call that made the entry.
    pub receipt: Option<Receipt>,
}

/// An entry's position, or why it has none.
pub type Appended = std::result::Result<Position, Rejected>;

/// Why an entry was not appended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rejected {
    /// Its document is deleted, or was created by someone else first.
    Gone,
    /// The workspace would be over its quota.
    OverQuota,
    /// Its receipt's key has been used.
    KeyTaken,
}

/// What the store has under an address.
#[derive(Debug)]
pub enum Loaded {
    /// Nothing, ever.
    Unknown,
    /// A document that was deleted.
    Deleted,
    /// A document.
    Found(Record, Log),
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

/// The content hash of a prose block.
pub type BlockHash = [u8; 16];

/// Versions of pages that callers have seen, with each block kept once.
#[derive(Debug, Default)]
pub struct Bases {
    /// The versions.
    pub bases: Vec<Base>,
    /// Blocks as JSON. They are kept for [`Bases::BLOCK_LIFETIME`] from when they are saved.
    pub blocks: Vec<(BlockHash, String)>,
}

impl Bases {
    /// How many bases are kept for one caller and page. Offered ones are counted apart, so that
    /// they never push out what the caller has seen.
    pub const PER_PAGE: usize = 16;
    /// How long a base is kept.
    pub const LIFETIME: Millis = 24 * 60 * 60 * 1000;
    /// Longer than a base's, so that most new bases can rely on blocks that are there.
    pub const BLOCK_LIFETIME: Millis = 2 * Self::LIFETIME;
}

/// A version of a page that a caller has seen.
#[derive(Debug)]
pub struct Base {
    /// Who saw it.
    pub caller: String,
    /// The page's id.
    pub page: String,
    /// How the caller came to know it.
    pub source: BaseSource,
    /// Whether it lacks parts of the page that the caller was never shown.
    pub is_partial: bool,
    /// When.
    pub at: Millis,
    /// Its top-level blocks.
    pub blocks: Vec<BlockHash>,
}

/// How a caller came to know a version of a page.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum BaseSource {
    /// It read the page.
    Read,
    /// It wrote the page.
    Sent,
    /// It was told the revision, and may name it as a base, but has not seen the content.
    Offered,
}
