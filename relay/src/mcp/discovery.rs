//! How a client without a token finds out where to get one (RFC 9728).

use actix_web::dev::RequestHead;
use actix_web::http::header::{HOST, HeaderName, WWW_AUTHENTICATE};
use actix_web::http::uri::Authority;
use actix_web::{HttpRequest, HttpResponse, web};
use rmcp::model::ProtocolVersion;
use serde_json::json;

use crate::app::Listener;
use crate::http::{header, is_loopback_host};

const METADATA: &str = "/.well-known/oauth-protected-resource";

pub fn routes(routes: &mut web::ServiceConfig) {
    routes
        .service(web::resource([METADATA.to_owned(), format!("{METADATA}/mcp")]).get(metadata))
        .route("/", web::get().to(signpost));
}

/// The 401, which says nothing of why.
pub fn challenge(head: &RequestHead) -> HttpResponse {
    let challenge = format!("Bearer resource_metadata=\"{}{METADATA}\"", origin(head));
    HttpResponse::Unauthorized()
        .insert_header((WWW_AUTHENTICATE, challenge))
        .json(json!({ "error": "invalid_token" }))
}

async fn metadata(listener: web::Data<Listener>, request: HttpRequest) -> HttpResponse {
    let auth = &listener.app.settings.auth;
    let resource =
        auth.resource.clone().unwrap_or_else(|| format!("{}/mcp", origin(request.head())));
    let mut metadata = json!({ "resource": resource, "bearer_methods_supported": ["header"] });
    if let Some(issuer) = &auth.issuer {
        metadata["authorization_servers"] = json!([issuer]);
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

/// The origin that the client used, as far as its headers tell.
fn origin(head: &RequestHead) -> String {
    let host = header(head, HOST)
        .and_then(|host| host.parse().ok())
        .unwrap_or(Authority::from_static("localhost"));
    let forwarded = header(head, HeaderName::from_static("x-forwarded-proto"));
    let scheme = match forwarded.and_then(|schemes| schemes.split(',').next()).map(str::trim) {
        Some(scheme @ ("http" | "https")) => scheme,
        _ if is_loopback_host(host.host()) => "http",
        _ => "https",
    };
    format!("{scheme}://{host}")
}
