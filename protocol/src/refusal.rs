//! How the relay says no: a code for programs, and one sentence for whoever reads it.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Why a tool call or a socket was refused. Displays as `ERR_…`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE", prefix = "ERR_")]
#[expect(missing_docs, reason = "each code is explained in docs/errors.md")]
pub enum Code {
    AdminForbidden,
    AnchorAmbiguous,
    AnchorEmpty,
    AnchorNotFound,
    AnchorRange,
    #[strum(serialize = "BAD_BASE64")]
    BadBase64,
    BadBlobRef,
    BadFileName,
    BadSource,
    BadUrl,
    BaseUnknown,
    BlockNotFound,
    CellAttr,
    CellRange,
    ChangeLimit,
    CommentNotFound,
    CursorStale,
    Deleted,
    DeleteForbidden,
    DocTooLarge,
    EditForbidden,
    EditorLimit,
    FetchFailed,
    FileNotFound,
    FileTooLarge,
    FileTooLargeForInline,
    HistoryNotFound,
    IdAmbiguous,
    IdAnchorMismatch,
    IdempotencyConflict,
    IdIndexMismatch,
    IdNotFound,
    IngestNotConfigured,
    InsertEmpty,
    Internal,
    InvalidArguments,
    LastPage,
    LocalReadOnly,
    Malformed,
    MergeConflict,
    MergePartialSpan,
    MergeSingleCell,
    MessageTooLarge,
    MoveCrossContext,
    MoveIntoSelf,
    MoveSelf,
    NotAuthenticated,
    PageNotFound,
    ProseTooLarge,
    QuotaExceeded,
    RateLimit,
    ReferenceCited,
    ReferenceNotFound,
    Restarting,
    ShapeNotFound,
    SkillNotFound,
    SplitNotMerged,
    StaleWrite,
    StorageQuota,
    StoreUnavailable,
    SuggestionDecided,
    SuggestionNotFound,
    TableAmbiguous,
    TableHasMerges,
    TableIndex,
    TableLastColumn,
    TableLastRow,
    TableNotFound,
    TargetMissing,
    TargetNotInTable,
    TextAmbiguous,
    TextNotFound,
    TooMany,
    TooSlow,
    UnknownDoc,
    UnknownTool,
    UnknownUser,
    UrlNotAllowed,
    ViewForbidden,
    WorkspaceConnectionLimit,
}

impl Code {
    /// Whether the fault is the relay's, and likely to be over soon.
    pub fn is_passing(self) -> bool {
        matches!(self, Self::Restarting | Self::StoreUnavailable)
    }

    /// Whether the fault is in the request itself, and not in a race, a rate or another machine.
    pub fn is_about_the_request(self) -> bool {
        use Code::*;
        !self.is_passing()
            && !matches!(
                self,
                MergeConflict
                    | StaleWrite
                    | IdempotencyConflict
                    | RateLimit
                    | ChangeLimit
                    | FetchFailed
                    | Internal
            )
    }

    /// The WebSocket close code. y-websocket stops reconnecting after 4400 to 4499, so those are
    /// kept for what a second try cannot cure.
    pub fn close_code(self) -> u16 {
        match self {
            Self::Restarting => 1012,
            Self::Internal => 1011,
            // A client that renews its token on reconnecting must get the chance.
            Self::NotAuthenticated | Self::StoreUnavailable | Self::TooSlow => 1013,
            _ => 4000 + self.http_status(),
        }
    }

    /// The status with which an upgrade or a transfer is refused.
    pub fn http_status(self) -> u16 {
        match self {
            Self::NotAuthenticated => 401,
            Self::ViewForbidden
            | Self::EditForbidden
            | Self::DeleteForbidden
            | Self::AdminForbidden
            | Self::LocalReadOnly => 403,
            Self::MergeConflict
            | Self::StaleWrite
            | Self::IdempotencyConflict
            | Self::SuggestionDecided => 409,
            Self::UnknownDoc
            | Self::FileNotFound
            | Self::UnknownTool
            | Self::CommentNotFound
            | Self::HistoryNotFound
            | Self::SuggestionNotFound => 404,
            Self::RateLimit
            | Self::ChangeLimit
            | Self::EditorLimit
            | Self::WorkspaceConnectionLimit => 429,
            Self::QuotaExceeded => 507,
            Self::Deleted => 410,
            Self::MessageTooLarge | Self::FileTooLarge => 413,
            Self::Internal => 500,
            Self::Restarting | Self::StoreUnavailable => 503,
            _ => 400,
        }
    }
}

/// An error that a caller may be shown. Its `Display` says what happened and what to do next.
pub trait Coded: fmt::Display {
    /// The code that programs match on.
    fn code(&self) -> Code;
}

/// Any [`Coded`] error, reduced to what is sent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Refusal {
    /// For programs.
    pub code: Code,
    /// For people and agents.
    pub message: String,
}

impl Refusal {
    /// A refusal that needs no error type of its own.
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }

    /// Arguments that do not fit the operation.
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(Code::InvalidArguments, message)
    }

    /// The same, about one part of a call.
    pub fn within(self, part: impl fmt::Display) -> Self {
        Self { message: format!("{part}: {}", self.message), ..self }
    }
}

impl<E: Coded> From<E> for Refusal {
    fn from(error: E) -> Self {
        Self::new(error.code(), error.to_string())
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.code {
            // Scripts written for DocuShark match on these words.
            Code::InvalidArguments => write!(f, "Invalid arguments: {}", self.message),
            code => write!(f, "{code}: {}", self.message),
        }
    }
}

impl std::error::Error for Refusal {}
