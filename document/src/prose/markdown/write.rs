//! From blocks to Markdown. A block that Markdown has no form for is written as HTML.

use std::borrow::Cow;

use super::inlines::{self, Place};
use crate::prose::{Block, Format, Inline, Kind, Node, html};

pub fn write(blocks: &[Block]) -> String {
    join(blocks, Within::Page)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Within {
    Page,
    Item,
    Other,
}

/// Blocks with a blank line between them. In a list item, a sub-list follows its text directly.
fn join(blocks: &[Block], within: Within) -> String {
    let mut markdown = String::new();
    let mut previous: Option<&Block> = None;
    // Two lists in a row stay apart only if their markers differ.
    let mut other_marker = false;
    for block in blocks {
        let is_list = |block: &Block| block.kind().family() == Kind::BulletList;
        let follows_list = is_list(block) && previous.is_some_and(is_list);
        let text: Cow<'_, str> = match (within, follows_list && !other_marker) {
            (Within::Page, false) => {
                block.spelled(Format::Markdown, || self::block(block, false)).into()
            }
            (_, other_marker) => self::block(block, other_marker).into(),
        };
        if text.is_empty() {
            continue;
        }
        other_marker = follows_list && !other_marker;
        if let Some(previous) = previous {
            let can_interrupt = ["- ", "1. "].iter().any(|marker| text.starts_with(marker));
            let is_tight = within == Within::Item
                && is_list(block)
                && can_interrupt
                && previous.kind() == Kind::Paragraph;
            markdown.push_str(if is_tight { "\n" } else { "\n\n" });
        }
        markdown.push_str(&text);
        previous = Some(block);
    }
    markdown
}

fn block(node: &Node, other_marker: bool) -> String {
    let attrs = node.attrs();
    let native = match node.kind() {
        Kind::Heading => {
            let hashes = "#".repeat(node.number("level").clamp(1, 6) as usize);
            Some(format!("{hashes} {}", inlines::write(node.inlines(), Place::Heading)))
        }
        Kind::CodeBlock => code(node),
        _ if node.is_textblock() => Some(inlines::write(node.inlines(), Place::Paragraph)),
        Kind::Foreign => Some(join(node.children(), Within::Other)),
        Kind::Blockquote => Some(quote(&join(node.children(), Within::Other))),
        Kind::Callout => {
            let kind = match attrs.text("variant") {
                Some("tip") => "TIP",
                Some("warning") => "WARNING",
                Some("danger") => "CAUTION",
                _ => "NOTE",
            };
            Some(quote(format!("[!{kind}]\n{}", join(node.children(), Within::Other)).trim_end()))
        }
        Kind::BulletList | Kind::OrderedList | Kind::TaskList => list(node, other_marker),
        Kind::Table => table(node),
        Kind::HorizontalRule => Some("***".to_owned()),
        Kind::Image => Some(inlines::image(attrs)),
        Kind::MathBlock => attrs
            .text("latex")
            .filter(|latex| !latex.contains("$$") && latex.trim() == *latex)
            .map(|latex| format!("$$\n{latex}\n$$")),
        _ => None,
    };
    native.unwrap_or_else(|| html::write_embedded(node))
}

fn code(node: &Node) -> Option<String> {
    let (text, language) = (node.text(), node.attrs().text("language").unwrap_or_default());
    let fence = "`".repeat(inlines::longest_backtick_run(&text).max(2) + 1);
    let is_plain = !language.contains(|c: char| c.is_whitespace() || "`\\&".contains(c));
    let newline = if text.is_empty() { "" } else { "\n" };
    is_plain.then(|| format!("{fence}{language}\n{text}{newline}{fence}"))
}

fn quote(text: &str) -> String {
    indent(text, "> ", "> ")
}

fn indent(text: &str, first: &str, others: &str) -> String {
    let lines = text.split('\n').enumerate().map(|(at, line)| {
        let prefix = if at == 0 { first } else { others };
        [if line.is_empty() { prefix.trim_end() } else { prefix }, line].concat()
    });
    Vec::from_iter(lines).join("\n")
}

fn list(node: &Node, other_marker: bool) -> Option<String> {
    let (bullet, delimiter) = if other_marker { ('+', ')') } else { ('-', '.') };
    let start = node.number("start");
    let item = |(item, number): (&Block, u64)| {
        let marker = match node.kind() {
            Kind::OrderedList if number >= 1_000_000_000 => return None,
            Kind::OrderedList => format!("{number}{delimiter} "),
            _ => format!("{bullet} "),
        };
        let mut text = join(item.children(), Within::Item);
        let starts_blank = item.children().first().is_none_or(|first| first.is_blank());
        // Markdown cannot hold a blank first line before a paragraph, nor a box with no text after it.
        let hides_blank = item
            .children()
            .iter()
            .find(|it| !it.is_blank())
            .is_some_and(|it| it.kind() == Kind::Paragraph);
        if starts_blank && (hides_blank || (item.kind() == Kind::TaskItem && !text.is_empty())) {
            return None;
        }
        if item.kind() == Kind::TaskItem {
            text.insert_str(0, if *item.attrs().get("checked") == true { "[x] " } else { "[ ] " });
        }
        Some(indent(&text, &marker, &" ".repeat(marker.len())))
    };
    let items: Vec<String> =
        node.children().iter().zip(start..).map(item).collect::<Option<_>>()?;
    Some(items.join("\n"))
}

/// A table of one paragraph per cell and no spans.
fn table(node: &Node) -> Option<String> {
    let width = node.children().first()?.children().len();
    let cell = |cell: &Block| -> Option<String> {
        let [paragraph] = cell.children() else { return None };
        let has_bar_in_atom = paragraph.inlines().iter().any(|inline| {
            matches!(inline, Inline::Atom(atom) if html::write_embedded(atom).contains('|'))
        });
        let is_plain = paragraph.kind() == Kind::Paragraph
            && (cell.number("colspan"), cell.number("rowspan")) == (1, 1)
            && !has_bar_in_atom;
        is_plain.then(|| inlines::write(paragraph.inlines(), Place::Cell).replace('|', "\\|"))
    };
    let line = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
    let row = |row: &Block| {
        let cells: Vec<String> = row.children().iter().map(cell).collect::<Option<_>>()?;
        (width > 0 && cells.len() == width).then(|| line(cells))
    };
    let mut lines: Vec<String> = node.children().iter().map(row).collect::<Option<_>>()?;
    let rule =
        node.children()[0].children().iter().map(|header| match header.attrs().text("align") {
            Some("left") => ":--",
            Some("center") => ":-:",
            Some("right") => "--:",
            _ => "---",
        });
    lines.insert(1, line(rule.map(str::to_owned).collect()));
    Some(lines.join("\n"))
}
