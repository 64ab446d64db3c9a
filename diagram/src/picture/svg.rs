//! Writes the SVG. All that comes from a shape is a number, a parsed colour, or escaped text.

use std::collections::BTreeMap;

use serde_json::Value;

use super::Picture;
use crate::colour::{self, Colour, LINE, PAPER};
use crate::text::LEADING;
use crate::{Arrow, Form, IconMode, Line, Path, Point, Rect, Routing, Shape, Size, icons, rounded};

const CORNER: f64 = 7.0;
/// Text that would have fewer pixels than this is left out, since it would only be slow.
const SMALLEST_TEXT: f64 = 2.0;

#[derive(Default)]
struct Writer {
    /// The icons in use, by id.
    symbols: BTreeMap<&'static str, String>,
    body: String,
}

pub fn write(picture: &Picture<'_>, scale: f64) -> String {
    let mut writer = Writer::default();
    // A connector's label goes over all lines.
    let mut line_labels = String::new();
    for (stored, shape) in &picture.shapes {
        let label = if shape.font_size * scale < SMALLEST_TEXT {
            String::new()
        } else {
            label(stored, shape)
        };
        let content = match shape.line() {
            Some(line) => {
                line_labels += &label;
                connector(stored, line)
            }
            None => outline(stored, shape) + &writer.icon(stored, shape) + &label,
        };
        let opacity = stored["opacity"].as_f64().unwrap_or(1.0).clamp(0.0, 1.0);
        let degrees =
            if shape.line().is_some() { 0.0 } else { rounded(shape.rotation.to_degrees()) };
        writer.body += &if opacity < 1.0 || degrees != 0.0 {
            format!(
                "<g opacity=\"{opacity}\" transform=\"rotate({degrees} {})\">{content}</g>\n",
                shape.rect.centre()
            )
        } else {
            content + "\n"
        };
    }
    let (view, symbols) = (picture.view, String::from_iter(writer.symbols.into_values()));
    let [w, h] = [view.size().w, view.size().h].map(rounded);
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"{} {w} {h}\" width=\"{w}\" height=\"{h}\" \
         font-family=\"Inter, Helvetica, Arial, sans-serif\" stroke-linejoin=\"round\">\n\
         <defs>{symbols}</defs><rect {} fill=\"#fff\"/>\n{}{line_labels}</svg>",
        view.top_left(),
        place(view),
        writer.body,
    )
}

fn place(rect: Rect) -> String {
    let [x, y, w, h] = [rect.min_x, rect.min_y, rect.size().w, rect.size().h].map(rounded);
    format!("x=\"{x}\" y=\"{y}\" width=\"{w}\" height=\"{h}\"")
}

fn css(colour: Option<Colour>) -> String {
    colour.map_or("none".into(), |it| it.to_css_hex().to_string())
}

fn stroke_width(stored: &Value) -> f64 {
    stored["strokeWidth"].as_f64().unwrap_or(2.0).clamp(0.0, 200.0)
}

fn stroke(stored: &Value) -> String {
    let (colour, width) =
        (css(colour::paint(stored["stroke"].as_str(), LINE)), stroke_width(stored));
    let dashes = match stored["lineStyle"].as_str() {
        Some("dashed" | "dotted") => format!(" stroke-dasharray=\"{}\"", 2.0 + 2.0 * width),
        _ => String::new(),
    };
    format!("stroke=\"{colour}\" stroke-width=\"{width}\"{dashes}")
}

/// The colour behind a shape's label.
fn fill(stored: &Value, shape: &Shape) -> Option<Colour> {
    let has_body = shape.encloses_label() && !matches!(shape.form, Form::Text);
    colour::paint(stored["fill"].as_str().filter(|_| has_body), PAPER)
}

fn ink(stored: &Value, shape: &Shape) -> String {
    let key = if matches!(shape.form, Form::Text) { "fill" } else { "labelColor" };
    let chosen = stored[key].as_str().unwrap_or(colour::AUTO);
    css(colour::paint(Some(chosen), colour::contrasting(fill(stored, shape).as_ref())))
}

fn outline(stored: &Value, shape: &Shape) -> String {
    let paint = format!("fill=\"{}\" {}", css(fill(stored, shape)), stroke(stored));
    let (Point { x, y }, Size { w, h }) = (shape.rect.centre(), shape.rect.size());
    match shape.form {
        _ if matches!(shape.icon, Some((_, IconMode::IconOnly, _))) => String::new(),
        Form::Text => String::new(),
        Form::Ellipse => format!(
            "<ellipse cx=\"{x}\" cy=\"{y}\" rx=\"{}\" ry=\"{}\" {paint}/>",
            w / 2.0,
            h / 2.0
        ),
        _ => {
            let radius = stored["cornerRadius"].as_f64().unwrap_or(0.0).clamp(0.0, w.min(h) / 2.0);
            format!("<rect {} rx=\"{radius}\" {paint}/>", place(shape.rect))
        }
    }
}

impl Writer {
    fn icon(&mut self, stored: &Value, shape: &Shape) -> String {
        let Some(icon) = shape.icon.as_ref().and_then(|(id, ..)| icons::get(id)) else {
            return String::new();
        };
        let name = format!("icon-{}", icon.number);
        self.symbols.entry(&icon.id).or_insert_with(|| {
            format!("<symbol id=\"{name}\" viewBox=\"{}\">{}</symbol>", icon.view_box, icon.body)
        });
        format!(
            "<use href=\"#{name}\" {} color=\"{}\"/>",
            place(shape.rooms().0),
            ink(stored, shape)
        )
    }
}

fn label(stored: &Value, shape: &Shape) -> String {
    let Some((rect, wrapped)) = shape.label() else { return String::new() };
    let (size, room, is_text) = (shape.font_size, shape.rect, matches!(shape.form, Form::Text));
    let setting = |key: &str| stored[key].as_str().filter(|_| is_text);
    let (x, anchor) = match setting("textAlign") {
        Some("left") => (room.min_x, "start"),
        Some("right") => (room.max_x, "end"),
        _ => (rect.centre().x, "middle"),
    };
    let top = match setting("verticalAlign") {
        Some("top") => room.min_y,
        Some("bottom") => room.max_y - wrapped.size.h,
        _ => rect.centre().y - wrapped.size.h / 2.0,
    };
    let mut svg = shape
        .line()
        .map_or(String::new(), |_| format!("<rect {} rx=\"3\" fill=\"#fff\"/>", place(rect)));
    let ink = ink(stored, shape);
    for (at, line) in wrapped.lines.iter().enumerate() {
        // The baseline at which capitals are centred in their line.
        let [x, y] = [x, top + size * (LEADING * (at as f64 + 0.5) + 0.36)].map(rounded);
        let line =
            line.replace(|it: char| it.is_control() || matches!(it, '\u{fffe}' | '\u{ffff}'), " ");
        let line = line.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        svg += &format!(
            "<text x=\"{x}\" y=\"{y}\" font-size=\"{size}\" text-anchor=\"{anchor}\" fill=\"{ink}\">{line}</text>"
        );
    }
    svg
}

fn connector(stored: &Value, line: &Line) -> String {
    let (mut points, width) = (line.path.0.clone(), stroke_width(stored));
    let colour = css(colour::paint(stored["stroke"].as_str(), LINE));
    let (mut heads, last) = (String::new(), points.len() - 1);
    for (end, (at, before)) in line.ends.iter().zip([(0, 1), (last, last - 1)]) {
        let (tip, length) = (points[at], 7.0 + 1.5 * width);
        let back = |share: f64| tip.towards(line.path.0[before], length * share);
        let [a, b] = [0.42, -0.42].map(|radians| back(1.09).turned(tip, radians));
        heads += &match end.arrow {
            Arrow::None => continue,
            Arrow::Triangle => format!("<path d=\"M{a}L{tip}L{b}Z\" fill=\"{colour}\"/>"),
            Arrow::Diamond => {
                format!("<path d=\"M{a}L{tip}L{b}L{}Z\" fill=\"{colour}\"/>", back(2.0))
            }
            Arrow::Open => format!(
                "<path d=\"M{a}L{tip}L{b}\" fill=\"none\" stroke=\"{colour}\" stroke-width=\"{width}\"/>"
            ),
        };
        // A blunt line would show beside a sharp tip.
        if end.arrow != Arrow::Open {
            points[at] = back(0.7);
        }
    }
    let radius = if line.routing == Routing::Curved { f64::INFINITY } else { CORNER };
    format!(
        "<path d=\"{}\" fill=\"none\" {}/>{heads}",
        course(&Path(points), radius),
        stroke(stored)
    )
}

/// Path data, with corners rounded.
fn course(path: &Path, radius: f64) -> String {
    let [start, end] = path.ends();
    let corners = path.0.windows(3).map(|it| {
        let [from, to] =
            [it[0], it[2]].map(|next| it[1].towards(next, radius.min(it[1].distance(next) / 2.0)));
        format!("L{from}Q{} {to}", it[1])
    });
    format!("M{start}{}L{end}", String::from_iter(corners))
}
