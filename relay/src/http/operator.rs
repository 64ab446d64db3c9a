//! Routes for operators and their tools.

use actix_web::http::StatusCode;
use actix_web::{HttpRequest, HttpResponse, web};
use remora_actors::metrics::{self, METRICS};
use remora_auth::{RevocationList, is_same_secret};
use remora_protocol::DOCUSHARK_VERSION;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::{bearer, error};
use crate::app::{App, Listener};

pub fn routes(routes: &mut web::ServiceConfig, listener: &Listener) {
    routes
        .route("/health", web::route().to(async || "OK"))
        .route("/ready", web::route().to(ready))
        .route("/metrics", web::get().to(metrics))
        .route("/version", web::get().to(version));
    if listener.serves_editors {
        routes.route("/api/v1/internal/revoke", web::post().to(revoke)).route(
            "/api/v1/internal/workspace/{workspace}/purge-member",
            web::post().to(purge_member),
        );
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

/// Serves a call that an outside issuer makes with its secret.
async fn serve_issuer<T: DeserializeOwned, E>(
    (app, request, body): (&App, &HttpRequest, &[u8]),
    work: impl AsyncFnOnce(T) -> Result<HttpResponse, E>,
) -> HttpResponse {
    let Some(secret) = &app.settings.auth.revocation_push_bearer else {
        return error(StatusCode::SERVICE_UNAVAILABLE, "auth.revocation_push_bearer is not set");
    };
    if !bearer(request.head()).is_some_and(|given| is_same_secret(given, secret)) {
        return error(StatusCode::UNAUTHORIZED, "invalid_token");
    }
    match serde_json::from_slice(body) {
        Ok(body) => work(body)
            .await
            .unwrap_or_else(|_| error(StatusCode::SERVICE_UNAVAILABLE, "storage is not answering")),
        Err(cause) => error(StatusCode::BAD_REQUEST, &cause.to_string()),
    }
}

async fn revoke(
    listener: web::Data<Listener>,
    request: HttpRequest,
    body: web::Bytes,
) -> HttpResponse {
    serve_issuer((&listener.app, &request, &body), async |list: RevocationList| {
        listener.app.authority.revoke(list.ids()).await.map(|()| HttpResponse::NoContent().finish())
    })
    .await
}

#[derive(Deserialize)]
struct Departure {
    user_id: String,
}

async fn purge_member(
    listener: web::Data<Listener>,
    request: HttpRequest,
    workspace: web::Path<String>,
    body: web::Bytes,
) -> HttpResponse {
    serve_issuer((&listener.app, &request, &body), async |Departure { user_id }| {
        let purged = remora_ops::purge_shares(&listener.app.services, &workspace, &user_id).await;
        purged.map(|count| HttpResponse::Ok().json(json!({ "purged": count })))
    })
    .await
}
