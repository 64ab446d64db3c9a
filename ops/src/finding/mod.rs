//! Finding documents, what has happened to them, and what is broken in them.

mod feed;
mod filter;
mod links;
mod listing;
mod query_blocks;
mod search;
mod select;

use remora_protocol::Refusal;

pub use feed::GetChanges;
pub use filter::Filter;
pub use links::{CheckLinks, Destination};
pub use listing::{ListDocuments, QueryDocuments};
pub use query_blocks::{QueryBlock, answer_blocks, results_of};
pub use search::{FetchSource, Search, SearchSources, Seeker};

/// How many results a caller gets.
pub fn limit(asked: Option<usize>, usual: usize, most: usize) -> Result<usize, Refusal> {
    let limit = Some(asked.unwrap_or(usual)).filter(|it| (1..=most).contains(it));
    limit.ok_or_else(|| Refusal::invalid(format!("limit: give 1 to {most}.")))
}

pub fn bad_cursor() -> Refusal {
    Refusal::invalid("that is not a cursor of this tool; give the one from its last result.")
}

/// A cursor is a number behind a letter, so that no client rounds it.
pub fn cursor(number: impl std::fmt::Display) -> String {
    format!("c{number}")
}

pub fn cursor_number<T: std::str::FromStr>(cursor: &str) -> Result<T, Refusal> {
    cursor.trim().strip_prefix('c').and_then(|it| it.parse().ok()).ok_or_else(bad_cursor)
}
