//! Revocations from an outside issuer, which pushes them or is polled for them.

use std::sync::Arc;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;

use crate::Authority;

/// The body of a push, and the answer to a poll.
#[derive(Debug, Deserialize)]
pub struct RevocationList {
    revocations: Vec<Revoked>,
    next_since: Option<String>,
}

#[derive(Debug, Deserialize)]
struct Revoked {
    jti: String,
}

impl RevocationList {
    /// The ids of the revoked tokens.
    pub fn ids(&self) -> Vec<String> {
        let ids = self.revocations.iter().map(|revoked| revoked.jti.clone());
        ids.filter(|id| !id.is_empty()).collect()
    }
}

/// Where to poll.
#[derive(Clone, Debug)]
pub struct RevocationFeed {
    /// Is given `?since=`.
    pub url: String,
    /// Is sent as the bearer token.
    pub bearer: String,
    /// The pause between polls.
    pub interval: Duration,
}

impl RevocationFeed {
    /// Polls for ever, starting 24 hours back.
    pub async fn follow(self, authority: Arc<Authority>) {
        let mut since = format!("{:.3}", Timestamp::now() - SignedDuration::from_hours(24));
        loop {
            match self.poll(&since, &authority).await {
                Ok(next) => since = next.unwrap_or(since),
                Err(error) => tracing::warn!(%error, "revocations cannot be polled"),
            }
            tokio::time::sleep(self.interval).await;
        }
    }

    async fn poll(
        &self,
        since: &str,
        authority: &Authority,
    ) -> Result<Option<String>, Box<dyn std::error::Error + Send + Sync>> {
        let client = reqwest::Client::builder().timeout(Duration::from_secs(10)).build()?;
        let request = client.get(&self.url).query(&[("since", since)]).bearer_auth(&self.bearer);
        let list: RevocationList = request.send().await?.error_for_status()?.json().await?;
        authority.revoke(list.ids()).await?;
        Ok(list.next_since)
    }
}
