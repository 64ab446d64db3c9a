//! The one client for addresses that callers name.
//!
//! It goes only to https URLs on public addresses, checked after resolving and at every redirect.
//! Hosts that the operator has named are exempt from both rules, and nothing is from the limits.

mod public;

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::header::CONTENT_TYPE;
use reqwest::redirect::Policy;
use url::{Host, Url};

const MOST_REDIRECTS: usize = 10;

/// Where a client may go, and for how long.
#[derive(Clone, Debug)]
pub struct Rules {
    /// Hosts as the operator wrote them: a name, or `*.` and a domain, which includes the domain.
    /// Only a name is exempt.
    pub hosts: Vec<String>,
    /// Whether it may go to public hosts that are not listed.
    pub allows_any_host: bool,
    /// Whether it follows redirects.
    pub follows_redirects: bool,
    /// How long a request may take, its body included.
    pub timeout: Duration,
}

/// Why something could not be fetched.
#[derive(Clone, Debug, thiserror::Error)]
pub enum FetchError {
    /// The rules forbid the address, or one that it redirects to.
    #[error("{0}")]
    NotAllowed(String),
    /// The body is over its limit.
    #[error("it is larger than {0} bytes")]
    TooLarge(u64),
    /// The server answered with an error.
    #[error("the server answered {0}")]
    Status(u16),
    /// There was no answer.
    #[error("{0}")]
    Failed(String),
}

impl From<reqwest::Error> for FetchError {
    fn from(error: reqwest::Error) -> Self {
        // A URL can hold a secret.
        let error = error.without_url();
        let causes =
            std::iter::successors(Some(&error as &dyn std::error::Error), |it| it.source());
        let root = causes.last().unwrap_or(&error);
        root.downcast_ref().cloned().unwrap_or_else(|| Self::Failed(root.to_string()))
    }
}

impl Rules {
    fn names(&self, host: &str) -> bool {
        self.hosts.iter().any(|named| named.eq_ignore_ascii_case(host))
    }

    fn check(&self, url: &Url) -> Result<(), FetchError> {
        let host = url.host_str().unwrap_or_default();
        let mut domains = self.hosts.iter().filter_map(|pattern| pattern.strip_prefix('*'));
        let is_listed =
            domains.any(|domain| format!(".{host}").ends_with(&domain.to_ascii_lowercase()));
        let fault = match url.host() {
            _ if self.names(host) && matches!(url.scheme(), "http" | "https") => return Ok(()),
            _ if !is_listed && !self.allows_any_host => "is not among the allowed hosts",
            _ if url.scheme() != "https" => "is not reached over https",
            Some(Host::Ipv4(ip)) if !public::is_public(ip.into()) => NOT_PUBLIC,
            Some(Host::Ipv6(ip)) if !public::is_public(ip.into()) => NOT_PUBLIC,
            _ => return Ok(()),
        };
        Err(FetchError::NotAllowed(format!("{host} {fault}")))
    }
}

const NOT_PUBLIC: &str = "is not a public address";

struct Resolver(Arc<Rules>);

impl Resolve for Resolver {
    fn resolve(&self, name: Name) -> Resolving {
        let is_exempt = self.0.names(name.as_str());
        Box::pin(async move {
            let addresses = Vec::from_iter(tokio::net::lookup_host((name.as_str(), 0)).await?);
            if !is_exempt && !addresses.iter().all(|address| public::is_public(address.ip())) {
                return Err(
                    FetchError::NotAllowed(format!("{} {NOT_PUBLIC}", name.as_str())).into()
                );
            }
            Ok(Box::new(addresses.into_iter()) as Addrs)
        })
    }
}

/// Fetches under one set of rules.
pub struct Client(Arc<Rules>);

impl Client {
    /// A client that keeps to `rules`.
    pub fn new(rules: Rules) -> Self {
        Self(Arc::new(rules))
    }

    /// Whether there is anywhere that it may go.
    pub fn has_hosts(&self) -> bool {
        self.0.allows_any_host || !self.0.hosts.is_empty()
    }

    /// Starts a download of at most `limit` bytes. `Authorization` does not follow a redirect to
    /// another host.
    pub async fn get(
        &self,
        url: Url,
        headers: &[(&str, &str)],
        limit: u64,
    ) -> Result<Download, FetchError> {
        self.0.check(&url)?;
        let rules = self.0.clone();
        let redirects = Policy::custom(move |attempt| match rules.check(attempt.url()) {
            _ if !rules.follows_redirects => attempt.stop(),
            Ok(()) => Policy::limited(MOST_REDIRECTS).redirect(attempt),
            Err(error) => attempt.error(error),
        });
        // A proxy would resolve the name itself, past the check.
        let client = reqwest::Client::builder()
            .no_proxy()
            .referer(false)
            .user_agent(concat!("Remora/", env!("CARGO_PKG_VERSION")))
            .dns_resolver(Resolver(self.0.clone()))
            .redirect(redirects)
            .timeout(self.0.timeout)
            .build()?;
        let request = headers
            .iter()
            .fold(client.get(url), |request, (name, value)| request.header(*name, *value));
        match request.send().await? {
            response if !response.status().is_success() => {
                Err(FetchError::Status(response.status().as_u16()))
            }
            response if response.content_length() > Some(limit) => Err(FetchError::TooLarge(limit)),
            response => Ok(Download { response, limit, received: 0 }),
        }
    }
}

/// A body on its way.
pub struct Download {
    response: reqwest::Response,
    limit: u64,
    received: u64,
}

impl Download {
    /// What the server says it is.
    pub fn content_type(&self) -> Option<String> {
        Some(self.response.headers().get(CONTENT_TYPE)?.to_str().ok()?.to_owned())
    }

    /// The next piece, or `None` at the end.
    pub async fn piece(&mut self) -> Result<Option<Bytes>, FetchError> {
        let piece = self.response.chunk().await?;
        self.received += piece.as_ref().map_or(0, |piece| piece.len() as u64);
        if self.received > self.limit { Err(FetchError::TooLarge(self.limit)) } else { Ok(piece) }
    }

    /// All of it.
    pub async fn bytes(mut self) -> Result<Vec<u8>, FetchError> {
        let mut body = Vec::new();
        while let Some(piece) = self.piece().await? {
            body.extend_from_slice(&piece);
        }
        Ok(body)
    }
}
