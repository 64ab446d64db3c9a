//! Signing in through an OpenID Connect provider. An account's name is its verified email address.

use std::time::Duration;

use jwt_simple::prelude::{NoCustomClaims, RSAPublicKeyLike, Token, VerificationOptions};
use remora_store::{Account, Enrolment, Member, Millis, Role, TicketKey, now};
use reqwest::RequestBuilder;
use reqwest::header::CONTENT_TYPE;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use url::{Url, form_urlencoded};

use super::{AccountError, Proof, account_name};
use crate::jwks::Jwks;
use crate::oauth::challenge_of;
use crate::{Authority, Provider, secret};

const CALLBACK: &str = "/sign-in/callback";
const TRIP_LIFETIME: Millis = 10 * 60 * 1000;
const TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Deserialize)]
struct Configuration {
    issuer: String,
    authorization_endpoint: Url,
    token_endpoint: Url,
    userinfo_endpoint: Url,
    jwks_uri: String,
}

#[derive(Deserialize)]
struct Tokens {
    id_token: String,
    access_token: String,
}

#[derive(Deserialize)]
struct UserInfo {
    sub: String,
    email: Option<String>,
    #[serde(default)]
    email_verified: bool,
}

/// What is kept while a browser is at the provider.
#[derive(Serialize, Deserialize)]
struct Trip {
    nonce: String,
    verifier: String,
    next: String,
    invitation: Option<String>,
}

fn key(state: &str) -> TicketKey<Trip> {
    TicketKey::new("trip", state)
}

fn failed(cause: impl std::fmt::Display) -> AccountError {
    AccountError::Provider(cause.to_string())
}

impl Authority {
    /// Where to send a browser, and the state that it must come back with.
    pub async fn leave_for_provider(
        &self,
        next: String,
        invitation: Option<String>,
    ) -> Result<(Url, String), AccountError> {
        let (provider, Configuration { authorization_endpoint: mut url, .. }) =
            self.provider().await?;
        let (state, trip) =
            (secret(), Trip { nonce: secret(), verifier: secret() + &secret(), next, invitation });
        self.store.put_ticket(&key(&state), &trip, now() + TRIP_LIFETIME).await?;
        url.query_pairs_mut().extend_pairs([
            ("response_type", "code"),
            ("scope", "openid email"),
            ("client_id", &provider.client_id),
            ("redirect_uri", &self.settings.url(CALLBACK)),
            ("state", &state),
            ("nonce", &trip.nonce),
            ("code_challenge", &challenge_of(&trip.verifier)),
            ("code_challenge_method", "S256"),
        ]);
        Ok((url, state))
    }

    /// A session's secret, and where the browser was going.
    pub async fn return_from_provider(
        &self,
        state: &str,
        code: &str,
    ) -> Result<(String, String), AccountError> {
        let trip = self.store.ticket(&key(state)).await?;
        let is_first_return = self.store.spend_ticket(&key(state)).await?;
        let trip = trip
            .filter(|_| is_first_return)
            .ok_or_else(|| failed("it took too long; start again"))?;
        let name = account_name(&self.verified_email(&trip, code).await?)?;
        let session = match &trip.invitation {
            Some(secret) => self.accept(secret, &name, Proof::Provider).await?,
            None => self.sign_in_vouched(name).await?,
        };
        Ok((session, trip.next))
    }

    async fn sign_in_vouched(&self, name: String) -> Result<String, AccountError> {
        let mut domains = self.settings.provider.iter().flat_map(|it| &it.member_domains);
        let is_colleague =
            domains.any(|domain| name.ends_with(&format!("@{}", domain.to_ascii_lowercase())));
        match self.store.account(&name).await? {
            // Whoever chose that password need not be the owner of the address.
            Some(Account::Password(_)) => return Err(AccountError::HasPassword(name)),
            None if is_colleague => {
                let workspace = self.settings.tenancy.home().to_owned();
                let (member, account) = (
                    Member { workspace, name: name.clone(), role: Role::Member },
                    Some(Account::Provider),
                );
                self.store
                    .enrol(Enrolment::<()> { member, account, ticket: None, is_first: false })
                    .await??;
            }
            _ => {}
        }
        self.start_session(&name, None).await
    }

    async fn verified_email(&self, trip: &Trip, code: &str) -> Result<String, AccountError> {
        let (provider, configuration) = self.provider().await?;
        let form = form_urlencoded::Serializer::new(String::new())
            .append_pair("grant_type", "authorization_code")
            .append_pair("code", code)
            .append_pair("redirect_uri", &self.settings.url(CALLBACK))
            .append_pair("code_verifier", &trip.verifier)
            .finish();
        let encoded =
            |text: &str| String::from_iter(form_urlencoded::byte_serialize(text.as_bytes()));
        let tokens: Tokens = fetch(|client| {
            client
                .post(configuration.token_endpoint)
                .basic_auth(encoded(&provider.client_id), Some(encoded(&provider.client_secret)))
                .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
                .body(form)
        })
        .await?;

        let header = Token::decode_metadata(&tokens.id_token).map_err(failed)?;
        let key = Jwks::new(configuration.jwks_uri).key(header.key_id().unwrap_or_default()).await;
        let key = key.ok().flatten().ok_or_else(|| failed("its signing key cannot be found"))?;
        let options = VerificationOptions {
            allowed_issuers: Some([configuration.issuer].into()),
            allowed_audiences: Some([provider.client_id.clone()].into()),
            required_nonce: Some(trip.nonce.clone()),
            ..VerificationOptions::default()
        };
        let claims =
            key.verify_token::<NoCustomClaims>(&tokens.id_token, Some(options)).map_err(failed)?;

        let user: UserInfo = fetch(|client| {
            client.get(configuration.userinfo_endpoint).bearer_auth(tokens.access_token)
        })
        .await?;
        let email = user.email.filter(|_| user.email_verified && claims.subject == Some(user.sub));
        email.ok_or_else(|| failed("it gave no verified email address"))
    }

    async fn provider(&self) -> Result<(&Provider, Configuration), AccountError> {
        let provider =
            self.settings.provider.as_ref().ok_or_else(|| failed("this relay has none"))?;
        let issuer = provider.issuer.trim_end_matches('/');
        let configuration: Configuration =
            fetch(|client| client.get(format!("{issuer}/.well-known/openid-configuration")))
                .await?;
        if configuration.issuer.trim_end_matches('/') != issuer {
            return Err(failed(format_args!(
                "it calls itself {}, which is not auth.provider.issuer",
                configuration.issuer
            )));
        }
        Ok((provider, configuration))
    }
}

async fn fetch<T: DeserializeOwned>(
    request: impl FnOnce(reqwest::Client) -> RequestBuilder,
) -> Result<T, AccountError> {
    let fetching = async {
        let client = reqwest::Client::builder().timeout(TIMEOUT).build()?;
        request(client).send().await?.error_for_status()?.json().await
    };
    fetching.await.map_err(failed)
}
