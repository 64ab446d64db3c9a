//! Prose as immutable trees, and the way from an agent's text to a change in the Y.Doc:
//!
//! ```text
//! text -> Format::parse -> Rewrite::apply (lift, ids, merge) -> Edit::set_prose (diff) -> Y.Doc
//! ```
//!
//! Every tree that the relay builds obeys the [`schema`], because an editor deletes what does not.
//! Trees read from the Y.Doc may hold anything, and what we do not know is carried along.

mod align;
mod attrs;
mod block_ids;
mod error;
mod fit;
mod format;
mod html;
mod locate;
mod markdown;
mod merge;
mod node;
mod page;
mod rewrite;
pub mod schema;
mod table;
mod words;
pub(crate) mod ydoc;

pub(crate) use align::changed_runs;
pub use attrs::Attrs;
pub use error::ProseError;
pub use format::{Content, Format, MAX_CONTENT_BYTES};
pub use locate::{Selector, Target};
pub use merge::{Conflict, merge};
pub use node::{Block, Inline, Node};
pub use page::{Page, Revision};
pub use rewrite::{Basis, Removed, Rewrite, Rewritten};
pub use schema::Kind;
