//! What a document is: a Y.Doc laid out as DocuShark's editor expects it. No I/O and no clock.
//!
//! A [`Replica`] holds the Y.Doc and takes editors' updates. A [`Draft`] is a replica that tools
//! read and change through an [`Edit`]. Prose is handled as immutable trees ([`prose`]), and only
//! the difference between two trees ever touches the Y.Doc.

pub mod anchors;
pub mod blobs;
pub mod canvas;
mod draft;
pub mod export;
pub mod fields;
pub mod files;
mod fixes;
mod footprint;
pub mod history;
pub mod ids;
mod json;
mod labels;
pub mod links;
pub mod manuscript;
pub mod metadata;
mod ordered;
pub mod pages;
pub mod portable;
pub mod prose;
pub mod queries;
pub mod references;
mod removals;
mod replica;
pub mod search;

pub use yrs::ReadTxn;

pub use draft::{Draft, Edit, Edited, Traces};
pub use fixes::{Action, Fix, Fixes};
pub use footprint::Footprint;
pub use replica::{Applied, ApplyError, Replica};
