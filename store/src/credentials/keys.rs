//! The keys that sign the relay's own JWTs.

use crate::sql::{Row, cells};
use crate::{Database, Result, now};

/// An RSA key pair.
#[derive(Clone)]
pub struct SigningKey {
    /// Its `kid`.
    pub id: String,
    /// Its private half.
    pub pem: String,
}

impl Database {
    /// Every key whose tokens may still be valid, the newest first.
    pub async fn signing_keys(&self) -> Result<Vec<SigningKey>> {
        let sql = "SELECT id, pem FROM signing_keys ORDER BY created_at DESC, id";
        let key = |row: &mut Row| Ok(SigningKey { id: row.next()?, pem: row.next()? });
        self.read(move |db| db.rows(sql, &[], key)).await
    }

    /// Makes this the newest key.
    pub async fn add_signing_key(&self, SigningKey { id, pem }: SigningKey) -> Result<()> {
        let sql = "INSERT INTO signing_keys VALUES ($1, $2, $3)";
        self.write(move |db| db.run(sql, &cells![&id, &pem, now()]).map(drop)).await
    }
}
