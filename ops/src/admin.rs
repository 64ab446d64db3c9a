//! A workspace's members and tokens. None of this is offered to agents.

use remora_actors::Denied;
use remora_auth::{AccountError, Grant, Invitation};
use remora_protocol::Refusal;
use remora_store::{Folder, Millis, Role, Scope, TokenKind, TokenRecord};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::documents::Deleted;
use crate::sharing::folder;
use crate::{Context, Effect, Group, Info, Operation};

fn refusal(error: AccountError) -> Refusal {
    match error {
        AccountError::Unavailable => Denied::Unavailable.into(),
        other => Refusal::invalid(other.to_string()),
    }
}

/// List the workspace's members.
#[derive(Deserialize, JsonSchema)]
pub struct ListMembers {}

#[derive(Serialize, JsonSchema)]
pub struct Members {
    members: Vec<Member>,
}

#[derive(Serialize, JsonSchema)]
pub struct Member {
    name: String,
    role: Role,
}

impl Operation for ListMembers {
    const INFO: Info = Info::new("list_members", "List members", Group::Admin, Effect::Reads);
    type Output = Members;

    async fn run(self, Context { caller, services, .. }: Context) -> Result<Members, Refusal> {
        let members = services.store.members(&caller.workspace).await?.into_iter();
        Ok(Members { members: members.map(|it| Member { name: it.name, role: it.role }).collect() })
    }
}

/// Get a link with which a person joins. It works once, for a week.
#[derive(Deserialize, JsonSchema)]
pub struct InviteMember {
    /// Their user name, or their email address if they sign in through the provider.
    name: String,
    /// What they will be. A member unless you say otherwise.
    role: Option<Role>,
}

#[derive(Serialize, JsonSchema)]
pub struct Invited {
    url: String,
}

impl Operation for InviteMember {
    const INFO: Info =
        Info::new("invite_member", "Invite a member", Group::Admin, Effect::Writes).secret();
    type Output = Invited;

    async fn run(self, Context { caller, services, .. }: Context) -> Result<Invited, Refusal> {
        let inviter = (caller.kind == Some(TokenKind::Session)).then(|| caller.user.to_string());
        let (workspace, role) = (caller.workspace.to_string(), self.role.unwrap_or(Role::Member));
        let inviting = services.authority.invite(Invitation::Joining {
            name: self.name,
            workspace,
            role,
            inviter,
        });
        Ok(Invited { url: inviting.await.map_err(refusal)? })
    }
}

/// Give a member another role, which signs them out.
#[derive(Deserialize, JsonSchema)]
pub struct SetMemberRole {
    /// The member.
    name: String,
    /// What they are from now on.
    role: Role,
}

impl Operation for SetMemberRole {
    const INFO: Info =
        Info::new("set_member_role", "Change a member's role", Group::Admin, Effect::Destroys)
            .idempotent();
    type Output = Member;

    async fn run(self, Context { caller, services, .. }: Context) -> Result<Member, Refusal> {
        services
            .authority
            .set_role(&caller.workspace, &self.name, Some(self.role))
            .await
            .map_err(refusal)?;
        Ok(Member { name: self.name, role: self.role })
    }
}

/// Take a member out of the workspace, and end their tokens. Their documents stay.
#[derive(Deserialize, JsonSchema)]
pub struct RemoveMember {
    /// The member.
    name: String,
}

impl Operation for RemoveMember {
    const INFO: Info =
        Info::new("remove_member", "Remove a member", Group::Admin, Effect::Destroys);
    type Output = Deleted;

    async fn run(self, Context { caller, services, .. }: Context) -> Result<Deleted, Refusal> {
        services.authority.set_role(&caller.workspace, &self.name, None).await.map_err(refusal)?;
        Ok(Deleted { deleted: self.name })
    }
}

/// List the workspace's tokens and connected apps that are valid now.
#[derive(Deserialize, JsonSchema)]
pub struct ListTokens {}

#[derive(Serialize, JsonSchema)]
pub struct Tokens {
    tokens: Vec<Token>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Token {
    id: String,
    name: String,
    role: Role,
    scope: Scope,
    paths: Vec<Folder>,
    #[serde(skip_serializing_if = "Option::is_none")]
    app: Option<String>,
    created_at: Millis,
}

impl Operation for ListTokens {
    const INFO: Info = Info::new("list_tokens", "List tokens", Group::Admin, Effect::Reads);
    type Output = Tokens;

    async fn run(self, Context { caller, services, .. }: Context) -> Result<Tokens, Refusal> {
        let own = services
            .store
            .tokens()
            .await?
            .into_iter()
            .filter(|it| *it.workspace == *caller.workspace);
        let token = |TokenRecord { id, name, role, scope, folders, app, created_at, .. }| Token {
            id,
            name,
            role,
            scope,
            paths: folders,
            app,
            created_at,
        };
        Ok(Tokens { tokens: own.map(token).collect() })
    }
}

/// Make a token. Its secret is shown only this once.
#[derive(Deserialize, JsonSchema)]
pub struct CreateToken {
    /// The user that it signs in as.
    name: String,
    /// How far it goes. It writes unless you say otherwise.
    scope: Option<Scope>,
    /// Its role in the workspace. An owner unless you say otherwise.
    role: Option<Role>,
    /// Let it write only beneath these folders.
    #[serde(default)]
    paths: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Secret {
    token: String,
}

impl Operation for CreateToken {
    const INFO: Info =
        Info::new("create_token", "Create a token", Group::Admin, Effect::Writes).secret();
    type Output = Secret;

    async fn run(self, Context { caller, services, .. }: Context) -> Result<Secret, Refusal> {
        let grant = Grant {
            kind: TokenKind::Token,
            name: self.name,
            workspace: caller.workspace.to_string(),
            role: self.role.unwrap_or(Role::Owner),
            scope: self.scope.unwrap_or(Scope::Write),
            folders: self
                .paths
                .iter()
                .map(|path| folder("paths", path))
                .collect::<Result<_, _>>()?,
            app: None,
        };
        Ok(Secret {
            token: services.authority.issue_secret(grant, Millis::MAX).await.map_err(refusal)?,
        })
    }
}

/// Revoke a token, or disconnect an app.
#[derive(Deserialize, JsonSchema)]
pub struct RevokeToken {
    /// An id from list_tokens.
    id: String,
}

impl Operation for RevokeToken {
    const INFO: Info = Info::new("revoke_token", "Revoke a token", Group::Admin, Effect::Destroys);
    type Output = Deleted;

    async fn run(self, Context { caller, services, .. }: Context) -> Result<Deleted, Refusal> {
        let token =
            services.store.token(&self.id).await?.filter(|it| *it.workspace == *caller.workspace);
        let token = token.ok_or_else(|| {
            Refusal::invalid("id: there is no such token; list_tokens has the ids.")
        })?;
        services.authority.revoke(vec![token.id]).await?;
        Ok(Deleted { deleted: self.id })
    }
}
