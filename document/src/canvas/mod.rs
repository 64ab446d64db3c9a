//! Canvas pages. Each shape is one plain object, and tools change only the keys that they mean to,
//! so whatever else an editor has put there stays.

mod arrange;
mod connectors;
pub mod dsl;
mod flowchart;
mod generate;
mod mermaid;
mod plan;
mod rework;
mod shapes;
mod sheet;

use serde_json::Value;
use yrs::{Any, Array, Map, Out, ReadTxn, WriteTxn};

pub use arrange::{Manner, Wiring};
pub use generate::Generated;
pub use plan::{Plan, PlannedEdge, PlannedGroup, PlannedNode};
pub use rework::Rework;
pub use sheet::Sheet;

use crate::ordered::Ordered;
use crate::{Edit, json};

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

    /// Whether it has a shape with this id.
    pub fn has(&self, txn: &impl ReadTxn, id: &str) -> bool {
        self.list().get(txn, id).is_some()
    }

    /// Every shape as it is stored: those at the top level from back to front, then the others.
    pub fn read(&self, txn: &impl ReadTxn) -> Vec<(String, Value)> {
        self.list().read(txn)
    }

    /// The same, of those that name a file.
    pub(crate) fn cards(&self, txn: &impl ReadTxn) -> Vec<(String, Value)> {
        self.list().read_some(txn, |shape| match shape {
            Out::Any(Any::Map(keys)) if keys.contains_key("blobRef") => Some(json::from_out(shape)),
            _ => None,
        })
    }

    pub(crate) fn ids(&self, txn: &impl ReadTxn) -> Vec<String> {
        self.list().read_some(txn, |_| Some(())).into_iter().map(|(id, ())| id).collect()
    }

    pub(crate) fn clear(&self, edit: &mut Edit<'_, '_>) {
        self.ids(edit.txn).iter().for_each(|id| edit.set_entry(&self.shapes, id, Value::Null));
        let order = edit.txn.get_or_insert_array(&*self.order);
        order.remove_range(edit.txn, 0, order.len(edit.txn));
        edit.caches.canvases.remove(&self.shapes);
    }

    pub(crate) fn list(&self) -> Ordered<'_> {
        Ordered { entries: &self.shapes, order: &self.order }
    }
}
