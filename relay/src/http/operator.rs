//! Routes for operators and their tools.

use actix_web::http::StatusCode;
use actix_web::{HttpRequest, HttpResponse, web};
use remora_actors::metrics::{self, METRICS};
use remora_auth::{RevocationList, is_same_secret};
use remora_protocol::DOCUSHARK_VERSION;
use serde_json::json;

use super::{bearer, error};
use crate::app::Listener;

pub fn routes(routes: &mut web::ServiceConfig, listener: &Listener) {
    routes
        .route("/health", web::route().to(async || "OK"))
        .route("/ready", web::route().to(ready))
        .route("/metrics", web::get().to(metrics))
        .route("/version", web::get().to(version));
    if listener.serves_editors {
        routes.route("/api/v1/internal/revoke", web::post().to(revoke));
    }
}

/// It does not ask the database, since an outage there would take every pod out at once.
async fn ready(listener: web::Data<Listener>) -> HttpResponse {
    if listener.app.is_draining() {
        HttpResponse::ServiceUnavailable().body("draining")
    } else {
        HttpResponse::Ok().body("OK")
    }
}

async fn metrics(listener: web::Data<Listener>) -> HttpResponse {
    METRICS.sockets.set(listener.app.open_sockets() as i64);
    METRICS.documents.set(listener.app.services.registry.resident() as i64);
    HttpResponse::Ok()
        .content_type("application/openmetrics-text; version=1.0.0; charset=utf-8")
        .body(metrics::text())
}

async fn version() -> HttpResponse {
    HttpResponse::Ok().json(json!({
        // DocuShark's tools know a relay by this name.
        "server": "docushark-relay",
        "product": "remora",
        "version": env!("CARGO_PKG_VERSION"),
        "commit": env!("REMORA_COMMIT"),
        "built": env!("REMORA_BUILT"),
        "protocolVersion": DOCUSHARK_VERSION,
    }))
}

async fn revoke(
    listener: web::Data<Listener>,
    request: HttpRequest,
    body: web::Bytes,
) -> HttpResponse {
    let Some(secret) = &listener.app.settings.auth.revocation_push_bearer else {
        return error(StatusCode::SERVICE_UNAVAILABLE, "auth.revocation_push_bearer is not set");
    };
    if !bearer(request.head()).is_some_and(|given| is_same_secret(given, secret)) {
        return error(StatusCode::UNAUTHORIZED, "invalid_token");
    }
    let list: RevocationList = match serde_json::from_slice(&body) {
        Ok(list) => list,
        Err(cause) => return error(StatusCode::BAD_REQUEST, &cause.to_string()),
    };
    match listener.app.authenticator.revoke(list.ids()).await {
        Ok(()) => HttpResponse::NoContent().finish(),
        Err(_) => error(StatusCode::SERVICE_UNAVAILABLE, "storage is not answering"),
    }
}
