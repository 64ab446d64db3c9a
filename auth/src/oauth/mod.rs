//! The OAuth 2.1 authorization server. Every client is public, and uses PKCE.
//!
//! A consent becomes one token record, the connection. Its access and refresh tokens all name that
//! record, so revoking it ends them together.

mod authorize;
mod clients;
mod device;
mod redirects;
mod tokens;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use remora_store::StoreError;
use serde_json::{Value, json};
use url::Url;

pub use authorize::{Authorization, AuthorizationFault, AuthorizationRequest, Consent};
pub use clients::Client;
pub use tokens::TokenRequest;

use crate::issue::fingerprint;
use crate::{AccountError, Settings, is_same_origin};

/// The one scope. What it allows is chosen on the consent page.
pub const SCOPE: &str = "docshark";

/// An error as RFC 6749 has them.
#[derive(Clone, Debug, serde::Serialize, thiserror::Error)]
#[error("{error_description}")]
pub struct OAuthError {
    /// For programs.
    pub error: &'static str,
    /// For whoever debugs them.
    pub error_description: String,
}

impl OAuthError {
    /// A request that cannot be understood.
    pub fn invalid_request(cause: impl std::fmt::Display) -> Self {
        Self::new("invalid_request", cause)
    }

    /// The status with which it is sent.
    pub fn http_status(&self) -> u16 {
        match self.error {
            "invalid_client" => 401,
            "temporarily_unavailable" => 503,
            _ => 400,
        }
    }

    fn new(error: &'static str, cause: impl std::fmt::Display) -> Self {
        Self { error, error_description: cause.to_string() }
    }
}

impl From<AccountError> for OAuthError {
    fn from(error: AccountError) -> Self {
        let is_passing = matches!(error, AccountError::Unavailable);
        Self::new(if is_passing { "temporarily_unavailable" } else { "invalid_grant" }, error)
    }
}

impl From<StoreError> for OAuthError {
    fn from(error: StoreError) -> Self {
        AccountError::from(error).into()
    }
}

pub(crate) fn challenge_of(verifier: &str) -> String {
    URL_SAFE_NO_PAD.encode(fingerprint(verifier))
}

impl Settings {
    /// The server's metadata (RFC 8414).
    pub fn server_metadata(&self) -> Value {
        json!({
            "issuer": self.issuer(),
            "authorization_endpoint": self.url("/oauth/authorize"),
            "token_endpoint": self.url("/oauth/token"),
            "registration_endpoint": self.url("/oauth/register"),
            "revocation_endpoint": self.url("/oauth/revoke"),
            "jwks_uri": self.url("/.well-known/jwks.json"),
            "scopes_supported": [SCOPE, "offline_access"],
            "response_types_supported": ["code"],
            "response_modes_supported": ["query"],
            "grant_types_supported": ["authorization_code", "refresh_token"],
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": ["none"],
            "revocation_endpoint_auth_methods_supported": ["none"],
            "client_id_metadata_document_supported": true,
            "authorization_response_iss_parameter_supported": true,
        })
    }

    /// Clients name the resource in several ways, or not at all, and there is only one.
    fn check_resource(&self, resource: Option<&str>) -> Result<(), OAuthError> {
        let own_path = self.resource.path().trim_end_matches('/');
        let is_ours = |url: Url| {
            is_same_origin(&url, &self.resource)
                && ["", own_path].contains(&url.path().trim_end_matches('/'))
        };
        if resource.is_none_or(|it| it.is_empty() || it.parse().is_ok_and(is_ours)) {
            return Ok(());
        }
        Err(OAuthError::new(
            "invalid_target",
            format_args!("The only resource is {}.", self.resource),
        ))
    }
}
