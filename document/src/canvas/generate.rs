//! Makes a diagram from a plan, or brings one up to date.
//!
//! Each shape's key `diagram` says which part of which diagram it is, and what its author last gave
//! for it. Only what the author gives differently is set again, so a person's changes stay.

use foldhash::{HashMap, HashSet};
use remora_diagram::layout::Layout;
use remora_diagram::{Point, Rect, Shape};
use remora_protocol::Refusal;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::arrange::{Manner, Selection, Wiring};
use super::dsl::{self, Kind, Patch};
use super::{Plan, PlannedEdge, PlannedGroup, PlannedNode, Sheet};
use crate::{Action, Fix, Fixes, ids, json};

/// What `generate_diagram` answers.
#[derive(Default, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Generated {
    diagram_id: String,
    nodes: Map<String, Value>,
    edges: Vec<String>,
    #[serde(skip_serializing_if = "Map::is_empty")]
    groups: Map<String, Value>,
    layout: Option<Layout>,
    routing: Wiring,
    /// Parts of the diagram that the plan does not mention.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    kept: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    deleted: Vec<String>,
    #[serde(skip_serializing_if = "Fixes::is_empty")]
    fixes: Fixes,
}

struct Builder<'a, 's, 'e, 'doc> {
    sheet: &'a mut Sheet<'s, 'e, 'doc>,
    result: Generated,
    manner: Manner,
    /// Shape ids by the name of their part, such as `node:api`.
    parts: HashMap<String, String>,
    mentioned: HashSet<String>,
    needs_layout: bool,
}

impl Sheet<'_, '_, '_> {
    /// With `prunes`, parts that a settled `plan` does not mention are deleted. `fixes` are those
    /// made so far.
    pub fn generate(
        &mut self,
        id: &str,
        plan: &Plan,
        manner: Manner,
        prunes: bool,
        fixes: Fixes,
    ) -> Result<Generated, Refusal> {
        let own = self.shapes().iter().filter_map(|(shape, it)| {
            Some((it.part.as_ref().filter(|it| it.diagram == id)?, shape))
        });
        let parts = HashMap::from_iter(own.map(|(part, shape)| (part.name.clone(), shape.clone())));
        if plan.nodes.is_empty() && (parts.is_empty() || prunes) {
            return Err(Refusal::invalid("give at least one node in nodes, or mermaid."));
        }
        let origin = Rect::enclosing(parts.values().map(|it| self.shapes()[it].extent()))
            .map(Rect::top_left);
        let stored = parts
            .values()
            .filter_map(|it| Manner::deserialize(&self.find(it)?["diagram"]["manner"]).ok())
            .next();
        let old = stored.unwrap_or_default();
        let manner = Manner {
            layout: manner.layout.or(old.layout),
            direction: manner.direction.or(old.direction),
            routing: manner.routing.or(old.routing),
        };
        let result = Generated {
            diagram_id: id.into(),
            routing: manner.routing.unwrap_or_default(),
            fixes,
            ..Generated::default()
        };
        let mut builder = Builder {
            sheet: self,
            result,
            manner,
            parts,
            mentioned: HashSet::default(),
            needs_layout: manner != old,
        };
        builder.build(plan, prunes)?;
        builder.finish(origin, manner.routing != old.routing)
    }
}

impl Builder<'_, '_, '_, '_> {
    fn build(&mut self, plan: &Plan, prunes: bool) -> Result<(), Refusal> {
        let blame =
            |list: &'static str, at| move |it: Refusal| it.within(format_args!("{list}[{at}]"));
        for (at, group) in plan.groups.iter().enumerate() {
            self.group(group).map_err(blame("groups", at))?;
        }
        for (at, node) in plan.nodes.iter().enumerate() {
            self.node(node).map_err(blame("nodes", at))?;
        }
        if prunes {
            self.prune(|name| !name.starts_with("edge:"));
        }
        let mut twins = HashMap::default();
        for (at, edge) in plan.edges.iter().enumerate() {
            let nth = twins.entry((&edge.from, &edge.to)).and_modify(|it| *it += 1).or_insert(0);
            self.edge(edge, *nth).map_err(blame("edges", at))?;
        }
        if prunes {
            self.prune(|_| true);
        }
        Ok(())
    }

    fn prune(&mut self, among: impl Fn(&str) -> bool) {
        let unmentioned =
            self.parts.iter().filter(|(name, _)| among(name) && !self.mentioned.contains(*name));
        self.delete(unmentioned.map(|(_, id)| id.clone()).collect());
    }

    fn delete(&mut self, mut ids: Vec<String>) {
        if !ids.is_empty() {
            ids.sort();
            self.result.deleted.extend(self.sheet.delete(ids));
            self.parts.retain(|_, id| self.sheet.shapes().contains_key(id));
            self.needs_layout = true;
        }
    }

    fn group(
        &mut self,
        PlannedGroup { id, label, style, group, unknown }: &PlannedGroup,
    ) -> Result<(), Refusal> {
        let look = json!({ "fill": "#64748b12", "stroke": "#b4bfcd", "strokeWidth": 1, "cornerRadius": 12 });
        let patch = Patch { style: style.clone(), unknown: unknown.clone(), ..Patch::default() };
        let frame = self.put(format!("group:{id}"), Some(Kind::Rectangle), look, &patch, group)?;
        let look = json!({ "text": id, "fontSize": 13, "fill": "#55637a" });
        self.put(
            format!("title:{id}"),
            Some(Kind::Text),
            look,
            &Patch { text: label.clone(), ..Patch::default() },
            &None,
        )?;
        self.result.groups.insert(id.clone(), frame.into());
        Ok(())
    }

    fn node(
        &mut self,
        PlannedNode { id, label, kind, icon_id, style, group, unknown }: &PlannedNode,
    ) -> Result<(), Refusal> {
        if kind.as_deref().is_some_and(|kind| !matches!(kind, "rectangle" | "ellipse")) {
            self.result.fixes.add(Fix::of_field(
                Action::DroppedInvalid,
                "kind",
                "A node is a rectangle or an ellipse.",
            ));
        }
        let kind = kind
            .as_ref()
            .map(|kind| if kind == "ellipse" { Kind::Ellipse } else { Kind::Rectangle });
        let look = json!({ "label": id, "fill": "#eef4fc", "strokeWidth": 1.5, "cornerRadius": 8, "labelColor": "auto" });
        let patch = Patch {
            text: label.clone(),
            icon_id: icon_id.clone(),
            style: style.clone(),
            unknown: unknown.clone(),
            ..Patch::default()
        };
        let shape = self.put(format!("node:{id}"), kind, look, &patch, group)?;
        self.result.nodes.insert(id.clone(), shape.into());
        Ok(())
    }

    fn edge(&mut self, edge: &PlannedEdge, nth: usize) -> Result<(), Refusal> {
        let end = |name: &String| {
            let part =
                ["node", "group"].iter().find_map(|kind| self.parts.get(&format!("{kind}:{name}")));
            let unknown = || {
                Refusal::invalid(format!(
                    "{name:?} is not a node of this diagram, nor a shape on the page."
                ))
            };
            part.or(Some(name).filter(|id| self.sheet.shapes().contains_key(*id)))
                .cloned()
                .ok_or_else(unknown)
        };
        let patch = Patch {
            start_shape_id: Some(end(&edge.from)?),
            end_shape_id: Some(end(&edge.to)?),
            text: edge.label.clone(),
            style: edge.style.clone(),
            start_arrow_style: edge.start_arrow_style.clone(),
            end_arrow_style: edge.end_arrow_style.clone(),
            unknown: edge.unknown.clone(),
            ..Patch::default()
        };
        let mut look = json!({ "strokeWidth": 1.5, "labelFontSize": 12 });
        if self.result.routing == Wiring::Orthogonal {
            look["routingMode"] = json!(Wiring::Orthogonal);
        }
        let name = format!("edge:{}", json!([edge.from, edge.to, nth]));
        let id = self.put(name, Some(Kind::Connector), look, &patch, &None)?;
        self.result.edges.push(id);
        Ok(())
    }

    /// Makes a part, with `look` for its defaults, or sets on it what is given anew.
    fn put(
        &mut self,
        name: String,
        kind: Option<Kind>,
        look: Value,
        patch: &Patch,
        group: &Option<String>,
    ) -> Result<String, Refusal> {
        let id = self.parts.entry(name.clone()).or_insert_with(ids::shape).clone();
        let old = self.sheet.find(&id);
        let mut shape = old.clone().unwrap_or_else(|| {
            let mut shape = kind.unwrap_or(Kind::Rectangle).blank(&id);
            json::merge(&mut shape, look);
            shape
        });
        let mut given = shape["diagram"]["given"].as_object().cloned().unwrap_or_default();
        let mut is_news = |key: &str, value: Value| {
            given.insert(key.into(), value.clone()).is_none_or(|old| !json::is_same(&old, &value))
        };
        let changes_kind =
            kind.is_some_and(|kind| is_news("kind", json!(kind)) && shape["type"] != json!(kind));
        let changes_group = group.as_ref().is_some_and(|group| is_news("group", json!(group)));
        let mut entries = patch.entries();
        entries.retain(|key, value| is_news(key, value.clone()));
        if changes_kind {
            shape["type"] = json!(kind);
        }
        let applied = dsl::apply(&mut shape, &entries, &mut self.result.fixes)?;
        entries
            .keys()
            .filter(|key| !applied.contains(key))
            .for_each(|key| _ = given.shift_remove(key));

        let changes_content =
            applied.iter().any(|key| !key.starts_with("style.") && !key.ends_with("ArrowStyle"));
        let (geometry, is_new) = (Shape::of(&shape), old.is_none());
        let is_resized = is_new || changes_kind || (changes_content && geometry.clips_label());
        if is_resized {
            let size = geometry.fitting_size();
            let entries =
                Map::from_iter([("w".into(), size.w.into()), ("h".into(), size.h.into())]);
            dsl::apply(&mut shape, &entries, &mut self.result.fixes)?;
        }
        self.needs_layout |=
            is_resized || changes_group || (changes_content && geometry.line().is_some());
        let manner = shape["diagram"]["manner"].take();
        shape["diagram"] =
            json!({ "id": self.result.diagram_id, "part": name, "shape": id, "given": given });
        if !manner.is_null() {
            shape["diagram"]["manner"] = manner;
        }
        if is_new {
            self.sheet.insert(&id, shape, !name.starts_with("group:"));
        } else {
            self.sheet.put(&id, shape);
        }
        self.mentioned.insert(name);
        Ok(id)
    }

    fn finish(mut self, origin: Option<Point>, rewires: bool) -> Result<Generated, Refusal> {
        let selection = Selection { origin, ..self.select()? };
        let unmentioned = self
            .parts
            .iter()
            .filter(|(name, _)| !self.mentioned.contains(*name) && !name.starts_with("title:"));
        self.result.kept = unmentioned.map(|(_, id)| id.clone()).collect();
        self.result.kept.sort();
        self.result.layout =
            Some(self.manner.layout_for(self.parts.len() == selection.nodes.len()));
        if self.needs_layout {
            self.sheet.place(
                &selection,
                Manner { layout: self.result.layout, ..self.manner },
                rewires,
            )?;
        }
        Ok(self.result)
    }

    /// The diagram's nodes and frames. A frame with no node in it is deleted.
    fn select(&mut self) -> Result<Selection, Refusal> {
        let mut selection = Selection::default();
        for id in self.sheet.with_members(self.sheet.order()) {
            let part = self.sheet.shapes()[&id]
                .part
                .as_ref()
                .filter(|it| self.parts.get(&it.name) == Some(&id));
            let Some(("node" | "group", name)) = part.and_then(|it| it.name.split_once(':')) else {
                continue;
            };
            let mut tag = self.sheet.get(&id)?["diagram"].take();
            let frame = tag["given"]["group"]
                .as_str()
                .and_then(|it| self.parts.get(&format!("group:{it}")));
            selection.parents.extend(frame.map(|frame| (id.clone(), frame.clone())));
            if self.parts.get(&format!("node:{name}")) == Some(&id) {
                selection.nodes.push(id.clone());
            } else {
                selection
                    .frames
                    .insert(id.clone(), self.parts.get(&format!("title:{name}")).cloned());
            }
            if self.manner != Manner::default() {
                tag["manner"] = json!(self.manner);
                self.sheet.set(&id, json!({ "diagram": tag }));
            }
        }
        let is_in_itself =
            |id: &&String| selection.around(id).take(selection.frames.len()).any(|it| it == *id);
        if let Some(part) = selection
            .frames
            .keys()
            .find(is_in_itself)
            .and_then(|id| self.sheet.shapes()[id].part.as_ref())
        {
            return Err(Refusal::invalid(format!(
                "the {} is inside itself.",
                part.name.replacen(':', " ", 1)
            )));
        }
        let used =
            HashSet::from_iter(selection.nodes.iter().flat_map(|id| selection.around(id)).cloned());
        let empty =
            Vec::from_iter(selection.frames.extract_if(.., |frame, _| !used.contains(frame)));
        for (frame, title) in empty {
            let named = self
                .result
                .groups
                .iter()
                .find(|(_, id)| **id == frame)
                .map(|(name, _)| name.clone());
            if let Some(name) = named {
                self.result.groups.shift_remove(&name);
                self.result.fixes.add(Fix::of_field(
                    Action::Dropped,
                    "groups",
                    format!("The group {name:?} has no node."),
                ));
            }
            self.delete([frame].into_iter().chain(title).collect());
        }
        Ok(selection)
    }
}
