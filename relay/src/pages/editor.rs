//! The browser editor's own files.

use actix_web::http::header;
use actix_web::{HttpResponse, guard, web};
use remora_editor::{SHELL, WORKER};

use super::{Answer, Visit};

/// Documents may show images from anywhere, and pasted HTML says in attributes how it is styled.
const POLICY: &str = "default-src 'self'; img-src 'self' data: blob: https:; style-src-attr 'unsafe-inline'; \
                      object-src 'none'; frame-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'";

pub fn routes(routes: &mut web::ServiceConfig) {
    // Programs that ask for `/` are told where `/mcp` is.
    let is_browser = guard::fn_guard(|request| {
        crate::http::header(request.head(), header::ACCEPT)
            .is_some_and(|it| it.contains("text/html"))
    });
    routes
        .service(web::resource("/").guard(is_browser).get(shell))
        .route("/d/{id}", web::get().to(shell))
        .route("/signed-out", web::get().to(async || file(SHELL)))
        .route("/worker.js", web::get().to(async || file(WORKER)))
        .route("/assets/{name}", web::get().to(async |name: web::Path<String>| file(&name)));
}

async fn shell(visit: Visit) -> Answer {
    visit.person().await.map(|_| file(SHELL))
}

fn file(name: &str) -> HttpResponse {
    let Some(gzipped) = remora_editor::file(name) else { return HttpResponse::NotFound().finish() };
    let caching = if [SHELL, WORKER].contains(&name) {
        "no-cache"
    } else {
        "public, max-age=31536000, immutable"
    };
    HttpResponse::Ok()
        .content_type(mime_guess::from_path(name).first_or_octet_stream())
        .insert_header((header::CONTENT_ENCODING, "gzip"))
        .insert_header((header::CACHE_CONTROL, caching))
        .insert_header((header::CONTENT_SECURITY_POLICY, POLICY))
        .insert_header((header::X_CONTENT_TYPE_OPTIONS, "nosniff"))
        .insert_header((header::REFERRER_POLICY, "same-origin"))
        .body(gzipped)
}
