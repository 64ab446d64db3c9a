//! Parts of a graph that have nothing to do with each other are drawn apart, and set on shelves.

use pathfinding::undirected::connected_components::components;

use super::{Drawing, Edge, Graph, Group, Node};
use crate::Point;

const GAP: f64 = 48.0;
/// The width that shelves aim for, as a multiple of their height.
const ASPECT: f64 = 1.8;

/// The indices that a part's nodes, edges and groups have in the whole graph, ascending.
struct Part([Vec<usize>; 3]);

pub fn draw(graph: &Graph, draw_part: impl Fn(&Graph) -> Drawing) -> Drawing {
    let drawn = Vec::from_iter(parts(graph).into_iter().map(|part| {
        let own = part.of(graph);
        let drawing = draw_part(&own);
        (drawing.bounds(&own), drawing, part)
    }));
    let area: f64 = drawn.iter().map(|(it, ..)| (it.size().w + GAP) * (it.size().h + GAP)).sum();
    let width = drawn.iter().map(|(it, ..)| it.size().w).fold((area * ASPECT).sqrt(), f64::max);

    let mut whole = Drawing {
        centres: vec![Default::default(); graph.nodes.len()],
        routes: vec![Default::default(); graph.edges.len()],
        frames: vec![Default::default(); graph.groups.len()],
    };
    let (mut corner, mut next_shelf) = (Point::default(), 0.0_f64);
    for (bounds, mut drawing, Part([nodes, edges, groups])) in drawn {
        if corner.x + bounds.size().w > width {
            corner = Point::new(0.0, next_shelf);
        }
        drawing.move_by(bounds.top_left().to(corner));
        corner.x += bounds.size().w + GAP;
        next_shelf = next_shelf.max(corner.y + bounds.size().h + GAP);
        nodes.into_iter().zip(drawing.centres).for_each(|(at, it)| whole.centres[at] = it);
        edges.into_iter().zip(drawing.routes).for_each(|(at, it)| whole.routes[at] = it);
        groups.into_iter().zip(drawing.frames).for_each(|(at, it)| whole.frames[at] = it);
    }
    whole
}

fn parts(graph: &Graph) -> Vec<Part> {
    const NODE: usize = 0;
    const EDGE: usize = 1;
    const GROUP: usize = 2;

    let edges = graph.edges.iter().enumerate();
    let edges = edges.map(|(at, edge)| vec![(EDGE, at), (NODE, edge.from), (NODE, edge.to)]);
    let nodes = graph.nodes.iter().enumerate().map(|(at, node)| {
        graph.lineage(node.group).map(|group| (GROUP, group)).chain([(NODE, at)]).collect()
    });
    let mut parts =
        Vec::from_iter(components(&Vec::from_iter(edges.chain(nodes))).iter().map(|set| {
            let mut part = Part(Default::default());
            set.iter().for_each(|(kind, at)| part.0[*kind].push(*at));
            part.0.iter_mut().for_each(|indices| indices.sort_unstable());
            part
        }));
    parts.sort_by_key(|Part([nodes, edges, _])| (edges.is_empty(), nodes[0]));
    parts
}

impl Part {
    fn of(&self, graph: &Graph) -> Graph {
        let [nodes, edges, groups] = &self.0;
        let node = |whole| nodes.partition_point(|it| *it < whole);
        let group =
            |whole: Option<usize>| whole.map(|whole| groups.partition_point(|it| *it < whole));
        let own_node = |it: Node| Node { group: group(it.group), ..it };
        let own_edge = |it: Edge| Edge { from: node(it.from), to: node(it.to), ..it };
        let own_group = |it: Group| Group { parent: group(it.parent), ..it };
        Graph {
            nodes: nodes.iter().map(|at| own_node(graph.nodes[*at])).collect(),
            edges: edges.iter().map(|at| own_edge(graph.edges[*at])).collect(),
            groups: groups.iter().map(|at| own_group(graph.groups[*at])).collect(),
        }
    }
}
