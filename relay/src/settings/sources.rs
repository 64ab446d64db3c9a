//! Where settings come from: flags beat variables, which beat the file, which beats the defaults.

use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Result, anyhow};
use config::{Config, File, FileFormat, Map, Source, Value, ValueKind};

use super::Settings;

/// What `relay init` writes, and the one place where the defaults stand.
pub const DEFAULTS: &str = include_str!("relay.toml");

/// Each variable, after `RELAY_`, and its key.
const VARIABLES: &[(&str, &str)] = &[
    ("PORT", "server.port"),
    ("NETWORK_MODE", "server.network_mode"),
    ("PUBLIC_URL", "server.public_url"),
    ("TRUSTED_PROXIES", "server.trusted_proxies"),
    ("ALLOWED_HOSTS", "server.allowed_hosts"),
    ("ALLOWED_ORIGINS", "server.allowed_origins"),
    ("SOCKET_TIMEOUT_SECS", "server.socket_timeout_secs"),
    ("DRAIN_SECS", "server.drain_secs"),
    ("DATA_DIR", "storage.path"),
    ("DATABASE_URL", "storage.database_url"),
    ("DATABASE_CONNECTIONS", "storage.database_connections"),
    ("REDIS_URL", "storage.redis_url"),
    ("STORAGE_BACKEND", "storage.backend"),
    ("R2_ENDPOINT", "storage.s3.endpoint"),
    ("R2_BUCKET", "storage.s3.bucket"),
    ("R2_ACCESS_KEY_ID", "storage.s3.access_key_id"),
    ("R2_SECRET_ACCESS_KEY", "storage.s3.secret_access_key"),
    ("R2_KEY_PREFIX", "storage.s3.key_prefix"),
    ("R2_REGION", "storage.s3.region"),
    ("R2_PUT_TTL_SECS", "storage.s3.put_ttl_secs"),
    ("R2_GET_TTL_SECS", "storage.s3.get_ttl_secs"),
    ("MCP_BLOB_URL_TTL_SECS", "mcp.blob_url_ttl_secs"),
    ("LOG_FORMAT", "observability.log_format"),
    ("JWT_ISSUER", "auth.issuer"),
    ("JWT_JWKS_URL", "auth.jwks_url"),
    ("JWT_AUDIENCE", "auth.audience"),
    ("JWT_RESOURCE", "auth.resource"),
    ("REVOCATION_BEARER", "auth.revocation_push_bearer"),
    ("REVOCATION_POLLING_URL", "auth.revocation_polling_url"),
    ("REVOCATION_POLLING_BEARER", "auth.revocation_polling_bearer"),
    ("PROVIDER_ISSUER", "auth.provider.issuer"),
    ("PROVIDER_CLIENT_ID", "auth.provider.client_id"),
    ("PROVIDER_CLIENT_SECRET", "auth.provider.client_secret"),
    ("PROVIDER_MEMBER_DOMAINS", "auth.provider.member_domains"),
    ("OAUTH_REFRESH_REUSE_SECS", "oauth.refresh_reuse_secs"),
    ("OAUTH_CALLS_PER_MINUTE", "oauth.calls_per_minute"),
    ("OAUTH_CHANGES_PER_MINUTE", "oauth.changes_per_minute"),
    ("MCP_ENABLED", "mcp.enabled"),
    ("MCP_PORT", "mcp.port"),
    ("MCP_EXPOSE", "mcp.expose"),
    ("MCP_MAX_BODY_BYTES", "mcp.max_body_bytes"),
    ("MCP_LOCAL_DOCUMENTS", "mcp.local_documents"),
    ("PUBLISH_MAX_BYTES", "tenancy.limits.publish_max_bytes"),
    ("TENANCY_MODE", "tenancy.mode"),
    ("TENANCY_WORKSPACE", "tenancy.workspace_id"),
    ("REGION", "tenancy.region"),
    ("MAX_EDITORS_PER_WORKSPACE", "tenancy.limits.max_editors_per_workspace"),
    ("WRITES_PER_SEC", "tenancy.limits.writes_per_sec"),
    ("WRITES_BURST", "tenancy.limits.writes_burst"),
    ("READS_PER_SEC", "tenancy.limits.reads_per_sec"),
    ("READS_BURST", "tenancy.limits.reads_burst"),
    ("STORAGE_QUOTA_BYTES", "tenancy.limits.storage_quota_bytes"),
    ("MAX_DOC_BYTES", "tenancy.limits.max_doc_bytes"),
    ("MAX_BLOB_BYTES", "tenancy.limits.max_blob_bytes"),
    ("MAX_CONCURRENT_BLOB_UPLOADS", "tenancy.limits.max_concurrent_blob_uploads"),
    ("BLOB_GC_GRACE_SECS", "tenancy.limits.blob_gc_grace_secs"),
    ("BLOB_INGEST_ALLOWED_HOSTS", "tenancy.limits.blob_ingest_allowed_hosts"),
    ("DOI_URL", "references.doi_url"),
    ("UNLOAD_AFTER_SECS", "sync.unload_after_secs"),
    ("DOC_CACHE_MAX_BYTES", "sync.doc_cache_max_bytes"),
    ("HISTORY_DAYS", "sync.history_days"),
    ("ENFORCE_PRIVATE_DOCS", "permissions.enforce_private_docs"),
];

/// The keys whose variable is a list, with commas between.
const LISTS: [&str; 5] = [
    "server.trusted_proxies",
    "auth.provider.member_domains",
    "server.allowed_hosts",
    "server.allowed_origins",
    "tenancy.limits.blob_ingest_allowed_hosts",
];

/// Keys that DocuShark's files hold, and that have no effect here.
const WITHOUT_EFFECT: [(&str, &[&str]); 3] = [
    ("tenancy.limits", &["max_config_bytes"]),
    (
        "sync",
        &[
            "snapshot_interval_secs",
            "binary_persistence",
            "poison_guard",
            "version_interval_secs",
            "version_ring",
        ],
    ),
    ("observability", &["metering_debug_log"]),
];

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Settings")]
pub struct Flags {
    /// The settings file. Without one, the defaults hold.
    #[arg(long, global = true, default_value = "relay.toml", value_name = "FILE")]
    pub config: PathBuf,
    /// The port for editors.
    #[arg(long, global = true)]
    port: Option<u16>,
    /// Where documents and tokens are kept.
    #[arg(long, global = true, value_name = "DIR")]
    pub data_dir: Option<String>,
    /// Whether to serve one workspace or any.
    #[arg(long, global = true, value_parser = ["dedicated", "shared"])]
    tenancy: Option<String>,
    /// The workspace of a dedicated relay.
    #[arg(long, global = true, value_name = "ID")]
    tenancy_workspace: Option<String>,
    /// The region that tokens must name.
    #[arg(long, global = true, value_name = "NAME")]
    region: Option<String>,
}

impl Flags {
    pub fn without_region(self) -> Self {
        Self { region: None, ..self }
    }
}

/// A value, and the words that tell where it was set.
struct Given {
    key: String,
    value: Value,
    place: String,
}

pub fn read(flags: &Flags) -> Result<Settings> {
    let given = Vec::from_iter(
        from_file(flags)?.into_iter().chain(from_variables()).chain(from_flags(flags)),
    );
    let mut config = Config::builder().add_source(File::from_str(DEFAULTS, FileFormat::Toml));
    for Given { key, value, .. } in
        given.iter().filter(|it| has_effect(&it.key) && !is_blank(&it.value))
    {
        config = config.set_override(key, value.clone())?;
    }
    serde_path_to_error::deserialize(config.build()?).map_err(|error| {
        let key = error.path().to_string();
        let place = given.iter().rfind(|it| it.key.starts_with(&key)).map_or("", |it| &it.place);
        let cause = error.inner().to_string();
        let cause = cause.split(" for key `").next().unwrap_or_default();
        anyhow!("The setting {key}{place} is not valid: {cause}.")
    })
}

fn has_effect(key: &str) -> bool {
    let (table, name) = key.rsplit_once('.').unwrap_or_default();
    !WITHOUT_EFFECT.iter().any(|(known, names)| *known == table && names.contains(&name))
}

fn is_blank(value: &Value) -> bool {
    matches!(&value.kind, ValueKind::String(text) if text.trim().is_empty())
}

fn from_file(flags: &Flags) -> Result<Vec<Given>> {
    fn flatten(prefix: &str, table: Map<String, Value>, place: &str, given: &mut Vec<Given>) {
        for (name, value) in table {
            let key = format!("{prefix}{name}");
            match value.kind {
                ValueKind::Table(table) => flatten(&format!("{key}."), table, place, given),
                _ => given.push(Given { key, value, place: place.to_owned() }),
            }
        }
    }
    let path = flags.config.display();
    let text = match std::fs::read_to_string(&flags.config) {
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        read => read.map_err(|error| anyhow!("{path} cannot be read: {error}."))?,
    };
    let table = File::from_str(&text, FileFormat::Toml).collect().map_err(|error| {
        // The parser draws the line in question between its first line and its last.
        let report = error.to_string();
        let mut lines = report.trim().lines();
        let (place, cause) = (lines.next().unwrap_or_default(), lines.last().unwrap_or_default());
        anyhow!("{path} has a {place}: {cause}.")
    })?;
    let mut given = Vec::new();
    flatten("", table, &format!(" in {path}"), &mut given);
    Ok(given)
}

fn from_variables() -> impl Iterator<Item = Given> {
    VARIABLES.iter().filter_map(|&(name, key)| {
        let text = std::env::var(format!("RELAY_{name}")).ok()?;
        let items = text.split(',').map(str::trim).filter(|item| !item.is_empty());
        let value =
            if LISTS.contains(&key) { Vec::from_iter(items).into() } else { text.trim().into() };
        Some(Given { key: key.to_owned(), value, place: format!(" (RELAY_{name})") })
    })
}

fn from_flags(flags: &Flags) -> impl Iterator<Item = Given> {
    let flags = [
        ("server.port", flags.port.map(|port| port.to_string())),
        ("storage.path", flags.data_dir.clone()),
        ("tenancy.mode", flags.tenancy.clone()),
        ("tenancy.workspace_id", flags.tenancy_workspace.clone()),
        ("tenancy.region", flags.region.clone()),
    ];
    flags.into_iter().filter_map(|(key, text)| {
        Some(Given { key: key.to_owned(), value: text?.into(), place: String::new() })
    })
}
