//! Records the commit and the time of the build, for `/version`.

use std::process::Command;

fn git(arguments: &[&str]) -> Option<String> {
    let output = Command::new("git").args(arguments).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

fn main() {
    let commit = git(&["rev-parse", "--short", "HEAD"]).unwrap_or_else(|| "unknown".into());
    println!("cargo::rustc-env=REMORA_COMMIT={commit}");
    println!("cargo::rustc-env=REMORA_BUILT={:.0}", jiff::Timestamp::now());
    println!("cargo::rerun-if-changed=src");
    if let Some(history) = git(&["rev-parse", "--git-path", "logs/HEAD"]) {
        println!("cargo::rerun-if-changed={history}");
    }
}
