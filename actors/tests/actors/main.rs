//! Documents on a real SQLite file, while it stalls and fails.

#![expect(clippy::unwrap_used, reason = "tests")]

mod residency;
mod storage_faults;
mod support;
