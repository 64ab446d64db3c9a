//! A person's connected apps and password, and for an owner the workspace's members and agents.

use actix_web::web;
use askama::Template;
use jiff::Timestamp;
use remora_auth::{AccountError, Caller, Invitation, SHORTEST_PASSWORD};
use remora_store::{Account, Member, Millis, Role, TokenRecord};
use serde::Deserialize;
use strum::VariantArray;

use super::{Answer, Visit, redirect, render_form};

const PATH: &str = "/account";

pub fn routes(routes: &mut web::ServiceConfig) {
    routes.service(web::resource(PATH).get(show).post(act));
}

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "kebab-case")]
enum Action {
    Disconnect { id: String },
    ChangePassword { current: String, new: String },
    SwitchWorkspace { workspace: String },
    Invite { name: String, role: Role },
    SetRole { name: String, role: Role },
    Remove { name: String },
    AgentsOn,
    AgentsOff,
}

/// What follows an action.
enum Outcome {
    Done,
    NewSession(String),
    Link(String),
}

#[derive(Template)]
#[template(path = "account.html")]
struct AccountPage<'a> {
    person: &'a Caller,
    mcp_url: &'a str,
    connections: Vec<TokenRecord>,
    memberships: Vec<Member>,
    has_password: bool,
    shortest: usize,
    /// Only an owner is shown them.
    members: Vec<Member>,
    roles: &'a [Role],
    allows_agents: bool,
    invitation: Option<String>,
    error: Option<&'a AccountError>,
}

impl AccountPage<'_> {
    fn day(time: &Millis) -> String {
        Timestamp::from_millisecond(*time)
            .map(|it| it.strftime("%-d %B %Y").to_string())
            .unwrap_or_default()
    }
}

impl Visit {
    async fn account_page(
        &self,
        person: &Caller,
        invitation: Option<String>,
        error: Option<&AccountError>,
    ) -> Answer {
        let authority = &self.app.authority;
        let page = AccountPage {
            person,
            mcp_url: authority.settings.resource.as_str(),
            connections: authority.connections(person).await?,
            memberships: authority.memberships(&person.user).await?,
            has_password: matches!(
                authority.store.account(&person.user).await?,
                Some(Account::Password(_))
            ),
            shortest: SHORTEST_PASSWORD,
            members: match person.owned_workspace() {
                Ok(workspace) => authority.store.members(workspace).await?,
                Err(_) => Vec::new(),
            },
            roles: Role::VARIANTS,
            allows_agents: authority.allows_agents(&person.workspace),
            invitation,
            error,
        };
        Ok(render_form(error, &page))
    }

    async fn perform(&self, person: &Caller, action: Action) -> Result<Outcome, AccountError> {
        let authority = &self.app.authority;
        match action {
            Action::Disconnect { id } => authority.disconnect(person, &id).await?,
            Action::ChangePassword { current, new } => {
                authority.check_password(&person.user, &current, &self.address()).await?;
                authority.set_password(&person.user, &new).await?;
                return authority
                    .start_session(&person.user, Some(&person.workspace))
                    .await
                    .map(Outcome::NewSession);
            }
            Action::SwitchWorkspace { workspace } => {
                let session = authority.start_session(&person.user, Some(&workspace)).await?;
                return authority.sign_out(person).await.map(|()| Outcome::NewSession(session));
            }
            Action::Invite { name, role } => {
                let (workspace, inviter) =
                    (person.owned_workspace()?.to_owned(), Some(person.user.to_string()));
                return authority
                    .invite(Invitation::Joining { name, workspace, role, inviter })
                    .await
                    .map(Outcome::Link);
            }
            Action::SetRole { name, role } => {
                authority.set_role(person.owned_workspace()?, &name, Some(role)).await?
            }
            Action::Remove { name } => {
                authority.set_role(person.owned_workspace()?, &name, None).await?
            }
            Action::AgentsOn => authority.allow_agents(person.owned_workspace()?, true).await?,
            Action::AgentsOff => authority.allow_agents(person.owned_workspace()?, false).await?,
        }
        Ok(Outcome::Done)
    }
}

async fn show(visit: Visit) -> Answer {
    visit.account_page(&*visit.person().await?, None, None).await
}

async fn act(visit: Visit, action: web::Form<Action>) -> Answer {
    let person = &visit.person().await?;
    match visit.perform(person, action.0).await {
        Ok(Outcome::Done) => Ok(redirect(PATH).finish()),
        Ok(Outcome::NewSession(session)) => Ok(visit.enter(&session, PATH)),
        Ok(Outcome::Link(link)) => visit.account_page(person, Some(link), None).await,
        Err(error) => visit.account_page(person, None, Some(&error)).await,
    }
}
