//! Full-text search, and the pair of tools that research clients look for by name.

use std::sync::Arc;

use remora_document::export::Diagrams;
use remora_document::prose::Format;
use remora_document::search::{Passage, Query};
use remora_protocol::Refusal;
use remora_store::{Folder, Millis, Record, Selection, Term};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::filter::Filter;
use super::{cursor, cursor_number, limit};
use crate::context::aside;
use crate::{Context, Effect, Group, Info, Operation, export, index};

const MOST_MATCHES: usize = 3;
/// How many texts one call looks through, of which a phrase may rule out most.
const MOST_READ: usize = 2000;

/// Search the titles, prose and shape labels of all documents that you may read. The best come first,
/// each with snippets, and ids for get_prose or edit_text.
///
/// A document must have every word. Case, accents and plurals are ignored. "Quotes" keep a phrase
/// together, and `conn*` finds words that start so.
#[derive(Deserialize, JsonSchema)]
pub struct Search {
    /// The words to look for.
    query: String,
    /// Only this folder, with those beneath it.
    folder: Option<String>,
    /// At most this many documents. 10 unless you say otherwise.
    limit: Option<usize>,
    /// The `cursor` of the last result, to go on from there.
    cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Results {
    /// Says so if the result may lack something.
    #[serde(skip_serializing_if = "Option::is_none")]
    partial: Option<String>,
    /// Is there if more may remain.
    #[serde(skip_serializing_if = "Option::is_none")]
    cursor: Option<String>,
    results: Vec<Found>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Found {
    id: String,
    name: String,
    folder: Folder,
    url: String,
    modified_at: Millis,
    matches: Vec<Match>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Match {
    pub page_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub block_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    shape_id: Option<String>,
    pub snippet: String,
    /// What matched, as it is written there.
    pub matched: Vec<String>,
    url: String,
}

/// One search, among documents or among their published copies.
pub struct Seeker {
    pub query: Arc<Query>,
    pub selection: Selection,
    pub is_public: bool,
}

impl Seeker {
    /// Up to `most` documents that `admits` lets through, from a rank on, and the rank to go on from.
    pub async fn seek(
        &self,
        store: &remora_store::Database,
        mut rank: usize,
        most: usize,
        admits: impl Fn(&Record) -> bool,
    ) -> Result<(Vec<(Record, Vec<Match>)>, Option<usize>), Refusal> {
        let terms = Vec::from_iter(
            self.query.terms().into_iter().map(|(word, is_prefix)| Term { word, is_prefix }),
        );
        let (mut found, mut asked, end) = (Vec::<(Record, _)>::new(), most + 1, rank + MOST_READ);
        while !terms.is_empty() {
            let texts = store
                .search(self.selection.clone(), self.is_public, terms.clone(), rank..rank + asked)
                .await?;
            let (is_last, query) = (texts.len() < asked, self.query.clone());
            let texts = Vec::from_iter(
                texts.into_iter().map(|(record, text)| admits(&record).then_some((record, text))),
            );
            let matching =
                move |(record, text): (Record, String)| Some((record, matches(&query, &text)?));
            for hit in
                aside(move || Vec::from_iter(texts.into_iter().map(|it| it.and_then(&matching))))
                    .await?
            {
                match hit
                    .filter(|(record, _)| found.iter().all(|(known, _)| known.key != record.key))
                {
                    Some(_) if found.len() == most => return Ok((found, Some(rank))),
                    hit => found.extend(hit),
                }
                rank += 1;
            }
            if is_last || rank >= end {
                return Ok((found, (!is_last).then_some(rank)));
            }
            asked = (asked * 2).min(200);
        }
        Ok((found, None))
    }
}

fn matches(query: &Query, text: &str) -> Option<Vec<Match>> {
    let (title, passages): (String, Vec<Passage>) = serde_json::from_str(text).ok()?;
    let hits = query.hits(&title, &passages, MOST_MATCHES)?.into_iter().map(|hit| {
        let Passage(page, id, is_shape, _) = hit.passage;
        let (block_id, shape_id) = if *is_shape { (None, id.clone()) } else { (id.clone(), None) };
        let matched = hit.matched.into_iter().map(Into::into).collect();
        Match {
            page_id: page.clone(),
            block_id,
            shape_id,
            snippet: hit.snippet,
            matched,
            url: String::new(),
        }
    });
    Some(hits.collect())
}

impl Operation for Search {
    const INFO: Info = Info::new("search", "Search", Group::Search, Effect::Reads);
    type Output = Results;

    async fn run(self, context: Context) -> Result<Results, Refusal> {
        let (query, most) = (Query::parse(&self.query)?.into(), limit(self.limit, 10, 100)?);
        let rank: u32 = self.cursor.as_deref().map_or(Ok(0), cursor_number)?;
        let seeker = Seeker {
            query,
            selection: Filter::within(self.folder).selection(&context)?,
            is_public: false,
        };
        let partial = index::catch_up(&context).await?;
        let admits = |it: &Record| {
            context.may_read(it) && it.sharing.folder.is_within(&seeker.selection.folder)
        };
        let (found, rest) =
            seeker.seek(&context.services.store, rank as usize, most, admits).await?;

        let result = |(Record { address, summary, sharing, modified_at, .. }, mut matches): (
            _,
            Vec<Match>,
        )| {
            for it in &mut matches {
                it.url = context.url_within(
                    &address.id,
                    &it.page_id,
                    it.block_id.as_deref().or(it.shape_id.as_deref()),
                );
            }
            let (id, url) = (address.id.to_string(), context.url(&address.id));
            Found { id, name: summary.name, folder: sharing.folder, url, modified_at, matches }
        };
        Ok(Results {
            partial,
            cursor: rest.map(cursor),
            results: found.into_iter().map(result).collect(),
        })
    }
}

/// Find documents that have all of these words, to read with fetch and to cite.
#[derive(Deserialize, JsonSchema)]
pub struct SearchSources {
    /// A few keywords.
    query: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Sources {
    results: Vec<Source>,
}

#[derive(Serialize, JsonSchema)]
pub struct Source {
    id: String,
    title: String,
    text: String,
    url: String,
}

impl Operation for SearchSources {
    const INFO: Info =
        Info::new("search_sources", "Search for sources", Group::Search, Effect::Reads)
            .alias("search");
    type Output = Sources;

    async fn run(self, context: Context) -> Result<Sources, Refusal> {
        let found = Search { query: self.query, folder: None, limit: None, cursor: None }
            .run(context)
            .await?;
        let source = |Found { id, name, url, matches, .. }| Source {
            id,
            title: name,
            url,
            text: Vec::from_iter(matches.into_iter().map(|it| it.snippet)).join("\n"),
        };
        Ok(Sources { results: found.results.into_iter().map(source).collect() })
    }
}

/// Read a whole document as Markdown, with its diagrams as Mermaid.
#[derive(Deserialize, JsonSchema)]
pub struct FetchSource {
    /// The id of one of search's results.
    id: String,
}

impl Operation for FetchSource {
    const INFO: Info =
        Info::new("fetch_source", "Fetch a source", Group::Search, Effect::Reads).alias("fetch");
    type Output = Source;

    async fn run(self, context: Context) -> Result<Source, Refusal> {
        let (title, text) =
            export::text(&context, &self.id, None, Format::Markdown, Diagrams::Mermaid).await?;
        Ok(Source { url: context.url(&self.id), id: self.id, title, text })
    }
}
