//! Creating, describing, renaming, tagging and deleting documents.

use remora_actors::{Job, Need, Session};
use remora_document::canvas::Canvas;
use remora_document::fields::{self, Field};
use remora_document::pages::{PageEntry, Surface};
use remora_document::prose::{Format, MAX_CONTENT_BYTES};
use remora_document::{Fixes, ids, metadata};
use remora_protocol::Refusal;
use remora_store::{Level, Millis, Sharing};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::contract::{Json, to_json};
use crate::pages::fill_new_page;
use crate::{Context, DocumentOperation, Effect, Group, Info, Operation};

/// Where a document lives. Scripts written for DocuShark read this.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Relay,
    Local,
}

const LONGEST_NAME: usize = 1000;
const MOST_TAGS: usize = 100;
const LONGEST_TAG: usize = 100;

/// A name without the blanks around it, unless nothing else is there.
pub fn clean_name(name: Option<&str>) -> Result<Option<&str>, Refusal> {
    match name.map(str::trim).filter(|name| !name.is_empty()) {
        Some(name) if name.chars().count() > LONGEST_NAME => {
            Err(Refusal::invalid(format!("name: it may have {LONGEST_NAME} characters at most.")))
        }
        name => Ok(name),
    }
}

pub fn check_tags(tags: &[String]) -> Result<(), Refusal> {
    if tags.len() > MOST_TAGS || tags.iter().any(|tag| tag.chars().count() > LONGEST_TAG) {
        return Err(Refusal::invalid(format!(
            "tags: give at most {MOST_TAGS}, of {LONGEST_TAG} characters each."
        )));
    }
    Ok(())
}

pub fn required_name(name: &str) -> Result<&str, Refusal> {
    clean_name(Some(name))?.ok_or_else(|| Refusal::invalid("name: it must not be blank."))
}

/// Create a document with one prose page and one canvas page. Returns its id and theirs, and the
/// `url` at which a person can open it.
#[derive(Deserialize, JsonSchema)]
pub struct CreateDocument {
    /// Its title.
    name: Option<String>,
    /// What the prose page starts with.
    #[schemars(length(max = MAX_CONTENT_BYTES))]
    content: Option<String>,
    /// How `content` is written. Markdown unless you say otherwise.
    format: Option<Format>,
    /// Where to file it, such as docs/changelog.
    folder: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Created<'a> {
    id: &'a str,
    name: &'a str,
    url: &'a str,
    prose_page_id: String,
    canvas_page_id: String,
    #[serde(skip_serializing_if = "Fixes::is_empty")]
    fixes: Fixes,
}

impl Operation for CreateDocument {
    const INFO: Info =
        Info::new("create_document", "Create a document", Group::Documents, Effect::Writes);
    type Output = Json<Created<'static>>;

    async fn run(self, context: Context) -> Result<Self::Output, Refusal> {
        let context = context.within(self.folder.as_deref())?;
        let id = ids::document();
        let url = context.url(&id);
        let job: Job = Box::new(move |session| {
            let name = clean_name(self.name.as_deref())?.unwrap_or(metadata::UNTITLED);
            let prose_page_id = ids::page();
            metadata::furnish(session.edit, name, &prose_page_id, session.now);
            let fixes =
                fill_new_page(session, &prose_page_id, self.content.as_deref(), self.format)?;
            let canvas_page_id = Surface::Canvas.find(session.edit.txn, None)?.id;
            to_json(Created {
                id: session.document_id,
                name,
                url: &url,
                prose_page_id,
                canvas_page_id,
                fixes,
            })
        });
        context.run(&id, Need::Creatable(Level::Edit), Self::INFO.name, job).await.map(Json::new)
    }
}

/// Describe a document: its name, its prose and canvas pages with their ids, its fields, tags and folder,
/// who has access, and the `url` at which a person can open it.
#[derive(Deserialize, JsonSchema)]
pub struct GetDocument {
    #[serde(skip)]
    url: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Described {
    id: String,
    name: String,
    url: String,
    modified_at: Millis,
    locked_by: Option<String>,
    pages: Vec<CanvasPage>,
    prose_pages: Vec<PageEntry>,
    fields: Vec<Field>,
    tags: Vec<String>,
    #[serde(flatten)]
    sharing: Sharing,
    source: Source,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct CanvasPage {
    id: String,
    name: String,
    shape_count: u32,
}

impl DocumentOperation for GetDocument {
    const INFO: Info =
        Info::new("get_document", "Describe a document", Group::Documents, Effect::Reads);
    type Output = Described;

    async fn prepare(&mut self, context: &Context, id: &str) -> Result<(), Refusal> {
        self.url = context.url(id);
        Ok(())
    }

    fn apply(&self, session: &mut Session<'_, '_, '_>) -> Result<Described, Refusal> {
        let txn = &*session.edit.txn;
        let canvas_page = |PageEntry { id, name, .. }| CanvasPage {
            shape_count: Canvas::of(&id).count(txn),
            id,
            name,
        };
        Ok(Described {
            id: session.document_id.to_owned(),
            name: metadata::title(txn),
            url: self.url.clone(),
            modified_at: session.modified_at,
            locked_by: None,
            pages: Surface::Canvas.pages(txn).into_iter().map(canvas_page).collect(),
            prose_pages: Surface::Prose.pages(txn),
            fields: fields::list(txn),
            tags: metadata::tags(txn),
            sharing: session.sharing.clone(),
            source: Source::Relay,
        })
    }
}

/// Give a document another title.
#[derive(Deserialize, JsonSchema)]
pub struct RenameDocument {
    /// The new title.
    name: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Renamed {
    id: String,
    name: String,
}

impl DocumentOperation for RenameDocument {
    const INFO: Info =
        Info::new("rename_document", "Rename a document", Group::Documents, Effect::Writes)
            .idempotent();
    type Output = Renamed;

    fn apply(&self, session: &mut Session<'_, '_, '_>) -> Result<Renamed, Refusal> {
        let name = required_name(&self.name)?;
        metadata::set_title(session.edit, name, session.now);
        Ok(Renamed { id: session.document_id.to_owned(), name: name.to_owned() })
    }
}

/// Replace a document's tags, which say what sort of document it is, such as task or decision.
#[derive(Deserialize, JsonSchema)]
pub struct SetTags {
    /// All of its tags from now on.
    #[schemars(length(max = MOST_TAGS))]
    tags: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Tagged {
    tags: Vec<String>,
}

impl DocumentOperation for SetTags {
    const INFO: Info =
        Info::new("set_tags", "Set tags", Group::Search, Effect::Destroys).idempotent();
    type Output = Tagged;

    fn apply(&self, session: &mut Session<'_, '_, '_>) -> Result<Tagged, Refusal> {
        check_tags(&self.tags)?;
        let mut seen = std::collections::BTreeSet::new();
        let tags = self
            .tags
            .iter()
            .map(|tag| tag.trim())
            .filter(|tag| !tag.is_empty() && seen.insert(tag.to_lowercase()));
        metadata::set_tags(session.edit, &Vec::from_iter(tags));
        Ok(Tagged { tags: metadata::tags(session.edit.txn) })
    }
}

/// Delete a document for good, with all its pages and its history. Only an owner can.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DeleteDocument {
    /// The document's id.
    doc_id: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Deleted {
    pub deleted: String,
}

impl Operation for DeleteDocument {
    const INFO: Info =
        Info::new("delete_document", "Delete a document", Group::Documents, Effect::Destroys)
            .idempotent();
    type Output = Deleted;

    async fn run(self, context: Context) -> Result<Deleted, Refusal> {
        let answer = Deleted { deleted: self.doc_id };
        context.delete(&answer.deleted, context.receipt_for(&answer)).await?;
        Ok(answer)
    }
}
