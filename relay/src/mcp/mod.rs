//! `/mcp`: stateless streamable HTTP. This is the HTTP around rmcp, which speaks the protocol.

mod discovery;
mod handler;
mod prompts;
mod resources;

use std::sync::Arc;

use actix_web::http::header::{self, ACCEPT};
use actix_web::http::{Method, StatusCode};
use actix_web::{HttpRequest, HttpResponse, web};
use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use remora_auth::{AuthError, Limit};
use remora_ops::Context;
use remora_protocol::Code;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::json;
use serde_json::value::RawValue;
use tracing::info_span;

use crate::app::Listener;
use crate::http::{bearer, error, over_limit, parameter, rate_limited, status};
use crate::telemetry;
pub use discovery::routes as discovery_routes;
use handler::{Attached, Handler, Subset};

const JSON: &str = "application/json";
const EVENT_STREAM: &str = "text/event-stream";
const LONGEST_BATCH: usize = 100;

type Service = StreamableHttpService<Handler, NeverSessionManager>;

pub fn routes(routes: &mut web::ServiceConfig) {
    // The listener has checked the host and the body's size already.
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .disable_allowed_hosts()
        .with_max_request_body_bytes(usize::MAX);
    routes
        .app_data(web::Data::new(Service::new(|| Ok(Handler), Arc::default(), config)))
        .service(web::resource(["/mcp", "/mcp/"]).to(endpoint));
}

async fn endpoint(
    listener: web::Data<Listener>,
    service: web::Data<Service>,
    request: HttpRequest,
    payload: web::Payload,
) -> HttpResponse {
    let (app, head) = (&listener.app, request.head());
    let caller = match app.authority.agent(bearer(head).unwrap_or_default()).await {
        Ok(caller) => caller,
        // A 401 would make the client throw away a token that may be good.
        Err(cause @ (AuthError::Unavailable | AuthError::AgentsOff)) => {
            return error(status(cause.http_status()), &cause.to_string());
        }
        Err(cause) => {
            tracing::debug!(%cause, "an agent was refused");
            let refusal = over_limit(app, Limit::AnonymousCalls, head).await;
            return refusal.unwrap_or_else(|| discovery::challenge(app, head));
        }
    };
    if head.method != Method::POST {
        return HttpResponse::MethodNotAllowed().insert_header((header::ALLOW, "POST")).finish();
    }
    let subset = match Subset::parse(parameter(head, "tools").as_deref()) {
        Ok(subset) => subset,
        Err(reason) => return error(StatusCode::BAD_REQUEST, &reason),
    };
    let body = match payload.to_bytes_limited(app.settings.mcp.max_body_bytes).await {
        Ok(Ok(body)) => body,
        Ok(Err(broken)) => return broken.into(),
        Err(_) => return error(StatusCode::PAYLOAD_TOO_LARGE, "payload_too_large"),
    };

    let text = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&body).trim_ascii_start();
    // Version 2025-03-26 allows batches, and rmcp does not.
    let batch = text
        .starts_with(b"[")
        .then(|| serde_json::from_slice::<Vec<&RawValue>>(text).unwrap_or_default());
    for _ in 0..batch.as_ref().map_or(1, |messages| messages.len().clamp(1, LONGEST_BATCH)) {
        if !app.authority.allows_app(Limit::Calls, &caller).await {
            return rate_limited();
        }
    }

    let span = telemetry::continue_trace(info_span!("POST /mcp", otel.kind = "server"), head);
    let attached = Attached {
        span,
        context: Context::new(caller, app.services.clone()),
        subset,
        refused: Arc::default(),
    };
    let exchange = Exchange { service: &service, request: &request, attached };
    let (status, answer) = match batch {
        Some(messages) => exchange.answer_batch(&body, messages).await,
        None => exchange.answer(body.slice_ref(text)).await,
    };
    let accepts = |kind: &str| {
        head.headers.get_all(ACCEPT).any(|it| it.to_str().is_ok_and(|it| it.contains(kind)))
    };
    let mut response = HttpResponse::build(status);
    if let Some(Code::RateLimit | Code::IdempotencyConflict) = exchange.attached.refused.get() {
        response.insert_header((header::RETRY_AFTER, 1));
    }
    if answer.is_empty() {
        response.finish()
    } else if status.is_success() && accepts(EVENT_STREAM) && !accepts(JSON) && !accepts("*/*") {
        response
            .content_type(EVENT_STREAM)
            .body([b"event: message\ndata: ", &answer[..], b"\n\n"].concat())
    } else {
        response.content_type(JSON).body(answer)
    }
}

/// One HTTP request, which may hold several messages.
struct Exchange<'a> {
    service: &'a Service,
    request: &'a HttpRequest,
    attached: Attached,
}

impl Exchange<'_> {
    async fn answer(&self, message: Bytes) -> (StatusCode, Bytes) {
        let (status, answer) = self.forward(message).await;
        let is_limited = self.attached.refused.get() == Some(&Code::RateLimit);
        (if is_limited { StatusCode::TOO_MANY_REQUESTS } else { status }, answer)
    }

    async fn answer_batch(&self, body: &Bytes, messages: Vec<&RawValue>) -> (StatusCode, Bytes) {
        if !(1..=LONGEST_BATCH).contains(&messages.len()) {
            return malformed(body, "A batch holds 1 to 100 messages.");
        }
        let mut answers = Vec::new();
        for message in messages {
            let (_, answer) = self.forward(body.slice_ref(message.get().as_bytes())).await;
            answers.extend(Some(answer).filter(|answer| !answer.is_empty()));
        }
        if answers.is_empty() {
            return (StatusCode::ACCEPTED, Bytes::new());
        }
        (StatusCode::OK, [b"[", &answers.join(&b","[..])[..], b"]"].concat().into())
    }

    async fn forward(&self, message: Bytes) -> (StatusCode, Bytes) {
        let mut inner = ::http::Request::post("/mcp")
            .header("host", "localhost")
            .header("content-type", JSON)
            .header("accept", format!("{JSON}, {EVENT_STREAM}"))
            .extension(self.attached.clone());
        for (name, value) in
            self.request.headers().iter().filter(|(name, _)| name.as_str().starts_with("mcp-"))
        {
            inner = inner.header(name.as_str(), value.as_bytes());
        }
        let Ok(inner) = inner.body(Full::new(message.clone())) else {
            return malformed(&message, "An Mcp-* header is not valid.");
        };
        let (head, body) = self.service.handle(inner).await.into_parts();
        let Ok(body) = body.collect().await;
        let body = body.to_bytes();
        let status =
            StatusCode::from_u16(head.status.as_u16()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        if status.is_client_error() && !body.starts_with(b"{") {
            return malformed(&message, &String::from_utf8_lossy(&body));
        }
        (status, body)
    }
}

/// The JSON-RPC error for what is not a request at all.
fn malformed(message: &[u8], reason: &str) -> (StatusCode, Bytes) {
    const PARSE_ERROR: i32 = -32700;
    const INVALID_REQUEST: i32 = -32600;

    let (id, code) = match serde_json::from_slice::<serde_json::Value>(message) {
        Ok(message) => (message["id"].clone(), INVALID_REQUEST),
        Err(_) => (serde_json::Value::Null, PARSE_ERROR),
    };
    let answer =
        json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": reason } });
    (StatusCode::BAD_REQUEST, answer.to_string().into())
}
