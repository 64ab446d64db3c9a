//! What `relay sync`, `import` and `export` read and write. Agents have better tools for it.

use remora_actors::{Job, Need};
use remora_document::manuscript::{Manuscript, Revision};
use remora_document::{Fixes, metadata, portable};
use remora_protocol::{Code, Refusal};
use remora_store::Level;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::contract::{Json, to_json};
use crate::documents::{check_tags, required_name};
use crate::{Context, DocumentOperation, Effect, Group, Info, Operation};

/// Read all of a document that a Markdown file can hold, with its diagrams as Mermaid.
#[derive(Deserialize, JsonSchema)]
pub struct GetManuscript {}

impl DocumentOperation for GetManuscript {
    const INFO: Info =
        Info::new("get_manuscript", "Read a manuscript", Group::Files, Effect::Reads).hidden();
    type Output = Manuscript;

    fn apply(
        &self,
        session: &mut remora_actors::Session<'_, '_, '_>,
    ) -> Result<Manuscript, Refusal> {
        session.edit.manuscript()
    }
}

/// Merge the change from one manuscript to another into a document. With no base, it creates the document.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PutManuscript {
    /// The document's id.
    doc_id: String,
    /// What get_manuscript gave.
    base: Option<Manuscript>,
    /// What has been made of that.
    wanted: Manuscript,
    /// Where both have changed one thing, let the document win.
    #[serde(default)]
    yields: bool,
    /// Where to file a new document.
    folder: Option<String>,
    /// The name of its file.
    file_name: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Merged {
    fixes: Fixes,
}

impl Operation for PutManuscript {
    const INFO: Info =
        Info::new("put_manuscript", "Write a manuscript", Group::Files, Effect::Destroys).hidden();
    type Output = Json<Merged>;

    async fn run(self, context: Context) -> Result<Self::Output, Refusal> {
        let Self { doc_id, base, wanted, yields, folder, file_name } = self;
        let need =
            if base.is_some() { Need::Existing(Level::Edit) } else { Need::Creatable(Level::Edit) };
        let first_page = wanted
            .pages
            .first()
            .ok_or_else(|| Refusal::invalid("wanted: it needs a page."))?
            .id
            .clone();
        check_tags(&wanted.tags)?;
        file_name
            .iter()
            .chain([&wanted.title])
            .try_for_each(|name| required_name(name).map(drop))?;

        let job: Job = Box::new(move |session| {
            if base.is_none() && session.version > 0 {
                return Err(Refusal::new(
                    Code::StaleWrite,
                    "The document exists; give the base that your change is from.",
                ));
            }
            if base.is_none() {
                metadata::furnish(session.edit, &wanted.title, &first_page, session.now);
            }
            file_name.iter().for_each(|name| {
                portable::set_extra(session.edit, portable::FILE_NAME, name.as_str().into())
            });
            let base = base.as_ref().map_or_else(
                || std::borrow::Cow::Owned(Manuscript::default()),
                std::borrow::Cow::Borrowed,
            );
            to_json(Merged {
                fixes: Revision { base: &base, wanted: &wanted, yields, now: session.now }
                    .apply(session.edit)?,
            })
        });
        context
            .within(folder.as_deref())?
            .run(&doc_id, need, Self::INFO.name, job)
            .await
            .map(Json::new)
    }
}
