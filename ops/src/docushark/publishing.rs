//! Publishing. What DocuShark's editor publishes is shared by link, unless it is listed already.

use remora_protocol::Refusal;
use remora_store::Level;
use serde_json::{Value, json};

use crate::{Context, publishing};

/// Whether a document is published, and has changed since.
pub async fn publication(context: &Context, id: &str) -> Result<Value, Refusal> {
    context.spend(false).await?;
    let most = context.services.sites.max_bytes;
    Ok(match publishing::status(context, id).await? {
        None => json!({ "published": false, "stale": false, "maxBytes": most }),
        Some(it) => {
            json!({ "published": true, "stale": it.stale, "maxBytes": most, "publishedAt": it.published_at, "bytes": it.bytes })
        }
    })
}

/// Both keys are addresses here: of the page, and of its Markdown.
pub async fn publish(context: &Context, id: &str) -> Result<Value, Refusal> {
    context.spend(true).await?;
    let it = publishing::publish(context, &context.permitted(id, Level::Owner).await?, None, None)
        .await?;
    let markdown = it.url.as_ref().map(|url| format!("{url}.md"));
    Ok(
        json!({ "success": true, "artifactKey": it.url, "manifestKey": markdown, "bytes": it.bytes, "publishedAt": it.published_at }),
    )
}

/// Takes the copy down.
pub async fn unpublish(context: &Context, id: &str) -> Result<Value, Refusal> {
    context.spend(true).await?;
    let removed =
        publishing::unpublish(context, &context.permitted(id, Level::Owner).await?).await?;
    Ok(json!({ "success": true, "removed": removed }))
}
