//! What Word, Google Docs and GitHub mean by the HTML that they put on the clipboard.

use scraper::ElementRef;
use scraper::node::Element;

use super::flow::Header;
use super::marks::style;
use crate::prose::{Attrs, Block, Kind, fit};

/// Attributes of a Word paragraph that is a list item, until [`nest_lists`] has made it one.
const LEVEL: &str = "#level";
const LIST: &str = "#list";
const NUMBER: &str = "#number";

/// Whether a comment only steers the program that pastes.
pub fn is_marker(comment: &str) -> bool {
    let comment = comment.trim();
    matches!(comment, "" | "StartFragment" | "EndFragment" | "[endif]")
        || comment.starts_with("[if ")
}

/// Whether an element only draws what its parent already is: a bullet, a box to tick, a title.
pub fn is_ornament(element: ElementRef<'_>) -> bool {
    match element.value().name() {
        "span" => is_bullet(element.value()),
        "img" => element.attr("aria-roledescription") == Some("checkbox"),
        "p" => has_class(element.value(), "markdown-alert-title"),
        "br" => has_class(element.value(), "Apple-interchange-newline"),
        "a" => has_class(element.value(), "anchor") && element.text().all(str::is_empty),
        "o:p" => element.text().all(|text| text.trim().is_empty()),
        _ => false,
    }
}

/// The node that `element` is, if one of these programs means more by it than its tag says.
pub fn refine(element: ElementRef<'_>, plain: Option<Header>) -> Option<Header> {
    let Some(Header { mut kind, mut attrs }) = plain else {
        let alert = after_prefix(element.value(), "markdown-alert-")?;
        return Some(Header {
            kind: Kind::Callout,
            attrs: Attrs::default().with("variant", variant(alert)),
        });
    };
    match kind {
        Kind::ListItem if element.attr("role") == Some("checkbox") => {
            kind = Kind::TaskItem;
            attrs.set("checked", element.attr("aria-checked") == Some("true"));
        }
        Kind::Paragraph if has_class(element.value(), "MsoTitle") => kind = Kind::Heading,
        Kind::Paragraph => note_list_item(element, &mut attrs).unwrap_or_default(),
        Kind::CodeBlock => {
            let parent = element.parent().and_then(ElementRef::wrap);
            let scope = parent.and_then(|parent| after_prefix(parent.value(), "highlight-source-"));
            attrs.set("language", scope.or(element.attr("lang")));
        }
        _ => {}
    }
    Some(Header { kind, attrs })
}

/// GitHub's five kinds of alert, and the other names that models use, as the editor's four.
pub fn variant(alert: &str) -> &'static str {
    match alert.to_ascii_lowercase().as_str() {
        "tip" | "hint" | "success" => "tip",
        "warning" | "attention" => "warning",
        "caution" | "danger" | "error" | "failure" | "bug" => "danger",
        _ => "note",
    }
}

/// Whether a browser has spelled out an element's whole style, as it does when copying. The
/// colours in it are then the page's theme.
pub fn has_computed_style(element: &Element) -> bool {
    style(element, "orphans").is_some()
}

/// Whether `colour` is only the ink that Word and Google Docs state for all text.
pub fn is_default_ink(element: &Element, colour: &str) -> bool {
    matches!(colour, "black" | "#000000" | "rgb(0, 0, 0)")
        && style(element, "font-family").is_some()
}

fn has_class(element: &Element, name: &str) -> bool {
    after_prefix(element, name) == Some("")
}

/// The rest of the first class that starts with `prefix`.
pub fn after_prefix<'a>(element: &'a Element, prefix: &str) -> Option<&'a str> {
    element.attr("class")?.split_whitespace().find_map(|class| class.strip_prefix(prefix))
}

fn is_bullet(element: &Element) -> bool {
    style(element, "mso-list").is_some_and(|value| value.eq_ignore_ascii_case("ignore"))
}

/// Word writes an item as a paragraph with `mso-list: l0 level2 lfo1`, and its bullet as text.
fn note_list_item(paragraph: ElementRef<'_>, attrs: &mut Attrs) -> Option<()> {
    let mut words = style(paragraph.value(), "mso-list")?.split_whitespace();
    let (list, level) = (words.next()?, words.next()?.strip_prefix("level")?.parse::<u8>().ok()?);
    let bullet = paragraph.descendent_elements().find(|inner| is_bullet(inner.value()));
    let bullet = String::from_iter(bullet.iter().flat_map(ElementRef::text));
    let count = bullet.trim().strip_suffix(['.', ')']).filter(|count| !count.is_empty());
    attrs.set(LEVEL, level.clamp(1, 9));
    attrs.set(LIST, list);
    attrs.set(NUMBER, count.map(|count| count.parse().unwrap_or(1u32)));
    Some(())
}

/// `blocks`, with each run of Word's list paragraphs as a list.
pub fn nest_lists(blocks: Vec<Block>) -> Vec<Block> {
    let is_item = |block: &Block| block.attrs().has(LEVEL);
    if !blocks.iter().any(is_item) {
        return blocks;
    }
    let runs = blocks.chunk_by(|a, b| is_item(a) && is_item(b));
    runs.flat_map(|run| if is_item(&run[0]) { lists(run) } else { run.to_vec() }).collect()
}

fn lists(mut paragraphs: &[Block]) -> Vec<Block> {
    let mut items = Vec::new();
    while let Some((first, rest)) = paragraphs.split_first() {
        let deeper = rest.iter().take_while(|it| it.number(LEVEL) > first.number(LEVEL)).count();
        let text = [LEVEL, LIST, NUMBER]
            .into_iter()
            .fold(first.clone(), |it, name| it.with_attr(name, ()));
        let children = [vec![text], lists(&rest[..deeper])].concat();
        items.push((first.attrs(), fit::container(Kind::ListItem, Attrs::default(), children)));
        paragraphs = &rest[deeper..];
    }
    let list = |run: &[(&Attrs, Vec<Block>)]| {
        let start = run[0].0.get(NUMBER);
        let kind = if start.is_null() { Kind::BulletList } else { Kind::OrderedList };
        let items = run.iter().flat_map(|(_, item)| item).cloned().collect();
        fit::container(kind, Attrs::default().with("start", start.clone()), items)
    };
    items.chunk_by(|(a, _), (b, _)| a.get(LIST) == b.get(LIST)).flat_map(list).collect()
}
