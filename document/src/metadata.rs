//! A document's title and times, and what a new document starts with.

use serde_json::Value;
use yrs::{Map, ReadTxn};

use crate::pages::Surface;
use crate::{Edit, ids, json};

pub(crate) const ROOT: &str = "metadata";

/// The name of a document that was given none.
pub const UNTITLED: &str = "Untitled Document";

/// The document's name.
pub fn title(txn: &impl ReadTxn) -> String {
    get(txn, "title").as_str().unwrap_or(UNTITLED).to_owned()
}

/// Renames the document.
pub fn set_title(edit: &mut Edit<'_, '_>, title: &str, now: i64) {
    if get(edit.txn, "title") != title {
        edit.set_entry(ROOT, "title", title.into());
        edit.set_entry(ROOT, "updatedAt", now.into());
    }
}

/// The document's tags.
pub fn tags(txn: &impl ReadTxn) -> Vec<String> {
    get(txn, "tags")
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
        .map(Into::into)
        .collect()
}

/// Replaces them.
pub fn set_tags(edit: &mut Edit<'_, '_>, tags: &[&str]) {
    edit.set_entry(ROOT, "tags", Some(tags).filter(|tags| !tags.is_empty()).into());
}

/// Gives a new document whatever it lacks of a title, times, a canvas page and a prose page.
pub fn furnish(edit: &mut Edit<'_, '_>, title: &str, prose_page_id: &str, now: i64) {
    for (key, value) in
        [("title", title.into()), ("createdAt", now.into()), ("updatedAt", now.into())]
    {
        if get(edit.txn, key).is_null() {
            edit.set_entry(ROOT, key, value);
        }
    }
    for (surface, id) in [(Surface::Canvas, ids::page().as_str()), (Surface::Prose, prose_page_id)]
    {
        if surface.pages(edit.txn).is_empty() {
            surface.add(edit, id, None, now);
        }
    }
}

/// Whether a change to this root can change what a listing shows.
pub fn is_summarised(root: &str) -> bool {
    root == ROOT
        || root == crate::portable::EXTRAS
        || [Surface::Canvas, Surface::Prose].iter().any(|surface| surface.lists_in(root))
}

pub(crate) fn get(txn: &impl ReadTxn, key: &str) -> Value {
    let value = txn.get_map(ROOT).and_then(|map| map.get(txn, key));
    value.as_ref().map(json::from_out).unwrap_or_default()
}
