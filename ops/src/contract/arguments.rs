//! Arguments as models send them, brought into the form that the schema describes.

use remora_document::{Action, Fix, Fixes};
use remora_protocol::Refusal;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::schema::KEEP_EMPTY;

/// Coerces `arguments` in place. An unknown one refuses a write, since a misspelt `id` would make
/// it replace the whole page. A read goes ahead, and the unknown ones are returned as fixes.
pub fn prepare(
    arguments: &mut Map<String, Value>,
    schema: &Value,
    is_read: bool,
) -> Result<Fixes, Refusal> {
    coerce_object(arguments, schema);
    let known = Vec::from_iter(schema["properties"].as_object().into_iter().flat_map(Map::keys));
    let mut fixes = Fixes::default();
    for name in arguments.keys().filter(|name| !known.contains(name)) {
        let unused = known.iter().filter(|known| !arguments.contains_key(**known));
        let advice = match unused.max_by(|a, b| closeness(name, a).total_cmp(&closeness(name, b))) {
            Some(nearest) => format!("did you mean `{nearest}`?"),
            None => "leave it out.".to_owned(),
        };
        let reason = format!("there is no argument `{name}`; {advice}");
        if !is_read {
            return Err(Refusal::invalid(reason));
        }
        fixes.add(Fix::of_field(Action::DroppedUnknown, name, reason));
    }
    Ok(fixes)
}

pub fn parse<T: DeserializeOwned>(arguments: &Value, schema: &Value) -> Result<T, Refusal> {
    serde_path_to_error::deserialize(arguments).map_err(|error| {
        // serde cannot tell where the fault is among arguments that several operations share.
        Refusal::invalid(misfit(arguments, schema, "").unwrap_or_else(|| format!("{error}.")))
    })
}

/// The first value that is not of its schema's type, with what it should be.
fn misfit(value: &Value, schema: &Value, path: &str) -> Option<String> {
    let wanted = match (schema["type"].as_str()?, value) {
        ("object", Value::Object(entries)) => {
            let dot = if path.is_empty() { "" } else { "." };
            return entries.iter().find_map(|(name, it)| {
                misfit(it, &schema["properties"][name], &format!("{path}{dot}{name}"))
            });
        }
        ("array", Value::Array(items)) => {
            return items
                .iter()
                .enumerate()
                .find_map(|(at, it)| misfit(it, &schema["items"], &format!("{path}[{at}]")));
        }
        (_, value) if schema["enum"].as_array().is_some_and(|names| !names.contains(value)) => {
            format!("one of {}", schema["enum"])
        }
        ("integer", value) if schema["minimum"] == 0 && !value.is_u64() => {
            "a whole number from 0".into()
        }
        ("integer", value) if value.is_i64() => return None,
        ("string", Value::String(_))
        | ("boolean", Value::Bool(_))
        | ("number", Value::Number(_)) => return None,
        (other, _) => format!("of type {other}"),
    };
    Some(format!("{path}: it must be {wanted}."))
}

/// Removes and parses one required argument.
pub fn take<T: DeserializeOwned>(
    arguments: &mut Map<String, Value>,
    name: &str,
) -> Result<T, Refusal> {
    let value = arguments
        .remove(name)
        .ok_or_else(|| Refusal::invalid(format!("missing field `{name}`.")))?;
    serde_json::from_value(value).map_err(|error| Refusal::invalid(format!("{name}: {error}.")))
}

/// `blockId` is nearer to `id`, which it ends with, than to `docId`.
fn closeness(given: &str, known: &str) -> f64 {
    let [given, known] = [given, known].map(|name| name.to_lowercase().replace(['_', '-'], ""));
    let bonus = if given.ends_with(&known) { known.len() as f64 } else { 0.0 };
    bonus + strsim::jaro_winkler(&given, &known)
}

fn coerce_object(object: &mut Map<String, Value>, schema: &Value) {
    let Some(properties) = schema["properties"].as_object() else { return };
    object.retain(|name, value| {
        let property = properties.get(name).unwrap_or(&Value::Null);
        let is_required =
            schema["required"].as_array().is_some_and(|it| it.iter().any(|it| it == name));
        coerce(value, property);
        !(value.is_null() || (*value == "" && !is_required && property[KEEP_EMPTY] != true))
    });
}

/// Leaves alone what cannot be coerced, for the parser to name.
fn coerce(value: &mut Value, schema: &Value) {
    let Some(wanted) = schema["type"].as_str() else { return };
    match (wanted, &*value) {
        ("string", Value::Number(_) | Value::Bool(_)) => *value = value.to_string().into(),
        ("string", Value::String(text)) => {
            let mut names = schema["enum"].as_array().into_iter().flatten();
            let is_meant = |name: &&Value| {
                name.as_str().is_some_and(|it| it.eq_ignore_ascii_case(text.trim()))
            };
            if let Some(name) = names.find(is_meant) {
                *value = name.clone();
            }
        }
        (_, Value::String(text)) => {
            let text = if wanted == "boolean" { &text.to_ascii_lowercase() } else { text };
            if let Ok(parsed) = serde_json::from_str(text) {
                *value = parsed;
            }
        }
        _ => {}
    }
    match value {
        Value::Number(number) if wanted == "integer" && number.is_f64() => {
            if let Some(whole) = number.as_f64().filter(|it| it.fract() == 0.0) {
                *value = (whole as i64).into();
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| coerce(item, &schema["items"])),
        Value::Object(object) => coerce_object(object, schema),
        _ => {}
    }
}
