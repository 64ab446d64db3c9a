//! The relay's own tokens, so that it needs no outside issuer.

use jwt_simple::prelude::{Claims, Duration, JWTClaims, UnixTimeStamp};
use remora_store::{DAY, Folder, Millis, Role, Scope, TokenKind, TokenRecord, now};
use sha2::{Digest, Sha256};

use crate::jwt::{LONGEST_LIFE_DAYS, RelayClaims, WorkspaceClaim};
use crate::{AccountError, Authority, keys};

pub const SECRET_PREFIX: &str = "remora_";

/// What is kept of a token.
pub type Fingerprint = [u8; 32];

pub fn fingerprint(token: &str) -> Fingerprint {
    Sha256::digest(token).into()
}

/// Compares secrets in a time that tells nothing about either.
pub fn is_same_secret(a: &str, b: &str) -> bool {
    fingerprint(a) == fingerprint(b)
}

/// 32 random characters from `A-Za-z0-9_-`.
pub fn secret() -> String {
    nanoid::nanoid!(32)
}

pub fn new_id() -> String {
    format!("tok-{}", nanoid::nanoid!(12))
}

/// What a new token allows.
#[derive(Clone, Debug)]
pub struct Grant {
    /// What it is for.
    pub kind: TokenKind,
    /// The user that it signs in as.
    pub name: String,
    /// The workspace that it opens.
    pub workspace: String,
    /// Its role there. A token that rests on a membership has the member's.
    pub role: Role,
    /// How far it goes.
    pub scope: Scope,
    /// If there are any, it writes only beneath them.
    pub folders: Vec<Folder>,
    /// The name of the app that gets it.
    pub app: Option<String>,
}

impl Grant {
    /// Whatever this member may do.
    pub(crate) fn of_member(kind: TokenKind, name: &str, workspace: &str) -> Self {
        let (name, workspace) = (name.to_owned(), workspace.to_owned());
        Self {
            kind,
            name,
            workspace,
            role: Role::Viewer,
            scope: Scope::Admin,
            folders: Vec::new(),
            app: None,
        }
    }
}

impl Authority {
    /// A secret that lasts until `expires_at`.
    pub async fn issue_secret(
        &self,
        grant: Grant,
        expires_at: Millis,
    ) -> Result<String, AccountError> {
        let token = format!("{SECRET_PREFIX}{}", secret());
        self.record(new_id(), Some(fingerprint(&token)), grant, expires_at).await.map(|_| token)
    }

    /// A JWT, for editors that read their token, and when it ends.
    pub async fn issue_jwt(&self, grant: Grant) -> Result<(String, Millis), AccountError> {
        let (key, issued_at) = (self.signing_key(None).await?, now());
        let expires_at = issued_at + Millis::from(LONGEST_LIFE_DAYS) * DAY;
        let record = self.record(new_id(), None, grant, expires_at).await?;
        let claims = self.claims(&record, issued_at, expires_at).with_jwt_id(&record.id);
        let claims = claims.with_audiences(self.settings.audiences.iter().collect());
        Ok((keys::sign(key, claims).await?, expires_at))
    }

    pub(crate) async fn record(
        &self,
        id: String,
        secret_hash: Option<Fingerprint>,
        grant: Grant,
        expires_at: Millis,
    ) -> Result<TokenRecord, AccountError> {
        let Grant { kind, name, workspace, role, scope, folders, app } = grant;
        if name.trim().is_empty() || name.len() > 254 || name.contains(char::is_control) {
            return Err(AccountError::TokenName);
        }
        if scope == Scope::Read && !folders.is_empty() {
            return Err(AccountError::FoldersOfReader);
        }
        self.check_workspace(&workspace)?;
        let created_at = now();
        let record = TokenRecord {
            id,
            secret_hash,
            kind,
            name,
            workspace,
            role,
            scope,
            folders,
            app,
            created_at,
            expires_at,
        };
        self.store.add_token(record).await?.ok_or(AccountError::NoMembership)
    }

    /// Those of a JWT for a record, without an id or an audience.
    pub(crate) fn claims(
        &self,
        record: &TokenRecord,
        issued_at: Millis,
        expires_at: Millis,
    ) -> JWTClaims<RelayClaims> {
        let workspace = WorkspaceClaim {
            id: record.workspace.clone(),
            // An editor goes by this to tell whether it may write.
            role: if record.scope < Scope::Write { Role::Viewer } else { record.role },
            region: self.settings.region.clone(),
            quota_bytes: None,
            max_doc_bytes: None,
            editor_limit: None,
        };
        let custom =
            RelayClaims { wsp: vec![workspace], client_id: None, sid: Some(record.id.clone()) };
        let stamp = |time: Millis| Some(UnixTimeStamp::from_secs(time as u64 / 1000));
        let mut claims = Claims::with_custom_claims(custom, Duration::from_secs(0));
        (claims.issued_at, claims.invalid_before, claims.expires_at) =
            (stamp(issued_at), None, stamp(expires_at));
        claims.with_issuer(self.settings.issuer()).with_subject(&record.name)
    }
}
