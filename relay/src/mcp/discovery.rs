//! How a client without a token finds out where to get one (RFC 9728).

use actix_web::dev::RequestHead;
use actix_web::http::header::{HOST, WWW_AUTHENTICATE, X_FORWARDED_PROTO};
use actix_web::http::uri::Authority;
use actix_web::{HttpRequest, HttpResponse, web};
use remora_auth::oauth::SCOPE;
use remora_auth::{Limit, is_loopback_host, is_same_origin};
use rmcp::model::ProtocolVersion;
use serde_json::json;
use url::Url;

use crate::app::{App, Listener};
use crate::http::{header, over_limit};

const METADATA: &str = "/.well-known/oauth-protected-resource";

pub fn routes(routes: &mut web::ServiceConfig) {
    routes
        .service(web::resource([METADATA.to_owned(), format!("{METADATA}/mcp")]).get(metadata))
        .route("/", web::get().to(signpost));
}

/// The 401, which says nothing of why.
pub fn challenge(app: &App, head: &RequestHead) -> HttpResponse {
    let scope = if app.settings.auth.issuer.is_none() {
        format!(", scope=\"{SCOPE}\"")
    } else {
        String::new()
    };
    let challenge =
        format!("Bearer resource_metadata=\"{}{METADATA}/mcp\"{scope}", origin(app, head));
    HttpResponse::Unauthorized()
        .insert_header((WWW_AUTHENTICATE, challenge))
        .json(json!({ "error": "invalid_token" }))
}

async fn metadata(listener: web::Data<Listener>, request: HttpRequest) -> HttpResponse {
    let (app, head) = (&listener.app, request.head());
    if let Some(refusal) = over_limit(app, Limit::Discoveries, head).await {
        return refusal;
    }
    let auth = &app.settings.auth;
    let mut metadata = json!({
        "resource": auth.resource.clone().unwrap_or_else(|| format!("{}/mcp", origin(app, head))),
        "authorization_servers": [auth.issuer.clone().unwrap_or_else(|| app.authority.settings.issuer())],
        "bearer_methods_supported": ["header"],
    });
    if auth.issuer.is_none() {
        metadata["scopes_supported"] = json!([SCOPE]);
    }
    HttpResponse::Ok().json(metadata)
}

async fn signpost() -> HttpResponse {
    HttpResponse::Ok().json(json!({
        "server": "docushark-mcp",
        "version": env!("CARGO_PKG_VERSION"),
        "commit": env!("REMORA_COMMIT"),
        "endpoint": "/mcp",
        "transport": "streamable-http",
        "protocolVersion": ProtocolVersion::LATEST,
    }))
}

/// That of `/mcp`. Clients compare it with the one they used, so `localhost` is repeated to them.
fn origin(app: &App, head: &RequestHead) -> String {
    let own = &app.authority.settings.resource;
    // DocuShark's settings have no public URL. With an outside issuer, nothing of ours rests on it.
    let is_unknown = app.settings.auth.issuer.is_some() && app.settings.server.public_url.is_none();
    let asked = asked_origin(head).filter(|asked| is_unknown || is_same_origin(asked, own));
    asked.as_ref().unwrap_or(own).origin().ascii_serialization()
}

/// The origin that the client used, as far as its headers tell.
fn asked_origin(head: &RequestHead) -> Option<Url> {
    let host: Authority = header(head, HOST)?.parse().ok()?;
    let forwarded = header(head, X_FORWARDED_PROTO);
    let scheme = match forwarded.and_then(|schemes| schemes.split(',').next()).map(str::trim) {
        Some(scheme @ ("http" | "https")) => scheme,
        _ if is_loopback_host(host.host()) => "http",
        _ => "https",
    };
    format!("{scheme}://{host}").parse().ok()
}
