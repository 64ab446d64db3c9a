//! `get_prose`: whole pages, or a part of one.

use std::ops::Range;

use remora_actors::Session;
use remora_document::pages::{PageEntry, Surface};
use remora_document::prose::outline::Outline;
use remora_document::prose::{Block, Format, Kind, Page, Revision, excerpt};
use remora_protocol::Refusal;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::documents::Source;
use crate::finding::{QueryBlock, answer_blocks};
use crate::{Context, DocumentOperation, Effect, Group, Info};

/// Read prose: every page, one page, or a part of one. For a long page, call get_outline and read
/// one `section`.
///
/// Markdown is the shorter form. HTML also has the block ids, colours and alignment. Your next
/// write is merged from what this showed you.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetProse {
    /// The page to read. Leave it out for every page, or for a part of the only one.
    page_id: Option<String>,
    /// HTML unless you say otherwise.
    format: Option<Format>,
    /// A heading's id: read from there up to the next heading.
    section: Option<String>,
    /// Read the section's subsections too.
    #[serde(default)]
    subsections: bool,
    /// Start at the top-level block that holds this id.
    from_id: Option<String>,
    /// End with the top-level block that holds this id.
    until_id: Option<String>,
    /// Stop at the last whole block within this many bytes. At least one block is returned.
    max_bytes: Option<usize>,
    /// The `cursor` of the last result, to go on from there with the same other arguments.
    cursor: Option<String>,
}

/// What says that more remains comes first, since clients cut long results.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Read {
    One {
        #[serde(skip_serializing_if = "Option::is_none")]
        partial: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        cursor: Option<String>,
        page: Box<ProsePage>,
        source: Source,
    },
    All {
        pages: Vec<ProsePage>,
        source: Source,
    },
}

#[derive(Serialize, JsonSchema)]
pub struct ProsePage {
    #[serde(flatten)]
    entry: PageEntry,
    revision: Revision,
    content: String,
    /// What Markdown's `{{name}}` and `[@id]` stand for.
    #[serde(skip_serializing_if = "Map::is_empty")]
    values: Map<String, Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    queries: Vec<QueryBlock>,
}

impl DocumentOperation for GetProse {
    const INFO: Info = Info::new("get_prose", "Read prose", Group::Prose, Effect::Reads);
    type Output = Read;

    fn apply(&self, session: &mut Session<'_, '_, '_>) -> Result<Read, Refusal> {
        let named = [&self.page_id, &self.section, &self.from_id, &self.until_id, &self.cursor];
        if named.iter().all(|it| it.is_none()) && self.max_bytes.is_none() {
            let entries = Surface::Prose.pages(session.edit.txn).into_iter();
            let whole = |entry: PageEntry| {
                let page = session.edit.prose(&entry.id);
                self.read(session, entry, &page, 0..page.len()).0
            };
            return Ok(Read::All { pages: entries.map(whole).collect(), source: Source::Relay });
        }
        let entry = Surface::Prose.find(session.edit.txn, self.page_id.as_deref())?;
        let page = session.edit.prose(&entry.id);
        let wanted = self.range(&page)?;
        let (read, end) = self.read(session, entry, &page, wanted.clone());
        let cursor = (end < wanted.end).then(|| excerpt::cursor(&page, end));
        let partial = (end - wanted.start < page.len()).then(|| {
            let next = if cursor.is_some() { " Call again with this cursor to go on." } else { "" };
            format!(
                "More remains: the page has {} blocks before these and {} after.{next}",
                wanted.start,
                page.len() - end
            )
        });
        Ok(Read::One { partial, cursor, page: read.into(), source: Source::Relay })
    }

    async fn complete(answer: &mut Value, context: &Context) -> Result<(), Refusal> {
        let pages =
            answer.as_object_mut().into_iter().flat_map(Map::values_mut).flat_map(|value| {
                match value {
                    Value::Array(pages) => pages.iter_mut(),
                    page => std::slice::from_mut(page).iter_mut(),
                }
            });
        answer_blocks(
            context,
            pages.filter_map(|page| page.get_mut("queries")?.as_array_mut()).flatten().collect(),
        )
        .await
    }
}

impl GetProse {
    fn range(&self, page: &[Block]) -> Result<Range<usize>, Refusal> {
        let (from, until) = (self.from_id.as_deref(), self.until_id.as_deref());
        let range = match self.section.as_deref() {
            None => excerpt::between(page, from, until)?,
            Some(_) if from.or(until).is_some() => {
                return Err(Refusal::invalid("give section, or fromId and untilId, but not both."));
            }
            section => {
                let outline = Outline::of(page);
                outline
                    .blocks(outline.find(section, None)?.unwrap_or_default(), self.subsections)?
            }
        };
        let resumed =
            self.cursor.as_ref().map(|cursor| excerpt::resume(page, cursor)).transpose()?;
        Ok(resumed.map_or(range.start, |at| at.clamp(range.start, range.end))..range.end)
    }

    /// As many of the `wanted` blocks as fit, and where they end.
    fn read(
        &self,
        session: &mut Session<'_, '_, '_>,
        entry: PageEntry,
        page: &Page,
        wanted: Range<usize>,
    ) -> (ProsePage, usize) {
        let format = self.format.unwrap_or(Format::Html);
        let blocks = session.edit.labelled(&page[wanted.clone()]);
        let blocks = &blocks[..self
            .max_bytes
            .map_or(blocks.len(), |budget| excerpt::fitting(&blocks, format, budget))];
        let end = wanted.start + blocks.len();
        session.show(&entry.id, page, wanted.start..end);

        let mut values = Map::new();
        for block in blocks.iter().filter(|_| format == Format::Markdown) {
            block.visit_atoms(&[Kind::FieldRef, Kind::CitationInline], &mut |atom, _| {
                values
                    .insert(atom.spelling(), atom.attrs().text("label").unwrap_or_default().into());
            });
        }
        (
            ProsePage {
                entry,
                revision: page.revision(),
                content: format.write(blocks),
                values,
                queries: QueryBlock::among(blocks),
            },
            end,
        )
    }
}
