//! Adding, connecting, changing, reordering and deleting shapes.

use remora_actors::Session;
use remora_document::canvas::Wiring;
use remora_document::canvas::dsl::{Kind, NewShape, Patch, Style};
use remora_document::pages::Surface;
use remora_document::{Fix, Fixes};
use remora_protocol::Refusal;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::pages::OnPage;
use crate::{DocumentOperation, Effect, Group, Info};

const MOST_SHAPES: usize = 5000;

/// What a write of shapes answers, after what is its own.
#[derive(Serialize, JsonSchema)]
#[schemars(description = "")]
pub struct Drawn<T> {
    #[serde(flatten)]
    own: T,
    /// Is there for programs that were written for DocuShark, which had document locks.
    warning: (),
    #[serde(skip_serializing_if = "Vec::is_empty")]
    fixes: Vec<Fix>,
}

impl<T> Drawn<T> {
    fn new(own: T, fixes: impl IntoIterator<Item = Fix>) -> Self {
        Self { own, warning: (), fixes: Vec::from_iter(fixes) }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct One {
    id: String,
}

fn add_one(
    page: &OnPage,
    shape: &NewShape,
    session: &mut Session<'_, '_, '_>,
) -> Result<Drawn<One>, Refusal> {
    let (id, fixes) =
        page.canvas(session, |sheet| sheet.add(std::slice::from_ref(shape)))?.remove(0);
    Ok(Drawn::new(One { id }, fixes.iter().cloned()))
}

/// Put one shape on top of a canvas page, at coordinates of your own. For boxes and arrows that the
/// relay places, use generate_diagram.
#[derive(Deserialize, JsonSchema)]
pub struct AddShape {
    #[serde(flatten)]
    page: OnPage,
    /// The shape. A rectangle or ellipse is 100 by 80 unless you give w and h.
    shape: NewShape,
}

impl DocumentOperation for AddShape {
    const INFO: Info = Info::new("add_shape", "Add a shape", Group::Diagram, Effect::Writes);
    type Output = Drawn<One>;

    fn apply(&self, session: &mut Session<'_, '_, '_>) -> Result<Drawn<One>, Refusal> {
        add_one(&self.page, &self.shape, session)
    }
}

/// Put several shapes on a canvas page: all of them, or none. Returns their ids, in order.
#[derive(Deserialize, JsonSchema)]
pub struct AddShapes {
    #[serde(flatten)]
    page: OnPage,
    /// From back to front.
    #[schemars(length(min = 1, max = MOST_SHAPES))]
    shapes: Vec<NewShape>,
}

#[derive(Serialize, JsonSchema)]
pub struct Several {
    ids: Vec<String>,
}

impl DocumentOperation for AddShapes {
    const INFO: Info = Info::new("add_shapes", "Add shapes", Group::Diagram, Effect::Writes);
    type Output = Drawn<Several>;

    fn apply(&self, session: &mut Session<'_, '_, '_>) -> Result<Drawn<Several>, Refusal> {
        if !(1..=MOST_SHAPES).contains(&self.shapes.len()) {
            return Err(Refusal::invalid(format!("shapes: give 1 to {MOST_SHAPES}.")));
        }
        let added = self.page.canvas(session, |sheet| sheet.add(&self.shapes))?;
        let fixes = added.iter().enumerate().flat_map(|(at, (_, fixes))| {
            fixes.iter().map(move |fix| Fix { shape: Some(at), ..fix.clone() })
        });
        Ok(Drawn::new(Several { ids: added.iter().map(|(id, _)| id.clone()).collect() }, fixes))
    }
}

/// Draw an arrow from one shape to another. It goes around other shapes, and follows its own when
/// they move.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Connect {
    #[serde(flatten)]
    page: OnPage,
    /// The shape that it starts at.
    from_id: String,
    /// The shape that it points to.
    to_id: String,
    /// top, right, bottom or left. If left out, or center, the relay picks the best side.
    from_anchor: Option<String>,
    /// The same, at the other end.
    to_anchor: Option<String>,
    /// Words on the arrow.
    label: Option<String>,
    /// Orthogonal unless you say otherwise.
    routing: Option<Wiring>,
    /// Its colours and line.
    style: Option<Style>,
}

impl DocumentOperation for Connect {
    const INFO: Info = Info::new("connect", "Connect two shapes", Group::Diagram, Effect::Writes);
    type Output = Drawn<One>;

    fn apply(&self, session: &mut Session<'_, '_, '_>) -> Result<Drawn<One>, Refusal> {
        self.page.canvas(session, |sheet| sheet.get(&self.from_id).and(sheet.get(&self.to_id)))?;
        let keys = Patch {
            start_shape_id: Some(self.from_id.clone()),
            end_shape_id: Some(self.to_id.clone()),
            start_anchor: self.from_anchor.clone(),
            end_anchor: self.to_anchor.clone(),
            text: self.label.clone(),
            style: self.style.clone(),
            routing_mode: json!(self.routing.unwrap_or_default()).as_str().map(Into::into),
            ..Patch::default()
        };
        add_one(&self.page, &NewShape { kind: Kind::Connector, id: None, keys }, session)
    }
}

/// Change some keys of a shape, and leave its others. Connectors follow a shape that moves, and a
/// connector whose ends change is routed again.
#[derive(Deserialize, JsonSchema)]
pub struct UpdateShape {
    #[serde(flatten)]
    page: OnPage,
    /// The shape.
    id: String,
    /// The keys to set.
    patch: Patch,
}

#[derive(Serialize, JsonSchema)]
pub struct Updated {
    id: String,
    /// The keys that applied.
    changed: Vec<String>,
}

impl DocumentOperation for UpdateShape {
    const INFO: Info =
        Info::new("update_shape", "Change a shape", Group::Diagram, Effect::Destroys).idempotent();
    type Output = Drawn<Updated>;

    fn apply(&self, session: &mut Session<'_, '_, '_>) -> Result<Drawn<Updated>, Refusal> {
        let mut fixes = Fixes::default();
        let changed =
            self.page.canvas(session, |sheet| sheet.update(&self.id, &self.patch, &mut fixes))?;
        Ok(Drawn::new(Updated { id: self.id.clone(), changed }, fixes.iter().cloned()))
    }
}

/// Delete a shape along with its connectors, or a group along with its members.
#[derive(Deserialize, JsonSchema)]
pub struct DeleteShape {
    #[serde(flatten)]
    page: OnPage,
    /// The shape.
    id: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Deleted {
    deleted: Vec<String>,
}

impl DocumentOperation for DeleteShape {
    const INFO: Info =
        Info::new("delete_shape", "Delete a shape", Group::Diagram, Effect::Destroys).idempotent();
    type Output = Deleted;

    fn apply(&self, session: &mut Session<'_, '_, '_>) -> Result<Deleted, Refusal> {
        self.page.canvas(session, |sheet| {
            sheet.get(&self.id)?;
            Ok(Deleted { deleted: sheet.delete(vec![self.id.clone()]) })
        })
    }
}

/// Set which shapes are drawn over which.
#[derive(Deserialize, JsonSchema)]
pub struct ReorderShapes {
    #[serde(flatten)]
    page: OnPage,
    /// Every id that get_page lists, each once, from back to front.
    order: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Reordered {
    page_id: String,
    ok: bool,
}

impl DocumentOperation for ReorderShapes {
    const INFO: Info =
        Info::new("reorder_shapes", "Reorder shapes", Group::Diagram, Effect::Writes).idempotent();
    type Output = Reordered;

    fn apply(&self, session: &mut Session<'_, '_, '_>) -> Result<Reordered, Refusal> {
        self.page.canvas(session, |sheet| sheet.reorder(&self.order))?;
        Ok(Reordered { page_id: self.page.find(Surface::Canvas, session)?.id, ok: true })
    }
}
