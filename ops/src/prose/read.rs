//! Reading prose.

use remora_actors::Session;
use remora_document::pages::{PageEntry, Surface};
use remora_document::prose::{Format, Revision};
use remora_protocol::Refusal;
use remora_store::BaseSource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::documents::Source;
use crate::{DocumentOperation, Effect, Group, Info};

/// Read one prose page, or all of them, as HTML. Paragraphs, headings and code blocks carry the
/// ids that set_prose takes. Your next write of a page is merged from what this showed you.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetProse {
    /// The page to read. Leave it out for every page.
    page_id: Option<String>,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Read {
    One { page: ProsePage, source: Source },
    All { pages: Vec<ProsePage>, source: Source },
}

#[derive(Serialize)]
pub struct ProsePage {
    #[serde(flatten)]
    entry: PageEntry,
    revision: Revision,
    content: String,
}

impl DocumentOperation for GetProse {
    const INFO: Info = Info::new("get_prose", "Read prose", Group::Prose, Effect::Reads);
    type Output = Read;

    fn apply(&self, session: &mut Session<'_, '_, '_>) -> Result<Read, Refusal> {
        let source = Source::Relay;
        if self.page_id.is_some() {
            let entry = Surface::Prose.find(session.edit.txn, self.page_id.as_deref())?;
            return Ok(Read::One { page: read(session, entry), source });
        }
        let entries = Surface::Prose.pages(session.edit.txn);
        Ok(Read::All {
            pages: entries.into_iter().map(|entry| read(session, entry)).collect(),
            source,
        })
    }
}

fn read(session: &mut Session<'_, '_, '_>, entry: PageEntry) -> ProsePage {
    let page = session.edit.prose(&entry.id);
    session.remember(&entry.id, BaseSource::Read, page.clone());
    ProsePage { entry, revision: page.revision(), content: Format::Html.write(&page) }
}
