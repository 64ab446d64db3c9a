//! Counting the crossings that there are, and those that a new edge would have.

use super::rows::{DOWN, Port, Rows};

/// For each gap of a row, the fewest crossings with which an edge can get there.
pub type Costs = Vec<i32>;

/// What it costs to price a row at all, in gaps.
const OVERHEAD: usize = 20;

/// The next row in a direction.
pub fn next(row: usize, direction: usize) -> usize {
    if direction == DOWN { row + 1 } else { row - 1 }
}

impl Rows<'_> {
    pub fn crossings(&self) -> usize {
        let below = |row| {
            let mut ends: Vec<usize> = Vec::new();
            let crossed = self.links_below(row).into_iter().map(|(_, link)| {
                let end = self.slot(link.to, link.ports[1]);
                let at = ends.partition_point(|it| *it <= end);
                ends.insert(at, end);
                ends.len() - 1 - at
            });
            crossed.sum::<usize>()
        };
        (0..self.rows.len()).map(below).sum()
    }

    /// The crossings of a link between these two slots of `row` and the row below.
    pub fn crossings_between(&self, row: usize, upper: usize, lower: usize) -> i32 {
        let of = |vertex: &usize| {
            let crossed = self.vertices[*vertex].links[DOWN].iter().filter(|link| {
                let above = self.slot(*vertex, link.ports[0]).cmp(&upper);
                above.is_ne() && above == lower.cmp(&self.slot(link.to, link.ports[1]))
            });
            crossed.count() as i32
        };
        self.rows[row].iter().map(of).sum()
    }

    /// The costs of the next row, for a link that starts at one slot of `row`.
    pub fn costs_from_slot(&self, row: usize, slot: usize, direction: usize) -> Costs {
        let far_row = &self.rows[next(row, direction)];
        let mut costs = Vec::with_capacity(far_row.len() + 1);
        let (mut on_the_left, mut cost) = (0, 0);
        costs.push(0);
        for vertex in far_row {
            self.each_end(*vertex, 1 - direction, |near, port| {
                let side = self.slot(near, port).cmp(&slot) as i32;
                on_the_left += i32::from(side < 0);
                cost += side;
            });
            costs.push(cost);
        }
        costs.iter_mut().for_each(|cost| *cost += on_the_left);
        costs
    }

    /// The costs of each row that an edge from a node reaches, up to `count` rows away.
    pub fn costs_from_node(
        &self,
        node: usize,
        port: Port,
        direction: usize,
        count: usize,
    ) -> Vec<Costs> {
        let mut row = self.vertices[node].row;
        let mut all: Vec<Costs> = Vec::with_capacity(count);
        for _ in 0..count {
            all.push(match all.last() {
                Some(costs) => self.costs_from_costs(row, costs, direction),
                None => self.costs_from_slot(row, self.slot(node, port), direction),
            });
            row = next(row, direction);
            self.work.update(|work| work + self.rows[row].len() + OVERHEAD);
        }
        all
    }

    /// The costs of the next row, from those of `row`, in linear time.
    ///
    /// As the far end moves right past a link's far end, that link stops crossing edges that start to
    /// its right, and begins to cross the others. So all starts cost 1 more, and a suffix of them 2
    /// less. Only the least cost matters, so it is enough to keep the steps of the suffix minima.
    fn costs_from_costs(&self, row: usize, costs: &Costs, direction: usize) -> Costs {
        let (mut steps, mut passed) = (costs.clone(), 0);
        for (vertex, cost) in self.rows[row].iter().zip(&mut steps[1..]) {
            self.each_end(*vertex, direction, |_, _| passed += 1);
            *cost += passed;
        }
        // Each entry becomes the step up to its gap, and has a bit for as long as that is above 0. The
        // step at gap 0 never runs out, and what is taken from it lowers the least cost.
        let mut bits = vec![0_u64; steps.len().div_ceil(64)];
        let mut least = steps[steps.len() - 1];
        for gap in (1..steps.len()).rev() {
            steps[gap] = (least - steps[gap - 1]).max(0);
            least -= steps[gap];
            bits[gap / 64] |= u64::from(steps[gap] > 0) << (gap % 64);
        }
        const ENDLESS: i32 = 1 << 24;
        (steps[0], bits[0]) = (ENDLESS, bits[0] | 1);

        let far_row = &self.rows[next(row, direction)];
        let mut far_costs = Vec::with_capacity(far_row.len() + 1);
        far_costs.push(least);
        for vertex in far_row {
            self.each_end(*vertex, 1 - direction, |near, _| {
                least += 1;
                for _ in 0..2 {
                    let gap = last_bit(&bits, self.places[near] + 1);
                    steps[gap] -= 1;
                    bits[gap / 64] &= !(u64::from(steps[gap] == 0) << (gap % 64));
                }
            });
            far_costs.push(least + steps[0] - ENDLESS);
        }
        far_costs
    }
}

/// The last bit that is set, up to and including the one at `limit`.
fn last_bit(bits: &[u64], limit: usize) -> usize {
    let mut word = limit / 64;
    let mut set = bits[word] & (u64::MAX >> (63 - limit % 64));
    while set == 0 {
        word -= 1;
        set = bits[word];
    }
    64 * word + set.ilog2() as usize
}
