//! Laying out shapes that are on a page, along with the connectors between them.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use remora_diagram::layout::{
    self, Direction, Drawing, Graph, Layout, MOST_EDGES, MOST_GROUPS, MOST_NODES,
};
use remora_diagram::{Form, Path, Point, Rect, Routing, Shape, Size};
use remora_protocol::Refusal;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Sheet;

/// The least distance between an arrangement and what else is on the page.
const DISTANCE: f64 = 60.0;

/// How connectors are drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(description = "")]
#[expect(missing_docs)]
pub enum Wiring {
    #[default]
    Orthogonal,
    Straight,
}

/// How shapes are laid out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(description = "")]
pub struct Manner {
    /// Layered if there are edges or groups, and otherwise a grid.
    pub layout: Option<Layout>,
    /// Where edges point in a layered layout. Down unless you say otherwise.
    pub direction: Option<Direction>,
    /// Orthogonal connectors go around shapes, and are the default.
    pub routing: Option<Wiring>,
}

impl Manner {
    pub(super) fn layout_for(self, only_nodes: bool) -> Layout {
        self.layout.unwrap_or(if only_nodes { Layout::Grid } else { Layout::Layered })
    }
}

/// What is to be laid out, by shape id.
#[derive(Default)]
pub(super) struct Selection {
    /// In the order that the layout starts from.
    pub nodes: Vec<String>,
    /// Each frame's title, if it has one.
    pub frames: BTreeMap<String, Option<String>>,
    /// The frame that a node or another frame is in. They form no cycle.
    pub parents: HashMap<String, String>,
    /// Where the top left corner should be.
    pub origin: Option<Point>,
}

impl Selection {
    /// The frames around a shape, from the inside out.
    pub fn around(&self, id: &str) -> impl Iterator<Item = &String> + use<'_> {
        std::iter::successors(self.parents.get(id), |it| self.parents.get(*it))
    }
}

impl Sheet<'_, '_, '_> {
    /// Lays out these shapes, or else all that are not locked or loose words. A rectangle around
    /// others stays around them. Returns the layout, and how many shapes it placed.
    pub fn arrange(
        &mut self,
        ids: Option<&[String]>,
        manner: Manner,
    ) -> Result<(Layout, usize), Refusal> {
        ids.into_iter().flatten().try_for_each(|id| self.get(id).map(drop))?;
        let shapes = self.shapes();
        let wired = HashSet::from_iter(
            shapes.values().filter_map(Shape::line).flat_map(|it| it.attached()),
        );
        let is_note = |id: &String| matches!(shapes[id].form, Form::Text) && !wired.contains(&**id);
        let (notes, mut chosen): (Vec<_>, Vec<_>) = self.order().into_iter().partition(is_note);
        chosen.retain(|id| shapes[id].line().is_none() && shapes[id].is_visible);
        chosen.retain(|id| {
            ids.map_or_else(
                || self.find(id).is_some_and(|it| it["locked"] != true),
                |ids| ids.contains(id),
            )
        });
        if chosen.len() > MOST_NODES + MOST_GROUPS {
            return Err(too_many("shapes", chosen.len(), MOST_NODES));
        }

        let rects = Vec::from_iter(chosen.iter().map(|id| self.bounds(id)));
        let frame_of = |inner: Rect| {
            let around = chosen
                .iter()
                .zip(&rects)
                .filter(|(id, it)| matches!(shapes[*id].form, Form::Box) && it.holds(inner));
            around.min_by(|a, b| a.1.size().w.total_cmp(&b.1.size().w)).map(|(id, _)| id.clone())
        };
        let origin = Rect::enclosing(rects.iter().copied()).map(Rect::top_left);
        let mut selection = Selection { origin, ..Selection::default() };
        selection.parents.extend(
            chosen.iter().zip(&rects).filter_map(|(id, it)| Some((id.clone(), frame_of(*it)?))),
        );
        selection.frames.extend(selection.parents.values().map(|frame| (frame.clone(), None)));
        for note in notes {
            if let Some(title) =
                frame_of(shapes[&note].rect).and_then(|it| selection.frames.get_mut(&it))
            {
                title.get_or_insert(note);
            }
        }
        selection.nodes =
            chosen.iter().filter(|id| !selection.frames.contains_key(*id)).cloned().collect();
        Ok((self.place(&selection, manner, true)?, selection.nodes.len()))
    }

    /// With `rewires`, every connector between the nodes takes on the manner's routing.
    pub(super) fn place(
        &mut self,
        selection: &Selection,
        manner: Manner,
        rewires: bool,
    ) -> Result<Layout, Refusal> {
        let (graph, frames, connectors) = self.graph_of(selection);
        let counts = [
            ("nodes", graph.nodes.len(), MOST_NODES),
            ("edges", graph.edges.len(), MOST_EDGES),
            ("groups", frames.len(), MOST_GROUPS),
        ];
        if let Some((name, count, most)) = counts.into_iter().find(|(_, count, most)| count > most)
        {
            return Err(too_many(name, count, most));
        }
        let layout = manner.layout_for(graph.edges.is_empty() && frames.is_empty());
        if layout == Layout::Grid && !frames.is_empty() {
            return Err(Refusal::invalid("a grid cannot have groups; use the layered layout."));
        }
        let mut drawing = graph.draw(layout, manner.direction.unwrap_or_default());

        let titles = selection.frames.values().flatten();
        let all = selection.nodes.iter().chain(selection.frames.keys()).chain(titles).cloned();
        let moved = HashSet::from_iter(self.with_members(all.collect()));
        drawing.move_by(self.free_spot(drawing.bounds(&graph).size(), selection.origin, &moved));
        let Drawing { centres, routes, frames: rects } = drawing;
        for (id, centre) in selection.nodes.iter().zip(&centres) {
            let way = self.bounds(id).centre().to(*centre);
            self.with_members(vec![id.clone()]).iter().for_each(|id| self.shift(id, way));
        }
        for ((id, rect), group) in frames.iter().zip(rects).zip(&graph.groups) {
            let (Point { x, y }, Size { w, h }) = (rect.centre(), rect.size());
            self.set(id, json!({ "x": x, "y": y, "width": w, "height": h }));
            if let Some(title) = &selection.frames[*id] {
                self.set(title, json!(layout::title_centre(rect, group.title)));
            }
        }
        let mut done = HashSet::default();
        for ((id, (path, label)), edge) in connectors.into_iter().zip(routes).zip(&graph.edges) {
            let Some(id) = id else { continue };
            let routing = self.shapes()[&id].line().map(|line| line.routing);
            let wiring = if routing == Some(Routing::Orthogonal) {
                Wiring::Orthogonal
            } else {
                Wiring::Straight
            };
            // A straight loop could not be seen.
            let wiring = if edge.from == edge.to {
                Wiring::Orthogonal
            } else if rewires {
                manner.routing.unwrap_or_default()
            } else {
                wiring
            };
            let had_bends = routing != Some(Routing::Straight)
                || !self.shapes()[&id].line().is_some_and(|it| it.path.bends().is_empty());
            let has_bends = wiring == Wiring::Orthogonal;
            if has_bends || had_bends {
                self.set(&id, json!({ "routingMode": wiring }));
            }
            let sides = [(edge.from, 0), (edge.to, 1)].map(|(node, end)| {
                Some(Rect::around(centres[node], graph.nodes[node].size).side_at(path.ends()[end]))
            });
            let position = edge.label.map(|_| if has_bends { path.share_at(label) } else { 0.5 });
            let path = if has_bends { path } else { Path(path.ends().into()) };
            self.lay(&id, &path, has_bends || had_bends, sides, position);
            done.insert(id);
        }
        self.follow(&moved, &done);
        Ok(layout)
    }

    /// With the ids of its frames and its connectors. An edge with no id stands in for a connector
    /// that ends on a frame or within a group, so that it still draws its two ends together.
    fn graph_of<'a>(
        &self,
        selection: &'a Selection,
    ) -> (Graph, Vec<&'a String>, Vec<Option<String>>) {
        let (mut graph, mut frames, mut connectors) = (Graph::default(), Vec::new(), Vec::new());
        let mut nodes_of = HashMap::<String, Vec<usize>>::default();
        for (at, id) in selection.nodes.iter().enumerate() {
            let mut group = None;
            for frame in Vec::from_iter(selection.around(id)).into_iter().rev() {
                if !frames.contains(&frame) {
                    let title =
                        selection.frames[frame].as_ref().map(|it| self.shapes()[it].rect.size());
                    graph
                        .groups
                        .push(layout::Group { title: title.unwrap_or_default(), parent: group });
                    frames.push(frame);
                }
                group = frames.iter().position(|it| *it == frame);
                nodes_of.entry(frame.clone()).or_default().push(at);
            }
            graph.nodes.push(layout::Node { size: self.bounds(id).size(), group });
            self.with_members(vec![id.clone()])
                .into_iter()
                .for_each(|it| nodes_of.entry(it).or_default().push(at));
        }
        for id in self.order() {
            let shape = &self.shapes()[&id];
            let ends = shape.line().map(|line| Vec::from_iter(line.attached())).unwrap_or_default();
            let [start, end] = ends[..] else { continue };
            let (Some([.., from]), Some([to, ..])) =
                (nodes_of.get(start).map(|it| &it[..]), nodes_of.get(end).map(|it| &it[..]))
            else {
                continue;
            };
            let is_direct = selection.nodes[*from] == start && selection.nodes[*to] == end;
            if is_direct || from != to {
                graph.edges.push(layout::Edge {
                    from: *from,
                    to: *to,
                    label: shape.label().map(|(it, _)| it.size()),
                });
                connectors.push(is_direct.then_some(id));
            }
        }
        (graph, frames, connectors)
    }

    /// The first corner, from the preferred one down, at which `size` is clear of the shapes that stay.
    fn free_spot(&self, size: Size, preferred: Option<Point>, moved: &HashSet<String>) -> Point {
        let follows = |shape: &Shape| {
            shape.line().is_some_and(|it| it.attached().any(|it| moved.contains(it)))
        };
        let staying = self.shapes().iter().filter(|(id, it)| !moved.contains(*id) && !follows(it));
        let drawn = staying.filter(|(_, it)| it.is_solid() || it.line().is_some());
        let mut taken = Vec::from_iter(drawn.map(|(_, it)| it.extent()));
        taken.sort_by(|a, b| a.min_y.total_cmp(&b.min_y));
        let corner = preferred
            .or(Rect::enclosing(taken.iter().copied()).map(Rect::top_left))
            .unwrap_or_default();
        let mut corner = Point::new(corner.x.round(), corner.y.round());
        for rect in taken {
            let wanted = Rect::between(corner, corner.moved(Point::new(size.w, size.h)));
            if rect.grown(DISTANCE / 3.0).overlaps(wanted) {
                corner.y = (rect.max_y + DISTANCE).ceil();
            }
        }
        corner
    }
}

pub(super) fn too_many(what: &str, count: usize, most: usize) -> Refusal {
    Refusal::invalid(format!("that is {count} {what}, and one layout takes at most {most}."))
}
