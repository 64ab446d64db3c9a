//! A root map of plain objects, with a root array that gives their order.
//!
//! Editors reorder by rewriting the whole array, so concurrent edits leave repeats and stale ids in
//! it. Readers keep each id's first place, skip ids with no entry, and append entries with none.

use foldhash::HashMap;
use serde_json::Value;
use yrs::{Array, Map, ReadTxn, WriteTxn};

use crate::{Edit, json};

/// The names of the two roots.
#[derive(Clone, Copy)]
pub struct Ordered {
    pub entries: &'static str,
    pub order: &'static str,
}

impl Ordered {
    pub fn read(self, txn: &impl ReadTxn) -> Vec<(String, Value)> {
        let Some(map) = txn.get_map(self.entries) else { return Vec::new() };
        let mut unplaced: HashMap<&str, Value> =
            map.iter(txn).map(|(key, value)| (key, json::from_out(&value))).collect();
        let mut entries: Vec<_> =
            self.keys(txn).iter().filter_map(|key| unplaced.remove_entry(key.as_str()?)).collect();
        let mut rest = Vec::from_iter(unplaced);
        rest.sort_unstable_by_key(|(key, _)| *key);
        entries.extend(rest);
        entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
    }

    /// Adds an entry at the end, or replaces it where it is.
    pub fn put(self, edit: &mut Edit<'_, '_>, key: &str, value: Value) {
        let is_new = !edit.txn.get_or_insert_map(self.entries).contains_key(edit.txn, key);
        edit.set_entry(self.entries, key, value);
        if is_new {
            edit.txn.get_or_insert_array(self.order).push_back(edit.txn, key);
        }
    }

    fn keys(self, txn: &impl ReadTxn) -> Vec<Value> {
        let order = txn.get_array(self.order);
        order.iter().flat_map(|order| order.iter(txn)).map(|key| json::from_out(&key)).collect()
    }
}
