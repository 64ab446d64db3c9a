//! Fields: named values that prose refers to as `{{name}}`.

use remora_actors::Session;
use remora_document::fields;
use remora_protocol::Refusal;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::documents::{Source, required_name};
use crate::{DocumentOperation, Effect, Group, Info};

/// List the document's fields and their values.
#[derive(Deserialize, JsonSchema)]
pub struct ListFields {}

impl DocumentOperation for ListFields {
    const INFO: Info = Info::new("list_fields", "List fields", Group::Prose, Effect::Reads);
    type Output = Value;

    fn apply(&self, session: &mut Session<'_, '_, '_>) -> Result<Value, Refusal> {
        let fields = fields::list(session.edit.txn);
        Ok(json!({ "fields": fields, "count": fields.len(), "source": Source::Relay }))
    }
}

/// Add fields or change their values. Prose shows a field's value wherever it says `{{name}}`.
#[derive(Deserialize, JsonSchema)]
pub struct SetFields {
    /// The fields to set. Others stay as they are.
    #[schemars(length(min = 1))]
    fields: Vec<NewValue>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NewValue {
    /// The field's name.
    name: String,
    /// Its value.
    #[serde(default)]
    value: String,
}

impl DocumentOperation for SetFields {
    const INFO: Info =
        Info::new("set_fields", "Set fields", Group::Prose, Effect::Destroys).idempotent();
    type Output = Value;

    fn apply(&self, session: &mut Session<'_, '_, '_>) -> Result<Value, Refusal> {
        if self.fields.is_empty() {
            return Err(Refusal::invalid("fields: give at least one."));
        }
        let (mut set, mut added, mut updated) = (Vec::new(), Vec::new(), Vec::new());
        for NewValue { name, value } in &self.fields {
            let name = required_name(name)?;
            if fields::set(session.edit, name, value) { &mut added } else { &mut updated }
                .push(name);
            set.push(name);
        }
        Ok(json!({ "set": set, "setCount": set.len(), "added": added, "updated": updated }))
    }
}
