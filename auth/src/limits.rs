//! How often an address, an account or a connected app may do things.

use std::time::Duration;

use remora_store::TokenKind;

use crate::{Authority, Caller};

/// Something that is counted.
#[derive(Clone, Copy, Debug)]
pub enum Limit {
    /// A connected app's messages to `/mcp`.
    Calls,
    /// Those of them that write.
    Changes,
    /// New clients, device codes and trips to the provider, by address.
    Registrations,
    /// By address.
    TokenRequests,
    /// By address.
    Revocations,
    /// Reads of the discovery documents, by address.
    Discoveries,
    /// Calls without a valid token, by address.
    AnonymousCalls,
    /// Tries of one account's password from one address, or of device codes by one account.
    Guesses,
    /// Tries of any password, by address.
    GuessesByAddress,
    /// Tries of one account's password. One address cannot use them up, and so lock its owner out.
    GuessesByAccount,
    /// Searches of a public site, by address.
    PublicSearches,
    /// Polls of one device code.
    DevicePolls,
}

impl Authority {
    /// Counts one use by `who`, unless that is one too many.
    pub async fn allows(&self, limit: Limit, who: &str) -> bool {
        let oauth = &self.settings.oauth;
        let (count, seconds) = match limit {
            Limit::Calls => (oauth.calls_per_minute, 60),
            Limit::Changes => (oauth.changes_per_minute, 60),
            Limit::Registrations => (oauth.registrations_per_10_minutes, 600),
            Limit::TokenRequests => (oauth.token_requests_per_minute, 60),
            Limit::Revocations => (oauth.revocations_per_minute, 60),
            Limit::Discoveries => (oauth.discoveries_per_minute, 60),
            Limit::AnonymousCalls => (oauth.anonymous_calls_per_minute, 60),
            Limit::Guesses => (10, 600),
            Limit::GuessesByAddress => (100, 600),
            Limit::GuessesByAccount => (50, 600),
            Limit::PublicSearches => (600, 60),
            Limit::DevicePolls => (1, 4),
        };
        self.throttle.allows(format!("{limit:?}:{who}"), count, Duration::from_secs(seconds)).await
    }

    /// The same for a caller, if it is a connected app. Others have only their workspace's limits.
    pub async fn allows_app(&self, limit: Limit, caller: &Caller) -> bool {
        caller.kind != Some(TokenKind::App) || self.allows(limit, &caller.token_id).await
    }
}
