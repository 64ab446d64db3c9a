//! `relay user`. Links take the place of a mail server.

use anyhow::{Context, Result};
use remora_auth::{Authority, Invitation};
use remora_store::{Member, Role};

use crate::tokens::{Workspace, choices};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add a person, or print a link with which they add themselves.
    Add {
        /// Their user name, or their email address if they sign in through the provider.
        name: String,
        /// Their role in the workspace.
        #[arg(long, default_value = "member", value_parser = choices::<Role>())]
        role: Role,
        #[command(flatten)]
        password: Password,
        #[command(flatten)]
        workspace: Workspace,
    },
    /// Set a password and sign the person out everywhere, or print a link with which they do so.
    Reset {
        name: String,
        #[command(flatten)]
        password: Password,
    },
    /// Give a member another role, which signs them out of the workspace.
    Role {
        name: String,
        #[arg(value_parser = choices::<Role>())]
        role: Role,
        #[command(flatten)]
        workspace: Workspace,
    },
    /// Take a member out of the workspace, and end their tokens there. Their documents stay.
    Remove {
        name: String,
        #[command(flatten)]
        workspace: Workspace,
    },
    /// List the members.
    List(Workspace),
}

#[derive(clap::Args)]
pub struct Password {
    /// Read the password from the first line of standard input, and print no link.
    #[arg(long)]
    password_stdin: bool,
}

impl Password {
    fn read(self) -> Result<Option<String>> {
        let line = self
            .password_stdin
            .then(|| std::io::stdin().lines().next().unwrap_or(Ok(String::new())));
        let line = line.transpose().context("The password cannot be read; it must be UTF-8.")?;
        Ok(line.map(|line| line.trim_start_matches('\u{feff}').to_owned()))
    }
}

impl Command {
    pub async fn run(self, authority: &Authority) -> Result<()> {
        match self {
            Self::Add { name, role, password, workspace } => {
                let workspace = workspace.id(authority)?;
                match password.read()? {
                    Some(password) => {
                        authority.add_account(Member { workspace, name, role }, &password).await?
                    }
                    None => println!(
                        "{}",
                        authority
                            .invite(Invitation::Joining { name, workspace, role, inviter: None })
                            .await?
                    ),
                }
            }
            Self::Reset { name, password } => match password.read()? {
                Some(password) => authority.set_password(&name, &password).await?,
                None => println!("{}", authority.invite(Invitation::Reset { name }).await?),
            },
            Self::Role { name, role, workspace } => {
                authority.set_role(&workspace.id(authority)?, &name, Some(role)).await?
            }
            Self::Remove { name, workspace } => {
                authority.set_role(&workspace.id(authority)?, &name, None).await?
            }
            Self::List(workspace) => {
                for Member { name, role, .. } in
                    authority.store.members(&workspace.id(authority)?).await?
                {
                    println!("{role}\t{name}");
                }
            }
        }
        Ok(())
    }
}
