//! A whole document as DocuShark's JSON.
//!
//! Keys that mean nothing here are kept in a root map of their own, so they have the same history as
//! the rest. Ownership and the times of the catalogue are the caller's to add.

mod write;

use serde_json::{Map, Value, json};
use yrs::{Map as _, ReadTxn};

pub use write::{Precedence, write};

use crate::canvas::Canvas;
use crate::fields::FIELDS;
use crate::pages::Surface;
use crate::prose::Format;
use crate::references::{self, LIBRARY};
use crate::{Edit, json, metadata};

pub(crate) const EXTRAS: &str = "docushark";

/// Extras whose key starts with this are the relay's own.
const OWN: char = '#';
const ACTIVE_PROSE_PAGE: &str = "#activeProsePage";

/// The name of the Markdown file that a document came from.
pub const FILE_NAME: &str = "#fileName";
/// The extras that a listing shows.
const LISTED: [&str; 7] = [
    FILE_NAME,
    "collectionId",
    "lastModifiedBy",
    "lastModifiedByName",
    "lockedBy",
    "lockedByName",
    "lockedAt",
];

/// A name, and the format's version.
const BINARY_MAGIC: &[u8] = b"DSKY\x01\0\0\0";

type Entries = Vec<(String, Value)>;

/// The document.
pub fn read(edit: &mut Edit<'_, '_>) -> Value {
    let mut document = Value::from(extras(edit.txn));
    let active_prose_page = document[ACTIVE_PROSE_PAGE].clone();
    document
        .as_object_mut()
        .into_iter()
        .for_each(|keys| keys.retain(|key, _| !key.starts_with(OWN)));
    let (mut canvases, mut prose) =
        (pages(edit.txn, Surface::Canvas), pages(edit.txn, Surface::Prose));
    for (id, page) in &mut canvases {
        page["shapes"] = Value::from_iter(Canvas::of(id).read(edit.txn));
        page["shapeOrder"] = shape_order(edit, id).into();
    }
    for (id, page) in &mut prose {
        page["content"] = html(edit, id).into();
    }
    json::merge(&mut document, section(canvases, "pages", "pageOrder"));
    if !prose.is_empty() {
        document["richTextPages"] = section(prose, "pages", "pageOrder");
        document["richTextPages"]["activePageId"] = active_prose_page;
    }
    document["references"] = section(LIBRARY.read(edit.txn), "items", "itemOrder");
    references::style(edit.txn)
        .into_iter()
        .for_each(|style| document["references"]["style"] = json!(style));
    document["fields"] = section(FIELDS.read(edit.txn), "fields", "order");
    document["name"] = metadata::title(edit.txn).into();
    document["createdAt"] = created_at(edit.txn);
    tags(edit.txn).into_iter().for_each(|tags| document["tags"] = tags);
    document["blobReferences"] = json!(edit.footprint().blobs);
    document
}

/// The Y.Doc behind DocuShark's header, which has the version of its last save.
pub fn binary(edit: &Edit<'_, '_>, version: u64) -> Vec<u8> {
    [BINARY_MAGIC, &version.to_le_bytes(), &edit.state()].concat()
}

/// The version and the update in one of those.
pub fn open_binary(bytes: &[u8]) -> Option<(u64, &[u8])> {
    let (version, update) = bytes.strip_prefix(BINARY_MAGIC)?.split_first_chunk()?;
    Some((u64::from_le_bytes(*version), update))
}

/// What a listing shows beside the title and the pages, as JSON, or nothing.
pub fn details(txn: &impl ReadTxn) -> String {
    let extra =
        |key: &str| Some((key.to_owned(), json::from_out(&txn.get_map(EXTRAS)?.get(txn, key)?)));
    let details = Map::from_iter(
        LISTED.into_iter().filter_map(extra).chain(tags(txn).map(|tags| ("tags".into(), tags))),
    );
    if details.is_empty() { String::new() } else { Value::from(details).to_string() }
}

/// Sets one of the keys that mean nothing here, or with null removes it.
pub fn set_extra(edit: &mut Edit<'_, '_>, key: &str, value: Value) {
    edit.set_entry(EXTRAS, key, value);
}

/// With the defaults of those that DocuShark's editor needs.
fn extras(txn: &impl ReadTxn) -> Map<String, Value> {
    let map = txn.get_map(EXTRAS);
    let mut extras = Map::from_iter(
        map.iter().flat_map(|map| map.iter(txn)).map(|(key, it)| (key.into(), json::from_out(&it))),
    );
    extras.sort_keys();
    extras.entry("version").or_insert(1.into());
    for (key, surface) in [("activePageId", Surface::Canvas), (ACTIVE_PROSE_PAGE, Surface::Prose)] {
        let (pages, active) = (surface.pages(txn), extras.entry(key).or_insert(Value::Null));
        if !pages.iter().any(|page| *active == page.id) {
            *active = pages.first().map(|page| page.id.clone()).into();
        }
    }
    extras
}

/// The entries of the pages of one kind, with every key that DocuShark's editor needs.
fn pages(txn: &impl ReadTxn, surface: Surface) -> Entries {
    let pages = surface.pages(txn).into_iter().map(|page| {
        let mut entry = json!({ "createdAt": created_at(txn), "modifiedAt": created_at(txn) });
        json::merge(&mut entry, surface.list().get(txn, &page.id).unwrap_or_default());
        json::merge(&mut entry, json!({ "id": page.id, "name": page.name }));
        if surface == Surface::Prose {
            entry["order"] = page.order.into();
        }
        (page.id, entry)
    });
    pages.collect()
}

fn section(entries: Entries, map: &str, order: &str) -> Value {
    let ids = Value::from_iter(entries.iter().map(|(id, _)| id.clone()));
    json!({ map: Value::from_iter(entries), order: ids })
}

fn shape_order(edit: &mut Edit<'_, '_>, page_id: &str) -> Vec<String> {
    edit.on_canvas(page_id, 0, |sheet| Ok(sheet.order())).unwrap_or_default()
}

fn html(edit: &mut Edit<'_, '_>, page_id: &str) -> String {
    let page = edit.prose(page_id);
    Format::Html.write(&edit.labelled(&page))
}

fn created_at(txn: &impl ReadTxn) -> Value {
    Some(metadata::get(txn, "createdAt")).filter(Value::is_number).unwrap_or(0.into())
}

fn tags(txn: &impl ReadTxn) -> Option<Value> {
    Some(metadata::get(txn, "tags"))
        .filter(|tags| tags.as_array().is_some_and(|tags| !tags.is_empty()))
}
