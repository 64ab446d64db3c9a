//! Points, rectangles and paths. y grows downwards.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// To two decimals, which is as exact as anyone needs a coordinate.
pub fn rounded(number: f64) -> f64 {
    (number * 100.0).round() / 100.0
}

/// A place on a canvas.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(description = "")]
#[expect(missing_docs)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

#[expect(missing_docs)]
impl Point {
    pub fn new(x: f64, y: f64) -> Self {
        Self { x, y }
    }

    pub fn moved(self, by: Self) -> Self {
        Self::new(self.x + by.x, self.y + by.y)
    }

    /// The move that leads from here to `other`.
    pub fn to(self, other: Self) -> Self {
        Self::new(other.x - self.x, other.y - self.y)
    }

    pub fn distance(self, other: Self) -> f64 {
        (other.x - self.x).hypot(other.y - self.y)
    }

    /// The point that is `distance` along the way to `other`.
    pub fn towards(self, other: Self, distance: f64) -> Self {
        let (way, share) = (self.to(other), distance / self.distance(other).max(f64::EPSILON));
        Self::new(self.x + way.x * share, self.y + way.y * share)
    }

    pub(crate) fn transposed(self) -> Self {
        Self::new(self.y, self.x)
    }

    pub(crate) fn turned(self, around: Self, radians: f64) -> Self {
        let (Self { x, y }, (sin, cos)) = (around.to(self), radians.sin_cos());
        around.moved(Self::new(x * cos - y * sin, x * sin + y * cos))
    }
}

/// A width and a height.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[expect(missing_docs)]
pub struct Size {
    pub w: f64,
    pub h: f64,
}

impl Size {
    pub(crate) fn transposed(self) -> Self {
        Self { w: self.h, h: self.w }
    }
}

/// An upright rectangle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(description = "")]
#[expect(missing_docs)]
pub struct Rect {
    pub min_x: f64,
    pub min_y: f64,
    pub max_x: f64,
    pub max_y: f64,
}

#[expect(missing_docs)]
impl Rect {
    pub fn around(Point { x, y }: Point, size: Size) -> Self {
        let (dx, dy) = (size.w / 2.0, size.h / 2.0);
        Self { min_x: x - dx, min_y: y - dy, max_x: x + dx, max_y: y + dy }
    }

    pub fn between(a: Point, b: Point) -> Self {
        Self::from(a).union(b.into())
    }

    /// The smallest rectangle that holds all of these.
    pub fn enclosing<T: Into<Self>>(parts: impl IntoIterator<Item = T>) -> Option<Self> {
        parts.into_iter().map(Into::into).reduce(Self::union)
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            min_x: self.min_x.min(other.min_x),
            min_y: self.min_y.min(other.min_y),
            max_x: self.max_x.max(other.max_x),
            max_y: self.max_y.max(other.max_y),
        }
    }

    pub fn top_left(self) -> Point {
        Point::new(self.min_x, self.min_y)
    }

    pub fn centre(self) -> Point {
        Point::new(self.min_x.midpoint(self.max_x), self.min_y.midpoint(self.max_y))
    }

    pub fn size(self) -> Size {
        Size { w: self.max_x - self.min_x, h: self.max_y - self.min_y }
    }

    pub fn grown(self, by: f64) -> Self {
        let Self { min_x, min_y, max_x, max_y } = self;
        Self { min_x: min_x - by, min_y: min_y - by, max_x: max_x + by, max_y: max_y + by }
    }

    /// Whether they have more than an edge in common.
    pub fn overlaps(self, other: Self) -> bool {
        self.min_x < other.max_x
            && other.min_x < self.max_x
            && self.min_y < other.max_y
            && other.min_y < self.max_y
    }

    /// Whether it is a container of `other`: all around it, and larger.
    pub fn holds(self, other: Self) -> bool {
        self != other && self.union(other) == self
    }

    /// The middle of one side.
    pub fn anchor(self, side: Side) -> Point {
        let Point { x, y } = self.centre();
        match side {
            Side::Top => Point::new(x, self.min_y),
            Side::Right => Point::new(self.max_x, y),
            Side::Bottom => Point::new(x, self.max_y),
            Side::Left => Point::new(self.min_x, y),
        }
    }

    /// The side whose anchor is nearest to `point`.
    pub fn side_at(self, point: Point) -> Side {
        let distance = |side: &Side| self.anchor(*side).distance(point);
        Side::ALL
            .into_iter()
            .min_by(|a, b| distance(a).total_cmp(&distance(b)))
            .unwrap_or(Side::Top)
    }

    pub(crate) fn corners(self) -> [Point; 4] {
        let Self { min_x, min_y, max_x, max_y } = self;
        [(min_x, min_y), (max_x, min_y), (max_x, max_y), (min_x, max_y)]
            .map(|(x, y)| Point { x, y })
    }

    pub(crate) fn mapped(self, change: impl Fn(Point) -> Point) -> Self {
        Self::between(change(self.top_left()), change(Point::new(self.max_x, self.max_y)))
    }

    /// Whether the line from `a` to `b` passes through its inside.
    pub(crate) fn is_cut_by(self, a: Point, b: Point) -> bool {
        let way = a.to(b);
        let sides = self.corners().map(|it| way.x * (it.y - a.y) - way.y * (it.x - a.x));
        self.overlaps(Self::between(a, b))
            && sides.iter().any(|it| *it < 0.0)
            && sides.iter().any(|it| *it > 0.0)
    }
}

impl From<Point> for Rect {
    fn from(point: Point) -> Self {
        Self::around(point, Size::default())
    }
}

/// One of the four anchors of a shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
#[expect(missing_docs)]
pub enum Side {
    Top,
    Right,
    Bottom,
    Left,
}

impl Side {
    /// Clockwise from the top.
    pub const ALL: [Self; 4] = [Self::Top, Self::Right, Self::Bottom, Self::Left];

    pub(crate) fn opposite(self) -> Self {
        Self::ALL[(self as usize + 2) % 4]
    }
}

/// Straight lines from each point to the next.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Path(pub Vec<Point>);

impl Path {
    /// The path through these points, with none left that is not an end or a bend.
    pub(crate) fn orthogonal(points: impl IntoIterator<Item = Point>) -> Self {
        let mut kept: Vec<Point> = Vec::new();
        for point in points {
            if let [.., a, b] = kept[..]
                && ((a.x == b.x && b.x == point.x) || (a.y == b.y && b.y == point.y))
            {
                kept.pop();
            }
            kept.push(point);
        }
        Self(kept)
    }

    /// Its first and last point.
    pub fn ends(&self) -> [Point; 2] {
        [self.0.first(), self.0.last()].map(|it| it.copied().unwrap_or_default())
    }

    /// The points between its ends.
    pub fn bends(&self) -> &[Point] {
        self.0.get(1..self.0.len().saturating_sub(1)).unwrap_or_default()
    }

    pub(crate) fn segments(&self) -> impl Iterator<Item = (Point, Point)> {
        self.0.windows(2).map(|pair| (pair[0], pair[1]))
    }

    fn length(&self) -> f64 {
        self.segments().map(|(a, b)| a.distance(b)).sum()
    }

    /// The point that is `share` of the way along.
    pub(crate) fn at(&self, share: f64) -> Point {
        let mut left = self.length() * share;
        for (a, b) in self.segments() {
            if left <= a.distance(b) {
                return a.towards(b, left);
            }
            left -= a.distance(b);
        }
        self.ends()[1]
    }

    /// How far along it `point` lies, from 0 to 1.
    pub fn share_at(&self, point: Point) -> f64 {
        let mut passed = 0.0;
        for (a, b) in self.segments() {
            if a.distance(point) + point.distance(b) < a.distance(b) + 0.01 {
                let share = (passed + a.distance(point)) / self.length().max(f64::EPSILON);
                return (share * 1e5).round() / 1e5;
            }
            passed += a.distance(b);
        }
        0.5
    }
}
