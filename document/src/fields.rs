//! Fields: named values that prose refers to as `{{name}}`.

use serde::Serialize;
use yrs::ReadTxn;

use crate::ordered::Ordered;

const FIELDS: Ordered = Ordered { entries: "fields", order: "fieldOrder" };

/// One field.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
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
