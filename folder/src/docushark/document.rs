//! One document, from its JSON and its Yjs history.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use remora_actors::summarise;
use remora_auth::is_workspace_id;
use remora_document::portable::{self, Precedence};
use remora_document::{Draft, Fixes, ids};
use remora_ops::docushark::shares_of;
use remora_protocol::guard::Update;
use remora_store::{Address, Author, Commit, Effects, Entry, Record, Sharing, Touched, now};
use serde_json::Value;

use super::{Import, read_json};

impl Import<'_> {
    pub(super) async fn document(&mut self, address: &Address, directory: &Path) -> Result<()> {
        let [json_path, ydoc_path] =
            ["json", "ydoc"].map(|it| directory.join(format!("{}.{it}", address.id)));
        let read = || {
            ensure!(
                ids::check_document(&address.id).is_ok() && is_workspace_id(&address.workspace),
                "its id or its workspace's is not valid"
            );
            read_json(&json_path)
        };
        let Some(json) = self.noting(&json_path, read()) else { return Ok(()) };
        let mut note =
            |text: &str| self.report.notes.push(format!("{}: {text}", json_path.display()));
        if let Some((known, _)) = self.store.record(address).await? {
            if json["modifiedAt"].as_i64() > Some(known.modified_at) {
                note(
                    "it has changed there since the document here did, and was not imported again.",
                );
            }
            self.report.known_documents += 1;
            return Ok(());
        }
        // Without its history, editors' offline copies would double it. So it waits for a repair.
        let Some((draft, saved_at)) = self.noting(&ydoc_path, history(&ydoc_path)) else {
            return Ok(());
        };
        let Some((entry, fixes)) =
            self.noting(&json_path, convert(address, &json, draft, saved_at))
        else {
            return Ok(());
        };
        let mut notes = Vec::from_iter(fixes.iter().map(|fix| fix.reason.clone()));
        if json["richTextPages"].is_null() && json["richTextContent"].is_object() {
            notes.push("its prose is in the old single-page form, which is kept, and which only DocuShark's editor shows.".into());
        }
        self.report
            .notes
            .extend(notes.iter().map(|note| format!("{}: {note}", json_path.display())));
        self.report.documents += usize::from(self.create(entry).await?);
        Ok(())
    }

    pub(super) async fn tombstone(&mut self, address: &Address, owner: Option<&str>) -> Result<()> {
        let sharing = Sharing { owner: owner.map(Into::into), ..Sharing::default() };
        let entry = first_entry(
            Record::new(address.clone(), sharing, now()),
            Draft::default().state().into(),
            Effects::default(),
        );
        let key = entry.key;
        if self.store.record(address).await?.is_none() && self.create(entry).await? {
            self.store.delete(key, Author { user: "".into(), agent: None }, None).await?;
        }
        Ok(())
    }

    /// Returns whether the id was free.
    async fn create(&mut self, entry: Entry) -> Result<bool> {
        self.commits += 1;
        let outcomes = self
            .store
            .append(Arc::new(Commit { number: self.commits, entries: vec![entry] }))
            .await?;
        Ok(outcomes.iter().all(Result::is_ok))
    }
}

/// The Y.Doc, and the version of the last save that it holds, if there is one.
fn history(path: &Path) -> Result<(Draft, Option<u64>)> {
    let mut draft = Draft::default();
    if !path.exists() {
        return Ok((draft, None));
    }
    let bytes = Bytes::from(std::fs::read(path)?);
    let mut apply = || {
        let (version, update) =
            portable::open_binary(&bytes).context("its header is not DocuShark's")?;
        draft.apply(&Update::check(bytes.slice_ref(update))?)?;
        anyhow::Ok(version)
    };
    let version =
        apply().context("the document is left out until this file is repaired or removed")?;
    Ok((draft, Some(version)))
}

fn convert(
    address: &Address,
    json: &Value,
    mut draft: Draft,
    saved_at: Option<u64>,
) -> Result<(Entry, Fixes)> {
    let (version, modified_at) = (
        json["serverVersion"].as_u64().unwrap_or(0),
        json["modifiedAt"].as_i64().unwrap_or_else(now),
    );
    let precedence = if saved_at >= Some(version) { Precedence::YDoc } else { Precedence::Json };
    let ((fixes, summary, footprint), _) = draft.edit(|edit| {
        (
            portable::write(edit, json, precedence, modified_at),
            summarise(edit.txn),
            edit.footprint(),
        )
    });
    let sharing = Sharing {
        owner: json["ownerId"].as_str().map(Into::into),
        owner_name: json["ownerName"].as_str().map(Into::into),
        shares: json
            .get("sharedWith")
            .filter(|it| !it.is_null())
            .map(shares_of)
            .transpose()?
            .unwrap_or_default(),
        ..Sharing::default()
    };
    let created_at = json["createdAt"].as_i64().unwrap_or(modified_at);
    let record = Record { created_at, ..Record::new(address.clone(), sharing, modified_at) };
    let effects = Effects {
        summary: Some(summary),
        bytes: Some(footprint.bytes),
        blobs: footprint.blobs.into_iter().collect(),
        saves: version.saturating_sub(1),
        ..Effects::default()
    };
    let state = Update::check(draft.state().into())?;
    Ok((first_entry(record, state.bytes().clone(), effects), fixes?))
}

fn first_entry(record: Record, update: Bytes, effects: Effects) -> Entry {
    Entry {
        key: record.key,
        update,
        author: Author { user: record.sharing.owner.clone().unwrap_or_default(), agent: None },
        at: record.modified_at,
        touched: Touched::SEVERAL,
        operation: None,
        effects: Some(Effects { create: Some(record), ..effects }.into()),
    }
}
