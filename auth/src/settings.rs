//! What the operator decides about access.

use std::net::IpAddr;

use remora_actors::Limits;
use serde::Deserialize;
use url::Url;

use crate::oauth::Client;

/// Whose tokens count, and for which workspaces.
#[derive(Clone)]
pub struct Settings {
    /// Where people reach the relay, and so its name as an issuer.
    pub origin: Url,
    /// The address of `/mcp`, to which apps' tokens are bound.
    pub resource: Url,
    /// The token that opens a local `/mcp`.
    pub static_token: Option<String>,
    /// The secret of commands that can read the data directory.
    pub command_token: Option<String>,
    /// An issuer besides the relay itself.
    pub outside: Option<OutsideIssuer>,
    /// Where people can sign in without a password of ours.
    pub provider: Option<Provider>,
    /// The lifetimes and limits of OAuth.
    pub oauth: OAuthSettings,
    /// An outside issuer's JWT must name one of these.
    pub audiences: Vec<String>,
    /// Which workspaces this relay serves.
    pub tenancy: Tenancy,
    /// An outside issuer's JWT must name this.
    pub region: String,
    /// Whether a member needs a share to open a colleague's document.
    pub are_documents_private: bool,
    /// Those of a token that states none.
    pub limits: Limits,
    /// How many sockets a workspace may have in this process.
    pub most_sockets: Option<u64>,
    /// How many of them may be able to write, unless a token says.
    pub most_editors: Option<u64>,
}

/// Anything that publishes RSA keys, and signs JWTs with our claims.
#[derive(Clone)]
pub struct OutsideIssuer {
    /// Its `iss`.
    pub name: String,
    /// Where its keys are.
    pub jwks_url: String,
}

/// An OpenID Connect provider, and the relay's registration there.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Provider {
    /// Its `iss`, under which its configuration is found.
    pub issuer: String,
    /// Ours.
    pub client_id: String,
    /// Ours.
    pub client_secret: String,
    /// Whoever has an address at one of these becomes a member at their first sign-in.
    #[serde(default)]
    pub member_domains: Vec<String>,
}

/// The table `[oauth]`. A rate of 0 is no limit.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
#[expect(missing_docs, reason = "each is explained in docs/settings.md")]
pub struct OAuthSettings {
    pub code_secs: u32,
    pub access_token_secs: u32,
    pub refresh_reuse_secs: u32,
    pub connection_days: u16,
    pub calls_per_minute: u32,
    pub changes_per_minute: u32,
    pub registrations_per_10_minutes: u32,
    pub token_requests_per_minute: u32,
    pub revocations_per_minute: u32,
    pub discoveries_per_minute: u32,
    pub anonymous_calls_per_minute: u32,
    pub client_hosts: Vec<String>,
    pub pinned_clients: Vec<Client>,
}

/// Which workspaces a relay serves.
#[derive(Clone)]
pub enum Tenancy {
    /// This one alone.
    Dedicated(String),
    /// Any that a token names.
    Shared,
}

impl Tenancy {
    /// The workspace of the static token, and of new tokens that name none.
    pub fn home(&self) -> &str {
        if let Self::Dedicated(workspace) = self { workspace } else { "default" }
    }

    /// Whether this is one of them.
    pub fn serves(&self, workspace: &str) -> bool {
        is_workspace_id(workspace) && (matches!(self, Self::Shared) || workspace == self.home())
    }
}

/// Whether a workspace can have this id.
pub fn is_workspace_id(id: &str) -> bool {
    remora_document::ids::is_path_safe(id, 64)
}

impl Settings {
    /// The origin with no slash at its end, as `iss` has it.
    pub fn issuer(&self) -> String {
        self.origin.origin().ascii_serialization()
    }

    /// The address of one of our pages or endpoints.
    pub fn url(&self, path: &str) -> String {
        self.issuer() + path
    }
}

/// Whether two addresses have one origin, where every name for this machine counts as the same.
pub fn is_same_origin(a: &Url, b: &Url) -> bool {
    let is_here = |url: &Url| url.host_str().is_some_and(is_loopback_host);
    (a.scheme(), a.port()) == (b.scheme(), b.port())
        && (a.host() == b.host() || (is_here(a) && is_here(b)))
}

/// Whether a host is this machine.
pub fn is_loopback_host(host: &str) -> bool {
    let host = host.to_ascii_lowercase();
    host == "localhost"
        || host.ends_with(".localhost")
        || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}
