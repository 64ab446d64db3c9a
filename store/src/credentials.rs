//! The store's interface for tokens, revocations and the relay's own secrets.

use async_trait::async_trait;

use crate::{Millis, Result};

/// What authentication keeps.
#[async_trait]
pub trait Credentials: Send + Sync {
    /// Records a token that the relay issued.
    async fn add_token(&self, token: TokenRecord) -> Result<()>;

    /// Finds a token by the hash of its secret.
    async fn token(&self, secret_hash: &[u8]) -> Result<Option<TokenRecord>>;

    /// Every token that the relay issued, oldest first.
    async fn tokens(&self) -> Result<Vec<TokenRecord>>;

    /// Revokes tokens by id: ours, or an outside issuer's `jti`.
    async fn revoke(&self, ids: Vec<String>) -> Result<()>;

    /// The revocations after number `after`, in order.
    async fn revocations(&self, after: i64) -> Result<Vec<Revocation>>;

    /// Reads a named secret.
    async fn secret(&self, name: &'static str) -> Result<Option<String>>;

    /// Stores a named secret unless there is one, and returns whichever is stored.
    async fn keep_secret(&self, name: &'static str, value: String) -> Result<String>;
}

/// A token that the relay issued. Its secret is never stored.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TokenRecord {
    /// Public; a JWT's `jti`.
    pub id: String,
    /// SHA-256 of the secret.
    pub secret_hash: Vec<u8>,
    /// The user that it signs in as.
    pub name: String,
    /// The workspace that it opens.
    pub workspace: String,
    /// Its role there.
    pub role: String,
    /// When it was issued.
    pub created_at: Millis,
}

/// A token that no longer counts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Revocation {
    /// Rises with each revocation.
    pub number: i64,
    /// The token's id.
    pub id: String,
}
