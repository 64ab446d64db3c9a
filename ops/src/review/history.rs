//! A document's history: listing it, comparing two moments of it, and going back.

use std::fmt;
use std::ops::Range;

use remora_actors::Session;
use remora_document::history::{Difference, Snapshot};
use remora_protocol::{Code, Refusal};
use remora_store::{Level, Millis, PastEntry, Position};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Margin;
use super::versions::Version;
use crate::context::aside;
use crate::finding::{cursor, cursor_number, limit};
use crate::index::Details;
use crate::replay::{Replay, draft_of};
use crate::{Context, DocumentOperation, Effect, Group, Info, Operation, time};

/// Typing is one entry until it pauses for this long, or a tool writes.
const PAUSE: Millis = 3 * 60 * 1000;

/// The first and the last place in the log of one entry of history.
pub struct EntryId(pub Position, pub Position);

impl fmt::Display for EntryId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(Position(first), Position(last)) = self;
        if first == last { write!(f, "e{first}") } else { write!(f, "e{first}-{last}") }
    }
}

/// Where the entry with this id is in the log.
fn locate(log: &[PastEntry], id: &str) -> Option<Range<usize>> {
    let ends = id.trim().strip_prefix('e')?;
    let (first, last) = ends.split_once('-').unwrap_or((ends, ends));
    let find =
        |end: &str| log.binary_search_by_key(&Position(end.parse().ok()?), |it| it.position).ok();
    Some(find(first)?..find(last)? + 1).filter(|range| !range.is_empty())
}

fn not_found(what: &str) -> Refusal {
    let message = format!(
        "The history has nothing for {what:?}; list_history shows its entries and versions, and how far back it goes."
    );
    Refusal::new(Code::HistoryNotFound, message)
}

pub(super) fn with_way_out(mut refusal: Refusal) -> Refusal {
    if refusal.code == Code::MergeConflict {
        refusal.message += " With overwrite, that is replaced.";
    }
    refusal
}

/// The log as entries of history, oldest first. The first stands alone, since it cannot be undone.
fn entries(log: &[PastEntry]) -> impl DoubleEndedIterator<Item = &[PastEntry]> {
    log.chunk_by(|a, b| {
        a.operation.is_none()
            && b.operation.is_none()
            && b.at - a.at < PAUSE
            && a.position != log[0].position
    })
}

impl Margin<'_> {
    async fn log(&self) -> Result<Vec<PastEntry>, Refusal> {
        Ok(self.context.services.store.history(self.record.key).await?)
    }

    /// The document before and after an entry, which is the latest if none is named.
    async fn around(&self, id: Option<&str>) -> Result<(Range<usize>, [Snapshot; 2]), Refusal> {
        let log = self.log().await?;
        let latest = || log.len() - entries(&log).next_back().map_or(0, <[_]>::len)..log.len();
        let range =
            id.map_or_else(|| Ok(latest()), |id| locate(&log, id).ok_or_else(|| not_found(id)))?;
        aside(move || {
            let mut replay = Replay::of(&log);
            Ok((range.clone(), [replay.snapshot(range.start)?, replay.snapshot(range.end)?]))
        })
        .await?
    }

    /// The document in a named version, after an entry, or at a time.
    async fn at(&self, moment: &str) -> Result<Snapshot, Refusal> {
        if let Some(Version { id, .. }) = self.version(moment).await? {
            let state = self.body(&id).await?;
            return aside(move || Ok(draft_of(state)?.edit(|edit| edit.snapshot()).0)).await?;
        }
        let log = self.log().await?;
        let until = |time| log.iter().rposition(|entry| entry.at <= time).map(|at| at + 1);
        let length =
            locate(&log, moment).map(|range| range.end).or_else(|| until(time::parse(moment)?));
        let length = length.ok_or_else(|| not_found(moment))?;
        aside(move || Replay::of(&log).snapshot(length)).await?
    }
}

/// List who changed a document and when, newest first, and its named versions. Each tool's write is one
/// entry, and so is each spell of typing.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListHistory {
    /// The document's id.
    doc_id: String,
    /// At most this many entries. 50 unless you say otherwise.
    limit: Option<usize>,
    /// The `cursor` of the last result, to go on from there.
    cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct History {
    /// Is there if more remain.
    #[serde(skip_serializing_if = "Option::is_none")]
    cursor: Option<String>,
    entries: Vec<Entry>,
    versions: Vec<Version>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Entry {
    id: String,
    /// When it ended.
    at: Millis,
    /// Who typed, or whom the agent acted for. What is older than the history kept has nobody.
    authors: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    agent: Option<String>,
    /// The tool that was called. Typing has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    operation: Option<String>,
}

impl Operation for ListHistory {
    const INFO: Info = Info::new("list_history", "List history", Group::Review, Effect::Reads);
    type Output = History;

    async fn run(self, context: Context) -> Result<History, Refusal> {
        let (margin, most) =
            (Margin::of(&context, &self.doc_id, Level::View).await?, limit(self.limit, 50, 1000)?);
        let before = Position(self.cursor.as_deref().map_or(Ok(i64::MAX), cursor_number)?);
        let log = context.services.store.timeline(margin.record.key).await?;
        let mut runs = Vec::from_iter(
            entries(&log[..log.partition_point(|it| it.position < before)]).rev().take(most + 1),
        );
        let cursor = (runs.len() > most).then(|| cursor(runs[most - 1][0].position.0));
        runs.truncate(most);

        let entry = |run: &[PastEntry]| {
            let (last, names) = (
                &run[run.len() - 1],
                run.iter().map(|it| &*it.author.user).filter(|it| !it.is_empty()),
            );
            Entry {
                id: EntryId(run[0].position, last.position).to_string(),
                at: last.at,
                authors: std::collections::BTreeSet::from_iter(names)
                    .into_iter()
                    .map(Into::into)
                    .collect(),
                agent: last.author.agent.as_deref().map(Into::into),
                operation: last.operation.clone(),
            }
        };
        Ok(History {
            cursor,
            entries: runs.into_iter().map(entry).collect(),
            versions: margin.versions().await?,
        })
    }
}

/// Show what one entry of history changed, or how a document differs between two moments, block by block
/// and shape by shape. With neither, it shows the latest entry.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetDiff {
    /// The document's id.
    doc_id: String,
    /// An entry's id, from list_history or get_changes.
    entry: Option<String>,
    /// The earlier moment: a version's name, the entry that led to it, a time, or an age such as 2h.
    from: Option<String>,
    /// The later one. Leave it out for now.
    to: Option<String>,
    /// At most this many changes. 200 unless you say otherwise.
    limit: Option<usize>,
    /// The `cursor` of the last result, to go on from there.
    cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Diff {
    /// Is there if more remain.
    #[serde(skip_serializing_if = "Option::is_none")]
    cursor: Option<String>,
    changes: Vec<Difference>,
}

impl Operation for GetDiff {
    const INFO: Info = Info::new("get_diff", "Show a difference", Group::Review, Effect::Reads);
    type Output = Diff;

    async fn run(self, context: Context) -> Result<Diff, Refusal> {
        let (margin, most) =
            (Margin::of(&context, &self.doc_id, Level::View).await?, limit(self.limit, 200, 5000)?);
        let skipped: u32 = self.cursor.as_deref().map_or(Ok(0), cursor_number)?;
        let [old, new] = match (self.entry.as_deref(), &self.from, &self.to) {
            (entry, None, None) => margin.around(entry).await?.1,
            (None, Some(from), Some(to)) => [margin.at(from).await?, margin.at(to).await?],
            (None, Some(from), None) => [
                margin.at(from).await?,
                context.read(&self.doc_id, |it| Ok(it.edit.snapshot())).await?,
            ],
            _ => return Err(Refusal::invalid("give entry, or from and perhaps to.")),
        };
        let (all, end) =
            (aside(move || old.differences(&new, true)).await?, skipped as usize + most);
        Ok(Diff {
            cursor: (all.len() > end).then(|| cursor(end)),
            changes: all.into_iter().take(end).skip(skipped as usize).collect(),
        })
    }
}

/// Undo one `entry` of history and keep all that was written since, or take the whole document back `to`
/// an earlier moment. Either is a new entry, which can be undone too.
#[derive(Deserialize, JsonSchema)]
pub struct Revert {
    /// The entry to undo, from list_history or get_changes.
    entry: Option<String>,
    /// The moment to go back to: a version's name, the entry that led to it, a time, or an age such as 2h.
    to: Option<String>,
    /// Undo the entry also where the same words have been changed since.
    #[serde(default)]
    overwrite: bool,
    #[serde(skip)]
    base: Option<Snapshot>,
    #[serde(skip)]
    wanted: Snapshot,
}

#[derive(Serialize, JsonSchema)]
pub struct Reverted {
    /// What has been changed by it.
    changes: Vec<Difference>,
    /// How many more there are.
    #[serde(skip_serializing_if = "Option::is_none")]
    omitted: Option<usize>,
}

impl DocumentOperation for Revert {
    const INFO: Info = Info::new("revert", "Undo or go back", Group::Review, Effect::Destroys);
    type Output = Reverted;

    async fn prepare(&mut self, context: &Context, id: &str) -> Result<(), Refusal> {
        let margin = Margin::of(context, id, Level::Edit).await?;
        (self.base, self.wanted) = match (&self.entry, &self.to) {
            (Some(entry), None) => match margin.around(Some(entry)).await? {
                (range, [before, after]) if range.start > 0 => (Some(after), before),
                _ => {
                    return Err(Refusal::invalid(
                        "entry: the first one cannot be undone, since nothing is kept from before it.",
                    ));
                }
            },
            (None, Some(moment)) => (None, margin.at(moment).await?),
            _ => return Err(Refusal::invalid("give either entry or to.")),
        };
        Ok(())
    }

    fn apply(&self, session: &mut Session<'_, '_, '_>) -> Result<Reverted, Refusal> {
        let live = session.edit.snapshot();
        session
            .edit
            .carry_over(self.base.as_ref().unwrap_or(&live), &self.wanted, self.overwrite)
            .map_err(with_way_out)?;
        let Details { changes, omitted, .. } =
            Details::of(live.differences(&session.edit.snapshot(), false));
        Ok(Reverted { changes, omitted })
    }
}
