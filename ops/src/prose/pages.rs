//! The list of prose pages.

use remora_actors::Session;
use remora_document::pages::Surface;
use remora_document::prose::{Content, Format, MAX_CONTENT_BYTES, Page, Rewrite};
use remora_document::{Fixes, ids};
use remora_protocol::Refusal;
use remora_store::BaseSource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::documents::clean_name;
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

#[derive(Serialize)]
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
        let fixes = fill_new_page(session, &id, self.content.as_deref(), self.format)?;
        Surface::Prose.add(session.edit, &id, name, session.now);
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
    let content = Content::parse(text.unwrap_or_default(), format)?;
    let written = Rewrite { content: &content, target: None }.apply(&Page::default(), None)?;
    let page = session.edit.set_prose(page_id, &written.page);
    session.remember(page_id, BaseSource::Sent, page);
    Ok(content.fixes)
}
