//! `relay token`. These commands work beside servers, which see their effect by themselves.

use std::str::FromStr;

use anyhow::{Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use jiff::Timestamp;
use remora_auth::{Authority, Grant};
use remora_store::{Folder, Millis, Role, Scope, TokenKind, TokenRecord};
use strum::VariantArray;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print a new token for both sockets and /mcp. It is shown only this once.
    Create {
        /// The user that it signs in as.
        #[arg(long)]
        name: String,
        /// How far it goes. With admin it accepts suggestions, and an owner's manages members and tokens.
        #[arg(long, default_value = "write", value_parser = choices::<Scope>())]
        scope: Scope,
        /// Let it write only beneath this folder. Repeat it for more.
        #[arg(long = "path", value_name = "FOLDER")]
        folders: Vec<Folder>,
        /// Its role in the workspace.
        #[arg(long, default_value = "owner", value_parser = choices::<Role>())]
        role: Role,
        #[command(flatten)]
        workspace: Workspace,
        /// Print a JWT that lasts 90 days, which DocuShark's editor needs.
        #[arg(long)]
        jwt: bool,
    },
    /// List the tokens and connected apps that are valid now.
    List,
    /// Revoke a token. Its open sockets close within a few seconds.
    Revoke {
        /// An id from `relay token list`.
        id: String,
    },
}

#[derive(clap::Args)]
pub struct Workspace {
    /// The workspace, in shared tenancy.
    #[arg(long)]
    workspace: Option<String>,
}

impl Workspace {
    pub fn id(self, authority: &Authority) -> Result<String> {
        let id = self.workspace.unwrap_or_else(|| authority.settings.tenancy.home().to_owned());
        Ok(authority.check_workspace(&id).map(|()| id)?)
    }
}

pub fn choices<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantArray + FromStr<Err = strum::ParseError> + Copy + Into<&'static str> + Send + Sync,
{
    PossibleValuesParser::new(T::VARIANTS.iter().map(|it| (*it).into()))
        .try_map(|name| name.parse())
}

impl Command {
    pub async fn run(self, authority: &Authority) -> Result<()> {
        match self {
            Self::Create { name, scope, folders, role, workspace, jwt } => {
                let workspace = workspace.id(authority)?;
                let grant = Grant {
                    kind: TokenKind::Token,
                    name,
                    workspace,
                    role,
                    scope,
                    folders,
                    app: None,
                };
                let token = if jwt {
                    authority.issue_jwt(grant).await?.0
                } else {
                    authority.issue_secret(grant, Millis::MAX).await?
                };
                println!("{token}");
            }
            Self::List => {
                for token in authority.store.tokens().await? {
                    println!("{}", describe(token)?);
                }
            }
            Self::Revoke { id } => {
                ensure!(
                    authority.store.token(&id).await?.is_some(),
                    "There is no token {id}; `relay token list` shows the ids."
                );
                authority.revoke(vec![id]).await?;
            }
        }
        Ok(())
    }
}

fn describe(token: TokenRecord) -> Result<String> {
    let TokenRecord { id, name, workspace, role, scope, folders, app, created_at, .. } = token;
    let folders = String::from_iter(folders.iter().map(|folder| format!(" /{}", folder.as_str())));
    let (created, app) = (
        Timestamp::from_millisecond(created_at)?,
        app.map(|app| format!("{app}, for ")).unwrap_or_default(),
    );
    Ok(format!("{id}\t{created:.0}\t{workspace}\t{role}\t{scope}{folders}\t{app}{name}"))
}
