//! `export_document`: a document for readers outside the relay.

use remora_document::export::{self, Diagrams};
use remora_document::pages::Surface;
use remora_document::prose::Format;
use remora_document::{Action, Fix, Fixes, blobs, links, metadata};
use remora_protocol::Refusal;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::context::aside;
use crate::{Context, Effect, Group, Info, Operation, files, finding};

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
    /// Give diagrams as Mermaid text, and not as pictures.
    #[serde(default)]
    mermaid: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Exported {
    name: String,
    format: Format,
    content: String,
    #[serde(skip_serializing_if = "Fixes::is_empty")]
    fixes: Fixes,
}

impl Operation for ExportDocument {
    const INFO: Info =
        Info::new("export_document", "Export a document", Group::Documents, Effect::Reads);
    type Output = Exported;

    async fn run(self, context: Context) -> Result<Exported, Refusal> {
        let format = self.format.unwrap_or(Format::Markdown);
        let diagrams = if self.mermaid { Diagrams::Mermaid } else { Diagrams::Drawn };
        let (name, content) = text(&context, &self.doc_id, self.page_id, format, diagrams).await?;
        let (content, fixes) = match format {
            Format::Html => embed_files(&context, &content).await?,
            Format::Markdown => (content, Fixes::default()),
        };
        Ok(Exported { name, format, content, fixes })
    }
}

/// A document's name, and one page or all as its reader would see them.
pub async fn text(
    context: &Context,
    id: &str,
    page_id: Option<String>,
    format: Format,
    diagrams: Diagrams,
) -> Result<(String, String), Refusal> {
    let reading = context.read(id, move |session| {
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
        Ok((
            metadata::title(session.edit.txn),
            export::blocks(session.edit, &prose, &canvases, diagrams)?,
        ))
    });
    let (name, blocks) = reading.await?;
    let (blocks, origin) = (
        finding::results_of(context, blocks).await?,
        context.services.authority.settings.origin.clone(),
    );
    aside(move || {
        let absolute = |href: &str, _| {
            Some(origin.join(href).ok().filter(|_| href.starts_with("/d/"))?.into())
        };
        let text = export::write(&name, &links::readdressed(&blocks, absolute), format);
        (name, text)
    })
    .await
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
