//! From Markdown, as models write it, to the HTML that spells our nodes.

use std::fmt::{self, Write};

use comrak::html::{ChildRendering, Context, format_document_with_formatter, format_node_default};
use comrak::nodes::{NodeMath, NodeValue};
use comrak::{Arena, Node as Ast, Options};

use super::tags::{Reading, Tags};
use crate::prose::{Block, html};
use crate::{Action, Fix, Fixes};

pub fn options() -> Options<'static> {
    let mut options = Options::default();
    let extension = &mut options.extension;
    extension.table = true;
    extension.strikethrough = true;
    extension.tasklist = true;
    extension.autolink = true;
    extension.footnotes = true;
    extension.ofm_callouts = true;
    extension.math_dollars = true;
    extension.math_dollars_block = true;
    extension.cjk_friendly_emphasis = true;
    options.parse.leave_footnote_definitions = true;
    options.parse.escaped_char_spans = true;
    options.render.r#unsafe = true;
    options
}

pub fn read(markdown: &str) -> (Vec<Block>, Fixes) {
    let (options, arena) = (options(), Arena::new());
    let root = comrak::parse_document(&arena, markdown, &options);
    let state =
        State { lines: markdown.lines().collect(), tags: Tags::of(root), ..State::default() };
    let mut rendered = String::with_capacity(markdown.len() * 5 / 4);
    let state = format_document_with_formatter(
        root,
        &options,
        &mut rendered,
        &Default::default(),
        render,
        state,
    )
    .expect("writing to a string cannot fail");
    let (blocks, mut fixes) = html::read(&rendered);
    fixes.extend(state.fixes.iter().cloned());
    (blocks, fixes)
}

#[derive(Default)]
struct State<'a> {
    lines: Vec<&'a str>,
    tags: Tags,
    is_in_anchor: bool,
    fixes: Fixes,
}

type Out<'a, 'b, 'c> = Context<'a, 'b, State<'c>>;

fn render(
    out: &mut Out<'_, '_, '_>,
    node: Ast<'_>,
    entering: bool,
) -> Result<ChildRendering, fmt::Error> {
    match (&node.data().value, entering) {
        (NodeValue::Text(text), true) if memchr::memchr2(b'{', b'@', text.as_bytes()).is_none() => {
            out.escape(text)?
        }
        (NodeValue::Text(text), true) => text_with_citations(out, text)?,
        (NodeValue::HtmlInline(tag), true) => inline_html(out, node, tag)?,
        (NodeValue::Math(math), true) => formula(out, node, math)?,
        (NodeValue::MathBlock(math), true) => {
            atom(out, "math-block", &[("latex", math.literal.trim())])?
        }
        (NodeValue::CodeBlock(code), true) => {
            out.write_str("<pre><code class=\"language-")?;
            out.escape(code.info.split_whitespace().next().unwrap_or_default())?;
            out.write_str("\">")?;
            out.escape(code.literal.strip_suffix('\n').unwrap_or(&code.literal))?;
            out.write_str("</code></pre>")?;
        }
        // A bare address in the text of an `<a>` must not take over that link.
        (NodeValue::Link(_), _) if out.user.is_in_anchor => {}
        // Addresses stay as they were typed, without percent-encoding.
        (NodeValue::Link(link), true) => {
            out.write_str("<a href=\"")?;
            out.escape(&link.url)?;
            out.write_str("\" title=\"")?;
            out.escape(&link.title)?;
            out.write_str("\">")?;
        }
        (NodeValue::Link(_), false) => out.write_str("</a>")?,
        (NodeValue::Image(image), true) => {
            out.write_str("<img src=\"")?;
            out.escape(&image.url)?;
            out.write_str("\" title=\"")?;
            out.escape(&image.title)?;
            out.write_str("\" alt=\"")?;
            return Ok(ChildRendering::Plain);
        }
        (NodeValue::Image(_), false) => out.write_str("\">")?,
        // An item's text is a paragraph here even in a tight list, where comrak would leave it bare.
        (NodeValue::Paragraph, true) => {
            out.write_str(if is_title(node) { "<p><strong>" } else { "<p>" })?;
            if let Some(definition) = node.parent().filter(|_| node.previous_sibling().is_none())
                && let NodeValue::FootnoteDefinition(footnote) = &definition.data().value
            {
                footnote_label(out, &footnote.name)?;
                out.write_str(" ")?;
            }
        }
        (NodeValue::Paragraph, false) => {
            out.user.is_in_anchor = false;
            out.write_str(if is_title(node) { "</strong></p>" } else { "</p>" })?;
        }
        (NodeValue::FootnoteReference(footnote), true) => footnote_label(out, &footnote.name)?,
        (NodeValue::FootnoteDefinition(footnote), true) => {
            let reason =
                "The editor has no footnotes, so they became raised labels and paragraphs.";
            out.user.fixes.add(Fix::new(Action::Unwrapped, "footnote", reason));
            if !node.first_child().is_some_and(|it| it.data().value == NodeValue::Paragraph) {
                footnote_label(out, &footnote.name)?;
            }
        }
        (NodeValue::Callout(callout), true) => {
            write!(
                out,
                "<div data-callout data-variant=\"{}\">",
                html::variant(&callout.callout_type)
            )?;
        }
        (NodeValue::Callout(_), false) => out.write_str("</div>")?,
        (NodeValue::TableCell, false) => {
            surplus_cells(out, node)?;
            return format_node_default(out, node, entering);
        }
        (
            NodeValue::Text(_)
            | NodeValue::HtmlInline(_)
            | NodeValue::Math(_)
            | NodeValue::MathBlock(_)
            | NodeValue::CodeBlock(_)
            | NodeValue::FootnoteReference(_)
            | NodeValue::FootnoteDefinition(_)
            | NodeValue::CalloutTitle
            | NodeValue::Escaped,
            _,
        ) => {}
        _ => return format_node_default(out, node, entering),
    }
    Ok(ChildRendering::HTML)
}

fn is_title(paragraph: Ast<'_>) -> bool {
    paragraph.parent().is_some_and(|parent| parent.data().value == NodeValue::CalloutTitle)
}

/// Even a block is a `span` here, because a `div` would end the paragraph around it.
fn atom(out: &mut Out<'_, '_, '_>, marker: &str, data: &[(&str, &str)]) -> fmt::Result {
    write!(out, "<span data-{marker}")?;
    for (name, value) in data {
        write!(out, " data-{name}=\"")?;
        out.escape(value)?;
        out.write_str("\"")?;
    }
    out.write_str("></span>")
}

/// `[@id]` is a citation, as are `[@id, p. 4]` and each part of `[@one; @two]`.
fn text_with_citations(out: &mut Out<'_, '_, '_>, text: &str) -> fmt::Result {
    fn citation(part: &str) -> Option<(&str, &str)> {
        let (id, locator) = part.split_once(',').unwrap_or((part, ""));
        let id = id
            .trim()
            .strip_prefix('@')
            .filter(|id| !id.is_empty() && !id.contains(char::is_whitespace))?;
        Some((id, locator.trim()))
    }
    let mut done = 0;
    for (open, _) in text.match_indices("[@") {
        let inside = text[open + 1..].split('[').next().and_then(|rest| rest.split_once(']'));
        let Some((inside, _)) = inside else { continue };
        let Some(citations) = inside.split(';').map(citation).collect::<Option<Vec<_>>>() else {
            continue;
        };
        text_with_fields(out, &text[done..open])?;
        for (at, (id, locator)) in citations.into_iter().enumerate() {
            out.write_str(if at > 0 { " " } else { "" })?;
            atom(out, "citation", &[("ref-id", id), ("locator", locator)])?;
        }
        done = open + inside.len() + 2;
    }
    text_with_fields(out, &text[done..])
}

/// `{{name}}` is a field.
fn text_with_fields(out: &mut Out<'_, '_, '_>, mut text: &str) -> fmt::Result {
    while let Some((before, after)) = text.split_once("}}") {
        match before.rsplit_once("{{") {
            Some((before, name)) if !name.trim().is_empty() && !name.contains(['{', '}']) => {
                out.escape(before)?;
                atom(out, "field", &[("name", name.trim())])?;
            }
            _ => out.escape(&text[..before.len() + 2])?,
        }
        text = after;
    }
    out.escape(text)
}

fn inline_html(out: &mut Out<'_, '_, '_>, node: Ast<'_>, tag: &str) -> fmt::Result {
    match out.user.tags.reading(node, tag) {
        Reading::Html => {
            if tag.starts_with("<a ") || tag == "</a>" {
                out.user.is_in_anchor = tag.contains("href") && out.user.tags.closes("a");
            }
            return out.write_str(tag);
        }
        Reading::TypeArgument => {}
        Reading::Placeholder => {
            let reason = format!("{tag} is never closed, so it was kept as text.");
            out.user.fixes.add(Fix::new(Action::KeptAsText, "text", reason));
        }
    }
    out.escape(tag)
}

fn formula(out: &mut Out<'_, '_, '_>, node: Ast<'_>, math: &NodeMath) -> fmt::Result {
    let ends_line = |sibling: Option<Ast<'_>>| {
        sibling
            .is_none_or(|it| matches!(it.data().value, NodeValue::SoftBreak | NodeValue::LineBreak))
    };
    let position = node.data().sourcepos;
    if math.display_math {
        let is_alone = ends_line(node.previous_sibling())
            && ends_line(node.next_sibling())
            && node.parent().is_some_and(|parent| parent.data().value == NodeValue::Paragraph);
        atom(
            out,
            if is_alone { "math-block" } else { "math-inline" },
            &[("latex", math.literal.trim())],
        )
    } else if math.literal.starts_with(|c: char| c.is_ascii_digit())
        || position.start.line != position.end.line
    {
        // Prices, most likely.
        out.escape(&format!("${}$", math.literal))
    } else {
        atom(out, "math-inline", &[("latex", &math.literal)])
    }
}

fn footnote_label(out: &mut Out<'_, '_, '_>, name: &str) -> fmt::Result {
    out.write_str("<sup>[")?;
    out.escape(name)?;
    out.write_str("]</sup>")
}

/// GFM ignores a row's cells beyond the header's. Their text joins the last cell instead.
fn surplus_cells(out: &mut Out<'_, '_, '_>, cell: Ast<'_>) -> fmt::Result {
    let end = cell.data().sourcepos.end;
    let line =
        out.user.lines.get(end.line.wrapping_sub(1)).filter(|_| cell.next_sibling().is_none());
    let rest = line.and_then(|line| line.get(end.column..)).unwrap_or_default();
    let surplus = rest.trim_matches(|c: char| c == '|' || c.is_whitespace());
    if surplus.is_empty() {
        return Ok(());
    }
    let reason = "A row had more cells than the header, and they joined its last cell; \
                  write \\| for a bar inside a cell.";
    out.user.fixes.add(Fix::new(Action::RebuiltTable, "table", reason));
    out.escape(&format!(" | {surplus}"))
}
