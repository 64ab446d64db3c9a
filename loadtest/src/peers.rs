//! The peers that run on Node, from `loadtest/peers`.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

/// The command that runs one of the scripts there. The packages are installed on first use.
pub fn node(script: &str) -> Result<Command> {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("peers");
    if !directory.join("node_modules").exists() {
        let mut install = Command::new("npm");
        install.args(["ci", "--no-audit", "--no-fund", "--ignore-scripts"]).current_dir(&directory);
        let status = install.stdout(Stdio::null()).status().context("npm cannot be run")?;
        ensure!(status.success(), "npm could not install the peers");
    }
    let mut command = Command::new("node");
    command.arg(directory.join(script));
    Ok(command)
}
