//! What the store promises, through its traits.

mod both;
mod pods;
mod support;
