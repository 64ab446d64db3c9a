//! One canvas page: its shapes by id, and the order in which the top-level ones are drawn.

use serde_json::Value;
use yrs::{Array, Map, ReadTxn, WriteTxn};

use crate::Edit;
use crate::ordered::Ordered;

/// The names of a page's two roots.
pub struct Canvas {
    pub(crate) shapes: String,
    order: String,
}

impl Canvas {
    /// The page with this id.
    pub fn of(page_id: &str) -> Self {
        Self { shapes: format!("shapes:{page_id}"), order: format!("shapeOrder:{page_id}") }
    }

    /// How many shapes it has, members of groups included.
    pub fn count(&self, txn: &impl ReadTxn) -> u32 {
        txn.get_map(&*self.shapes).map_or(0, |shapes| shapes.len(txn))
    }

    /// Every shape as it is stored: those at the top level from back to front, then the others.
    pub fn read(&self, txn: &impl ReadTxn) -> Vec<(String, Value)> {
        self.list().read(txn)
    }

    /// Replaces a shape, or adds it on top.
    pub fn put(&self, edit: &mut Edit<'_, '_>, id: &str, shape: Value) {
        self.list().put(edit, id, shape);
    }

    pub(crate) fn clear(&self, edit: &mut Edit<'_, '_>) {
        self.read(edit.txn)
            .iter()
            .for_each(|(id, _)| edit.set_entry(&self.shapes, id, Value::Null));
        let order = edit.txn.get_or_insert_array(&*self.order);
        order.remove_range(edit.txn, 0, order.len(edit.txn));
    }

    fn list(&self) -> Ordered<'_> {
        Ordered { entries: &self.shapes, order: &self.order }
    }
}
