//! What a mirror knew when file and document last agreed. It is the base from which each side's changes are told.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use remora_document::manuscript::Manuscript;
use remora_store::{Folder, Millis};
use serde::{Deserialize, Serialize};

use super::disk::{Disk, OWN, digest};

const SETTINGS: &str = "folder";
const CURSOR: &str = "cursor";

/// One file and its document.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Tracked {
    pub id: String,
    pub path: String,
    /// That of the file, unless it has not been read yet.
    pub hash: Option<String>,
    /// The title that the file gave.
    pub title: String,
    /// The document, unless it has not been read yet.
    pub base: Option<Manuscript>,
    pub modified_at: Millis,
    /// The path that the document's folder and name gave.
    pub natural_path: String,
    /// Tells a push from an earlier one that is just like it.
    pub turn: String,
    /// The paths of the documents that it links to, by id.
    pub links: BTreeMap<String, String>,
    /// The hashes of the files that it shows, by path.
    pub images: BTreeMap<String, String>,
    /// Whether the file was deleted, and so the document put in the trash.
    pub is_trashed: bool,
}

/// Without a directory it remembers only while it lives.
#[derive(Default)]
pub struct Ledger {
    directory: Option<(PathBuf, File)>,
    entries: RefCell<BTreeMap<String, Tracked>>,
}

impl Ledger {
    pub fn open(disk: &Disk, folder: &Folder) -> Result<Option<Self>> {
        disk.write(&format!("{OWN}/.gitignore"), b"*\n", false)?;
        let directory = disk.locate(&format!("{OWN}/sync"))?;
        fs::create_dir_all(&directory)?;
        // A checkout could bring links along, to have us write through them.
        let names = || directory.read_dir().into_iter().flatten().flatten().map(|it| it.path());
        ensure!(
            !names().any(|it| it.is_symlink()),
            "{} has a symbolic link in it; delete it.",
            directory.display()
        );
        let lock = File::create(directory.join("lock"))?;
        if lock.try_lock().is_err() {
            return Ok(None);
        }

        // See `replace`.
        for next in names().filter(|it| it.extension().is_some_and(|it| it == "next")) {
            let (text, entry) = (next.with_extension("text"), next.with_extension("json"));
            if text.exists() { fs::remove_file(&next) } else { fs::rename(&next, entry) }?;
        }
        // One that a power cut has spoiled is as good as none: its file is paired anew.
        let read = |path: PathBuf| serde_json::from_slice::<Tracked>(&fs::read(path).ok()?).ok();
        let entries =
            names().filter(|it| it.extension().is_some_and(|it| it == "json")).filter_map(read);
        let entries = RefCell::new(entries.map(|it| (it.id.clone(), it)).collect());

        let ledger = Self { directory: Some((directory.clone(), lock)), entries };
        let known =
            fs::read_to_string(directory.join(SETTINGS)).unwrap_or_else(|_| folder.as_str().into());
        ensure!(
            known == folder.as_str(),
            "This directory is kept in step with the folder /{known}; pass that as --folder."
        );
        ledger.write(SETTINGS, known.as_bytes()).map(|()| Some(ledger))
    }

    pub fn is_kept(&self) -> bool {
        self.directory.is_some()
    }

    pub fn check(&self) -> Result<()> {
        let directory =
            self.directory.as_ref().map(|(it, _)| it).filter(|it| it.join(SETTINGS).exists());
        directory.map(drop).context("The folder has been emptied or removed. The workspace is left as it is; sync again to refill it.")
    }

    pub fn all(&self) -> Vec<Tracked> {
        self.entries.borrow().values().cloned().collect()
    }

    /// Every path whose change matters.
    pub fn paths(&self) -> (Vec<String>, Vec<String>) {
        let entries = self.entries.borrow();
        (
            entries.values().map(|it| it.path.clone()).collect(),
            entries.values().flat_map(|it| it.images.keys().cloned()).collect(),
        )
    }

    pub fn get(&self, id: &str) -> Option<Tracked> {
        self.entries.borrow().get(id).cloned()
    }

    pub fn put(&self, tracked: Tracked) -> Result<()> {
        if self.is_kept() {
            self.write(&name(&tracked.id, "json"), &serde_json::to_vec(&tracked)?)?;
        }
        self.entries.borrow_mut().insert(tracked.id.clone(), tracked);
        Ok(())
    }

    /// Writes a file together with its entry. Whether the text is still waiting tells, after a crash, which
    /// entry holds. Returns false if the file no longer has the `old` hash.
    pub fn replace(
        &self,
        disk: &Disk,
        old: Option<&str>,
        text: &str,
        tracked: Tracked,
    ) -> Result<bool> {
        let Some((directory, _)) = &self.directory else {
            return disk.write(&tracked.path, text.as_bytes(), false).map(|()| true);
        };
        let (waiting, next) =
            (format!("{OWN}/sync/{}", name(&tracked.id, "text")), name(&tracked.id, "next"));
        disk.write(&waiting, text.as_bytes(), old.is_some())?;
        self.write(&next, &serde_json::to_vec(&tracked)?)?;
        let written = disk.digest(&tracked.path).and_then(|now| {
            (now.as_deref() == old).then(|| disk.rename(&waiting, &tracked.path)).transpose()
        });
        if let Ok(Some(())) = written {
            fs::rename(directory.join(next), directory.join(name(&tracked.id, "json")))?;
            self.entries.borrow_mut().insert(tracked.id.clone(), tracked);
        } else {
            fs::remove_file(directory.join(next))?;
        }
        written.map(|it| it.is_some())
    }

    pub fn forget(&self, id: &str) -> Result<()> {
        let directory = self.entries.borrow_mut().remove(id).and(self.directory.as_ref());
        Ok(directory.iter().try_for_each(|(it, _)| fs::remove_file(it.join(name(id, "json"))))?)
    }

    pub fn cursor(&self) -> Option<String> {
        fs::read_to_string(self.directory.as_ref()?.0.join(CURSOR)).ok().filter(|it| !it.is_empty())
    }

    pub fn set_cursor(&self, cursor: Option<String>) -> Result<()> {
        cursor
            .filter(|new| Some(new) != self.cursor().as_ref())
            .iter()
            .try_for_each(|it| self.write(CURSOR, it.as_bytes()))
    }

    fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let Some((directory, _)) = &self.directory else { return Ok(()) };
        fs::write(directory.join("partial"), bytes)?;
        Ok(fs::rename(directory.join("partial"), directory.join(name))?)
    }
}

fn name(id: &str, extension: &str) -> String {
    format!("{}.{extension}", &digest(id)[..32])
}
