//! The endpoints that apps and editors call to get tokens. Those that people see are in `pages`.

use actix_web::http::StatusCode;
use actix_web::http::header::CACHE_CONTROL;
use actix_web::{HttpRequest, HttpResponse, web};
use remora_auth::oauth::{OAuthError, TokenRequest};
use remora_auth::{Authority, Limit};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{over_limit, status};
use crate::app::Listener;

type Form<T> = actix_web::Result<web::Form<T>>;

/// Older clients look for these beside `/mcp`.
pub fn discovery_routes(routes: &mut web::ServiceConfig) {
    routes
        .route("/.well-known/oauth-authorization-server", web::get().to(metadata))
        .route("/.well-known/jwks.json", web::get().to(keys));
}

pub fn routes(routes: &mut web::ServiceConfig) {
    routes
        .route("/oauth/register", web::post().to(register))
        .route("/oauth/token", web::post().to(token))
        .route("/oauth/revoke", web::post().to(revoke))
        .route("/api/v1/auth/device/code", web::post().to(device_code))
        .route("/api/v1/auth/device/token", web::post().to(device_token));
}

async fn serve(
    request: HttpRequest,
    (limit, success): (Limit, StatusCode),
    work: impl AsyncFnOnce(&Authority) -> Result<Value, OAuthError>,
) -> HttpResponse {
    let Some(listener) = request.app_data::<web::Data<Listener>>() else {
        return HttpResponse::NotFound().finish();
    };
    if let Some(refusal) = over_limit(&listener.app, limit, request.head()).await {
        return refusal;
    }
    let (status, body) = match work(&listener.app.authority).await {
        Ok(answer) => (success, answer),
        Err(error) => (status(error.http_status()), json!(error)),
    };
    HttpResponse::build(status).insert_header((CACHE_CONTROL, "no-store")).json(body)
}

async fn metadata(request: HttpRequest) -> HttpResponse {
    serve(request, (Limit::Discoveries, StatusCode::OK), async |it| {
        Ok(it.settings.server_metadata())
    })
    .await
}

async fn keys(request: HttpRequest) -> HttpResponse {
    serve(request, (Limit::Discoveries, StatusCode::OK), async |it| Ok(it.key_set().await?)).await
}

async fn register(request: HttpRequest, body: actix_web::Result<web::Bytes>) -> HttpResponse {
    serve(request, (Limit::Registrations, StatusCode::CREATED), async |it| {
        it.register(&body.map_err(OAuthError::invalid_request)?).await
    })
    .await
}

async fn token(request: HttpRequest, form: Form<TokenRequest>) -> HttpResponse {
    serve(request, (Limit::TokenRequests, StatusCode::OK), async |it| {
        it.exchange(form.map_err(OAuthError::invalid_request)?.0).await
    })
    .await
}

#[derive(Deserialize)]
struct Revocation {
    token: String,
}

async fn revoke(request: HttpRequest, form: Form<Revocation>) -> HttpResponse {
    serve(request, (Limit::Revocations, StatusCode::OK), async |it| {
        it.revoke_connection(&form.map_err(OAuthError::invalid_request)?.token)
            .await
            .map(|()| json!({}))
    })
    .await
}

async fn device_code(request: HttpRequest) -> HttpResponse {
    serve(request, (Limit::Registrations, StatusCode::OK), async |it| it.start_device().await).await
}

#[derive(Deserialize)]
struct Poll {
    device_code: String,
}

async fn device_token(
    request: HttpRequest,
    poll: actix_web::Result<web::Json<Poll>>,
) -> HttpResponse {
    serve(request, (Limit::TokenRequests, StatusCode::OK), async |it| {
        it.poll_device(&poll.map_err(OAuthError::invalid_request)?.device_code).await
    })
    .await
}
