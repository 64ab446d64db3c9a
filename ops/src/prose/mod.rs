//! Reading and writing prose.

mod blocks;
mod outline;
mod read;
mod set;
mod table;
mod text;

use remora_actors::Session;
use remora_document::Fixes;
use remora_document::prose::{Block, Page, Revision};
use remora_protocol::Refusal;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use blocks::{DeleteBlock, Destination, InsertBlock, MoveBlock};
pub use outline::{GetOutline, InsertSection, RestructureOutline};
pub use read::GetProse;
pub use set::SetProse;
pub use table::{EditTable, GetTable};
pub use text::EditText;

use crate::pages::OnPage;

/// The page that a write changes, and the condition on it.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(description = "")]
struct Guarded {
    #[serde(flatten)]
    page: OnPage,
    /// Refuse the write unless the page still has this revision.
    expected_revision: Option<String>,
}

impl Guarded {
    fn open(&self, session: &mut Session<'_, '_, '_>) -> Result<(String, Page), Refusal> {
        let (id, page) = self.page.prose(session)?;
        if let Some(revision) = &self.expected_revision {
            session.expect_revision(&id, revision)?;
        }
        Ok((id, page))
    }
}

/// What every write of prose answers, followed by what is its own.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Written<T = ()> {
    page_id: String,
    ok: bool,
    revision: Revision,
    #[serde(flatten)]
    more: T,
    #[serde(skip_serializing_if = "Fixes::is_empty")]
    fixes: Fixes,
}

impl<T> Written<T> {
    fn new(page_id: String, page: &Page, more: T, fixes: Fixes) -> Self {
        Self { page_id, ok: true, revision: page.revision(), more, fixes }
    }
}

/// Writes a page that was made from the current one.
fn write(
    session: &mut Session<'_, '_, '_>,
    page_id: String,
    new: Vec<Block>,
    fixes: Fixes,
) -> Result<Written, Refusal> {
    let page = session.edit_prose(&page_id, new)?;
    Ok(Written::new(page_id, &page, (), fixes))
}
