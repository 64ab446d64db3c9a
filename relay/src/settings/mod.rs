//! The settings, and what they mean for each part of the relay.

mod access;
mod sources;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use ipnet::IpNet;
use remora_auth::OAuthSettings;
use remora_protocol::{Chunk, MAX_MESSAGE_BYTES};
use serde::de::IntoDeserializer;
use serde::{Deserialize, Deserializer};
use url::Url;

pub use sources::{DEFAULTS, Flags};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub server: Server,
    pub storage: Storage,
    pub auth: access::Auth,
    oauth: OAuthSettings,
    pub mcp: Mcp,
    pub tenancy: Tenancy,
    #[serde(default)]
    pub references: References,
    pub observability: Observability,
    sync: Sync,
    permissions: Permissions,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Server {
    pub port: u16,
    #[serde(deserialize_with = "choice")]
    pub network_mode: NetworkMode,
    pub public_url: Option<Url>,
    #[serde(deserialize_with = "access::networks")]
    pub trusted_proxies: Vec<IpNet>,
    pub allowed_hosts: Vec<String>,
    pub allowed_origins: Vec<String>,
    pub socket_timeout_secs: u32,
    drain_secs: Option<u32>,
}

#[derive(Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum NetworkMode {
    Localhost,
    Lan,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Storage {
    pub path: PathBuf,
    pub database_url: Option<String>,
    pub database_connections: u16,
    pub redis_url: Option<String>,
    #[serde(default, deserialize_with = "optional_choice")]
    backend: Option<Backend>,
    pub s3: remora_store::Bucket,
}

#[derive(Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
enum Backend {
    Filesystem,
    S3,
}

impl Storage {
    pub fn uses_bucket(&self) -> bool {
        self.backend.as_ref().map_or(self.s3.bucket.is_some(), |it| *it == Backend::S3)
    }

    fn check(&self) -> Result<()> {
        ensure!(
            !self.uses_bucket() || self.s3.bucket.is_some(),
            "The setting storage.backend is s3, so set storage.s3.bucket."
        );
        ensure!(
            self.database_url.is_none() || self.uses_bucket() || self.backend.is_some(),
            "Pods that share a database must share their files: set storage.s3.bucket, or set storage.backend to filesystem if they share storage.path."
        );
        ensure!(
            self.redis_url.is_none() || self.database_url.is_some(),
            "The setting storage.redis_url is for pods that share a database; set storage.database_url too."
        );
        Ok(())
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Observability {
    #[serde(deserialize_with = "choice")]
    pub log_format: LogFormat,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LogFormat {
    Text,
    Json,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Mcp {
    pub enabled: bool,
    #[serde(deserialize_with = "choice")]
    pub expose: Expose,
    pub port: u16,
    pub max_body_bytes: usize,
    pub blob_url_ttl_secs: u32,
    pub local_documents: Option<PathBuf>,
}

#[derive(Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum Expose {
    Local,
    Public,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tenancy {
    #[serde(deserialize_with = "choice")]
    mode: TenancyMode,
    workspace_id: String,
    region: String,
    pub limits: Limits,
}

#[derive(Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
enum TenancyMode {
    Dedicated,
    Shared,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Limits {
    pub max_ws_payload_bytes: usize,
    max_ws_connections_per_workspace: u64,
    max_editors_per_workspace: u64,
    pub writes_per_sec: u32,
    pub writes_burst: u32,
    pub reads_per_sec: u32,
    pub reads_burst: u32,
    storage_quota_bytes: u64,
    max_doc_bytes: u64,
    pub max_blob_bytes: u64,
    pub publish_max_bytes: u64,
    pub max_concurrent_blob_uploads: u16,
    pub blob_gc_grace_secs: u32,
    pub blob_ingest_allowed_hosts: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct References {
    pub doi_url: Option<Url>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Sync {
    unload_after_secs: u32,
    doc_cache_max_bytes: usize,
    history_days: u16,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Permissions {
    enforce_private_docs: bool,
}

/// One of an enum's names, in any case. Unlike config's own, serde's error lists the others.
fn choice<'de, D: Deserializer<'de>, T: Deserialize<'de>>(source: D) -> Result<T, D::Error> {
    T::deserialize(String::deserialize(source)?.to_lowercase().into_deserializer())
}

fn optional_choice<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    source: D,
) -> Result<Option<T>, D::Error> {
    choice(source).map(Some)
}

impl Settings {
    pub fn load(flags: &Flags) -> Result<Self> {
        let settings = sources::read(flags)?;
        settings.check()?;
        settings.check_access()?;
        settings.storage.check()?;
        Ok(settings)
    }

    /// One process has nowhere to send its sockets, so it has no reason to wait.
    pub fn drain_period(&self) -> Duration {
        let usual = if self.storage.database_url.is_some() { 10 } else { 0 };
        Duration::from_secs(self.server.drain_secs.unwrap_or(usual).into())
    }

    pub fn residency(&self) -> remora_actors::Settings {
        let Sync { unload_after_secs, doc_cache_max_bytes, history_days } = self.sync;
        remora_actors::Settings {
            unload_after: Duration::from_secs(unload_after_secs.into()),
            memory_budget: if doc_cache_max_bytes == 0 { usize::MAX } else { doc_cache_max_bytes },
            history: Duration::from_hours(24 * u64::from(history_days)),
        }
    }

    fn check(&self) -> Result<()> {
        let Self { server, tenancy, mcp, .. } = self;
        ensure!(
            remora_auth::is_workspace_id(&tenancy.workspace_id),
            "The setting tenancy.workspace_id must have 1 to 64 bytes, and no /, \\, .. or control character."
        );
        let (least, most) = (Chunk::MESSAGE_BYTES, MAX_MESSAGE_BYTES);
        ensure!(
            (least..=most).contains(&tenancy.limits.max_ws_payload_bytes),
            "The setting tenancy.limits.max_ws_payload_bytes must be from {least} to {most}."
        );
        ensure!(
            mcp.local_documents.as_ref().is_none_or(|it| it.is_dir()),
            "The setting mcp.local_documents must name a directory."
        );
        ensure!(
            server.socket_timeout_secs > 0,
            "The setting server.socket_timeout_secs must be at least 1."
        );
        ensure!(
            !mcp.enabled
                || mcp.expose == Expose::Public
                || mcp.port != server.port
                || mcp.port == 0,
            "The settings server.port and mcp.port are both {}; change one of them.",
            mcp.port
        );
        Ok(())
    }
}
