//! `relay token`. These commands work beside servers, which see their effect by themselves.

use anyhow::{Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use jiff::Timestamp;
use remora_auth::{Grant, Issuer, Role};
use remora_store::{Credentials, TokenRecord};

use crate::settings::Settings;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print a new token for both sockets and /mcp. It is shown only this once.
    Create {
        /// The user that it signs in as.
        #[arg(long)]
        name: String,
        /// Its role in the workspace.
        #[arg(long, default_value = "owner", value_parser = roles())]
        role: Role,
        /// The workspace that it opens, in shared tenancy.
        #[arg(long)]
        workspace: Option<String>,
        /// Print a JWT that lasts 90 days, which DocuShark's editor needs.
        #[arg(long)]
        jwt: bool,
    },
    /// List the tokens that this relay has issued.
    List,
    /// Revoke a token. Its open sockets close within a few seconds.
    Revoke {
        /// An id from `relay token list`.
        id: String,
    },
}

fn roles() -> impl TypedValueParser<Value = Role> {
    PossibleValuesParser::new(["owner", "member", "viewer"]).try_map(|name| name.parse())
}

impl Command {
    pub async fn run(self, settings: &Settings) -> Result<()> {
        let store = settings.storage.database().await?;
        match self {
            Self::Create { name, role, workspace, jwt } => {
                let settings = settings.authentication();
                let workspace = workspace.unwrap_or_else(|| settings.tenancy.home().to_owned());
                let grant = Grant { name, workspace, role };
                let issuer = Issuer { settings: &settings, store: &store };
                println!(
                    "{}",
                    if jwt { issuer.jwt(&grant).await? } else { issuer.secret(&grant).await? }
                );
            }
            Self::List => {
                let revoked = store.revocations(0).await?;
                for TokenRecord { id, name, workspace, role, created_at, .. } in
                    store.tokens().await?
                {
                    let is_revoked = revoked.iter().any(|revocation| revocation.id == id);
                    let created = Timestamp::from_millisecond(created_at)?;
                    let state = if is_revoked { "revoked" } else { "issued" };
                    println!("{id}\t{state}\t{created:.0}\t{workspace}\t{role}\t{name}");
                }
            }
            Self::Revoke { id } => {
                let is_known = store.tokens().await?.iter().any(|token| token.id == id);
                ensure!(is_known, "There is no token {id}; `relay token list` shows the ids.");
                store.revoke(vec![id]).await?;
            }
        }
        Ok(())
    }
}
