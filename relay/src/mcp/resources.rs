//! The index of documents, and each document as Markdown. Both are results of operations.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use remora_ops::Context;
use rmcp::ErrorData;
use rmcp::model::*;
use serde_json::{Value, json};

const INDEX: &str = "remora://documents";
const MARKDOWN: &str = "text/markdown";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');
/// Clients fetch the whole list when they connect, so it has only the latest documents.
const MOST_LISTED: usize = 100;
const MOST_IN_INDEX: usize = 1000;

async fn call(context: &Context, name: &str, arguments: Value) -> Result<Value, ErrorData> {
    let arguments = arguments.as_object().cloned().unwrap_or_default();
    let answer = async { remora_ops::find(name)?.call(arguments, context.clone()).await }.await;
    answer.map_err(|refusal| match refusal.code.http_status() {
        429 | 500.. => ErrorData::internal_error(refusal.to_string(), None),
        _ => ErrorData::resource_not_found(refusal.to_string(), None),
    })
}

pub async fn list(context: &Context) -> Result<ListResourcesResult, ErrorData> {
    let listing = call(context, "list_documents", json!({ "limit": MOST_LISTED })).await?;
    let documents = listing["documents"].as_array().into_iter().flatten().filter_map(|it| {
        let uri = format!("{INDEX}/{}", utf8_percent_encode(it["id"].as_str()?, ESCAPED));
        Some(Resource::new(uri, it["name"].as_str()?).with_mime_type(MARKDOWN))
    });
    let index = Resource::new(INDEX, "Documents").with_mime_type("application/json");
    Ok(ListResourcesResult::with_all_items([index].into_iter().chain(documents).collect()))
}

pub fn templates() -> ListResourceTemplatesResult {
    let template =
        ResourceTemplate::new(format!("{INDEX}/{{id}}"), "Document").with_mime_type(MARKDOWN);
    ListResourceTemplatesResult::with_all_items(vec![template])
}

pub async fn read(context: &Context, uri: &str) -> Result<ReadResourceResult, ErrorData> {
    let (text, kind) = match uri.strip_prefix(INDEX).map(|rest| (rest, rest.strip_prefix('/'))) {
        Some(("", _)) => (
            call(context, "list_documents", json!({ "limit": MOST_IN_INDEX })).await?.to_string(),
            "application/json",
        ),
        Some((_, Some(id))) => {
            let source = call(
                context,
                "fetch_source",
                json!({ "id": percent_decode_str(id).decode_utf8_lossy() }),
            )
            .await?;
            (source["text"].as_str().unwrap_or_default().to_owned(), MARKDOWN)
        }
        _ => {
            return Err(ErrorData::resource_not_found(
                format!("Resources are {INDEX} and {INDEX}/<id>."),
                Some(json!({ "uri": uri })),
            ));
        }
    };
    Ok(ReadResourceResult::new(vec![ResourceContents::text(text, uri).with_mime_type(kind)]))
}
