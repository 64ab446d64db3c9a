//! The operations over plain HTTP, and what the relay works out for its own editor.

use std::sync::LazyLock;

use actix_web::{HttpRequest, HttpResponse, web};
use remora_ops::{IDEMPOTENCY_KEY, editing, guidance};
use remora_protocol::Refusal;
use serde_json::Value;

use super::api::{Answer, Audience, Call};
use crate::app::Listener;

pub fn routes(routes: &mut web::ServiceConfig) {
    routes
        .route("/api/ops/{name}", web::post().to(operation))
        .route("/api/ops", web::get().to(directory))
        .route("/openapi.json", web::get().to(openapi))
        .route("/SKILL.md", web::get().to(|it| guide(it, guidance::skill)))
        .route("/llms.txt", web::get().to(|it| guide(it, guidance::map)))
        .route("/api/editor/review/{id}", web::get().to(review))
        .route("/api/editor/profile", web::get().to(profile))
        .route("/api/editor/canvas", web::post().to(canvas))
        .route("/api/editor/citations/{id}", web::get().to(citations));
}

async fn operation(request: HttpRequest, name: web::Path<String>, payload: web::Payload) -> Answer {
    let call = Call::admit(&request, Audience::Agents).await?;
    let operation = remora_ops::find(&name)?;
    let Value::Object(mut arguments) = call.json(payload).await? else {
        return Err(Refusal::invalid("the body must be an object.").into());
    };
    if let Some(key) =
        request.headers().get("idempotency-key").filter(|_| operation.info.takes_key())
    {
        // The standard for this header puts its value in quotes.
        let key = Value::from(String::from_utf8_lossy(key.as_bytes()).trim_matches('"'));
        if arguments.insert(IDEMPOTENCY_KEY.into(), key.clone()).is_some_and(|other| other != key) {
            return Err(Refusal::invalid(
                "give the key in Idempotency-Key or in idempotencyKey, not one in each.",
            )
            .into());
        }
    }
    Ok(HttpResponse::Ok().json(operation.call(arguments, call.context).await?))
}

async fn directory(request: HttpRequest) -> Answer {
    let call = Call::admit(&request, Audience::Agents).await?;
    Ok(HttpResponse::Ok().json(remora_ops::directory(&call.context)))
}

async fn openapi() -> HttpResponse {
    static DOCUMENT: LazyLock<String> = LazyLock::new(|| remora_ops::openapi().to_string());
    HttpResponse::Ok().content_type("application/json").body(DOCUMENT.as_str())
}

async fn guide(listener: web::Data<Listener>, write: fn(&str, &str) -> String) -> HttpResponse {
    let settings = &listener.app.authority.settings;
    HttpResponse::Ok()
        .content_type("text/markdown; charset=utf-8")
        .body(write(&settings.issuer(), settings.resource.as_str()))
}

async fn review(request: HttpRequest, id: web::Path<String>) -> Answer {
    let call = Call::admit(&request, Audience::Editors).await?;
    Ok(HttpResponse::Ok().json(editing::review_stamp(&call.context, &id).await?))
}

async fn profile(request: HttpRequest) -> Answer {
    let call = Call::admit(&request, Audience::Editors).await?;
    Ok(HttpResponse::Ok().json(editing::profile(&call.context).await?))
}

async fn canvas(request: HttpRequest, payload: web::Payload) -> Answer {
    let call = Call::admit(&request, Audience::Editors).await?;
    Ok(HttpResponse::Ok().json(editing::rework(&call.context, call.json(payload).await?).await?))
}

async fn citations(request: HttpRequest, id: web::Path<String>) -> Answer {
    let call = Call::admit(&request, Audience::Editors).await?;
    Ok(HttpResponse::Ok().json(editing::citations(&call.context, &id).await?))
}
