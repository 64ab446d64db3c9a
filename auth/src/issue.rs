//! The relay's own tokens, so that it needs no outside issuer.

use jwt_simple::prelude::{Claims, Duration, RS256KeyPair, RS256PublicKey, RSAKeyPairLike};
use remora_store::{Credentials, StoreError, TokenRecord, now};
use sha2::{Digest, Sha256};

use crate::jwt::{LONGEST_LIFE_DAYS, RelayClaims, WorkspaceClaim};
use crate::{AuthError, Role, Settings};

pub const SECRET_PREFIX: &str = "remora_";
pub const ISSUER: &str = "remora";
pub const KEY_ID: &str = "remora-1";
const SIGNING_KEY: &str = "signing-key";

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

/// What a new token allows.
#[derive(Clone, Debug)]
pub struct Grant {
    /// The user that it signs in as.
    pub name: String,
    /// The workspace that it opens.
    pub workspace: String,
    /// Its role there.
    pub role: Role,
}

/// Why no token was made.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
pub enum IssueError {
    #[error("A token's name must not be blank or hold control characters.")]
    Name,
    #[error("This relay does not serve the workspace {0:?}; see [tenancy] in its settings.")]
    Workspace(String),
    #[error("The token cannot be signed: {0}.")]
    Signing(#[from] jwt_simple::Error),
    #[error("The token cannot be stored: {0}.")]
    Store(#[from] StoreError),
}

/// Makes tokens.
pub struct Issuer<'a> {
    /// Those of the relay that will accept them.
    pub settings: &'a Settings,
    /// Where they are recorded.
    pub store: &'a dyn Credentials,
}

impl Issuer<'_> {
    /// A secret that lasts until it is revoked.
    pub async fn secret(&self, grant: &Grant) -> Result<String, IssueError> {
        self.issue(grant, |_| Ok(format!("{SECRET_PREFIX}{}", secret()))).await
    }

    /// A JWT that lasts 90 days, for editors that read their token.
    pub async fn jwt(&self, grant: &Grant) -> Result<String, IssueError> {
        let pem = match self.store.secret(SIGNING_KEY).await? {
            Some(pem) => pem,
            None => {
                self.store.keep_secret(SIGNING_KEY, RS256KeyPair::generate(2048)?.to_pem()?).await?
            }
        };
        let key = RS256KeyPair::from_pem(&pem)?.with_key_id(KEY_ID);
        let (id, region) = (grant.workspace.clone(), self.settings.region.clone());
        let wsp = vec![WorkspaceClaim {
            id,
            role: grant.role,
            region,
            quota_bytes: None,
            max_doc_bytes: None,
        }];
        let life = Duration::from_days(LONGEST_LIFE_DAYS);
        let claims = Claims::with_custom_claims(RelayClaims { wsp, client_id: None }, life)
            .with_issuer(ISSUER)
            .with_audiences(self.settings.audiences.iter().collect())
            .with_subject(&grant.name);
        self.issue(grant, |id| Ok(key.sign(claims.with_jwt_id(id))?)).await
    }

    async fn issue(
        &self,
        grant: &Grant,
        make: impl FnOnce(&str) -> Result<String, IssueError>,
    ) -> Result<String, IssueError> {
        if grant.name.trim().is_empty() || grant.name.contains(char::is_control) {
            return Err(IssueError::Name);
        }
        if !self.settings.tenancy.serves(&grant.workspace) {
            return Err(IssueError::Workspace(grant.workspace.clone()));
        }
        let id = format!("tok-{}", nanoid::nanoid!(12));
        let token = make(&id)?;
        let record = TokenRecord {
            id,
            secret_hash: fingerprint(&token).into(),
            name: grant.name.clone(),
            workspace: grant.workspace.clone(),
            role: <&str>::from(grant.role).to_owned(),
            created_at: now(),
        };
        self.store.add_token(record).await?;
        Ok(token)
    }
}

/// The key of the relay's own JWTs, if it has ever made one.
pub async fn public_key(store: &dyn Credentials) -> Result<Option<RS256PublicKey>, AuthError> {
    let pem = store.secret(SIGNING_KEY).await?;
    Ok(pem.and_then(|pem| RS256KeyPair::from_pem(&pem).ok()).map(|key| key.public_key()))
}
