//! Inserting, deleting and moving blocks.

use remora_actors::Session;
use remora_document::Fixes;
use remora_document::prose::blocks::{self, End, Place, Pointer, Side, Sort};
use remora_document::prose::{Content, Format, MAX_CONTENT_BYTES, Selector};
use remora_protocol::Refusal;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Guarded, Written, write};
use crate::{DocumentOperation, Effect, Group, Info};

/// Names one block.
#[derive(Deserialize, JsonSchema)]
#[schemars(description = "")]
struct Named {
    /// The id of a paragraph, heading or code block. In a list, that names its whole item.
    id: Option<String>,
    /// Or that block's whole text, without Markdown.
    anchor: Option<String>,
    /// For a block with no id: the one of this kind around `id` or `anchor`, or at `index`.
    kind: Option<Sort>,
    /// Which of that kind on the page, from 0. May be left out if there is one.
    index: Option<usize>,
}

impl Named {
    fn pointer(&self) -> Pointer<'_> {
        Pointer {
            selector: Selector::new(&self.id, &self.anchor),
            sort: self.kind,
            index: self.index,
        }
    }
}

/// Where new blocks go.
#[derive(Deserialize, JsonSchema)]
#[schemars(description = "")]
pub struct Destination {
    #[serde(flatten)]
    beside: Named,
    /// Which side of that block. After it unless you say otherwise.
    side: Option<Side>,
    /// An end of the page, in place of a block.
    position: Option<End>,
}

impl Destination {
    pub fn is_given(&self) -> bool {
        self.position.is_some() || !self.beside.pointer().is_empty()
    }

    /// The place, or `usual` if none was named.
    pub fn place(&self, usual: Option<End>) -> Result<Place<'_>, Refusal> {
        let pointer = self.beside.pointer();
        place(pointer, self.side, self.position.or(usual.filter(|_| pointer.is_empty())))
    }
}

fn place(
    pointer: Pointer<'_>,
    side: Option<Side>,
    position: Option<End>,
) -> Result<Place<'_>, Refusal> {
    match position {
        None => Ok(Place::Beside(pointer, side.unwrap_or_default())),
        Some(end) if pointer.is_empty() => Ok(Place::At(end)),
        Some(_) => Err(Refusal::invalid("give position, or a block to go beside, but not both.")),
    }
}

/// Insert content beside a block, or at the start or end of the page. Beside a list item, it
/// becomes items of that list.
#[derive(Deserialize, JsonSchema)]
pub struct InsertBlock {
    #[serde(flatten)]
    page: Guarded,
    /// One or more blocks.
    #[schemars(length(max = MAX_CONTENT_BYTES))]
    content: String,
    /// How `content` is written. Markdown unless you say otherwise.
    format: Option<Format>,
    #[serde(flatten)]
    to: Destination,
}

impl DocumentOperation for InsertBlock {
    const INFO: Info =
        Info::new("insert_block", "Insert blocks", Group::Prose, Effect::Writes).suggestible();
    type Output = Written;

    fn apply(&self, session: &mut Session<'_, '_, '_>) -> Result<Written, Refusal> {
        let (page_id, page) = self.page.open(session)?;
        let content = session.edit.resolve(Content::parse(&self.content, self.format)?);
        write(
            session,
            page_id,
            blocks::insert(&page, self.to.place(None)?, &content.blocks)?,
            content.fixes,
        )
    }
}

/// Delete one block: a paragraph, heading, code block or list item, or with `kind` a table, image,
/// rule or other block that has no id.
#[derive(Deserialize, JsonSchema)]
pub struct DeleteBlock {
    #[serde(flatten)]
    page: Guarded,
    #[serde(flatten)]
    block: Named,
}

impl DocumentOperation for DeleteBlock {
    const INFO: Info =
        Info::new("delete_block", "Delete a block", Group::Prose, Effect::Destroys).suggestible();
    type Output = Written;

    fn apply(&self, session: &mut Session<'_, '_, '_>) -> Result<Written, Refusal> {
        let (page_id, page) = self.page.open(session)?;
        write(session, page_id, blocks::delete(&page, self.block.pointer())?, Fixes::default())
    }
}

/// Move one block beside another, or to the start or end of the page. It keeps its ids.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MoveBlock {
    #[serde(flatten)]
    page: Guarded,
    #[serde(flatten)]
    block: Named,
    /// Like `id`, for the block to go beside.
    target_id: Option<String>,
    /// Like `anchor`, for that block.
    target_anchor: Option<String>,
    /// Like `kind`, for that block.
    target_kind: Option<Sort>,
    /// Like `index`, for that block.
    target_index: Option<usize>,
    /// Which side of that block. After it unless you say otherwise.
    side: Option<Side>,
    /// An end of the page, in place of a target.
    position: Option<End>,
}

impl DocumentOperation for MoveBlock {
    const INFO: Info =
        Info::new("move_block", "Move a block", Group::Prose, Effect::Writes).suggestible();
    type Output = Written;

    fn apply(&self, session: &mut Session<'_, '_, '_>) -> Result<Written, Refusal> {
        let (page_id, page) = self.page.open(session)?;
        let selector = Selector::new(&self.target_id, &self.target_anchor);
        let target = Pointer { selector, sort: self.target_kind, index: self.target_index };
        let new =
            blocks::shift(&page, self.block.pointer(), place(target, self.side, self.position)?)?;
        write(session, page_id, new, Fixes::default())
    }
}
