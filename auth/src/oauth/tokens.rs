//! The token and revocation endpoints.

use remora_store::{DAY, Millis, TicketKey, TokenKind, TokenRecord, now};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

use super::{Consent, OAuthError, SCOPE, challenge_of};
use crate::{AuthError, Authority, keys, secret};

const REFRESH_PREFIX: &str = "remora-refresh_";

/// The form that is posted to the token endpoint.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct TokenRequest {
    grant_type: String,
    client_id: String,
    code: String,
    code_verifier: String,
    redirect_uri: Option<String>,
    refresh_token: String,
    resource: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Code {
    pub consent: Consent,
    /// The id of the record that it turns into.
    pub connection: String,
    pub client_id: String,
    pub app: String,
    pub redirect: Url,
    pub challenge: String,
    pub usable_until: Millis,
}

#[derive(Serialize, Deserialize)]
struct Refresh {
    connection: String,
    client_id: String,
}

/// The first use of a code or a refresh token. The pair that it got follows from this and its
/// secret, so any pod can give that pair again, and none is stored.
#[derive(Serialize, Deserialize)]
struct FirstUse {
    at: Millis,
    salt: String,
    key_id: String,
}

fn code_key(secret: &str) -> TicketKey<Code> {
    TicketKey::new("code", secret)
}

fn refresh_key(secret: &str) -> TicketKey<Refresh> {
    TicketKey::new("refresh", secret)
}

fn invalid_grant(cause: &str) -> OAuthError {
    OAuthError::new("invalid_grant", cause)
}

fn require(parameters: &[(&str, &str)]) -> Result<(), OAuthError> {
    let missing = parameters.iter().find(|(_, value)| value.is_empty());
    missing.map_or(Ok(()), |(name, _)| {
        Err(OAuthError::invalid_request(format_args!("{name} is missing.")))
    })
}

impl Authority {
    /// Answers a request to the token endpoint. One that is refused spends nothing.
    pub async fn exchange(&self, request: TokenRequest) -> Result<Value, OAuthError> {
        require(&[("grant_type", &request.grant_type)])?;
        if !matches!(&*request.grant_type, "authorization_code" | "refresh_token") {
            let cause = "The grant_type must be authorization_code or refresh_token.";
            return Err(OAuthError::new("unsupported_grant_type", cause));
        }
        self.check_client_id(&request.client_id).await?;
        self.settings.check_resource(request.resource.as_deref())?;
        if request.grant_type == "refresh_token" {
            self.refresh(request).await
        } else {
            self.redeem(request).await
        }
    }

    /// Ends the connection that an access or refresh token belongs to, if there is one (RFC 7009).
    pub async fn revoke_connection(&self, token: &str) -> Result<(), OAuthError> {
        let connection = match self.store.ticket(&refresh_key(token)).await? {
            Some(refresh) => Some(refresh.connection),
            None => match self.anyone(token).await {
                Err(outage @ AuthError::Unavailable) => {
                    return Err(OAuthError::new("temporarily_unavailable", outage));
                }
                checked => checked
                    .ok()
                    .filter(|it| it.kind == Some(TokenKind::App))
                    .map(|it| it.token_id.clone()),
            },
        };
        if let Some(id) = connection {
            self.revoke(vec![id]).await?;
        }
        Ok(())
    }

    /// It is kept beyond its life, so that a replay is noticed.
    pub(super) async fn issue_code(&self, code: &Code) -> Result<String, OAuthError> {
        let secret = secret();
        self.store.put_ticket(&code_key(&secret), code, code.usable_until + DAY).await?;
        Ok(secret)
    }

    async fn redeem(&self, request: TokenRequest) -> Result<Value, OAuthError> {
        require(&[("code", &request.code), ("code_verifier", &request.code_verifier)])?;
        let is_theirs = |code: &Code| {
            code.client_id == request.client_id
                && code.challenge == challenge_of(&request.code_verifier)
                && request
                    .redirect_uri
                    .as_ref()
                    .is_none_or(|it| it.parse().is_ok_and(|it: Url| it == code.redirect))
        };
        let code = self.store.ticket(&code_key(&request.code)).await?.filter(is_theirs);
        let code = code.ok_or_else(|| invalid_grant("The code is unknown, or was given for another client_id, redirect_uri or code_verifier."))?;
        let is_in_time = now() <= code.usable_until;
        let (first_use, is_first) = self.first_use(&request.code, code.usable_until + DAY).await?;
        if !is_first || !is_in_time {
            self.revoke(vec![code.connection]).await?;
            return Err(invalid_grant("The code has expired or been used; sign in again."));
        }
        let expires_at = now() + Millis::from(self.settings.oauth.connection_days) * DAY;
        let record = self
            .record(code.connection, None, code.consent.grant(TokenKind::App, code.app), expires_at)
            .await?;
        self.pair(&record, code.client_id, &request.code, first_use).await
    }

    async fn refresh(&self, request: TokenRequest) -> Result<Value, OAuthError> {
        let secret = &request.refresh_token;
        require(&[("refresh_token", secret)])?;
        let ended = || {
            invalid_grant(
                "The refresh token is unknown, or its connection has ended; sign in again.",
            )
        };
        let refresh = self.store.ticket(&refresh_key(secret)).await?;
        let refresh = refresh.filter(|it| it.client_id == request.client_id).ok_or_else(ended)?;
        let record = self.store.token(&refresh.connection).await?.ok_or_else(ended)?;
        let (first_use, is_first) = self.first_use(secret, record.expires_at).await?;
        if !is_first
            && now() > first_use.at + 1000 * Millis::from(self.settings.oauth.refresh_reuse_secs)
        {
            // Two parties hold it, and there is no telling which is the thief.
            self.revoke(vec![record.id]).await?;
            return Err(ended());
        }
        self.pair(&record, refresh.client_id, secret, first_use).await
    }

    /// A secret's first use, and whether this is it.
    async fn first_use(
        &self,
        spent: &str,
        expires_at: Millis,
    ) -> Result<(FirstUse, bool), OAuthError> {
        let (key, key_id) = (TicketKey::new("first use", spent), self.signing_key(None).await?.id);
        let ours = FirstUse { at: now(), salt: secret(), key_id };
        if self.store.claim_ticket(&key, &ours, expires_at).await? {
            return Ok((ours, true));
        }
        Ok((
            self.store.ticket(&key).await?.ok_or_else(|| invalid_grant("It has just expired."))?,
            false,
        ))
    }

    async fn pair(
        &self,
        record: &TokenRecord,
        client_id: String,
        spent: &str,
        first_use: FirstUse,
    ) -> Result<Value, OAuthError> {
        let FirstUse { at, salt, key_id } = first_use;
        let derive = |purpose: &str| challenge_of(&format!("{purpose} {salt} {spent}"));
        let expires_at =
            record.expires_at.min(at + 1000 * Millis::from(self.settings.oauth.access_token_secs));
        let mut claims = self
            .claims(record, at, expires_at)
            .with_audience(&self.settings.resource)
            .with_jwt_id(derive("id"));
        claims.custom.client_id = Some(client_id.clone());
        let access_token = keys::sign(self.signing_key(Some(&key_id)).await?, claims).await?;

        let refresh_token = format!("{REFRESH_PREFIX}{}", derive("refresh"));
        let refresh = Refresh { connection: record.id.clone(), client_id };
        self.store.put_ticket(&refresh_key(&refresh_token), &refresh, record.expires_at).await?;
        Ok(json!({
            "access_token": access_token,
            "token_type": "Bearer",
            "expires_in": (expires_at - at) / 1000,
            "refresh_token": refresh_token,
            "scope": SCOPE,
        }))
    }
}
