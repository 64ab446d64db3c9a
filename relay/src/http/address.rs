//! Where a request comes from, and the limits that go by that.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use actix_web::HttpResponse;
use actix_web::dev::RequestHead;
use actix_web::http::header::{RETRY_AFTER, X_FORWARDED_FOR};
use ipnet::IpNet;
use remora_auth::Limit;
use serde_json::json;

use crate::app::App;

/// The last address on the request's way that is not a trusted proxy. Those before it are hearsay.
pub fn address(app: &App, head: &RequestHead) -> String {
    let is_trusted =
        |ip: &IpAddr| app.settings.server.trusted_proxies.iter().any(|net| net.contains(ip));
    let lines =
        head.headers.get_all(X_FORWARDED_FOR).map(|line| String::from_utf8_lossy(line.as_bytes()));
    let hops = Vec::from_iter(lines).join(",");
    let parse = |hop: &str| hop.parse().or_else(|_| hop.parse().map(|it: SocketAddr| it.ip())).ok();
    let mut hops = hops.rsplit(',').map(str::trim).map(parse);

    let mut ip = head.peer_addr.map_or(Ipv4Addr::UNSPECIFIED.into(), |peer| peer.ip());
    while is_trusted(&ip)
        && let Some(Some(earlier)) = hops.next()
    {
        ip = earlier.to_canonical();
    }
    // Whoever has one IPv6 address has a whole network of them.
    IpNet::new_assert(ip, if ip.is_ipv6() { 64 } else { 32 }).trunc().to_string()
}

/// Counts a request, and returns the answer if its address has made too many.
pub async fn over_limit(app: &App, limit: Limit, head: &RequestHead) -> Option<HttpResponse> {
    (!app.authority.allows(limit, &address(app, head)).await).then(rate_limited)
}

pub fn rate_limited() -> HttpResponse {
    HttpResponse::TooManyRequests()
        .insert_header((RETRY_AFTER, 60))
        .json(json!({ "error": "rate_limited" }))
}
