//! `list_documents` and `query_documents`.

use std::collections::BTreeMap;

use remora_protocol::Refusal;
use remora_store::{Folder, Millis, Record};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::filter::Filter;
use super::limit;
use super::select::Selected;
use crate::documents::Source;
use crate::{Context, Effect, Group, Info, Operation, local};

const ALL: usize = u32::MAX as usize;

/// List the documents that you may read, the most recently changed first. In a large workspace, give a
/// `limit`, or use search.
#[derive(Deserialize, JsonSchema)]
pub struct ListDocuments {
    #[serde(flatten)]
    filter: Filter,
    /// At most this many. Leave it out for all.
    limit: Option<usize>,
    /// The `cursor` of the last result, to go on from there.
    cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Listing {
    /// Says so if the result may lack something.
    #[serde(skip_serializing_if = "Option::is_none")]
    partial: Option<String>,
    /// Is there if more remain.
    #[serde(skip_serializing_if = "Option::is_none")]
    cursor: Option<String>,
    documents: Vec<Listed>,
    local_access_enabled: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Listed {
    id: String,
    name: String,
    folder: Folder,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tags: Vec<String>,
    /// The name of the Markdown file that it came from.
    #[serde(skip_serializing_if = "Option::is_none")]
    file_name: Option<String>,
    page_count: u32,
    canvas_page_count: u32,
    prose_page_count: u32,
    modified_at: Millis,
    source: Source,
}

/// What a record's summary has beside its name.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Particulars {
    tags: Vec<serde_json::Value>,
    #[serde(rename = "#fileName")]
    file_name: Option<String>,
}

impl Particulars {
    fn of(record: &Record) -> Self {
        serde_json::from_str(&record.summary.details).unwrap_or_default()
    }

    fn tags(&self) -> Vec<String> {
        self.tags.iter().filter_map(|tag| Some(tag.as_str()?.to_owned())).collect()
    }
}

impl Operation for ListDocuments {
    const INFO: Info =
        Info::new("list_documents", "List documents", Group::Documents, Effect::Reads);
    type Output = Listing;

    async fn run(self, context: Context) -> Result<Listing, Refusal> {
        let selecting = self.filter.select(
            &context,
            self.cursor.as_deref(),
            limit(self.limit, ALL, ALL)?,
            false,
        );
        let Selected { records, cursor, partial } = selecting.await?;
        let listed = |record: Record, source| Listed {
            tags: Particulars::of(&record).tags(),
            file_name: Particulars::of(&record).file_name,
            id: record.address.id.to_string(),
            name: record.summary.name,
            folder: record.sharing.folder,
            page_count: record.summary.canvas_pages + record.summary.prose_pages,
            canvas_page_count: record.summary.canvas_pages,
            prose_page_count: record.summary.prose_pages,
            modified_at: record.modified_at,
            source,
        };
        let mut documents = Vec::from_iter(records.into_iter().map(|it| listed(it, Source::Relay)));
        if cursor.is_none() && self.filter == Filter::default() {
            documents.extend(
                local::list(&context, |_| true)
                    .await
                    .into_iter()
                    .map(|(_, it)| listed(it, Source::Local)),
            );
            documents.sort_by_key(|it| std::cmp::Reverse(it.modified_at));
        }
        Ok(Listing {
            partial,
            cursor,
            documents,
            local_access_enabled: local::folder(&context).is_some(),
        })
    }
}

/// Select documents by folder, tag, field value, author and date, and get their tags and fields.
///
/// A code block whose language is `query` holds the same as text, and shows its result to readers.
#[derive(Default, Deserialize, JsonSchema)]
pub struct QueryDocuments {
    #[serde(flatten)]
    filter: Filter,
    /// The text of a query block: lines such as `tag: task`, `status = open` and `show: owner, due`.
    query: Option<String>,
    /// At most this many. 50 unless you say otherwise.
    limit: Option<usize>,
    /// The `cursor` of the last result, to go on from there.
    cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Queried {
    /// Says so if the result may lack something.
    #[serde(skip_serializing_if = "Option::is_none")]
    partial: Option<String>,
    /// Is there if more remain.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cursor: Option<String>,
    /// The fields that the query's text asks to show.
    pub columns: Vec<String>,
    pub documents: Vec<Row>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Row {
    id: String,
    pub name: String,
    pub url: String,
    folder: Folder,
    tags: Vec<String>,
    /// With `columns`, those alone, and named as they are there.
    pub fields: BTreeMap<String, String>,
    modified_at: Millis,
}

impl QueryDocuments {
    pub fn of_block(text: &str) -> Self {
        Self { query: Some(text.into()), ..Self::default() }
    }
}

impl Operation for QueryDocuments {
    const INFO: Info =
        Info::new("query_documents", "Query documents", Group::Search, Effect::Reads);
    type Output = Queried;

    async fn run(mut self, context: Context) -> Result<Queried, Refusal> {
        let shown = self.filter.read(self.query.as_deref().unwrap_or_default())?;
        let most = limit(self.limit.or(shown.limit), 50, 500)?;
        let Selected { records, cursor, partial } =
            self.filter.select(&context, self.cursor.as_deref(), most, true).await?;
        let stored =
            context.services.store.fields(records.iter().map(|it| it.key).collect()).await?;

        let row = |record: Record| {
            let all = stored.get(&record.key).and_then(|json| serde_json::from_str(json).ok());
            let all: BTreeMap<String, String> = all.unwrap_or_default();
            let value = |column: &String| {
                let (_, value) =
                    all.iter().find(|(name, _)| name.to_lowercase() == column.to_lowercase())?;
                Some((column.clone(), value.clone()))
            };
            Row {
                fields: if shown.columns.is_empty() {
                    all
                } else {
                    shown.columns.iter().filter_map(value).collect()
                },
                tags: Particulars::of(&record).tags(),
                url: context.url(&record.address.id),
                id: record.address.id.to_string(),
                name: record.summary.name,
                folder: record.sharing.folder,
                modified_at: record.modified_at,
            }
        };
        Ok(Queried {
            partial,
            cursor,
            documents: records.into_iter().map(row).collect(),
            columns: shown.columns,
        })
    }
}
