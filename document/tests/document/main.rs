//! The document crate, through its public interface.
#![allow(clippy::unwrap_used)]

mod addressing;
mod clipboard;
mod generate;
mod html;
mod markdown;
mod merging;
mod properties;
mod support;
mod ydoc;
