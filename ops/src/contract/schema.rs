//! Argument schemas, kept plain: one odd keyword can make a client drop every tool.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Map, Value, json};

/// The argument that names a document.
pub const DOCUMENT_ID: &str = "docId";

/// The argument that every write takes.
pub const IDEMPOTENCY_KEY: &str = "idempotencyKey";

/// The argument that turns a write of prose into a suggestion.
pub const SUGGEST: &str = "suggest";
/// Our keyword for an optional string whose empty value is not the same as leaving it out.
pub const KEEP_EMPTY: &str = "x-keep-empty";

pub fn of<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let generator = settings.with_transform(RecursiveTransform(simplify)).into_generator();
    let mut schema = generator.into_root_schema_for::<T>().to_value();
    schema["additionalProperties"] = false.into();
    if schema["properties"].is_null() {
        schema["properties"] = json!({});
    }
    schema
}

pub fn with_document_id(mut schema: Value) -> Value {
    let property = json!({ "type": "string", "description": "The document's id." });
    if let Some(properties) = schema["properties"].as_object_mut() {
        properties.shift_insert(0, DOCUMENT_ID.into(), property);
    }
    let required = schema["required"].as_array().into_iter().flatten().cloned();
    schema["required"] = [DOCUMENT_ID.into()].into_iter().chain(required).collect();
    schema
}

/// That of a result, which any call may add `fixes` to.
pub fn of_result<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12().for_serialize().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.remove("title");
    schema.insert("type".into(), "object".into());
    if schema.get("properties").is_none() && schema.get("anyOf").is_none() {
        schema.insert("additionalProperties".into(), true.into());
    }
    schema.to_value()
}

pub fn add_suggest(schema: &mut Value) {
    let description = "Change nothing yet, and leave this for a person to accept.";
    schema["properties"][SUGGEST] = json!({ "type": "boolean", "description": description });
}

pub fn add_idempotency_key(schema: &mut Value) {
    let description = "A key of your own. The same call with the same key is made only once.";
    schema["properties"][IDEMPOTENCY_KEY] = json!({ "type": "string", "description": description });
}

/// The operation's description, and its schema without that or our own keywords.
pub fn publish(schema: &Value) -> (String, Map<String, Value>) {
    fn strip(value: &mut Value) {
        if let Some(object) = value.as_object_mut() {
            object.shift_remove(KEEP_EMPTY);
            object.values_mut().for_each(strip);
        }
    }
    let mut schema = schema.clone();
    strip(&mut schema);
    let mut schema = schema.as_object().cloned().unwrap_or_default();
    let description = schema.shift_remove("description").unwrap_or_default();
    (description.as_str().unwrap_or_default().to_owned(), schema)
}

/// An optional value gets its plain type, and an enum a list of strings.
fn simplify(schema: &mut Schema) {
    let Some(schema) = schema.as_object_mut() else { return };
    while let Some(Value::Array(choices)) =
        schema.shift_remove("anyOf").or_else(|| schema.shift_remove("oneOf"))
    {
        let names =
            Vec::from_iter(choices.iter().filter_map(|choice| choice.get("const")).cloned());
        let plain = if names.is_empty() {
            choices[0].clone()
        } else {
            json!({ "type": "string", "enum": names })
        };
        for (keyword, value) in plain.as_object().into_iter().flatten() {
            schema.entry(keyword).or_insert_with(|| value.clone());
        }
    }
    if let Some(first) = schema.get("type").and_then(|types| types.get(0)).cloned() {
        schema.insert("type".into(), first);
    }
    if let Some(Value::Array(names)) = schema.get_mut("enum") {
        names.retain(Value::is_string);
    }
    if let Some(Value::String(text)) = schema.get_mut("description") {
        *text = Vec::from_iter(text.split("\n\n").map(|paragraph| paragraph.replace('\n', " ")))
            .join("\n");
    }
    schema.retain(|keyword, value| {
        !matches!(keyword.as_str(), "title" | "format") && !value.is_null() && value != ""
    });
}
