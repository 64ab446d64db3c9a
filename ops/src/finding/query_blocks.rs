//! The results of query blocks, which each reader gets from what they may read.

use std::collections::BTreeMap;

use remora_document::prose::Block;
use remora_document::queries::{self, line};
use remora_protocol::{Code, Refusal};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use super::listing::{Queried, QueryDocuments};
use crate::{Context, Operation};

/// How many one call runs.
const MOST_QUERIES: usize = 50;

/// A query block. It has what query_documents gives for it, or an `error`.
#[derive(Serialize, JsonSchema)]
pub struct QueryBlock {
    id: Option<String>,
    query: String,
}

impl QueryBlock {
    pub fn among(blocks: &[Block]) -> Vec<Self> {
        queries::among(blocks)
            .into_iter()
            .map(|it| Self { id: it.id().map(Into::into), query: it.text() })
            .collect()
    }
}

/// A fault in the query is the block's result, and does not fail the read.
async fn run(
    context: &Context,
    number: usize,
    text: &str,
) -> Result<Result<Queried, String>, Refusal> {
    if number >= MOST_QUERIES {
        return Ok(Err(format!("Only {MOST_QUERIES} queries are run at once.")));
    }
    match QueryDocuments::of_block(text).run(context.clone()).await {
        Err(refusal) if refusal.code == Code::InvalidArguments => Ok(Err(refusal.message)),
        outcome => outcome.map(Ok),
    }
}

/// Adds its result to each [`QueryBlock`].
pub async fn answer_blocks(context: &Context, blocks: Vec<&mut Value>) -> Result<(), Refusal> {
    for (number, block) in blocks.into_iter().enumerate() {
        match run(context, number, block["query"].as_str().unwrap_or_default()).await? {
            Ok(result) => block["result"] = json!(result),
            Err(error) => block["error"] = error.into(),
        }
    }
    Ok(())
}

/// `blocks`, with a table in place of each query.
pub async fn results_of(context: &Context, blocks: Vec<Block>) -> Result<Vec<Block>, Refusal> {
    let mut results = BTreeMap::new();
    for (number, text) in
        Vec::from_iter(queries::among(&blocks).iter().map(|it| it.text())).into_iter().enumerate()
    {
        let result = run(context, number, &text).await?;
        results.insert(text, result.map_or_else(|error| line(&error, None), table));
    }
    Ok(if results.is_empty() {
        blocks
    } else {
        queries::replaced(&blocks, |text| results.get(text).cloned())
    })
}

fn table(Queried { columns, documents, cursor, .. }: Queried) -> Block {
    if documents.is_empty() {
        return line("No document matches.", None);
    }
    let row = |first, value: &dyn Fn(&String) -> Option<String>| {
        [first]
            .into_iter()
            .chain(columns.iter().map(|it| line(&value(it).unwrap_or_default(), None)))
            .collect()
    };
    let rows = documents
        .iter()
        .map(|it| row(line(&it.name, Some(&it.url)), &|name| it.fields.get(name).cloned()));
    let more = cursor.map(|_| row(line("And more", None), &|_| None));
    queries::table(
        [row(line("Document", None), &|name| Some(name.clone()))]
            .into_iter()
            .chain(rows)
            .chain(more),
    )
}
