//! How each node is spelled in HTML. Reading and writing share these tables, so they cannot drift.

use scraper::node::Element;
use serde_json::Value;

use super::flow::Header;
use super::marks::{colour, style};
use crate::prose::{Attrs, Kind};

/// The tag of a kind, and the attribute (with its value) that tells it from others with that tag.
pub fn spelling(kind: Kind) -> (&'static str, Option<(&'static str, &'static str)>) {
    use Kind::*;
    match kind {
        Paragraph | Foreign => ("p", None),
        Heading => ("h", None),
        CodeBlock => ("pre", None),
        Blockquote => ("blockquote", None),
        BulletList => ("ul", None),
        OrderedList => ("ol", None),
        TaskList => ("ul", Some(("data-type", "taskList"))),
        ListItem => ("li", None),
        TaskItem => ("li", Some(("data-type", "taskItem"))),
        Table => ("table", None),
        TableRow => ("tr", None),
        TableCell => ("td", None),
        TableHeader => ("th", None),
        Figure => ("figure", None),
        Figcaption => ("figcaption", None),
        Image => ("img", None),
        HorizontalRule => ("hr", None),
        HardBreak => ("br", None),
        Callout => ("div", Some(("data-callout", ""))),
        Gallery => ("div", Some(("data-gallery", ""))),
        MathBlock => ("div", Some(("data-math-block", ""))),
        Bibliography => ("div", Some(("data-bibliography", ""))),
        EmbeddedGroup => ("div", Some(("data-type", "embedded-group"))),
        FieldRef => ("span", Some(("data-field", ""))),
        CitationInline => ("span", Some(("data-citation", ""))),
        MathInline => ("span", Some(("data-math-inline", ""))),
        FileRef => ("span", Some(("data-file-ref", ""))),
    }
}

/// What an attribute may hold.
#[derive(Clone, Copy)]
pub enum Form {
    Text,
    Number,
    /// A number if it is one, as in `320`, else text, as in `50%`.
    Size,
    Numbers,
    Flag,
    OneOf(&'static [&'static str]),
    /// The same, and the first is the default, which is spelled out.
    Choice(&'static [&'static str]),
}

/// A kind's attributes, as (name, name in HTML, form), in the order in which they are written.
pub fn attributes(kind: Kind) -> &'static [(&'static str, &'static str, Form)] {
    use Form::*;
    use Kind::*;
    const CELL: [(&str, &str, Form); 4] = [
        ("colspan", "colspan", Number),
        ("rowspan", "rowspan", Number),
        ("colwidth", "colwidth", Numbers),
        ("scope", "scope", Choice(&["col", "row"])),
    ];
    match kind {
        Paragraph | Heading | CodeBlock => &[("id", "id", Text)],
        OrderedList => {
            &[("start", "start", Number), ("type", "type", OneOf(&["1", "a", "A", "i", "I"]))]
        }
        TaskItem => &[("checked", "data-checked", Flag)],
        TableCell => &CELL[..3],
        TableHeader => &CELL,
        Image => &[
            ("src", "src", Text),
            ("alt", "alt", Text),
            ("title", "title", Text),
            ("width", "width", Size),
            ("height", "height", Size),
            ("float", "data-float", OneOf(&["left", "right"])),
        ],
        Gallery => &[("layout", "data-layout", Choice(&["grid", "row"]))],
        Callout => &[("variant", "data-variant", Choice(&["note", "tip", "warning", "danger"]))],
        MathBlock | MathInline => &[("latex", "data-latex", Text)],
        Bibliography => {
            &[("bibHtml", "data-bib-html", Text), ("scope", "data-scope", OneOf(&["cited", "all"]))]
        }
        EmbeddedGroup => {
            &[("groupId", "data-group-id", Text), ("groupName", "data-group-name", Text)]
        }
        FieldRef => &[("name", "data-name", Text), ("label", "data-label", Text)],
        CitationInline => &[
            ("refId", "data-ref-id", Text),
            ("locator", "data-locator", Text),
            ("label", "data-label", Text),
        ],
        FileRef => &[
            ("blobRef", "data-blob-ref", Text),
            ("fileName", "data-file-name", Text),
            ("mimeType", "data-mime-type", Text),
            ("fileSize", "data-file-size", Text),
        ],
        _ => &[],
    }
}

/// The attribute in which a kind keeps its `text-align`.
pub fn alignment_attribute(kind: Kind) -> Option<&'static str> {
    match kind {
        Kind::Paragraph | Kind::Heading => Some("textAlign"),
        Kind::TableCell | Kind::TableHeader => Some("align"),
        _ => None,
    }
}

/// `value` as one of the alignments that exist.
pub fn alignment(value: &str) -> Option<&'static str> {
    ["left", "center", "right", "justify"].into_iter().find(|it| it.eq_ignore_ascii_case(value))
}

/// How an element aligns its text.
pub fn alignment_of(element: &Element) -> Option<&'static str> {
    let centred = (element.name() == "center").then_some("center");
    style(element, "text-align").or(element.attr("align")).and_then(alignment).or(centred)
}

/// The text that an atom shows, which repeats one of its attributes.
pub fn caption(attrs: &Attrs) -> &str {
    attrs.text("label").or(attrs.text("fileName")).unwrap_or_default()
}

/// Whether a page that we write can start with this tag.
pub fn is_written_block(tag: &str) -> bool {
    kinds_with_tag(tag).first().is_some_and(|kind| kind.is_block())
}

/// The kinds that a tag can stand for, those that need a marker first.
fn kinds_with_tag(tag: &str) -> &'static [Kind] {
    use Kind::*;
    match tag {
        "p" => &[Paragraph],
        "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => &[Heading],
        "pre" => &[CodeBlock],
        "blockquote" => &[Blockquote],
        "ul" => &[TaskList, BulletList],
        "ol" => &[OrderedList],
        "li" => &[TaskItem, ListItem],
        "table" => &[Table],
        "tr" => &[TableRow],
        "td" => &[TableCell],
        "th" => &[TableHeader],
        "figure" => &[Figure],
        "figcaption" => &[Figcaption],
        "img" => &[Image],
        "hr" => &[HorizontalRule],
        "br" => &[HardBreak],
        "div" => &[Callout, Gallery, MathBlock, Bibliography, EmbeddedGroup],
        "span" => &[FieldRef, CitationInline, MathInline, FileRef, MathBlock],
        _ => &[],
    }
}

/// Whether a tag is one of a node's.
pub fn is_node_tag(tag: &str) -> bool {
    !kinds_with_tag(tag).is_empty()
}

/// The node that `element` is, if any. Attributes with values that cannot be are given to `invalid`.
pub fn recognise(element: &Element, mut invalid: impl FnMut(Kind, &str, &str)) -> Option<Header> {
    let kind = *kinds_with_tag(element.name()).iter().find(|kind| match spelling(**kind).1 {
        Some((marker, "")) => element.attr(marker).is_some(),
        Some((marker, value)) => element.attr(marker) == Some(value),
        None => true,
    })?;
    let mut attrs = Attrs::default();
    for &(name, in_html, form) in attributes(kind) {
        match element.attr(in_html).map(|text| (text, form.parse(text))) {
            Some((_, Some(value))) => attrs.set(name, value),
            Some((text, None)) => invalid(kind, in_html, text),
            None => {}
        }
    }
    if let Some(name) = alignment_attribute(kind) {
        attrs.set(name, alignment_of(element));
    }
    if kind == Kind::Heading {
        attrs.set("level", element.name()[1..].parse::<u8>().ok());
    } else if kind.family() == Kind::TableCell {
        let background = style(element, "background-color").or(style(element, "background"));
        attrs.set("backgroundColor", background.or(element.attr("bgcolor")).and_then(colour));
    }
    Some(Header { kind, attrs })
}

impl Form {
    fn parse(self, text: &str) -> Option<Value> {
        let number = |text: &str| text.trim().parse::<u32>().ok().map(Value::from);
        match self {
            Self::Flag => Some((text.is_empty() || text.eq_ignore_ascii_case("true")).into()),
            _ if text.is_empty() => Some(Value::Null),
            Self::Text => Some(text.into()),
            Self::Number => number(text),
            Self::Size => number(text).or_else(|| Some(text.into())),
            Self::Numbers => text.split(',').map(number).collect(),
            Self::OneOf(values) | Self::Choice(values) => {
                let lower = text.to_ascii_lowercase();
                [text, &lower].into_iter().find(|text| values.contains(text)).map(Value::from)
            }
        }
    }

    /// An attribute's value as it is written, or `None` if it is left out.
    pub fn format(self, value: &Value) -> Option<String> {
        match (self, value) {
            (Self::Flag, _) => Some((*value == true).to_string()),
            (Self::Choice(values), Value::Null) => Some(values[0].to_owned()),
            (_, Value::String(text)) => Some(text.clone()).filter(|text| !text.is_empty()),
            (_, Value::Number(number)) => Some(number.to_string()),
            (Self::Numbers, Value::Array(numbers)) => {
                let each =
                    numbers.iter().map(|it| it.as_f64().unwrap_or_default().round().to_string());
                Some(Vec::from_iter(each).join(","))
            }
            _ => None,
        }
    }
}
