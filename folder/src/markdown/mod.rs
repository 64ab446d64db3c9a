//! A folder of Markdown files and a workspace, kept in step by calling operations.
//!
//! ```text
//! pair files with documents -> push what changed on disk -> pull what changed there -> commit
//! ```
//!
//! Importing is pushing what is new, and exporting is pulling everything. Neither keeps a ledger.

mod addresses;
mod disk;
mod file;
mod front_matter;
mod git;
mod ledger;
mod pairing;
mod pull;
mod push;
mod workspace;

use std::cell::RefCell;
use std::path::Path;

use anyhow::{Result, ensure};
use futures_util::{StreamExt, TryStreamExt, stream};
use remora_store::Folder;

use addresses::Book;
use disk::Disk;
use git::Git;
use ledger::{Ledger, Tracked};
use workspace::Workspace;
pub use workspace::{Refused, Relay, Unreachable};

const AT_ONCE: usize = 8;

/// What came of a pass.
#[derive(Debug, Default)]
pub struct Report {
    /// Documents that were made from files.
    pub created: usize,
    /// Documents that got a file's changes.
    pub updated: usize,
    /// Files that were written, moved or removed.
    pub written: usize,
    /// Files that an import found a document for.
    pub known: usize,
    /// What someone should know.
    pub notes: Vec<String>,
    /// What could not be done. The rest was.
    pub failures: Vec<String>,
}

/// A directory, and the folder of a workspace that it stands for.
pub struct Mirror<'a, R> {
    workspace: Workspace<'a, R>,
    disk: Disk,
    ledger: Ledger,
    git: Option<Git>,
    report: RefCell<Report>,
    /// Is told how many files are done, and of how many.
    progress: &'a dyn Fn(u64, u64),
    /// Whether the last pass left nothing undone.
    is_settled: bool,
}

impl<'a, R: Relay> Mirror<'a, R> {
    /// One that remembers nothing, for an import or an export.
    pub fn new(
        relay: &'a R,
        directory: &Path,
        folder: Folder,
        progress: &'a dyn Fn(u64, u64),
    ) -> Result<Self> {
        let ((ledger, git, report, is_settled), disk) =
            (Default::default(), Disk::open(directory)?);
        Ok(Self {
            workspace: Workspace { relay, folder },
            disk,
            ledger,
            git,
            report,
            progress,
            is_settled,
        })
    }

    /// Takes up the directory's ledger, unless another process has it.
    pub fn keep_ledger(&mut self, commits: bool) -> Result<bool> {
        if !self.ledger.is_kept() {
            let Some(ledger) = Ledger::open(&self.disk, &self.workspace.folder)? else {
                return Ok(false);
            };
            (self.ledger, self.git) = (ledger, Git::around(self.disk.root(), commits));
        }
        Ok(true)
    }

    /// Makes a document of each file that has none.
    pub async fn import(self) -> Result<Report> {
        let pairs = self.pair(&self.scan(), &self.workspace.list().await?).await?;
        self.report.borrow_mut().known = pairs.iter().filter(|it| it.is_found()).count();
        self.push_all(&pairs, &Book::of(&pairs)).await?;
        Ok(self.report.take())
    }

    /// Writes a file for each document.
    pub async fn export(self) -> Result<Report> {
        ensure!(
            self.disk.is_empty()?,
            "{} is not empty; name a new directory, or use `relay sync`.",
            self.disk.root().display()
        );
        let listing = self.workspace.list().await?;
        let pairs = self.pair(&Default::default(), &listing).await?;
        self.pull_all(&pairs, &Book::of(&pairs), &listing, &Default::default()).await?;
        Ok(self.report.take())
    }

    /// Brings each side's changes to the other.
    pub async fn sync(&mut self) -> Result<Report> {
        self.ledger.check()?;
        self.git.iter().try_for_each(Git::check_at_rest)?;
        let (files, cursor) = (self.scan(), self.ledger.cursor());
        if std::mem::take(&mut self.is_settled)
            && !self.disk.has_changed()
            && self.workspace.news(cursor.clone()).await?.authors.is_empty()
        {
            self.is_settled = true;
            return Ok(self.report.take());
        }
        self.disk.forget_changes();

        let mut listing = self.workspace.list().await?;
        let pairs = self.pair(&files, &listing).await?;
        let book = Book::of(&pairs);
        let has_pushed = self.push_all(&pairs, &book).await?;
        let news = self.workspace.news(cursor).await?;
        if has_pushed {
            listing = self.workspace.list().await?;
        }
        self.pull_all(&pairs, &book, &listing, &news).await?;
        // A document that came after the listing is found by the next pass.
        self.is_settled = !has_pushed && news.authors.is_empty();
        self.ledger.set_cursor(news.cursor)?;
        Ok(self.report.take())
    }

    fn note(&self, note: String) {
        self.report.borrow_mut().notes.push(note);
    }

    /// A fault with one file stops no other, but a relay that is gone stops all.
    fn or_report<T>(&self, path: &str, outcome: Result<T>) -> Result<Option<T>> {
        match outcome {
            Err(error) if !error.is::<Unreachable>() => {
                self.report.borrow_mut().failures.push(format!("{path}: {error}"));
                Ok(None)
            }
            outcome => outcome.map(Some),
        }
    }

    /// Works on several documents at once.
    async fn each<'t, T>(
        &self,
        all: Vec<&'t Tracked>,
        work: impl AsyncFn(&'t Tracked) -> Result<T>,
    ) -> Result<Vec<T>> {
        let (count, done) = (all.len() as u64, &std::cell::Cell::new(0));
        let work = &work;
        let one = |tracked: &'t Tracked| async move {
            let outcome = self.or_report(&tracked.path, work(tracked).await);
            done.update(|it| it + 1);
            (self.progress)(done.get(), count);
            outcome
        };
        let outcomes: Vec<_> =
            stream::iter(all).map(one).buffer_unordered(AT_ONCE).try_collect().await?;
        Ok(outcomes.into_iter().flatten().collect())
    }
}
