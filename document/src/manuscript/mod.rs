//! A document as a Markdown file can hold it: a title, tags, fields, and pages whose diagrams are Mermaid.

mod diagrams;

use std::collections::BTreeSet;

use remora_protocol::{Code, Refusal};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::fields::{self, Field};
use crate::pages::{PageEntry, Surface};
use crate::prose::{Block, Content, Format, Page, Rewrite, block_ids, merge};
use crate::{Edit, Fixes, ids, metadata};
use diagrams::Diagrams;

/// A whole document.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(description = "")]
pub struct Manuscript {
    /// Its name.
    pub title: String,
    /// Its tags.
    pub tags: Vec<String>,
    /// Its fields.
    pub fields: Vec<Field>,
    /// Its prose pages.
    pub pages: Vec<Section>,
}

/// One prose page.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Section {
    /// Its id.
    pub id: String,
    /// What its tab says.
    pub name: String,
    /// Its content.
    pub html: String,
}

impl Section {
    /// Its content.
    pub fn blocks(&self) -> Vec<Block> {
        Content::parse_any_size(&self.html, Some(Format::Html)).blocks
    }
}

impl Manuscript {
    /// The value of a field.
    pub fn field(&self, name: &str) -> Option<&str> {
        self.fields.iter().find(|it| it.name == name).map(|it| it.value.as_str())
    }

    fn page(&self, id: &str) -> Option<&Section> {
        self.pages.iter().find(|it| it.id == id)
    }
}

/// A change from one manuscript to another, on its way into a document.
pub struct Revision<'a> {
    /// The document as the writer knew it.
    pub base: &'a Manuscript,
    /// What they made of that, in Markdown.
    pub wanted: &'a Manuscript,
    /// Whether the document wins where both have changed one thing. Otherwise that is refused.
    pub yields: bool,
    /// The time.
    pub now: i64,
}

impl Edit<'_, '_> {
    /// The document as it is now.
    pub fn manuscript(&mut self) -> Result<Manuscript, Refusal> {
        let pages =
            Diagrams::read(self)?.1.into_iter().map(|(PageEntry { id, name, .. }, blocks)| {
                Section { id, name, html: Format::Html.write(&blocks) }
            });
        Ok(Manuscript {
            title: metadata::title(self.txn),
            tags: metadata::tags(self.txn),
            fields: fields::list(self.txn),
            pages: pages.collect(),
        })
    }
}

impl Revision<'_> {
    /// Merges it with what has been written since its base.
    pub fn apply(&self, edit: &mut Edit<'_, '_>) -> Result<Fixes, Refusal> {
        let (Self { base, wanted, now, .. }, mut fixes) = (self, Fixes::default());
        self.apply_properties(edit)?;
        for Section { id, name, .. } in &wanted.pages {
            if !ids::is_path_safe(id, 256) {
                return Err(Refusal::invalid(format!("{id:.256} cannot be a page's id.")));
            }
            match (base.page(id), Surface::Prose.find(edit.txn, Some(id))) {
                (None, Err(_)) => Surface::Prose.add(
                    edit,
                    id,
                    Some(name.as_str()).filter(|it| !it.is_empty()),
                    *now,
                ),
                (Some(old), Ok(entry)) if old.name != *name => {
                    Surface::Prose.update(edit, &PageEntry { name: name.clone(), ..entry }, *now)
                }
                (Some(old), Err(_)) if self.sent(edit, id)?.1 != old.blocks() => {
                    self.clash("a page that is deleted")?
                }
                _ => {}
            }
        }

        let (mut diagrams, pages) = Diagrams::read(edit)?;
        let mut merged = Vec::new();
        for (entry, live) in pages {
            let (old, sent) = self.sent(edit, &entry.id)?;
            let blocks = merge::merge(&old, &sent, &live).or_else(|_| {
                self.clash("the same words").map(|()| merge::overlay(&old, &live, &sent))
            })?;
            merged.push((block_ids::complete(&live, blocks), live, entry.id));
        }
        for (at, (blocks, live, id)) in merged.iter().enumerate() {
            let blocks =
                diagrams.write(edit, live, blocks, at + 1 == merged.len(), *now, &mut fixes);
            let blocks = block_ids::complete(&edit.prose(id), blocks);
            edit.set_prose(id, &blocks);
            if base.page(id).is_some()
                && wanted.page(id).is_none()
                && blocks.iter().all(|it| it.is_blank())
            {
                // The last page stays, blank.
                _ = Surface::Prose.delete(edit, id);
            }
        }
        diagrams.remove_unwritten(edit);
        Ok(fixes)
    }

    /// A page in the base, and as it is wanted, with all that Markdown cannot say put back.
    fn sent(&self, edit: &Edit<'_, '_>, id: &str) -> Result<(Page, Vec<Block>), Refusal> {
        let [old, new] =
            [self.base, self.wanted].map(|it| it.page(id).map_or("", |page| &page.html));
        let [old, new] = [old, new].map(|html| Content::parse_any_size(html, Some(Format::Html)));
        let (old, content) =
            (Page::from(old.blocks), edit.resolve(Content { format: Format::Markdown, ..new }));
        let sent = Rewrite { content: &content, target: None }.apply(&old, None)?.page;
        Ok((old, sent))
    }

    fn clash(&self, what: &str) -> Result<(), Refusal> {
        if self.yields {
            Ok(())
        } else {
            Err(Refusal::new(Code::MergeConflict, format!("Both sides have changed {what}.")))
        }
    }

    /// Whether the wanted value is to take the place of the live one.
    fn takes<T: PartialEq>(
        &self,
        [base, wanted, live]: [T; 3],
        what: &str,
    ) -> Result<bool, Refusal> {
        if wanted == base || wanted == live {
            Ok(false)
        } else if live == base {
            Ok(true)
        } else {
            self.clash(what).map(|()| false)
        }
    }

    fn apply_properties(&self, edit: &mut Edit<'_, '_>) -> Result<(), Refusal> {
        let Self { base, wanted, now, .. } = self;
        if self.takes([&base.title, &wanted.title, &metadata::title(edit.txn)], "the title")? {
            metadata::set_title(edit, &wanted.title, *now);
        }
        let (mut tags, mut seen) = (metadata::tags(edit.txn), BTreeSet::new());
        tags.retain(|tag| wanted.tags.contains(tag) || !base.tags.contains(tag));
        let added = wanted.tags.iter().filter(|tag| !base.tags.contains(tag));
        metadata::set_tags(
            edit,
            &Vec::from_iter(
                tags.iter().chain(added).map(String::as_str).filter(|tag| seen.insert(*tag)),
            ),
        );

        let [old, new] = [base, wanted].map(|it| {
            foldhash::HashMap::from_iter(it.fields.iter().map(|it| (&it.name, &it.value)))
        });
        for name in wanted.fields.iter().chain(&base.fields).map(|it| &it.name) {
            if self.takes(
                [
                    old.get(name).copied(),
                    new.get(name).copied(),
                    fields::get(edit.txn, name).as_ref(),
                ],
                "a field",
            )? {
                match new.get(name) {
                    Some(value) => _ = fields::set(edit, name, value),
                    None => fields::remove(edit, name),
                }
            }
        }
        Ok(())
    }
}
