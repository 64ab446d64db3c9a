//! Values that expire, and that only the holder of a secret can find.

use std::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use crate::sql::{Db, cells};
use crate::{Database, Millis, Result, failed, now};

/// Names a ticket that holds a `T`. The secret is not stored.
pub struct TicketKey<T>(pub(super) [u8; 32], PhantomData<fn() -> T>);

impl<T> TicketKey<T> {
    /// A secret for one purpose finds nothing under another.
    pub fn new(purpose: &str, secret: &str) -> Self {
        Self(Sha256::digest(format!("{purpose}:{secret}")).into(), PhantomData)
    }
}

impl Database {
    /// What a ticket holds, unless it has expired.
    pub async fn ticket<T: DeserializeOwned>(&self, key: &TicketKey<T>) -> Result<Option<T>> {
        let hash = key.0;
        let json = self.read(move |db| find(db, hash)).await?;
        json.map(|json| serde_json::from_str(&json).map_err(failed)).transpose()
    }

    /// Stores a ticket, in place of any that was there.
    pub async fn put_ticket<T: Serialize>(
        &self,
        key: &TicketKey<T>,
        value: &T,
        expires_at: Millis,
    ) -> Result<()> {
        let (hash, json) = (key.0, serde_json::json!(value).to_string());
        self.write(move |db| put(db, hash, &json, expires_at, Millis::MAX).map(drop)).await
    }

    /// Stores a ticket unless there is one, and returns whether it did.
    pub async fn claim_ticket<T: Serialize>(
        &self,
        key: &TicketKey<T>,
        value: &T,
        expires_at: Millis,
    ) -> Result<bool> {
        let (hash, json) = (key.0, serde_json::json!(value).to_string());
        self.write(move |db| put(db, hash, &json, expires_at, now())).await
    }

    /// Removes a ticket. Of all who try, one is told that it was there.
    pub async fn spend_ticket<T>(&self, key: &TicketKey<T>) -> Result<bool> {
        let hash = key.0;
        self.write(move |db| spend(db, hash)).await
    }
}

fn find(db: &dyn Db, hash: [u8; 32]) -> Result<Option<String>> {
    db.value(
        "SELECT json FROM tickets WHERE hash = $1 AND expires_at > $2",
        &cells![&hash[..], now()],
    )
}

/// Replaces only a ticket that expires by `replaces_until`.
fn put(
    db: &dyn Db,
    hash: [u8; 32],
    json: &str,
    expires_at: Millis,
    replaces_until: Millis,
) -> Result<bool> {
    let sql = "INSERT INTO tickets VALUES ($1, $2, $3)
               ON CONFLICT (hash) DO UPDATE SET json = $2, expires_at = $3 WHERE tickets.expires_at <= $4";
    Ok(db.run(sql, &cells![&hash[..], json, expires_at, replaces_until])? == 1)
}

pub(super) fn spend(db: &dyn Db, hash: [u8; 32]) -> Result<bool> {
    let sql = "DELETE FROM tickets WHERE hash = $1 AND expires_at > $2";
    Ok(db.run(sql, &cells![&hash[..], now()])? == 1)
}
