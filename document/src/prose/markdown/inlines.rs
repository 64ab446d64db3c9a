//! A line of marked text as Markdown, escaped no more than it must be.

use serde_json::Value;

use crate::prose::{Attrs, Inline, Kind, Node, html};

/// Where the line stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Paragraph,
    Heading,
    Cell,
}

/// The marks that Markdown carries, from the outermost: (mark, delimiter, tag).
const MARKS: [(&str, &str, &str); 6] = [
    ("link", "", "a"),
    ("bold", "**", "strong"),
    ("italic", "*", "em"),
    ("strike", "~~", "s"),
    ("superscript", "", "sup"),
    ("subscript", "", "sub"),
];

pub fn write(inlines: &[Inline], place: Place) -> String {
    let could_close_a_formula = |inline: &Inline| match inline {
        Inline::Text(text, _) => {
            text.split('$').skip(1).any(|after| !after.starts_with(|c: char| c.is_ascii_digit()))
        }
        Inline::Atom(atom) => atom.kind() == Kind::MathInline,
    };
    let mut line = Line::new(place, inlines.iter().any(could_close_a_formula));
    line.marked(inlines, 0, None);
    let text = line.text.trim_matches(' ');
    // A line that is one tag would start a block of HTML, and a heading's last hashes would go.
    match place {
        Place::Paragraph if text == "<br>" => "<p><br></p>".to_owned(),
        Place::Heading if text.ends_with('#') => format!("{}&#35;", &text[..text.len() - 1]),
        _ => text.to_owned(),
    }
}

pub fn image(attrs: &Attrs) -> String {
    let mut line = Line::new(Place::Cell, true);
    line.escaped(attrs.text("alt").unwrap_or_default());
    format!("![{}]({})", line.text, destination(attrs.text("src"), attrs.text("title")))
}

/// A field, citation or formula in Markdown's own terms, if it can be put so.
pub fn spell_atom(atom: &Node) -> Option<String> {
    let attrs = atom.attrs();
    let is_plain = |text: &str, others: &str| {
        let is_inside_a_word = |(at, _): (usize, &str)| {
            text[..at].ends_with(char::is_alphanumeric)
                && text[at + 1..].starts_with(char::is_alphanumeric)
        };
        text.trim() == text
            && !text.contains("  ")
            && !text.contains("www.")
            && !text.contains("://")
            && text.match_indices('_').all(is_inside_a_word)
            && text.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c) || others.contains(c))
    };
    match atom.kind() {
        Kind::FieldRef => attrs
            .text("name")
            .filter(|name| is_plain(name, " "))
            .map(|name| format!("{{{{{name}}}}}")),
        Kind::CitationInline => {
            let id = attrs.text("refId").filter(|id| is_plain(id, ":/"))?;
            match attrs.text("locator") {
                Some(locator) => is_plain(locator, " ,–§").then(|| format!("[@{id}, {locator}]")),
                None => Some(format!("[@{id}]")),
            }
        }
        Kind::MathInline => attrs
            .text("latex")
            .filter(|latex| {
                latex.trim() == *latex && !latex.contains(['$', '\n']) && !latex.ends_with('\\')
            })
            .filter(|latex| !latex.starts_with(|c: char| c.is_ascii_digit()))
            .map(|latex| format!("${latex}$")),
        _ => None,
    }
}

pub fn longest_backtick_run(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or_default()
}

struct Line {
    text: String,
    place: Place,
    /// Prices alone need no escaping.
    escapes_dollars: bool,
}

impl Line {
    fn new(place: Place, escapes_dollars: bool) -> Self {
        Self { text: String::new(), place, escapes_dollars }
    }

    /// Writes `inlines` with the marks from `depth` inwards. `next` is the character after them.
    fn marked(&mut self, inlines: &[Inline], depth: usize, next: Option<char>) {
        let Some(&(mark, delimiter, tag)) = MARKS.get(depth) else {
            return self.plain(inlines, next);
        };
        let value = |inline| value_of(inline, mark);
        let mut groups = inlines.chunk_by(|a, b| value_of(a, mark) == value_of(b, mark)).peekable();
        while let Some(group) = groups.next() {
            let next = groups.peek().map_or(next, |group| Some(first_char(&group[0])));
            let value = value(&group[0]);
            let href = value["href"].as_str().filter(|href| html::is_safe_url(href));
            if value.is_null() || (mark == "link" && href.is_none()) {
                self.marked(group, depth + 1, next);
                continue;
            }
            let mut inner = Self::new(Place::Cell, self.escapes_dollars);
            inner.marked(group, depth + 1, Some('*'));
            let inner = inner.text;
            let title = value["title"].as_str();
            match href {
                Some(href) if title.is_none() && inner == href && is_autolink(href) => {
                    self.text.extend(["<", href, ">"]);
                }
                Some(_) => {
                    if self.text.ends_with('!') {
                        self.text.insert(self.text.len() - 1, '\\');
                    }
                    self.text.extend(["[", &inner, "](", &destination(href, title), ")"]);
                }
                None if self.can_delimit(delimiter, &inner, next) => {
                    self.text.extend([delimiter, &inner, delimiter]);
                }
                None => self.text.extend(["<", tag, ">", &inner, "</", tag, ">"]),
            }
        }
    }

    /// Whether delimiters around `inner` would be read as such, by CommonMark's flanking rules.
    fn can_delimit(&self, delimiter: &str, inner: &str, next: Option<char>) -> bool {
        let flanks = |inside: Option<char>, outside: Option<char>| {
            let is_open =
                |c: char| c.is_whitespace() || (c.is_ascii_punctuation() && !"*~_".contains(c));
            inside.is_some_and(|c| !c.is_whitespace())
                && (outside.is_none_or(is_open)
                    || (inside.is_some_and(char::is_alphanumeric)
                        && outside.is_some_and(char::is_alphanumeric)))
        };
        // `***both***` is clear, but a run of stars at one end alone can pair up the wrong way.
        let is_lopsided = inner.contains('*')
            && delimiter.starts_with('*')
            && inner.starts_with('*') != inner.ends_with('*');
        !delimiter.is_empty()
            && !is_lopsided
            && flanks(inner.chars().next(), self.text.chars().last())
            && flanks(inner.chars().last(), next)
    }

    fn plain(&mut self, inlines: &[Inline], next: Option<char>) {
        let is_code = |inline: &Inline| !value_of(inline, "code").is_null();
        let is_text = |inline: &Inline| matches!(inline, Inline::Text(..));
        let mut runs = inlines
            .chunk_by(|a, b| is_text(a) && is_text(b) && is_code(a) == is_code(b))
            .peekable();
        while let Some(run) = runs.next() {
            let next = runs.peek().map_or(next, |run| Some(first_char(&run[0])));
            if let [Inline::Atom(atom)] = run {
                self.atom(atom, next);
                continue;
            }
            let text: String =
                run.iter()
                    .filter_map(|inline| {
                        if let Inline::Text(text, _) = inline { Some(&text[..]) } else { None }
                    })
                    .collect();
            let text = text.replace(['\n', '\r', '\t'], " ");
            if is_code(&run[0]) { self.code(&text) } else { self.escaped(&text) }
        }
    }

    fn code(&mut self, text: &str) {
        let fence = "`".repeat(longest_backtick_run(text) + 1);
        let needs_padding = text.starts_with(['`', ' ']) || text.ends_with(['`', ' ']);
        let pad = if needs_padding && !text.trim().is_empty() { " " } else { "" };
        self.text.extend([&fence, pad, text, pad, &fence]);
    }

    fn atom(&mut self, atom: &Node, next: Option<char>) {
        let native = match atom.kind() {
            kind if !kind.is_inline() => return,
            Kind::HardBreak => (self.place == Place::Paragraph
                && next.is_some_and(|c| c != ' ')
                && !self.is_at_line_start())
            .then(|| "\\\n".to_owned()),
            Kind::MathInline if self.text.ends_with('$') => None,
            Kind::MathInline if next.is_some_and(|c| c.is_ascii_digit() || c == '$') => None,
            Kind::CitationInline if next.is_some_and(|c| "(:".contains(c)) => None,
            _ => spell_atom(atom),
        };
        self.text.push_str(&native.unwrap_or_else(|| html::write_embedded(atom)));
    }

    fn is_at_line_start(&self) -> bool {
        self.place == Place::Paragraph && (self.text.is_empty() || self.text.ends_with('\n'))
    }

    fn escaped(&mut self, text: &str) {
        let at_line_start = self.is_at_line_start();
        let text = if at_line_start { text.trim_start_matches(' ') } else { text };
        let digits = text.bytes().take_while(u8::is_ascii_digit).count();
        let mut chars = text.char_indices().peekable();
        let mut previous = None;
        while let Some((at, c)) = chars.next() {
            let next = chars.peek().map(|(_, c)| *c);
            let is_word = |c: Option<char>| c.is_some_and(char::is_alphanumeric);
            let is_special = match c {
                '\\' | '*' | '`' | '[' | ']' | '~' => true,
                '_' => !(is_word(previous) && is_word(next)),
                '<' => next != Some(' '),
                '&' => text[at..]
                    .bytes()
                    .take(34)
                    .skip(1)
                    .find(|b| !b.is_ascii_alphanumeric() && *b != b'#')
                    .is_none_or(|b| b == b';'),
                '$' => self.escapes_dollars,
                '{' => next.is_none_or(|c| c == '{'),
                '#' | '>' | '-' | '+' | '=' | '|' | ':' => at_line_start && at == 0,
                '.' | ')' => {
                    at_line_start && at == digits && digits > 0 && next.is_none_or(|c| c == ' ')
                }
                _ => false,
            };
            if is_special {
                self.text.push('\\');
            }
            self.text.push(c);
            previous = Some(c);
        }
    }
}

fn value_of<'a>(inline: &'a Inline, mark: &str) -> &'a Value {
    if let Inline::Text(_, marks) = inline { marks.get(mark) } else { &Value::Null }
}

/// The first character that `inline` is written with, or one that is as awkward.
fn first_char(inline: &Inline) -> char {
    match inline {
        Inline::Text(_, marks) if MARKS.iter().any(|(mark, ..)| marks.has(mark)) => '*',
        Inline::Text(_, marks) if marks.has("code") => '`',
        Inline::Text(text, _) => text.chars().next().unwrap_or(' '),
        Inline::Atom(_) => '$',
    }
}

fn is_autolink(href: &str) -> bool {
    (href.starts_with("https://") || href.starts_with("http://")) && !href.contains([' ', '<', '>'])
}

fn destination(url: Option<&str>, title: Option<&str>) -> String {
    let escape = |text: &str, specials: &str| {
        let mut escaped = String::new();
        for (at, c) in text.char_indices() {
            let is_entity = c == '&' && text[at..].bytes().take(34).any(|byte| byte == b';');
            if specials.contains(c) || is_entity {
                escaped.push('\\');
            }
            escaped.push(if c.is_control() { ' ' } else { c });
        }
        escaped
    };
    let url = escape(url.unwrap_or_default(), "\\<>");
    let url =
        if url.is_empty() || url.contains([' ', '(', ')']) { format!("<{url}>") } else { url };
    match title {
        Some(title) => format!("{url} \"{}\"", escape(title, "\\\"")),
        None => url,
    }
}
