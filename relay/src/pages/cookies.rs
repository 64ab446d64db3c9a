//! The relay's cookies, and when they count.

use actix_web::dev::RequestHead;
use actix_web::http::header::{COOKIE, HeaderName, ORIGIN, SET_COOKIE};
use cookie::time::Duration;
use cookie::{Cookie, SameSite};
use remora_auth::is_same_origin;
use remora_store::Millis;

use crate::app::App;
use crate::http::header;

pub const SESSION: &str = "session";

/// Ties a return from the provider to the browser that left for it.
pub const TRIP: &str = "trip";

/// A browser sends cookies along from other ports and subdomains too, so `SameSite` is not enough.
pub fn is_from_own_page(app: &App, head: &RequestHead) -> bool {
    let origin = header(head, ORIGIN).and_then(|origin| origin.parse().ok());
    origin.is_some_and(|origin| is_same_origin(&origin, &app.authority.settings.origin))
}

/// The session's secret. Unless the request only reads, a page of our own must have sent it.
pub fn session(app: &App, head: &RequestHead, only_reads: bool) -> Option<String> {
    read(app, head, SESSION).filter(|_| only_reads || is_from_own_page(app, head))
}

pub fn read(app: &App, head: &RequestHead, purpose: &str) -> Option<String> {
    let (name, lines) = (name(app, purpose), head.headers.get_all(COOKIE));
    let mut cookies = lines
        .flat_map(|line| Cookie::split_parse(String::from_utf8_lossy(line.as_bytes())))
        .flatten();
    cookies.find(|cookie| cookie.name() == name).map(|cookie| cookie.value().to_owned())
}

/// The header that sets one, or with no lifetime removes it.
pub fn set(app: &App, purpose: &str, value: &str, lifetime: Millis) -> (HeaderName, String) {
    let cookie = Cookie::build((name(app, purpose), value))
        .path("/")
        .http_only(true)
        .secure(is_secure(app))
        .same_site(SameSite::Lax)
        .max_age(Duration::milliseconds(lifetime));
    (SET_COOKIE, cookie.to_string())
}

/// The port keeps two relays on one host apart, and the prefix keeps subdomains from setting it.
fn name(app: &App, purpose: &str) -> String {
    let port = app.authority.settings.origin.port_or_known_default().unwrap_or_default();
    format!("{}remora_{purpose}_{port}", if is_secure(app) { "__Host-" } else { "" })
}

fn is_secure(app: &App) -> bool {
    app.authority.settings.origin.scheme() == "https"
}
