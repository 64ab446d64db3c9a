//! `relay link`: the server that commands in a directory, and beneath it, call.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};
use url::Url;

use super::{Client, Request};
use crate::data_dir::{Holder, write_private};

const FILE: &str = ".remora/link.json";
const TOKEN_VARIABLE: &str = "RELAY_TOKEN";

#[derive(clap::Args)]
pub struct Command {
    /// The server's address. Without it, the link is shown.
    #[arg(long)]
    url: Option<Url>,
    /// Keep this token in the link. Without it, the token is read from RELAY_TOKEN each time.
    #[arg(long, requires = "url")]
    token: Option<String>,
    /// Forget the link in this directory.
    #[arg(long, conflicts_with = "url")]
    remove: bool,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Link {
    url: Url,
    /// Where the server has `/mcp`, which may be another port.
    mcp_url: Url,
    token: Option<String>,
}

impl Link {
    /// That of the nearest directory which has one.
    pub fn find() -> Result<Option<Self>> {
        let here = std::env::current_dir()?;
        let Some(path) = here.ancestors().map(|it| it.join(FILE)).find(|it| it.is_file()) else {
            return Ok(None);
        };
        // One that came with a checkout, or from another user, could send the token anywhere.
        ensure!(
            path.metadata()?.permissions().mode() & 0o077 == 0,
            "{} can be read by others, so `relay link` did not write it; delete it, or link again.",
            path.display()
        );
        let bytes = fs::read(&path)?;
        let link =
            serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes));
        link.map(Some)
            .map_err(|error| anyhow!("{} is damaged ({error}); link again.", path.display()))
    }

    pub(super) fn is_plain_loopback(&self) -> bool {
        [&self.url, &self.mcp_url].iter().all(|url| {
            url.scheme() == "http" && url.host_str().is_some_and(remora_auth::is_loopback_host)
        })
    }

    pub(super) fn holder_of(&self, path: &str) -> Result<Holder> {
        let secret = self
            .token
            .clone()
            .or_else(|| std::env::var(TOKEN_VARIABLE).ok())
            .filter(|it| !it.trim().is_empty());
        let secret = secret.with_context(|| {
            format!(
                "There is no token for {}; set {TOKEN_VARIABLE}, or link with --token.",
                self.url
            )
        })?;
        Ok(Holder {
            url: if path.starts_with("/mcp") { &self.mcp_url } else { &self.url }.clone(),
            secret: secret.trim().into(),
        })
    }
}

impl Command {
    pub async fn run(self) -> Result<()> {
        if self.remove {
            return fs::remove_file(FILE).context("This directory has no link.");
        }
        let Some(url) = self.url else {
            println!(
                "{}",
                Link::find()?.context("There is no link here; make one with --url.")?.url
            );
            return Ok(());
        };
        let mut link = Link { mcp_url: url.clone(), url, token: self.token };
        let client = Client::linked(link.clone())?;
        let reply = client.send(&Request::get("/api/ops")).await?;
        let answer = reply.json();
        ensure!(
            answer["operations"].is_array(),
            "{} did not let us in: {}",
            link.url,
            answer["error"].as_str().unwrap_or("it is no relay.")
        );
        if client.send(&Request::get("/mcp")).await?.status == 404 {
            link.mcp_url = serde_json::from_value(answer["mcpUrl"].clone())?;
        }

        let path = Path::new(FILE);
        fs::create_dir_all(".remora")?;
        fs::write(path.with_file_name(".gitignore"), "*\n")?;
        write_private(path, &serde_json::to_vec_pretty(&link)?)?;
        println!("Commands here now call {}.", link.url);
        Ok(())
    }
}
