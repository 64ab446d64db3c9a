//! A document for readers outside the relay: fields and citations are plain text, the
//! bibliography is a run of paragraphs, and each canvas page is a picture: where a line of its own links to it,
//! or else after the prose.

mod edition;
mod highlight;

use base64::prelude::{BASE64_STANDARD, Engine};
use math_core::{LatexToMathML, MathDisplay};
use remora_protocol::Refusal;
use serde_json::json;

use crate::labels::LABELLED;
use crate::pages::PageEntry;
use crate::prose::{Attrs, Block, Format, Inline, Kind, Node, html, map, outline};
use crate::{Edit, fields, links};

pub use edition::{Edition, Rendered};

/// The parser of formulas recurses, so both their length and its stack are fixed.
const LONGEST_FORMULA: usize = 8 << 10;
const FORMULA_STACK: usize = 256 << 20;

/// How a canvas page is shown.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Diagrams {
    /// As an image.
    Drawn,
    /// As a code block, for readers that take only text.
    Mermaid,
}

/// These pages as blocks that need nothing but their `blob://` files.
pub fn blocks(
    edit: &mut Edit<'_, '_>,
    prose: &[PageEntry],
    canvases: &[PageEntry],
    diagrams: Diagrams,
) -> Result<Vec<Block>, Refusal> {
    let (mut blocks, mut unplaced) = (Vec::new(), Vec::new());
    for entry in canvases {
        unplaced.extend(diagram(edit, entry, diagrams)?.map(|block| (entry.id.as_str(), block)));
    }
    for entry in prose {
        blocks.extend((prose.len() > 1).then(|| outline::heading(1, &entry.name)));
        let page = edit.prose(&entry.id);
        let labelled = edit.labelled(&page);
        let has_bibliography = page.tally().has(&LABELLED[2..]);
        let citations = if has_bibliography { edit.citations(None) } else { Default::default() };
        blocks.extend(map::leaves(&labelled, &|_| true, &mut |leaf| match leaf.kind() {
            Kind::Bibliography => citations.listed_by(leaf),
            _ if let Some(at) =
                unplaced.iter().position(|(id, _)| links::lone_page(leaf) == Some(id)) =>
            {
                vec![unplaced.remove(at).1]
            }
            _ => vec![map::inlines(leaf, |it| {
                for_readers(it, |name| fields::get(edit.txn, name).is_some())
            })],
        }));
    }
    blocks.extend(unplaced.into_iter().map(|(_, block)| block));
    Ok(blocks)
}

fn diagram(
    edit: &mut Edit<'_, '_>,
    page: &PageEntry,
    diagrams: Diagrams,
) -> Result<Option<Block>, Refusal> {
    edit.on_canvas(&page.id, 0, |sheet| {
        Ok(match diagrams {
            _ if sheet.shapes().is_empty() => None,
            Diagrams::Mermaid => Some(mermaid_block(sheet.mermaid())),
            Diagrams::Drawn => {
                let svg = BASE64_STANDARD.encode(sheet.picture(None, |it| it.svg()));
                let attrs =
                    Attrs::default().with("src", format!("data:image/svg+xml;base64,{svg}"));
                Some(Node::leaf(Kind::Image, attrs.with("alt", &*page.name)))
            }
        })
    })
}

/// A code block with this flowchart.
pub fn mermaid_block(text: String) -> Block {
    let attrs = Attrs::default().with("language", "mermaid");
    Node::textblock(Kind::CodeBlock, attrs, vec![Inline::Text(text, Attrs::default())])
}

/// Those blocks as Markdown, or as a whole page of HTML.
pub fn write(name: &str, blocks: &[Block], format: Format) -> String {
    if format == Format::Markdown {
        return format.write(blocks) + "\n";
    }
    let mut title = String::new();
    html::escape(&mut title, name, false);
    let body = stacker::grow(FORMULA_STACK, || html::write_for_readers(blocks, &mut formula));
    format!(include_str!("page.html"), title = title, style = include_str!("page.css"), body = body)
}

fn for_readers(inline: &Inline, is_field: impl Fn(&str) -> bool) -> Inline {
    let link = |href: &str, marks: &Attrs| marks.clone().with("link", json!({ "href": href }));
    match inline {
        Inline::Text(text, marks) => {
            let href = marks.get("link")["href"].as_str().unwrap_or_default();
            let heading =
                href.strip_prefix(links::HEADING).and_then(|rest| rest.split_once("/id:"));
            heading.map_or_else(
                || inline.clone(),
                |(_, id)| Inline::Text(text.clone(), link(&format!("#{id}"), marks)),
            )
        }
        Inline::Atom(atom) => match (atom.kind(), atom.attrs()) {
            (Kind::FieldRef, attrs) => {
                let name = attrs.text("name").unwrap_or_default();
                let unset =
                    || if is_field(name) { String::new() } else { format!("{{{{{name}}}}}") };
                Inline::Text(attrs.text("label").map_or_else(unset, Into::into), Attrs::default())
            }
            (Kind::CitationInline, _) => Inline::Text(atom.caption().into(), Attrs::default()),
            (Kind::FileRef, attrs) => Inline::Text(
                atom.caption().into(),
                link(attrs.text("blobRef").unwrap_or_default(), Attrs::EMPTY),
            ),
            _ => inline.clone(),
        },
    }
}

/// MathML, or the source of a formula that cannot be read.
fn formula(node: &Node) -> Option<String> {
    let latex = node.attrs().text("latex").filter(|_| !node.is_textblock())?;
    let display =
        if node.kind() == Kind::MathBlock { MathDisplay::Block } else { MathDisplay::Inline };
    let converter = LatexToMathML::default();
    let converted = (latex.len() <= LONGEST_FORMULA)
        .then(|| converter.convert_with_local_state(latex, display).ok());
    converted.flatten().map(|it| it.mathml).or_else(|| {
        let mut source = String::from("<code>");
        html::escape(&mut source, latex, false);
        Some(source + "</code>")
    })
}
