//! What the store promises, through its traits.

#![expect(clippy::unwrap_used, reason = "tests")]

mod both;
mod pods;
mod support;
