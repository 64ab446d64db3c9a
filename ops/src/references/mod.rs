//! The reference library.

mod doi;

use remora_actors::Session;
use remora_document::references::{self, Item, Style};
use remora_protocol::Refusal;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::documents::{Deleted, Source};
use crate::{Context, DocumentOperation, Effect, Group, Info, Operation};

/// List the document's references as CSL-JSON, and its citation style.
#[derive(Deserialize, JsonSchema)]
pub struct ListReferences {}

#[derive(Serialize, JsonSchema)]
pub struct Library {
    count: usize,
    references: Vec<Value>,
    style: Option<Style>,
    source: Source,
}

impl DocumentOperation for ListReferences {
    const INFO: Info =
        Info::new("list_references", "List references", Group::References, Effect::Reads);
    type Output = Library;

    fn apply(&self, session: &mut Session<'_, '_, '_>) -> Result<Library, Refusal> {
        let (references, style) =
            (references::list(session.edit.txn), references::style(session.edit.txn));
        Ok(Library { count: references.len(), references, style, source: Source::Relay })
    }
}

/// Look a DOI up and return it as CSL-JSON, without adding it to any document.
#[derive(Deserialize, JsonSchema)]
pub struct ResolveDoi {
    /// The DOI, bare or as an address.
    doi: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Resolved {
    reference: Item,
}

impl Operation for ResolveDoi {
    const INFO: Info =
        Info::new("resolve_doi", "Look up a DOI", Group::References, Effect::Reads).open_world();
    type Output = Resolved;

    async fn run(self, context: Context) -> Result<Resolved, Refusal> {
        Ok(Resolved { reference: doi::resolve(&context.services, &self.doi).await? })
    }
}

/// Add references, by DOI or as CSL-JSON. One whose DOI or id is there already is skipped.
///
/// Cite one in Markdown as `[@id]` or `[@id, p. 4]`, and put `<div data-bibliography></div>` where
/// the list belongs. The relay formats both.
#[derive(Deserialize, JsonSchema)]
pub struct AddReference {
    /// A DOI to look up.
    doi: Option<String>,
    /// CSL-JSON items, each with an `id` of your choosing.
    #[serde(default)]
    items: Vec<Item>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Added {
    added_count: usize,
    duplicates: usize,
    added: Vec<String>,
}

impl DocumentOperation for AddReference {
    const INFO: Info =
        Info::new("add_reference", "Add references", Group::References, Effect::Writes)
            .idempotent()
            .open_world();
    type Output = Added;

    async fn prepare(&mut self, context: &Context, _: &str) -> Result<(), Refusal> {
        if let Some(doi) = &self.doi {
            self.items.insert(0, doi::resolve(&context.services, doi).await?);
        }
        Ok(())
    }

    fn apply(&self, session: &mut Session<'_, '_, '_>) -> Result<Added, Refusal> {
        if self.items.is_empty() {
            return Err(Refusal::invalid("give a doi, or at least one of items."));
        }
        let added = references::add(session.edit, self.items.iter())?;
        Ok(Added { added_count: added.len(), duplicates: self.items.len() - added.len(), added })
    }
}

/// Correct a reference. Its id cannot change.
#[derive(Deserialize, JsonSchema)]
pub struct UpdateReference {
    /// The reference's id.
    id: String,
    /// The CSL-JSON keys to change. Null clears one.
    item: Item,
    /// Make `item` the whole reference.
    #[serde(default)]
    replace: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Updated {
    id: String,
    reference: Value,
}

impl DocumentOperation for UpdateReference {
    const INFO: Info =
        Info::new("update_reference", "Correct a reference", Group::References, Effect::Destroys)
            .idempotent();
    type Output = Updated;

    fn apply(&self, session: &mut Session<'_, '_, '_>) -> Result<Updated, Refusal> {
        let reference = references::update(session.edit, &self.id, &self.item, self.replace)?;
        Ok(Updated { id: self.id.clone(), reference })
    }
}

/// Remove a reference. While it is cited, this is refused and says where.
#[derive(Deserialize, JsonSchema)]
pub struct DeleteReference {
    /// The reference's id.
    id: String,
    /// Remove it anyway, and leave its citations unresolved.
    #[serde(default)]
    force: bool,
}

impl DocumentOperation for DeleteReference {
    const INFO: Info =
        Info::new("delete_reference", "Remove a reference", Group::References, Effect::Destroys)
            .idempotent();
    type Output = Deleted;

    fn apply(&self, session: &mut Session<'_, '_, '_>) -> Result<Deleted, Refusal> {
        references::delete(session.edit, &self.id, self.force)?;
        Ok(Deleted { deleted: self.id.clone() })
    }
}

/// Choose how the document's citations and bibliography look. Until then it is APA.
#[derive(Deserialize, JsonSchema)]
pub struct SetCitationStyle {
    /// The style.
    style: Style,
}

#[derive(Serialize, JsonSchema)]
pub struct Chosen {
    style: Style,
}

impl DocumentOperation for SetCitationStyle {
    const INFO: Info = Info::new(
        "set_citation_style",
        "Choose the citation style",
        Group::References,
        Effect::Writes,
    )
    .idempotent();
    type Output = Chosen;

    fn apply(&self, session: &mut Session<'_, '_, '_>) -> Result<Chosen, Refusal> {
        references::set_style(session.edit, self.style);
        Ok(Chosen { style: self.style })
    }
}
