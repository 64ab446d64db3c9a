//! The device flow, as DocuShark's editor runs it: it shows a code, and a person confirms that here.

use remora_store::{Millis, TicketKey, TokenKind, now};
use serde_json::{Value, json};

use super::{Consent, OAuthError};
use crate::{AccountError, Authority, Caller, Limit, secret};

const LIFETIME: Millis = 10 * 60 * 1000;
const POLL_SECS: u32 = 5;
const APP: &str = "DocuShark's editor";

/// No vowels, so that a code spells nothing, and no digits, which look like letters.
const LETTERS: [char; 20] = [
    'B', 'C', 'D', 'F', 'G', 'H', 'J', 'K', 'L', 'M', 'N', 'P', 'Q', 'R', 'S', 'T', 'V', 'W', 'X',
    'Z',
];

/// From the editor's secret to the code that it shows.
fn device_key(device_code: &str) -> TicketKey<String> {
    TicketKey::new("device", device_code)
}

/// Exists while the code waits for a person.
fn question_key(user_code: &str) -> TicketKey<()> {
    TicketKey::new("device question", &letters_of(user_code))
}

/// The person's consent, or none if they said no.
fn answer_key(user_code: &str) -> TicketKey<Option<Consent>> {
    TicketKey::new("device answer", &letters_of(user_code))
}

fn letters_of(typed: &str) -> String {
    typed.to_ascii_uppercase().chars().filter(char::is_ascii_alphabetic).collect()
}

impl Authority {
    /// Starts a flow, and returns the answer for the editor.
    pub async fn start_device(&self) -> Result<Value, OAuthError> {
        let (device_code, expires_at) = (secret(), now() + LIFETIME);
        let user_code = loop {
            let code = [(); 2].map(|()| nanoid::nanoid!(4, &LETTERS)).join("-");
            if self.store.claim_ticket(&question_key(&code), &(), expires_at).await? {
                break code;
            }
        };
        self.store.put_ticket(&device_key(&device_code), &user_code, expires_at).await?;
        Ok(json!({
            "device_code": device_code,
            "user_code": user_code,
            "verification_uri": self.settings.url("/device"),
            "verification_uri_complete": self.settings.url(&format!("/device?user_code={user_code}")),
            "interval": POLL_SECS,
            "expires_in": LIFETIME / 1000,
        }))
    }

    /// Records a person's answer to the code that they have typed.
    pub async fn answer_device(
        &self,
        person: &Caller,
        user_code: &str,
        consent: Option<Consent>,
    ) -> Result<(), AccountError> {
        if !self.allows(Limit::Guesses, &person.user).await {
            return Err(AccountError::TooManyTries);
        }
        if !self.store.spend_ticket(&question_key(user_code)).await? {
            return Err(AccountError::DeviceCode);
        }
        Ok(self.store.put_ticket(&answer_key(user_code), &consent, now() + LIFETIME).await?)
    }

    /// The editor's token, once and only after a person has said yes.
    pub async fn poll_device(&self, device_code: &str) -> Result<Value, OAuthError> {
        let expired =
            || OAuthError::new("expired_token", "The code has expired or been used; start again.");
        let user_code = self.store.ticket(&device_key(device_code)).await?.ok_or_else(expired)?;
        let consent = match self.store.ticket(&answer_key(&user_code)).await? {
            Some(consent) => {
                consent.ok_or_else(|| OAuthError::new("access_denied", "The person said no."))?
            }
            None if self.allows(Limit::DevicePolls, &user_code).await => {
                return Err(OAuthError::new(
                    "authorization_pending",
                    "Nobody has confirmed the code yet.",
                ));
            }
            None => {
                return Err(OAuthError::new(
                    "slow_down",
                    format_args!("Ask every {POLL_SECS} seconds."),
                ));
            }
        };
        if !self.store.spend_ticket(&device_key(device_code)).await? {
            return Err(expired());
        }
        self.store.spend_ticket(&answer_key(&user_code)).await?;
        let workspace = consent.workspace.clone();
        let (token, expires_at) =
            self.issue_jwt(consent.grant(TokenKind::Editor, APP.into())).await?;
        Ok(json!({
            "token": token,
            "expires_at": expires_at / 1000,
            "relay_url": self.settings.issuer(),
            "workspace_name": workspace,
            "workspace_slug": workspace,
        }))
    }
}
