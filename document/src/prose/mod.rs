//! Prose as immutable trees, and the way from an agent's text to a change in the Y.Doc:
//!
//! ```text
//! text -> Format::parse -> Rewrite::apply (lift, ids, merge) -> Edit::set_prose (diff) -> Y.Doc
//! ```
//!
//! Every tree that the relay builds obeys the [`schema`], because an editor deletes what does not.
//! Trees read from the Y.Doc may hold anything, and what we do not know is carried along.

pub(crate) mod align;
mod attrs;
mod basis;
pub(crate) mod block_ids;
pub mod blocks;
mod error;
pub mod excerpt;
pub(crate) mod fit;
mod format;
pub(crate) mod html;
pub(crate) mod locate;
pub(crate) mod map;
mod markdown;
pub(crate) mod merge;
mod node;
pub mod outline;
mod page;
mod replace;
mod rewrite;
pub mod schema;
pub mod table;
mod tally;
mod words;
pub(crate) mod ydoc;

pub(crate) use align::{changed_runs, equal_ends};
pub use attrs::Attrs;
pub use basis::Basis;
pub use error::ProseError;
pub use format::{Content, Format, MAX_CONTENT_BYTES};
pub use locate::{Selector, Target};
pub use markdown::source;
pub use merge::{Conflict, merge};
pub use node::{Block, Inline, Node};
pub use page::{Page, Revision};
pub use replace::replace;
pub use rewrite::{Belief, Removed, Rewrite, Rewritten};
pub use schema::Kind;
pub use tally::Tally;
