//! Tells HTML in a sentence from text that only looks like it, such as `List<String>`.
//!
//! CommonMark calls both a tag, and a browser would show neither. Here a bare tag that nothing
//! closes is text.

use comrak::Node as Ast;
use comrak::nodes::NodeValue;
use foldhash::HashSet;

use crate::prose::html;

/// What something in angle brackets is.
pub enum Reading {
    Html,
    /// Text that follows a word directly, as in `Vec<u8>`.
    TypeArgument,
    /// Other text, as in `cd <folder>`.
    Placeholder,
}

/// The names that have a closing tag somewhere in a document, as they were typed.
#[derive(Default)]
pub struct Tags(HashSet<String>);

impl Tags {
    pub fn of(root: Ast<'_>) -> Self {
        let mut closed = HashSet::default();
        for node in root.descendants() {
            let data = node.data();
            let html = match &data.value {
                NodeValue::HtmlInline(html) => html,
                NodeValue::HtmlBlock(block) => &block.literal,
                _ => continue,
            };
            closed.extend(html.split("</").skip(1).map(|rest| name(rest).to_owned()));
        }
        Self(closed)
    }

    pub fn closes(&self, name: &str) -> bool {
        self.0.contains(name)
    }

    pub fn reading(&self, node: Ast<'_>, tag: &str) -> Reading {
        const NEED_NO_CLOSING: [&str; 8] = ["br", "hr", "wbr", "p", "li", "tr", "td", "th"];

        let name = name(&tag[1..]);
        let lower = name.to_ascii_lowercase();
        let is_bare = !name.is_empty() && !tag.contains('=') && !tag.ends_with("/>");
        let follows_a_word = node.previous_sibling().is_some_and(|before| {
            before.data().value.text().is_some_and(|text| text.ends_with(char::is_alphanumeric))
        });
        // In `List<B>`, the capital keeps it apart from a `<b>` elsewhere.
        let spelling = if follows_a_word && lower != "br" { name } else { &lower };
        let is_closed = self.closes(name) || (html::is_element(spelling) && self.closes(spelling));
        if !is_bare || is_closed || NEED_NO_CLOSING.contains(&spelling) {
            Reading::Html
        } else if follows_a_word {
            Reading::TypeArgument
        } else {
            Reading::Placeholder
        }
    }
}

fn name(text: &str) -> &str {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-').next().unwrap_or_default()
}
