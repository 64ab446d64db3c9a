//! Routing and layout for an editor. It writes the outcome itself, so that its undo takes that back.

use foldhash::HashSet;
use remora_protocol::Refusal;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::Manner;
use crate::{Draft, json};

/// A page as an editor has it, and what is to be done.
#[derive(Deserialize)]
pub struct Rework {
    /// By id, from back to front.
    shapes: Map<String, Value>,
    /// Shapes that have moved, and connectors that have changed. Or else those to be arranged.
    ids: Option<Vec<String>>,
    arrange: Option<Manner>,
}

impl Rework {
    /// The shapes that change, by id.
    pub fn run(self) -> Result<Map<String, Value>, Refusal> {
        let (changed, _) = Draft::default().edit(|edit| {
            edit.on_canvas("scratch", 0, |sheet| {
                let shapes = self.shapes.iter().filter(|(_, shape)| shape.is_object());
                shapes.clone().for_each(|(id, shape)| sheet.insert(id, shape.clone(), true));
                if let Some(manner) = self.arrange {
                    sheet.arrange(self.ids.as_deref(), manner)?;
                } else {
                    let ids = self.ids.unwrap_or_default();
                    ids.iter().for_each(|id| sheet.attach(id, true, true));
                    sheet.follow(&HashSet::from_iter(ids), &HashSet::default());
                }
                let changed = shapes.filter_map(|(id, old)| {
                    Some((id.clone(), sheet.find(id).filter(|new| !json::is_same(old, new))?))
                });
                Ok(changed.collect())
            })
        });
        changed
    }
}
