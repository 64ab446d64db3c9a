//! `relay init`: a settings file, or a few lines for a repository's agents.

use std::fs::{self, File, OpenOptions};
use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::{Result, anyhow};
use remora_ops::guidance::AGENTS_SECTION;

use crate::settings;

/// Those that exist are all told, or else the first is made.
const INSTRUCTION_FILES: [&str; 2] = ["AGENTS.md", "CLAUDE.md"];

pub fn settings(path: &Path, force: bool) -> Result<()> {
    let file = if force { File::create(path) } else { File::create_new(path) };
    let written = file.and_then(|mut file| file.write_all(settings::DEFAULTS.as_bytes()));
    let path = path.display();
    written.map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => anyhow!("{path} already exists; pass --force to replace it."),
        _ => anyhow!("{path} cannot be written: {error}."),
    })?;
    println!("Wrote {path}.");
    Ok(())
}

pub fn agents() -> Result<()> {
    let names = fs::read_dir(".")?.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
    let mut names = Vec::from_iter(
        names.filter(|name| INSTRUCTION_FILES.iter().any(|it| it.eq_ignore_ascii_case(name))),
    );
    names.sort();
    names.extend(names.is_empty().then(|| INSTRUCTION_FILES[0].into()));
    for name in names {
        let is_new =
            add_section(&name).map_err(|error| anyhow!("{name} cannot be added to: {error}."))?;
        println!(
            "{name} {} the section on Remora.",
            if is_new { "now has" } else { "already has" }
        );
    }
    Ok(())
}

fn add_section(name: &str) -> std::io::Result<bool> {
    let mut file = OpenOptions::new().create(true).read(true).append(true).open(name)?;
    let (old, heading) =
        (std::io::read_to_string(&file)?, AGENTS_SECTION.lines().next().unwrap_or_default());
    if old.to_lowercase().contains(&heading.trim_start_matches('#').to_lowercase()) {
        return Ok(false);
    }
    let gap = match old.chars().last() {
        None => "",
        Some('\n') => "\n",
        Some(_) => "\n\n",
    };
    let line_end = if old.contains("\r\n") { "\r\n" } else { "\n" };
    file.write_all(format!("{gap}{AGENTS_SECTION}").replace('\n', line_end).as_bytes())
        .map(|()| true)
}
