//! Adding, changing, moving and deleting single shapes.

use foldhash::HashSet;
use remora_diagram::Point;
use remora_protocol::Refusal;
use serde_json::{Value, json};

use super::Sheet;
use super::dsl::{self, NewShape, Patch};
use super::sheet::members;
use crate::{Action, Fix, Fixes, ids};

/// The keys that change where a connector goes.
const COURSE: &str =
    "x y x2 y2 startShapeId endShapeId startAnchor endAnchor routingMode waypoints";

impl Sheet<'_, '_, '_> {
    /// Adds shapes on top. Returns their ids, and the fixes to each.
    pub fn add(&mut self, shapes: &[NewShape]) -> Result<Vec<(String, Fixes)>, Refusal> {
        let mut added = Vec::new();
        for (at, shape) in shapes.iter().enumerate() {
            let blame = |it: Refusal| {
                if shapes.len() > 1 { it.within(format_args!("shapes[{at}]")) } else { it }
            };
            added.push(self.add_one(shape).map_err(blame)?);
        }
        // A connector may come before its shapes.
        for ((id, fixes), shape) in
            added.iter_mut().zip(shapes).filter(|(_, it)| it.kind == dsl::Kind::Connector)
        {
            for (field, end) in [
                ("startShapeId", &shape.keys.start_shape_id),
                ("endShapeId", &shape.keys.end_shape_id),
            ] {
                if let Some(end) =
                    end.as_ref().filter(|end| !end.is_empty() && self.find(end).is_none())
                {
                    fixes.add(Fix::of_field(
                        Action::Unresolved,
                        field,
                        format!("The shape {end:?} is not on this page."),
                    ));
                }
            }
            self.attach(id, shape.keys.waypoints.is_none(), shape.keys.label_position.is_none());
        }
        Ok(added)
    }

    fn add_one(
        &mut self,
        NewShape { kind, id, keys }: &NewShape,
    ) -> Result<(String, Fixes), Refusal> {
        let id = id.clone().unwrap_or_else(ids::shape);
        if id.len() > 256 || self.find(&id).is_some() {
            return Err(Refusal::invalid(format!(
                "the id {id:.256} already exists on this page, or has over 256 bytes."
            )));
        }
        let (mut shape, mut fixes) = (kind.blank(&id), Fixes::default());
        let keys = Patch { x2: keys.x2.or(keys.x), y2: keys.y2.or(keys.y), ..keys.clone() };
        dsl::apply(&mut shape, &keys.entries(), &mut fixes)?;
        self.insert(&id, shape, true);
        Ok((id, fixes))
    }

    /// Patches a shape, and makes its connectors follow. Returns the keys that applied.
    pub fn update(
        &mut self,
        id: &str,
        patch: &Patch,
        fixes: &mut Fixes,
    ) -> Result<Vec<String>, Refusal> {
        let old = self.get(id)?;
        let mut shape = old.clone();
        let changed = dsl::apply(&mut shape, &patch.entries(), fixes)?;
        if changed.is_empty() {
            let reasons = String::from_iter(fixes.iter().map(|fix| format!(" {}", fix.reason)));
            return Err(Refusal::invalid(format!(
                "the patch has nothing that applies to this shape.{reasons}"
            )));
        }
        for end in [&patch.start_shape_id, &patch.end_shape_id]
            .into_iter()
            .flatten()
            .filter(|it| !it.is_empty())
        {
            self.get(end)?;
        }
        let touches = |keys: &str| keys.split(' ').any(|key| changed.iter().any(|it| it == key));
        self.put(id, shape.clone());
        if shape["type"] == "connector" && touches(COURSE) {
            self.pin_anchors(id, [patch.start_anchor.is_some(), patch.end_anchor.is_some()]);
            self.attach(id, patch.waypoints.is_none(), patch.label_position.is_none());
        } else if touches("x y w h") {
            let place = |it: &Value| {
                Point::new(it["x"].as_f64().unwrap_or(0.0), it["y"].as_f64().unwrap_or(0.0))
            };
            let moved = self.with_members(vec![id.into()]);
            moved[1..].iter().for_each(|member| self.shift(member, place(&old).to(place(&shape))));
            self.follow(&HashSet::from_iter(moved), &HashSet::default());
        }
        Ok(changed)
    }

    /// Moves one shape, and nothing that belongs to it.
    pub(super) fn shift(&mut self, id: &str, way: Point) {
        fn move_keys(object: &mut Value, way: Point) {
            for (key, by) in [("x", way.x), ("y", way.y), ("x2", way.x), ("y2", way.y)] {
                if let Some(at) = object[key].as_f64() {
                    object[key] = (at + by).into();
                }
            }
            let waypoints = object.get_mut("waypoints").and_then(Value::as_array_mut);
            waypoints.into_iter().flatten().for_each(|point| move_keys(point, way));
        }
        if let Some(mut shape) = self.find(id) {
            move_keys(&mut shape, way);
            self.put(id, shape);
        }
    }

    /// Deletes shapes with their members and their connectors. Returns all their ids.
    pub fn delete(&mut self, ids: Vec<String>) -> Vec<String> {
        let mut deleted = self.with_members(ids);
        let mut gone = HashSet::from_iter(deleted.iter().cloned());
        deleted.extend(self.connectors_of(&gone).into_iter().filter(|id| gone.insert(id.clone())));
        let groups =
            self.shapes().iter().filter(|(_, it)| members(it).iter().any(|it| gone.contains(it)));
        let thinned = groups.map(|(id, it)| {
            (
                id.clone(),
                Value::from_iter(members(it).iter().filter(|it| !gone.contains(*it)).cloned()),
            )
        });
        for (group, rest) in Vec::from_iter(thinned) {
            self.set(&group, json!({ "childIds": rest }));
        }
        deleted.iter().for_each(|id| self.put(id, Value::Null));
        deleted
    }
}
