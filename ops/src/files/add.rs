//! `add_file`: a file onto a page.

use remora_actors::Session;
use remora_diagram::{Point, Size};
use remora_document::files::File;
use remora_document::ids;
use remora_document::pages::Surface;
use remora_document::prose::Revision;
use remora_document::prose::blocks::{self, End};
use remora_protocol::{Code, Refusal};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::source::FileSource;
use crate::prose::Destination;
use crate::{Context, DocumentOperation, Effect, Group, Info};

/// Store a file and put it on a page. On a prose page, an image shows as an image and any other
/// file as an attachment, at the end unless you name a place. On a canvas page it is a card.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AddFile {
    /// A prose page or a canvas page. If left out, the only canvas page, or the only prose page
    /// when you name a place in prose.
    page_id: Option<String>,
    /// The file's name, with its extension.
    file_name: String,
    #[serde(flatten)]
    source: FileSource,
    /// An image's alternative text, or the words beside an attachment or on a card.
    label: Option<String>,
    #[serde(flatten)]
    to: Destination,
    /// The card's centre.
    x: Option<f64>,
    /// The card's centre.
    y: Option<f64>,
    /// The card's width.
    width: Option<f64>,
    /// The card's height.
    height: Option<f64>,
    #[serde(skip)]
    file: File,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Added {
    #[serde(flatten)]
    file: File,
    page_id: String,
    file_category: &'static str,
    /// That of the prose page.
    #[serde(skip_serializing_if = "Option::is_none")]
    revision: Option<Revision>,
    /// That of the card.
    #[serde(skip_serializing_if = "Option::is_none")]
    shape_id: Option<String>,
}

impl DocumentOperation for AddFile {
    const INFO: Info =
        Info::new("add_file", "Add a file", Group::Files, Effect::Writes).open_world();
    type Output = Added;

    async fn prepare(&mut self, context: &Context, _: &str) -> Result<(), Refusal> {
        let name = self.file_name.trim();
        if !(1..=1000).contains(&name.len()) || name.contains(char::is_control) {
            let message = "fileName must have 1 to 1000 bytes, and no control characters.";
            return Err(Refusal::new(Code::BadFileName, message));
        }
        let blob = self.source.store(context, name).await?;
        self.file = File {
            blob_ref: blob.hash,
            file_name: name.into(),
            mime_type: blob.mime_type,
            size_bytes: blob.size,
        };
        Ok(())
    }

    fn apply(&self, session: &mut Session<'_, '_, '_>) -> Result<Added, Refusal> {
        let is_prose = match &self.page_id {
            Some(id) => Surface::Prose.find(session.edit.txn, Some(id)).is_ok(),
            None => self.to.is_given(),
        };
        let surface = if is_prose { Surface::Prose } else { Surface::Canvas };
        let page_id = surface.find(session.edit.txn, self.page_id.as_deref())?.id;
        let (revision, shape_id) = if is_prose {
            let block = self.file.block(self.label.as_deref());
            let new = blocks::insert(
                &session.edit.prose(&page_id),
                self.to.place(Some(End::End))?,
                &[block],
            )?;
            (Some(session.edit_prose(&page_id, new)?.revision()), None)
        } else {
            let id = ids::shape();
            session.edit.on_canvas(&page_id, session.now, |sheet| {
                self.card(&id).map(|card| sheet.insert(&id, card, true))
            })?;
            (None, Some(id))
        };
        let (file, file_category) = (self.file.clone(), self.file.category());
        Ok(Added { file, page_id, file_category, revision, shape_id })
    }
}

impl AddFile {
    fn card(&self, id: &str) -> Result<Value, Refusal> {
        let (width, height) = (self.width.unwrap_or(200.0), self.height.unwrap_or(160.0));
        if self.to.is_given() || width <= 0.0 || height <= 0.0 {
            return Err(Refusal::invalid(
                "a card is placed by x and y, and its width and height are above 0.",
            ));
        }
        let centre = Point::new(self.x.unwrap_or(0.0), self.y.unwrap_or(0.0));
        Ok(self.file.card(id, centre, Size { w: width, h: height }, self.label.as_deref()))
    }
}
