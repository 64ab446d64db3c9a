//! Files by their hash, on the routes that DocuShark's editor uses.

use std::time::Duration;

use actix_web::http::{StatusCode, header};
use actix_web::{HttpRequest, HttpResponse, HttpResponseBuilder, web};
use futures_util::{StreamExt, stream};
use remora_ops::Transfer;
use remora_protocol::Refusal;
use remora_store::Blob;
use serde::Deserialize;
use serde_json::json;

use super::api::{Answer, Audience, Call};
use super::error;

/// An upload that stalls gives up its turn after this long.
const PATIENCE: Duration = Duration::from_secs(30);

pub fn routes(routes: &mut web::ServiceConfig) {
    routes
        .service(web::resource("/api/blobs/{hash}").head(exists).get(download).post(upload))
        .route("/api/v1/blobs/{hash}/upload-url", web::post().to(upload_url))
        .route("/api/v1/blobs/{hash}/finalize", web::post().to(finalize))
        .route("/api/v1/blobs/{hash}/download-url", web::post().to(download_url));
}

async fn serve(
    request: &HttpRequest,
    is_sending: bool,
    work: impl AsyncFnOnce(Transfer) -> Result<HttpResponse, Refusal>,
) -> Answer {
    let context = Call::admit(request, Audience::Both).await?.context;
    Ok(work(Transfer::start(context, request.match_info().query("hash"), is_sending).await?)
        .await?)
}

/// The editor then uses the plain routes.
fn unsignable() -> HttpResponse {
    error(StatusCode::CONFLICT, "presign_unsupported")
}

fn stored(Blob { hash, size, mime_type, .. }: Blob) -> HttpResponse {
    HttpResponse::Ok()
        .json(json!({ "success": true, "hash": hash, "size": size, "mimeType": mime_type }))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Details {
    size: Option<u64>,
    mime_type: Option<String>,
}

fn details(body: &[u8]) -> Result<Details, Refusal> {
    serde_json::from_slice(body).map_err(|error| Refusal::invalid(format!("{error}.")))
}

async fn exists(request: HttpRequest) -> Answer {
    serve(&request, false, async |file| {
        Ok(if file.hold().await?.is_some() {
            HttpResponse::NoContent()
        } else {
            HttpResponse::NotFound()
        }
        .finish())
    })
    .await
}

/// The start of a response with a file, which a browser may show and never runs.
pub fn inert_file(blob: Blob) -> HttpResponseBuilder {
    let mut response = HttpResponse::Ok();
    response
        .content_type(blob.mime_type)
        .insert_header((header::X_CONTENT_TYPE_OPTIONS, "nosniff"))
        .insert_header((
            header::CONTENT_SECURITY_POLICY,
            "sandbox; default-src 'none'; style-src 'unsafe-inline'",
        ))
        .no_chunking(blob.size);
    response
}

async fn download(request: HttpRequest) -> Answer {
    serve(&request, false, async |file| {
        let (pieces, blob) = file.read().await?;
        Ok(inert_file(blob)
            .insert_header((header::CACHE_CONTROL, "private, max-age=3600"))
            .streaming(pieces))
    })
    .await
}

async fn upload(request: HttpRequest, payload: web::Payload) -> Answer {
    let pieces = stream::unfold(payload, async |mut payload| {
        let piece = tokio::time::timeout(PATIENCE, payload.next())
            .await
            .map_or(Some(None), |it| it.map(Result::ok))?;
        Some((piece.ok_or_else(|| Refusal::invalid("the upload broke off.")), payload))
    });
    let mime_type = super::header(request.head(), header::CONTENT_TYPE);
    serve(&request, true, async |file| file.receive(Box::pin(pieces), mime_type).await.map(stored))
        .await
}

async fn upload_url(request: HttpRequest, body: web::Bytes) -> Answer {
    serve(&request, true, async |file| {
        if !file.is_signable() {
            return Ok(unsignable());
        }
        let size = details(&body)?.size.ok_or_else(|| Refusal::invalid("size is missing."))?;
        Ok(HttpResponse::Ok().json(file.upload_address(size).await?))
    })
    .await
}

async fn finalize(request: HttpRequest, body: web::Bytes) -> Answer {
    serve(&request, true, async |file| {
        file.finalize(details(&body)?.mime_type.as_deref()).await.map(stored)
    })
    .await
}

async fn download_url(request: HttpRequest) -> Answer {
    serve(&request, false, async |file| {
        if !file.is_signable() {
            return Ok(unsignable());
        }
        Ok(HttpResponse::Ok().json(json!({ "url": file.download_address().await? })))
    })
    .await
}
