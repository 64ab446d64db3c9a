//! Where the peers are, and installing them.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

/// A file in `loadtest/peers`.
pub fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("peers").join(name)
}

/// One that [`install`] has put there.
pub fn program(name: &str) -> Command {
    Command::new(path("../../target/peers/bin").join(name))
}

pub fn install() -> Result<()> {
    succeed(&mut Command::new(path("install.sh")))
}

/// The command that runs a script there on any Node. The packages are installed on first use.
pub fn node(script: &str) -> Result<Command> {
    if !path("node_modules").exists() {
        succeed(
            Command::new("npm")
                .args(["ci", "--no-audit", "--no-fund", "--ignore-scripts"])
                .current_dir(path("")),
        )?;
    }
    let mut command = Command::new("node");
    command.arg(path(script));
    Ok(command)
}

fn succeed(command: &mut Command) -> Result<()> {
    ensure!(
        command.stdout(Stdio::null()).status().context("the installer cannot be run")?.success(),
        "the peers could not be installed"
    );
    Ok(())
}
