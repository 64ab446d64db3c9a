//! `edit_text`: the cheapest way to change a few words.

use remora_actors::Session;
use remora_document::Fixes;
use remora_document::prose::{self, MAX_CONTENT_BYTES, ProseError};
use remora_protocol::Refusal;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Guarded, Written, write};
use crate::{DocumentOperation, Effect, Group, Info};

const MOST_EDITS: usize = 200;

/// Replace exact pieces of text, keeping the formatting in and around them. The best tool for small
/// changes: it needs no ids, and nothing is resent.
///
/// Text is plain, as a reader sees it, so leave out `**`, `#` and tags. The edits are made in order,
/// and either all of them land or none does.
#[derive(Deserialize, JsonSchema)]
pub struct EditText {
    #[serde(flatten)]
    page: Guarded,
    /// The replacements.
    #[schemars(length(min = 1, max = MOST_EDITS))]
    edits: Vec<Edit>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Edit {
    /// Text from within one block. It must occur exactly once.
    find: String,
    /// What takes its place. Empty to delete it.
    replace: String,
    /// Look only in the block with this id.
    id: Option<String>,
}

impl DocumentOperation for EditText {
    const INFO: Info =
        Info::new("edit_text", "Find and replace", Group::Prose, Effect::Destroys).suggestible();
    type Output = Written;

    fn apply(&self, session: &mut Session<'_, '_, '_>) -> Result<Written, Refusal> {
        let size = self.edits.iter().map(|edit| edit.replace.len()).sum();
        if size > MAX_CONTENT_BYTES {
            return Err(ProseError::TooLarge(size).into());
        }
        if !(1..=MOST_EDITS).contains(&self.edits.len()) {
            return Err(Refusal::invalid(format!("edits: give 1 to {MOST_EDITS}.")));
        }
        let (page_id, page) = self.page.open(session)?;
        let mut new: Option<Vec<_>> = None;
        for (at, Edit { find, replace, id }) in self.edits.iter().enumerate() {
            let edited =
                prose::replace(new.as_deref().unwrap_or(&page), find, replace, id.as_deref());
            new = Some(edited.map_err(|refusal| refusal.within(format_args!("edits[{at}]")))?);
        }
        write(session, page_id, new.unwrap_or_default(), Fixes::default())
    }
}
