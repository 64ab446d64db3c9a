//! `set_prose`: writing a page or a part of one, merged with what others did meanwhile.

use remora_actors::Session;
use remora_document::prose::{
    Basis, Content, Format, MAX_CONTENT_BYTES, Page, ProseError, Removed, Rewrite, Rewritten,
    Selector, Target,
};
use remora_document::{Action, Fix, Fixes};
use remora_protocol::Refusal;
use remora_store::BaseSource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Written;
use crate::pages::OnPage;
use crate::{DocumentOperation, Effect, Group, Info};

const MOST_LISTED: usize = 20;

/// Write a whole prose page, or with `id` or `anchor` replace one block or a run of blocks.
///
/// Only what you changed since you last read or wrote the page is applied. What others typed
/// meanwhile is kept, even in the same paragraph, and the result then has `merged: true`. So are
/// colours and other formatting that Markdown cannot express. If someone changed the same words,
/// nothing is written and ERR_MERGE_CONFLICT shows their text. If you have not read the page, it
/// is replaced and `removed` lists what went.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SetProse {
    #[serde(flatten)]
    page: OnPage,
    /// The new content. It decides the block types, so a heading needs its `#` again. `- [x] …`
    /// over a task's text ticks it.
    #[schemars(length(max = MAX_CONTENT_BYTES))]
    content: String,
    /// How `content` is written. Markdown unless you say otherwise.
    format: Option<Format>,
    /// The id of the paragraph, heading or code block to replace.
    #[schemars(extend("x-keep-empty" = true))]
    id: Option<String>,
    /// The whole current text of the block to replace, without Markdown.
    #[schemars(extend("x-keep-empty" = true))]
    anchor: Option<String>,
    /// The id of the last block to replace, a later sibling of the first.
    until_id: Option<String>,
    /// The whole current text of the last block to replace.
    anchor_until: Option<String>,
    /// Refuse the write unless the page still has this revision. For whole pages only.
    expected_revision: Option<String>,
    /// The revision that your content is based on, if it is not the one that you last saw.
    base_revision: Option<String>,
    /// Replace what is there now without merging, other people's changes included.
    #[serde(default)]
    overwrite: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Merge {
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    merged: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    removed_count: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    removed: Vec<Removed>,
}

impl DocumentOperation for SetProse {
    const INFO: Info = Info::new("set_prose", "Write prose", Group::Prose, Effect::Destroys)
        .suggestible()
        .idempotent();
    type Output = Written<Merge>;

    fn apply(&self, session: &mut Session<'_, '_, '_>) -> Result<Written<Merge>, Refusal> {
        let (page_id, current) = self.page.prose(session)?;
        let target = self.target()?;
        let content = session.edit.resolve(Content::parse(&self.content, self.format)?);
        let basis = self.basis(session, &page_id, &current)?;
        let mut written =
            merge(session, &page_id, Rewrite { content: &content, target }, basis.as_ref())?;
        // Insisting on one block says nothing about having seen the rest of the page.
        if target.is_some() && (self.overwrite || self.base_revision.is_some()) {
            written = Rewritten::of_part(&current, written.page, session.basis(&page_id).as_ref());
        }
        let (merged, mut fixes) = (written.merged, content.fixes);
        let page = write_merged(session, &page_id, written, &mut fixes)?;

        let is_blind = basis.is_none() && target.is_none();
        let mut removed = if is_blind { Removed::between(&current, &page) } else { Vec::new() };
        let removed_count = Some(removed.len()).filter(|count| *count > 0);
        removed.truncate(MOST_LISTED);
        Ok(Written::new(page_id, &page, Merge { merged, removed_count, removed }, fixes))
    }
}

/// A refusal may name the current revision, which the caller can then insist with.
pub fn merge(
    session: &mut Session<'_, '_, '_>,
    page_id: &str,
    rewrite: Rewrite<'_>,
    basis: Option<&Basis>,
) -> Result<Rewritten, ProseError> {
    let current = session.edit.prose(page_id);
    rewrite
        .apply(&current, basis)
        .inspect_err(|_| session.remember(page_id, BaseSource::Offered, current))
}

/// Writes the outcome of a merge, and reports the parts that were left out of it.
pub fn write_merged(
    session: &mut Session<'_, '_, '_>,
    page_id: &str,
    mut written: Rewritten,
    fixes: &mut Fixes,
) -> Result<Page, ProseError> {
    let spared = std::mem::take(&mut written.spared);
    let page = session.write_prose(page_id, written)?;
    for block in spared.iter().take(MOST_LISTED) {
        let reason = format!(
            "Your write would have undone someone else's change to {block}, so that part was left \
             out. If you meant it, send it again through set_prose with this baseRevision."
        );
        let base_revision = Some(page.revision().to_string());
        fixes.add(Fix { base_revision, ..Fix::of_field(Action::KeptNewerEdit, "content", reason) });
    }
    Ok(page)
}

impl SetProse {
    fn target(&self) -> Result<Option<Target<'_>>, Refusal> {
        let from = Selector::new(&self.id, &self.anchor);
        let until = Selector::new(&self.until_id, &self.anchor_until);
        match (from, until) {
            (None, None) => Ok(None),
            (None, Some(_)) => Err(ProseError::TargetMissing.into()),
            (Some(_), _) if self.expected_revision.is_some() => Err(Refusal::invalid(
                "expectedRevision is for whole pages; with id or anchor, the block itself is checked.",
            )),
            (Some(from), until) => Ok(Some(Target { from, until })),
        }
    }

    /// What the content is taken to be a new version of, or `None` to replace.
    fn basis(
        &self,
        session: &mut Session<'_, '_, '_>,
        page_id: &str,
        current: &Page,
    ) -> Result<Option<Basis>, ProseError> {
        let named = |base: Page| Some(Basis::of(base));
        if let Some(revision) = &self.expected_revision {
            session.expect_revision(page_id, revision)?;
        }
        Ok(match (&self.base_revision, &self.expected_revision) {
            _ if self.overwrite => None,
            (Some(revision), _) if current.revision().is(revision) => named(current.clone()),
            (Some(revision), _) => {
                let version = session.version(page_id, revision);
                named(version.ok_or_else(|| ProseError::BaseUnknown(revision.clone()))?.0)
            }
            // A revision that came from a merged write names words that the caller never saw.
            (None, Some(revision)) => match session.version(page_id, revision) {
                Some((_, BaseSource::Offered)) => {
                    session.basis(page_id).or_else(|| named(current.clone()))
                }
                _ => named(current.clone()),
            },
            (None, None) => session.basis(page_id),
        })
    }
}
