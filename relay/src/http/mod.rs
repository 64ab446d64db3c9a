//! The HTTP routes of one listener.

mod address;
mod api;
mod blobs;
mod docushark;
mod loopback;
mod oauth;
mod operations;
mod operator;

use actix_cors::Cors;
use actix_web::body::{BoxBody, MessageBody};
use actix_web::dev::{RequestHead, ServiceFactory, ServiceRequest, ServiceResponse};
use actix_web::http::header::{self, HeaderName};
use actix_web::http::{ConnectionType, StatusCode};
use actix_web::middleware::{Next, from_fn};
use actix_web::{App, Error, HttpResponse, web};
use serde_json::json;

pub use address::{address, over_limit, rate_limited};
pub use api::Failure;
pub use blobs::inert_file;
pub use loopback::refusal_of;

use crate::app::Listener;
use crate::{mcp, pages, site};

pub fn routes(
    listener: Listener,
) -> App<
    impl ServiceFactory<
        ServiceRequest,
        Config = (),
        Response = ServiceResponse<impl MessageBody>,
        Error = Error,
        InitError = (),
    >,
> {
    let cors =
        Cors::default().allow_any_origin().send_wildcard().allow_any_method().allow_any_header();
    App::new()
        .configure(|routes| {
            // Routes are tried in order, and each with a parameter costs a regular expression.
            if listener.serves_agents {
                mcp::routes(routes);
            }
            operator::routes(routes, &listener);
            blobs::routes(routes);
            operations::routes(routes);
            oauth::discovery_routes(routes);
            if listener.serves_editors {
                oauth::routes(routes);
                pages::routes(routes);
                docushark::routes(routes);
                site::routes(routes);
            }
            if listener.serves_agents {
                mcp::discovery_routes(routes);
            }
        })
        .default_service(web::to(async || error(StatusCode::NOT_FOUND, "not found")))
        .app_data(web::Data::new(listener))
        .wrap(cors.expose_headers([header::WWW_AUTHENTICATE, header::RETRY_AFTER]))
        .wrap(from_fn(guard))
}

async fn guard(
    listener: web::Data<Listener>,
    request: ServiceRequest,
    next: Next<impl MessageBody + 'static>,
) -> Result<ServiceResponse<BoxBody>, Error> {
    let mut response = match refusal_of(&listener, request.head()) {
        Some(reason) => request.into_response(error(StatusCode::FORBIDDEN, reason)),
        None => next.call(request).await?.map_into_boxed_body(),
    };
    // A balancer is then left with no idle connection that we could close just as it is used.
    if listener.app.is_draining() {
        response.response_mut().head_mut().set_connection_type(ConnectionType::Close);
    }
    Ok(response)
}

pub fn error(status: StatusCode, error: &str) -> HttpResponse {
    HttpResponse::build(status).json(json!({ "error": error }))
}

pub fn status(code: u16) -> StatusCode {
    StatusCode::from_u16(code).unwrap_or(StatusCode::BAD_REQUEST)
}

pub fn header(head: &RequestHead, name: HeaderName) -> Option<&str> {
    head.headers.get(name)?.to_str().ok()
}

pub fn bearer(head: &RequestHead) -> Option<&str> {
    let (scheme, token) = header(head, header::AUTHORIZATION)?.trim().split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

/// The value of one query parameter. Queries can hold tokens, so they are never logged.
pub fn parameter(head: &RequestHead, name: &str) -> Option<String> {
    let mut pairs = url::form_urlencoded::parse(head.uri.query()?.as_bytes());
    pairs.find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
}
