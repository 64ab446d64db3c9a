//! [`Credentials`] on SQLite.

use async_trait::async_trait;
use rusqlite::{Row, params};

use super::{Queries, Sqlite};
use crate::{Credentials, Result, Revocation, TokenRecord};

const TOKENS: &str = "SELECT id, secret_hash, name, workspace, role, created_at FROM tokens";
const SECRET: &str = "SELECT value FROM secrets WHERE name = ?1";

#[async_trait]
impl Credentials for Sqlite {
    async fn add_token(&self, token: TokenRecord) -> Result<()> {
        let TokenRecord { id, secret_hash, name, workspace, role, created_at } = token;
        self.write(move |db| {
            let values = params![id, secret_hash, name, workspace, role, created_at];
            db.run("INSERT INTO tokens VALUES (?1, ?2, ?3, ?4, ?5, ?6)", values).map(drop)
        })
        .await
    }

    async fn token(&self, secret_hash: &[u8]) -> Result<Option<TokenRecord>> {
        let (sql, hash) = (format!("{TOKENS} WHERE secret_hash = ?1"), secret_hash.to_owned());
        self.read(move |db| Ok(db.rows(&sql, [hash], token)?.pop())).await
    }

    async fn tokens(&self) -> Result<Vec<TokenRecord>> {
        self.read(|db| db.rows(&format!("{TOKENS} ORDER BY created_at"), [], token)).await
    }

    async fn revoke(&self, ids: Vec<String>) -> Result<()> {
        let sql = "INSERT INTO revocations (id) VALUES (?1) ON CONFLICT DO NOTHING";
        self.write(move |db| ids.iter().try_for_each(|id| db.run(sql, [id]).map(drop))).await
    }

    async fn revocations(&self, after: i64) -> Result<Vec<Revocation>> {
        let sql = "SELECT number, id FROM revocations WHERE number > ?1 ORDER BY number";
        let revocation = |row: &Row<'_>| Ok(Revocation { number: row.get(0)?, id: row.get(1)? });
        self.read(move |db| db.rows(sql, [after], revocation)).await
    }

    async fn secret(&self, name: &'static str) -> Result<Option<String>> {
        self.read(move |db| Ok(db.rows(SECRET, [name], |row| row.get(0))?.pop())).await
    }

    async fn keep_secret(&self, name: &'static str, value: String) -> Result<String> {
        self.write(move |db| {
            db.run("INSERT INTO secrets VALUES (?1, ?2) ON CONFLICT DO NOTHING", [name, &value])?;
            db.query_row(SECRET, [name], |row| row.get(0))
        })
        .await
    }
}

fn token(row: &Row<'_>) -> rusqlite::Result<TokenRecord> {
    let (id, secret_hash, name, workspace, role, created_at) = row.try_into()?;
    Ok(TokenRecord { id, secret_hash, name, workspace, role, created_at })
}
