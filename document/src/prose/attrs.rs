//! Named values: a node's attributes, or the marks on a run of text.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

type Name = Cow<'static, str>;

/// Sorted by name, and with no nulls, so that equal meaning is equal value.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(from = "BTreeMap<String, Value>")]
pub struct Attrs(Vec<(Name, Value)>);

impl Attrs {
    /// None at all.
    pub const EMPTY: &'static Self = &Self(Vec::new());

    /// The value of `name`, or null.
    pub fn get(&self, name: &str) -> &Value {
        self.0.iter().find(|(known, _)| known == name).map_or(&Value::Null, |(_, value)| value)
    }

    /// The value of `name`, if it is a string that is not empty.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.get(name).as_str().filter(|text| !text.is_empty())
    }

    /// Whether `name` is set.
    pub fn has(&self, name: &str) -> bool {
        !self.get(name).is_null()
    }

    /// Sets `name`, or with null unsets it.
    pub fn set(&mut self, name: impl Into<Name>, value: impl Into<Value>) {
        let (name, value) = (name.into(), value.into());
        match self.0.binary_search_by(|(known, _)| known.cmp(&name)) {
            Ok(at) if value.is_null() => _ = self.0.remove(at),
            Ok(at) => self.0[at].1 = value,
            Err(_) if value.is_null() => {}
            Err(at) => {
                self.0.reserve_exact(1);
                self.0.insert(at, (name, value));
            }
        }
    }

    /// [`Attrs::set`], for chaining.
    pub fn with(mut self, name: impl Into<Name>, value: impl Into<Value>) -> Self {
        self.set(name, value);
        self
    }

    /// Whether nothing is set.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The names and values, by name.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.0.iter().map(|(name, value)| (name.as_ref(), value))
    }

    /// The names under which `self` and `other` have different values.
    pub fn differences<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a str> {
        let changed = self.iter().filter(|(name, value)| other.get(name) != *value);
        let added = other.iter().filter(|(name, _)| !self.has(name));
        changed.chain(added).map(|(name, _)| name)
    }
}

impl<N: Into<Name>> FromIterator<(N, Value)> for Attrs {
    fn from_iter<I: IntoIterator<Item = (N, Value)>>(entries: I) -> Self {
        entries.into_iter().fold(Self::default(), |attrs, (name, value)| attrs.with(name, value))
    }
}

impl From<BTreeMap<String, Value>> for Attrs {
    fn from(entries: BTreeMap<String, Value>) -> Self {
        entries.into_iter().collect()
    }
}

impl Serialize for Attrs {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}
