//! From documents to files.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use remora_document::blobs;

use super::addresses::{Addresses, Book};
use super::disk::{Disk, digest};
use super::file::File;
use super::ledger::Tracked;
use super::pairing::Pair;
use super::workspace::{Listing, News, code_of};
use super::{Mirror, Relay};

/// A file as it is to be.
struct Pulled {
    before: Tracked,
    after: Tracked,
    /// Its text now, if it is there.
    old: Option<String>,
    new: String,
    /// Whether its own layout could not be kept.
    is_anew: bool,
}

impl<R: Relay> Mirror<'_, R> {
    pub(super) async fn pull_all(
        &self,
        pairs: &[Pair],
        book: &Book,
        listing: &Listing,
        news: &News,
    ) -> Result<()> {
        let due = pairs.iter().filter_map(|pair| {
            let (tracked, document) = (
                self.ledger.get(&pair.tracked.id).unwrap_or_else(|| pair.tracked.clone()),
                listing.get(&pair.tracked.id)?,
            );
            let natural_path = self.natural_path(document)?;
            let is_due = pair.hash.is_none()
                || tracked.is_trashed
                || (document.modified_at, &natural_path)
                    != (tracked.modified_at, &tracked.natural_path)
                || news.authors.get(&tracked.id).is_some_and(|it| !it.is_empty())
                || tracked
                    .links
                    .iter()
                    .any(|(id, path)| book.paths.get(id).is_some_and(|it| it != path));
            let path = if pair.has_document && pair.former_path.is_none() {
                &pair.target
            } else {
                &tracked.path
            }
            .clone();
            is_due.then(|| {
                (
                    tracked.id.clone(),
                    (
                        Tracked {
                            path,
                            natural_path,
                            modified_at: document.modified_at,
                            is_trashed: false,
                            ..tracked.clone()
                        },
                        tracked,
                    ),
                )
            })
        });
        let due = HashMap::<_, _>::from_iter(due);
        let pulled = self
            .each(due.values().map(|it| &it.1).collect(), async |it| {
                self.pull(it, due[&it.id].0.clone(), book).await
            })
            .await?;
        let pulled = Vec::from_iter(pulled.into_iter().flatten());

        let replaced = pulled.iter().filter(|it| {
            it.old.as_ref().is_some_and(|old| *old != it.new || it.before.path != it.after.path)
        });
        let replaced = BTreeSet::from_iter(replaced.map(|it| it.before.path.as_str()));
        self.or_report("git", self.git.iter().try_for_each(|git| git.commit_own_edits(&replaced)))?;
        for pulled in pulled {
            self.or_report(&pulled.after.path.clone(), self.write(pulled))?;
        }
        self.or_report("git", self.git.iter().try_for_each(|git| git.commit(news))).map(drop)
    }

    async fn pull(
        &self,
        before: &Tracked,
        mut after: Tracked,
        book: &Book,
    ) -> Result<Option<Pulled>> {
        let manuscript = self.workspace.manuscript(&before.id).await?;
        let old =
            self.disk.digest(&before.path)?.map(|_| self.disk.text(&before.path)).transpose()?;
        // What is in the file and not pushed yet comes first.
        if before.base.is_some() && old.as_ref().is_some_and(|it| Some(digest(it)) != before.hash) {
            return Ok(None);
        }
        let (text, addresses) = (
            old.as_deref().unwrap_or_default(),
            Addresses::new(book, &self.disk, &after.path, &before.images),
        );
        let hashes = BTreeSet::from_iter(
            manuscript.pages.iter().flat_map(|it| blobs::named_in(it.html.as_bytes())),
        );
        if !hashes.is_empty() {
            File::read(text).manuscript(String::new(), &manuscript, "", |it| addresses.inward(it));
        }
        for hash in hashes {
            self.fetch(hash, &after, &addresses).await?;
        }

        let rewrite = |shows_title| {
            File::read(text).rewritten(&manuscript, shows_title, |it| addresses.normal(it))
        };
        let (mut new, is_anew) = rewrite(false);
        let mut title = File::read(&new).title(&after.path);
        // A heading that has changed has not renamed the document, and needs no front matter to say so.
        let is_renamed = before
            .base
            .as_ref()
            .map_or(old.is_none(), |it| old.is_none() || it.title != manuscript.title);
        if is_renamed && title != manuscript.title {
            (new, title) = (rewrite(true).0, manuscript.title.clone());
        }
        let (images, links) = (addresses.images.take(), addresses.links.take());
        after = Tracked {
            hash: Some(digest(&new)),
            title,
            base: Some(manuscript),
            turn: remora_auth::secret(),
            images,
            links,
            ..after
        };
        Ok(Some(Pulled { before: before.clone(), after, old, new, is_anew }))
    }

    /// Puts a stored file where the Markdown has it, or else into `assets` beside that.
    async fn fetch(
        &self,
        hash: &str,
        Tracked { id, path: beside, .. }: &Tracked,
        addresses: &Addresses<'_>,
    ) -> Result<()> {
        let known = addresses.path_of(hash);
        if known.as_ref().map(|it| self.disk.digest(it)).transpose()?.flatten().is_some() {
            return Ok(());
        }
        let download = self.workspace.relay.download(hash).await;
        if code_of(&download) == Some("ERR_FILE_NOT_FOUND") {
            return Ok(());
        }
        let (kind, bytes) = download?;
        let extension = match &*kind {
            "image/jpeg" => "jpg",
            "text/plain" | "text/markdown" | "text/x-markdown" => "txt",
            "application/octet-stream" => "bin",
            other => mime_guess::get_mime_extensions_str(other)
                .and_then(|it| it.first().copied())
                .unwrap_or("bin"),
        };
        let directory = beside.rfind('/').map_or("", |at| &beside[..=at]);
        let path =
            known.unwrap_or_else(|| format!("{directory}assets/{}.{extension}", &hash[..16]));
        self.disk.write(&path, &bytes, false)?;
        self.git.iter().for_each(|git| git.stage(id, &path));
        addresses.images.borrow_mut().insert(path, hash.into());
        Ok(())
    }

    fn write(&self, Pulled { before, after, old, new, is_anew }: Pulled) -> Result<()> {
        let (hash, paths) = (old.as_ref().map(digest), [before.path.clone(), after.path.clone()]);
        if old.as_ref() == Some(&new) && before.path == after.path {
            return self.ledger.put(after);
        }
        if let Some((old, hash)) = old.as_ref().zip(hash.as_ref()) {
            if before.base.is_none() {
                self.keep_aside(&before.path, old)?;
            } else if is_anew {
                let copy = Disk::attic(&before.path, hash);
                self.disk.write(&copy, old.as_bytes(), true)?;
                self.note(format!(
                    "{} had to be laid out anew. What it was is in {copy}.",
                    before.path
                ));
            }
            if before.path != after.path {
                anyhow::ensure!(
                    self.disk.digest(&after.path)?.is_none(),
                    "another file is in its way."
                );
                self.disk.rename(&before.path, &after.path)?;
                self.ledger.put(Tracked {
                    path: after.path.clone(),
                    modified_at: 0,
                    ..before.clone()
                })?;
            }
        }
        if self.ledger.replace(&self.disk, hash.as_deref(), &new, after)? {
            self.report.borrow_mut().written += 1;
            self.git.iter().for_each(|git| paths.iter().for_each(|it| git.stage(&before.id, it)));
        }
        Ok(())
    }
}
