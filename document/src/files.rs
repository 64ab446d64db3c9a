//! Files in a document: cards on canvas pages, and images and attachments in prose.

use remora_diagram::{Point, Size};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use crate::canvas::{Canvas, dsl};
use crate::pages::Surface;
use crate::prose::{Attrs, Block, Inline, Kind, Node};
use crate::{Edit, blobs, footprint};

/// A stored file, and what it is called here.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct File {
    /// Its hash.
    pub blob_ref: String,
    /// Its name.
    pub file_name: String,
    /// Its media type.
    pub mime_type: String,
    /// Its size.
    pub size_bytes: u64,
}

impl File {
    /// The editor's name for what sort of file it is, which picks the viewer.
    pub fn category(&self) -> &'static str {
        const SHEETS: &str = "xlsx xls ods csv tsv";
        const TEXTS: &str =
            "txt md json xml yaml yml toml rs py js ts go java c h cpp rb sh sql css html";

        let extension = self.file_name.rsplit_once('.').unwrap_or_default().1.to_ascii_lowercase();
        let is = |kinds: &[&str], extensions: &str| {
            kinds.iter().any(|kind| self.mime_type.contains(kind))
                || extensions.split(' ').any(|it| it == extension)
        };
        let categories = [
            ("pdf", is(&["/pdf"], "pdf")),
            ("spreadsheet", is(&["spreadsheet", "ms-excel", "/csv", "/tab-separated"], SHEETS)),
            ("image", is(&["image/"], "png jpg jpeg gif webp svg")),
            ("text", is(&["text/", "/json", "/xml", "yaml", "toml"], TEXTS)),
        ];
        categories.into_iter().find(|(_, holds)| *holds).map_or("generic", |(name, _)| name)
    }

    /// The file as a card on a canvas page.
    pub fn card(&self, id: &str, Point { x, y }: Point, size: Size, label: Option<&str>) -> Value {
        let mut card = dsl::stored(
            id,
            json!({
                "type": "file", "x": x, "y": y, "width": size.w, "height": size.h,
                "fill": "#f8fafc", "stroke": "#cbd5e1", "strokeWidth": 1,
                "labelFontSize": 12, "labelColor": "#475569",
                "blobRef": self.blob_ref, "fileName": self.file_name, "mimeType": self.mime_type,
                "fileSize": self.size_bytes, "fileCategory": self.category(),
            }),
        );
        if let Some(label) = label {
            card["label"] = label.into();
        }
        card
    }

    /// The file in prose: an image, or else a paragraph with an attachment.
    pub fn block(&self, label: Option<&str>) -> Block {
        let address = format!("{}{}", blobs::SCHEME, self.blob_ref);
        if self.mime_type.starts_with("image/") {
            let attrs =
                Attrs::default().with("src", address).with("alt", label.unwrap_or(&self.file_name));
            return Node::leaf(Kind::Image, attrs);
        }
        let attrs = Attrs::default()
            .with("blobRef", address)
            .with("fileName", &*self.file_name)
            .with("mimeType", &*self.mime_type)
            .with("fileSize", self.size_bytes.to_string());
        let label = label.map(|label| Inline::Text(format!("{label} "), Attrs::default()));
        let line = label.into_iter().chain([Inline::Atom(Node::leaf(Kind::FileRef, attrs))]);
        Node::textblock(Kind::Paragraph, Attrs::default(), line.collect())
    }
}

/// One place where a document has a file, with what it says of it there.
#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Use {
    /// canvas or prose.
    source: &'static str,
    page_id: String,
    /// That of its card.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shape_id: Option<String>,
    /// Its hash.
    pub blob_ref: String,
    /// Its name.
    pub file_name: Option<String>,
    /// Its media type.
    pub mime_type: Option<String>,
    /// Its size.
    pub size_bytes: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    file_category: Option<String>,
}

/// Each file card, and each file that a prose page names.
pub fn list(edit: &mut Edit<'_, '_>) -> Vec<Use> {
    let mut files = Vec::new();
    for page in Surface::Canvas.pages(edit.txn) {
        files.extend(Canvas::of(&page.id).cards(edit.txn).into_iter().filter_map(|(id, card)| {
            let text = |key: &str| card[key].as_str().map(String::from);
            Some(Use {
                source: "canvas",
                page_id: page.id.clone(),
                shape_id: Some(id),
                blob_ref: text("blobRef")?,
                file_name: text("fileName"),
                mime_type: text("mimeType"),
                size_bytes: card["fileSize"].as_u64(),
                file_category: text("fileCategory"),
            })
        }));
    }
    for page in Surface::Prose.pages(edit.txn) {
        let (blocks, mut names) = (edit.prose(&page.id), foldhash::HashMap::default());
        for block in blocks.iter() {
            block.visit_atoms(&[Kind::Image, Kind::FileRef], &mut |atom, _| {
                let either = |a, b| atom.attrs().text(a).or(atom.attrs().text(b));
                names.extend(
                    either("src", "blobRef")
                        .and_then(|it| it.strip_prefix(blobs::SCHEME))
                        .zip(either("alt", "fileName")),
                );
            });
        }
        files.extend(footprint::blobs_in(&blocks).iter().map(|hash| Use {
            source: "prose",
            page_id: page.id.clone(),
            blob_ref: hash.to_string(),
            file_name: names.get(&**hash).map(|it| it.to_string()),
            ..Use::default()
        }));
    }
    files
}
