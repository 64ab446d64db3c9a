//! Who is calling, and what they may do.
//!
//! The [`Authority`] turns a token into a [`Caller`]. It also issues the relay's own tokens: to
//! operators, to people who sign in, and to the apps that those people connect through OAuth.

mod accounts;
mod authority;
mod caller;
mod check;
mod issue;
mod jwks;
mod jwt;
mod keys;
mod limits;
pub mod oauth;
mod revocation;
mod settings;
mod slots;

pub use accounts::{AccountError, Invitation, Proof, SESSION_LIFETIME, SHORTEST_PASSWORD};
pub use authority::{Authority, local_agent_token};
pub use caller::Caller;
pub use check::AuthError;
pub use issue::{Grant, is_same_secret, secret};
pub use limits::Limit;
pub use revocation::{RevocationFeed, RevocationList};
pub use settings::*;
pub use slots::Slot;
