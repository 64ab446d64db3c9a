//! [`Credentials`].

use async_trait::async_trait;

use crate::sql::{Row, cells};
use crate::{Credentials, Database, Result, Revocation, TokenRecord};

const TOKENS: &str = "SELECT id, secret_hash, name, workspace, role, created_at FROM tokens";
const SECRET: &str = "SELECT value FROM secrets WHERE name = $1";

#[async_trait]
impl Credentials for Database {
    async fn add_token(&self, token: TokenRecord) -> Result<()> {
        let TokenRecord { id, secret_hash, name, workspace, role, created_at } = token;
        self.write(move |db| {
            let values = cells![&id, &secret_hash[..], &name, &workspace, &role, created_at];
            db.run("INSERT INTO tokens VALUES ($1, $2, $3, $4, $5, $6)", &values).map(drop)
        })
        .await
    }

    async fn token(&self, secret_hash: &[u8]) -> Result<Option<TokenRecord>> {
        let (sql, hash) = (format!("{TOKENS} WHERE secret_hash = $1"), secret_hash.to_owned());
        self.read(move |db| Ok(db.rows(&sql, &cells![&hash[..]], token)?.pop())).await
    }

    async fn tokens(&self) -> Result<Vec<TokenRecord>> {
        self.read(|db| db.rows(&format!("{TOKENS} ORDER BY created_at"), &[], token)).await
    }

    async fn revoke(&self, ids: Vec<String>) -> Result<()> {
        let sql = "INSERT INTO revocations (number, id) SELECT coalesce(max(number), 0) + 1, $1 FROM revocations
                   WHERE true ON CONFLICT (id) DO NOTHING";
        self.write(move |db| {
            // Numbers must become visible in order, or a reader could pass one by.
            db.lock("revocations")?;
            ids.iter().try_for_each(|id| db.run(sql, &cells![id]).map(drop))
        })
        .await
    }

    async fn revocations(&self, after: i64) -> Result<Vec<Revocation>> {
        let sql = "SELECT number, id FROM revocations WHERE number > $1 ORDER BY number";
        let revocation = |row: &mut Row| Ok(Revocation { number: row.next()?, id: row.next()? });
        self.read(move |db| db.rows(sql, &cells![after], revocation)).await
    }

    async fn secret(&self, name: &'static str) -> Result<Option<String>> {
        self.read(move |db| db.value(SECRET, &cells![name])).await
    }

    async fn keep_secret(&self, name: &'static str, value: String) -> Result<String> {
        self.write(move |db| {
            db.run(
                "INSERT INTO secrets VALUES ($1, $2) ON CONFLICT DO NOTHING",
                &cells![name, &value],
            )?;
            Ok(db.value(SECRET, &cells![name])?.unwrap_or(value))
        })
        .await
    }
}

fn token(row: &mut Row) -> Result<TokenRecord> {
    Ok(TokenRecord {
        id: row.next()?,
        secret_hash: row.next()?,
        name: row.next()?,
        workspace: row.next()?,
        role: row.next()?,
        created_at: row.next()?,
    })
}
