//! A diagram as its author describes it: what there is, and nothing about where.

use foldhash::{HashMap, HashSet};
use remora_diagram::Arrow;
use remora_diagram::layout::{MOST_EDGES, MOST_GROUPS, MOST_NODES};
use remora_protocol::Refusal;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use strum::VariantNames;

use super::arrange::too_many;
use super::dsl::Style;

/// Nodes, edges and groups.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[schemars(description = "")]
pub struct Plan {
    /// The boxes. Start with the one that comes first.
    #[serde(default)]
    #[schemars(length(max = MOST_NODES))]
    pub nodes: Vec<PlannedNode>,
    /// The connectors.
    #[serde(default)]
    #[schemars(length(max = MOST_EDGES))]
    pub edges: Vec<PlannedEdge>,
    /// Needed only to give a group another label than its id, a style, or a group around it.
    #[serde(default)]
    #[schemars(length(max = MOST_GROUPS))]
    pub groups: Vec<PlannedGroup>,
}

/// A box.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(description = "")]
pub struct PlannedNode {
    /// Your name for it within this diagram.
    pub(super) id: String,
    /// The id, if left out.
    pub(super) label: Option<String>,
    #[schemars(extend("enum" = ["rectangle", "ellipse"]))]
    pub(super) kind: Option<String>,
    /// From list_icons.
    #[schemars(extend("x-keep-empty" = true))]
    pub(super) icon_id: Option<String>,
    pub(super) style: Option<Style>,
    /// Nodes with the same group get a titled frame around them.
    #[schemars(extend("x-keep-empty" = true))]
    pub(super) group: Option<String>,
    #[serde(flatten)]
    #[schemars(skip)]
    pub(super) unknown: Map<String, Value>,
}

/// A connector.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(description = "")]
pub struct PlannedEdge {
    /// A node or group of this diagram, or the id of a shape on the page.
    pub(super) from: String,
    pub(super) to: String,
    #[schemars(extend("x-keep-empty" = true))]
    pub(super) label: Option<String>,
    pub(super) style: Option<Style>,
    #[schemars(extend("enum" = Arrow::VARIANTS))]
    pub(super) start_arrow_style: Option<String>,
    #[schemars(extend("enum" = Arrow::VARIANTS))]
    pub(super) end_arrow_style: Option<String>,
    #[serde(flatten)]
    #[schemars(skip)]
    pub(super) unknown: Map<String, Value>,
}

/// A frame.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[schemars(description = "")]
pub struct PlannedGroup {
    pub(super) id: String,
    pub(super) label: Option<String>,
    pub(super) style: Option<Style>,
    /// The group that it is in.
    #[schemars(extend("x-keep-empty" = true))]
    pub(super) group: Option<String>,
    #[serde(flatten)]
    #[schemars(skip)]
    pub(super) unknown: Map<String, Value>,
}

impl Plan {
    /// Trims the names, adds the groups that are only mentioned, and refuses what cannot be drawn.
    pub fn settle(&mut self) -> Result<(), Refusal> {
        for (what, count, most) in
            [("nodes", self.nodes.len(), MOST_NODES), ("edges", self.edges.len(), MOST_EDGES)]
        {
            if count > most {
                return Err(too_many(what, count, most));
            }
        }
        let nodes = self.nodes.iter_mut().flat_map(|it| [Some(&mut it.id), it.group.as_mut()]);
        let groups = self.groups.iter_mut().flat_map(|it| [Some(&mut it.id), it.group.as_mut()]);
        let edges = self.edges.iter_mut().flat_map(|it| [&mut it.from, &mut it.to]);
        nodes.chain(groups).flatten().chain(edges).for_each(|name| *name = name.trim().into());
        check_ids("nodes", self.nodes.iter().map(|it| &it.id))?;
        check_ids("groups", self.groups.iter().map(|it| &it.id))?;

        let mut known = HashSet::from_iter(self.groups.iter().map(|it| it.id.clone()));
        let mentioned =
            self.nodes.iter().map(|it| &it.group).chain(self.groups.iter().map(|it| &it.group));
        let new = Vec::from_iter(
            mentioned.flatten().filter(|it| !it.is_empty() && known.insert((*it).clone())).cloned(),
        );
        self.groups
            .extend(new.into_iter().map(|id| PlannedGroup { id, ..PlannedGroup::default() }));
        if self.groups.len() > MOST_GROUPS {
            return Err(too_many("groups", self.groups.len(), MOST_GROUPS));
        }
        Ok(())
    }
}

fn check_ids<'a>(list: &str, ids: impl Iterator<Item = &'a String>) -> Result<(), Refusal> {
    let mut seen = HashMap::default();
    for (at, id) in ids.enumerate() {
        if !(1..=256).contains(&id.len()) {
            return Err(Refusal::invalid(format!("{list}[{at}].id must have 1 to 256 bytes.")));
        }
        if let Some(first) = seen.insert(id, at) {
            return Err(Refusal::invalid(format!(
                "{list}[{at}] has the id {id:?}, a duplicate of {list}[{first}]."
            )));
        }
    }
    Ok(())
}
