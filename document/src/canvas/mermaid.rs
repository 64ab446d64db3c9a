//! Mermaid flowcharts as plans.

use merman_core::SemanticParser;
use merman_model::SemanticDiagramModel;
use merman_model::config::MermaidConfig;
use merman_model::families::flowchart::{
    FlowEdge, FlowEdgeMarker, FlowEdgeStroke, FlowEdgeVisibility, FlowNode, FlowchartModel,
};
use remora_diagram::layout::{Direction, MOST_EDGES};
use remora_protocol::Refusal;
use serde::Deserialize;
use serde_json::json;

use super::dsl::Style;
use super::{Plan, PlannedEdge, PlannedGroup, PlannedNode};
use crate::{Action, Fix, Fixes};

const LONGEST: usize = 200_000;
/// The parser recurses into subgraphs.
const STACK: usize = 256 << 20;

impl Plan {
    /// Reads a flowchart, and the direction that it states.
    pub fn from_mermaid(
        text: &str,
        fixes: &mut Fixes,
    ) -> Result<(Self, Option<Direction>), Refusal> {
        let refuse = |cause: String| Refusal::invalid(format!("mermaid: {cause}"));
        if text.len() > LONGEST {
            return Err(refuse("it may have at most 200,000 bytes.".into()));
        }
        let text = text.trim_start_matches('\u{feff}').trim();
        let text =
            text.strip_prefix("```mermaid").and_then(|it| it.strip_suffix("```")).unwrap_or(text);
        let limits = MermaidConfig::from_value(json!({ "maxEdges": MOST_EDGES }));
        let parser = SemanticParser::new().with_site_config(limits);
        let parsed = stacker::grow(STACK, || parser.parse_diagram_sync(text));
        let start = text
            .lines()
            .map(str::trim)
            .find(|it| !it.is_empty() && !it.starts_with("%%"))
            .unwrap_or_default();
        let chart = match parsed.map(|it| it.model) {
            Ok(SemanticDiagramModel::Flowchart(chart)) => chart,
            Err(error) if ["flowchart", "graph", "---"].iter().any(|it| start.starts_with(it)) => {
                let span = if let merman_core::Error::DiagramParse { diagnostic, .. } = &error {
                    diagnostic.span()
                } else {
                    None
                };
                let line = span
                    .and_then(|it| text.get(..it.start))
                    .map(|before| format!("line {}: ", before.matches('\n').count() + 1));
                let cause =
                    error.to_string().replace("maxEdges budget", &format!("{MOST_EDGES} allowed"));
                return Err(refuse(line.unwrap_or_default() + &cause));
            }
            _ => {
                return Err(refuse(format!(
                    "only flowcharts are supported, and this starts with \"{start:.40}\"."
                )));
            }
        };
        let mut reader = Reader { chart: &chart, fixes };
        let is_node = |node: &&FlowNode| chart.subgraphs.iter().all(|it| it.id != node.id);
        let nodes = chart.nodes.iter().filter(is_node).map(|it| reader.node(it)).collect();
        let edges = chart.edges.iter().filter_map(|it| reader.edge(it)).collect();
        let groups = chart.subgraphs.iter().enumerate().map(|(at, it)| {
            if it.has_explicit_dir {
                reader.lose("direction", "A subgraph has the direction of the whole diagram.");
            }
            let (classes, styles) = chart.effective_subgraph_css(at, it);
            let (label, style) = (Some(plain(&it.title)), reader.style(classes, styles));
            PlannedGroup {
                id: it.id.clone(),
                label,
                style,
                group: reader.group_of(&it.id),
                ..PlannedGroup::default()
            }
        });
        let direction = Direction::deserialize(json!(chart.direction)).ok();
        Ok((Self { nodes, edges, groups: groups.collect() }, direction))
    }
}

struct Reader<'a> {
    chart: &'a FlowchartModel,
    fixes: &'a mut Fixes,
}

impl Reader<'_> {
    fn lose(&mut self, what: &str, reason: impl Into<String>) {
        self.fixes
            .add(Fix { field: "mermaid".into(), ..Fix::new(Action::DroppedInvalid, what, reason) });
    }

    fn group_of(&self, id: &String) -> Option<String> {
        Some(
            self.chart
                .subgraphs
                .iter()
                .find(|it| it.nodes.contains(id))
                .map_or(String::new(), |it| it.id.clone()),
        )
    }

    fn node(&mut self, node: &FlowNode) -> PlannedNode {
        let (kind, icon) = match node.shape.as_deref().unwrap_or("rect") {
            "rect" | "square" | "squareRect" | "round" | "rounded" | "roundedRect"
            | "rectangle" | "process" => ("rectangle", None),
            "circle" | "circ" | "doublecircle" | "dbl-circ" | "ellipse" | "stadium" | "pill"
            | "terminal" => ("ellipse", None),
            "cylinder" | "cyl" | "database" | "db" => ("rectangle", Some("database")),
            "diamond" | "diam" | "decision" | "question" => ("rectangle", Some("diamond")),
            "doc" | "document" => ("rectangle", Some("file")),
            other => {
                self.lose(other, "This shape is drawn as a rectangle.");
                ("rectangle", None)
            }
        };
        if node.link.is_some() || node.img.is_some() || node.icon.is_some() {
            self.lose("node", "A node's link, image or Mermaid icon is left out.");
        }
        PlannedNode {
            id: node.id.clone(),
            label: Some(plain(node.label.as_ref().unwrap_or(&node.id))),
            kind: Some(kind.into()),
            icon_id: icon.map(|name| format!("builtin:{name}")),
            style: self.style(&[&["default".into()], &node.classes[..]].concat(), &node.styles),
            group: self.group_of(&node.id),
            ..PlannedNode::default()
        }
    }

    fn edge(&mut self, edge: &FlowEdge) -> Option<PlannedEdge> {
        if edge.visibility == FlowEdgeVisibility::Invisible {
            self.lose("~~~", "An invisible link is left out.");
            return None;
        }
        let [start_arrow_style, end_arrow_style] =
            [edge.start_marker, edge.end_marker].map(|marker| {
                Some(String::from(match marker {
                    FlowEdgeMarker::None => "none",
                    FlowEdgeMarker::Point => "triangle",
                    FlowEdgeMarker::Circle | FlowEdgeMarker::Cross => {
                        self.lose(
                            "edge",
                            "A circle or cross at the end of a link is drawn as a diamond.",
                        );
                        "diamond"
                    }
                }))
            });
        let own = match edge.stroke_kind {
            FlowEdgeStroke::Normal => None,
            FlowEdgeStroke::Dotted => Some("stroke-dasharray:1".into()),
            FlowEdgeStroke::Thick => Some("stroke-width:3".into()),
        };
        let defaults = self.chart.edge_defaults.iter().flat_map(|it| &it.style).chain(&own);
        let style =
            self.style(&edge.classes, &Vec::from_iter(defaults.chain(&edge.style).cloned()));
        let (from, to, label) = (
            edge.from.clone(),
            edge.to.clone(),
            Some(edge.label.as_deref().map(plain).unwrap_or_default()),
        );
        Some(PlannedEdge {
            from,
            to,
            label,
            style,
            start_arrow_style,
            end_arrow_style,
            ..PlannedEdge::default()
        })
    }

    fn style(&mut self, classes: &[String], own: &[String]) -> Option<Style> {
        let mut style = Style::default();
        let chart = self.chart;
        for declaration in
            classes.iter().filter_map(|it| chart.class_defs.get(it)).flatten().chain(own)
        {
            let (name, value) = declaration.split_once(':').unwrap_or((declaration, ""));
            let value = value.trim().trim_end_matches(';').to_owned();
            match name.trim() {
                "fill" => style.fill = Some(value),
                "stroke" => style.stroke = Some(value),
                "color" => style.label_color = Some(value),
                "stroke-width" => style.stroke_width = value.trim_end_matches("px").parse().ok(),
                "stroke-dasharray" => style.line_style = Some("dashed".into()),
                other => self.lose(other, "This style is left out."),
            }
        }
        Some(style)
    }
}

/// A label is HTML, of which line breaks and words are kept.
fn plain(label: &str) -> String {
    let html = scraper::Html::parse_fragment(&label.replace("\\n", "<br>"));
    let pieces = html.tree.root().descendants().map(|node| match node.value() {
        scraper::Node::Text(text) => &**text,
        scraper::Node::Element(element) if element.name() == "br" => "\n",
        _ => "",
    });
    String::from_iter(pieces).trim().into()
}
