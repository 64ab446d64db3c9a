//! Apps: those that have registered, and those whose id is the address of their metadata.

use std::time::Duration;

use remora_outbound::{FetchError, Rules};
use remora_store::{DAY, Millis, TicketKey, now};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

use super::{OAuthError, SCOPE, redirects};
use crate::Authority;

const REGISTERED_PREFIX: &str = "dsapp_";
const LONGEST_NAME: usize = 120;
const MOST_REDIRECTS: usize = 10;
const LARGEST_DOCUMENT: u64 = 5 << 10;
const FETCH_TIMEOUT: Duration = Duration::from_secs(3);

/// How long a registration lasts that nobody consents to, and a copy of a metadata document.
const UNUSED_LIFETIME: Millis = 7 * DAY;

/// What is known of an app.
#[derive(Clone, Serialize, Deserialize)]
pub struct Client {
    /// Its id.
    #[serde(default)]
    pub client_id: String,
    /// What it calls itself, which nobody has checked.
    pub client_name: Option<String>,
    /// Where its codes may go.
    pub redirect_uris: Vec<String>,
}

#[derive(Deserialize)]
struct Document {
    #[serde(flatten)]
    client: Client,
    token_endpoint_auth_method: Option<String>,
    #[serde(default)]
    token_endpoint_auth_methods_supported: Vec<String>,
}

impl Client {
    /// Its name, without the characters that could hide or reorder what stands beside it.
    pub fn name(&self) -> String {
        let is_shown = |c: &char| {
            !c.is_control()
                && !matches!(c, '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}')
        };
        let name = self.client_name.iter().flat_map(|name| name.chars()).filter(is_shown);
        let name = String::from_iter(name.take(LONGEST_NAME));
        if name.trim().is_empty() { "An unnamed app".into() } else { name.trim().into() }
    }

    /// The host that publishes its metadata, and so vouches for its name.
    pub fn publisher(&self) -> Option<String> {
        Some(document_address(&self.client_id)?.host_str()?.to_owned())
    }
}

fn key(id: &str) -> TicketKey<Client> {
    TicketKey::new("client", id)
}

fn document_address(id: &str) -> Option<Url> {
    let is_document = |url: &Url| {
        matches!(url.scheme(), "http" | "https")
            && url.path() != "/"
            && url.username().is_empty()
            && url.password().is_none()
    };
    id.parse().ok().filter(is_document)
}

fn unknown(cause: impl std::fmt::Display) -> OAuthError {
    OAuthError::new("invalid_client", cause)
}

impl Authority {
    /// Registers a client from the body of its request (RFC 7591), and returns the answer.
    pub async fn register(&self, body: &[u8]) -> Result<Value, OAuthError> {
        let invalid = |cause: String| OAuthError::new("invalid_client_metadata", cause);
        let client: Client =
            serde_json::from_slice(body).map_err(|error| invalid(error.to_string()))?;
        if client.client_name.as_ref().is_some_and(|name| name.chars().count() > LONGEST_NAME) {
            return Err(invalid(format!("client_name has at most {LONGEST_NAME} characters.")));
        }
        let uris = &client.redirect_uris;
        if !(1..=MOST_REDIRECTS).contains(&uris.len())
            || !uris.iter().all(|it| redirects::parse(it).is_some())
        {
            let rule = "Give 1 to 10 redirect_uris of up to 2,048 characters: https, http on loopback, or the app's own scheme, with no fragment or credentials.";
            return Err(OAuthError::new("invalid_redirect_uri", rule));
        }
        let client =
            Client { client_id: format!("{REGISTERED_PREFIX}{}", nanoid::nanoid!(24)), ..client };
        self.store.put_ticket(&key(&client.client_id), &client, now() + UNUSED_LIFETIME).await?;
        Ok(json!({
            "client_id": client.client_id,
            "client_id_issued_at": now() / 1000,
            "client_name": client.name(),
            "redirect_uris": client.redirect_uris,
            "token_endpoint_auth_method": "none",
            "grant_types": ["authorization_code", "refresh_token"],
            "response_types": ["code"],
            "scope": format!("{SCOPE} offline_access"),
        }))
    }

    /// Someone has consented to it, so its registration stays.
    pub(super) async fn keep_client(&self, client: &Client) -> Result<(), OAuthError> {
        if client.client_id.starts_with(REGISTERED_PREFIX) {
            self.store.put_ticket(&key(&client.client_id), client, Millis::MAX).await?;
        }
        Ok(())
    }

    /// A metadata document is not fetched here, since a code or token is bound to its address.
    pub(super) async fn check_client_id(&self, id: &str) -> Result<(), OAuthError> {
        if document_address(id).is_some() { Ok(()) } else { self.client(id).await.map(drop) }
    }

    pub(super) async fn client(&self, id: &str) -> Result<Client, OAuthError> {
        if let Some(pinned) =
            self.settings.oauth.pinned_clients.iter().find(|it| it.client_id == id)
        {
            return Ok(pinned.clone());
        }
        let stored = self.store.ticket(&key(id)).await?;
        let Some(url) = document_address(id) else {
            return stored.ok_or_else(|| {
                unknown(
                    "This relay does not know the app; remove the relay there, and add it again.",
                )
            });
        };
        match self.fetch_document(url).await {
            Ok(body) => {
                let client = read_document(id, &body)?;
                self.store.put_ticket(&key(id), &client, now() + UNUSED_LIFETIME).await?;
                Ok(client)
            }
            Err(error @ (FetchError::Failed(_) | FetchError::Status(403 | 408 | 429 | 500..))) => stored.ok_or_else(|| {
                let cause = format!("The app's description cannot be fetched just now, since {error}; try again.");
                OAuthError::new("temporarily_unavailable", cause)
            }),
            Err(error) => Err(unknown(format_args!("The app's description cannot be used, since {error}."))),
        }
    }

    async fn fetch_document(&self, url: Url) -> Result<Vec<u8>, FetchError> {
        let hosts = self.settings.oauth.client_hosts.clone();
        let rules = Rules {
            hosts,
            allows_any_host: true,
            follows_redirects: false,
            timeout: FETCH_TIMEOUT,
        };
        let client = remora_outbound::Client::new(rules);
        client.get(url, &[("accept", "application/json")], LARGEST_DOCUMENT).await?.bytes().await
    }
}

fn read_document(id: &str, body: &[u8]) -> Result<Client, OAuthError> {
    let invalid =
        |cause: &str| unknown(format_args!("The app's description is not valid: {cause}."));
    let document: Document =
        serde_json::from_slice(body).map_err(|error| invalid(&error.to_string()))?;
    let can_be_public = document.token_endpoint_auth_method.is_none_or(|method| method == "none")
        || document.token_endpoint_auth_methods_supported.iter().any(|method| method == "none");
    if document.client.client_id != id {
        Err(invalid("its client_id is not its own address"))
    } else if !can_be_public {
        Err(invalid("it does not offer the token_endpoint_auth_method none"))
    } else {
        Ok(document.client)
    }
}
