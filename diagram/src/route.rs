//! Routing one connector among shapes that stay where they are: A* over a grid of useful lines.
//!
//! Nothing is forbidden, only dear, so there is always a route, however shapes overlap.

use pathfinding::directed::astar::astar;

use crate::{Line, Path, Point, Rect, Shape, Shapes, Side, Size};

/// The distance that routes keep from shapes, where there is room.
const CLEARANCE: f64 = 24.0;
const LINE_GAP: f64 = 12.0;
/// The most grid lines in each direction, which bounds the search.
const MOST_LINES: usize = 240;

/// Costs, in units of length.
const BEND: f64 = 40.0;
const CROSSING: f64 = 60.0;
/// Costs for each unit of length.
const BESIDE_SHAPE: f64 = 3.0;
const ALONG_LINE: f64 = 60.0;
const INSIDE_SHAPE: f64 = 300.0;

/// A rectangle, and the sides of it that a route may use. A free end is a point with all sides.
pub type Terminal = (Rect, Vec<Side>);

/// The best orthogonal path for the connector `id`, whose ends are as in `line`.
pub fn orthogonal(shapes: &Shapes, id: &str, line: &Line, terminals: &[Terminal; 2]) -> Path {
    let [from, to] = [terminals[0].0, terminals[1].0];
    let others = || shapes.iter().filter(|(other, shape)| *other != id && shape.is_visible);
    let is_container = |rect: &Rect| rect.holds(from) || rect.holds(to);
    let solids = others().filter(|(_, shape)| shape.is_solid()).map(|(_, shape)| shape.bounds());
    let solids = Vec::from_iter(solids.filter(|rect| !is_container(rect)));
    let search = |margin: f64| {
        let near = from.union(to).grown(margin);
        let obstacles = Vec::from_iter(solids.iter().copied().filter(|it| it.overlaps(near)));
        let neighbours =
            Vec::from_iter(others().map(|(_, it)| it).filter(|it| it.rect.overlaps(near)));
        let path = Grid::new(terminals, near, &obstacles, &neighbours, line).search(terminals);
        let is_blocked =
            path.segments().any(|(a, b)| solids.iter().any(|it| it.grown(-1.0).is_cut_by(a, b)));
        (is_blocked, path)
    };
    match search(160.0) {
        (true, _) => search(4000.0).1,
        (false, path) => path,
    }
}

/// How far along `path` a label of this size covers the least.
pub fn label_position(shapes: &Shapes, id: &str, path: &Path, label: Size) -> f64 {
    let near = Rect::enclosing(path.0.iter().copied()).unwrap_or_default().grown(label.w + label.h);
    let others =
        shapes.iter().filter(|(other, it)| *other != id && it.rect.grown(CLEARANCE).overlaps(near));
    let (mut areas, mut segments) = (Vec::new(), Vec::new());
    for (_, shape) in others {
        segments.extend(shape.line().into_iter().flat_map(|line| line.path.segments()));
        areas.extend(if shape.is_solid() {
            Some(shape.extent())
        } else {
            shape.label().map(|it| it.0)
        });
    }
    areas.retain(|area| {
        !area.holds(path.at(0.5).into())
            || !path.ends().iter().any(|it| area.grown(-1.0).holds((*it).into()))
    });
    let covered = |step: &i32| {
        let rect = Rect::around(path.at(f64::from(*step) / 40.0), label).grown(3.0);
        let lines = segments.iter().filter(|(a, b)| rect.is_cut_by(*a, *b)).count();
        let bends = path.bends().iter().filter(|it| rect.holds((**it).into())).count();
        (areas.iter().filter(|it| it.overlaps(rect)).count(), lines, bends, step.abs_diff(20))
    };
    f64::from((3..=37).min_by_key(covered).unwrap_or(20)) / 40.0
}

/// A crossing of two grid lines, by column and row.
type Junction = [usize; 2];

struct Grid {
    /// The x of each column, and the y of each row.
    lines: [Vec<f64>; 2],
    /// The extra cost from each junction to the next one to the right, and to the next one down.
    tolls: [Vec<f64>; 2],
}

fn extent(rect: Rect, axis: usize) -> [f64; 2] {
    [[rect.min_x, rect.max_x], [rect.min_y, rect.max_y]][axis]
}

impl Grid {
    fn new(
        terminals: &[Terminal; 2],
        near: Rect,
        obstacles: &[Rect],
        neighbours: &[&Shape],
        own: &Line,
    ) -> Self {
        let ends = [terminals[0].0, terminals[1].0];
        let unrelated =
            neighbours.iter().filter_map(|it| it.line()).filter(|it| !it.is_related_to(own));
        let segments = Vec::from_iter(
            unrelated.flat_map(|it| it.path.segments()).map(|(a, b)| Rect::between(a, b)),
        );
        let lines = [0, 1].map(|axis| {
            let [[a, b], [c, d]] = ends.map(|it| extent(it, axis));
            let around = |rects: &[Rect], by| {
                Vec::from_iter(rects.iter().flat_map(|it| extent(it.grown(by), axis)))
            };
            let mut useful = [around(obstacles, CLEARANCE), around(&segments, LINE_GAP)].concat();
            let [low, high] = extent(near.grown(2.0 * CLEARANCE), axis);
            useful.retain(|it| (low..=high).contains(it));
            useful.sort_by(f64::total_cmp);
            useful.dedup();
            let mut lines =
                Vec::from_iter(useful.iter().copied().step_by(useful.len() / MOST_LINES + 1));
            lines.extend([a, a.midpoint(b), b, c, c.midpoint(d), d, b.min(d).midpoint(a.max(c))]);
            lines.extend([around(&ends, CLEARANCE), around(&[near], 0.0)].concat());
            lines.sort_by(f64::total_cmp);
            lines.dedup();
            lines
        });
        let mut grid =
            Self { tolls: [0, 1].map(|_| vec![0.0; lines[0].len() * lines[1].len()]), lines };
        for axis in [0, 1] {
            for obstacle in obstacles {
                grid.charge(obstacle.grown(CLEARANCE - 4.0), axis, BESIDE_SHAPE);
                grid.charge(obstacle.grown(1.0), axis, INSIDE_SHAPE);
            }
            for (label, _) in
                neighbours.iter().filter(|it| !it.encloses_label()).filter_map(|it| it.label())
            {
                grid.charge(label, axis, BESIDE_SHAPE * 3.0);
            }
            for segment in &segments {
                let [along, across] =
                    [axis, 1 - axis].map(|it| extent(*segment, it)).map(|[a, b]| b - a);
                if across == 0.0 {
                    grid.charge(segment.grown(LINE_GAP / 2.0), axis, ALONG_LINE);
                } else if along == 0.0 {
                    grid.charge(segment.grown(0.5), axis, CROSSING);
                }
            }
        }
        grid
    }

    /// Makes each unit of travel along `axis` inside `area` dearer by `rate`.
    fn charge(&mut self, area: Rect, axis: usize, rate: f64) {
        let within = |axis: usize| {
            extent(area, axis).map(|edge| self.lines[axis].partition_point(|it| *it < edge))
        };
        let ([first, last], [near, far], [low, high]) =
            (within(axis), within(1 - axis), extent(area, axis));
        for at in first.saturating_sub(1)..last.min(self.lines[axis].len() - 1) {
            let length = self.lines[axis][at + 1].min(high) - self.lines[axis][at].max(low);
            for line in near..far {
                let index = self.index(if axis == 0 { [at, line] } else { [line, at] });
                self.tolls[axis][index] += length * rate;
            }
        }
    }

    fn index(&self, [column, row]: Junction) -> usize {
        row * self.lines[0].len() + column
    }

    fn point(&self, [column, row]: Junction) -> Point {
        Point::new(self.lines[0][column], self.lines[1][row])
    }

    /// Each anchor, with the heading that leads away from it.
    fn exits(&self, (rect, sides): &Terminal) -> Vec<(Junction, Side)> {
        let junction = |Point { x, y }| {
            [(0, x), (1, y)].map(|(axis, at)| self.lines[axis].partition_point(|it| *it < at))
        };
        sides.iter().map(|side| (junction(rect.anchor(*side)), *side)).collect()
    }

    fn step(&self, from: Junction, heading: Side) -> Option<(Junction, f64)> {
        let axis = usize::from(matches!(heading, Side::Top | Side::Bottom));
        let mut to = from;
        to[axis] = from[axis].checked_add_signed(if matches!(heading, Side::Top | Side::Left) {
            -1
        } else {
            1
        })?;
        let length = (self.lines[axis].get(to[axis])? - self.lines[axis][from[axis]]).abs();
        Some((to, length + self.tolls[axis][self.index(from.min(to))]))
    }

    fn search(&self, [from, to]: &[Terminal; 2]) -> Path {
        let (starts, goals) = (self.exits(from), self.exits(to));
        let go = |at, heading, extra: f64| {
            self.step(at, heading)
                .map(|(next, cost)| (Some((next, heading)), (cost + extra).ceil() as u64))
        };
        let moves = |state: &Option<(Junction, Side)>| match *state {
            None => Vec::from_iter(starts.iter().filter_map(|(at, side)| go(*at, *side, 0.0))),
            Some((at, heading)) => {
                let onward = Side::ALL.into_iter().filter(|it| *it != heading.opposite());
                onward.filter_map(|it| go(at, it, if it == heading { 0.0 } else { BEND })).collect()
            }
        };
        let estimate = |state: &Option<(Junction, Side)>| {
            let ways = state.iter().flat_map(|(at, _)| {
                goals.iter().map(|(goal, _)| self.point(*at).to(self.point(*goal)))
            });
            ways.map(|way| (way.x.abs() + way.y.abs()) as u64).min().unwrap_or_default()
        };
        let has_arrived = |state: &Option<(Junction, Side)>| {
            state.is_some_and(|(at, heading)| goals.contains(&(at, heading.opposite())))
        };
        let (states, _) = astar(&None, moves, estimate, has_arrived).unwrap_or_default();
        let steps = Vec::from_iter(states.into_iter().flatten());
        let Some((_, side)) = steps.first() else {
            return Path(vec![from.0.centre(), to.0.centre()]);
        };
        Path::orthogonal(
            [from.0.anchor(*side)].into_iter().chain(steps.iter().map(|(at, _)| self.point(*at))),
        )
    }
}
