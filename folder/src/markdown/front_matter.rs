//! The YAML at the top of a file. It is read and changed key by key, so what we do not understand stays as it is.

use yaml_rust2::scanner::{Scanner, TScalarStyle, TokenType};
use yaml_rust2::{Yaml, YamlLoader};

/// A longer entry is not parsed, since YAML nests without a limit.
const LONGEST_ENTRY: usize = 8 << 10;

#[derive(Default)]
pub struct FrontMatter {
    /// The lines that open and close it, if the file has any.
    fences: Option<[String; 2]>,
    entries: Vec<Entry>,
}

struct Entry {
    /// A comment has none.
    key: Option<String>,
    /// One for a plain value, any number for a list, and none for anything else.
    values: Option<Vec<String>>,
    text: String,
}

fn scalar(yaml: &Yaml) -> Option<String> {
    match yaml {
        Yaml::String(text) | Yaml::Real(text) => Some(text.clone()),
        Yaml::Integer(number) => Some(number.to_string()),
        Yaml::Boolean(truth) => Some(truth.to_string()),
        Yaml::Null => Some(String::new()),
        _ => None,
    }
}

fn parse(text: &str) -> Option<(String, Option<Vec<String>>)> {
    let has = |is_it: fn(&TokenType) -> bool| Scanner::new(text.chars()).any(|it| is_it(&it.1));
    // Aliases can make a short text into a huge value.
    let is_safe = text.len() <= LONGEST_ENTRY && !has(|it| matches!(it, TokenType::Alias(_)));
    let document = is_safe.then(|| YamlLoader::load_from_str(text).ok())??.into_iter().next()?;
    let (key, value) = document.as_hash()?.front()?;
    // The line end that closes a block of text is no part of what it says.
    let is_block =
        has(|it| matches!(it, TokenType::Scalar(TScalarStyle::Literal | TScalarStyle::Folded, _)));
    let said = |it| Some(scalar(it)?.trim_end_matches(|c| is_block && c == '\n').to_owned());
    let values = value
        .as_vec()
        .map_or_else(|| Some(vec![said(value)?]), |list| list.iter().map(said).collect());
    Some((scalar(key)?, values))
}

/// As it is if that reads back the same, and otherwise in quotes.
fn spelled(text: &str) -> String {
    let is_plain = !text.is_empty()
        && parse(&format!("{text}: [{text}]")) == Some((text.into(), Some(vec![text.into()])));
    if is_plain { text.into() } else { serde_json::json!(text).to_string() }
}

impl FrontMatter {
    /// Returns the rest of the file too.
    pub fn read(text: &str) -> (Self, &str) {
        let lines = Vec::from_iter(text.split_inclusive('\n'));
        let end = lines
            .iter()
            .skip(1)
            .position(|it| matches!(it.trim_end(), "---" | "..."))
            .map(|at| at + 1);
        let Some(end) = end.filter(|_| lines[0].trim_end() == "---") else {
            return (Self::default(), text);
        };

        let continues = |_: &&str, line: &&str| {
            line.starts_with([' ', '\t', '-', ']', '}']) || line.trim().is_empty()
        };
        let entry = |lines: &[&str]| {
            let text = lines.concat();
            // People leave out the quotes that `title: Setup: a guide` needs.
            let loosely = || {
                text.split_once(": ")
                    .filter(|_| !text.starts_with('#'))
                    .map(|(key, value)| (key.into(), Some(vec![value.trim().into()])))
            };
            let (key, values) = parse(&text).or_else(loosely).unzip();
            Entry { key, values: values.flatten(), text }
        };
        let entries = Vec::from_iter(lines[1..end].chunk_by(continues).map(entry));
        // Two rules with prose between them are no front matter.
        let has_keys = entries.iter().any(|it| it.key.is_some()) || end == 1;
        if !has_keys
            || entries.iter().any(|it| {
                it.key.is_none() && !it.text.starts_with('#') && !it.text.trim().is_empty()
            })
        {
            return (Self::default(), text);
        }
        let length: usize = lines[..=end].iter().map(|it| it.len()).sum();
        (Self { fences: Some([lines[0].into(), lines[end].into()]), entries }, &text[length..])
    }

    /// Each key whose value is plain or a list, with that value.
    pub fn values(&self) -> impl Iterator<Item = (&str, &[String])> {
        self.entries
            .iter()
            .filter_map(|it| Some((it.key.as_deref()?.trim(), it.values.as_deref()?)))
    }

    /// Whether the key's value is one that cannot be read, and so must not be written.
    pub fn is_opaque(&self, key: &str) -> bool {
        self.entries.iter().any(|it| it.key.as_deref() == Some(key) && it.values.is_none())
    }

    pub fn set_text(&mut self, key: &str, value: &str, line_end: &str) {
        self.set(key, Some(format!("{}: {}{line_end}", spelled(key), spelled(value))));
    }

    pub fn set_list(&mut self, key: &str, values: &[String], line_end: &str) {
        let list = Vec::from_iter(values.iter().map(|it| spelled(it))).join(", ");
        self.set(
            key,
            (!values.is_empty()).then(|| format!("{}: [{list}]{line_end}", spelled(key))),
        );
    }

    pub fn set(&mut self, key: &str, text: Option<String>) {
        let is_it = |entry: &Entry| entry.key.as_deref().map(str::trim) == Some(key);
        let at = self.entries.iter().position(is_it).unwrap_or(self.entries.len());
        self.entries.retain(|it| !is_it(it));
        self.entries.splice(
            at..at,
            text.map(|text| Entry { key: Some(key.into()), values: Some(Vec::new()), text }),
        );
    }

    pub fn write(&self, line_end: &str) -> String {
        let entries = String::from_iter(self.entries.iter().map(|it| it.text.as_str()));
        match &self.fences {
            Some([open, close]) => format!("{open}{entries}{close}"),
            None if entries.is_empty() => entries,
            None => format!("---{line_end}{entries}---{line_end}{line_end}"),
        }
    }
}
