//! Adding, renaming, reordering and deleting pages.

use remora_actors::Session;
use remora_document::pages::{PageEntry, Surface};
use remora_document::prose::{Content, Format, MAX_CONTENT_BYTES, Page, Rewrite};
use remora_document::{Fixes, ids};
use remora_protocol::Refusal;
use remora_store::BaseSource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::documents::{Deleted, clean_name, required_name};
use crate::{DocumentOperation, Effect, Group, Info};

/// Add a prose page after the others, blank or with content. Returns its id.
#[derive(Deserialize, JsonSchema)]
pub struct AddProsePage {
    /// What its tab says.
    name: Option<String>,
    /// What it starts with.
    #[schemars(length(max = MAX_CONTENT_BYTES))]
    content: Option<String>,
    /// How `content` is written. Markdown unless you say otherwise.
    format: Option<Format>,
}

#[derive(Serialize, JsonSchema)]
pub struct Added {
    id: String,
    #[serde(skip_serializing_if = "Fixes::is_empty")]
    fixes: Fixes,
}

impl DocumentOperation for AddProsePage {
    const INFO: Info =
        Info::new("add_prose_page", "Add a prose page", Group::Prose, Effect::Writes);
    type Output = Added;

    fn apply(&self, session: &mut Session<'_, '_, '_>) -> Result<Added, Refusal> {
        let (id, name) = (ids::page(), clean_name(self.name.as_deref())?);
        Surface::Prose.add(session.edit, &id, name, session.now);
        let fixes = fill_new_page(session, &id, self.content.as_deref(), self.format)?;
        Ok(Added { id, fixes })
    }
}

/// Writes a new page's first content. Even a blank page is its maker's base from then on.
pub fn fill_new_page(
    session: &mut Session<'_, '_, '_>,
    page_id: &str,
    text: Option<&str>,
    format: Option<Format>,
) -> Result<Fixes, Refusal> {
    let content = session.edit.resolve(Content::parse(text.unwrap_or_default(), format)?);
    let written = Rewrite { content: &content, target: None }.apply(&Page::default(), None)?;
    let page = session.edit.set_prose(page_id, &written.page);
    session.remember(page_id, BaseSource::Sent, page);
    Ok(content.fixes)
}

/// The page that an operation works on.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(description = "")]
pub struct OnPage {
    /// The page. May be left out when the document has only one of that kind.
    page_id: Option<String>,
}

impl OnPage {
    pub fn find(
        &self,
        surface: Surface,
        session: &Session<'_, '_, '_>,
    ) -> Result<PageEntry, Refusal> {
        Ok(surface.find(session.edit.txn, self.page_id.as_deref())?)
    }

    /// The id of the prose page, and its content.
    pub fn prose(&self, session: &mut Session<'_, '_, '_>) -> Result<(String, Page), Refusal> {
        let id = self.find(Surface::Prose, session)?.id;
        let page = session.edit.prose(&id);
        Ok((id, page))
    }
}

/// Change what a prose page's tab says.
#[derive(Deserialize, JsonSchema)]
pub struct RenameProsePage {
    #[serde(flatten)]
    page: OnPage,
    /// The new name.
    name: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Renamed {
    page_id: String,
    name: String,
}

impl DocumentOperation for RenameProsePage {
    const INFO: Info =
        Info::new("rename_prose_page", "Rename a prose page", Group::Prose, Effect::Writes)
            .idempotent();
    type Output = Renamed;

    fn apply(&self, session: &mut Session<'_, '_, '_>) -> Result<Renamed, Refusal> {
        rename(Surface::Prose, &self.page, &self.name, session)
    }
}

fn rename(
    surface: Surface,
    page: &OnPage,
    name: &str,
    session: &mut Session<'_, '_, '_>,
) -> Result<Renamed, Refusal> {
    let page = PageEntry { name: required_name(name)?.to_owned(), ..page.find(surface, session)? };
    surface.update(session.edit, &page, session.now);
    Ok(Renamed { page_id: page.id, name: page.name })
}

/// Put the prose pages in another order.
#[derive(Deserialize, JsonSchema)]
pub struct ReorderProsePages {
    /// Every prose page's id, each once.
    order: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Reordered {
    order: Vec<String>,
    ok: bool,
}

impl DocumentOperation for ReorderProsePages {
    const INFO: Info =
        Info::new("reorder_prose_pages", "Reorder prose pages", Group::Prose, Effect::Writes)
            .idempotent();
    type Output = Reordered;

    fn apply(&self, session: &mut Session<'_, '_, '_>) -> Result<Reordered, Refusal> {
        Surface::Prose.reorder(session.edit, &self.order, session.now)?;
        Ok(Reordered { order: self.order.clone(), ok: true })
    }
}

/// Delete a prose page and all that is on it. The last one cannot be deleted.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DeleteProsePage {
    /// The page.
    page_id: String,
}

impl DocumentOperation for DeleteProsePage {
    const INFO: Info =
        Info::new("delete_prose_page", "Delete a prose page", Group::Prose, Effect::Destroys)
            .idempotent();
    type Output = Deleted;

    fn apply(&self, session: &mut Session<'_, '_, '_>) -> Result<Deleted, Refusal> {
        Surface::Prose.delete(session.edit, &self.page_id)?;
        Ok(Deleted { deleted: self.page_id.clone() })
    }
}

/// Add a blank canvas page after the others. Returns its id.
#[derive(Deserialize, JsonSchema)]
pub struct AddCanvasPage {
    /// What its tab says.
    name: Option<String>,
}

impl DocumentOperation for AddCanvasPage {
    const INFO: Info =
        Info::new("add_canvas_page", "Add a canvas page", Group::Diagram, Effect::Writes);
    type Output = Added;

    fn apply(&self, session: &mut Session<'_, '_, '_>) -> Result<Added, Refusal> {
        let id = ids::page();
        Surface::Canvas.add(session.edit, &id, clean_name(self.name.as_deref())?, session.now);
        Ok(Added { id, fixes: Fixes::default() })
    }
}

/// Change what a canvas page's tab says.
#[derive(Deserialize, JsonSchema)]
pub struct RenameCanvasPage {
    #[serde(flatten)]
    page: OnPage,
    /// The new name.
    name: String,
}

impl DocumentOperation for RenameCanvasPage {
    const INFO: Info =
        Info::new("rename_canvas_page", "Rename a canvas page", Group::Diagram, Effect::Writes)
            .idempotent();
    type Output = Renamed;

    fn apply(&self, session: &mut Session<'_, '_, '_>) -> Result<Renamed, Refusal> {
        rename(Surface::Canvas, &self.page, &self.name, session)
    }
}

/// Put the canvas pages in another order.
#[derive(Deserialize, JsonSchema)]
pub struct ReorderCanvasPage {
    /// Every canvas page's id, each once.
    order: Vec<String>,
}

impl DocumentOperation for ReorderCanvasPage {
    const INFO: Info =
        Info::new("reorder_canvas_page", "Reorder canvas pages", Group::Diagram, Effect::Writes)
            .idempotent();
    type Output = Reordered;

    fn apply(&self, session: &mut Session<'_, '_, '_>) -> Result<Reordered, Refusal> {
        Surface::Canvas.reorder(session.edit, &self.order, session.now)?;
        Ok(Reordered { order: self.order.clone(), ok: true })
    }
}

/// Delete a canvas page and all that is on it. The last one cannot be deleted.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DeleteCanvasPage {
    /// The page.
    page_id: String,
}

impl DocumentOperation for DeleteCanvasPage {
    const INFO: Info =
        Info::new("delete_canvas_page", "Delete a canvas page", Group::Diagram, Effect::Destroys)
            .idempotent();
    type Output = Deleted;

    fn apply(&self, session: &mut Session<'_, '_, '_>) -> Result<Deleted, Refusal> {
        Surface::Canvas.delete(session.edit, &self.page_id)?;
        Ok(Deleted { deleted: self.page_id.clone() })
    }
}
