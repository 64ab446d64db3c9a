//! What can be measured, and how each is started and reached.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::link::Dialect;
use crate::peers;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum, strum::Display)]
pub enum Product {
    /// On the y-websocket dialect.
    Remora,
    #[strum(to_string = "Remora, DocuShark's dialect")]
    RemoraDocushark,
    #[strum(to_string = "Remora, 5 ms fsyncs")]
    RemoraSlowDisk,
    #[strum(to_string = "y-sweet")]
    YSweet,
    Hocuspocus,
    /// With `flushDelay: 10`.
    #[strum(to_string = "Hocuspocus, delayed")]
    HocuspocusDelayed,
    #[strum(to_string = "y-websocket")]
    YWebsocket,
}

/// The `relay` that was built with this program.
pub fn relay(directory: &Path) -> Result<Command> {
    let mut command = Command::new(std::env::current_exe()?.with_file_name("relay"));
    // The limit on a workspace's rate would be met before any other.
    command
        .current_dir(directory)
        .env("RELAY_MCP_EXPOSE", "public")
        .env("RELAY_WRITES_PER_SEC", "10000000");
    Ok(command)
}

impl Product {
    pub fn is_peer(self) -> bool {
        !matches!(self, Self::Remora | Self::RemoraDocushark | Self::RemoraSlowDisk)
    }

    pub fn dialect(self) -> Dialect {
        match self {
            Self::RemoraDocushark => Dialect::DocuShark,
            Self::Hocuspocus | Self::HocuspocusDelayed => Dialect::Hocuspocus,
            _ => Dialect::YWebsocket,
        }
    }

    pub fn command(self, directory: &Path, port: u16) -> Result<Command> {
        let (port, mut command) = (port.to_string(), relay(directory)?);
        match self {
            Self::Remora | Self::RemoraDocushark => command.args(["--port", &port]),
            Self::RemoraSlowDisk => {
                let (library, source) =
                    (directory.join("slow-disk.so"), peers::path("slow-disk.c"));
                let built = Command::new("cc")
                    .args(["-shared", "-fPIC", "-o"])
                    .args([&library, &source])
                    .status()?;
                ensure!(built.success(), "slow-disk.c cannot be compiled");
                command.args(["--port", &port]).env("LD_PRELOAD", library)
            }
            Self::YSweet => {
                command = peers::program("y-sweet");
                command.args(["serve", "data", "--host", "127.0.0.1", "--prod", "--port", &port])
            }
            Self::Hocuspocus | Self::HocuspocusDelayed => {
                command = peers::program("node");
                command
                    .arg(peers::path("hocuspocus.js"))
                    .arg(port)
                    .args((self == Self::HocuspocusDelayed).then_some("10"))
            }
            Self::YWebsocket => {
                command = peers::program("node");
                command
                    .arg(peers::path("node_modules/.bin/y-websocket"))
                    .env("HOST", "127.0.0.1")
                    .env("PORT", port)
            }
        };
        command.current_dir(directory);
        Ok(command)
    }

    pub fn path(self, dialect: Dialect, document: &str, token: &str) -> String {
        match self {
            Self::YSweet => format!("/d/{document}/ws/{document}"),
            _ if self.is_peer() => format!("/{document}"),
            _ if dialect == Dialect::DocuShark => format!("/ws?doc={document}"),
            _ => format!("/ws/{document}?token={token}"),
        }
    }
}
