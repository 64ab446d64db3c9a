//! The settings that decide who gets in.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use ipnet::IpNet;
use remora_auth::{Authority, OutsideIssuer, Provider, RevocationFeed, Tenancy, is_loopback_host};
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use url::Url;

use super::{Expose, Settings, TenancyMode};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Auth {
    pub issuer: Option<String>,
    jwks_url: Option<String>,
    audience: String,
    pub resource: Option<String>,
    pub revocation_push_bearer: Option<String>,
    revocation_polling_url: Option<String>,
    revocation_polling_bearer: Option<String>,
    revocation_polling_interval_seconds: u32,
    provider: Option<Provider>,
}

/// Addresses, or ranges of them such as `10.0.0.0/8`.
pub fn networks<'de, D: Deserializer<'de>>(source: D) -> Result<Vec<IpNet>, D::Error> {
    let network = |text: String| {
        let network = text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from));
        network.map_err(|_| D::Error::custom(format_args!("{text} is not an IP address or range")))
    };
    Vec::deserialize(source)?.into_iter().map(network).collect()
}

impl Settings {
    /// The one for a command, which checks no tokens.
    pub async fn authority(&self) -> Result<Authority> {
        Ok(Authority::new(
            self.access()?,
            Arc::new(self.storage.database().await?),
            Default::default(),
        ))
    }

    pub fn access(&self) -> Result<remora_auth::Settings> {
        let Self { server, auth, mcp, tenancy, .. } = self;
        let local = |port: u16| Url::parse(&format!("http://127.0.0.1:{port}"));
        let origin = server.public_url.clone().map_or_else(|| local(server.port), Ok)?;
        let mcp_origin =
            if mcp.expose == Expose::Local { local(mcp.port)? } else { origin.clone() };
        let stated_resource =
            auth.resource.as_ref().and_then(|it| it.parse().ok()).filter(Url::has_host);
        let (outside, most) =
            (auth.issuer.clone().zip(auth.jwks_url.clone()), |it| Some(it).filter(|it| *it > 0));
        Ok(remora_auth::Settings {
            origin,
            resource: stated_resource.map_or_else(|| mcp_origin.join("/mcp"), Ok)?,
            static_token: None,
            command_token: None,
            outside: outside.map(|(name, jwks_url)| OutsideIssuer { name, jwks_url }),
            provider: auth.provider.clone(),
            oauth: self.oauth.clone(),
            audiences: [auth.audience.clone()].into_iter().chain(auth.resource.clone()).collect(),
            tenancy: match tenancy.mode {
                TenancyMode::Dedicated => Tenancy::Dedicated(tenancy.workspace_id.clone()),
                TenancyMode::Shared => Tenancy::Shared,
            },
            region: tenancy.region.clone(),
            are_documents_private: self.permissions.enforce_private_docs,
            limits: remora_actors::Limits {
                quota: most(tenancy.limits.storage_quota_bytes),
                document: most(tenancy.limits.max_doc_bytes),
            },
            most_sockets: most(tenancy.limits.max_ws_connections_per_workspace),
            most_editors: most(tenancy.limits.max_editors_per_workspace),
        })
    }

    pub fn revocation_feed(&self) -> Option<RevocationFeed> {
        Some(RevocationFeed {
            url: self.auth.revocation_polling_url.clone()?,
            bearer: self.auth.revocation_polling_bearer.clone()?,
            interval: Duration::from_secs(
                self.auth.revocation_polling_interval_seconds.max(1).into(),
            ),
        })
    }

    pub(super) fn check_access(&self) -> Result<()> {
        let Self { server, auth, tenancy, .. } = self;
        for (names, first, second) in [
            ("auth.issuer and auth.jwks_url", &auth.issuer, &auth.jwks_url),
            (
                "auth.revocation_polling_url and auth.revocation_polling_bearer",
                &auth.revocation_polling_url,
                &auth.revocation_polling_bearer,
            ),
        ] {
            ensure!(
                first.is_some() == second.is_some(),
                "The settings {names} go together; set both or neither."
            );
        }
        for (name, url) in [
            ("jwks_url", auth.jwks_url.as_ref()),
            ("revocation_polling_url", auth.revocation_polling_url.as_ref()),
            ("provider.issuer", auth.provider.as_ref().map(|it| &it.issuer)),
        ] {
            let is_secure = |url: Url| {
                url.scheme() == "https"
                    || (url.scheme() == "http" && url.host_str().is_some_and(is_loopback_host))
            };
            ensure!(
                url.is_none_or(|url| Url::parse(url).is_ok_and(is_secure)),
                "The setting auth.{name} must be an https URL, or an http one on loopback."
            );
        }
        let is_origin = |url: &Url| {
            matches!(url.scheme(), "http" | "https")
                && url.as_str() == url.origin().ascii_serialization() + "/"
        };
        ensure!(
            server.public_url.as_ref().is_none_or(is_origin),
            "The setting server.public_url must be an origin with no path, such as https://relay.example.org."
        );
        let hears_revocations =
            auth.revocation_push_bearer.is_some() || auth.revocation_polling_url.is_some();
        ensure!(
            tenancy.mode == TenancyMode::Dedicated || auth.issuer.is_none() || hears_revocations,
            "Shared tenancy with an outside issuer needs auth.revocation_push_bearer or auth.revocation_polling_url."
        );
        Ok(())
    }
}
