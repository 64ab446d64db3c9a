//! What holds of every layout, on seeded random graphs.

use fastrand::Rng;
use remora_diagram::layout::{Direction, Drawing, Edge, Graph, Group, Layout, Node, title_centre};
use remora_diagram::{Rect, Side, Size};

fn random_graph(random: &mut Rng, has_groups: bool) -> Graph {
    let count = random.usize(1..24);
    let size =
        |random: &mut Rng, w, h| Size { w: f64::from(random.u32(w)), h: f64::from(random.u32(h)) };
    let groups = Vec::from_iter(
        (0..if has_groups { random.usize(0..=count.min(4)) } else { 0 }).map(|at| Group {
            title: size(random, 20..260, 16..19),
            parent: random.choice(0..at).filter(|_| random.bool()),
        }),
    );
    let nodes = Vec::from_iter((0..count).map(|at| Node {
        size: size(random, 60..200, 40..90),
        group: if at < groups.len() {
            Some(at)
        } else {
            random.choice(0..groups.len()).filter(|_| random.bool())
        },
    }));
    let edges = Vec::from_iter((0..random.usize(0..2 * count)).map(|_| Edge {
        from: random.usize(..count),
        to: random.usize(..count),
        label: (random.u8(..4) == 0).then(|| size(random, 20..120, 16..40)),
    }));
    Graph { nodes, edges, groups }
}

fn check(graph: &Graph, drawing: &Drawing) -> Result<(), String> {
    let ensure = |holds: bool, fault: &str| if holds { Ok(()) } else { Err(fault.to_owned()) };
    let nodes = Vec::from_iter(
        graph.nodes.iter().zip(&drawing.centres).map(|(it, at)| Rect::around(*at, it.size)),
    );
    let frames = || graph.groups.iter().zip(&drawing.frames);
    let titles = frames().map(|(it, frame)| Rect::around(title_centre(*frame, it.title), it.title));
    let solids = Vec::from_iter(nodes.iter().copied().chain(titles));
    let routes = || graph.edges.iter().zip(&drawing.routes);
    let labels = routes().filter_map(|(edge, (_, at))| Some(Rect::around(*at, edge.label?)));
    let areas = Vec::from_iter(solids.iter().copied().chain(labels));
    for (at, area) in areas.iter().enumerate() {
        ensure(!areas[..at].iter().any(|it| it.overlaps(*area)), "two boxes or labels overlap")?;
    }
    for (group, frame) in drawing.frames.iter().enumerate() {
        ensure(frame.holds(solids[nodes.len() + group]), "a title is outside its frame")?;
        for (node, rect) in graph.nodes.iter().zip(&nodes) {
            let is_member = std::iter::successors(node.group, |it| graph.groups[*it].parent)
                .any(|it| it == group);
            ensure(
                if is_member { frame.holds(*rect) } else { !frame.overlaps(*rect) },
                "a node is on the wrong side of a frame",
            )?;
        }
    }
    let mut segments: Vec<(&Edge, Rect)> = Vec::new();
    for (edge, (path, label)) in routes() {
        for (node, end) in [edge.from, edge.to].into_iter().zip(path.ends()) {
            ensure(
                Side::ALL.iter().any(|side| nodes[node].anchor(*side).distance(end) < 0.01),
                "an end is on no anchor",
            )?;
        }
        let own = Vec::from_iter(path.0.windows(2).map(|it| Rect::between(it[0], it[1])));
        ensure(
            edge.label.is_none() || own.iter().any(|it| it.grown(0.01).holds((*label).into())),
            "a label is off its line",
        )?;
        for segment in own {
            ensure(segment.size().w.min(segment.size().h) < 0.01, "a line is slanted")?;
            ensure(
                !solids.iter().any(|it| it.grown(-0.01).overlaps(segment)),
                "a line passes through a box",
            )?;
            let mut unrelated =
                segments.iter().filter(|(it, _)| it.from != edge.from && it.to != edge.to);
            let runs_along = |other: &Rect| {
                let w = other.max_x.min(segment.max_x) - other.min_x.max(segment.min_x);
                let h = other.max_y.min(segment.max_y) - other.min_y.max(segment.min_y);
                w.max(h) > 0.01 && w.min(h) > -2.0
            };
            ensure(!unrelated.any(|(_, it)| runs_along(it)), "unrelated lines are shared")?;
            segments.push((edge, segment));
        }
    }
    Ok(())
}

#[test]
fn nothing_overlaps_and_only_related_edges_share_a_line() {
    let seeds = std::env::var("REMORA_SEEDS").ok().and_then(|it| it.parse().ok()).unwrap_or(500);
    let faults = Vec::from_iter((0..seeds).filter_map(|seed| {
        let layout = if seed % 5 == 0 { Layout::Grid } else { Layout::Layered };
        let direction =
            [Direction::Down, Direction::Right, Direction::Up, Direction::Left][seed as usize % 4];
        let graph = random_graph(&mut Rng::with_seed(seed), layout == Layout::Layered);
        check(&graph, &graph.draw(layout, direction))
            .err()
            .map(|fault| format!("seed {seed}: {fault}"))
    }));
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn a_tree_has_each_parent_centred_above_its_leaves() {
    let nodes = vec![Node { size: Size { w: 100.0, h: 40.0 }, group: None }; 3];
    let edges = [1, 2].map(|to| Edge { from: 0, to, label: None }).into();
    let centres =
        Graph { nodes, edges, groups: Vec::new() }.draw(Layout::Layered, Direction::Down).centres;

    assert_eq!(centres[0].x, centres[1].x.midpoint(centres[2].x));
    assert!(centres[1].x < centres[2].x && centres[0].y < centres[1].y);
}
