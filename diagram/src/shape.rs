//! What the relay understands of a stored shape. Editors store more, and anything at all, so a key
//! that is missing or of the wrong type reads as its default.

use std::collections::BTreeMap;
use std::f64::consts::SQRT_2;

use serde_json::Value;

use crate::text::{self, LABEL_SIZE, Wrapped};
use crate::{Path, Point, Rect, Side, Size};

/// Between a label and the outline of its box, at the least.
const PADDING: f64 = 4.0;
/// Between a label and the outline of a box that is made for it.
const COMFORT: Size = Size { w: 14.0, h: 10.0 };
const ICON_GAP: f64 = 10.0;
/// Coordinates that editors wrote are read as no larger than this.
const FARTHEST: f64 = 1e9;

/// The shapes of a page, by id.
pub type Shapes = BTreeMap<String, Shape>;

/// A shape's geometry and words.
#[derive(Clone, Debug)]
pub struct Shape {
    /// Its stored type.
    pub kind: String,
    /// What sort of geometry it has.
    pub form: Form,
    /// Its box before it is rotated, or the bounds of its path.
    pub rect: Rect,
    /// In radians, clockwise.
    pub rotation: f64,
    /// Its label, or the body of a text.
    pub text: String,
    /// The size of that.
    pub font_size: f64,
    /// The id of its icon, how it is shown, and its size.
    pub icon: Option<(String, IconMode, f64)>,
    /// Whether it is drawn.
    pub is_visible: bool,
    /// What it is in a generated diagram.
    pub part: Option<Part>,
}

/// A shape's role in a generated diagram.
#[derive(Clone, Debug)]
pub struct Part {
    /// The diagram's id.
    pub diagram: String,
    /// Such as `node:api`.
    pub name: String,
}

/// The sorts of shape.
#[derive(Clone, Debug)]
pub enum Form {
    /// A rectangle, a file card, or a shape of some library.
    Box,
    /// An ellipse.
    Ellipse,
    /// Words with no outline.
    Text,
    /// The ids of shapes that move as one.
    Group(Vec<String>),
    /// A connector, or a plain line.
    Line(Line),
}

/// A connector's course.
#[derive(Clone, Debug)]
pub struct Line {
    /// What is drawn.
    pub path: Path,
    /// Its start and its end.
    pub ends: [End; 2],
    /// How it gets there.
    pub routing: Routing,
    /// How far along the label is, from 0 to 1.
    pub label_position: f64,
    /// Whether its ends are meant to be on shapes.
    pub is_connector: bool,
}

/// One end of a connector.
#[derive(Clone, Debug)]
pub struct End {
    /// The shape that it is attached to.
    pub shape: Option<String>,
    /// The anchor that it sits on, if that is one of the four.
    pub side: Option<Side>,
    /// Its head.
    pub arrow: Arrow,
}

/// How a connector gets from end to end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
#[expect(missing_docs)]
pub enum Routing {
    Straight,
    Orthogonal,
    Curved,
}

/// The head at one end of a connector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
#[expect(missing_docs)]
pub enum Arrow {
    None,
    Triangle,
    Open,
    Diamond,
}

/// Where an icon is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum IconMode {
    /// Beside the label.
    Inside,
    /// On the top right corner.
    Badge,
    /// In place of the box, with the label beneath.
    IconOnly,
}

fn number(value: &Value, default: f64) -> f64 {
    value.as_f64().map_or(default, |it| it.clamp(-FARTHEST, FARTHEST))
}

fn named<T: std::str::FromStr>(value: &Value) -> Option<T> {
    value.as_str()?.parse().ok()
}

impl Shape {
    /// Reads a stored shape.
    pub fn of(stored: &Value) -> Self {
        let form = match stored["type"].as_str().unwrap_or_default() {
            "ellipse" => Form::Ellipse,
            "text" => Form::Text,
            "connector" | "line" => Form::Line(Line::of(stored)),
            "group" => {
                let ids = stored["childIds"].as_array().into_iter().flatten();
                Form::Group(ids.filter_map(Value::as_str).map(Into::into).collect())
            }
            _ => Form::Box,
        };
        let length = |key: &str, default| number(&stored[key], default).abs();
        let centre = Point::new(number(&stored["x"], 0.0), number(&stored["y"], 0.0));
        let rect = match &form {
            Form::Line(line) => Rect::enclosing(line.path.0.iter().copied()).unwrap_or_default(),
            Form::Group(_) => centre.into(),
            Form::Ellipse => {
                let (w, h) = (length("radiusX", 50.0) * 2.0, length("radiusY", 40.0) * 2.0);
                Rect::around(centre, Size { w, h })
            }
            _ => {
                Rect::around(centre, Size { w: length("width", 100.0), h: length("height", 80.0) })
            }
        };
        // DocuShark's tools put the words of a text under `content`.
        let (keys, font_size) = match form {
            Form::Text => (["text", "content"], length("fontSize", 16.0)),
            _ => (["label", "fileName"], length("labelFontSize", LABEL_SIZE)),
        };
        let icon = stored["iconId"].as_str().filter(|id| !id.is_empty()).map(|id| {
            let mode = named(&stored["iconDisplayMode"]).unwrap_or(IconMode::Inside);
            (id.to_owned(), mode, length("iconSize", 24.0))
        });
        // A copy that someone has pasted has the same tag, and is no part of the diagram.
        let tag = &stored["diagram"];
        let part =
            named(&tag["id"]).zip(named(&tag["part"])).filter(|_| tag["shape"] == stored["id"]);
        Self {
            kind: named(&stored["type"]).unwrap_or_default(),
            part: part.map(|(diagram, name)| Part { diagram, name }),
            text: keys.iter().find_map(|key| stored[key].as_str()).unwrap_or_default().into(),
            rotation: number(&stored["rotation"], 0.0),
            is_visible: stored["visible"] != false,
            font_size: font_size.clamp(1.0, 1000.0),
            form,
            rect,
            icon,
        }
    }

    /// Its course, if it is a connector or a line.
    pub fn line(&self) -> Option<&Line> {
        if let Form::Line(line) = &self.form { Some(line) } else { None }
    }

    /// Whether it takes up an area that others should keep out of.
    pub fn is_solid(&self) -> bool {
        self.is_visible && matches!(self.form, Form::Box | Form::Ellipse | Form::Text)
    }

    /// The upright rectangle around it, once it is rotated.
    pub fn bounds(&self) -> Rect {
        if self.rotation == 0.0 || self.line().is_some() {
            return self.rect;
        }
        let turned = self.rect.corners().map(|it| it.turned(self.rect.centre(), self.rotation));
        Rect::enclosing(turned).unwrap_or(self.rect)
    }

    /// All that is painted for it, its label included.
    pub fn extent(&self) -> Rect {
        self.label().map_or(self.bounds(), |(rect, _)| self.bounds().union(rect))
    }

    /// Where its outline meets the line from its centre to `point`.
    pub fn edge_towards(&self, point: Point) -> Point {
        let (centre, Size { w, h }) = (self.rect.centre(), self.rect.size());
        let way = centre.to(point.turned(centre, -self.rotation));
        let (x, y) = (2.0 * way.x / w.max(1.0), 2.0 * way.y / h.max(1.0));
        let reach =
            if matches!(self.form, Form::Ellipse) { x.hypot(y) } else { x.abs().max(y.abs()) };
        centre.towards(point, centre.distance(point) / reach.max(f64::EPSILON))
    }

    /// The part of its inside that is the icon's, and the part that is the label's.
    pub(crate) fn rooms(&self) -> (Rect, Rect) {
        let Size { w, h } = self.rect.size();
        let mut inside = match self.form {
            Form::Text => self.rect,
            Form::Ellipse => {
                Rect::around(self.rect.centre(), Size { w: w / SQRT_2, h: h / SQRT_2 })
            }
            _ => self.rect.grown(-PADDING),
        };
        let square = |centre, side| Rect::around(centre, Size { w: side, h: side });
        let icon = match self.icon {
            None => Rect::default(),
            Some((_, IconMode::IconOnly, _)) => square(self.rect.centre(), w.min(h)),
            Some((_, IconMode::Badge, side)) => square(self.rect.corners()[1], side),
            Some((_, IconMode::Inside, side)) if self.text.is_empty() => {
                square(inside.centre(), side)
            }
            Some((_, IconMode::Inside, side)) => {
                inside.min_x += ICON_GAP + side;
                square(Point::new(inside.min_x - side / 2.0, inside.centre().y), side)
            }
        };
        (icon, inside)
    }

    /// Whether its label has to stay within it.
    pub(crate) fn encloses_label(&self) -> bool {
        self.is_solid() && !matches!(self.icon, Some((_, IconMode::IconOnly, _)))
    }

    /// The place and the lines of its label.
    pub fn label(&self) -> Option<(Rect, Wrapped<'_>)> {
        if self.text.trim().is_empty() || matches!(self.form, Form::Group(_)) {
            return None;
        }
        if self.encloses_label() {
            let (_, room) = self.rooms();
            let wrapped = text::wrap(&self.text, self.font_size, room.size().w);
            return Some((Rect::around(room.centre(), wrapped.size), wrapped));
        }
        let wrapped = text::wrap_freely(&self.text, self.font_size, 140.0);
        let size = Size { w: wrapped.size.w + 2.0 * PADDING, h: wrapped.size.h + 2.0 };
        let beneath = self.rect.anchor(Side::Bottom).moved(Point::new(0.0, PADDING + size.h / 2.0));
        let centre = self.line().map_or(beneath, |line| line.path.at(line.label_position));
        Some((Rect::around(centre, size), wrapped))
    }

    /// Whether its label is larger than the room for it.
    pub fn clips_label(&self) -> bool {
        let label = self.label().filter(|_| self.encloses_label());
        label.is_some_and(|(rect, _)| !self.rooms().1.grown(0.5).holds(rect))
    }

    /// The size at which it would hold its label and icon with ease.
    pub fn fitting_size(&self) -> Size {
        let up_to = |length: f64, step: f64| (length / step).ceil() * step;
        if matches!(self.form, Form::Text) {
            let Size { w, h } = text::wrap_freely(&self.text, self.font_size, 320.0).size;
            return Size { w: up_to(w + 2.0, 2.0), h: up_to(h, 2.0) };
        }
        let Size { w, h } = text::wrap_freely(&self.text, self.font_size, 150.0).size;
        let (w, h) = match self.icon {
            Some((_, IconMode::Inside, side)) => (w + side + ICON_GAP, h.max(side)),
            _ => (w, h),
        };
        let (w, h) = match self.form {
            Form::Ellipse => ((w + COMFORT.w) * SQRT_2, (h + PADDING) * SQRT_2),
            _ => (w + 2.0 * COMFORT.w, h + 2.0 * COMFORT.h),
        };
        Size { w: up_to(w, 20.0).max(120.0), h: up_to(h, 4.0).max(52.0) }
    }
}

impl Line {
    fn of(stored: &Value) -> Self {
        let point =
            |it: &Value, x: &str, y: &str| Point::new(number(&it[x], 0.0), number(&it[y], 0.0));
        let routing = named(&stored["routingMode"]);
        let waypoints =
            stored["waypoints"].as_array().filter(|_| routing != Some(Routing::Straight));
        let mut path = vec![point(stored, "x", "y")];
        path.extend(waypoints.into_iter().flatten().map(|it| point(it, "x", "y")));
        path.push(point(stored, "x2", "y2"));
        let end = |[shape, anchor, style, flag]: [&str; 4]| End {
            shape: stored[shape].as_str().filter(|id| !id.is_empty()).map(Into::into),
            side: named(&stored[anchor]),
            arrow: named(&stored[style]).unwrap_or(if stored[flag] == true {
                Arrow::Triangle
            } else {
                Arrow::None
            }),
        };
        Self {
            path: Path(path),
            ends: [
                end(["startShapeId", "startAnchor", "startArrowStyle", "startArrow"]),
                end(["endShapeId", "endAnchor", "endArrowStyle", "endArrow"]),
            ],
            routing: routing.unwrap_or(Routing::Straight),
            label_position: number(&stored["labelPosition"], 0.5).clamp(0.0, 1.0),
            is_connector: stored["type"] == "connector",
        }
    }

    /// The ids of the shapes that it is attached to.
    pub fn attached(&self) -> impl Iterator<Item = &str> {
        self.ends.iter().filter_map(|end| end.shape.as_deref())
    }

    /// Whether the two may share a line: they have the same source, or the same target.
    pub(crate) fn is_related_to(&self, other: &Self) -> bool {
        self.ends.iter().zip(&other.ends).any(|(a, b)| a.shape.is_some() && a.shape == b.shape)
    }
}
