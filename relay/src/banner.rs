//! What a relay prints once it listens: how to connect an agent and an editor.

use std::fmt;
use std::io::IsTerminal;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use crate::settings::Settings;

pub struct Banner<'a> {
    pub settings: &'a Settings,
    pub origin: String,
    pub main: SocketAddr,
    /// The loopback port for agents, if there is one.
    pub mcp: Option<SocketAddr>,
    pub static_token: Option<(String, PathBuf)>,
    /// Makes the first account, if there is none.
    pub founding_link: Option<String>,
}

impl fmt::Display for Banner<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let data_dir = &self.settings.storage.path;
        let program = std::env::args().next().unwrap_or_default();
        let mut create = format!("{} token create --name NAME", quoted(Path::new(&program)));
        if data_dir != Path::new("data") {
            create += &format!(" --data-dir {}", quoted(data_dir));
        }
        writeln!(
            f,
            "Remora {} is listening on {}, with its data in {}.",
            env!("CARGO_PKG_VERSION"),
            self.main,
            self.settings.storage.describe()
        )?;

        if let Some(link) = &self.founding_link {
            writeln!(
                f,
                "\nTo start, create the owner's account. This link works once, for an hour:\n  {link}"
            )?;
        } else if cfg!(feature = "editor") {
            writeln!(f, "\nOpen the editor at {}.", self.origin)?;
        }

        if self.settings.mcp.enabled {
            let token = match &self.static_token {
                // Anything but a terminal may be a log.
                Some((token, _)) if std::io::stdout().is_terminal() => token.clone(),
                Some((_, path)) => format!("$(cat {})", quoted(path)),
                None => format!("$({create})"),
            };
            let url = format!("http://127.0.0.1:{}/mcp", self.mcp.unwrap_or(self.main).port());
            writeln!(f, "\nConnect an agent, for example Claude Code:")?;
            writeln!(
                f,
                "  claude mcp add --transport http remora {url} --header \"Authorization: Bearer {token}\""
            )?;
            writeln!(f, "Leave the header out, and it asks you to sign in instead.")?;
        }

        let origin = format!("127.0.0.1:{}", self.main.port());
        writeln!(f, "\nConnect an editor of your own, with a token from `{create}`:")?;
        writeln!(
            f,
            "  y-websocket: new WebsocketProvider('ws://{origin}/ws', docId, ydoc, {{ params: {{ token }} }})"
        )?;
        writeln!(f, "  DocuShark's dialect: ws://{origin}/ws (add --jwt when you create the token)")
    }
}

/// A path as one word of a shell command.
fn quoted(path: &Path) -> String {
    let path = path.to_string_lossy();
    shlex::try_quote(&path).map_or_else(|_| "PATH".to_owned(), Into::into)
}
