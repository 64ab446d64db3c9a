//! Where each vertex goes across its row: in order and apart, with edges as straight as can be.

use super::super::{CLEARANCE, LINE_GAP, NODE_GAP, TITLE_INSET};
use super::rows::{DOWN, Kind, Link, Port, Rows, UP};
use super::simplex::Problem;
use crate::Size;

/// What a unit of sideways run costs, by how many of a link's ends are bends.
const STRAIGHTNESS: [i64; 3] = [32, 48, 128];
/// A step sideways that is shorter than this looks like a slip.
const SLIP: i64 = 16;
/// With more vertices than this, runs of bends are made straight beforehand, and are one variable.
const MANY: usize = 800;
/// In rows. Longer straight runs would push each other apart.
const LONGEST_RUN: usize = 5;

/// A loop, seen from the centre of its node.
#[derive(Clone, Copy)]
pub struct Loop {
    pub edge: usize,
    /// How far to the side it goes, which is negative on the left.
    pub across: f64,
    /// How far up it goes.
    pub up: f64,
}

pub struct Columns {
    /// Each node's loops, from the inside out.
    pub loops: Vec<Vec<Loop>>,
    /// From each vertex's centre to its outline or its loops, on the left and on the right.
    reaches: Vec<[f64; 2]>,
    /// The variable of each vertex's three ports. A side that is not used has that of the centre.
    variables: Vec<[usize; 3]>,
    xs: Vec<i64>,
}

pub fn size_of(rows: &Rows<'_>, vertex: usize) -> Size {
    match rows.vertices[vertex].kind {
        Kind::Node => rows.graph.nodes[vertex].size,
        Kind::Label(edge) => rows.graph.edges[edge].label.unwrap_or_default(),
        Kind::Bend | Kind::Border(..) => Size::default(),
    }
}

/// The first variables are the borders: those of each group, and then the two walls.
fn border(group: usize, side: Port) -> usize {
    2 * group + usize::from(side == Port::Right)
}

impl Columns {
    pub fn new(rows: &Rows<'_>, is_sideways: bool) -> Self {
        let half = |vertex| [(size_of(rows, vertex).w / 2.0).ceil(); 2];
        let (reaches, loops) = (
            (0..rows.vertices.len()).map(half).collect(),
            vec![Vec::new(); rows.graph.nodes.len()],
        );
        let mut columns =
            Self { loops, reaches, variables: vec![[0; 3]; rows.vertices.len()], xs: Vec::new() };
        columns.add_loops(rows);
        let mut problem = Problem::new(columns.name_variables(rows));

        let groups = &rows.graph.groups;
        let [left_wall, right_wall] =
            [Port::Left, Port::Right].map(|side| border(groups.len(), side));
        problem.pull(left_wall, right_wall, 0, 4 * (1 + rows.graph.edges.len() as i64));
        for (at, group) in groups.iter().enumerate() {
            let title = if is_sideways { 0.0 } else { group.title.w + 2.0 * TITLE_INSET + 4.0 };
            problem.require(border(at, Port::Left), border(at, Port::Right), title.ceil() as i64);
            problem.pull(border(at, Port::Left), border(at, Port::Right), 0, 64);
        }
        rows.rows.iter().for_each(|row| columns.keep_apart(rows, row, is_sideways, &mut problem));
        let links = rows
            .rows
            .iter()
            .flatten()
            .flat_map(|lower| rows.vertices[*lower].links[UP].iter().map(|it| (*lower, *it)));
        let ends = |(lower, link): (usize, Link)| {
            [columns.variable(link.to, link.ports[1]), columns.variable(lower, link.ports[0])]
        };
        let links = Vec::from_iter(
            links.map(|it| (ends(it), weight(rows, it))).filter(|([a, b], _)| a != b),
        );
        links.iter().for_each(|([a, b], weight)| problem.align(*a, *b, *weight));

        let xs = problem.solve_centred(left_wall);
        let slips = links
            .iter()
            .filter(|([a, b], _)| (xs[*a] - xs[*b]).abs() < SLIP && rows.vertices.len() <= MANY);
        slips.for_each(|([a, b], weight)| problem.align(*a, *b, 3 * weight));
        columns.xs = problem.solve_centred(left_wall);
        columns
    }

    pub fn x(&self, vertex: usize, port: Port) -> f64 {
        self.xs[self.variable(vertex, port)] as f64
    }

    fn variable(&self, vertex: usize, port: Port) -> usize {
        self.variables[vertex][port as usize - 1]
    }

    fn add_loops(&mut self, rows: &Rows<'_>) {
        for (at, edge) in rows.graph.edges.iter().enumerate().filter(|(_, it)| it.from == it.to) {
            let (node, label) = (edge.from, edge.label.unwrap_or_default());
            let traffic = |side| {
                2 * u8::from(rows.uses(node, side, DOWN)) + u8::from(rows.uses(node, side, UP))
            };
            let is_right = traffic(Port::Right) <= traffic(Port::Left);
            let reach = &mut self.reaches[node][usize::from(is_right)];
            let across = *reach + CLEARANCE.max((label.w / 2.0).ceil() + 8.0);
            *reach = across + (label.w / 2.0).ceil();
            let inner =
                self.loops[node].last().map_or(size_of(rows, node).h / 2.0 + 8.0, |it| it.up);
            let up = (inner + LINE_GAP).max(label.h + LINE_GAP).ceil();
            self.loops[node].push(Loop {
                edge: at,
                across: if is_right { across } else { -across },
                up,
            });
        }
    }

    /// Returns how many there are.
    fn name_variables(&mut self, rows: &Rows<'_>) -> usize {
        let mut fresh = border(rows.graph.groups.len(), Port::Right) + 1..;
        for (at, row) in rows.rows.iter().enumerate() {
            let joined = if rows.vertices.len() > MANY && at % LONGEST_RUN > 0 {
                straight_links(rows, at)
            } else {
                Vec::new()
            };
            for &vertex in row {
                let above = joined.binary_search_by_key(&rows.places[vertex], |(place, _)| *place);
                let centre = match (rows.vertices[vertex].kind, above) {
                    (Kind::Border(group, side), _) => border(group, side),
                    (_, Ok(at)) => self.variable(joined[at].1, Port::Centre),
                    _ => fresh.next().unwrap_or_default(),
                };
                let is_used = |side| {
                    side != Port::Centre
                        && (rows.uses(vertex, side, UP) || rows.uses(vertex, side, DOWN))
                };
                let variable =
                    |side| if is_used(side) { fresh.next().unwrap_or_default() } else { centre };
                self.variables[vertex] = [Port::Left, Port::Centre, Port::Right].map(variable);
            }
        }
        fresh.start
    }

    fn keep_apart(&self, rows: &Rows<'_>, row: &[usize], is_sideways: bool, problem: &mut Problem) {
        let groups = &rows.graph.groups;
        let (mut previous, mut reach, mut kind) =
            (border(groups.len(), Port::Left), 0.0, Kind::Bend);
        // The titles that the next line from above must stay clear of.
        let mut titles = Vec::new();
        for &vertex in row {
            let (own, centre) = (&rows.vertices[vertex], self.variable(vertex, Port::Centre));
            for port in [Port::Left, Port::Centre, Port::Right] {
                let (variable, (next_kind, [left, right])) = match self.variable(vertex, port) {
                    _ if port == Port::Centre => (centre, (own.kind, self.reaches[vertex])),
                    side if side != centre => (side, (Kind::Bend, [0.0; 2])),
                    _ => continue,
                };
                let gap = match (kind, next_kind) {
                    (Kind::Border(group, Port::Left), _) if is_sideways => {
                        CLEARANCE + groups[group].title.h + 4.0
                    }
                    (Kind::Node, Kind::Node) => NODE_GAP,
                    (Kind::Bend | Kind::Label(_), Kind::Bend | Kind::Label(_)) => LINE_GAP,
                    _ => CLEARANCE,
                };
                problem.require(previous, variable, (reach + gap + left).ceil() as i64);
                (previous, reach, kind) = (variable, right, next_kind);
                if port != Port::Centre {
                    problem.align(centre, variable, 4);
                }
                if own.links[UP].iter().any(|link| link.edge.is_some() && link.ports[0] == port) {
                    titles
                        .drain(..)
                        .for_each(|(border, width)| problem.require(border, variable, width));
                }
            }
            if let (Kind::Border(group, Port::Left), true) =
                (own.kind, own.links[UP].is_empty() && !is_sideways)
            {
                titles.push((centre, (groups[group].title.w + 2.0 * TITLE_INSET).ceil() as i64));
            }
        }
        problem.require(previous, border(groups.len(), Port::Right), reach.ceil() as i64);
    }
}

fn weight(rows: &Rows<'_>, (lower, link): (usize, Link)) -> i64 {
    let [above, below] = [link.to, lower].map(|it| &rows.vertices[it]);
    let bends = [above, below].iter().filter(|it| it.kind != Kind::Node).count();
    let lone_ends =
        [&above.links[DOWN], &below.links[UP]].iter().filter(|it| it.len() == 1).count();
    // Unequal rows make a chain take its whole step at once, and not as a staircase.
    STRAIGHTNESS[bends] + 8 * lone_ends as i64 + (below.row % 7) as i64
}

/// The most links between bends that can all be straight, as places in `row` and vertices above.
fn straight_links(rows: &Rows<'_>, row: usize) -> Vec<(usize, usize)> {
    let is_bend = |vertex: usize| matches!(rows.vertices[vertex].kind, Kind::Bend | Kind::Label(_));
    let links = rows
        .links_below(row - 1)
        .into_iter()
        .map(|(upper, link)| (rows.places[link.to], upper, link));
    let (borders, edges): (Vec<_>, Vec<_>) = links.partition(|(.., link)| link.edge.is_none());
    let crosses_border = |place: usize, upper: usize| {
        borders.iter().any(|(its_place, its_upper, _)| {
            (*its_place < place) != (rows.places[*its_upper] < rows.places[upper])
        })
    };
    let free = edges.into_iter().filter(|(place, upper, link)| {
        is_bend(*upper) && is_bend(link.to) && !crosses_border(*place, *upper)
    });
    let free = Vec::from_iter(free.map(|(place, upper, _)| (place, upper)));
    let mut sorted = free.clone();
    sorted.sort_unstable();
    let common = similar::capture_diff_slices(similar::Algorithm::Myers, &free, &sorted);
    let runs = common
        .iter()
        .map(similar::DiffOp::as_tag_tuple)
        .filter(|(tag, ..)| *tag == similar::DiffTag::Equal);
    runs.flat_map(|(_, range, _)| free[range].to_vec()).collect()
}
