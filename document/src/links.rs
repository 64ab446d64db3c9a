//! What a document points at, and what can be pointed at in it.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::canvas::Canvas;
use crate::labels::COMPUTED_FIELDS;
use crate::pages::Surface;
use crate::prose::{Block, Inline, Kind, Node, map};
use crate::references::LIBRARY;
use crate::{Edit, blobs, fields};

/// Starts the address of a heading in the same document: a page id, `/`, and `id:` with a block id.
pub const HEADING: &str = "docushark://heading/";

/// One thing that points at another.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Link {
    /// What sort it is.
    pub kind: LinkKind,
    /// An address, a reference's id, a field's name or a file's hash.
    pub target: String,
    /// The page that it is on.
    pub page_id: String,
    /// Its block or shape.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
}

/// What can point at something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "the names say it")]
pub enum LinkKind {
    Link,
    Citation,
    Field,
    File,
}

/// Gives headings the names by which Markdown files link to them.
#[derive(Default)]
pub struct Slugs(foldhash::HashMap<String, usize>);

impl Slugs {
    /// That of the next heading.
    pub fn next(&mut self, heading: &Node) -> String {
        let text = heading.preview(usize::MAX).to_lowercase().replace(' ', "-");
        let slug =
            String::from_iter(text.chars().filter(|c| c.is_alphanumeric() || "-_".contains(*c)));
        match *self.0.entry(slug.clone()).and_modify(|count| *count += 1).or_default() {
            0 => slug,
            count => format!("{slug}-{count}"),
        }
    }
}

/// `blocks`, with what `change` makes of the address of each link and image. For an empty one, a link
/// becomes plain text.
pub fn readdressed(
    blocks: &[Block],
    mut change: impl FnMut(&str, Kind) -> Option<String>,
) -> Vec<Block> {
    let mut readdress = |leaf: &Block| {
        if let Some(source) = leaf.attrs().text("src") {
            return vec![
                change(source, leaf.kind())
                    .map_or_else(|| leaf.clone(), |it| leaf.with_attr("src", it)),
            ];
        }
        if !leaf.inlines().iter().any(|it| href_of(it).is_some()) {
            return vec![leaf.clone()];
        }
        vec![map::inlines(leaf, |inline| {
            match (inline, href_of(inline).and_then(|it| change(it, leaf.kind()))) {
                (Inline::Text(text, marks), Some(href)) => {
                    let mut link = marks.get("link").clone();
                    link["href"] = href.as_str().into();
                    Inline::Text(
                        text.clone(),
                        marks.clone().with("link", Some(link).filter(|_| !href.is_empty())),
                    )
                }
                _ => inline.clone(),
            }
        })]
    };
    map::leaves(blocks, &|_| true, &mut readdress)
}

/// The page of the same document that a paragraph does nothing but link to.
pub(crate) fn lone_page(block: &Node) -> Option<&str> {
    let ([only], Kind::Paragraph) = (block.inlines(), block.kind()) else { return None };
    href_of(only)?.strip_prefix("?page=")
}

fn href_of(inline: &Inline) -> Option<&str> {
    if let Inline::Text(_, marks) = inline { marks.get("link")["href"].as_str() } else { None }
}

impl Edit<'_, '_> {
    /// What an address can name in the document: the ids of pages, blocks and shapes, and headings' slugs.
    pub fn destinations(&mut self) -> BTreeSet<String> {
        let (mut all, mut slugs) = (BTreeSet::new(), Slugs::default());
        for entry in Surface::Prose.pages(self.txn) {
            let mut note = |node: &Node| {
                all.extend(node.id().map(Into::into));
                all.extend((node.kind() == Kind::Heading).then(|| slugs.next(node)));
            };
            self.prose(&entry.id).iter().for_each(|block| block.visit(&mut note));
            all.insert(entry.id);
        }
        for entry in Surface::Canvas.pages(self.txn) {
            all.extend(Canvas::of(&entry.id).ids(self.txn));
            all.insert(entry.id);
        }
        all
    }

    /// Every link and file, and those citations and fields that the document has nothing for.
    pub fn links(&mut self) -> Vec<Link> {
        let mut links = Vec::new();
        let mut add = |kind, target: &str, page: &str, id: Option<&str>| {
            let (kind, target) = target
                .strip_prefix(blobs::SCHEME)
                .map_or((kind, target), |hash| (LinkKind::File, hash));
            links.push(Link {
                kind,
                target: target.into(),
                page_id: page.into(),
                id: id.map(Into::into),
            });
        };
        for entry in Surface::Prose.pages(self.txn) {
            let page = self.prose(&entry.id);
            let mut note = |node: &Node| {
                let mut add = |kind, target: &str| add(kind, target, &entry.id, node.id());
                let mut hrefs = Vec::from_iter(
                    node.inlines().iter().filter_map(href_of).chain(node.attrs().text("src")),
                );
                hrefs.dedup();
                hrefs.into_iter().for_each(|href| add(LinkKind::Link, href));
                for atom in node.inlines().iter().filter_map(Inline::atom) {
                    let [name, id, file] = ["name", "refId", "blobRef"]
                        .map(|it| atom.attrs().text(it).unwrap_or_default());
                    match atom.kind() {
                        Kind::FieldRef
                            if !COMPUTED_FIELDS.contains(&name)
                                && fields::get(self.txn, name).is_none() =>
                        {
                            add(LinkKind::Field, name)
                        }
                        Kind::CitationInline if LIBRARY.get(self.txn, id).is_none() => {
                            add(LinkKind::Citation, id)
                        }
                        Kind::FileRef => add(LinkKind::File, file),
                        _ => {}
                    }
                }
            };
            page.iter().for_each(|block| block.visit(&mut note));
        }
        for entry in Surface::Canvas.pages(self.txn) {
            for (id, shape) in Canvas::of(&entry.id).cards(self.txn) {
                shape["blobRef"]
                    .as_str()
                    .into_iter()
                    .for_each(|hash| add(LinkKind::File, hash, &entry.id, Some(&id)));
            }
        }
        links
    }
}
