//! A page's headings, and the sections under them.

use remora_actors::Session;
use remora_document::prose::blocks::End;
use remora_document::prose::outline::{self, Entry, LEVELS, Outline};
use remora_document::prose::{Block, Content, Format, MAX_CONTENT_BYTES, Page, Revision};
use remora_document::{Action, Fix, Fixes};
use remora_protocol::{Code, Refusal};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Guarded, Written};
use crate::documents::Source;
use crate::pages::OnPage;
use crate::{DocumentOperation, Effect, Group, Info};

fn entries(session: &mut Session<'_, '_, '_>, page: &Page) -> Vec<Entry> {
    let headings = Vec::from_iter(Outline::of(page).headings().cloned());
    session.edit.labelled(&headings).iter().enumerate().map(|(at, it)| Entry::of(at, it)).collect()
}

/// List a page's headings with their ids. Start here on a long page, then read one section.
#[derive(Deserialize, JsonSchema)]
pub struct GetOutline {
    #[serde(flatten)]
    page: OnPage,
}

#[derive(Serialize, JsonSchema)]
pub struct Outlined {
    outline: Vec<Entry>,
    revision: Revision,
    source: Source,
}

impl DocumentOperation for GetOutline {
    const INFO: Info = Info::new("get_outline", "Read the outline", Group::Prose, Effect::Reads);
    type Output = Outlined;

    fn apply(&self, session: &mut Session<'_, '_, '_>) -> Result<Outlined, Refusal> {
        let (_, page) = self.page.prose(session)?;
        Ok(Outlined {
            outline: entries(session, &page),
            revision: page.revision(),
            source: Source::Relay,
        })
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Restructured {
    section: Option<Entry>,
    outline: Vec<Entry>,
}

fn write(
    session: &mut Session<'_, '_, '_>,
    page_id: String,
    (new, section): (Vec<Block>, usize),
    fixes: Fixes,
) -> Result<Written<Restructured>, Refusal> {
    let page = session.edit_prose(&page_id, new)?;
    let outline = entries(session, &page);
    Ok(Written::new(
        page_id,
        &page,
        Restructured { section: outline.get(section).cloned(), outline },
        fixes,
    ))
}

fn clamped(field: &str) -> Fix {
    Fix::of_field(Action::Clamped, field, "A heading's level stays within 1 to 6.")
}

/// Insert a heading, with or without a body: after a section, or first or last on the page.
/// Returns the new section and the outline.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct InsertSection {
    #[serde(flatten)]
    page: Guarded,
    /// The heading's level, 1 to 6.
    level: i64,
    /// The heading, as plain text.
    title: String,
    /// What follows the heading.
    #[schemars(length(max = MAX_CONTENT_BYTES))]
    body: Option<String>,
    /// How `body` is written. Markdown unless you say otherwise.
    format: Option<Format>,
    /// The id of the heading whose section it follows.
    after_id: Option<String>,
    /// Or that heading's index in the outline.
    after_index: Option<usize>,
    /// Go after that section's subsections too.
    #[serde(default)]
    subsections: bool,
    /// Where it goes if it follows no section. Last unless you say otherwise.
    position: Option<End>,
}

impl DocumentOperation for InsertSection {
    const INFO: Info =
        Info::new("insert_section", "Insert a section", Group::Prose, Effect::Writes).suggestible();
    type Output = Written<Restructured>;

    fn apply(&self, session: &mut Session<'_, '_, '_>) -> Result<Self::Output, Refusal> {
        let (page_id, page) = self.page.open(session)?;
        if self.title.trim().is_empty() || self.title.len() > MAX_CONTENT_BYTES {
            return Err(Refusal::invalid("title: it must not be blank, nor over 1 MiB."));
        }
        let body = Content::parse(self.body.as_deref().unwrap_or_default(), self.format)?;
        let Content { mut blocks, mut fixes, .. } = session.edit.resolve(body);
        fixes.extend((!LEVELS.contains(&self.level)).then(|| clamped("level")));
        blocks.insert(
            0,
            outline::heading(self.level.clamp(*LEVELS.start(), *LEVELS.end()), &self.title),
        );
        let outline = Outline::of(&page);
        let after = outline.find(self.after_id.as_deref(), self.after_index)?;
        write(
            session,
            page_id,
            outline.insert(&blocks, after, self.position.unwrap_or_default(), self.subsections),
            fixes,
        )
    }
}

/// Promote or demote a heading, or move its section to where another one is now. A section is a
/// heading and what follows it up to the next heading. Returns the section and the outline.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RestructureOutline {
    #[serde(flatten)]
    page: Guarded,
    /// What to do.
    op: Op,
    /// The heading's id.
    id: Option<String>,
    /// Or its index in the outline.
    index: Option<usize>,
    /// For a move, the id of the heading whose place it takes.
    to_id: Option<String>,
    /// Or that heading's index.
    to_index: Option<usize>,
    /// Take the section's subsections along.
    #[serde(default)]
    subsections: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Op {
    Promote,
    Demote,
    Move,
}

impl DocumentOperation for RestructureOutline {
    const INFO: Info =
        Info::new("restructure_outline", "Restructure the outline", Group::Prose, Effect::Writes)
            .suggestible();
    type Output = Written<Restructured>;

    fn apply(&self, session: &mut Session<'_, '_, '_>) -> Result<Self::Output, Refusal> {
        let (page_id, page) = self.page.open(session)?;
        let (outline, mut fixes) = (Outline::of(&page), Fixes::default());
        let find = |id: &Option<String>, index, names: &str| {
            let missing =
                || Refusal::new(Code::TargetMissing, format!("Name the heading with {names}."));
            outline.find(id.as_deref(), index)?.ok_or_else(missing)
        };
        let section = find(&self.id, self.index, "id or index")?;
        let changed = if self.op == Op::Move {
            outline.shift(
                section,
                find(&self.to_id, self.to_index, "toId or toIndex")?,
                self.subsections,
            )?
        } else {
            let by = if self.op == Op::Promote { -1 } else { 1 };
            let (new, is_clamped) = outline.indent(section, by, self.subsections)?;
            fixes.extend(is_clamped.then(|| clamped("op")));
            (new, section)
        };
        write(session, page_id, changed, fixes)
    }
}
