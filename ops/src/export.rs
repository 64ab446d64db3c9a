//! `export_document`: a document for readers outside the relay.

use remora_document::pages::Surface;
use remora_document::prose::Format;
use remora_document::{Action, Fix, Fixes, blobs, export, metadata};
use remora_protocol::Refusal;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Context, Effect, Group, Info, Operation, files};

const MOST_EMBEDDED: u64 = 32 << 20;

/// Export a document for people to read, as Markdown or as one standalone HTML file with its images
/// inside. Fields, citations and the bibliography are written out, and diagrams follow the prose.
/// To edit, use get_prose instead.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ExportDocument {
    /// The document's id.
    doc_id: String,
    /// Export only this page.
    page_id: Option<String>,
    /// Markdown unless you say otherwise.
    format: Option<Format>,
}

impl Operation for ExportDocument {
    const INFO: Info =
        Info::new("export_document", "Export a document", Group::Documents, Effect::Reads);
    type Output = Value;

    async fn run(self, context: Context) -> Result<Value, Refusal> {
        let (format, page_id) = (self.format.unwrap_or(Format::Markdown), self.page_id);
        let exporting = context.read(&self.doc_id, move |session| {
            let [mut prose, mut canvases] =
                [Surface::Prose, Surface::Canvas].map(|it| it.pages(session.edit.txn));
            if let Some(id) = &page_id {
                canvases.retain(|page| page.id == *id);
                prose = Vec::from_iter(
                    canvases
                        .is_empty()
                        .then(|| Surface::Prose.find(session.edit.txn, Some(id)))
                        .transpose()?,
                );
            }
            let mut result = json!({ "name": metadata::title(session.edit.txn), "format": format });
            result["content"] = export::write(session.edit, &prose, &canvases, format)?.into();
            Ok(result)
        });
        let mut result = exporting.await?;
        if format == Format::Html {
            let (html, fixes) =
                embed_files(&context, result["content"].as_str().unwrap_or_default()).await?;
            result["content"] = html.into();
            if !fixes.is_empty() {
                result["fixes"] = json!(fixes);
            }
        }
        Ok(result)
    }
}

/// Puts files into the tags that name them. Text cannot look like a tag, since its `<` is escaped.
async fn embed_files(context: &Context, html: &str) -> Result<(String, Fixes), Refusal> {
    const TAGS: [(&str, &str); 2] =
        [("img src=\"", "img src=\""), ("a href=\"", "a download href=\"")];

    let (mut whole, mut fixes, mut room) =
        (String::with_capacity(html.len()), Fixes::default(), MOST_EMBEDDED);
    for piece in html.split_inclusive('<') {
        let named = TAGS.iter().find_map(|(old, new)| {
            Some((new, piece.strip_prefix(old)?.strip_prefix(blobs::SCHEME)?.split_once('"')?))
        });
        let Some((tag, (hash, rest))) = named else {
            whole.push_str(piece);
            continue;
        };
        if let Some(blob) = files::find(context, hash).await?.filter(|blob| blob.size <= room) {
            room -= blob.size;
            let base64 = files::base64_of(context, &blob).await?;
            whole.push_str(&format!("{tag}data:{};base64,{base64}\"{rest}", blob.mime_type));
        } else {
            fixes.add(Fix::new(
                Action::Dropped,
                "file",
                format!("{hash} is not stored, or is past the 32 MiB that one export holds."),
            ));
            whole.push_str(piece);
        }
    }
    Ok((whole, fixes))
}
