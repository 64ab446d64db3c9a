//! HTML in and out. What is read goes through a browser's parser, and comes out obeying the schema.

mod clipboard;
mod dom;
mod flow;
mod marks;
mod nodes;
mod read;
mod write;

pub use clipboard::variant;
pub use marks::{colour, is_safe_url};
pub use nodes::alignment;
pub use read::{is_element, read};
pub use write::{escape, write, write_embedded, write_for_readers};

/// Whether `text` is blocks of HTML with no Markdown between them, as `get_prose` returns.
///
/// Markdown would read such a page the same way, up to the first blank line in a code block.
pub fn is_whole_page(text: &str) -> bool {
    let text = text.trim();
    let starts_with_block = text.strip_prefix('<').is_some_and(|tag| {
        let name = tag.split(['>', ' ']).next().unwrap_or_default();
        nodes::is_written_block(name)
    });
    let mut outside_code = text.split("<pre").enumerate().map(|(at, part)| match at {
        0 => part,
        _ => part.split_once("</pre>").map_or("", |(_, after)| after),
    });
    let is_markup = |line: &str| line.trim_start().starts_with('<');
    starts_with_block
        && text.ends_with('>')
        && outside_code
            .all(|part| part.lines().skip(1).all(|line| is_markup(line) || part.trim().is_empty()))
}
