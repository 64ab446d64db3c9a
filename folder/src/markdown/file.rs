//! One Markdown file as a manuscript, and back. A comment, `<!-- page: Name -->`, starts each further page.

use std::collections::BTreeMap;

use remora_document::Fixes;
use remora_document::fields::Field;
use remora_document::manuscript::{Manuscript, Section};
use remora_document::prose::{Block, Content, Format, Kind, source};

use super::disk::digest;
use super::front_matter::FrontMatter;

const BOM: &str = "\u{feff}";
const MARKER: [&str; 2] = ["<!-- page:", "-->"];
const LONGEST_TITLE: usize = 200;

pub struct File<'a> {
    bom: &'a str,
    line_end: &'a str,
    front: FrontMatter,
    /// Each one's name, its marker and its text. The first has only text.
    parts: Vec<(&'a str, &'a str, &'a str)>,
}

fn is_reserved(key: &str) -> bool {
    ["title", "tags"].iter().any(|it| it.eq_ignore_ascii_case(key))
}

/// A page's name as a comment can hold it.
fn marked(name: &str) -> String {
    name.replace(char::is_control, " ").replace('>', "›").trim().into()
}

fn read(text: &str) -> Content {
    Content::parse_any_size(text, Some(Format::Markdown))
}

impl<'a> File<'a> {
    pub fn read(text: &'a str) -> Self {
        let (bom, text) = text.split_at(if text.starts_with(BOM) { BOM.len() } else { 0 });
        let ((front, body), mut parts) = (FrontMatter::read(text), vec![("", "", "")]);
        let mut done = 0;
        for span in body.contains(MARKER[0]).then(|| source::spans(body)).into_iter().flatten() {
            if let Some(name) =
                body[span.clone()].strip_prefix(MARKER[0]).and_then(|it| it.strip_suffix(MARKER[1]))
            {
                parts.last_mut().into_iter().for_each(|last| last.2 = &body[done..span.start]);
                parts.push((name.trim(), &body[span.clone()], ""));
                done = span.end;
            }
        }
        parts.last_mut().into_iter().for_each(|last| last.2 = &body[done..]);
        let line_end = if 2 * text.matches("\r\n").count() > text.matches('\n').count() {
            "\r\n"
        } else {
            "\n"
        };
        Self { bom, line_end, front, parts }
    }

    /// The key that the file has for one of ours, in its own letter case, and its values.
    fn reserved(&self, key: &'static str) -> (String, &[String]) {
        let found = self.front.values().find(|(it, _)| it.eq_ignore_ascii_case(key));
        found.map_or((key.into(), &[]), |(key, values)| (key.into(), values))
    }

    /// That of its front matter, or else its first heading, or else its name.
    pub fn title(&self, path: &str) -> String {
        let heading = || {
            let first = read(self.parts[0].2)
                .blocks
                .into_iter()
                .take(5)
                .find(|it| it.kind() == Kind::Heading);
            first
                .filter(|it| it.number("level") == 1)
                .map(|it| it.preview(LONGEST_TITLE))
                .filter(|it| !it.is_empty())
        };
        let name = path.rsplit('/').next().and_then(|it| it.rsplit_once('.')).unwrap_or_default().0;
        let given =
            Some(self.reserved("title").1.join(", ").trim().to_owned()).filter(|it| !it.is_empty());
        given
            .or_else(heading)
            .unwrap_or_else(|| unicode_normalization::UnicodeNormalization::nfc(name).collect())
    }

    fn tags(&self) -> Vec<String> {
        let (values, mut seen) = (self.reserved("tags").1, std::collections::BTreeSet::new());
        let tags =
            values.iter().flat_map(|it| it.split(|c| c == ',' && values.len() == 1)).map(str::trim);
        tags.filter(|it| !it.is_empty() && seen.insert(*it)).map(Into::into).collect()
    }

    fn fields(&self) -> Vec<Field> {
        let values = self.front.values().filter(|(key, _)| !is_reserved(key) && !key.is_empty());
        values.map(|(name, values)| Field { name: name.into(), value: values.join(", ") }).collect()
    }

    fn can_hold(&self, field: &Field) -> bool {
        !is_reserved(&field.name) && !self.front.is_opaque(&field.name)
    }

    /// The page that each part is: by name, and otherwise in order.
    fn pages<'m>(&self, manuscript: &'m Manuscript) -> Vec<Option<&'m Section>> {
        let mut free = Vec::from_iter(manuscript.pages.iter().map(Some));
        let mut named = |name: &str| {
            free.iter_mut().skip(1).find_map(|it| it.take_if(|page| marked(&page.name) == name))
        };
        let pages = Vec::from_iter(
            self.parts
                .iter()
                .enumerate()
                .map(|(at, (name, ..))| if at == 0 { None } else { named(name) }),
        );
        let mut rest = free.into_iter().flatten();
        pages.into_iter().map(|it| it.or_else(|| rest.next())).collect()
    }

    /// What the file makes of `base`. `turn` seeds the ids of new pages, and `inward` translates addresses.
    pub fn manuscript(
        &self,
        title: String,
        base: &Manuscript,
        turn: &str,
        inward: impl Fn(&[Block]) -> Vec<Block>,
    ) -> (Manuscript, Fixes) {
        let mut fixes = Fixes::default();
        let pages = self.parts.iter().zip(self.pages(base)).enumerate().map(
            |(at, ((name, _, text), old))| {
                let content = read(text);
                fixes.extend(content.fixes.iter().cloned());
                Section {
                    id: old.map_or_else(
                        || format!("page-{}", &digest(format!("{turn} {at}"))[..12]),
                        |it| it.id.clone(),
                    ),
                    name: old
                        .filter(|it| at == 0 || marked(&it.name) == *name)
                        .map_or(*name, |it| &it.name)
                        .into(),
                    html: Format::Html.write(&inward(&content.blocks)),
                }
            },
        );
        let (pages, fields) = (
            pages.collect(),
            self.fields()
                .into_iter()
                .chain(base.fields.iter().filter(|it| !self.can_hold(it)).cloned()),
        );
        (Manuscript { title, tags: self.tags(), fields: fields.collect(), pages }, fixes)
    }

    /// The file's text once it says what `new` does, and whether any page had to be written anew.
    pub fn rewritten(
        mut self,
        new: &Manuscript,
        shows_title: bool,
        normal: impl Fn(&[Block]) -> Vec<Block>,
    ) -> (String, bool) {
        let (end, mut is_anew, mut body) = (self.line_end, false, String::new());
        let parts = BTreeMap::from_iter(
            self.pages(new)
                .into_iter()
                .zip(&self.parts)
                .filter_map(|(page, part)| Some((&page?.id, *part))),
        );
        for (at, page) in new.pages.iter().enumerate() {
            let ((name, marker, text), blocks) =
                (parts.get(&page.id).copied().unwrap_or_default(), page.blocks());
            let patched = source::patch(text, &blocks, end, &normal).unwrap_or_else(|| {
                is_anew |= !text.trim().is_empty();
                Format::Markdown.write(&normal(&blocks)).replace('\n', end) + end
            });
            if at > 0 && (marker.is_empty() || name != marked(&page.name)) {
                let gap = if body.is_empty() || body.ends_with(&end.repeat(2)) { "" } else { end };
                body += &format!("{gap}{} {} {}", MARKER[0], marked(&page.name), MARKER[1]);
            } else if at > 0 {
                body += &format!(
                    "{}{marker}",
                    if body.is_empty() || body.ends_with('\n') { "" } else { end }
                );
            }
            if at > 0 && !patched.starts_with(['\r', '\n']) {
                body += &end.repeat(if patched.is_empty() { 1 } else { 2 });
            }
            body += &patched;
        }

        let ((title_key, title), old) = (self.reserved("title"), self.fields());
        if (shows_title || !title.is_empty()) && title.join(", ").trim() != new.title {
            self.front.set_text(&title_key, &new.title, end);
        }
        if self.tags() != new.tags {
            self.front.set_list(&self.reserved("tags").0, &new.tags, end);
        }
        old.iter()
            .filter(|it| new.field(&it.name).is_none())
            .for_each(|it| self.front.set(&it.name, None));
        for field in new.fields.iter().filter(|it| !old.contains(it)) {
            if self.can_hold(field) {
                self.front.set_text(&field.name, &field.value, end);
            }
        }
        ([self.bom, &self.front.write(end), &body].concat(), is_anew)
    }
}
