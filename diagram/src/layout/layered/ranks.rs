//! Which row each node starts in: few edges point up, and edges and groups are short.

use super::Graph;
use super::simplex::Problem;

pub fn assign(graph: &Graph) -> Vec<usize> {
    let count = graph.nodes.len();
    let mut place = vec![0; count];
    sequence(graph).into_iter().enumerate().for_each(|(at, node)| place[node] = at);

    let top = |group| count + 2 * group;
    let mut problem = Problem::new(count + 2 * graph.groups.len());
    for edge in graph.edges.iter().filter(|edge| edge.from != edge.to) {
        let is_forward = place[edge.from] < place[edge.to];
        let (upper, lower) = if is_forward { (edge.from, edge.to) } else { (edge.to, edge.from) };
        problem.require(upper, lower, 1);
        problem.pull(upper, lower, 1, 2);
        // A group that feeds another is best wholly above it.
        let [above, below] =
            [upper, lower].map(|node| Vec::from_iter(graph.lineage(graph.nodes[node].group)));
        let outermost =
            |own: &[usize], other: &[usize]| own.iter().copied().rfind(|it| !other.contains(it));
        if let Some((above, below)) =
            outermost(&above, &below).zip(outermost(&below, &above)).filter(|_| is_forward)
        {
            problem.prefer(top(above) + 1, top(below), 1, 4);
        }
    }
    for (at, node) in graph.nodes.iter().enumerate() {
        for group in graph.lineage(node.group) {
            problem.require(top(group), at, 0);
            problem.require(at, top(group) + 1, 0);
        }
    }
    (0..graph.groups.len()).for_each(|group| problem.pull(top(group), top(group) + 1, 0, 3));
    let ranks = &problem.solve()[..count];
    let first = ranks.iter().copied().min().unwrap_or_default();
    ranks.iter().map(|rank| (rank - first) as usize).collect()
}

/// The nodes in an order that most edges follow, and that starts where the author started.
fn sequence(graph: &Graph) -> Vec<usize> {
    let count = graph.nodes.len();
    let mut targets = vec![Vec::new(); count];
    graph.edges.iter().for_each(|edge| targets[edge.from].push(edge.to));
    let (mut order, mut is_seen) = (Vec::new(), vec![false; count]);
    (0..count).for_each(|node| visit(node, &targets, &mut is_seen, &mut order));
    order.reverse();

    // Then move each node to where the fewest of its edges point back.
    let mut lead = vec![0; count];
    let mut neighbours = vec![Vec::new(); count];
    for edge in graph.edges.iter().filter(|edge| edge.from != edge.to) {
        neighbours[edge.from].push((edge.to, 1));
        neighbours[edge.to].push((edge.from, -1));
    }
    let mut has_improved = true;
    while std::mem::take(&mut has_improved) {
        for (node, neighbours) in neighbours.iter().enumerate().skip(1) {
            let from = order.iter().position(|it| *it == node).unwrap_or_default();
            order.remove(from);
            neighbours.iter().for_each(|(other, sign)| lead[*other] += sign);
            let mut costs = vec![0];
            order.iter().for_each(|other| {
                costs.push(costs[costs.len() - 1] + std::mem::take(&mut lead[*other]))
            });
            let earliest = usize::from(from > 0 && order[0] == 0);
            let to =
                (earliest..count).min_by_key(|to| (costs[*to], to.abs_diff(from))).unwrap_or(from);
            order.insert(to, node);
            has_improved |= to != from;
        }
    }
    order
}

fn visit(node: usize, targets: &[Vec<usize>], is_seen: &mut [bool], finished: &mut Vec<usize>) {
    if !std::mem::replace(&mut is_seen[node], true) {
        targets[node].iter().for_each(|target| visit(*target, targets, is_seen, finished));
        finished.push(node);
    }
}
