//! From a bearer token to a caller. A token that was seen before costs one hash and two lookups.

use std::sync::Arc;

use jwt_simple::prelude::Token;
use remora_actors::metrics::METRICS;
use remora_store::{StoreError, TokenKind, TokenRecord, now};

use crate::issue::{Fingerprint, SECRET_PREFIX, fingerprint};
use crate::{Authority, Caller, jwt, keys};

const MOST_REMEMBERED: usize = 200_000;

/// Why a token does not count.
#[derive(Clone, Debug, thiserror::Error)]
pub enum AuthError {
    /// It is not a valid token.
    #[error("The token is not valid: {0}.")]
    Invalid(String),
    /// It is for another workspace or region. DocuShark's editor matches this text.
    #[error("forbidden")]
    Forbidden,
    /// Its workspace has turned agents off. DocuShark's clients know that by this name.
    #[error("mako_off")]
    AgentsOff,
    /// It cannot be checked just now.
    #[error("The token cannot be checked just now; try again in a moment.")]
    Unavailable,
}

impl AuthError {
    /// The status with which a request is refused.
    pub fn http_status(&self) -> u16 {
        match self {
            Self::Invalid(_) => 401,
            Self::Forbidden | Self::AgentsOff => 403,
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

impl Authority {
    /// The caller on `/mcp`.
    pub async fn agent(&self, token: &str) -> Result<Arc<Caller>, AuthError> {
        self.as_agent(self.anyone(token).await?)
    }

    /// The caller on a socket or a page. Tokens that were made for `/mcp` alone do not count.
    pub async fn editor(&self, token: &str) -> Result<Arc<Caller>, AuthError> {
        let caller = self.anyone(token).await?;
        if self.is_only_an_agent(&caller) {
            return Err(AuthError::invalid("it is for /mcp alone"));
        }
        Ok(caller)
    }

    /// The caller on a route that serves both.
    pub async fn editor_or_agent(&self, token: &str) -> Result<Arc<Caller>, AuthError> {
        let caller = self.anyone(token).await?;
        if self.is_only_an_agent(&caller) { self.as_agent(caller) } else { Ok(caller) }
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

    fn is_only_an_agent(&self, caller: &Arc<Caller>) -> bool {
        caller.kind == Some(TokenKind::App)
            || self.own_tokens.iter().any(|(_, own)| Arc::ptr_eq(own, caller))
    }

    fn as_agent(&self, caller: Arc<Caller>) -> Result<Arc<Caller>, AuthError> {
        if self.allows_agents(&caller.workspace) { Ok(caller) } else { Err(AuthError::AgentsOff) }
    }

    pub(crate) async fn anyone(&self, token: &str) -> Result<Arc<Caller>, AuthError> {
        let fingerprint = fingerprint(token);
        let service = self.own_tokens.iter().find(|(known, _)| *known == fingerprint);
        let known = service.map(|(_, service)| service.clone());
        let caller = match known.or_else(|| self.remembered.get(&fingerprint).map(|it| it.clone()))
        {
            Some(caller) => caller,
            None => {
                let caller = Arc::new(Box::pin(self.verify(token, fingerprint)).await?);
                if self.remembered.len() < MOST_REMEMBERED {
                    self.remembered.insert(fingerprint, caller.clone());
                }
                caller
            }
        };
        self.confirm(&caller).map(|()| caller)
    }

    async fn verify(&self, token: &str, fingerprint: Fingerprint) -> Result<Caller, AuthError> {
        METRICS.token_checks.inc();
        let caller = if token.starts_with(SECRET_PREFIX) {
            self.holder_of(self.store.token_with_secret(fingerprint).await?)?
        } else {
            self.verify_jwt(token).await?
        };
        if self.settings.tenancy.serves(&caller.workspace) {
            Ok(caller)
        } else {
            Err(AuthError::Forbidden)
        }
    }

    async fn verify_jwt(&self, token: &str) -> Result<Caller, AuthError> {
        let header =
            Token::decode_metadata(token).map_err(|_| AuthError::invalid("it is not a JWT"))?;
        let key_id = header.key_id().ok_or_else(|| AuthError::invalid("it has no kid"))?;
        let unknown = || AuthError::invalid("its kid names no known key");
        match self.settings.outside.as_ref().zip(self.jwks.as_ref()) {
            _ if key_id.starts_with(keys::ID_PREFIX) => {
                let key = self.public_key(key_id).await?.ok_or_else(unknown)?;
                let (id, expires_at) = jwt::verify_own(token, &key)?;
                let holder = self.holder_of(self.store.token(&id).await?)?;
                Ok(Caller { expires_at: expires_at.min(holder.expires_at), ..holder })
            }
            Some((issuer, jwks)) => {
                let key = jwks.key(key_id).await?.ok_or_else(unknown)?;
                jwt::verify(token, &key, &issuer.name, &self.settings)
            }
            None => Err(unknown()),
        }
    }

    fn holder_of(&self, record: Option<TokenRecord>) -> Result<Caller, AuthError> {
        let record = record
            .ok_or_else(|| AuthError::invalid("it has ended, or this relay did not issue it"))?;
        Ok(Caller {
            agent: Some(record.app.as_ref().unwrap_or(&record.name).as_str().into()),
            kind: Some(record.kind),
            scope: record.scope,
            folders: record.folders,
            token_id: record.id,
            expires_at: record.expires_at,
            ..self.settings.caller(&record.name, &record.workspace, record.role)
        })
    }
}
