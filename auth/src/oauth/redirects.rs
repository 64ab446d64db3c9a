//! Where a code may be sent.

use url::Url;

const LONGEST: usize = 2048;

/// A browser runs or opens these itself, and hands them to no app.
const BROWSER_SCHEMES: [&str; 14] = [
    "about",
    "blob",
    "chrome",
    "chrome-extension",
    "data",
    "file",
    "filesystem",
    "ftp",
    "intent",
    "javascript",
    "vbscript",
    "view-source",
    "ws",
    "wss",
];

/// The address, if a client may have it.
pub fn parse(text: &str) -> Option<Url> {
    let url: Url = Some(text).filter(|text| text.len() <= LONGEST)?.parse().ok()?;
    let is_plain =
        url.fragment().is_none() && url.username().is_empty() && url.password().is_none();
    let is_safe =
        !BROWSER_SCHEMES.contains(&url.scheme()) && (url.scheme() != "http" || is_loopback(&url));
    (is_plain && is_safe).then_some(url)
}

pub fn is_loopback(url: &Url) -> bool {
    url.scheme() == "http" && matches!(url.host_str(), Some("127.0.0.1" | "[::1]" | "localhost"))
}

/// An app on the person's own machine takes whichever port is free.
pub fn matches(registered: &Url, asked: &Url) -> bool {
    let mut registered = registered.clone();
    if is_loopback(&registered) {
        _ = registered.set_port(asked.port());
    }
    registered == *asked
}
