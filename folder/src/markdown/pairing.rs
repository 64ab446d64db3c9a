//! Which file goes with which document, and what follows when either has gone or moved.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use remora_document::ids;
use serde_json::json;

use super::addresses::folded;
use super::disk::{Disk, digest, is_markdown, safe_name};
use super::ledger::Tracked;
use super::workspace::{Listed, Listing, code_of};
use super::{Mirror, Relay};

/// How many characters of a new document's id are the same for all that one import makes.
const SEED: usize = "doc-".len() + 5;

/// The hash of each Markdown file by its path, or none if it cannot be read.
pub type Files = BTreeMap<String, Option<String>>;

pub struct Pair {
    pub tracked: Tracked,
    /// The file's hash just now.
    pub hash: Option<String>,
    /// Where the file is to be.
    pub target: String,
    /// Where it was, if it has been moved on disk.
    pub former_path: Option<String>,
    pub has_document: bool,
}

impl Pair {
    /// Whether file and document were both there, and have never been compared.
    pub fn is_found(&self) -> bool {
        self.has_document && self.hash.is_some() && self.tracked.base.is_none()
    }
}

/// It follows from the path, so that after an interruption links still lead to the documents that are yet to come.
fn id_for(seed: &str, path: &str) -> String {
    format!("{seed}{}", &digest(folded(path))[..11])
}

impl<R: Relay> Mirror<'_, R> {
    pub(super) fn scan(&self) -> Files {
        let ((tracked, images), mut files) = (self.ledger.paths(), Files::new());
        images.iter().for_each(|it| _ = self.disk.digest(it));
        let walked =
            self.disk.walk().into_iter().filter_map(|it| self.or_report(".", it).ok().flatten());
        for path in BTreeSet::from_iter(walked.chain(tracked)) {
            match self.or_report(&path, self.disk.digest(&path)).ok().flatten() {
                Some(None) => {}
                hash => _ = files.insert(path, hash.flatten()),
            }
        }
        files
    }

    /// Where a document's file belongs, if it has one here.
    pub(super) fn natural_path(&self, document: &Listed) -> Option<String> {
        let own = document
            .file_name
            .as_deref()
            .filter(|it| is_markdown(it))
            .and_then(|it| it.rsplit_once('.'));
        let (stem, extension) = own.unwrap_or((&document.name, "md"));
        let place = self.workspace.place_of(document)?;
        let names = place.as_str().split_terminator('/').chain([stem]).map(safe_name);
        Some(format!("{}.{extension}", Vec::from_iter(names).join("/")))
    }

    pub(super) async fn pair(&self, files: &Files, listing: &Listing) -> Result<Vec<Pair>> {
        let (known, mut pairs) = (self.ledger.all(), Vec::new());
        let mut loose = files.clone();
        known.iter().for_each(|it| _ = loose.remove(&it.path));
        let is_emptied = files.is_empty() && known.iter().any(|it| !it.is_trashed);
        if is_emptied {
            self.note("Every file is gone, so they are written again. To delete documents, do that in the workspace.".into());
        }
        for tracked in known {
            let path = tracked.path.clone();
            let followed = self.follow(tracked, files, &mut loose, listing, is_emptied).await;
            pairs.extend(self.or_report(&path, followed)?.flatten());
        }

        let mut taken = BTreeSet::from_iter(
            files.keys().chain(pairs.iter().map(|it| &it.target)).map(|it| folded(it)),
        );
        let mut free_path = |wanted: &str| {
            let (stem, extension) = wanted.rsplit_once('.').unwrap_or_default();
            let numbered = (2..).map(|number| format!("{stem} {number}.{extension}"));
            [wanted.to_owned()]
                .into_iter()
                .chain(numbered)
                .find(|it| taken.insert(folded(it)))
                .unwrap_or_default()
        };
        for Pair { tracked, target, .. } in &mut pairs {
            let natural = listing.get(&tracked.id).and_then(|it| self.natural_path(it));
            if let Some(natural) = natural.filter(|it| {
                !tracked.natural_path.is_empty()
                    && *it != tracked.natural_path
                    && folded(it) != folded(target)
            }) {
                *target = free_path(&natural);
            }
        }

        // A name that had to be made safe is found again under its own.
        let key = |path: &str| folded(&Vec::from_iter(path.split('/').map(safe_name)).join("/"));
        let mut by_key = BTreeMap::from_iter(loose.keys().map(|it| (key(it), it.clone())));
        let mut unpaired = Vec::from_iter(
            listing
                .values()
                .filter(|it| self.ledger.get(&it.id).is_none())
                .filter_map(|it| Some((it, self.natural_path(it)?))),
        );
        unpaired.sort_by_key(|(it, _)| it.file_name.is_none());
        let seeds = listing
            .values()
            .filter_map(|it| Some((it, it.id.get(..SEED)?, self.natural_path(it)?)));
        let seed = seeds
            .filter(|(it, seed, path)| it.id == id_for(seed, path))
            .map(|it| it.1.to_owned())
            .next();
        for (document, natural) in unpaired {
            let exact = loose.contains_key(&natural).then(|| natural.clone());
            let (path, hash) = match exact
                .or_else(|| by_key.remove(&key(&natural)))
                .and_then(|it| loose.remove_entry(&it))
            {
                Some((_, None)) => continue,
                Some(file) => file,
                None => (free_path(&natural), None),
            };
            let tracked =
                Tracked { id: document.id.clone(), path: path.clone(), ..Tracked::default() };
            pairs.push(Pair { tracked, hash, target: path, former_path: None, has_document: true });
        }

        let (seed, mut ids) = (
            seed.unwrap_or_else(|| ids::document()[..SEED].into()),
            BTreeSet::from_iter(listing.keys().cloned()),
        );
        for (path, hash) in loose.into_iter().filter(|(_, hash)| hash.is_some()) {
            let id = Some(id_for(&seed, &path))
                .filter(|it| ids.insert(it.clone()))
                .unwrap_or_else(ids::document);
            let tracked = Tracked {
                id,
                path: path.clone(),
                turn: remora_auth::secret(),
                ..Tracked::default()
            };
            pairs.push(Pair {
                tracked,
                hash,
                target: path,
                former_path: None,
                has_document: false,
            });
        }
        Ok(pairs)
    }

    /// Deals with a known file or document that has gone. Returns the pair, if it is still one.
    async fn follow(
        &self,
        mut tracked: Tracked,
        files: &Files,
        loose: &mut Files,
        listing: &Listing,
        is_emptied: bool,
    ) -> Result<Option<Pair>> {
        let (id, mut former_path) = (tracked.id.clone(), None);
        let mut hash = match files.get(&tracked.path) {
            Some(None) => return Ok(None),
            found => found.cloned().flatten(),
        };
        let is_as_it_was = hash.is_none() || hash == tracked.hash;
        let Some(document) = listing.get(&id) else {
            let probe =
                self.workspace.relay.call("get_document", &json!({ "docId": id }), None).await;
            match code_of(&probe) {
                Some("ERR_DELETED") if is_as_it_was => self.discard(&tracked, hash)?,
                // This may be another workspace, so the file stands.
                Some("ERR_DELETED" | "ERR_UNKNOWN_DOC") => {
                    loose.extend(hash.map(|it| (tracked.path, Some(it))))
                }
                _ => return probe.map(|_| None),
            }
            return self.ledger.forget(&id).map(|()| None);
        };

        let is_mirrored = self.workspace.place_of(document).is_some();
        let twin =
            || loose.iter().find(|(_, it)| **it == tracked.hash).map(|(path, _)| path.clone());
        match (&hash, is_mirrored) {
            (None, false) if tracked.is_trashed => return Ok(None),
            (Some(_), false) if tracked.is_trashed => {
                self.workspace
                    .move_to(&id, &self.workspace.folder_of(&tracked.path, false)?)
                    .await?
            }
            (_, false) if is_as_it_was => {
                return self
                    .discard(&tracked, hash)
                    .and_then(|()| self.ledger.forget(&id))
                    .map(|()| None);
            }
            (None, true) if let Some(path) = twin() => {
                self.workspace.move_to(&id, &self.workspace.folder_of(&path, false)?).await?;
                (hash, tracked.natural_path) = (loose.remove(&path).flatten(), String::new());
                former_path = Some(std::mem::replace(&mut tracked.path, path));
            }
            // An edit that came after the last sync outweighs the deletion.
            (None, true)
                if !is_emptied
                    && !tracked.is_trashed
                    && document.modified_at == tracked.modified_at =>
            {
                let trash = self.workspace.folder_of(&tracked.path, true)?;
                self.ledger.put(Tracked { is_trashed: true, ..tracked.clone() })?;
                self.workspace.move_to(&id, &trash).await?;
                self.note(format!(
                    "{} is gone, so its document is now in the folder {}.",
                    tracked.path,
                    trash.as_str()
                ));
                return Ok(None);
            }
            _ => {}
        }
        Ok(Some(Pair {
            target: tracked.path.clone(),
            tracked,
            hash,
            former_path,
            has_document: true,
        }))
    }

    /// Takes away the file of a document that is no longer here.
    fn discard(&self, tracked: &Tracked, hash: Option<String>) -> Result<()> {
        let Some(hash) = hash else { return Ok(()) };
        self.disk.rename(&tracked.path, &Disk::attic(&tracked.path, &hash))?;
        self.report.borrow_mut().written += 1;
        self.git.iter().for_each(|git| git.stage(&tracked.id, &tracked.path));
        Ok(())
    }
}
