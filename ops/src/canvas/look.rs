//! Reading a canvas page, as data or as a picture.

use std::collections::{BTreeMap, HashSet};

use base64::prelude::{BASE64_STANDARD, Engine};
use remora_actors::Session;
use remora_diagram::{Rect, problems};
use remora_document::canvas::{Sheet, dsl};
use remora_protocol::Refusal;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::contract::Json;
use crate::documents::Source;
use crate::files::Transport;
use crate::pages::OnPage;
use crate::{DocumentOperation, Effect, Group, Info};

/// Read the shapes of a canvas page, from back to front. x and y are centres. Filters combine. On a
/// large page, ask for the summary first.
#[derive(Deserialize, JsonSchema)]
pub struct GetPage {
    #[serde(flatten)]
    page: OnPage,
    /// Only these shapes, which may be members of groups.
    ids: Option<Vec<String>>,
    /// Only these kinds, such as rectangle or connector.
    kinds: Option<Vec<String>>,
    /// Only shapes with this in their words, in any letter case.
    text: Option<String>,
    /// Only shapes that reach into this area, and their connectors.
    region: Option<Rect>,
    /// Only these keys of each shape, and its id.
    fields: Option<Vec<String>>,
    /// In place of the shapes, their number by kind and their bounds.
    summary: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum Shapes {
    Each {
        shapes: Vec<Value>,
        source: Source,
    },
    Summary {
        count: usize,
        by_kind: BTreeMap<String, usize>,
        bounds: Option<Json<Rect>>,
        source: Source,
    },
}

fn rounded(rect: Rect) -> Json<Rect> {
    let mut rect = json!(rect);
    dsl::round(&mut rect);
    Json::new(rect)
}

impl DocumentOperation for GetPage {
    const INFO: Info = Info::new("get_page", "Read a canvas page", Group::Diagram, Effect::Reads);
    type Output = Shapes;

    fn apply(&self, session: &mut Session<'_, '_, '_>) -> Result<Shapes, Refusal> {
        self.page.canvas(session, |sheet| {
            let ids = self.select(sheet)?;
            if self.summary == Some(true) {
                let mut by_kind = BTreeMap::new();
                ids.iter().for_each(|id| {
                    *by_kind.entry(sheet.shapes()[id].kind.clone()).or_default() += 1
                });
                let bounds = Rect::enclosing(ids.iter().map(|id| sheet.bounds(id))).map(rounded);
                return Ok(Shapes::Summary {
                    count: ids.len(),
                    by_kind,
                    bounds,
                    source: Source::Relay,
                });
            }
            let read = |id: &String| {
                let mut shape = dsl::read(id, &sheet.get(id).ok()?);
                if let Some((fields, keys)) = self.fields.as_ref().zip(shape.as_object_mut()) {
                    keys.retain(|key, _| key == "id" || fields.contains(key));
                }
                Some(shape)
            };
            Ok(Shapes::Each {
                shapes: ids.iter().filter_map(read).collect(),
                source: Source::Relay,
            })
        })
    }
}

impl GetPage {
    fn select(&self, sheet: &Sheet<'_, '_, '_>) -> Result<Vec<String>, Refusal> {
        let (shapes, text, region) =
            (sheet.shapes(), self.text.as_deref().map(str::to_lowercase), checked(self.region)?);
        let wanted = self.ids.as_ref().map(HashSet::<&String>::from_iter);
        let is_inside =
            |id: &str| region.is_none_or(|region| region.grown(0.001).overlaps(sheet.bounds(id)));
        let is_of_kind = |id: &str| {
            self.kinds
                .as_ref()
                .is_none_or(|it| it.iter().any(|it| it.eq_ignore_ascii_case(&shapes[id].kind)))
        };
        let matches = |id: &String| {
            wanted.as_ref().is_none_or(|wanted| wanted.contains(id))
                && text.as_ref().is_none_or(|text| shapes[id].text.to_lowercase().contains(text))
        };
        let mut ids =
            if wanted.is_some() { sheet.with_members(sheet.order()) } else { sheet.order() };
        let found = HashSet::<String>::from_iter(
            ids.iter().filter(|id| matches(id) && is_inside(id)).cloned(),
        );
        let comes_along = |id: &String| {
            region.is_some()
                && shapes[id].line().is_some_and(|it| it.attached().any(|it| found.contains(it)))
        };
        ids.retain(|id| (found.contains(id) || comes_along(id)) && is_of_kind(id));
        Ok(ids)
    }
}

fn checked(region: Option<Rect>) -> Result<Option<Rect>, Refusal> {
    let is_sound = |it: Rect| [it.size().w, it.size().h].iter().all(|it| (0.0..=1e10).contains(it));
    let rule =
        "region: minX and minY may not be above maxX and maxY, nor over 10,000,000,000 below.";
    if region.is_none_or(is_sound) { Ok(region) } else { Err(Refusal::invalid(rule)) }
}

/// Read one shape.
#[derive(Deserialize, JsonSchema)]
pub struct GetShape {
    #[serde(flatten)]
    page: OnPage,
    /// The shape.
    id: String,
}

#[derive(Serialize, JsonSchema)]
pub struct OneShape {
    shape: Value,
    source: Source,
}

impl DocumentOperation for GetShape {
    const INFO: Info = Info::new("get_shape", "Read a shape", Group::Diagram, Effect::Reads);
    type Output = OneShape;

    fn apply(&self, session: &mut Session<'_, '_, '_>) -> Result<OneShape, Refusal> {
        let stored = self.page.canvas(session, |sheet| sheet.get(&self.id))?;
        Ok(OneShape { shape: dsl::read(&self.id, &stored), source: Source::Relay })
    }
}

/// See a canvas page as a picture. `problems` lists shapes that overlap, labels that are clipped, and
/// connectors that are loose or run through a shape.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RenderPage {
    #[serde(flatten)]
    page: OnPage,
    /// A PNG image unless you ask for SVG text.
    format: Option<PictureFormat>,
    /// Show only this area, to look closely at part of a large page.
    region: Option<Rect>,
    /// The most pixels on a PNG's longer side, up to 4000. 1568 unless you say otherwise.
    max_size: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum PictureFormat {
    Png,
    Svg,
}

#[derive(Serialize, JsonSchema)]
pub struct Rendered {
    problems: Vec<String>,
    region: Json<Rect>,
    #[serde(flatten)]
    image: Image,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum Image {
    Svg {
        svg: String,
    },
    Png {
        width: u32,
        height: u32,
        mime_type: &'static str,
        #[serde(flatten)]
        transport: Transport,
    },
}

impl DocumentOperation for RenderPage {
    const INFO: Info = Info::new("render_page", "See a canvas page", Group::Diagram, Effect::Reads);
    type Output = Rendered;

    fn apply(&self, session: &mut Session<'_, '_, '_>) -> Result<Rendered, Refusal> {
        self.page.canvas(session, |sheet| {
            sheet.picture(checked(self.region)?, |picture| {
                let image = if self.format == Some(PictureFormat::Svg) {
                    Image::Svg { svg: picture.svg() }
                } else {
                    let longest = self.max_size.unwrap_or(1568).clamp(16, 4000);
                    let (png, [width, height]) = picture.png(longest)?;
                    let transport = Transport::Image { base64: BASE64_STANDARD.encode(png) };
                    Image::Png { width, height, mime_type: "image/png", transport }
                };
                let problems = problems(sheet.shapes(), picture.view);
                Ok(Rendered { problems, region: rounded(picture.view), image })
            })
        })
    }
}
