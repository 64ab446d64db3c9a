//! The order within rows, with few crossings.
//!
//! From a rough order, each node in turn is taken out with all its edges, and put back in the row and
//! gap from which they cross the least. That gets out of tangles which swaps within a row cannot.

use fastrand::Rng;

use super::Graph;
use super::crossings::{Costs, next};
use super::rows::{Chain, DOWN, Kind, Port, Rows, UP, slot_of_gap};

/// How many rows longer edges may get, to save one crossing.
const ROWS_PER_CROSSING: i32 = 4;
/// How far a node looks for a better row.
const REACH: usize = 4;
/// A start is given up after this many rounds with no gain.
const PATIENCE: usize = 2;

/// Effort is counted in gaps priced, and not in time, so that the result is the same everywhere. A
/// graph that starts with more crossings gets more, but a large tangle gains most in its first rounds.
fn effort(edges: usize, crossings: usize) -> usize {
    let wanted = 2000 * edges + 1000 * crossings;
    wanted.min(2_000_000 + wanted / 6).min(8_000_000)
}

pub fn order<'a>(graph: &'a Graph, ranks: &[usize]) -> Rows<'a> {
    let mut edges_of = vec![Vec::new(); graph.nodes.len()];
    for (at, edge) in graph.edges.iter().enumerate().filter(|(_, it)| it.from != it.to) {
        [edge.from, edge.to].into_iter().for_each(|node| edges_of[node].push(at));
    }
    let mut search = Search { rows: Rows::new(graph, ranks), edges_of, random: Rng::with_seed(1) };
    search.start(ranks, false);
    let mut best = (search.rows.crossings(), search.rows.clone());
    let (mut lowest, mut idle_rounds, effort) = (best.0, 0, effort(graph.edges.len(), best.0));
    let mut nodes = Vec::from_iter(0..graph.nodes.len());
    while best.0 > 0 && search.rows.work.get() < effort {
        if idle_rounds == PATIENCE {
            search.start(ranks, true);
            lowest = usize::MAX;
        }
        search.random.shuffle(&mut nodes);
        for node in &nodes {
            if search.rows.work.get() < effort {
                search.reinsert(*node);
            }
        }
        let crossings = search.rows.crossings();
        idle_rounds = if crossings < lowest { 0 } else { idle_rounds + 1 };
        lowest = lowest.min(crossings);
        if crossings < best.0 {
            best = (crossings, search.rows.clone());
        }
    }
    best.1
}

struct Search<'a> {
    rows: Rows<'a>,
    /// Without loops.
    edges_of: Vec<Vec<usize>>,
    random: Rng,
}

impl Search<'_> {
    /// Orders nodes by where their neighbours are, starting from the author's order or a random one.
    fn start(&mut self, ranks: &[usize], is_random: bool) {
        let graph = self.rows.graph;
        let work = self.rows.work.get();
        self.rows = Rows::new(graph, ranks);
        self.rows.work.set(work);
        let key =
            |node| if is_random { self.random.f64() } else { node as f64 / ranks.len() as f64 };
        let mut keys = Vec::from_iter((0..ranks.len()).map(key));
        let mut levels = self.rows.rows.clone();
        ranks.iter().enumerate().for_each(|(node, rank)| levels[*rank].push(node));
        for sweep in 0..ranks.len().isqrt() | 1 {
            for level in &mut levels {
                for &node in level.iter() {
                    let others = self.edges_of[node].iter().map(|edge| self.other_end(*edge, node));
                    let passed =
                        others.filter(|other| (ranks[*other] < ranks[node]) == (sweep % 2 == 0));
                    let (sum, count) =
                        passed.fold((0.0, 0.0), |(sum, n), it| (sum + keys[it], n + 1.0));
                    keys[node] = (sum + keys[node] / 64.0) / (count + 1.0 / 64.0);
                }
                level.sort_by(|a, b| keys[*a].total_cmp(&keys[*b]));
                for (place, node) in level.iter().enumerate() {
                    keys[*node] = keys[*node].midpoint((place as f64 + 0.5) / level.len() as f64);
                }
            }
            levels.reverse();
        }
        self.fill(None, ranks, &keys);
        let mut edges = self.edges_of.concat();
        edges.sort_by_key(|edge| (self.span(*edge), *edge));
        edges.dedup();
        edges.into_iter().for_each(|edge| self.thread(edge));
    }

    /// Appends what a group holds to the rows, each inner group between its borders.
    fn fill(&mut self, group: Option<usize>, ranks: &[usize], keys: &[f64]) {
        let graph = self.rows.graph;
        let nodes = 0..ranks.len();
        let members = |group| {
            nodes
                .clone()
                .filter(move |it| graph.lineage(graph.nodes[*it].group).any(|it| it == group))
        };
        let mean =
            |group| members(group).map(|it| keys[it]).sum::<f64>() / members(group).count() as f64;
        let groups = (0..graph.groups.len()).filter(|it| graph.groups[*it].parent == group);
        let own = nodes.clone().filter(|it| graph.nodes[*it].group == group);
        let mut parts = Vec::from_iter(
            own.map(|it| (keys[it], Ok(it))).chain(groups.map(|it| (mean(it), Err(it)))),
        );
        parts.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (_, part) in parts {
            match part {
                Ok(node) => self.rows.insert(node, ranks[node], self.rows.rows[ranks[node]].len()),
                Err(inner) => {
                    let spanned = || members(inner).map(|node| ranks[node]);
                    let rows =
                        spanned().min().unwrap_or_default()..=spanned().max().unwrap_or_default();
                    self.add_border(Kind::Border(inner, Port::Left), rows.clone());
                    self.fill(Some(inner), ranks, keys);
                    self.add_border(Kind::Border(inner, Port::Right), rows);
                }
            }
        }
    }

    fn add_border(&mut self, kind: Kind, rows: impl Iterator<Item = usize>) {
        let mut above = None;
        for row in rows {
            let vertex = self.rows.new_vertex(kind);
            self.rows.insert(vertex, row, self.rows.rows[row].len());
            if let Some(above) = above.replace(vertex) {
                self.rows.link(above, vertex, [Port::Centre; 2], None);
            }
        }
    }

    fn other_end(&self, edge: usize, node: usize) -> usize {
        self.rows.graph.edges[edge].from + self.rows.graph.edges[edge].to - node
    }

    fn row_of(&self, node: usize) -> usize {
        self.rows.vertices[node].row
    }

    fn span(&self, edge: usize) -> usize {
        let edge = self.rows.graph.edges[edge];
        self.row_of(edge.from).abs_diff(self.row_of(edge.to))
    }

    fn reinsert(&mut self, node: usize) {
        let (mut edges, row) = (self.edges_of[node].clone(), self.row_of(node));
        let (mut first, mut last) =
            (row.saturating_sub(REACH), (row + REACH).min(self.rows.rows.len() - 1));
        for edge in &edges {
            match self.row_of(self.other_end(*edge, node)) {
                other if other < row => first = first.max(other + 1),
                other => last = last.min(other - 1),
            }
            self.rows.unthread(*edge);
        }
        self.rows.remove(node);

        let mut totals =
            Vec::from_iter((first..=last).map(|it| vec![0; self.rows.rows[it].len() + 1]));
        for edge in &edges {
            let other = self.other_end(*edge, node);
            let from = self.row_of(other);
            let (direction, farthest) = if from < row { (DOWN, last) } else { (UP, first) };
            let port = self.rows.chains[*edge].ports[1 - direction];
            let costs = self.rows.costs_from_node(other, port, direction, from.abs_diff(farthest));
            for (totals, span) in totals.iter_mut().zip((first..=last).map(|it| it.abs_diff(from)))
            {
                for (total, cost) in totals.iter_mut().zip(&costs[span - 1]) {
                    *total += cost * ROWS_PER_CROSSING + span as i32;
                }
            }
        }
        let (group, salt) = (self.rows.graph.nodes[node].group, self.random.u32(..) | 1);
        let places = (first..=last).zip(&totals).flat_map(|(row, totals)| {
            let gaps = self.rows.owners(row).zip(totals).enumerate();
            gaps.filter(|(_, (owner, _))| *owner == group)
                .map(move |(gap, (_, total))| (*total, row, gap))
        });
        let shuffled = |row: usize, gap: usize| ((row * 1021 + gap + 1) as u32).wrapping_mul(salt);
        let best = places.min_by_key(|(total, row, gap)| (*total, shuffled(*row, *gap)));
        let (_, row, gap) = best.unwrap_or((0, row, 0));
        self.rows.insert(node, row, gap);
        edges.sort_by_key(|edge| self.span(*edge));
        edges.into_iter().for_each(|edge| self.thread(edge));
    }

    /// The sides of a node that an edge of a cycle can use to go in `direction`.
    fn free_sides(&self, node: usize, direction: usize) -> Vec<Port> {
        let needs_other_side = self.edges_of[node].iter().any(|edge| {
            let edge = self.rows.graph.edges[*edge];
            self.row_of(edge.from) > self.row_of(edge.to)
                && (edge.from == node) == (direction == DOWN)
        });
        let is_free = |(side, other): &(Port, Port)| {
            !(self.rows.uses(node, *side, 1 - direction)
                || needs_other_side && self.rows.uses(node, *other, direction))
        };
        let sides = [(Port::Right, Port::Left), (Port::Left, Port::Right)];
        sides.into_iter().filter(is_free).map(|(side, _)| side).collect()
    }

    /// Puts an edge in where it crosses the least.
    fn thread(&mut self, edge: usize) {
        let ends = self.rows.graph.edges[edge];
        let (upper, lower, ports) = if self.row_of(ends.from) < self.row_of(ends.to) {
            (
                ends.from,
                ends.to,
                self.cheapest_ports(ends.from, ends.to, &[Port::Centre], &[Port::Centre]),
            )
        } else {
            let (above, below) = (self.free_sides(ends.to, DOWN), self.free_sides(ends.from, UP));
            (ends.to, ends.from, self.cheapest_ports(ends.to, ends.from, &above, &below))
        };
        let all = self.rows.costs_from_node(upper, ports[0], DOWN, self.span(edge) - 1);
        let (mut row, mut slot) = (self.row_of(lower), self.rows.slot(lower, ports[1]));
        let gaps = Vec::from_iter(all.iter().rev().map(|costs| {
            let (_, gap) = self.cheapest_gap(costs, row, slot);
            (row, slot) = (next(row, UP), slot_of_gap(gap));
            (row, gap)
        }));
        let mut vertices = vec![upper];
        for (row, gap) in gaps.into_iter().rev() {
            let bend = self.rows.new_vertex(Kind::Bend);
            self.rows.insert(bend, row, gap);
            vertices.push(bend);
        }
        vertices.push(lower);
        self.rows.thread(edge, Chain { vertices, ports });
    }

    fn cheapest_ports(
        &self,
        upper: usize,
        lower: usize,
        above: &[Port],
        below: &[Port],
    ) -> [Port; 2] {
        if let ([above], [below]) = (above, below) {
            return [*above, *below];
        }
        let (top, bottom) = (self.row_of(upper), self.row_of(lower));
        let choices = above.iter().flat_map(|above| {
            let costs = self.rows.costs_from_node(upper, *above, DOWN, bottom - top - 1).pop();
            below.iter().map(move |below| {
                let slot = self.rows.slot(lower, *below);
                let cost = match &costs {
                    Some(costs) => self.cheapest_gap(costs, bottom, slot).0,
                    None => self.rows.crossings_between(top, self.rows.slot(upper, *above), slot),
                };
                ((cost, above != below), [*above, *below])
            })
        });
        choices.min_by_key(|(cost, _)| *cost).map_or([Port::Right; 2], |(_, ports)| ports)
    }

    /// The gap above `row` through which a slot is reached with the fewest crossings, and those. Of
    /// equal ways it takes the one that crosses early, so that an edge arrives straight.
    fn cheapest_gap(&self, costs: &Costs, row: usize, slot: usize) -> (i32, usize) {
        let last_step = self.rows.costs_from_slot(row, slot, UP);
        let ways = costs
            .iter()
            .zip(last_step)
            .enumerate()
            .map(|(gap, (cost, step))| (cost + step, step, gap));
        ways.min().map_or((0, 0), |(cost, _, gap)| (cost, gap))
    }
}
