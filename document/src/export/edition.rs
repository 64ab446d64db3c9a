//! A document as it is published. Only where its links lead is left to be decided for each reader.

use std::collections::BTreeSet;
use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::highlight::highlight;
use super::{FORMULA_STACK, formula};
use crate::links::{Slugs, readdressed};
use crate::prose::{Block, Format, Kind, Node, html, map, outline};
use crate::{json, queries};

/// Blocks for readers, with the part of rendering done that is too slow for each request.
#[derive(Serialize, Deserialize)]
pub struct Edition {
    blocks: Vec<Block>,
    /// The HTML of each code block that has colour.
    code: Vec<Option<String>>,
}

/// An edition as HTML.
pub struct Rendered {
    /// What goes inside the article.
    pub html: String,
    /// Each heading's level, slug and text.
    pub outline: Vec<(u64, String, String)>,
}

impl Edition {
    /// It starts with the title, and has nothing that stands for something outside it.
    pub fn new(title: &str, blocks: &[Block]) -> Self {
        let mut keep = |leaf: &Block| {
            Vec::from_iter((leaf.kind() != Kind::EmbeddedGroup).then(|| leaf.clone()))
        };
        let mut blocks = map::leaves(
            &queries::replaced(blocks, |_| None),
            &|it| it.has(&[Kind::EmbeddedGroup]),
            &mut keep,
        );
        if blocks.first().is_none_or(|it| it.kind() != Kind::Heading || it.number("level") != 1) {
            blocks.insert(0, outline::heading(1, title));
        }
        Self { blocks, code: Vec::new() }
    }

    /// Colours as much code as it can by the deadline.
    pub fn highlighted(mut self, deadline: Instant) -> Self {
        html::write_for_readers(&self.blocks, &mut |node| {
            self.code.extend((node.kind() == Kind::CodeBlock).then(|| highlight(node, deadline)));
            None
        });
        self
    }

    /// Reads its stored form.
    pub fn from_json(text: &str) -> serde_json::Result<Self> {
        json::deep(text.as_bytes())
    }

    /// The files that it shows or links to.
    pub fn blobs(&self) -> BTreeSet<String> {
        let mut hashes = BTreeSet::new();
        readdressed(&self.blocks, |address, _| {
            hashes.extend(crate::blobs::named_in(address.as_bytes()).map(Into::into));
            None
        });
        hashes
    }

    /// With addresses as for [`readdressed`].
    pub fn markdown(&self, address: impl FnMut(&str, Kind) -> Option<String>) -> String {
        Format::Markdown.write(&readdressed(&self.blocks, address)) + "\n"
    }

    /// Likewise.
    pub fn html(self, address: impl FnMut(&str, Kind) -> Option<String>) -> Rendered {
        let (blocks, mut code) = (readdressed(&self.blocks, address), self.code.into_iter());
        let (mut slugs, mut outline) = (Slugs::default(), Vec::new());
        let mut insert = |node: &Node| match node.kind() {
            Kind::CodeBlock => code.next().flatten(),
            Kind::Heading => {
                let slug = slugs.next(node);
                let anchor = format!(
                    r##"<a class="anchor" id="{slug}" href="#{slug}" aria-label="Link to this heading"></a>"##
                );
                outline.push((node.number("level"), slug, node.preview(120)));
                Some(anchor)
            }
            _ => formula(node),
        };
        let html = stacker::grow(FORMULA_STACK, || html::write_for_readers(&blocks, &mut insert));
        Rendered { html, outline }
    }
}
