//! The claims of a relay JWT, and the rules for accepting one.

use jwt_simple::prelude::*;
use remora_actors::Limits;
use remora_store::{Millis, Role};

use crate::{AuthError, Caller, Settings};

pub const LONGEST_LIFE_DAYS: u16 = 90;
const LEEWAY_SECS: u64 = 60;

#[derive(Serialize, Deserialize)]
pub struct RelayClaims {
    /// Only the first counts.
    pub wsp: Vec<WorkspaceClaim>,
    /// The application that the token was issued to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub client_id: Option<String>,
    /// In one of our own, the id of its record.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sid: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct WorkspaceClaim {
    pub id: String,
    pub role: Role,
    pub region: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quota_bytes: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_doc_bytes: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub editor_limit: Option<u64>,
}

/// The id of the record behind one of our own JWTs, and when the JWT ends. The record says the rest.
pub fn verify_own(token: &str, key: &RS256PublicKey) -> Result<(String, Millis), AuthError> {
    let claims = key.verify_token::<RelayClaims>(token, None).map_err(AuthError::invalid)?;
    let expires_at = claims.expires_at.map(|at| at.as_secs() as Millis * 1000);
    claims.custom.sid.zip(expires_at).ok_or_else(|| AuthError::invalid("it has no sid or no exp"))
}

/// The caller that an outside issuer's JWT names.
pub fn verify(
    token: &str,
    key: &RS256PublicKey,
    issuer: &str,
    settings: &Settings,
) -> Result<Caller, AuthError> {
    let leeway = Duration::from_secs(LEEWAY_SECS);
    let options = VerificationOptions {
        allowed_issuers: Some([issuer.to_owned()].into()),
        allowed_audiences: Some(settings.audiences.iter().cloned().collect()),
        time_tolerance: Some(leeway),
        ..VerificationOptions::default()
    };
    let claims =
        key.verify_token::<RelayClaims>(token, Some(options)).map_err(AuthError::invalid)?;

    let lacks = |claim| AuthError::invalid(format_args!("it has no {claim}"));
    let user = claims.subject.filter(|sub| !sub.is_empty()).ok_or_else(|| lacks("sub"))?;
    let token_id = claims.jwt_id.filter(|jti| !jti.is_empty()).ok_or_else(|| lacks("jti"))?;
    let issued_at = claims.issued_at.ok_or_else(|| lacks("iat"))?;
    let expires_at = claims.expires_at.ok_or_else(|| lacks("exp"))?;
    let workspace = claims.custom.wsp.first().ok_or_else(|| lacks("workspace in wsp"))?;
    if expires_at.as_secs().saturating_sub(issued_at.as_secs())
        > u64::from(LONGEST_LIFE_DAYS) * 24 * 60 * 60
    {
        return Err(AuthError::invalid("it lasts longer than 90 days"));
    }
    if workspace.region != settings.region {
        return Err(AuthError::Forbidden);
    }
    let limit = |claimed: Option<u64>, usual| claimed.or(usual).filter(|most| *most > 0);
    Ok(Caller {
        limits: Limits {
            quota: limit(workspace.quota_bytes, settings.limits.quota),
            document: limit(workspace.max_doc_bytes, settings.limits.document),
        },
        agent: Some(claims.custom.client_id.as_deref().unwrap_or(&user).into()),
        most_editors: limit(workspace.editor_limit, settings.most_editors),
        token_id,
        expires_at: ((expires_at.as_secs() + LEEWAY_SECS) * 1000) as Millis,
        ..settings.caller(&user, &workspace.id, workspace.role)
    })
}
