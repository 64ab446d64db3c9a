//! Builds the app with npm, into `OUT_DIR`.

use std::error::Error;
use std::path::Path;
use std::process::Command;

const SOURCES: [&str; 5] =
    ["app", "build.js", "package-lock.json", "../diagram/fonts", "../diagram/icons/icons.jsonl"];

fn npm(arguments: &[&str]) -> Result<(), Box<dyn Error>> {
    let status = Command::new("npm").args(arguments).status().map_err(|error| {
        format!("The editor is built with npm, which cannot be run ({error}). Install Node 20 or later, or build with --no-default-features, which leaves the editor out.")
    })?;
    if status.success() {
        Ok(())
    } else {
        Err(format!("npm {} failed.", arguments.join(" ")).into())
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    SOURCES.iter().for_each(|path| println!("cargo::rerun-if-changed={path}"));
    let modified = |path: &str| Path::new(path).metadata().and_then(|it| it.modified()).ok();
    if modified("node_modules/.package-lock.json") < modified("package-lock.json") {
        npm(&["ci", "--no-audit", "--no-fund", "--ignore-scripts"])?;
    }
    npm(&["run", "build", "--", &format!("{}/dist", std::env::var("OUT_DIR")?)])
}
