//! Reading a canvas page, as data or as a picture, and finding icons.

use std::collections::{BTreeMap, HashSet};

use base64::prelude::{BASE64_STANDARD, Engine};
use remora_actors::Session;
use remora_diagram::{Rect, icons, problems};
use remora_document::canvas::{Sheet, dsl};
use remora_protocol::Refusal;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::documents::Source;
use crate::pages::OnPage;
use crate::{Context, DocumentOperation, Effect, Group, Info, Operation, files};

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

impl DocumentOperation for GetPage {
    const INFO: Info = Info::new("get_page", "Read a canvas page", Group::Diagram, Effect::Reads);
    type Output = Value;

    fn apply(&self, session: &mut Session<'_, '_, '_>) -> Result<Value, Refusal> {
        self.page.canvas(session, |sheet| {
            let ids = self.select(sheet)?;
            if self.summary == Some(true) {
                let mut kinds = BTreeMap::<&str, usize>::new();
                ids.iter().for_each(|id| *kinds.entry(&sheet.shapes()[id].kind).or_default() += 1);
                let bounds = Rect::enclosing(ids.iter().map(|id| sheet.bounds(id)));
                let mut summary = json!({ "count": ids.len(), "byKind": kinds, "bounds": bounds, "source": Source::Relay });
                dsl::round(&mut summary);
                return Ok(summary);
            }
            let read = |id: &String| {
                let mut shape = dsl::read(id, &sheet.get(id).ok()?);
                if let Some((fields, keys)) = self.fields.as_ref().zip(shape.as_object_mut()) {
                    keys.retain(|key, _| key == "id" || fields.contains(key));
                }
                Some(shape)
            };
            let mut result = json!({ "shapes": null, "source": Source::Relay });
            result["shapes"] = ids.iter().filter_map(read).collect();
            Ok(result)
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

impl DocumentOperation for GetShape {
    const INFO: Info = Info::new("get_shape", "Read a shape", Group::Diagram, Effect::Reads);
    type Output = Value;

    fn apply(&self, session: &mut Session<'_, '_, '_>) -> Result<Value, Refusal> {
        let stored = self.page.canvas(session, |sheet| sheet.get(&self.id))?;
        Ok(json!({ "shape": dsl::read(&self.id, &stored), "source": Source::Relay }))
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

impl DocumentOperation for RenderPage {
    const INFO: Info = Info::new("render_page", "See a canvas page", Group::Diagram, Effect::Reads);
    type Output = Value;

    fn apply(&self, session: &mut Session<'_, '_, '_>) -> Result<Value, Refusal> {
        self.page.canvas(session, |sheet| {
            sheet.picture(checked(self.region)?, |picture| {
                let mut result = json!({ "problems": problems(sheet.shapes(), picture.view), "region": picture.view });
                dsl::round(&mut result);
                if self.format == Some(PictureFormat::Svg) {
                    result["svg"] = picture.svg().into();
                } else {
                    let (png, [width, height]) = picture.png(self.max_size.unwrap_or(1568).clamp(16, 4000))?;
                    (result["width"], result["height"]) = (width.into(), height.into());
                    files::put_image(&mut result, "image/png", BASE64_STANDARD.encode(png));
                }
                Ok(result)
            })
        })
    }
}

/// Find icons for shapes and nodes. Everyday names work, such as s3, k8s or postgres, and the best
/// match comes first.
#[derive(Deserialize, JsonSchema)]
pub struct ListIcons {
    /// Part of a name.
    query: Option<String>,
    /// One of the `categories` that every result lists.
    category: Option<String>,
    /// How many to return, up to 200. 50 unless you say otherwise.
    limit: Option<i64>,
}

impl Operation for ListIcons {
    const INFO: Info = Info::new("list_icons", "Find icons", Group::Diagram, Effect::Reads);
    type Output = Value;

    async fn run(self, _: Context) -> Result<Value, Refusal> {
        let query = self.query.unwrap_or_default();
        let found = icons::search(&query, self.category.as_deref());
        let (total, returned) =
            (found.len(), found.len().min(self.limit.unwrap_or(50).clamp(1, 200) as usize));
        let hint = match total {
            0 => format!("Nothing matches. The nearest are {}.", icons::near(&query).join(", ")),
            _ => "Give an id as iconId, on a node or a shape.".into(),
        };
        Ok(json!({
            "icons": found[..returned], "returned": returned, "total": total, "truncated": returned < total,
            "categories": icons::categories(), "hint": hint,
        }))
    }
}
