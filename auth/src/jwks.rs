//! An outside issuer's keys. Those that are known keep working while it cannot be reached.

use std::collections::HashMap;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use jwt_simple::prelude::RS256PublicKey;
use parking_lot::RwLock;
use serde::Deserialize;
use tokio::sync::Mutex;

use crate::AuthError;

/// Tokens with made-up key ids must not turn into a flood of requests.
const LEAST_PAUSE: Duration = Duration::from_secs(5);
const TIMEOUT: Duration = Duration::from_secs(5);

pub struct Jwks {
    url: String,
    keys: RwLock<HashMap<String, RS256PublicKey>>,
    /// When the last fetch ended, and whether it worked. Held during a fetch.
    last_fetch: Mutex<Option<(Instant, bool)>>,
    has_withdrawn: AtomicBool,
}

#[derive(Deserialize)]
struct KeySet {
    keys: Vec<Key>,
}

#[derive(Deserialize)]
struct Key {
    kid: Option<String>,
    n: Option<String>,
    e: Option<String>,
}

impl Jwks {
    pub fn new(url: String) -> Self {
        Self {
            url,
            keys: RwLock::default(),
            last_fetch: Mutex::default(),
            has_withdrawn: false.into(),
        }
    }

    pub async fn key(&self, id: &str) -> Result<Option<RS256PublicKey>, AuthError> {
        let known = || self.keys.read().get(id).cloned();
        if known().is_none() && !self.refresh().await {
            return Err(AuthError::Unavailable);
        }
        Ok(known())
    }

    /// Whether a key that was known has gone since this was last asked.
    pub async fn has_withdrawn_a_key(&self) -> bool {
        self.refresh().await;
        self.has_withdrawn.swap(false, Relaxed)
    }

    /// Fetches the keys, unless that was just done. Returns whether the latest fetch worked.
    async fn refresh(&self) -> bool {
        let mut last_fetch = self.last_fetch.lock().await;
        if let Some((_, worked)) = last_fetch.filter(|(at, _)| at.elapsed() < LEAST_PAUSE) {
            return worked;
        }
        let fetched = self.fetch().await.map(|new| {
            let mut keys = self.keys.write();
            let stays = |(id, key): (_, &RS256PublicKey)| {
                new.get(id).map(RS256PublicKey::to_jwk) == Some(key.to_jwk())
            };
            self.has_withdrawn.fetch_or(!keys.iter().all(stays), Relaxed);
            *keys = new;
        });
        let worked =
            fetched.map_err(|error| tracing::warn!(%error, "the JWKS cannot be fetched")).is_ok();
        *last_fetch = Some((Instant::now(), worked));
        worked
    }

    async fn fetch(&self) -> reqwest::Result<HashMap<String, RS256PublicKey>> {
        let client = reqwest::Client::builder().timeout(TIMEOUT).build()?;
        let set: KeySet = client.get(&self.url).send().await?.error_for_status()?.json().await?;
        let number =
            |text: Option<String>| URL_SAFE_NO_PAD.decode(text?.trim_end_matches('=')).ok();
        let rsa = |Key { kid, n, e }| {
            Some((kid?, RS256PublicKey::from_components(&number(n)?, &number(e)?).ok()?))
        };
        Ok(set.keys.into_iter().filter_map(rsa).collect())
    }
}
