//! Finds whole-number positions on a line that break the cheapest set of demands, each of the form
//! "b is at least so far beyond a". Both ranks and columns are such problems.
//!
//! This is the dual of a cheapest circulation, which the network simplex method solves.

use pathfinding::directed::dijkstra::dijkstra_all;

const UNBREAKABLE: i64 = i64::MAX / 4;

#[derive(Clone, Copy)]
struct Demand {
    a: usize,
    b: usize,
    distance: i64,
    /// The cost of each unit by which it is missed.
    weight: i64,
    /// How hard it pushes, from 0 to `weight`.
    force: i64,
}

pub struct Problem {
    demands: Vec<Demand>,
    positions: Vec<i64>,
    /// A spanning tree of demands that are met exactly: each variable's parent, and by which.
    parents: Vec<(usize, usize)>,
    children: Vec<Vec<usize>>,
    depths: Vec<u32>,
}

impl Problem {
    pub fn new(variables: usize) -> Self {
        // An extra variable is the root. Nothing can push back on it, so its demands bind nothing.
        let root = variables;
        let to_root = |a| Demand { a, b: root, distance: 0, weight: UNBREAKABLE, force: 0 };
        let mut children = vec![Vec::new(); root];
        children.push((0..root).collect());
        Self {
            demands: (0..root).map(to_root).collect(),
            positions: vec![0; root + 1],
            parents: (0..=root).map(|variable| (root, variable)).collect(),
            depths: (0..=root).map(|variable| u32::from(variable < root)).collect(),
            children,
        }
    }

    /// `b - a >= distance` must hold. Such demands must form no cycle.
    pub fn require(&mut self, a: usize, b: usize, distance: i64) {
        self.prefer(a, b, distance, UNBREAKABLE);
    }

    /// `b - a <= distance` should hold.
    pub fn pull(&mut self, a: usize, b: usize, distance: i64, weight: i64) {
        self.prefer(b, a, -distance, weight);
    }

    /// `a == b` should hold.
    pub fn align(&mut self, a: usize, b: usize, weight: i64) {
        self.prefer(a, b, 0, weight);
        self.prefer(b, a, 0, weight);
    }

    /// `b - a >= distance` should hold.
    pub fn prefer(&mut self, a: usize, b: usize, distance: i64, weight: i64) {
        self.demands.push(Demand { a, b, distance, weight, force: 0 });
    }

    pub fn solve(&mut self) -> &[i64] {
        let (first, count) = (self.positions.len() - 1, self.demands.len());
        let block = (count.isqrt() / 2).max(8);
        let (mut next, mut unchanged) = (first, 0);
        while unchanged < count - first {
            let candidates = next..count.min(next + block);
            next = if candidates.end == count { first } else { candidates.end };
            unchanged += candidates.len();
            let worst = candidates.map(|at| (self.unrest(at), at)).max();
            if let Some((1.., demand)) = worst {
                self.pivot(demand);
                unchanged = 0;
            }
        }
        &self.positions[..first]
    }

    /// The solution midway between the best ones that lie furthest to either side of `fixed`. This is
    /// what centres a node between two that pull on it equally.
    pub fn solve_centred(&mut self, fixed: usize) -> Vec<i64> {
        let count = self.solve().len();
        // How much further than the first variable the second can go up, at no cost.
        let [mut up, mut down] = [(); 2].map(|()| vec![Vec::new(); count]);
        for demand in &self.demands[count..] {
            let (Demand { a, b, weight, force, .. }, short) = (*demand, self.shortfall(demand));
            for (from, to, slack, holds) in
                [(b, a, -short, force < weight), (a, b, short, force > 0)]
            {
                if holds {
                    up[from].push((to, slack));
                    down[to].push((from, slack));
                }
            }
        }
        let [up, down] =
            [up, down].map(|links| dijkstra_all(&fixed, |at| links[*at].iter().copied()));
        let shift = |at| Some(up.get(&at)?.1 - down.get(&at)?.1).map(|it: i64| it.div_euclid(2));
        (0..count).map(|at| self.positions[at] + shift(at).unwrap_or(0)).collect()
    }

    fn shortfall(&self, demand: &Demand) -> i64 {
        demand.distance - (self.positions[demand.b] - self.positions[demand.a])
    }

    /// Above 0 if a demand is missed and not pushing, or is more than met and pushing.
    fn unrest(&self, at: usize) -> i64 {
        let demand = &self.demands[at];
        if demand.force == 0 { self.shortfall(demand) } else { -self.shortfall(demand) }
    }

    /// Sends force round the cycle that `entering` closes, until a demand on it gives way.
    fn pivot(&mut self, entering: usize) {
        let Demand { a, b, weight, force, .. } = self.demands[entering];
        let (source, sink) = if force == 0 { (a, b) } else { (b, a) };
        let (mut descent, mut ascent, mut low, mut high) = (Vec::new(), Vec::new(), source, sink);
        while low != high {
            let (end, path) = if self.depths[low] > self.depths[high] {
                (&mut low, &mut descent)
            } else {
                (&mut high, &mut ascent)
            };
            path.push(self.parents[*end].1);
            *end = self.parents[*end].0;
        }
        descent.reverse();
        let entering_at = descent.len();

        // Of equally tight demands the last one leaves, which keeps the method from cycling.
        let (mut at, mut amount, mut leaving) = (low, weight, entering_at);
        let cycle =
            Vec::from_iter([descent, vec![entering], ascent].concat().into_iter().map(|index| {
                let Demand { a, b, .. } = self.demands[index];
                let is_forward = at == a;
                at = if is_forward { b } else { a };
                (index, is_forward)
            }));
        for (step, (index, is_forward)) in cycle.iter().enumerate() {
            let Demand { weight, force, .. } = self.demands[*index];
            let room = if *is_forward { weight - force } else { force };
            if room <= amount {
                (amount, leaving) = (room, step);
            }
        }
        for (index, is_forward) in &cycle {
            self.demands[*index].force += if *is_forward { amount } else { -amount };
        }
        if leaving != entering_at {
            let (child, parent) =
                if leaving < entering_at { (source, sink) } else { (sink, source) };
            self.regraft(child, parent, entering, cycle[leaving].0);
        }
    }

    /// Cuts the tree at `leaving`, and hangs the loose part from `parent` by `entering`.
    fn regraft(&mut self, child: usize, parent: usize, entering: usize, leaving: usize) {
        let demand = self.demands[entering];
        let shift =
            if child == demand.b { self.shortfall(&demand) } else { -self.shortfall(&demand) };
        let (mut variable, mut link) = (child, (parent, entering));
        while link.1 != leaving {
            let (old_parent, old_demand) = std::mem::replace(&mut self.parents[variable], link);
            let siblings = &mut self.children[old_parent];
            siblings
                .swap_remove(siblings.iter().position(|it| *it == variable).unwrap_or_default());
            self.children[link.0].push(variable);
            (variable, link) = (old_parent, (variable, old_demand));
        }
        let mut loose = vec![(child, self.depths[parent] + 1)];
        while let Some((variable, depth)) = loose.pop() {
            self.positions[variable] += shift;
            self.depths[variable] = depth;
            loose.extend(self.children[variable].iter().map(|it| (*it, depth + 1)));
        }
    }
}
