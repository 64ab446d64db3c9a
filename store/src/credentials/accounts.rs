//! People, the workspaces that they belong to, and whether those let agents in.

use serde::{Deserialize, Serialize};

use super::tokens::revoke_where;
use super::{TicketKey, parsed, tickets};
use crate::sql::{Db, Row, cells};
use crate::{Database, Result};

/// A user's standing in a workspace.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    schemars::JsonSchema,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Role {
    /// Owns every document, and manages the members.
    Owner,
    /// Has its own documents, and those shared with it.
    Member,
    /// Can read at most.
    Viewer,
}

/// How a person proves who they are.
#[derive(Clone)]
pub enum Account {
    /// By the password with this Argon2 hash.
    Password(String),
    /// Through the OpenID Connect provider.
    Provider,
}

/// An account's place in a workspace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    /// The workspace's id.
    pub workspace: String,
    /// The account's name, which is its user id.
    pub name: String,
    /// Its role there.
    pub role: Role,
}

/// Someone joins a workspace. If they are in it already, their role stays.
pub struct Enrolment<T> {
    /// Who, and where.
    pub member: Member,
    /// Their account, if it is new.
    pub account: Option<Account>,
    /// The invitation that this spends.
    pub ticket: Option<TicketKey<T>>,
    /// Whether there must be no account yet.
    pub is_first: bool,
}

/// Why accounts were left as they are.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
pub enum Conflict {
    #[error("This link has been used or has expired; ask for a new one.")]
    TicketGone,
    #[error("There is already an account called {0}.")]
    NameTaken(String),
    #[error("There is no member called {0}.")]
    NoMember(String),
    #[error("{0} is the workspace's only owner; make someone else an owner first.")]
    LastOwner(String),
}

type Outcome = Result<std::result::Result<(), Conflict>>;

impl Database {
    /// The account with this name.
    pub async fn account(&self, name: &str) -> Result<Option<Account>> {
        let name = name.to_owned();
        self.read(move |db| account(db, &name)).await
    }

    /// Whether there is any.
    pub async fn has_accounts(&self) -> Result<bool> {
        self.read(has_accounts).await
    }

    /// A workspace's members, by name.
    pub async fn members(&self, workspace: &str) -> Result<Vec<Member>> {
        self.members_where("workspace", workspace).await
    }

    /// An account's memberships, by workspace.
    pub async fn memberships(&self, name: &str) -> Result<Vec<Member>> {
        self.members_where("name", name).await
    }

    /// Makes all of an enrolment, or none of it.
    pub async fn enrol<T: 'static>(&self, enrolment: Enrolment<T>) -> Outcome {
        let Enrolment { member: Member { workspace, name, role }, account: new, ticket, is_first } =
            enrolment;
        self.write_alone(move |db| {
            if is_first && has_accounts(db)? {
                return Ok(Err(Conflict::TicketGone));
            }
            if new.is_some() && account(db, &name)?.is_some() {
                return Ok(Err(Conflict::NameTaken(name)));
            }
            if ticket.map(|ticket| tickets::spend(db, ticket.0)).transpose()? == Some(false) {
                return Ok(Err(Conflict::TicketGone));
            }
            if let Some(new) = new {
                let password = if let Account::Password(hash) = &new { Some(hash) } else { None };
                db.run("INSERT INTO accounts VALUES ($1, $2)", &cells![&name, password])?;
            }
            let sql = "INSERT INTO members VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
            db.run(sql, &cells![&workspace, &name, <&str>::from(role)]).map(|_| Ok(()))
        })
        .await
    }

    /// Gives a member another role, or with none removes them. The tokens that rest on the
    /// membership end, and on removal so do all others in that name.
    pub async fn set_role(&self, workspace: &str, name: &str, new: Option<Role>) -> Outcome {
        let (workspace, name) = (workspace.to_owned(), name.to_owned());
        self.write_alone(move |db| {
            let Some(old) = role(db, &workspace, &name)? else {
                return Ok(Err(Conflict::NoMember(name)));
            };
            if new == Some(old) {
                return Ok(Ok(()));
            }
            let who = cells![&workspace, &name];
            let others =
                "SELECT name FROM members WHERE workspace = $1 AND name <> $2 AND role = 'owner'";
            if old == Role::Owner && db.value::<String>(others, &who)?.is_none() {
                return Ok(Err(Conflict::LastOwner(name.clone())));
            }
            if let Some(new) = new {
                let sql = "UPDATE members SET role = $3 WHERE workspace = $1 AND name = $2";
                db.run(sql, &cells![&workspace, &name, <&str>::from(new)])?;
                revoke_where(db, "workspace = $1 AND name = $2 AND kind <> 'token'", &who).map(Ok)
            } else {
                db.run("DELETE FROM members WHERE workspace = $1 AND name = $2", &who)?;
                revoke_where(db, "workspace = $1 AND name = $2", &who).map(Ok)
            }
        })
        .await
    }

    /// Gives an account the password with this hash, and signs it out everywhere.
    pub async fn set_password(&self, name: &str, hash: String) -> Outcome {
        let name = name.to_owned();
        self.write_alone(move |db| {
            if db.run("UPDATE accounts SET password = $2 WHERE name = $1", &cells![&name, &hash])?
                == 0
            {
                return Ok(Err(Conflict::NoMember(name)));
            }
            revoke_where(db, "name = $1 AND kind <> 'token'", &cells![&name]).map(Ok)
        })
        .await
    }

    /// The workspaces that have turned agents off.
    pub async fn workspaces_without_agents(&self) -> Result<Vec<String>> {
        self.read(|db| db.rows("SELECT workspace FROM workspaces_without_agents", &[], Row::next))
            .await
    }

    /// Turns a workspace's agents on or off.
    pub async fn allow_agents(&self, workspace: &str, are_allowed: bool) -> Result<()> {
        let sql = if are_allowed {
            "DELETE FROM workspaces_without_agents WHERE workspace = $1"
        } else {
            "INSERT INTO workspaces_without_agents VALUES ($1) ON CONFLICT DO NOTHING"
        };
        let workspace = workspace.to_owned();
        self.write(move |db| db.run(sql, &cells![&workspace]).map(drop)).await
    }

    async fn members_where(&self, column: &str, value: &str) -> Result<Vec<Member>> {
        let sql = format!(
            "SELECT workspace, name, role FROM members WHERE {column} = $1 ORDER BY name, workspace"
        );
        let value = value.to_owned();
        let member = |row: &mut Row| {
            Ok(Member { workspace: row.next()?, name: row.next()?, role: parsed(row)? })
        };
        self.read(move |db| db.rows(&sql, &cells![&value], member)).await
    }
}

fn account(db: &dyn Db, name: &str) -> Result<Option<Account>> {
    let password =
        db.value::<Option<String>>("SELECT password FROM accounts WHERE name = $1", &cells![name])?;
    Ok(password.map(|hash| hash.map_or(Account::Provider, Account::Password)))
}

fn has_accounts(db: &dyn Db) -> Result<bool> {
    Ok(db.value::<String>("SELECT name FROM accounts LIMIT 1", &[])?.is_some())
}

pub(super) fn role(db: &dyn Db, workspace: &str, name: &str) -> Result<Option<Role>> {
    let sql = "SELECT role FROM members WHERE workspace = $1 AND name = $2";
    Ok(db.rows(sql, &cells![workspace, name], parsed)?.pop())
}
