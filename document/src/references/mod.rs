//! The reference library: CSL-JSON items by id, and the style in which they are cited.

mod csl;
mod format;

use foldhash::HashSet;
use remora_protocol::{Code, Refusal};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use yrs::ReadTxn;

pub(crate) use format::{Cite, Formatted, Formatter};

use crate::ordered::Ordered;
use crate::pages::Surface;
use crate::prose::Kind;
use crate::{Edit, metadata};

pub(crate) const LIBRARY: Ordered<'_> = Ordered { entries: "references", order: "referenceOrder" };
pub(crate) const STYLE_KEY: &str = "citationStyle";

/// A CSL-JSON item.
pub type Item = Map<String, Value>;

/// How citations and the bibliography look.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(description = "")]
#[expect(missing_docs, reason = "the names say it")]
pub enum Style {
    #[default]
    Apa,
    Mla,
    Chicago,
    Vancouver,
}

/// The style that has been chosen, if one has.
pub fn style(txn: &impl ReadTxn) -> Option<Style> {
    serde_json::from_value(metadata::get(txn, STYLE_KEY)).ok()
}

/// Chooses the style.
pub fn set_style(edit: &mut Edit<'_, '_>, style: Style) {
    edit.set_entry(metadata::ROOT, STYLE_KEY, serde_json::json!(style));
}

/// The items, in display order.
pub fn list(txn: &impl ReadTxn) -> Vec<Value> {
    LIBRARY.read(txn).into_iter().map(|(_, item)| item).collect()
}

/// Adds the items whose id and DOI the library does not have yet, and returns their ids.
pub fn add<'a>(
    edit: &mut Edit<'_, '_>,
    items: impl Iterator<Item = &'a Item>,
) -> Result<Vec<String>, Refusal> {
    let doi = |item: &Value| {
        Some(item["DOI"].as_str()?.trim().to_lowercase()).filter(|it| !it.is_empty())
    };
    let library = LIBRARY.read(edit.txn);
    let mut dois = HashSet::from_iter(library.iter().filter_map(|(_, item)| doi(item)));
    let mut ids = HashSet::from_iter(library.into_iter().map(|(id, _)| id));
    let mut added = Vec::new();
    for item in items {
        let id = item.get("id").and_then(Value::as_str).map(str::trim).filter(|id| !id.is_empty());
        let id = id.ok_or_else(|| {
            Refusal::invalid("items: each needs an id, a string by which to cite it.")
        })?;
        let item = complete(id, item.clone());
        if !ids.contains(id) && doi(&item).is_none_or(|doi| dois.insert(doi)) {
            ids.insert(id.to_owned());
            LIBRARY.put(edit, id, item);
            added.push(id.to_owned());
        }
    }
    Ok(added)
}

/// Merges `patch` into an item, or with `replace` makes it the item. Null and `""` clear a key.
pub fn update(
    edit: &mut Edit<'_, '_>,
    id: &str,
    patch: &Item,
    replace: bool,
) -> Result<Value, Refusal> {
    let old = find(edit.txn, id)?;
    if patch.get("id").is_some_and(|other| other != id) {
        return Err(Refusal::invalid(
            "item.id cannot change, since citations name it; add a new reference instead.",
        ));
    }
    let mut item = old.as_object().filter(|_| !replace).cloned().unwrap_or_default();
    item.extend(patch.clone());
    let item = complete(id, item);
    LIBRARY.put(edit, id, item.clone());
    Ok(item)
}

/// Removes an item. Unless forced, not while it is cited.
pub fn delete(edit: &mut Edit<'_, '_>, id: &str, force: bool) -> Result<(), Refusal> {
    find(edit.txn, id)?;
    let mut sites = Vec::new();
    for page in Surface::Prose.pages(edit.txn).iter().filter(|_| !force) {
        for block in edit.prose(&page.id).iter() {
            block.visit_atoms(&[Kind::CitationInline], &mut |citation, within| {
                if citation.attrs().text("refId") == Some(id) {
                    sites.push(format!(
                        "{} on {}",
                        within.id().unwrap_or(within.kind().name()),
                        page.id
                    ));
                }
            });
        }
    }
    if !sites.is_empty() {
        let (count, shown) = (sites.len(), sites[..sites.len().min(10)].join(", "));
        let message = format!(
            "It is still cited, {count} in all ({shown}); remove those citations, or pass force."
        );
        return Err(Refusal::new(Code::ReferenceCited, message));
    }
    LIBRARY.remove(edit, id);
    Ok(())
}

fn find(txn: &impl ReadTxn, id: &str) -> Result<Value, Refusal> {
    let message =
        || format!("The reference {id:?} was not found; call list_references for the ids.");
    LIBRARY.get(txn, id).ok_or_else(|| Refusal::new(Code::ReferenceNotFound, message()))
}

fn complete(id: &str, mut item: Item) -> Value {
    item.retain(|_, value| !value.is_null() && value != "");
    item.insert("id".into(), id.into());
    item.entry("type").or_insert_with(|| "document".into());
    item.into()
}
