//! Who is asking, and why a document turns them away.

use std::sync::Arc;

use remora_protocol::{Code, Coded};
use remora_store::{Author, Folder, Level, Sharing};

/// An authenticated caller, as far as a document cares.
pub trait Principal: Send + Sync {
    /// The user id.
    fn user(&self) -> &Arc<str>;
    /// The name under which its calls are recorded, unless it is a person at an editor.
    fn agent(&self) -> Option<&Arc<str>>;
    /// What it may do with a document that is shared like this.
    fn level(&self, sharing: &Sharing) -> Level;
    /// Where the documents that it creates go, if it may create any.
    fn new_folder(&self) -> Option<Folder>;
    /// How far its tool calls may make things grow.
    fn limits(&self) -> Limits;

    /// How what it does is signed.
    fn author(&self) -> Author {
        Author { user: self.user().clone(), agent: self.agent().cloned() }
    }
}

/// Limits on storage, in bytes. They refuse tool calls and uploads, and never typing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Limits {
    /// For the whole workspace.
    pub quota: Option<u64>,
    /// For one document.
    pub document: Option<u64>,
}

/// What a caller wants of a document.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// It must exist, and the caller must have this level.
    Existing(Level),
    /// The same, or else the caller's first change creates it.
    Creatable(Level),
}

/// Why a document cannot be used. All but the last four are final.
#[derive(Clone, Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
pub enum Denied {
    #[error("The document {0:?} was not found; call list_documents for the current ids.")]
    Unknown(Arc<str>),
    #[error("The document {0:?} was not found, because it has been deleted.")]
    Deleted(Arc<str>),
    #[error("You may not open this document; ask its owner to share it with you.")]
    MayNotView,
    #[error("You may not change this document; ask its owner for edit access.")]
    MayNotEdit,
    #[error(
        "You may only comment and suggest here; write prose with suggest: true, for a person to accept."
    )]
    MayOnlySuggest,
    #[error(
        "That is a local document, which can only be read here; change it in the app that has it."
    )]
    Local,
    #[error("The suggestion has been decided already; list_suggestions shows how.")]
    Decided,
    #[error("Only the document's owner, or an owner of the workspace, may do this.")]
    NotOwner,
    #[error("The workspace's storage quota is exceeded; delete something, or ask for more room.")]
    OverQuota,
    #[error("The document would have {0} bytes, and may have {1}; put the rest in another one.")]
    TooLarge(u64, u64),
    #[error("A call with this idempotencyKey is still running; send it again in a second.")]
    KeyInUse,
    #[error("Storage is not answering; try again in a moment.")]
    Unavailable,
    #[error("The document is being reloaded; try again.")]
    Restarting,
    #[error(
        "The call was cut short and may have landed, or land yet; read the document before you repeat it."
    )]
    Interrupted,
}

impl Denied {
    /// Refuses a caller whose `level` is below `needed`.
    pub fn unless(level: Level, needed: Level) -> Result<Level, Self> {
        match needed {
            _ if level >= needed => Ok(level),
            Level::Owner => Err(Self::NotOwner),
            Level::Edit if level == Level::Suggest => Err(Self::MayOnlySuggest),
            Level::Edit | Level::Suggest => Err(Self::MayNotEdit),
            Level::View | Level::None => Err(Self::MayNotView),
        }
    }

    /// Logs what the store said, which callers are not shown.
    pub fn from_store(error: impl std::fmt::Display) -> Self {
        tracing::error!(%error, "storage failed");
        Self::Unavailable
    }
}

impl Coded for Denied {
    fn code(&self) -> Code {
        match self {
            Self::Unknown(_) => Code::UnknownDoc,
            Self::Deleted(_) => Code::Deleted,
            Self::MayNotView => Code::ViewForbidden,
            Self::Local => Code::LocalReadOnly,
            Self::Decided => Code::SuggestionDecided,
            Self::MayNotEdit | Self::MayOnlySuggest => Code::EditForbidden,
            Self::NotOwner => Code::DeleteForbidden,
            Self::Unavailable | Self::Interrupted => Code::StoreUnavailable,
            Self::OverQuota => Code::StorageQuota,
            Self::TooLarge(..) => Code::DocTooLarge,
            Self::KeyInUse => Code::IdempotencyConflict,
            Self::Restarting => Code::Restarting,
        }
    }
}
