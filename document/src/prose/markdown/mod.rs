//! Markdown in and out.
//!
//! Markdown may hold any HTML, so it is read by rendering it and reading that. It is written so
//! that reading it again gives the same blocks and words, without colours, alignment and ids.

mod inlines;
mod read;
pub mod source;
mod tags;
mod write;

pub use inlines::spell_atom;
pub use read::read;
pub use write::write;
