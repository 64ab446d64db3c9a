//! A document for readers outside the relay: fields and citations are plain text, the
//! bibliography is a run of paragraphs, and each canvas page is an image after the prose.

use base64::prelude::{BASE64_STANDARD, Engine};
use math_core::{LatexToMathML, MathDisplay};
use remora_protocol::Refusal;
use serde_json::json;

use crate::labels::LABELLED;
use crate::pages::PageEntry;
use crate::prose::{Attrs, Format, Inline, Kind, Node, html, map, outline};
use crate::{Edit, fields, metadata};

/// The parser of formulas recurses, so both their length and its stack are fixed.
const LONGEST_FORMULA: usize = 8 << 10;
const FORMULA_STACK: usize = 256 << 20;

/// These pages as Markdown, or as an HTML page that needs nothing but its `blob://` files.
pub fn write(
    edit: &mut Edit<'_, '_>,
    prose: &[PageEntry],
    canvases: &[PageEntry],
    format: Format,
) -> Result<String, Refusal> {
    let mut blocks = Vec::new();
    for entry in prose {
        blocks.extend((prose.len() > 1).then(|| outline::heading(1, &entry.name)));
        let page = edit.prose(&entry.id);
        let labelled = edit.labelled(&page);
        let has_bibliography = page.tally().has(&LABELLED[2..]);
        let citations = if has_bibliography { edit.citations(None) } else { Default::default() };
        blocks.extend(map::leaves(&labelled, &|_| true, &mut |leaf| match leaf.kind() {
            Kind::Bibliography => citations.listed_by(leaf),
            _ => vec![map::inlines(leaf, |it| {
                for_readers(it, |name| fields::get(edit.txn, name).is_some())
            })],
        }));
    }
    for entry in canvases {
        let svg = edit.on_canvas(&entry.id, 0, |sheet| {
            Ok((!sheet.shapes().is_empty()).then(|| sheet.picture(None, |it| it.svg())))
        })?;
        let source =
            svg.map(|svg| format!("data:image/svg+xml;base64,{}", BASE64_STANDARD.encode(svg)));
        blocks.extend(source.map(|it| {
            Node::leaf(Kind::Image, Attrs::default().with("src", it).with("alt", &*entry.name))
        }));
    }
    if format == Format::Markdown {
        return Ok(format.write(&blocks) + "\n");
    }
    let mut title = String::new();
    html::escape(&mut title, &metadata::title(edit.txn), false);
    let body = stacker::grow(FORMULA_STACK, || html::write_for_readers(&blocks, formula));
    Ok(format!(
        include_str!("page.html"),
        title = title,
        style = include_str!("page.css"),
        body = body
    ))
}

fn for_readers(inline: &Inline, is_field: impl Fn(&str) -> bool) -> Inline {
    let link = |href: &str, marks: &Attrs| marks.clone().with("link", json!({ "href": href }));
    match inline {
        Inline::Text(text, marks) => {
            let href = marks.get("link")["href"].as_str().unwrap_or_default();
            let heading =
                href.strip_prefix("docushark://heading/").and_then(|rest| rest.split_once("/id:"));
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
    let latex = node.attrs().text("latex")?;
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
