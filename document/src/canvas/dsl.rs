//! Shapes as agents write and read them, and how that maps to the keys that are stored.

use remora_diagram::{Arrow, Form, IconMode, Point, Routing, Shape, colour, icons, rounded};
use remora_protocol::Refusal;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use strum::VariantNames;

use crate::{Action, Fix, Fixes, json};

/// How far from the origin a coordinate may be, and how large a size.
const FARTHEST: f64 = 1e7;
const LONGEST_TEXT: usize = 20_000;
const MOST_WAYPOINTS: usize = 1000;
const LINE_STYLES: &[&str] = &["solid", "dashed"];
const ANCHORS: &[&str] = &["center", "top", "right", "bottom", "left"];

/// The shapes that tools make.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(description = "")]
#[expect(missing_docs)]
pub enum Kind {
    Rectangle,
    Ellipse,
    Text,
    Connector,
}

/// Colours are CSS colours, or "auto" for one that contrasts.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs)]
pub struct Style {
    pub fill: Option<String>,
    pub stroke: Option<String>,
    pub stroke_width: Option<f64>,
    pub label_color: Option<String>,
    #[schemars(extend("enum" = LINE_STYLES))]
    pub line_style: Option<String>,
    #[serde(flatten)]
    #[schemars(skip)]
    pub unknown: Map<String, Value>,
}

/// The keys of a shape that can be set.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(description = "")]
#[expect(missing_docs)]
pub struct Patch {
    /// Of the centre, or of a connector's start.
    pub x: Option<f64>,
    /// Grows downwards.
    pub y: Option<f64>,
    pub w: Option<f64>,
    pub h: Option<f64>,
    /// The label, or the words of a text.
    #[schemars(extend("x-keep-empty" = true))]
    pub text: Option<String>,
    pub style: Option<Style>,
    /// From list_icons. An empty one removes the icon.
    #[schemars(extend("x-keep-empty" = true))]
    pub icon_id: Option<String>,
    #[schemars(extend("enum" = IconMode::VARIANTS))]
    pub icon_display_mode: Option<String>,
    pub icon_size: Option<f64>,
    /// The shape at which a connector starts. An empty id sets that end free.
    #[schemars(extend("x-keep-empty" = true))]
    pub start_shape_id: Option<String>,
    #[schemars(extend("x-keep-empty" = true))]
    pub end_shape_id: Option<String>,
    /// top, right, bottom or left; or center, to leave the choice to the relay.
    pub start_anchor: Option<String>,
    pub end_anchor: Option<String>,
    #[schemars(extend("enum" = Arrow::VARIANTS))]
    pub start_arrow_style: Option<String>,
    #[schemars(extend("enum" = Arrow::VARIANTS))]
    pub end_arrow_style: Option<String>,
    /// An orthogonal connector with no waypoints is routed around shapes.
    #[schemars(extend("enum" = Routing::VARIANTS))]
    pub routing_mode: Option<String>,
    /// A connector's bends.
    pub waypoints: Option<Vec<Point>>,
    /// How far along a connector its label is, from 0 to 1.
    pub label_position: Option<f64>,
    /// Of a connector's end, if that is on no shape.
    pub x2: Option<f64>,
    pub y2: Option<f64>,
    #[serde(flatten)]
    #[schemars(skip)]
    pub unknown: Map<String, Value>,
}

/// A shape to be added.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[schemars(description = "")]
#[expect(missing_docs)]
pub struct NewShape {
    pub kind: Kind,
    /// An id of your own, which makes a repeated call fail and not add a twin.
    pub id: Option<String>,
    #[serde(flatten)]
    pub keys: Patch,
}

/// The keys that every stored shape has, with `own` on top.
pub fn stored(id: &str, own: Value) -> Value {
    let mut shape = json!({
        "id": id, "x": 0, "y": 0, "rotation": 0, "opacity": 1, "locked": false, "visible": true,
        "fill": "#4a90d9", "stroke": "#2c5282", "strokeWidth": 2,
    });
    json::merge(&mut shape, own);
    shape
}

impl Kind {
    pub(super) fn blank(self, id: &str) -> Value {
        let own = match self {
            Self::Rectangle => {
                json!({ "type": self, "width": 100, "height": 80, "cornerRadius": 0 })
            }
            Self::Ellipse => json!({ "type": self, "radiusX": 50, "radiusY": 40 }),
            Self::Text => json!({
                "type": self, "text": "", "width": 200, "height": 50, "fontSize": 16, "fontFamily": "sans-serif",
                "textAlign": "left", "verticalAlign": "top", "labelColor": "auto",
                "fill": "auto", "stroke": null, "strokeWidth": 0,
            }),
            Self::Connector => json!({
                "type": self, "fill": null, "stroke": "auto", "x2": 0, "y2": 0,
                "startShapeId": null, "endShapeId": null, "startAnchor": "center", "endAnchor": "center",
                "startArrowStyle": "none", "endArrowStyle": "triangle", "startArrow": false, "endArrow": true,
            }),
        };
        stored(id, own)
    }
}

impl Patch {
    /// The keys that are given, in order, with those of the style as `style.fill` and so on.
    pub(super) fn entries(&self) -> Map<String, Value> {
        let mut entries = Map::new();
        for (key, value) in json::entries(json!(self)) {
            if key == "style" {
                entries.extend(
                    json::entries(value).map(|(key, value)| (format!("style.{key}"), value)),
                );
            } else {
                entries.insert(key, value);
            }
        }
        entries.retain(|_, value| !value.is_null());
        entries
    }
}

/// Sets [`Patch::entries`] on a stored shape, and returns the names of those that applied.
pub(super) fn apply(
    shape: &mut Value,
    entries: &Map<String, Value>,
    fixes: &mut Fixes,
) -> Result<Vec<String>, Refusal> {
    let mut applied = Vec::new();
    for (name, value) in entries {
        let Some(value) = checked(name, value, fixes)? else { continue };
        let keys = stored_keys(shape, name, value, entries.contains_key("style.fill"));
        applied.extend((!keys.is_null()).then(|| name.clone()));
        json::merge(shape, keys);
    }
    Ok(applied)
}

/// The value to store, if there is one.
fn checked(name: &str, value: &Value, fixes: &mut Fixes) -> Result<Option<Value>, Refusal> {
    let (text, number) = (value.as_str().unwrap_or_default(), value.as_f64().unwrap_or_default());
    let require = |holds: bool, rule: &str| {
        if holds {
            Ok(Some(value.clone()))
        } else {
            Err(Refusal::invalid(format!("{name} must {rule}.")))
        }
    };
    let mut fix = |action, reason: String| fixes.add(Fix::of_field(action, name, reason));
    let mut one_of = |names: &[&str]| {
        if !names.contains(&text) {
            fix(Action::DroppedInvalid, format!("{name} is one of {}.", names.join(", ")));
        }
        Ok(names.contains(&text).then(|| value.clone()))
    };
    match name {
        "x" | "y" | "x2" | "y2" => require(number.abs() <= FARTHEST, "be within 10,000,000 of 0"),
        "w" | "h" | "iconSize" => {
            require(number > 0.0 && number <= FARTHEST, "be above 0, and at most 10,000,000")
        }
        "style.strokeWidth" => require((0.0..=200.0).contains(&number), "be from 0 to 200"),
        "text" => require(text.len() <= LONGEST_TEXT, "have at most 20,000 bytes"),
        "waypoints" => {
            let points = value.as_array().map_or(&[][..], Vec::as_slice);
            let is_near = |it: &Value| {
                ["x", "y"].iter().all(|key| it[key].as_f64().is_some_and(|it| it.abs() <= FARTHEST))
            };
            require(
                points.len() <= MOST_WAYPOINTS && points.iter().all(is_near),
                "be at most 1,000 points within 10,000,000 of 0",
            )
        }
        "iconDisplayMode" => one_of(IconMode::VARIANTS),
        "startArrowStyle" | "endArrowStyle" => one_of(Arrow::VARIANTS),
        "routingMode" => one_of(Routing::VARIANTS),
        "style.lineStyle" => one_of(LINE_STYLES),
        "startShapeId" | "endShapeId" => {
            Ok(Some(if text.is_empty() { Value::Null } else { value.clone() }))
        }
        "startAnchor" | "endAnchor" => {
            let known = ANCHORS.iter().find(|it| it.eq_ignore_ascii_case(text));
            Ok(Some(known.copied().unwrap_or(text).into()))
        }
        "style.fill" | "style.stroke" | "style.labelColor" => {
            let colour = colour::normalise(text);
            if colour.is_none() {
                fix(Action::DroppedInvalid, format!("{name} is a CSS colour, or \"auto\"."));
            }
            Ok(colour.map(Into::into))
        }
        "labelPosition" => {
            if !(0.0..=1.0).contains(&number) {
                fix(Action::Clamped, "labelPosition is from 0 to 1.".into());
            }
            Ok(Some(number.clamp(0.0, 1.0).into()))
        }
        "iconId" => {
            // It is kept, since another editor may have that icon.
            if !text.is_empty() && icons::get(text).is_none() {
                let near = icons::near(text).join(", ");
                fix(
                    Action::Unresolved,
                    format!("There is no icon {text:?}; the nearest are {near}."),
                );
            }
            require(text.len() <= 200, "have at most 200 bytes")
        }
        _ => {
            fix(Action::DroppedUnknown, format!("A shape has no key {name}."));
            Ok(None)
        }
    }
}

/// What one key of the DSL sets on this shape, or null if it is not for its type.
fn stored_keys(shape: &Value, name: &str, value: Value, has_fill: bool) -> Value {
    let kind = shape["type"].as_str().unwrap_or_default();
    let half = || value.as_f64().unwrap_or_default() / 2.0;
    match (name, kind) {
        ("x" | "y", _) | ("text", "text") => json!({ name: value }),
        ("text", _) => json!({ "label": value }),
        // An editor paints a text in its fill.
        ("style.labelColor", "text") if !has_fill => json!({ "labelColor": value, "fill": value }),
        _ if name.starts_with("style.") => json!({ &name["style.".len()..]: value }),
        ("w" | "h", "connector" | "line" | "group") => Value::Null,
        ("w", "ellipse") => json!({ "radiusX": half() }),
        ("h", "ellipse") => json!({ "radiusY": half() }),
        ("w", _) => json!({ "width": value }),
        ("h", _) => json!({ "height": value }),
        (_, "connector" | "line" | "group" | "text") if name.starts_with("icon") => Value::Null,
        _ if name.starts_with("icon") => json!({ name: value }),
        ("startArrowStyle" | "endArrowStyle", "connector") => {
            json!({ name: value, name.trim_end_matches("Style"): value != "none" })
        }
        (_, "connector") | ("x2" | "y2", "line") => json!({ name: value }),
        _ => Value::Null,
    }
}

/// A stored shape as an agent reads it.
pub fn read(id: &str, stored: &Value) -> Value {
    let (shape, kind) = (Shape::of(stored), stored["type"].as_str().unwrap_or_default());
    let pick = |keys: &str| {
        Map::from_iter(
            keys.split(' ')
                .filter(|it| !stored[it].is_null())
                .map(|it| (it.into(), stored[it].clone())),
        )
    };
    let mut dsl = json!({ "id": id, "kind": kind, "x": stored["x"], "y": stored["y"] });
    if !matches!(shape.form, Form::Line(_) | Form::Group(_)) {
        json::merge(&mut dsl, json!({ "w": shape.rect.size().w, "h": shape.rect.size().h }));
    }
    if kind == "file" {
        json::merge(&mut dsl, pick("fileName mimeType fileSize fileCategory blobRef").into());
        dsl["label"] = stored["label"].clone();
    } else if !shape.text.is_empty() {
        dsl["text"] = shape.text.into();
    }
    match kind {
        "file" => {}
        "rectangle" | "ellipse" | "text" | "connector" => {
            dsl["style"] = pick("fill stroke strokeWidth labelColor lineStyle").into();
        }
        _ => dsl["_unmapped"] = true.into(),
    }
    if shape.icon.is_some() {
        json::merge(&mut dsl, pick("iconId iconDisplayMode iconSize").into());
    }
    if kind == "connector" {
        json::merge(
            &mut dsl,
            json!({ "startShapeId": stored["startShapeId"], "endShapeId": stored["endShapeId"] }),
        );
    }
    let more =
        "startAnchor endAnchor startArrowStyle endArrowStyle routingMode waypoints x2 y2 childIds";
    json::merge(&mut dsl, pick(more).into());
    round(&mut dsl);
    json::merge(&mut dsl, pick("labelPosition").into());
    if let Some(part) = shape.part {
        dsl["diagramId"] = part.diagram.into();
    }
    dsl
}

/// Rounds every number to two decimals, and writes whole ones without a fraction.
pub fn round(value: &mut Value) {
    match value {
        Value::Number(number) => {
            *value = json::number(rounded(number.as_f64().unwrap_or_default()))
        }
        Value::Array(items) => items.iter_mut().for_each(round),
        Value::Object(entries) => entries.values_mut().for_each(round),
        _ => {}
    }
}
