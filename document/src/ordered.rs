//! A root map of plain objects, with a root array that gives their order.
//!
//! Editors reorder by rewriting the whole array, so concurrent edits leave repeats and stale ids in
//! it. Readers keep each id's first place, skip ids with no entry, and append entries with none.

use foldhash::{HashMap, HashSet};
use remora_protocol::Refusal;
use serde_json::Value;
use yrs::{Array, GetString, Map, Out, ReadTxn, WriteTxn};

use crate::{Edit, json};

/// The names of the two roots.
#[derive(Clone, Copy)]
pub struct Ordered<'a> {
    pub entries: &'a str,
    pub order: &'a str,
}

impl Ordered<'_> {
    pub fn get(self, txn: &impl ReadTxn, key: &str) -> Option<Value> {
        txn.get_map(self.entries)?.get(txn, key).as_ref().map(json::from_out)
    }

    pub fn read(self, txn: &impl ReadTxn) -> Vec<(String, Value)> {
        self.read_some(txn, |value| Some(json::from_out(value)))
    }

    /// The entries of which `read` makes something.
    pub fn read_some<T>(
        self,
        txn: &impl ReadTxn,
        read: impl Fn(&Out) -> Option<T>,
    ) -> Vec<(String, T)> {
        let Some(map) = txn.get_map(self.entries) else { return Vec::new() };
        let mut unplaced: HashMap<&str, T> =
            map.iter(txn).filter_map(|(key, value)| Some((key, read(&value)?))).collect();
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

    /// Removes an entry, and its places in the order.
    pub fn remove(self, edit: &mut Edit<'_, '_>, key: &str) {
        self.remove_all(edit, &HashSet::from_iter([key.to_owned()]));
    }

    pub fn remove_all(self, edit: &mut Edit<'_, '_>, keys: &HashSet<String>) {
        keys.iter().for_each(|key| edit.set_entry(self.entries, key, Value::Null));
        let order = edit.txn.get_or_insert_array(self.order);
        let goes = Vec::from_iter(
            self.keys(edit.txn).iter().map(|it| it.as_str().is_some_and(|it| keys.contains(it))),
        );
        let mut at = 0;
        for run in goes.chunk_by(PartialEq::eq) {
            if run[0] {
                order.remove_range(edit.txn, at, run.len() as u32);
            } else {
                at += run.len() as u32;
            }
        }
    }

    /// Replaces the order, which must name the same entries as `current`.
    pub fn reorder(
        self,
        edit: &mut Edit<'_, '_>,
        current: &[String],
        new: &[String],
    ) -> Result<(), Refusal> {
        let mut unnamed = HashSet::from_iter(current);
        let stray =
            new.iter().find(|key| !unnamed.remove(key)).map(|key| (key, "is unknown or repeated"));
        let missing =
            || current.iter().find(|key| unnamed.contains(key)).map(|key| (key, "is missing"));
        if let Some((key, fault)) = stray.or_else(missing) {
            return Err(Refusal::invalid(format!(
                "order must be a permutation of the current ids, and {key:?} {fault}."
            )));
        }
        self.set_order(edit, current, new);
        Ok(())
    }

    /// The same, whatever the two name.
    pub fn set_order(self, edit: &mut Edit<'_, '_>, current: &[String], new: &[String]) {
        if current != new {
            let order = edit.txn.get_or_insert_array(self.order);
            order.remove_range(edit.txn, 0, order.len(edit.txn));
            order.insert_range(edit.txn, 0, new.iter().map(String::as_str));
        }
    }

    pub fn keys(self, txn: &impl ReadTxn) -> Vec<Value> {
        self.places(txn).iter().map(json::from_out).collect()
    }

    /// What the order holds. One that a client has used as a text holds nothing, since yrs's walk
    /// over it may never end.
    pub fn places(self, txn: &impl ReadTxn) -> Vec<Out> {
        let is_list = txn.get_text(self.order).is_none_or(|it| it.get_string(txn).is_empty());
        let order = txn.get_array(self.order).filter(|_| is_list);
        order.iter().flat_map(|order| order.iter(txn)).collect()
    }
}
