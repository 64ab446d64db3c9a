//! Why a prose write is refused. In every case nothing was written.

use remora_protocol::{Code, Coded};

use super::{MAX_CONTENT_BYTES, Revision};

/// Each message names the cause and the next step.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
pub enum ProseError {
    #[error(
        "The content has {0} bytes, and one write takes {MAX_CONTENT_BYTES}; \
         split it over several writes or pages."
    )]
    TooLarge(usize),
    #[error("That would nest blocks over 64 levels deep; put them further out.")]
    TooDeep,
    #[error("Name the block with its id, or with its whole text as the anchor.")]
    TargetMissing,
    #[error("The anchor has no text; give the block's whole text, or name it by id.")]
    AnchorEmpty,
    #[error(
        "No block has exactly the anchor's text{}; an anchor is a block's whole text, \
         without Markdown.",
        .0.as_ref().map(|block| format!(" (the nearest is {block})")).unwrap_or_default()
    )]
    AnchorNotFound(Option<String>),
    #[error("{0} blocks have the anchor's text ({1}); name one by its id.")]
    AnchorAmbiguous(usize, String),
    #[error("No block has the id {0:?}; call get_prose for the current ids.")]
    IdNotFound(String),
    #[error("Several blocks have the id {0:?} ({1}); name one by its text alone, as the anchor.")]
    IdAmbiguous(String, String),
    #[error("The block with that id does not have the anchor's text; it now reads {0}.")]
    IdAnchorMismatch(String),
    #[error("A range must end at or after its start, and both ends must have the same parent.")]
    Range,
    #[error(
        "The page has changed, and its revision is now {0}; \
         read it again and apply your change to what it says now."
    )]
    Stale(Revision),
    #[error(
        "The revision {0:?} is not one that you were given in the last 24 hours; \
         read the page again."
    )]
    BaseUnknown(String),
    #[error(
        "Someone else changed the same words since you read the page, so nothing was written. \
         {blocks} Read the page again and redo your change, or send the same write with \
         baseRevision {current} to replace theirs."
    )]
    Conflict { blocks: String, current: Revision },
}

impl Coded for ProseError {
    fn code(&self) -> Code {
        match self {
            Self::TooLarge(_) | Self::TooDeep => Code::ProseTooLarge,
            Self::TargetMissing => Code::TargetMissing,
            Self::AnchorEmpty => Code::AnchorEmpty,
            Self::AnchorNotFound(_) => Code::AnchorNotFound,
            Self::AnchorAmbiguous(..) => Code::AnchorAmbiguous,
            Self::IdNotFound(_) => Code::IdNotFound,
            Self::IdAmbiguous(..) => Code::IdAmbiguous,
            Self::IdAnchorMismatch(_) => Code::IdAnchorMismatch,
            Self::Range => Code::AnchorRange,
            Self::Stale(_) => Code::StaleWrite,
            Self::BaseUnknown(_) => Code::BaseUnknown,
            Self::Conflict { .. } => Code::MergeConflict,
        }
    }
}
