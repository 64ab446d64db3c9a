//! Commits of what a mirror has written, in the names of those who wrote it. Nothing else is committed.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};

use super::workspace::{Author, News};

const RELAY: [&str; 2] = ["Remora", "remora@agent"];
const UNDER_WAY: [&str; 5] =
    ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"];

pub struct Git {
    directory: PathBuf,
    /// The repository's own directory.
    repository: PathBuf,
    /// Ours, from the top of the working tree.
    prefix: String,
    commits: bool,
    /// The paths that have been written, each with its document's id.
    staged: RefCell<BTreeMap<String, String>>,
}

fn git(
    directory: &Path,
    arguments: &[&str],
    variables: &[(&str, &str)],
    input: &str,
) -> Result<String> {
    let mut command = Command::new("git");
    command
        .current_dir(directory)
        .arg("--literal-pathspecs")
        .args(arguments)
        .envs(variables.iter().copied());
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    _ = child.stdin.take().map(|mut it| it.write_all(input.as_bytes()));
    let output = child.wait_with_output()?;
    ensure!(
        output.status.success(),
        "{} failed: {}",
        arguments[0],
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(String::from_utf8_lossy(&output.stdout).into())
}

impl Author {
    /// A name and an address, and the app that a person wrote through.
    fn identity(&self) -> ([String; 2], Option<String>) {
        let plain = |name: &str| {
            name.replace(|c: char| c.is_control() || "<>".contains(c), " ")
                .trim()
                .chars()
                .take(200)
                .collect::<String>()
        };
        let (person, agent) = (plain(&self.author), self.agent.as_deref().map(plain));
        match agent {
            Some(agent) if agent == person || person.starts_with("service:") => {
                ([agent.clone(), format!("{agent}@agent")], None)
            }
            app if person.contains('@') => ([person.clone(), person], app),
            app => ([person.clone(), format!("{person}@remora.invalid")], app),
        }
    }
}

impl Git {
    /// The repository that a directory is in, if there is one.
    pub fn around(directory: &Path, commits: bool) -> Option<Self> {
        let answer =
            git(directory, &["rev-parse", "--absolute-git-dir", "--show-prefix"], &[], "").ok()?;
        let (repository, prefix) = answer.strip_suffix('\n')?.split_once('\n')?;
        Some(Self {
            directory: directory.into(),
            repository: repository.into(),
            prefix: prefix.into(),
            commits,
            staged: RefCell::default(),
        })
    }

    /// Halfway through, files may be old or hold conflict markers.
    pub fn check_at_rest(&self) -> Result<()> {
        ensure!(
            !UNDER_WAY.iter().any(|it| self.repository.join(it).exists()),
            "git is in the middle of a merge or a rebase; finish that first."
        );
        Ok(())
    }

    pub fn stage(&self, id: &str, path: &str) {
        self.staged.borrow_mut().insert(path.into(), id.into());
    }

    /// Those of these paths that differ from the last commit.
    fn changed<'a>(&self, paths: impl Iterator<Item = &'a str>) -> Result<Vec<&'a str>> {
        let paths = Vec::from_iter(paths.filter(|_| self.commits));
        if paths.is_empty() {
            return Ok(paths);
        }
        let status = git(
            &self.directory,
            &["status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", "."],
            &[],
            "",
        )?;
        let changed = BTreeSet::from_iter(
            status.split('\0').filter_map(|it| it.get(3..)?.strip_prefix(&self.prefix)),
        );
        Ok(paths.into_iter().filter(|it| changed.contains(it)).collect())
    }

    /// Commits files that are about to be written as they are, so that nobody is credited with another's words.
    pub fn commit_own_edits(&self, paths: &BTreeSet<&str>) -> Result<()> {
        let changed = self.changed(paths.iter().copied())?;
        if changed.is_empty() {
            return Ok(());
        }
        let is_known = git(&self.directory, &["var", "GIT_AUTHOR_IDENT"], &[], "").is_ok();
        self.record(&changed, "Edit", (!is_known).then_some(RELAY), "")
    }

    /// One commit for each set of authors.
    pub fn commit(&self, news: &News) -> Result<()> {
        let (staged, mut groups) = (self.staged.take(), BTreeMap::<_, Vec<_>>::new());
        for path in self.changed(staged.keys().map(String::as_str))? {
            groups
                .entry(news.authors.get(&staged[path]).cloned().unwrap_or_default())
                .or_default()
                .push(path);
        }
        for (authors, paths) in groups {
            let mut identities = Vec::from_iter(authors.iter().map(Author::identity));
            let apps = String::from_iter(BTreeSet::from_iter(
                identities.iter().filter_map(|(_, app)| Some(format!("\nVia: {}", app.as_ref()?))),
            ));
            let last = identities.pop().map(|(it, _)| it);
            let others = identities
                .iter()
                .map(|([name, address], _)| format!("\nCo-authored-by: {name} <{address}>"));
            self.record(
                &paths,
                "Update",
                Some(last.as_ref().map_or(RELAY, |[name, address]| [name, address])),
                &(apps + &String::from_iter(others)),
            )?;
        }
        Ok(())
    }

    fn record(
        &self,
        paths: &[&str],
        verb: &str,
        author: Option<[&str; 2]>,
        trailers: &str,
    ) -> Result<()> {
        let what = if let [only] = paths {
            only.replace(char::is_control, " ")
        } else {
            format!("{} files", paths.len())
        };
        let author = author
            .into_iter()
            .flat_map(|it| ["GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL"].into_iter().zip(it));
        let variables = Vec::from_iter(
            ["GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL"].into_iter().zip(RELAY).chain(author),
        );
        let run = |arguments: &[&str]| {
            git(
                &self.directory,
                &[arguments, &["--pathspec-from-file=-", "--pathspec-file-nul"]].concat(),
                &variables,
                &paths.join("\0"),
            )
        };
        run(&["add"])?;
        run(&["commit", "--quiet", "--only", "--message", &format!("{verb} {what}\n{trailers}")])
            .map(drop)
    }
}
