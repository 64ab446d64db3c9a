//! Folders on disk: a DocuShark data directory to take over, and Markdown files to keep in step.

pub mod docushark;
pub mod markdown;
