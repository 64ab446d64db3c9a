//! A tiny language for test pages.

use remora_document::prose::{
    Basis, Block, Content, Format, Page, ProseError, Rewrite, Rewritten, Selector, Target,
};
use remora_document::{Action, Draft};
use remora_protocol::guard::Update;

pub const PAGE: &str = "p";

pub fn md(text: &str) -> Content {
    Content::parse(text, Some(Format::Markdown)).unwrap()
}

pub fn html(text: &str) -> Content {
    Content::parse(text, Some(Format::Html)).unwrap()
}

pub fn to_html(blocks: &[Block]) -> String {
    Format::Html.write(blocks)
}

pub fn to_md(blocks: &[Block]) -> String {
    Format::Markdown.write(blocks)
}

/// HTML without the ids that the relay made up.
pub fn bare(blocks: &[Block]) -> String {
    let html = to_html(blocks);
    let mut parts = html.split(" id=\"blk-");
    let first = parts.next().unwrap().to_owned();
    parts.fold(first, |bare, part| bare + &part[11..])
}

pub fn actions(content: &Content) -> Vec<(Action, &str)> {
    content.fixes.iter().map(|fix| (fix.action, fix.node_type.as_str())).collect()
}

/// `content` as it is after being written to a blank page.
pub fn page(content: &Content) -> Page {
    rewrite(&Page::default(), content)
}

/// `current` after a write by someone who has just read it.
pub fn rewrite(current: &Page, content: &Content) -> Page {
    Rewrite { content, target: None }.apply(current, None).unwrap().page.into()
}

/// A write by someone who last read `base`.
pub fn write_from(base: &Page, content: &Content, current: &Page) -> Result<Rewritten, ProseError> {
    Rewrite { content, target: None }.apply(current, Some(&Basis::of(base.clone())))
}

pub fn by_id(id: &str) -> Option<Target<'_>> {
    Some(Target { from: Selector { id: Some(id), anchor: None }, until: None })
}

pub fn by_anchor(anchor: &str) -> Option<Target<'_>> {
    Some(Target { from: Selector { id: None, anchor: Some(anchor) }, until: None })
}

/// Sets the page in `draft`, and returns the update.
pub fn set(draft: &mut Draft, blocks: &[Block]) -> Option<Update> {
    let (_, edited) = draft.edit(|edit| edit.set_prose(PAGE, blocks));
    edited.map(|edited| Update::check(edited.update.into()).unwrap())
}

pub fn get(draft: &mut Draft) -> Page {
    draft.edit(|edit| edit.prose(PAGE)).0
}
