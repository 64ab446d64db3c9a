//! The commands that call operations. Each goes over HTTP: to a linked server, or to whoever holds
//! the data directory, which may be this very process.

pub mod call;
pub mod folders;
mod host;
pub mod link;
pub mod stdio;

use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use bytes::Bytes;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderValue, RETRY_AFTER};
use reqwest::{Method, StatusCode};
use serde_json::Value;
use url::Url;

use crate::data_dir::Holder;
use crate::settings::Flags;
use host::Local;
use link::Link;

/// For how long a relay that does not answer is tried again.
const PATIENCE: Duration = Duration::from_secs(8);
const ANSWER_TIMEOUT: Duration = Duration::from_secs(6 * 60);

pub struct Client {
    target: Target,
    http: reqwest::Client,
}

enum Target {
    Linked(Link),
    Local(Box<Local>),
}

/// What is sent, as often as it takes. So it must be safe to repeat, unless `is_repeatable` is off.
pub struct Request<'a> {
    pub method: Method,
    /// With its query.
    pub path: &'a str,
    pub headers: HeaderMap,
    pub body: Bytes,
    pub is_repeatable: bool,
}

impl<'a> Request<'a> {
    pub fn post(path: &'a str, body: impl Into<Bytes>) -> Self {
        let headers =
            HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static("application/json"))]);
        Self { method: Method::POST, path, headers, body: body.into(), is_repeatable: true }
    }

    pub fn get(path: &'a str) -> Self {
        Self { method: Method::GET, ..Self::post(path, "") }
    }
}

pub struct Reply {
    pub status: StatusCode,
    pub media_type: String,
    pub body: Bytes,
}

impl Reply {
    /// What a proxy answers is not JSON, and becomes an error of the relay's form.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_else(
            |_| serde_json::json!({ "error": format!("The server answered {}.", self.status) }),
        )
    }
}

impl Client {
    /// `--data-dir` goes before a link, and a link before the settings.
    pub fn new(flags: &Flags) -> Result<Self> {
        match if flags.data_dir.is_some() { None } else { Link::find()? } {
            Some(link) => Self::linked(link),
            None => Self::with(
                Target::Local(Local::new(flags)?.into()),
                reqwest::Client::builder().no_proxy().tls_certs_only([]),
            ),
        }
    }

    fn linked(link: Link) -> Result<Self> {
        // Reading the system's roots takes longer than a call does.
        let http = reqwest::Client::builder();
        let http = if link.is_plain_loopback() { http.no_proxy().tls_certs_only([]) } else { http };
        Self::with(Target::Linked(link), http)
    }

    fn with(target: Target, http: reqwest::ClientBuilder) -> Result<Self> {
        Ok(Self {
            target,
            http: http.connect_timeout(PATIENCE).read_timeout(ANSWER_TIMEOUT).build()?,
        })
    }

    /// Runs an operation. A write gets a key of its own, unless one is given.
    pub async fn call(&self, name: &str, arguments: &Value, key: Option<&str>) -> Result<Reply> {
        let (info, path) = (remora_ops::find(name)?.info, format!("/api/ops/{name}"));
        let mut request = Request {
            is_repeatable: !info.is_secret,
            ..Request::post(&path, arguments.to_string())
        };
        if info.takes_key() && arguments.get(remora_ops::IDEMPOTENCY_KEY).is_none() {
            let key = HeaderValue::try_from(key.map_or_else(remora_auth::secret, Into::into));
            request.headers.insert(
                "idempotency-key",
                key.map_err(|_| anyhow!("That cannot be an idempotency key."))?,
            );
        }
        self.send(&request).await
    }

    pub async fn send(&self, request: &Request<'_>) -> Result<Reply> {
        let (since, mut pause) = (Instant::now(), Duration::from_millis(20));
        loop {
            let Holder { url, secret } = match &self.target {
                Target::Linked(link) => link.holder_of(request.path)?,
                Target::Local(local) if request.path.starts_with("/mcp") => {
                    local.holder().await?.for_agents()
                }
                Target::Local(local) => local.holder().await?,
            };
            let outcome = self.exchange(request, url.join(request.path)?, &secret).await;
            let is_worth_repeating = match &outcome {
                Ok((_, asks_to_wait)) => *asks_to_wait,
                Err(error) => request.is_repeatable || error.is_connect(),
            };
            if !is_worth_repeating || since.elapsed() > PATIENCE {
                let unreachable = |error: reqwest::Error| {
                    anyhow!(
                        "The relay at {url} cannot be reached: {}.",
                        anyhow!(error).root_cause()
                    )
                };
                return outcome.map(|(reply, _)| reply).map_err(unreachable);
            }
            tokio::time::sleep(pause).await;
            pause = (pause * 2).min(Duration::from_secs(1));
        }
    }

    async fn exchange(
        &self,
        request: &Request<'_>,
        url: Url,
        secret: &str,
    ) -> reqwest::Result<(Reply, bool)> {
        let sending = self
            .http
            .request(request.method.clone(), url)
            .bearer_auth(secret)
            .headers(request.headers.clone());
        let response = sending.body(request.body.clone()).send().await?;
        let (status, is_told_to) =
            (response.status(), response.headers().contains_key(RETRY_AFTER));
        let asks_to_wait = (is_told_to && !status.is_success())
            || (request.is_repeatable && matches!(status.as_u16(), 502..=504));
        let media_type = response
            .headers()
            .get(CONTENT_TYPE)
            .and_then(|it| it.to_str().ok())
            .unwrap_or_default()
            .into();
        Ok((Reply { status, media_type, body: response.bytes().await? }, asks_to_wait))
    }
}
