//! Keeps web pages away from a relay on loopback, whether they call it across origins or point
//! their own host name at it.

use actix_web::dev::RequestHead;
use actix_web::http::header::{HOST, ORIGIN};
use actix_web::http::uri::Authority;
use remora_auth::is_loopback_host;
use url::Url;

use super::header;
use crate::app::Listener;

/// Why the request must not be served, if it must not.
pub fn refusal_of(listener: &Listener, head: &RequestHead) -> Option<&'static str> {
    let server = &listener.app.settings.server;
    let public_url = &listener.app.authority.settings.origin;
    let is_listed = |list: &[String], value: &str| {
        list.iter().any(|allowed| allowed.trim_end_matches('/').eq_ignore_ascii_case(value))
    };
    let is_our_host = |host: &str| {
        host.parse().is_ok_and(|it: Authority| {
            is_loopback_host(it.host())
                || public_url.host_str().is_some_and(|own| own.eq_ignore_ascii_case(it.host()))
                || [host, it.host()].iter().any(|it| is_listed(&server.allowed_hosts, it))
        })
    };
    let is_our_origin = |origin: &str| {
        Url::parse(origin)
            .is_ok_and(|url| url == *public_url || url.host_str().is_some_and(is_loopback_host))
            || is_listed(&server.allowed_origins, origin)
    };
    if !listener.is_loopback {
        None
    } else if !header(head, HOST).is_some_and(is_our_host) {
        Some("This relay listens on loopback; add the request's Host to server.allowed_hosts.")
    } else if head.headers.contains_key(ORIGIN) && !header(head, ORIGIN).is_some_and(is_our_origin)
    {
        Some("This relay listens on loopback; add the request's Origin to server.allowed_origins.")
    } else {
        None
    }
}
