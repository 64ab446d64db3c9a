//! The directory. Paths are relative to it, and none leads through a symbolic link or out of it.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};

/// Ours, and kept out of git.
pub const OWN: &str = ".remora";
const LARGEST_TEXT: u64 = 2 << 20;
const LONGEST_NAME: usize = 120;
/// A file that is younger may change again without its time doing so.
const TIMESTAMP_GRAIN: Duration = Duration::from_secs(2);

/// The time and size of a file, if those can be trusted, and its hash, if it was there.
type Digested = (Option<(SystemTime, u64)>, Option<String>);

pub struct Disk {
    root: PathBuf,
    digests: RefCell<HashMap<String, Digested>>,
    has_changed: Cell<bool>,
}

pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

pub fn is_markdown(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, it)| ["md", "markdown"].contains(&&*it.to_lowercase()))
}

/// Someone's words as one name of a path, on any system. It is never hidden, as `.git` is.
pub fn safe_name(name: &str) -> String {
    let name = name.replace(|c: char| c.is_control() || r#"/\:*?"<>|"#.contains(c), "-");
    let name = name[..name.floor_char_boundary(LONGEST_NAME)]
        .trim_matches(|c: char| c == '.' || c.is_whitespace());
    if name.is_empty() { "Untitled".into() } else { name.into() }
}

impl Disk {
    pub fn open(directory: &Path) -> Result<Self> {
        let root = directory.canonicalize().ok().filter(|it| it.is_dir());
        let root = root.with_context(|| format!("{} is not a directory.", directory.display()))?;
        Ok(Self { root, digests: RefCell::default(), has_changed: Cell::new(true) })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn is_empty(&self) -> Result<bool> {
        Ok(self.root.read_dir()?.next().is_none())
    }

    pub fn locate(&self, path: &str) -> Result<PathBuf> {
        path.split('/').try_fold(self.root.clone(), |whole, name| {
            let whole = whole.join(name);
            ensure!(!matches!(name, "" | "." | ".."), "it is not inside the folder.");
            ensure!(!whole.is_symlink(), "{name} is a symbolic link, and those are not followed.");
            Ok(whole)
        })
    }

    /// Every Markdown file that is not hidden, a link or ignored by git, and what could not be looked at.
    pub fn walk(&self) -> Vec<Result<String>> {
        let mut walk = ignore::WalkBuilder::new(&self.root);
        walk.parents(false)
            .require_git(false)
            .git_global(false)
            .filter_entry(|it| it.file_name() != "node_modules");
        let path = |entry: Result<ignore::DirEntry, ignore::Error>| {
            let entry = entry?;
            let (path, name) =
                (entry.path().strip_prefix(&self.root)?, entry.file_name().to_string_lossy());
            if !is_markdown(&name)
                || name.contains(".conflict-")
                || !entry.file_type().is_some_and(|it| it.is_file())
            {
                return Ok(None);
            }
            path.to_str()
                .map(|it| Some(it.to_owned()))
                .with_context(|| format!("{}: its name is not UTF-8.", path.display()))
        };
        walk.build().filter_map(|it| path(it).transpose()).collect()
    }

    /// The SHA-256 of a file, if it is there.
    pub fn digest(&self, path: &str) -> Result<Option<String>> {
        let whole = self.locate(path)?;
        let stamp = match whole.metadata() {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                None
            }
            found => Some(found?)
                .filter(|it| it.is_file())
                .map(|it| anyhow::Ok((it.modified()?, it.len())))
                .transpose()?,
        };
        let known = self.digests.borrow().get(path).cloned();
        if let Some((_, hash)) = known.clone().filter(|(old, _)| old.is_some() && *old == stamp) {
            return Ok(hash);
        }
        let hash = stamp.map(|_| fs::read(&whole).map(digest)).transpose()?;
        self.has_changed.update(|it| it || known.is_none_or(|(_, old)| old != hash));
        let stamp = stamp.filter(|(time, _)| time.elapsed().is_ok_and(|age| age > TIMESTAMP_GRAIN));
        self.digests.borrow_mut().insert(path.into(), (stamp, hash.clone()));
        Ok(hash)
    }

    /// Whether any digest has been news since [`Self::forget_changes`].
    pub fn has_changed(&self) -> bool {
        self.has_changed.get()
    }

    pub fn forget_changes(&self) {
        self.has_changed.set(false);
    }

    pub fn read(&self, path: &str) -> Result<Vec<u8>> {
        Ok(fs::read(self.locate(path)?)?)
    }

    pub fn text(&self, path: &str) -> Result<String> {
        ensure!(
            self.locate(path)?.metadata()?.len() <= LARGEST_TEXT,
            "it is over 2 MiB, and was skipped; split it."
        );
        let text = String::from_utf8(self.read(path)?).ok().filter(|it| !it.contains('\0'));
        let text = text.context("it is not UTF-8, and was skipped; save it as that.")?;
        ensure!(
            text.contains('\n') || !text.contains('\r'),
            "its lines end in CR alone, and it was skipped; save it with LF or CRLF."
        );
        Ok(text)
    }

    /// The place for a file that is about to be written.
    fn prepare(&self, path: &str) -> Result<PathBuf> {
        let whole = self.locate(path)?;
        // If the directory itself has gone, it must not come back half full.
        ensure!(self.root.is_dir(), "the folder is gone.");
        whole.parent().map(fs::create_dir_all).transpose()?;
        Ok(whole)
    }

    /// With `is_durable`, it is on disk before this returns.
    pub fn write(&self, path: &str, bytes: &[u8], is_durable: bool) -> Result<()> {
        let mut file = fs::File::create(self.prepare(path)?)?;
        file.write_all(bytes)?;
        Ok(if is_durable { file.sync_data() } else { Ok(()) }?)
    }

    /// A file that is replaced passes its permissions on.
    pub fn rename(&self, from: &str, to: &str) -> Result<()> {
        let (from, to) = (self.locate(from)?, self.prepare(to)?);
        to.metadata().ok().map(|old| fs::set_permissions(&from, old.permissions())).transpose()?;
        Ok(fs::rename(from, to)?)
    }

    /// A name in our own directory under which a file can be kept that is about to go.
    pub fn attic(path: &str, hash: &str) -> String {
        format!("{OWN}/removed/{}/{path}", &hash[..8])
    }
}
