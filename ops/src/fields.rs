//! Fields: named values that prose refers to as `{{name}}`.

use remora_actors::Session;
use remora_document::fields::{self, Field};
use remora_protocol::Refusal;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::documents::{Source, required_name};
use crate::{DocumentOperation, Effect, Group, Info};

/// List the document's fields and their values.
#[derive(Deserialize, JsonSchema)]
pub struct ListFields {}

#[derive(Serialize, JsonSchema)]
pub struct Fields {
    count: usize,
    fields: Vec<Field>,
    source: Source,
}

impl DocumentOperation for ListFields {
    const INFO: Info = Info::new("list_fields", "List fields", Group::Prose, Effect::Reads);
    type Output = Fields;

    fn apply(&self, session: &mut Session<'_, '_, '_>) -> Result<Fields, Refusal> {
        let fields = fields::list(session.edit.txn);
        Ok(Fields { count: fields.len(), fields, source: Source::Relay })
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

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FieldsSet {
    set_count: usize,
    set: Vec<String>,
    added: Vec<String>,
    updated: Vec<String>,
}

impl DocumentOperation for SetFields {
    const INFO: Info =
        Info::new("set_fields", "Set fields", Group::Prose, Effect::Destroys).idempotent();
    type Output = FieldsSet;

    fn apply(&self, session: &mut Session<'_, '_, '_>) -> Result<FieldsSet, Refusal> {
        if self.fields.is_empty() {
            return Err(Refusal::invalid("fields: give at least one."));
        }
        let (mut set, mut added, mut updated) = (Vec::new(), Vec::new(), Vec::new());
        for NewValue { name, value } in &self.fields {
            let name = required_name(name)?;
            if fields::set(session.edit, name, value) { &mut added } else { &mut updated }
                .push(name.to_owned());
            set.push(name.to_owned());
        }
        Ok(FieldsSet { set_count: set.len(), set, added, updated })
    }
}
