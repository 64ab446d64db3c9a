//! Nodes in rows, with edges in the streets between them.
//!
//! An edge leaves at the bottom, follows the street beneath to the avenue left of its target, and
//! enters from there. Each source has its own lane in a street, and each target in an avenue.

use std::collections::BTreeMap;

use super::{CLEARANCE, Drawing, Edge, Graph, LINE_GAP};
use crate::{Path, Point, Rect, Side, Size};

/// The lanes of one street or avenue.
#[derive(Clone, Default)]
struct Road {
    /// The stretch that each user needs, in half cells, and how broad it is.
    needs: BTreeMap<usize, (usize, usize, f64)>,
    offsets: BTreeMap<usize, f64>,
    breadth: f64,
}

impl Road {
    fn need(&mut self, user: usize, a: usize, b: usize, breadth: f64) {
        let (from, to, broadest) = self.needs.entry(user).or_insert((a, a, breadth));
        (*from, *to, *broadest) = (a.min(b).min(*from), a.max(b).max(*to), broadest.max(breadth));
    }

    fn paint_lanes(&mut self) {
        let mut needs = Vec::from_iter(&self.needs);
        needs.sort_by_key(|(_, (from, ..))| *from);
        let mut lanes: Vec<(usize, f64, Vec<usize>)> = Vec::new();
        for (user, &(from, to, breadth)) in needs {
            match lanes.iter_mut().find(|(taken_to, ..)| *taken_to < from) {
                Some(lane) => *lane = (to, lane.1.max(breadth), [&lane.2[..], &[*user]].concat()),
                None => lanes.push((to, breadth, vec![*user])),
            }
        }
        let mut used = CLEARANCE;
        for (_, breadth, users) in lanes {
            self.offsets
                .extend(users.into_iter().map(|user| (user, (used + breadth / 2.0).round())));
            used += breadth.ceil();
        }
        self.breadth = used + CLEARANCE;
    }
}

pub fn draw(graph: &Graph) -> Drawing {
    let columns = (graph.nodes.len() as f64).sqrt().ceil().max(1.0) as usize;
    let cell_of = |node: usize| (node / columns, node % columns);
    let labels = graph.edges.iter().filter_map(|edge| edge.label);
    let sizes =
        graph.nodes.iter().map(|node| node.size).chain(labels.map(|it| Size { h: 0.0, ..it }));
    let cell = sizes.fold(Size::default(), |a, b| Size { w: a.w.max(b.w.ceil()), h: a.h.max(b.h) });
    // A label needs a lane of its own. Otherwise a source's edges share one.
    let user = |at: usize, edge: &Edge| edge.label.map_or(edge.from, |_| graph.nodes.len() + at);
    let is_beside =
        |it: &Edge| it.label.is_none() && it.to == it.from + 1 && !it.to.is_multiple_of(columns);
    let is_beneath = |it: &Edge| it.to == it.from + columns;

    let (mut streets, mut avenues) =
        (vec![Road::default(); columns], vec![Road::default(); columns]);
    for (at, edge) in graph.edges.iter().enumerate().filter(|(_, edge)| !is_beside(edge)) {
        let ((row, column), (to_row, to_column)) = (cell_of(edge.from), cell_of(edge.to));
        let breadth = edge.label.map_or(LINE_GAP, |label| label.h + 4.0);
        let turn = if is_beneath(edge) { 2 * column + 1 } else { 2 * to_column };
        streets[row].need(user(at, edge), 2 * column + 1, turn, breadth);
        if !is_beneath(edge) {
            avenues[to_column].need(edge.to, 2 * row + 1, 2 * to_row, LINE_GAP);
        }
    }
    streets.iter_mut().chain(&mut avenues).for_each(Road::paint_lanes);
    let starts =
        |roads: &[Road], length: f64| {
            Vec::from_iter(roads.iter().scan(0.0, |next, road| {
                Some(std::mem::replace(next, *next + road.breadth + length))
            }))
        };
    let (lefts, tops) = (starts(&avenues, cell.w), starts(&streets, cell.h));
    let centres = Vec::from_iter((0..graph.nodes.len()).map(cell_of).map(|(row, column)| {
        Point::new(lefts[column] + avenues[column].breadth + cell.w / 2.0, tops[row] + cell.h / 2.0)
    }));

    let anchor =
        |node: usize, side| Rect::around(centres[node], graph.nodes[node].size).anchor(side);
    let route = |(at, edge): (usize, &Edge)| {
        let (start, end) = (anchor(edge.from, Side::Bottom), anchor(edge.to, Side::Left));
        if is_beside(edge) {
            return (Path(vec![anchor(edge.from, Side::Right), end]), end);
        }
        let ((row, _), (_, column)) = (cell_of(edge.from), cell_of(edge.to));
        let turn = Point::new(start.x, tops[row] + cell.h + streets[row].offsets[&user(at, edge)]);
        if is_beneath(edge) {
            return (Path(vec![start, anchor(edge.to, Side::Top)]), turn);
        }
        let x = lefts[column] + avenues[column].offsets[&edge.to];
        let corner = Point::new(x, turn.y);
        let label = turn.towards(corner, turn.distance(corner).min(cell.w) / 2.0);
        (Path(vec![start, turn, corner, Point::new(x, end.y), end]), label)
    };
    let routes = graph.edges.iter().enumerate().map(route).collect();
    Drawing { centres, routes, frames: Vec::new() }
}
