//! What the JSON routes share: who is calling, the body, and how a refusal looks.

use std::sync::Arc;

use actix_web::http::header::RETRY_AFTER;
use actix_web::{HttpRequest, HttpResponse, ResponseError, web};
use remora_actors::Denied;
use remora_auth::{AuthError, Caller, Limit};
use remora_ops::Context;
use remora_protocol::{Code, Refusal};
use remora_store::StoreError;
use serde_json::{Value, json};

use super::{bearer, status};
use crate::app::{App, Listener};
use crate::pages;

/// A status, and the JSON that goes with it.
#[derive(Debug, thiserror::Error)]
#[error("{1}")]
pub struct Failure(pub u16, pub Value);

pub type Answer = Result<HttpResponse, Failure>;

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        let code = refusal.code.to_string();
        Self(
            refusal.code.http_status(),
            json!({ "error": refusal.to_string(), "code": code, "message": refusal.message }),
        )
    }
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        Refusal::from(error).into()
    }
}

impl From<AuthError> for Failure {
    fn from(error: AuthError) -> Self {
        Self(error.http_status(), json!({ "error": error.to_string() }))
    }
}

impl ResponseError for Failure {
    fn error_response(&self) -> HttpResponse {
        let mut response = HttpResponse::build(status(self.0));
        if self.0 == 429 || self.1["message"] == Denied::KeyInUse.to_string() {
            response.insert_header((RETRY_AFTER, 1));
        }
        response.json(&self.1)
    }
}

/// Whose bearer tokens a route takes. A session's cookie counts on all of them.
#[derive(Clone, Copy)]
pub enum Audience {
    Agents,
    Editors,
    Both,
}

/// A request by someone who has been let in.
pub struct Call {
    pub app: Arc<App>,
    pub caller: Arc<Caller>,
    pub context: Context,
}

impl Call {
    pub async fn admit(request: &HttpRequest, audience: Audience) -> Result<Self, Failure> {
        let app =
            request.app_data::<web::Data<Listener>>().ok_or(AuthError::Unavailable)?.app.clone();
        let (authority, head) = (&app.authority, request.head());
        let cookie = || pages::session(&app, head, request.method().is_safe());
        let caller = match (bearer(head), audience) {
            (Some(token), Audience::Agents) => authority.agent(token).await?,
            (Some(token), Audience::Both) => authority.editor_or_agent(token).await?,
            (Some(token), Audience::Editors) => authority.editor(token).await?.in_person().into(),
            (None, _) => {
                let secret = cookie().ok_or_else(|| AuthError::Invalid("there is none".into()))?;
                authority.editor(&secret).await?.in_person().into()
            }
        };
        if !authority.allows_app(Limit::Calls, &caller).await {
            return Err(Failure(429, json!({ "error": "rate_limited" })));
        }
        Ok(Self { context: Context::new(caller.clone(), app.services.clone()), caller, app })
    }

    /// A body of the size that operations take. An empty one is an empty object.
    pub async fn json(&self, payload: web::Payload) -> Result<Value, Refusal> {
        parse(&read(payload, self.app.settings.mcp.max_body_bytes).await?)
    }
}

pub async fn read(payload: web::Payload, limit: usize) -> Result<web::Bytes, Refusal> {
    let body = payload.to_bytes_limited(limit).await;
    let body = body.map_err(|_| {
        Refusal::new(Code::MessageTooLarge, format!("The body is over {limit} bytes."))
    })?;
    body.map_err(|_| Refusal::invalid("the body broke off."))
}

pub fn parse(body: &[u8]) -> Result<Value, Refusal> {
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    let parsed = serde_json::from_slice(if body.is_empty() { b"{}" } else { body });
    parsed.map_err(|error| Refusal::invalid(format!("the body is not JSON: {error}.")))
}
