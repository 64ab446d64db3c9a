//! Who is calling, and what they may do.
//!
//! An [`Authenticator`] turns a bearer token into a [`Caller`]. There are three kinds of token: the
//! static one for `/mcp`, secrets that the relay issues, and RS256 JWTs, its own or an outside
//! issuer's.

mod authenticator;
mod caller;
mod issue;
mod jwks;
mod jwt;
mod revocation;

pub use authenticator::{
    AuthError, Authenticator, OutsideIssuer, Settings, Tenancy, is_workspace_id,
};
pub use caller::{Caller, Role};
pub use issue::{Grant, IssueError, Issuer, is_same_secret, secret};
pub use revocation::{RevocationFeed, RevocationList};
