//! From a document's log to its news, its facets and its text.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind};

use remora_document::history::{Difference, Subject, Verb};
use remora_document::{Draft, Edit, fields, metadata, search};
use remora_protocol::Refusal;
use remora_store::{Backlog, Derived, Facet, News, PastEntry, Progress, Text};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::replay::{Replay, draft_of};
use crate::review::EntryId;

const MOST_LISTED: usize = 200;
/// What a replica costs beside its content, in bytes of content.
const REPLICA_OVERHEAD: u64 = 2000;

/// What the feed tells of an event, beside who and when.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Details {
    /// The tool that was called. Typing has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operation: Option<String>,
    /// For get_diff and revert.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub entry: Option<String>,
    /// The blocks and shapes that were changed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<Difference>,
    /// How many more there are, which get_diff lists.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub omitted: Option<usize>,
    /// The thread, suggestion or version that it is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// What a comment says, or a version's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// The words that a comment is on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quote: Option<String>,
}

impl Details {
    /// Those of these changes.
    pub fn of(mut changes: Vec<Difference>) -> Self {
        let omitted = changes.len().checked_sub(MOST_LISTED).filter(|count| *count > 0);
        changes.truncate(MOST_LISTED);
        Self { changes, omitted, ..Self::default() }
    }
}

/// One tool's write, or what one person typed between two of those.
struct Stretch<'a> {
    ends: [&'a PastEntry; 2],
    is_creation: bool,
    changes: Vec<Option<Difference>>,
    places: foldhash::HashMap<(Subject, Option<String>, Option<String>), usize>,
}

impl Stretch<'_> {
    fn add(&mut self, new: Difference) {
        let key = (new.kind, new.page_id.clone(), new.id.clone());
        let Some(old) =
            self.places.get(&key).filter(|_| new.id.is_some()).map(|at| &mut self.changes[*at])
        else {
            self.places.insert(key, self.changes.len());
            return self.changes.push(Some(new));
        };
        *old = match (old.as_ref().map(|it| it.change), new.change) {
            (Some(Verb::Added), Verb::Removed) => None,
            (Some(Verb::Added), _) => Some(Difference { change: Verb::Added, ..new }),
            (Some(Verb::Removed), _) => Some(Difference { change: Verb::Changed, ..new }),
            _ => Some(new),
        };
    }

    fn news(self) -> Option<News> {
        let ([first, last], changes) =
            (self.ends, Vec::from_iter(self.changes.into_iter().flatten()));
        let is_news = (self.is_creation || !changes.is_empty()) && !last.author.user.is_empty();
        let entry = Some(EntryId(first.position, last.position).to_string());
        let details = Details { operation: last.operation.clone(), entry, ..Details::of(changes) };
        let kind = if self.is_creation { "created" } else { "edited" }.into();
        is_news.then(|| News {
            at: last.at,
            author: last.author.clone(),
            kind,
            json: json!(details).to_string(),
        })
    }
}

/// Returns the replica too, with its size. A damaged document is passed over, so that it holds up no other.
pub fn derive(warm: Option<Draft>, backlog: &Backlog) -> (Derived, Option<(Draft, u64)>) {
    let last = backlog.entries.last().map(|entry| entry.position).unwrap_or_default();
    let progress =
        Progress { through: last.max(backlog.progress.through), checkpoint: backlog.checkpoint };
    let attempt = || {
        let stored = || backlog.state.clone().map_or_else(|| Ok(Draft::default()), draft_of);
        let mut replay = Replay::from(warm.map_or_else(stored, Ok)?, &backlog.entries);
        let news = news(&mut replay, backlog)?;
        let ((mut derived, bytes), _) =
            replay.draft.edit(|edit| (content(edit, &backlog.texts), edit.footprint().bytes));
        let published = backlog
            .published
            .as_deref()
            .and_then(|json| serde_json::from_str::<(String, _)>(json).ok());
        derived.published = published.map(|(title, parts)| texts(&title, parts, &BTreeSet::new()));
        let authors = news
            .iter()
            .flat_map(|News { author, .. }| [&author.user].into_iter().chain(&author.agent));
        derived.facets.extend(authors.map(|name| Facet::author(name)));
        Ok::<_, Refusal>((
            Derived { progress, news, ..derived },
            Some((replay.draft, bytes + REPLICA_OVERHEAD)),
        ))
    };
    catch_unwind(AssertUnwindSafe(attempt)).ok().and_then(Result::ok).unwrap_or_else(|| {
        tracing::error!("a document's log cannot be replayed, so it is left out of the index");
        (Derived { progress, ..Derived::default() }, None)
    })
}

fn news(
    replay: &mut Replay<'_>,
    Backlog { progress, entries, .. }: &Backlog,
) -> Result<Vec<News>, Refusal> {
    let mut length = entries.partition_point(|entry| entry.position <= progress.through);
    let (mut before, mut stretches) = (replay.snapshot(length)?, Vec::<Stretch<'_>>::new());
    let types_on = |a: &PastEntry, b: &PastEntry| {
        a.operation.is_none() && b.operation.is_none() && a.author == b.author
    };

    for run in entries[length..].chunk_by(types_on) {
        length += run.len();
        let (after, last) = (replay.snapshot(length)?, &run[run.len() - 1]);
        let is_creation = stretches.is_empty() && progress.through == Default::default();
        let typed =
            stretches.iter().enumerate().rev().take_while(|(_, it)| it.ends[0].operation.is_none());
        let at = typed
            .filter(|(_, it)| types_on(it.ends[0], last))
            .map(|(at, _)| at)
            .next()
            .unwrap_or_else(|| {
                stretches.push(Stretch {
                    ends: [&run[0], last],
                    is_creation,
                    changes: Vec::new(),
                    places: Default::default(),
                });
                stretches.len() - 1
            });
        stretches[at].ends[1] = last;
        if !is_creation {
            before.differences(&after, false).into_iter().for_each(|it| stretches[at].add(it));
        }
        before = after;
    }
    Ok(stretches.into_iter().filter_map(Stretch::news).collect())
}

fn content(edit: &mut Edit<'_, '_>, stored: &BTreeSet<i64>) -> Derived {
    let (fields, tags) = (fields::list(edit.txn), metadata::tags(edit.txn));
    let facets = fields
        .iter()
        .map(|it| Facet::field(&it.name, &it.value))
        .chain(tags.iter().map(|it| Facet::tag(it)));
    Derived {
        facets: facets.collect(),
        fields: Value::from_iter(fields.into_iter().map(|it| (it.name, it.value))).to_string(),
        texts: texts(&metadata::title(edit.txn), edit.passages(), stored),
        ..Derived::default()
    }
}

/// Each part by its hash, with nothing for those that are `stored`.
pub fn texts(
    title: &str,
    parts: Vec<Vec<search::Passage>>,
    stored: &BTreeSet<i64>,
) -> BTreeMap<i64, Option<Text>> {
    let title = &title[..title.floor_char_boundary(4000)];
    let text = |part: Vec<search::Passage>| {
        let passages = json!([title, part]).to_string();
        let hash = xxhash_rust::xxh3::xxh3_64(passages.as_bytes()).cast_signed();
        let body = || part.iter().map(|passage| search::indexed(&passage.3)).collect();
        (
            hash,
            (!stored.contains(&hash)).then(|| Text {
                title: search::indexed(title),
                body: body(),
                passages,
            }),
        )
    };
    parts.into_iter().map(text).collect()
}
