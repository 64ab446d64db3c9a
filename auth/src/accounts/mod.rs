//! People: their names, their sessions, and their roles.

mod invitations;
mod passwords;
mod provider;

use std::sync::Arc;

use remora_store::{Conflict, DAY, Member, Millis, Role, StoreError, TokenKind, TokenRecord, now};

pub use invitations::{Invitation, Proof};
pub use passwords::SHORTEST_PASSWORD;

use crate::{AuthError, Authority, Caller, Grant};

/// How long a browser stays signed in.
pub const SESSION_LIFETIME: Millis = 30 * DAY;

const LONGEST_NAME: usize = 254;

/// Why something could not be done for a person.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
pub enum AccountError {
    #[error("A name has 1 to {LONGEST_NAME} letters from a to z, digits and ._-@+ with no spaces.")]
    Name,
    #[error("A token's name has 1 to {LONGEST_NAME} bytes, and no control character.")]
    TokenName,
    #[error("Paths limit where a token writes, and this one only reads.")]
    FoldersOfReader,
    #[error("A password has {SHORTEST_PASSWORD} to 1,024 characters.")]
    Password,
    #[error("The name or the password is wrong.")]
    WrongPassword,
    #[error("There have been too many tries; wait a minute, and try again.")]
    TooManyTries,
    #[error("This account is not a member of the workspace; ask an owner for an invitation.")]
    NoMembership,
    #[error("Only an owner of the workspace may do this.")]
    NotOwner,
    #[error("This invitation is for {0}.")]
    ForSomeoneElse(String),
    #[error("{0} signs in with a password.")]
    HasPassword(String),
    #[error("Signing in through the provider did not work: {0}.")]
    Provider(String),
    #[error("That code is wrong, or has expired; check it in the editor.")]
    DeviceCode,
    #[error("This relay does not serve the workspace {0:?}; see [tenancy] in its settings.")]
    Workspace(String),
    #[error(transparent)]
    Conflict(#[from] Conflict),
    #[error("Storage is not answering; try again in a moment.")]
    Unavailable,
}

impl From<StoreError> for AccountError {
    fn from(error: StoreError) -> Self {
        tracing::error!(%error, "accounts cannot be reached");
        Self::Unavailable
    }
}

impl AccountError {
    /// The status of a page that shows it.
    pub fn http_status(&self) -> u16 {
        match self {
            Self::WrongPassword | Self::NoMembership | Self::NotOwner => 403,
            Self::TooManyTries => 429,
            Self::Unavailable => 503,
            _ => 400,
        }
    }
}

/// A name as it is stored. Only ASCII, so that no two names look alike.
fn account_name(typed: &str) -> Result<String, AccountError> {
    let name = typed.trim().to_ascii_lowercase();
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "._-@+".contains(c);
    let is_valid = (1..=LONGEST_NAME).contains(&name.len()) && name.chars().all(is_allowed);
    if is_valid { Ok(name) } else { Err(AccountError::Name) }
}

impl Authority {
    /// The person behind a cookie, if it is a session that has not ended.
    pub async fn session(&self, secret: &str) -> Result<Option<Arc<Caller>>, AccountError> {
        match self.editor(secret).await {
            Err(AuthError::Unavailable) => Err(AccountError::Unavailable),
            checked => Ok(checked.ok().filter(|it| it.kind == Some(TokenKind::Session))),
        }
    }

    /// A session's secret, for this workspace or else for the account's first.
    pub async fn start_session(
        &self,
        name: &str,
        workspace: Option<&str>,
    ) -> Result<String, AccountError> {
        let mut memberships = self.memberships(name).await?.into_iter();
        let member = memberships.find(|it| workspace.is_none_or(|wanted| wanted == it.workspace));
        let Member { workspace, .. } = member.ok_or(AccountError::NoMembership)?;
        let grant = Grant::of_member(TokenKind::Session, name, &workspace);
        self.issue_secret(grant, now() + SESSION_LIFETIME).await
    }

    /// Ends a session.
    pub async fn sign_out(&self, person: &Caller) -> Result<(), AccountError> {
        Ok(self.revoke(vec![person.token_id.clone()]).await?)
    }

    /// An account's memberships in the workspaces that this relay serves.
    pub async fn memberships(&self, name: &str) -> Result<Vec<Member>, StoreError> {
        let mut memberships = self.store.memberships(name).await?;
        memberships.retain(|member| self.settings.tenancy.serves(&member.workspace));
        Ok(memberships)
    }

    /// The apps and editors that a person has connected.
    pub async fn connections(&self, person: &Caller) -> Result<Vec<TokenRecord>, StoreError> {
        let mut tokens = self.store.tokens_of(&person.user).await?;
        tokens.retain(|token| matches!(token.kind, TokenKind::App | TokenKind::Editor));
        Ok(tokens)
    }

    /// Ends one of those, if it is theirs.
    pub async fn disconnect(&self, person: &Caller, id: &str) -> Result<(), StoreError> {
        let ids = self.connections(person).await?.into_iter().map(|token| token.id);
        self.revoke(ids.filter(|own| own == id).collect()).await
    }

    /// Gives a member another role, or with none removes them. Either signs them out.
    pub async fn set_role(
        &self,
        workspace: &str,
        name: &str,
        role: Option<Role>,
    ) -> Result<(), AccountError> {
        self.store.set_role(workspace, &account_name(name)?, role).await??;
        Ok(self.catch_up().await?)
    }

    /// The id of the user whom someone means by `name`, unless the workspace has no such user.
    pub async fn user_id(&self, workspace: &str, name: &str) -> Result<Option<String>, StoreError> {
        let name = name.trim();
        for id in [name.to_owned(), name.to_ascii_lowercase()] {
            let (memberships, tokens) =
                (self.store.memberships(&id).await?, self.store.tokens_of(&id).await?);
            if memberships.iter().any(|it| it.workspace == workspace)
                || tokens.iter().any(|it| it.workspace == workspace)
            {
                return Ok(Some(id));
            }
        }
        // An outside issuer does not tell us who its users are.
        let may_be_outside =
            self.settings.outside.is_some() && (1..=LONGEST_NAME).contains(&name.len());
        Ok(may_be_outside.then(|| name.to_owned()))
    }

    /// Refuses a workspace that this relay does not serve.
    pub fn check_workspace(&self, id: &str) -> Result<(), AccountError> {
        if self.settings.tenancy.serves(id) {
            Ok(())
        } else {
            Err(AccountError::Workspace(id.to_owned()))
        }
    }
}

impl Caller {
    /// The workspace that it may manage.
    pub fn owned_workspace(&self) -> Result<&str, AccountError> {
        if self.role == Role::Owner { Ok(&self.workspace) } else { Err(AccountError::NotOwner) }
    }
}
