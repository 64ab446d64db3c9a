//! The pages on which people sign in, connect apps and manage their workspace. Only the editor
//! runs script.

mod account;
mod consent;
mod cookies;
#[cfg(feature = "editor")]
mod editor;
mod sign_in;

use std::future::{Ready, ready};
use std::sync::Arc;

use actix_web::dev::Payload;
use actix_web::http::header::{self, ContentType};
use actix_web::{FromRequest, HttpRequest, HttpResponse, ResponseError, web};
use askama::Template;
use remora_auth::{AccountError, Caller};
use remora_store::StoreError;
use url::form_urlencoded;

pub use cookies::session;

use crate::app::{App, Listener};
use crate::http::{address, status};

/// It has no `form-action`, with which browsers block the redirect to an app.
const POLICY: &str =
    "default-src 'none'; style-src 'self'; base-uri 'none'; frame-ancestors 'none'";

/// Where a person goes after signing in, after joining, and after signing out.
const LANDINGS: [&str; 3] = if cfg!(feature = "editor") {
    ["/", "/?welcome", "/signed-out"]
} else {
    ["/account", "/account", "/sign-in"]
};

pub fn routes(routes: &mut web::ServiceConfig) {
    #[cfg(feature = "editor")]
    editor::routes(routes);
    let style = async || {
        HttpResponse::Ok().content_type("text/css; charset=utf-8").body(include_str!("style.css"))
    };
    routes
        .route("/sign-in/style.css", web::get().to(style))
        .configure(sign_in::routes)
        .configure(consent::routes)
        .configure(account::routes);
}

/// A request for a page. One that changes something must come from a page of our own.
struct Visit {
    app: Arc<App>,
    request: HttpRequest,
}

impl FromRequest for Visit {
    type Error = Detour;
    type Future = Ready<Result<Self, Detour>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        ready(match request.app_data::<web::Data<Listener>>().map(|it| it.app.clone()) {
            Some(app)
                if request.method().is_safe()
                    || cookies::is_from_own_page(&app, request.head()) =>
            {
                Ok(Self { app, request: request.clone() })
            }
            Some(app) => {
                let own = app.authority.settings.issuer();
                let text = format!(
                    "This form works only on {own}. If that is not where the relay is, its operator must set server.public_url."
                );
                Err(Detour::notice(403, text))
            }
            None => Err(AccountError::Unavailable.into()),
        })
    }
}

impl Visit {
    /// Whoever is signed in. Anyone else comes back here after signing in.
    async fn person(&self) -> Result<Arc<Caller>, Detour> {
        let person = match cookies::read(&self.app, self.request.head(), cookies::SESSION) {
            Some(secret) => self.app.authority.session(&secret).await?,
            None => None,
        };
        let here = self.request.uri().path_and_query().map_or("", |it| it.as_str());
        person.ok_or_else(|| Detour::Redirect(link("/sign-in", "next", here)))
    }

    fn address(&self) -> String {
        address(&self.app, self.request.head())
    }
}

/// A page that only says something.
#[derive(Debug, Template)]
#[template(path = "notice.html")]
struct Notice {
    title: &'static str,
    text: String,
    /// A label, and its address.
    onward: Option<(&'static str, String)>,
}

/// What a browser gets in place of the page that it asked for.
#[derive(Debug, thiserror::Error)]
#[error("a detour")]
enum Detour {
    Redirect(String),
    Notice(u16, Notice),
}

type Answer = Result<HttpResponse, Detour>;

impl Detour {
    fn notice(status: u16, text: String) -> Self {
        Self::Notice(status, Notice { title: "That did not work", text, onward: None })
    }
}

impl From<AccountError> for Detour {
    fn from(error: AccountError) -> Self {
        Self::notice(error.http_status(), error.to_string())
    }
}

impl From<StoreError> for Detour {
    fn from(error: StoreError) -> Self {
        AccountError::from(error).into()
    }
}

impl ResponseError for Detour {
    fn error_response(&self) -> HttpResponse {
        match self {
            Self::Redirect(location) => redirect(location).finish(),
            Self::Notice(status, notice) => render(*status, notice),
        }
    }
}

fn render(code: u16, page: &impl Template) -> HttpResponse {
    let Ok(html) = page.render() else { return HttpResponse::InternalServerError().finish() };
    HttpResponse::build(status(code))
        .insert_header(ContentType::html())
        .insert_header((header::CONTENT_SECURITY_POLICY, POLICY))
        .insert_header((header::X_FRAME_OPTIONS, "DENY"))
        // Addresses hold secrets. With `no-referrer`, our own forms would have no `Origin`.
        .insert_header((header::REFERRER_POLICY, "same-origin"))
        .insert_header((header::CACHE_CONTROL, "no-store"))
        .body(html)
}

/// A page with a form, which shows what was wrong with its last try.
fn render_form(error: Option<&AccountError>, page: &impl Template) -> HttpResponse {
    render(error.map_or(200, AccountError::http_status), page)
}

fn redirect(location: &str) -> actix_web::HttpResponseBuilder {
    let mut response = HttpResponse::SeeOther();
    response
        .insert_header((header::LOCATION, location))
        .insert_header((header::CACHE_CONTROL, "no-store"));
    response
}

fn link(path: &str, parameter: &str, value: &str) -> String {
    format!(
        "{path}?{parameter}={}",
        String::from_iter(form_urlencoded::byte_serialize(value.as_bytes()))
    )
}
