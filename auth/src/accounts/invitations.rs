//! Links that work once: for the first owner, for a new member, and for a new password.

use remora_store::{Account, Conflict, DAY, Enrolment, Member, Millis, Role, TicketKey, now};
use serde::{Deserialize, Serialize};

use super::{AccountError, account_name, passwords};
use crate::{Authority, secret};

/// It is printed, perhaps into a log.
const FOUNDING_LIFETIME: Millis = DAY / 24;

/// What a link does.
#[derive(Clone, Serialize, Deserialize)]
pub enum Invitation {
    /// Makes the first account, as an owner, under a name of its choice.
    Founding,
    /// Lets someone in. The inviter fixes the name, since documents may be shared with it already.
    Joining {
        /// Their account, which need not exist yet.
        name: String,
        /// Where.
        workspace: String,
        /// As what.
        role: Role,
        /// An owner there, who must still be one. The operator's invitations have none.
        inviter: Option<String>,
    },
    /// Sets an account's password.
    Reset {
        /// The account.
        name: String,
    },
}

/// How the holder of a link shows who they are, or will from now on.
pub enum Proof<'a> {
    /// Their account's password, or a new one if there is no such account.
    Password {
        /// The password.
        password: &'a str,
        /// Where the request comes from.
        address: &'a str,
    },
    /// The provider has vouched for the name.
    Provider,
}

impl Invitation {
    /// Whom it is for, if that is fixed.
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Founding => None,
            Self::Joining { name, .. } | Self::Reset { name } => Some(name),
        }
    }
}

fn key(secret: &str) -> TicketKey<Invitation> {
    TicketKey::new("invitation", secret)
}

impl Authority {
    /// The link for an invitation.
    pub async fn invite(&self, mut invitation: Invitation) -> Result<String, AccountError> {
        let lifetime = match &mut invitation {
            Invitation::Founding => FOUNDING_LIFETIME,
            Invitation::Joining { name, workspace, .. } => {
                *name = account_name(name)?;
                self.check_workspace(workspace).map(|()| 7 * DAY)?
            }
            Invitation::Reset { name } => {
                *name = account_name(name)?;
                let account = self.store.account(name).await?;
                account.map(|_| DAY).ok_or_else(|| Conflict::NoMember(name.clone()))?
            }
        };
        let secret = secret();
        self.store.put_ticket(&key(&secret), &invitation, now() + lifetime).await?;
        Ok(self.settings.url(&format!("/join?invitation={secret}")))
    }

    /// What the link with this secret does, if it still works.
    pub async fn invitation(&self, secret: &str) -> Result<Invitation, AccountError> {
        let invitation = self.store.ticket(&key(secret)).await?.ok_or(Conflict::TicketGone)?;
        let holds = match &invitation {
            Invitation::Founding => !self.store.has_accounts().await?,
            Invitation::Joining { workspace, inviter: Some(inviter), .. } => {
                let memberships = self.store.memberships(inviter).await?;
                memberships.iter().any(|it| it.workspace == *workspace && it.role == Role::Owner)
            }
            _ => true,
        };
        if holds { Ok(invitation) } else { Err(Conflict::TicketGone.into()) }
    }

    /// Spends a link, and returns a session's secret.
    pub async fn accept(
        &self,
        secret: &str,
        name: &str,
        proof: Proof<'_>,
    ) -> Result<String, AccountError> {
        let (invitation, name) = (self.invitation(secret).await?, account_name(name)?);
        if let Some(invited) = invitation.name().filter(|invited| *invited != name) {
            return Err(AccountError::ForSomeoneElse(invited.to_owned()));
        }
        let is_first = matches!(invitation, Invitation::Founding);
        let (workspace, role) = match (invitation, &proof) {
            (Invitation::Founding, _) => (self.settings.tenancy.home().to_owned(), Role::Owner),
            (Invitation::Joining { workspace, role, .. }, _) => (workspace, role),
            (Invitation::Reset { .. }, Proof::Provider) => {
                return Err(AccountError::HasPassword(name));
            }
            (Invitation::Reset { .. }, Proof::Password { password, .. }) => {
                return self.reset(secret, &name, password).await;
            }
        };
        let account = match (self.store.account(&name).await?, proof) {
            (None, Proof::Password { password, .. }) => {
                Some(Account::Password(passwords::hash(password).await?))
            }
            (None, Proof::Provider) => Some(Account::Provider),
            (Some(_), Proof::Password { password, address }) => {
                self.check_password(&name, password, address).await.map(|_| None)?
            }
            (Some(Account::Provider), Proof::Provider) => None,
            (Some(Account::Password(_)), Proof::Provider) => {
                return Err(AccountError::HasPassword(name));
            }
        };
        let member = Member { workspace: workspace.clone(), name: name.clone(), role };
        self.store
            .enrol(Enrolment { member, account, ticket: Some(key(secret)), is_first })
            .await??;
        self.start_session(&name, Some(&workspace)).await
    }

    async fn reset(
        &self,
        secret: &str,
        name: &str,
        password: &str,
    ) -> Result<String, AccountError> {
        // A password that is too short must not use the link up.
        let hash = passwords::hash(password).await?;
        if !self.store.spend_ticket(&key(secret)).await? {
            return Err(Conflict::TicketGone.into());
        }
        self.store.set_password(name, hash).await??;
        self.catch_up().await?;
        self.start_session(name, None).await
    }
}
