//! Geometry in a form that belongs to neither engine.

use serde_json::Value;
use skrifa::instance::{LocationRef, Size};
use skrifa::{FontRef, MetadataProvider};

pub type Point = [f64; 2];

/// Two corners.
pub type Rect = [Point; 2];

#[derive(Default)]
pub struct Drawing {
    pub boxes: Vec<Box>,
    pub routes: Vec<Route>,
}

#[derive(Default)]
pub struct Box {
    pub id: String,
    pub rect: Rect,
    pub is_frame: bool,
    pub is_title: bool,
    pub clips_label: bool,
}

#[derive(Default)]
pub struct Route {
    pub ends: [String; 2],
    pub points: Vec<Point>,
    pub label: Option<Rect>,
}

pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_default()
}

fn around([x, y]: Point, [w, h]: Point) -> Rect {
    [[x - w / 2.0, y - h / 2.0], [x + w / 2.0, y + h / 2.0]]
}

/// The width and height of words that are wrapped at spaces, in the font of our pictures.
fn measure(text: &str, size: f64, most: f64) -> Point {
    let Ok(font) = FontRef::new(include_bytes!("../../../diagram/fonts/Inter-Regular.otf")) else {
        return [f64::NAN; 2];
    };
    let metrics = font.glyph_metrics(Size::new(size as f32), LocationRef::default());
    let width = |text: &str| {
        text.chars()
            .filter_map(|it| metrics.advance_width(font.charmap().map(it)?))
            .map(f64::from)
            .sum::<f64>()
    };
    let mut lines: Vec<f64> = Vec::new();
    for word in text.split(' ') {
        match lines.last_mut() {
            Some(line) if *line + width(" ") + width(word) <= most => {
                *line += width(" ") + width(word)
            }
            _ => lines.push(width(word)),
        }
    }
    [lines.iter().copied().fold(0.0, f64::max), lines.len() as f64 * size * 1.3]
}

impl Drawing {
    /// From the results of `get_page` and `generate_diagram`.
    pub fn of_page(page: &Value, made: &Value) -> Self {
        let mut drawing = Self::default();
        for shape in page["shapes"].as_array().into_iter().flatten() {
            let text = |key: &str| shape[key].as_str().unwrap_or_default().to_owned();
            let point = |it: &Value, x: &str, y: &str| [number(&it[x]), number(&it[y])];
            if shape["kind"] == "connector" {
                let bends = shape["waypoints"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .map(|it| point(it, "x", "y"));
                let points = Vec::from_iter(
                    [point(shape, "x", "y")]
                        .into_iter()
                        .chain(bends)
                        .chain([point(shape, "x2", "y2")]),
                );
                let [w, h] = measure(&text("text"), 12.0, 140.0);
                let label = shape["labelPosition"]
                    .as_f64()
                    .map(|it| around(along(&points, it), [w + 8.0, h + 2.0]));
                drawing.routes.push(Route {
                    ends: [text("startShapeId"), text("endShapeId")],
                    points,
                    label,
                });
                continue;
            }
            let (size, is_title) = (point(shape, "w", "h"), shape["kind"] == "text");
            let [w, h] =
                size.map(|it| if shape["kind"] == "ellipse" { it / 2.0_f64.sqrt() } else { it });
            let w = w - if shape["iconId"].is_string() { 34.0 } else { 0.0 };
            let needed = measure(&text("text"), if is_title { 13.0 } else { 14.0 }, w);
            drawing.boxes.push(Box {
                id: text("id"),
                rect: around(point(shape, "x", "y"), size),
                is_frame: made["groups"]
                    .as_object()
                    .is_some_and(|it| it.values().any(|id| *id == shape["id"])),
                clips_label: !(needed[0] <= w && needed[1] <= h),
                is_title,
            });
        }
        drawing
    }
}

fn along(points: &[Point], share: f64) -> Point {
    let length = |pair: &[Point]| (pair[1][0] - pair[0][0]).hypot(pair[1][1] - pair[0][1]);
    let mut left = share * points.windows(2).map(length).sum::<f64>();
    for pair in points.windows(2) {
        if left <= length(pair) {
            return [0, 1]
                .map(|axis| pair[0][axis] + (pair[1][axis] - pair[0][axis]) * left / length(pair));
        }
        left -= length(pair);
    }
    points[points.len() - 1]
}
