//! The marks that an element's tag and inline style put on its text, by the editor's own rules.

use scraper::node::Element;
use serde_json::{Value, json};

use super::clipboard;
use crate::prose::Attrs;

/// The value of one property in an element's `style` attribute.
pub fn style<'a>(element: &'a Element, property: &str) -> Option<&'a str> {
    let declarations = element.attr("style")?.split(';').filter_map(|it| it.split_once(':'));
    let (_, value) =
        declarations.rev().find(|(name, _)| name.trim().eq_ignore_ascii_case(property))?;
    Some(value.trim().trim_end_matches("!important").trim_end())
}

/// `value` if it names a colour, and could not be more than that in a style sheet.
pub fn colour(value: &str) -> Option<&str> {
    const NO_COLOUR: [&str; 7] =
        ["", "inherit", "initial", "unset", "transparent", "none", "windowtext"];
    let is_plain = value.chars().all(|c| c.is_ascii_alphanumeric() || "#(),.% -/".contains(c));
    let lower = value.to_ascii_lowercase();
    (is_plain && !lower.contains("url") && !NO_COLOUR.contains(&lower.as_str())).then_some(value)
}

/// Whether following `url` cannot run a script. Browsers ignore blanks and controls in a scheme.
pub fn is_safe_url(url: &str) -> bool {
    let start: String = url.chars().filter(|c| *c > ' ').take(11).collect();
    let start = start.to_ascii_lowercase();
    !["javascript:", "vbscript:", "data:"].iter().any(|scheme| start.starts_with(scheme))
}

/// The mark that a tag stands for.
pub fn of_tag(tag: &str) -> Option<&'static str> {
    Some(match tag {
        "strong" | "b" => "bold",
        "em" | "i" => "italic",
        "u" => "underline",
        "s" | "del" | "strike" => "strike",
        "sup" => "superscript",
        "sub" => "subscript",
        "code" | "tt" => "code",
        "mark" => "highlight",
        _ => return None,
    })
}

/// The marks inside `element`, if they are not those outside it.
pub fn within(element: &Element, outside: &Attrs) -> Option<Attrs> {
    let tag = element.name();
    if of_tag(tag).is_none() && !matches!(tag, "a" | "font") && element.attr("style").is_none() {
        return None;
    }
    let mut marks = outside.clone();
    let mut switch = |mark: &'static str, on: bool| marks.set(mark, on.then(|| json!({})));
    if let Some(mark) = of_tag(tag) {
        switch(mark, true);
    }
    let keyword = |property| style(element, property).map(str::to_ascii_lowercase);
    // A heading's own weight is no mark.
    let is_heading = matches!(tag.as_bytes(), [b'h', b'1'..=b'6'] | b"th");
    let is_stated =
        |weight: &String| !is_heading && weight != "inherit" && !weight.starts_with("var(");
    if let Some(weight) = keyword("font-weight").filter(is_stated) {
        switch("bold", weight.starts_with("bold") || weight.parse().is_ok_and(|n: u32| n >= 500));
    }
    if let Some(slant) = keyword("font-style").filter(|slant| slant != "inherit") {
        switch("italic", slant != "normal");
    }
    let lines = keyword("text-decoration").or_else(|| keyword("text-decoration-line"));
    let shift = keyword("vertical-align");
    for (mark, value, word) in [
        ("underline", &lines, "underline"),
        ("strike", &lines, "line-through"),
        ("superscript", &shift, "super"),
        ("subscript", &shift, "sub"),
    ] {
        if value.as_ref().is_some_and(|value| value.contains(word)) {
            switch(mark, true);
        }
    }

    let coloured = |value: Option<&str>| value.and_then(colour).map(|it| json!({ "color": it }));
    let ink = style(element, "color").or(element.attr("color"));
    let background = style(element, "background-color");
    let found: [(_, Option<Value>); 2] = match tag {
        "mark" => [("highlight", coloured(element.attr("data-color").or(background))), ("", None)],
        "span" | "font" if !clipboard::has_computed_style(element) => [
            ("textStyle", coloured(ink.filter(|ink| !clipboard::is_default_ink(element, ink)))),
            ("highlight", coloured(background.or(style(element, "background")))),
        ],
        "a" => [("link", link(element)), ("", None)],
        _ => return Some(marks),
    };
    for (mark, value) in found.into_iter().filter(|(_, value)| value.is_some()) {
        marks.set(mark, value);
    }
    Some(marks)
}

fn link(element: &Element) -> Option<Value> {
    let mut link = json!({ "href": element.attr("href").filter(|href| is_safe_url(href))? });
    if let Some(title) = element.attr("title").filter(|title| !title.is_empty()) {
        link["title"] = title.into();
    }
    Some(link)
}
