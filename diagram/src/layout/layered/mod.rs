//! Layered layout of one connected graph. The steps work from the top down, and other directions
//! are that drawing transposed, or that of the reversed graph.
//!
//! Edges leave a node at the bottom and enter it at the top. An edge that closes a cycle uses the
//! sides, and one side of a node never serves both for leaving and for entering.

mod columns;
mod crossings;
mod finish;
mod ranks;
mod rows;
mod simplex;
mod tracks;
mod untangle;

use super::{Direction, Drawing, Graph};
use crate::Point;

pub fn draw(graph: &Graph, direction: Direction) -> Drawing {
    let is_sideways = matches!(direction, Direction::Right | Direction::Left);
    let is_reversed = matches!(direction, Direction::Up | Direction::Left);
    let mut graph = graph.clone();
    let mut ranks = ranks::assign(&graph);
    if is_reversed {
        let last = ranks.iter().copied().max().unwrap_or_default();
        ranks.iter_mut().for_each(|rank| *rank = last - *rank);
        graph.edges.iter_mut().for_each(|edge| (edge.from, edge.to) = (edge.to, edge.from));
    }
    if is_sideways {
        let labels = graph.edges.iter_mut().filter_map(|edge| edge.label.as_mut());
        let nodes = graph.nodes.iter_mut().map(|node| &mut node.size);
        nodes.chain(labels).for_each(|size| *size = size.transposed());
    }

    let mut rows = untangle::order(&graph, &ranks);
    rows.make_room_for_labels();
    let mut drawing = finish::draw(&rows, &columns::Columns::new(&rows, is_sideways), is_sideways);

    if is_sideways {
        drawing.map(Point::transposed);
    }
    if is_reversed {
        drawing.routes.iter_mut().for_each(|(path, _)| path.0.reverse());
    }
    drawing
}
