//! Keeping connectors on their shapes.
//!
//! A side that the relay chose is noted in `autoAnchors`, and is chosen anew when shapes move. One
//! that anybody else chose stays.

use foldhash::HashSet;
use remora_diagram::{Path, Point, Routing, Shape, Side, route};
use serde_json::{Value, json};

use super::Sheet;

const ANCHOR_KEYS: [&str; 2] = ["startAnchor", "endAnchor"];

impl Sheet<'_, '_, '_> {
    /// The connectors that have an end on one of these shapes, from the top down.
    pub(super) fn connectors_of(&self, ids: &HashSet<String>) -> Vec<String> {
        let is_attached =
            |shape: &Shape| shape.line().is_some_and(|it| it.attached().any(|it| ids.contains(it)));
        let mut found = Vec::from_iter(self.shapes().iter().filter(|(_, it)| is_attached(it)));
        // Ids are random, and the order decides who gets the better route.
        found.sort_by_key(|(_, it)| {
            [it.rect.min_y, it.rect.min_x, it.rect.max_y, it.rect.max_x].map(|it| it as i64)
        });
        found.into_iter().map(|(id, _)| id.clone()).collect()
    }

    /// Routes the connectors of shapes that have moved, apart from those that are `done`.
    pub(super) fn follow(&mut self, moved: &HashSet<String>, done: &HashSet<String>) {
        let mut connectors = self.connectors_of(moved);
        connectors.retain(|id| !done.contains(id) && !moved.contains(id));
        connectors.iter().for_each(|id| self.attach(id, true, true));
    }

    /// Makes these ends' anchors the caller's choice.
    pub(super) fn pin_anchors(&mut self, id: &str, ends: [bool; 2]) {
        let Some(chosen) = self.find(id).and_then(|it| it.get("autoAnchors").cloned()) else {
            return;
        };
        let kept = [0, 1].map(|end| if ends[end] { Value::Null } else { chosen[end].clone() });
        self.set(id, json!({ "autoAnchors": kept }));
    }

    /// Puts a connector's ends on its shapes, and finds it new waypoints and a place for its label if
    /// it may.
    pub(super) fn attach(&mut self, id: &str, may_route: bool, may_move_label: bool) {
        let Some(stored) = self.find(id) else { return };
        let own = Shape::of(&stored);
        let Some(line) = own.line() else { return };
        let is_routed = may_route && line.routing == Routing::Orthogonal;
        let shapes = line
            .ends
            .each_ref()
            .map(|end| end.shape.as_ref().and_then(|id| self.find(id)).map(|it| Shape::of(&it)));
        let is_auto = [0, 1].map(|end| {
            let anchor = &stored[ANCHOR_KEYS[end]];
            shapes[end].is_some() && (anchor == "center" || *anchor == stored["autoAnchors"][end])
        });
        let pinned = [0, 1].map(|end| line.ends[end].side.filter(|_| !is_auto[end]));
        let rects = [0, 1]
            .map(|end| shapes[end].as_ref().map_or(line.path.ends()[end].into(), Shape::bounds));

        let mut path = line.path.clone();
        if is_routed {
            let is_loop = shapes[0].is_some() && line.ends[0].shape == line.ends[1].shape;
            let sides = |end: usize| match pinned[end] {
                Some(side) if shapes[end].is_some() => vec![side],
                _ if is_loop => vec![[Side::Right, Side::Top][end]],
                _ => Side::ALL.into(),
            };
            path = route::orthogonal(
                self.shapes(),
                id,
                line,
                &[0, 1].map(|end| (rects[end], sides(end))),
            );
        } else {
            let aims = [0, 1]
                .map(|end| pinned[end].map_or(rects[end].centre(), |side| rects[end].anchor(side)));
            let bends = [line.path.bends().first(), line.path.bends().last()];
            for (end, at) in [(0, 0), (1, path.0.len() - 1)] {
                let Some(shape) = &shapes[end] else { continue };
                let next = bends[end].copied().unwrap_or(aims[1 - end]);
                path.0[at] = match pinned[end] {
                    Some(_) => aims[end],
                    None if stored[ANCHOR_KEYS[end]] == "center" => shape.edge_towards(next),
                    None => rects[end].anchor(rects[end].side_at(next)),
                };
            }
        }
        let label = own.label().filter(|_| is_routed && may_move_label);
        let position =
            label.map(|(rect, _)| route::label_position(self.shapes(), id, &path, rect.size()));
        let chosen = [0, 1].map(|end| {
            let is_on_side = is_auto[end] && (is_routed || stored[ANCHOR_KEYS[end]] != "center");
            is_on_side.then(|| rects[end].side_at(path.ends()[end]))
        });
        self.lay(id, &path, is_routed, chosen, position);
    }

    /// Stores a connector's course, with the sides that the relay has chosen for it.
    pub(super) fn lay(
        &mut self,
        id: &str,
        path: &Path,
        has_bends: bool,
        chosen: [Option<Side>; 2],
        label: Option<f64>,
    ) {
        let [Point { x, y }, end] = path.ends();
        let mut keys = json!({ "x": x, "y": y, "x2": end.x, "y2": end.y });
        if has_bends {
            keys["waypoints"] = json!(path.bends());
        }
        let names = chosen.map(|side| side.map(<&str>::from));
        for (key, name) in ANCHOR_KEYS.into_iter().zip(names).filter(|(_, name)| name.is_some()) {
            (keys[key], keys["autoAnchors"]) = (json!(name), json!(names));
        }
        if let Some(position) = label {
            keys["labelPosition"] = position.into();
        }
        self.set(id, keys);
    }
}
