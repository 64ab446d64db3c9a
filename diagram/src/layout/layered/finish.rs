//! Stacks the rows, and draws the frames and routes.

use super::super::{CLEARANCE, Drawing, LINE_GAP, TITLE_INSET};
use super::columns::{Columns, Loop, size_of};
use super::rows::{Chain, DOWN, Kind, Port, Rows, UP};
use super::tracks::Tracks;
use crate::{Path, Point, Rect, Side};

/// From a row to the nearest track: room for an arrowhead and a rounded corner.
const STUB: f64 = 24.0;

/// A row's heights, and the tracks beneath it.
struct Band {
    centre: f64,
    first_track: f64,
    tracks: Tracks,
}

pub fn draw(rows: &Rows<'_>, columns: &Columns, is_sideways: bool) -> Drawing {
    let mut frames = vec![Rect::default(); rows.graph.groups.len()];
    let mut y = 0.0;
    let bands = Vec::from_iter((0..rows.rows.len()).map(|row| {
        let centre = stack(rows, row, columns, is_sideways, &mut y, &mut frames);
        let links = rows.links_below(row).into_iter().filter(|(_, link)| link.edge.is_some());
        let ends =
            links.map(|(upper, it)| (columns.x(upper, it.ports[0]), columns.x(it.to, it.ports[1])));
        let tracks = Tracks::new(&Vec::from_iter(ends));
        // A line can turn close to a row that holds nothing but lines and labels.
        let stub = |row: usize| {
            let is_node = |vertex: &usize| rows.vertices[*vertex].kind == Kind::Node;
            if rows.rows.get(row).is_some_and(|it| it.iter().any(is_node)) {
                STUB
            } else {
                LINE_GAP / 2.0
            }
        };
        let first_track = y + stub(row);
        y = first_track + tracks.count().saturating_sub(1) as f64 * LINE_GAP + stub(row + 1);
        Band { centre, first_track, tracks }
    }));

    let centre = |vertex: usize| {
        Point::new(columns.x(vertex, Port::Centre), bands[rows.vertices[vertex].row].centre)
    };
    let anchor = |node: usize, side| {
        centre(node).moved(Rect::around(Point::default(), size_of(rows, node)).anchor(side))
    };
    let anchor_at = |node, port, centre_side| match port {
        Port::Left => anchor(node, Side::Left),
        Port::Centre => anchor(node, centre_side),
        Port::Right => anchor(node, Side::Right),
    };
    let route = |Chain { vertices, ports }: &Chain| {
        let [upper, ref bends @ .., lower] = vertices[..] else { return Default::default() };
        let (start, end) =
            (anchor_at(upper, ports[0], Side::Bottom), anchor_at(lower, ports[1], Side::Top));
        let mut x = columns.x(upper, ports[0]);
        let mut points = vec![start, Point::new(x, start.y)];
        let stops = bends
            .iter()
            .map(|bend| columns.x(*bend, Port::Centre))
            .chain([columns.x(lower, ports[1])]);
        for (band, stop) in bands[rows.vertices[upper].row..].iter().zip(stops) {
            for (track, to) in band.tracks.turns(x, stop) {
                let y = band.first_track + track as f64 * LINE_GAP;
                points.extend([Point::new(x, y), Point::new(to, y)]);
                x = to;
            }
        }
        points.extend([Point::new(x, end.y), end]);
        if ports[0] != Port::Centre {
            points.reverse();
        }
        let label = bends.iter().find(|bend| rows.vertices[**bend].kind != Kind::Bend);
        (Path::orthogonal(points), label.map_or(start, |bend| centre(*bend)))
    };
    let mut routes = Vec::from_iter(rows.chains.iter().map(route));
    for (node, loops) in columns.loops.iter().enumerate() {
        for &Loop { edge, across, up } in loops {
            let at = |x, y: f64| centre(node).moved(Point::new(x, -y));
            let start = anchor(node, if across < 0.0 { Side::Left } else { Side::Right });
            let points =
                vec![start, at(across, 0.0), at(across, up), at(0.0, up), anchor(node, Side::Top)];
            routes[edge] = (Path(points), at(across, up / 2.0));
        }
    }
    Drawing { centres: (0..rows.graph.nodes.len()).map(centre).collect(), routes, frames }
}

/// Moves `y` past a row and the ends of the frames that begin or end with it. Returns its centre.
fn stack(
    rows: &Rows<'_>,
    row: usize,
    columns: &Columns,
    is_sideways: bool,
    y: &mut f64,
    frames: &mut [Rect],
) -> f64 {
    let groups = &rows.graph.groups;
    let (mut above, mut below) = (0.0_f64, 0.0_f64);
    // How far each frame reaches beyond the row, upwards and downwards. Inner ones close first.
    let mut margins = vec![[0.0_f64; 2]; groups.len() + 1];
    let mut ends = Vec::new();
    for &vertex in &rows.rows[row] {
        let own = &rows.vertices[vertex];
        let outer_loop = columns.loops.get(vertex).and_then(|loops| loops.last());
        below = below.max((size_of(rows, vertex).h / 2.0).ceil());
        above = above.max(below).max(outer_loop.map_or(0.0, |it| it.up));
        match own.kind {
            Kind::Border(group, Port::Left) => {
                frames[group].min_x = columns.x(vertex, Port::Centre)
            }
            Kind::Border(group, _) => {
                frames[group].max_x = columns.x(vertex, Port::Centre);
                let title = groups[group].title;
                for end in [UP, DOWN].into_iter().filter(|end| own.links[*end].is_empty()) {
                    let has_title = end == UP && !is_sideways;
                    margins[group][end] += CLEARANCE + if has_title { title.h + 4.0 } else { 0.0 };
                    let (margin, parent) =
                        (margins[group][end], groups[group].parent.unwrap_or(groups.len()));
                    margins[parent][end] = margins[parent][end].max(margin);
                    ends.push((group, end, margin));
                    if end == UP && is_sideways {
                        below = below
                            .max(((title.w + 2.0 * TITLE_INSET) / 2.0 - CLEARANCE).ceil() + 2.0);
                        above = above.max(below);
                    }
                }
            }
            _ => {}
        }
    }
    let widest = |end: usize| margins.iter().map(|it| it[end]).fold(0.0, f64::max);
    let centre = *y + widest(UP) + above;
    for (group, end, margin) in ends {
        if end == UP {
            frames[group].min_y = centre - above - margin;
        } else {
            frames[group].max_y = centre + below + margin;
        }
    }
    *y = centre + below + widest(DOWN);
    centre
}
