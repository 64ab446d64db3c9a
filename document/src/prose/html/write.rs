//! From blocks to HTML, with no white space between blocks. Text and attributes stay text.

use serde_json::Value;

use super::marks::{colour, is_safe_url};
use super::nodes;
use crate::prose::schema::MARKS;
use crate::prose::{Attrs, Block, Format, Inline, Kind, Node};

/// The HTML that `get_prose` returns.
pub fn write(blocks: &[Block]) -> String {
    let spelled = blocks.iter().map(|block| {
        block
            .spelled(Format::Html, || write_for_readers(std::slice::from_ref(block), &mut |_| None))
    });
    Vec::from_iter(spelled).concat()
}

/// Makes the HTML inside a formula or a code block, or at the end of a heading.
type Insert<'a> = &'a mut dyn FnMut(&Node) -> Option<String>;

/// The same, with what `insert` makes of each node that it is for.
pub fn write_for_readers(blocks: &[Block], insert: Insert<'_>) -> String {
    Writer { html: String::new(), with_ids: true, insert }.finish(blocks)
}

/// One node, to stand in Markdown: on one line, and without ids.
pub fn write_embedded(node: &Node) -> String {
    let mut writer = Writer { html: String::new(), with_ids: false, insert: &mut |_| None };
    writer.node(node);
    writer.html.replace('\n', "&#10;")
}

/// Appends `text` so that it is text both between tags and, if `quoted`, in an attribute.
pub fn escape(html: &mut String, text: &str, quoted: bool) {
    if !quoted && memchr::memchr3(b'&', b'<', b'>', text.as_bytes()).is_none() {
        return html.push_str(text);
    }
    let mut done = 0;
    for (at, byte) in text.bytes().enumerate() {
        let entity = match byte {
            b'&' => "&amp;",
            b'<' => "&lt;",
            b'>' => "&gt;",
            b'"' if quoted => "&quot;",
            b'\n' if quoted => "&#10;",
            _ => continue,
        };
        html.extend([&text[done..at], entity]);
        done = at + 1;
    }
    html.push_str(&text[done..]);
}

struct Writer<'a> {
    html: String,
    with_ids: bool,
    insert: Insert<'a>,
}

impl Writer<'_> {
    fn finish(mut self, blocks: &[Block]) -> String {
        self.html.reserve(blocks.iter().map(|block| block.tally().bytes as usize).sum());
        blocks.iter().for_each(|block| self.node(block));
        self.html
    }

    fn node(&mut self, node: &Node) {
        let kind = node.kind();
        if kind == Kind::Foreign && !node.is_textblock() {
            return node.children().iter().for_each(|child| self.node(child));
        }
        let (tag, marker) = nodes::spelling(kind);
        let tag = match kind {
            Kind::Heading => {
                ["h1", "h2", "h3", "h4", "h5", "h6"][node.number("level").clamp(1, 6) as usize - 1]
            }
            _ => tag,
        };
        self.html.extend(["<", tag]);
        match marker {
            Some((name, "")) => self.html.extend([" ", name]),
            Some((name, value)) => self.attribute(name, value),
            None => {}
        }
        self.attributes(node);
        self.html.push('>');
        match kind {
            Kind::Image | Kind::HorizontalRule | Kind::HardBreak => return,
            Kind::CodeBlock => {
                self.html.push_str("<code");
                if let Some(language) = node.attrs().text("language") {
                    self.attribute("class", &format!("language-{language}"));
                }
                self.html.push('>');
                match (self.insert)(node) {
                    Some(html) => self.html.push_str(&html),
                    None => escape(&mut self.html, &node.text(), false),
                }
                self.html.push_str("</code>");
            }
            Kind::MathBlock | Kind::MathInline => self.html.extend((self.insert)(node)),
            Kind::Heading => {
                self.content(node);
                self.html.extend((self.insert)(node));
            }
            Kind::Gallery => {
                self.html.push_str("<div class=\"gallery-items\">");
                self.content(node);
                self.html.push_str("</div>");
            }
            _ if kind.is_inline() => escape(&mut self.html, nodes::caption(node.attrs()), false),
            _ => self.content(node),
        }
        self.html.extend(["</", tag, ">"]);
    }

    fn attributes(&mut self, node: &Node) {
        let attrs = node.attrs();
        for &(name, in_html, form) in nodes::attributes(node.kind()) {
            if let Some(value) =
                form.format(attrs.get(name)).filter(|_| self.with_ids || name != "id")
            {
                self.attribute(in_html, &value);
            }
        }
        let background = attrs.text("backgroundColor").and_then(colour);
        let alignment = nodes::alignment_attribute(node.kind())
            .and_then(|name| attrs.text(name))
            .and_then(nodes::alignment);
        let style = [("background-color", background), ("text-align", alignment)];
        let style = style.iter().filter_map(|(name, value)| Some(format!("{name}: {}", (*value)?)));
        let style = Vec::from_iter(style).join("; ");
        if !style.is_empty() {
            self.attribute("style", &style);
        }
    }

    fn attribute(&mut self, name: &str, value: &str) {
        self.html.extend([" ", name, "=\""]);
        escape(&mut self.html, value, true);
        self.html.push('"');
    }

    fn content(&mut self, node: &Node) {
        node.children().iter().for_each(|child| self.node(child));
        for inline in node.inlines() {
            match inline {
                Inline::Text(text, marks) if marks.is_empty() => {
                    escape(&mut self.html, text, false)
                }
                Inline::Text(text, marks) => self.marked(text, marks),
                Inline::Atom(atom) if atom.kind().is_inline() => self.node(atom),
                Inline::Atom(_) => {}
            }
        }
    }

    fn marked(&mut self, text: &str, marks: &Attrs) {
        let present = MARKS.iter().filter(|mark| marks.has(mark));
        let tags = Vec::from_iter(present.filter_map(|mark| self.open_mark(mark, marks.get(mark))));
        escape(&mut self.html, text, false);
        tags.iter().rev().for_each(|tag| self.html.extend(["</", tag, ">"]));
    }

    /// Opens a mark's tag and returns its name, unless the mark shows nothing.
    fn open_mark(&mut self, mark: &str, value: &Value) -> Option<&'static str> {
        let styled = |property| {
            let colour = value["color"].as_str().and_then(colour)?;
            Some(("style", format!("{property}: {colour}")))
        };
        let (tag, attributes) = match mark {
            "link" => {
                let href = value["href"].as_str().filter(|href| is_safe_url(href))?;
                let title = value["title"].as_str().map(|title| ("title", title.to_owned()));
                ("a", [Some(("href", href.to_owned())), title])
            }
            "highlight" => ("mark", [styled("background-color"), None]),
            "textStyle" => ("span", [Some(styled("color")?), None]),
            "bold" => ("strong", [None, None]),
            "italic" => ("em", [None, None]),
            "underline" => ("u", [None, None]),
            "strike" => ("s", [None, None]),
            "superscript" => ("sup", [None, None]),
            "subscript" => ("sub", [None, None]),
            _ => ("code", [None, None]),
        };
        self.html.extend(["<", tag]);
        attributes.iter().flatten().for_each(|(name, value)| self.attribute(name, value));
        self.html.push('>');
        Some(tag)
    }
}
