//! The tokens that the relay has issued, and revocations of those and of an outside issuer's.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Role, accounts, parsed};
use crate::sql::{Cell, Db, Row, cells};
use crate::{Database, Folder, Millis, Result, failed, now};

/// What a token was issued for. All but the first rest on a membership, and end with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum TokenKind {
    /// An operator made it.
    Token,
    /// A browser's cookie.
    Session,
    /// An app that was connected through OAuth.
    App,
    /// An editor that was connected through the device flow.
    Editor,
}

/// How far a token goes, whatever its role. Each includes those before it.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Scope {
    /// It reads.
    Read,
    /// It comments, and suggests changes for a person to accept.
    Suggest,
    /// It changes documents.
    Write,
    /// It stands for a person: it accepts suggestions, and an owner's manages members and tokens.
    Admin,
}

/// A token that the relay issued.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TokenRecord {
    /// Public. Its JWTs name it.
    pub id: String,
    /// SHA-256 of its secret, if it has one.
    pub secret_hash: Option<[u8; 32]>,
    /// What it is for.
    pub kind: TokenKind,
    /// The user that it signs in as.
    pub name: String,
    /// The workspace that it opens.
    pub workspace: String,
    /// Its role there.
    pub role: Role,
    /// How far it goes.
    pub scope: Scope,
    /// If there are any, it writes only beneath them.
    pub folders: Vec<Folder>,
    /// The name of the app that holds it.
    pub app: Option<String>,
    /// When it was issued.
    pub created_at: Millis,
    /// When it ends.
    pub expires_at: Millis,
}

/// A token that no longer counts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Revocation {
    /// Rises with each revocation.
    pub number: i64,
    /// The token's id.
    pub id: String,
}

impl Database {
    /// Records a token and returns it, with its member's role if it rests on a membership. Records
    /// nothing if there is no such member, or if its id has been revoked already.
    pub async fn add_token(&self, mut token: TokenRecord) -> Result<Option<TokenRecord>> {
        self.write_alone(move |db| {
            if token.kind != TokenKind::Token {
                let Some(role) = accounts::role(db, &token.workspace, &token.name)? else {
                    return Ok(None);
                };
                token.role = role;
            }
            if db
                .value::<i64>("SELECT number FROM revocations WHERE id = $1", &cells![&token.id])?
                .is_some()
            {
                return Ok(None);
            }
            db.run(
                "INSERT INTO tokens VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)",
                &cells![
                    &token.id,
                    token.secret_hash.as_ref().map(|hash| &hash[..]),
                    <&str>::from(token.kind),
                    &token.name,
                    &token.workspace,
                    <&str>::from(token.role),
                    &serde_json::json!(token.folders).to_string(),
                    token.app.as_ref(),
                    token.created_at,
                    token.expires_at,
                    <&str>::from(token.scope),
                ],
            )?;
            Ok(Some(token))
        })
        .await
    }

    /// The token with this id. Like the methods below, it finds none that has ended.
    pub async fn token(&self, id: &str) -> Result<Option<TokenRecord>> {
        Ok(self.tokens_where("id = $2", Cell::from(id).into_owned()).await?.pop())
    }

    /// The token whose secret has this hash.
    pub async fn token_with_secret(&self, hash: [u8; 32]) -> Result<Option<TokenRecord>> {
        Ok(self.tokens_where("secret_hash = $2", Cell::from(&hash[..]).into_owned()).await?.pop())
    }

    /// One user's tokens, oldest first.
    pub async fn tokens_of(&self, name: &str) -> Result<Vec<TokenRecord>> {
        self.tokens_where("name = $2", Cell::from(name).into_owned()).await
    }

    /// Everyone's tokens, apart from browsers' sessions.
    pub async fn tokens(&self) -> Result<Vec<TokenRecord>> {
        self.tokens_where("kind <> $2", <&str>::from(TokenKind::Session).into()).await
    }

    /// Revokes tokens by id: ours, or an outside issuer's `jti`.
    pub async fn revoke(&self, ids: Vec<String>) -> Result<()> {
        self.write_alone(move |db| revoke(db, &ids)).await
    }

    /// The revocations after number `after`, in order.
    pub async fn revocations(&self, after: i64) -> Result<Vec<Revocation>> {
        let sql = "SELECT number, id FROM revocations WHERE number > $1 ORDER BY number";
        let revocation = |row: &mut Row| Ok(Revocation { number: row.next()?, id: row.next()? });
        self.read(move |db| db.rows(sql, &cells![after], revocation)).await
    }

    async fn tokens_where(
        &self,
        condition: &str,
        value: Cell<'static>,
    ) -> Result<Vec<TokenRecord>> {
        let sql = format!(
            "SELECT * FROM tokens WHERE expires_at > $1 AND {condition} ORDER BY created_at"
        );
        self.read(move |db| db.rows(&sql, &[now().into(), value], token)).await
    }
}

/// Revokes the tokens that meet a condition.
pub(super) fn revoke_where(db: &dyn Db, condition: &str, values: &[Cell<'_>]) -> Result<()> {
    revoke(db, &db.rows(&format!("SELECT id FROM tokens WHERE {condition}"), values, Row::next)?)
}

fn revoke(db: &dyn Db, ids: &[String]) -> Result<()> {
    let sql = "INSERT INTO revocations SELECT coalesce(max(number), 0) + 1, $1, $2 FROM revocations
               WHERE true ON CONFLICT (id) DO NOTHING";
    for id in ids {
        db.run(sql, &cells![id, now()])?;
        db.run("DELETE FROM tokens WHERE id = $1", &cells![id])?;
    }
    Ok(())
}

fn token(row: &mut Row) -> Result<TokenRecord> {
    Ok(TokenRecord {
        id: row.next()?,
        secret_hash: row.next()?,
        kind: parsed(row)?,
        name: row.next()?,
        workspace: row.next()?,
        role: parsed(row)?,
        folders: serde_json::from_str(&row.next::<String>()?).map_err(failed)?,
        app: row.next()?,
        created_at: row.next()?,
        expires_at: row.next()?,
        scope: parsed(row)?,
    })
}
