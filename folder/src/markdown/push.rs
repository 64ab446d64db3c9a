//! From files to documents.

use std::collections::HashMap;

use anyhow::Result;
use remora_document::{Action, ids};
use serde_json::{Value, json};

use super::addresses::{Addresses, Book};
use super::disk::digest;
use super::file::File;
use super::ledger::Tracked;
use super::pairing::Pair;
use super::workspace::code_of;
use super::{Mirror, Relay};

impl<R: Relay> Mirror<'_, R> {
    /// Returns whether there was anything to push.
    pub(super) async fn push_all(&self, pairs: &[Pair], book: &Book) -> Result<bool> {
        let has_new_image = |it: &Tracked| {
            it.images.iter().any(|(path, old)| {
                self.disk.digest(path).is_ok_and(|now| now.is_some_and(|it| it != *old))
            })
        };
        let is_due = |it: &&Pair| {
            it.hash.is_some()
                && !it.is_found()
                && (it.hash != it.tracked.hash
                    || it.former_path.is_some()
                    || has_new_image(&it.tracked))
        };
        let due =
            HashMap::<_, _>::from_iter(pairs.iter().filter(is_due).map(|it| (&it.tracked.id, it)));
        let all = pairs.iter().map(|it| &it.tracked).filter(|it| due.contains_key(&it.id));
        Ok(!self
            .each(all.collect(), async |it| self.push(due[&it.id], book).await)
            .await?
            .is_empty())
    }

    async fn push(
        &self,
        Pair { tracked, former_path, has_document, .. }: &Pair,
        book: &Book,
    ) -> Result<()> {
        let (Tracked { path, base, turn, .. }, mut id) = (tracked, tracked.id.clone());
        let text = self.disk.text(path)?;
        let (file, old) = (File::read(&text), base.clone().unwrap_or_default());
        // A file that has only been moved still has the links of its old place.
        let addresses =
            Addresses::new(book, &self.disk, former_path.as_ref().unwrap_or(path), &tracked.images);
        let title = file.title(path);
        let new_title = if title == tracked.title { &old.title } else { &title };
        let (wanted, fixes) =
            file.manuscript(new_title.clone(), &old, turn, |it| addresses.inward(it));
        let images = addresses.images.take();
        for (image, hash) in
            images.iter().filter(|(image, hash)| tracked.images.get(*image) != Some(hash))
        {
            let kind = mime_guess::from_path(image).first_or_octet_stream();
            self.workspace
                .relay
                .upload(hash, kind.essence_str(), self.disk.read(image)?.into())
                .await?;
        }

        let mut arguments = json!({ "docId": id, "base": base, "wanted": wanted });
        if !has_document || former_path.is_some() {
            (arguments["folder"], arguments["fileName"]) =
                (json!(self.workspace.folder_of(path, false)?), json!(path.rsplit('/').next()));
        }
        let put = async |arguments: &Value| {
            self.workspace
                .relay
                .call("put_manuscript", arguments, Some(&digest(format!("{turn}{arguments}"))))
                .await
        };
        let mut outcome = put(&arguments).await;
        match code_of(&outcome) {
            Some("ERR_MERGE_CONFLICT") => {
                self.keep_aside(path, &text)?;
                arguments["yields"] = true.into();
                outcome = put(&arguments).await;
            }
            Some("ERR_DELETED" | "ERR_STALE_WRITE" | "ERR_EDIT_FORBIDDEN") if !has_document => {
                id = ids::document();
                arguments["docId"] = id.as_str().into();
                outcome = put(&arguments).await;
            }
            _ => {}
        }
        let answer = outcome?;

        let theirs =
            answer["fixes"].as_array().into_iter().flatten().filter_map(|it| it["reason"].as_str());
        let ours =
            fixes.iter().filter(|it| it.action != Action::Unresolved).map(|it| it.reason.as_str());
        std::collections::BTreeSet::from_iter(ours.chain(theirs))
            .into_iter()
            .for_each(|it| self.note(format!("{path}: {it}")));
        let mut report = self.report.borrow_mut();
        *(if *has_document { &mut report.updated } else { &mut report.created }) += 1;
        // Until it is pulled, the file itself is the base.
        let (hash, base, turn) = (Some(digest(&text)), Some(wanted), remora_auth::secret());
        self.ledger.put(Tracked {
            id,
            hash,
            title,
            base,
            turn,
            images,
            modified_at: 0,
            is_trashed: false,
            ..tracked.clone()
        })
    }

    /// Saves the file's side of a conflict beside it.
    pub(super) fn keep_aside(&self, path: &str, text: &str) -> Result<()> {
        let (stem, extension) = path.rsplit_once('.').unwrap_or_default();
        let copy = format!("{stem}.conflict-{}.{extension}", &digest(text)[..8]);
        self.disk.write(&copy, text.as_bytes(), true)?;
        self.note(format!("{path} and its document disagree. The document's words stand, and the file's are in {copy}."));
        Ok(())
    }
}
