//! From a bearer token to a caller. A token that was seen before costs one hash and two lookups.

use std::sync::Arc;
use std::time::Duration;

use dashmap::{DashMap, DashSet};
use jwt_simple::prelude::{RS256PublicKey, Token};
use remora_actors::Limits;
use remora_store::{Credentials, Millis, StoreError, now};

use crate::issue::{self, Fingerprint, fingerprint};
use crate::jwks::Jwks;
use crate::{Caller, Role, jwt};

/// How soon a revocation that another process stored takes effect here.
const REVOCATIONS_EVERY: Duration = Duration::from_secs(1);

/// How long a key that the issuer has withdrawn can go on being trusted.
const KEYS_EVERY: Duration = Duration::from_secs(5 * 60);

const MOST_REMEMBERED: usize = 200_000;

/// Whose tokens count, and for which workspaces.
#[derive(Clone, Debug)]
pub struct Settings {
    /// An issuer besides the relay itself.
    pub outside: Option<OutsideIssuer>,
    /// A JWT must name one of these.
    pub audiences: Vec<String>,
    /// Which workspaces this relay serves.
    pub tenancy: Tenancy,
    /// A JWT must name this.
    pub region: String,
    /// Whether a member needs a share to open a colleague's document.
    pub are_documents_private: bool,
    /// Those of a token that states none.
    pub limits: Limits,
}

/// An OpenID Connect provider, or anything else that publishes RSA keys.
#[derive(Clone, Debug)]
pub struct OutsideIssuer {
    /// Its `iss`.
    pub name: String,
    /// Where its keys are.
    pub jwks_url: String,
}

/// Which workspaces a relay serves.
#[derive(Clone, Debug)]
pub enum Tenancy {
    /// This one alone.
    Dedicated(String),
    /// Any that a token names.
    Shared,
}

impl Tenancy {
    /// The workspace of the static token, and of new tokens that name none.
    pub fn home(&self) -> &str {
        if let Self::Dedicated(workspace) = self { workspace } else { "default" }
    }

    pub(crate) fn serves(&self, workspace: &str) -> bool {
        is_workspace_id(workspace) && (matches!(self, Self::Shared) || workspace == self.home())
    }
}

/// Whether a workspace can have this id.
pub fn is_workspace_id(id: &str) -> bool {
    remora_document::ids::is_path_safe(id, 64)
}

/// Why a token does not count.
#[derive(Clone, Debug, thiserror::Error)]
pub enum AuthError {
    /// It is not a valid token.
    #[error("The token is not valid: {0}.")]
    Invalid(String),
    /// It is for another workspace or region. DocuShark's editor matches this text.
    #[error("forbidden")]
    Forbidden,
    /// It cannot be checked just now.
    #[error("The token cannot be checked just now; try again in a moment.")]
    Unavailable,
}

impl AuthError {
    /// The status with which a request is refused.
    pub fn http_status(&self) -> u16 {
        match self {
            Self::Invalid(_) => 401,
            Self::Forbidden => 403,
            Self::Unavailable => 503,
        }
    }

    pub(crate) fn invalid(cause: impl std::fmt::Display) -> Self {
        Self::Invalid(cause.to_string())
    }
}

impl From<StoreError> for AuthError {
    fn from(error: StoreError) -> Self {
        tracing::error!(%error, "credentials cannot be read");
        Self::Unavailable
    }
}

/// Checks tokens.
pub struct Authenticator {
    settings: Settings,
    store: Arc<dyn Credentials>,
    jwks: Option<Jwks>,
    static_token: Option<(Fingerprint, Arc<Caller>)>,
    remembered: DashMap<Fingerprint, Arc<Caller>>,
    revoked: DashSet<String>,
}

impl Authenticator {
    /// Reads the revocations, and starts keeping them and the issuer's keys fresh.
    pub async fn start(
        settings: Settings,
        store: Arc<dyn Credentials>,
        static_token: Option<&str>,
    ) -> Result<Arc<Self>, StoreError> {
        let service = settings.caller("service:mcp", settings.tenancy.home(), Role::Owner);
        let service = Arc::new(Caller { agent: "MCP integration".into(), ..service });
        let this = Arc::new(Self {
            jwks: settings.outside.as_ref().map(|issuer| Jwks::new(issuer.jwks_url.clone())),
            static_token: static_token.map(|token| (fingerprint(token), service)),
            remembered: DashMap::new(),
            revoked: DashSet::new(),
            settings,
            store,
        });
        let last_revocation = this.read_revocations(0).await?;
        tokio::spawn(this.clone().follow_revocations(last_revocation));
        tokio::spawn(this.clone().follow_keys());
        Ok(this)
    }

    /// The caller on `/mcp`, where the static token counts too.
    pub async fn agent(&self, token: &str) -> Result<Arc<Caller>, AuthError> {
        match &self.static_token {
            Some((known, service)) if *known == fingerprint(token) => Ok(service.clone()),
            _ => self.caller(token).await,
        }
    }

    /// The caller that `token` names.
    pub async fn caller(&self, token: &str) -> Result<Arc<Caller>, AuthError> {
        let fingerprint = fingerprint(token);
        let remembered = self.remembered.get(&fingerprint).map(|caller| caller.clone());
        let caller = match remembered {
            Some(caller) => caller,
            None => {
                let caller = Arc::new(Box::pin(self.verify(token, &fingerprint)).await?);
                if self.remembered.len() < MOST_REMEMBERED {
                    self.remembered.insert(fingerprint, caller.clone());
                }
                caller
            }
        };
        self.confirm(&caller).map(|()| caller)
    }

    /// Checks that a caller's token has not expired or been revoked since.
    pub fn confirm(&self, caller: &Caller) -> Result<(), AuthError> {
        if now() > caller.expires_at {
            Err(AuthError::invalid("it has expired"))
        } else if self.revoked.contains(&caller.token_id) {
            Err(AuthError::invalid("it has been revoked"))
        } else {
            Ok(())
        }
    }

    /// Revokes tokens by id, here at once and elsewhere within a second.
    pub async fn revoke(&self, ids: Vec<String>) -> Result<(), StoreError> {
        self.store.revoke(ids.clone()).await?;
        ids.into_iter().for_each(|id| _ = self.revoked.insert(id));
        Ok(())
    }

    async fn verify(&self, token: &str, fingerprint: &Fingerprint) -> Result<Caller, AuthError> {
        let caller = if token.starts_with(issue::SECRET_PREFIX) {
            let record = self.store.token(fingerprint).await?;
            let record = record.ok_or_else(|| AuthError::invalid("this relay did not issue it"))?;
            let role = record.role.parse().map_err(AuthError::invalid)?;
            Caller {
                token_id: record.id,
                ..self.settings.caller(&record.name, &record.workspace, role)
            }
        } else {
            let (issuer, key) = self.signer(token).await?;
            jwt::verify(token, &key, issuer, &self.settings)?
        };
        if self.settings.tenancy.serves(&caller.workspace) {
            Ok(caller)
        } else {
            Err(AuthError::Forbidden)
        }
    }

    /// The issuer and key that a JWT claims to be signed by.
    async fn signer(&self, token: &str) -> Result<(&str, RS256PublicKey), AuthError> {
        let header =
            Token::decode_metadata(token).map_err(|_| AuthError::invalid("it is not a JWT"))?;
        let key_id = header.key_id().ok_or_else(|| AuthError::invalid("it has no kid"))?;
        let found = match self.settings.outside.as_ref().zip(self.jwks.as_ref()) {
            _ if key_id == issue::KEY_ID => {
                issue::public_key(&*self.store).await?.map(|key| (issue::ISSUER, key))
            }
            Some((issuer, jwks)) => jwks.key(key_id).await?.map(|key| (issuer.name.as_str(), key)),
            None => None,
        };
        found.ok_or_else(|| AuthError::invalid("its kid names no known key"))
    }

    async fn read_revocations(&self, after: i64) -> Result<i64, StoreError> {
        let revocations = self.store.revocations(after).await?;
        let last = revocations.last().map_or(after, |revocation| revocation.number);
        revocations.into_iter().for_each(|revocation| _ = self.revoked.insert(revocation.id));
        Ok(last)
    }

    async fn follow_revocations(self: Arc<Self>, mut last: i64) {
        loop {
            tokio::time::sleep(REVOCATIONS_EVERY).await;
            last = self.read_revocations(last).await.map_err(AuthError::from).unwrap_or(last);
        }
    }

    async fn follow_keys(self: Arc<Self>) {
        loop {
            tokio::time::sleep(KEYS_EVERY).await;
            if let Some(jwks) = &self.jwks {
                jwks.refresh().await;
            }
            self.remembered.clear();
        }
    }
}

impl Settings {
    /// A caller whose token has no id and never expires.
    pub(crate) fn caller(&self, user: &str, workspace: &str, role: Role) -> Caller {
        Caller {
            user: user.into(),
            agent: user.into(),
            workspace: workspace.into(),
            role,
            token_id: String::new(),
            expires_at: Millis::MAX,
            are_documents_private: self.are_documents_private,
            limits: self.limits,
        }
    }
}
