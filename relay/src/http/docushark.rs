//! The REST routes of DocuShark's editor, with the statuses and texts that it matches on.

use actix_web::{HttpRequest, HttpResponse, web};
use remora_actors::Principal;
use remora_ops::Context;
use remora_ops::docushark::{self as ops, COLLECTIONS, ERROR_CODE, STYLE_PROFILES, Shelf};
use remora_protocol::{Code, Refusal};
use serde::Deserialize;
use serde_json::{Value, json};

use super::api::{self, Answer, Audience, Call, Failure};

const LARGEST_PUT: u64 = 128 << 20;

/// A handler that passes the path's parameters to `work`, and with `body` the JSON too.
macro_rules! adapter {
    ($work:path $(, $parameter:literal)* $(; $body:ident)?) => {
        async |request: HttpRequest $(, $body: web::Payload)?| {
            let call = Call::admit(&request, Audience::Editors).await?;
            answer($work(&call.context $(, request.match_info().query($parameter))* $(, call.json($body).await?)?).await)
        }
    };
}

pub fn routes(routes: &mut web::ServiceConfig) {
    routes
        .route("/api/docs", web::get().to(adapter!(ops::list)))
        .service(
            web::resource("/api/docs/{id}")
                .get(adapter!(ops::get, "id"))
                .put(put)
                .delete(adapter!(ops::delete, "id")),
        )
        .route("/api/docs/{id}/ydoc", web::get().to(binary))
        .route(
            "/api/docs/{id}/collection",
            web::put().to(adapter!(ops::set_collection, "id"; body)),
        )
        .route("/api/docs/{id}/share", web::post().to(adapter!(ops::share, "id"; body)))
        .route("/api/docs/{id}/transfer", web::post().to(adapter!(ops::transfer, "id"; body)))
        .route("/api/docs/{id}/recovery", web::get().to(adapter!(ops::recovery_points, "id")))
        .route("/api/docs/{id}/recovery/capture", web::post().to(adapter!(ops::capture, "id")))
        .route(
            "/api/docs/{id}/recovery/{point}",
            web::get().to(adapter!(ops::recovery_point, "id", "point")),
        )
        .route(
            "/api/docs/{id}/recovery/{point}/restore",
            web::post().to(adapter!(ops::restore, "id", "point")),
        )
        .service(
            web::resource("/api/docs/{id}/publish")
                .get(adapter!(ops::publication, "id"))
                .post(adapter!(ops::publish, "id"))
                .delete(adapter!(ops::unpublish, "id")),
        )
        .route("/api/v1/usage", web::get().to(adapter!(ops::usage)))
        .service(shelf(web::resource("/api/collections"), COLLECTIONS))
        .service(shelf(web::resource("/api/v1/style-profiles"), STYLE_PROFILES));
}

fn shelf(resource: actix_web::Resource, shelf: Shelf) -> actix_web::Resource {
    let get = move |request: HttpRequest| async move {
        answer(shelf.get(&context(&request).await?).await)
    };
    let put = move |request: HttpRequest, body: web::Payload| async move {
        let call = Call::admit(&request, Audience::Editors).await?;
        answer(shelf.put(&call.context, call.json(body).await?).await)
    };
    resource.get(get).put(put)
}

async fn context(request: &HttpRequest) -> Result<Context, Failure> {
    Ok(Call::admit(request, Audience::Editors).await?.context)
}

fn answer(outcome: Result<Value, Refusal>) -> Answer {
    match outcome.map_err(failure)? {
        // A document, which has an id, may hold any key.
        conflict if conflict.get(ERROR_CODE).is_some() && conflict.get("id").is_none() => {
            Err(Failure(409, conflict))
        }
        body => Ok(HttpResponse::Ok().json(body)),
    }
}

fn failure(refusal: Refusal) -> Failure {
    match refusal.code {
        Code::UnknownDoc | Code::Deleted => {
            Failure(404, json!({ "error": format!("ERR_DOC_NOT_FOUND: {}", refusal.message) }))
        }
        Code::StorageQuota => Failure(507, json!({ "error": "storage quota exceeded" })),
        _ => refusal.into(),
    }
}

async fn binary(request: HttpRequest) -> Answer {
    let bytes = ops::binary(&context(&request).await?, request.match_info().query("id")).await;
    Ok(HttpResponse::Ok().content_type("application/octet-stream").body(bytes.map_err(failure)?))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Conditions {
    expected_version: Option<u64>,
    #[serde(default)]
    override_tombstone: bool,
}

async fn put(request: HttpRequest, payload: web::Payload) -> Answer {
    let call = Call::admit(&request, Audience::Editors).await?;
    let conditions = web::Query::<Conditions>::from_query(request.query_string());
    let conditions = conditions.map_err(|error| Refusal::invalid(format!("{error}.")))?;
    let ceiling = call.caller.limits().document;
    let body = api::read(payload, LARGEST_PUT.max(ceiling.unwrap_or(0) / 4 * 5) as usize).await?;
    let size = body.len();
    let body = web::block(move || api::parse(&body))
        .await
        .map_err(|error| Refusal::new(Code::Internal, error.to_string()))??;
    let id = request.match_info().query("id");
    match ops::put(
        &call.context,
        id,
        body,
        conditions.expected_version,
        conditions.override_tombstone,
    )
    .await
    {
        Err(refusal) if refusal.code == Code::Deleted => Err(refusal.into()),
        Err(refusal) if refusal.code == Code::DocTooLarge => Err(Failure(
            413,
            json!({ ERROR_CODE: "DOC_TOO_LARGE", "sizeBytes": size, "maxBytes": ceiling }),
        )),
        outcome => answer(outcome),
    }
}
