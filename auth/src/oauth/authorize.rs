//! From an app's request, through a person's consent, to a code.

use remora_store::{Member, Millis, Scope, StoreError, TokenKind, now};
use serde::{Deserialize, Serialize};
use url::Url;

use super::tokens::Code;
use super::{Client, OAuthError, redirects};
use crate::issue::new_id;
use crate::{AccountError, Authority, Caller, Grant};

const LONGEST_STATE: usize = 1024;

/// The query of the authorization endpoint.
#[derive(Deserialize)]
pub struct AuthorizationRequest {
    client_id: String,
    redirect_uri: Option<String>,
    response_type: Option<String>,
    code_challenge: Option<String>,
    code_challenge_method: Option<String>,
    resource: Option<String>,
    state: Option<String>,
}

/// A request that a person can be asked about.
pub struct Authorization {
    /// Who asks.
    pub client: Client,
    /// Where the answer goes.
    pub redirect: Url,
    challenge: String,
    state: Option<String>,
    issuer: String,
}

/// Why a request cannot be put to a person.
pub struct AuthorizationFault {
    /// What is wrong.
    pub error: OAuthError,
    /// Where the app can be told, if that is an address of its own.
    pub answer: Option<Url>,
}

/// What a person allows.
#[derive(Clone, Serialize, Deserialize)]
pub struct Consent {
    name: String,
    pub(super) workspace: String,
    scope: Scope,
}

impl From<OAuthError> for AuthorizationFault {
    fn from(error: OAuthError) -> Self {
        Self { error, answer: None }
    }
}

impl AuthorizationFault {
    /// Anyone can register any site, so a browser is sent on unasked only within its own machine.
    pub fn automatic_answer(&self) -> Option<&Url> {
        self.answer.as_ref().filter(|url| redirects::is_loopback(url))
    }
}

impl Authorization {
    /// Where to send the browser of someone who has said no.
    pub fn denial(&self) -> Url {
        self.answer(&[("error", "access_denied")])
    }

    /// Where the answer goes, in words.
    pub fn destination(&self) -> String {
        match self.redirect.scheme() {
            "http" => format!("a program on this computer ({})", self.redirect.authority()),
            "https" => self.redirect.authority().to_owned(),
            scheme => format!("the program that opens {scheme}:// links"),
        }
    }

    fn answer(&self, parameters: &[(&str, &str)]) -> Url {
        let (mut url, state) =
            (self.redirect.clone(), self.state.as_ref().map(|state| ("state", state)));
        url.query_pairs_mut()
            .extend_pairs(parameters)
            .extend_pairs(state)
            .append_pair("iss", &self.issuer);
        url
    }
}

impl Authority {
    /// Checks a request.
    pub async fn authorization(
        &self,
        request: AuthorizationRequest,
    ) -> Result<Authorization, AuthorizationFault> {
        let client = self.client(&request.client_id).await?;
        let only = if let [only] = &client.redirect_uris[..] { Some(only) } else { None };
        let is_registered = |asked: &Url| {
            client
                .redirect_uris
                .iter()
                .filter_map(|it| redirects::parse(it))
                .any(|it| redirects::matches(&it, asked))
        };
        let redirect = request
            .redirect_uri
            .as_ref()
            .or(only)
            .and_then(|it| redirects::parse(it))
            .filter(is_registered);
        let redirect = redirect.ok_or_else(|| {
            OAuthError::invalid_request("The redirect_uri is not one that the app has registered.")
        })?;
        let challenge = request.code_challenge.unwrap_or_default();
        let checked = if request.response_type.as_deref() != Some("code") {
            Err(OAuthError::new("unsupported_response_type", "The response_type must be code."))
        } else if request.code_challenge_method.as_deref() != Some("S256") || challenge.len() != 43
        {
            Err(OAuthError::invalid_request("A code_challenge with the method S256 is required."))
        } else if request.state.as_ref().is_some_and(|state| state.chars().count() > LONGEST_STATE)
        {
            Err(OAuthError::invalid_request(format_args!(
                "The state has at most {LONGEST_STATE} characters."
            )))
        } else {
            self.settings.check_resource(request.resource.as_deref())
        };
        let authorization = Authorization {
            client,
            redirect,
            challenge,
            state: request.state,
            issuer: self.settings.issuer(),
        };
        let Err(error) = checked else { return Ok(authorization) };
        let answer = authorization
            .answer(&[("error", error.error), ("error_description", &error.error_description)]);
        Err(AuthorizationFault { error, answer: Some(answer) })
    }

    /// The workspaces that a person can open to an agent.
    pub async fn memberships_with_agents(
        &self,
        person: &Caller,
    ) -> Result<Vec<Member>, StoreError> {
        let mut memberships = self.memberships(&person.user).await?;
        memberships.retain(|member| self.allows_agents(&member.workspace));
        Ok(memberships)
    }

    /// Where to send the browser of someone who has said yes.
    pub async fn approve(
        &self,
        authorization: Authorization,
        consent: Consent,
    ) -> Result<Url, OAuthError> {
        self.keep_client(&authorization.client).await?;
        let code = Code {
            consent,
            connection: new_id(),
            client_id: authorization.client.client_id.clone(),
            app: authorization.client.name(),
            redirect: authorization.redirect.clone(),
            challenge: authorization.challenge.clone(),
            usable_until: now() + 1000 * Millis::from(self.settings.oauth.code_secs),
        };
        Ok(authorization.answer(&[("code", &self.issue_code(&code).await?)]))
    }
}

impl Consent {
    /// A person's choice among the memberships that they were offered.
    pub fn among(
        offered: Vec<Member>,
        workspace: &str,
        scope: Scope,
    ) -> Result<Self, AccountError> {
        let member = offered.into_iter().find(|member| member.workspace == workspace);
        let Member { name, workspace, .. } = member.ok_or(AccountError::NoMembership)?;
        Ok(Self { name, workspace, scope })
    }

    pub(super) fn grant(self, kind: TokenKind, app: String) -> Grant {
        Grant {
            scope: self.scope,
            app: Some(app),
            ..Grant::of_member(kind, &self.name, &self.workspace)
        }
    }
}
