//! Plain values between Yjs and JSON. Numbers stay JavaScript numbers, and whole ones stay whole.

use std::sync::Arc;

use serde_json::Value;
use yrs::{Any, Number, Out};

pub fn from_any(any: &Any) -> Value {
    match any {
        Any::Null | Any::Undefined => Value::Null,
        Any::Bool(value) => (*value).into(),
        Any::Number(Number::Int(number)) => (*number).into(),
        Any::Number(Number::Float(float)) => number(*float),
        Any::String(text) => text.as_ref().into(),
        Any::Buffer(bytes) => bytes.as_ref().into(),
        Any::Array(items) => items.iter().map(from_any).collect(),
        Any::Map(entries) => {
            let mut sorted = Vec::from_iter(entries.iter());
            sorted.sort_unstable_by_key(|(key, _)| *key);
            sorted.into_iter().map(|(key, value)| (key.clone(), from_any(value))).collect()
        }
    }
}

/// Nested shared types, which no editor of ours writes where plain values belong, read as null.
pub fn from_out(out: &Out) -> Value {
    if let Out::Any(any) = out { from_any(any) } else { Value::Null }
}

pub fn to_any(value: &Value) -> Any {
    match value {
        Value::Null => Any::Null,
        Value::Bool(value) => Any::Bool(*value),
        Value::Number(number) => Any::Number(Number::try_i64(number.as_f64().unwrap_or_default())),
        Value::String(text) => Any::String(text.as_str().into()),
        Value::Array(items) => Any::Array(items.iter().map(to_any).collect()),
        Value::Object(entries) => Any::Map(Arc::new(
            entries.iter().map(|(key, value)| (key.clone(), to_any(value))).collect(),
        )),
    }
}

pub fn number(number: f64) -> Value {
    match Number::try_i64(number) {
        Number::Int(whole) => whole.into(),
        Number::Float(number) => number.into(),
    }
}

/// Whether the two would be stored alike, where 1 is 1.0.
pub fn is_same(a: &Value, b: &Value) -> bool {
    to_any(a) == to_any(b)
}

/// The entries of an object, and none of anything else.
pub fn entries(value: Value) -> impl Iterator<Item = (String, Value)> {
    (if let Value::Object(entries) = value { Some(entries) } else { None }).into_iter().flatten()
}

/// Sets the entries of `keys` on `object`.
pub fn merge(object: &mut Value, keys: Value) {
    object
        .as_object_mut()
        .into_iter()
        .zip([keys])
        .for_each(|(object, keys)| object.extend(entries(keys)));
}

/// Reads JSON of our own that holds blocks. The schema limits their depth, but to more than is usual.
pub fn deep<T: serde::de::DeserializeOwned>(json: &[u8]) -> serde_json::Result<T> {
    let mut source = serde_json::Deserializer::from_slice(json);
    source.disable_recursion_limit();
    stacker::maybe_grow(4 << 20, 16 << 20, || T::deserialize(&mut source))
}
