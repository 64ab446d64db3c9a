//! Placing a whole graph. Ends sit on the four side anchors, routes go around nodes, and two routes
//! share a line only when they have the same source or the same target.

mod components;
mod grid;
mod layered;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Path, Point, Rect, Size};

/// The most nodes that are laid out at once.
pub const MOST_NODES: usize = 500;
/// The most edges that are laid out at once.
pub const MOST_EDGES: usize = 1000;
/// The most groups that are laid out at once.
pub const MOST_GROUPS: usize = 100;

/// Between two nodes side by side.
const NODE_GAP: f64 = 36.0;
/// Between a line and a node or frame.
const CLEARANCE: f64 = 20.0;
/// Between two lines.
const LINE_GAP: f64 = 14.0;
/// Between a frame and its title.
const TITLE_INSET: f64 = 10.0;

/// What is to be placed. Parts name each other by index.
#[derive(Clone, Debug, Default)]
#[expect(missing_docs)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
    /// Each has a node somewhere inside it, and comes after its parent.
    pub groups: Vec<Group>,
}

/// A box.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs)]
pub struct Node {
    pub size: Size,
    pub group: Option<usize>,
}

/// A connector between two nodes.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub label: Option<Size>,
}

/// A frame around nodes and other groups.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs)]
pub struct Group {
    pub title: Size,
    pub parent: Option<usize>,
}

/// Where everything goes, by the indices of the [`Graph`].
#[derive(Clone, Debug, Default)]
pub struct Drawing {
    /// Each node's centre.
    pub centres: Vec<Point>,
    /// Each edge's path, and the centre of its label.
    pub routes: Vec<(Path, Point)>,
    /// Each group's frame.
    pub frames: Vec<Rect>,
}

/// The way in which edges point.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(description = "")]
#[expect(missing_docs)]
pub enum Direction {
    #[default]
    #[serde(alias = "TB", alias = "TD")]
    Down,
    #[serde(alias = "LR")]
    Right,
    #[serde(alias = "BT")]
    Up,
    #[serde(alias = "RL")]
    Left,
}

/// The two layouts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(description = "")]
#[expect(missing_docs)]
pub enum Layout {
    Layered,
    Grid,
}

/// Where the title of a frame has its centre.
pub fn title_centre(frame: Rect, title: Size) -> Point {
    Point::new(
        frame.min_x + TITLE_INSET + 2.0 + title.w / 2.0,
        frame.min_y + TITLE_INSET + title.h / 2.0,
    )
}

impl Graph {
    /// Places it, with its top left corner at the origin. A grid takes no groups.
    pub fn draw(&self, layout: Layout, direction: Direction) -> Drawing {
        let mut drawing = match layout {
            Layout::Grid => grid::draw(self),
            Layout::Layered => components::draw(self, |part| layered::draw(part, direction)),
        };
        drawing.move_by(drawing.bounds(self).top_left().to(Point::default()));
        drawing
    }

    /// A group and those around it, from the inside out.
    fn lineage(&self, group: Option<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(group, |group| self.groups[*group].parent)
    }
}

impl Drawing {
    /// All that it covers, in whole units.
    pub fn bounds(&self, graph: &Graph) -> Rect {
        let nodes =
            self.centres.iter().zip(&graph.nodes).map(|(at, it)| Rect::around(*at, it.size));
        let lines = self.routes.iter().flat_map(|(path, _)| &path.0).map(|it| Rect::from(*it));
        let labels = self.routes.iter().zip(&graph.edges);
        let labels = labels.filter_map(|((_, at), edge)| Some(Rect::around(*at, edge.label?)));
        let all = nodes.chain(lines).chain(labels).chain(self.frames.iter().copied());
        Rect::enclosing(all).unwrap_or_default().mapped(|it| Point::new(it.x.floor(), it.y.floor()))
    }

    /// Moves all of it.
    pub fn move_by(&mut self, way: Point) {
        self.map(|point| point.moved(way));
    }

    fn map(&mut self, change: impl Fn(Point) -> Point) {
        let routes =
            self.routes.iter_mut().flat_map(|(path, label)| path.0.iter_mut().chain([label]));
        self.centres.iter_mut().chain(routes).for_each(|point| *point = change(*point));
        self.frames.iter_mut().for_each(|frame| *frame = frame.mapped(&change));
    }
}
