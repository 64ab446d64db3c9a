//! The operations over plain HTTP, and what the relay works out for its own editor.

use actix_web::{HttpRequest, HttpResponse, web};
use remora_ops::editing;
use remora_protocol::Refusal;
use serde_json::Value;

use super::api::{Answer, Audience, Call};

pub fn routes(routes: &mut web::ServiceConfig) {
    routes
        .route("/api/ops/{name}", web::post().to(operation))
        .route("/api/editor/profile", web::get().to(profile))
        .route("/api/editor/canvas", web::post().to(canvas))
        .route("/api/editor/citations/{id}", web::get().to(citations));
}

async fn operation(request: HttpRequest, name: web::Path<String>, payload: web::Payload) -> Answer {
    let call = Call::admit(&request, Audience::Agents).await?;
    let operation = remora_ops::find(&name)?;
    let Value::Object(arguments) = call.json(payload).await? else {
        return Err(Refusal::invalid("the body must be an object.").into());
    };
    Ok(HttpResponse::Ok().json(operation.call(arguments, call.context).await?))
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
