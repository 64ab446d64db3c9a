//! Fields: named values that prose refers to as `{{name}}`.

use serde::Serialize;
use serde_json::{Value, json};
use yrs::ReadTxn;

use crate::Edit;
use crate::ordered::Ordered;

pub(crate) const FIELDS: Ordered<'_> = Ordered { entries: "fields", order: "fieldOrder" };

/// One field.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, serde::Deserialize, schemars::JsonSchema)]
pub struct Field {
    /// Unique in the document.
    pub name: String,
    /// What stands in the prose.
    pub value: String,
}

/// The document's fields, in display order.
pub fn list(txn: &impl ReadTxn) -> Vec<Field> {
    let fields = FIELDS.read(txn).into_iter().map(|(name, entry)| Field {
        name,
        value: entry["value"].as_str().unwrap_or_default().to_owned(),
    });
    fields.collect()
}

/// The value of one field.
pub fn get(txn: &impl ReadTxn, name: &str) -> Option<String> {
    FIELDS.get(txn, name).map(|entry| entry["value"].as_str().unwrap_or_default().to_owned())
}

/// Sets a field, and returns whether it is new.
pub fn set(edit: &mut Edit<'_, '_>, name: &str, value: &str) -> bool {
    let old = FIELDS.get(edit.txn, name).filter(Value::is_object);
    let is_new = old.is_none();
    let mut entry = old.unwrap_or_else(|| json!({ "name": name }));
    entry["value"] = value.into();
    FIELDS.put(edit, name, entry);
    is_new
}

/// Removes a field.
pub fn remove(edit: &mut Edit<'_, '_>, name: &str) {
    FIELDS.remove(edit, name);
}
