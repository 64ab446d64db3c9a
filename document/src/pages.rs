//! The lists of prose and canvas pages: which exist, what they are called, and their order.
//!
//! A page exists when it has an entry. Deleting one in an editor leaves its content behind, which
//! is ignored.

use remora_protocol::{Code, Coded, Refusal};
use serde_json::{Value, json};
use yrs::ReadTxn;

use crate::Edit;
use crate::canvas::Canvas;
use crate::ordered::Ordered;

/// The page that DocuShark's editor makes up, without an entry, for a document that has no prose.
const IMPLIED_PROSE_PAGE: &str = "rt-page-1";

/// The two kinds of page.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Surface {
    /// Shapes and connectors.
    Canvas,
    /// Text.
    Prose,
}

/// A page's entry.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, schemars::JsonSchema)]
pub struct PageEntry {
    /// Opaque.
    pub id: String,
    /// What its tab says.
    pub name: String,
    /// Its place among the pages of its kind, from 0.
    pub order: usize,
}

/// Why a page cannot be had.
#[derive(Debug, thiserror::Error)]
pub enum PageError {
    /// No entry has that id.
    #[error("The {0} page {1:?} was not found; call get_document for the current page ids.")]
    NotFound(Surface, String),
    /// No id was given, and there is not exactly one page.
    #[error("pageId is needed, because the document has {1} {0} pages; get_document lists them.")]
    Unnamed(Surface, usize),
    /// A document always has a page of each kind.
    #[error("This is the last {0} page; add another with add_{0}_page, then delete this one.")]
    Last(Surface),
}

impl Coded for PageError {
    fn code(&self) -> Code {
        match self {
            Self::NotFound(..) => Code::PageNotFound,
            Self::Unnamed(..) => Code::InvalidArguments,
            Self::Last(_) => Code::LastPage,
        }
    }
}

impl Surface {
    /// The pages of this kind, in tab order.
    pub fn pages(self, txn: &impl ReadTxn) -> Vec<PageEntry> {
        let mut entries = self.list().read(txn);
        if entries.is_empty()
            && self == Self::Prose
            && txn.get_xml_fragment(prose_root(IMPLIED_PROSE_PAGE)).is_some()
        {
            entries.push((IMPLIED_PROSE_PAGE.into(), json!({})));
        }
        let pages = entries.into_iter().enumerate().map(|(order, (id, entry))| {
            let name = entry["name"].as_str().unwrap_or(self.default_name()).to_owned();
            PageEntry { id, name, order }
        });
        pages.collect()
    }

    /// The page with this id, or with none the only page.
    pub fn find(self, txn: &impl ReadTxn, id: Option<&str>) -> Result<PageEntry, PageError> {
        let pages = self.pages(txn);
        let Some(id) = id else {
            let only = <[_; 1]>::try_from(pages).map(|[page]| page);
            return only.map_err(|pages| PageError::Unnamed(self, pages.len()));
        };
        let page = pages.into_iter().find(|page| page.id == id);
        page.ok_or_else(|| PageError::NotFound(self, id.to_owned()))
    }

    /// Appends a blank page. Without a name it is `Prose`, `Prose p.2`, and so on.
    pub fn add(self, edit: &mut Edit<'_, '_>, id: &str, name: Option<&str>, now: i64) {
        let pages = self.pages(edit.txn);
        let name = name.map_or_else(|| self.next_name(&pages), str::to_owned);
        // An implied page would vanish beside a listed one, so it is listed too.
        if let [only] = &pages[..] {
            self.update(edit, only, now);
        }
        self.update(edit, &PageEntry { id: id.to_owned(), name, order: pages.len() }, now);
    }

    /// Writes a page's name and place into its entry, and keeps the entry's other keys.
    pub fn update(
        self,
        edit: &mut Edit<'_, '_>,
        PageEntry { id, name, order }: &PageEntry,
        now: i64,
    ) {
        let old = self.list().get(edit.txn, id).filter(Value::is_object);
        let mut entry = old.unwrap_or_else(|| json!({ "id": id, "createdAt": now }));
        if entry["name"] != **name {
            (entry["name"], entry["modifiedAt"]) = (json!(name), json!(now));
        }
        if self == Self::Prose {
            entry["order"] = json!(order);
        }
        self.list().put(edit, id, entry);
    }

    /// Puts the pages in another order.
    pub fn reorder(
        self,
        edit: &mut Edit<'_, '_>,
        order: &[String],
        now: i64,
    ) -> Result<(), Refusal> {
        let current = Vec::from_iter(self.pages(edit.txn).into_iter().map(|page| page.id));
        self.list().reorder(edit, &current, order)?;
        self.pages(edit.txn).iter().for_each(|page| self.update(edit, page, now));
        Ok(())
    }

    /// Deletes a page and all that is on it.
    pub fn delete(self, edit: &mut Edit<'_, '_>, id: &str) -> Result<(), PageError> {
        self.find(edit.txn, Some(id))?;
        if self.pages(edit.txn).len() == 1 {
            return Err(PageError::Last(self));
        }
        self.clear(edit, id);
        self.list().remove(edit, id);
        Ok(())
    }

    /// Yjs never forgets a root type, so emptying it is all that can be done.
    pub(crate) fn clear(self, edit: &mut Edit<'_, '_>, id: &str) {
        match self {
            Self::Prose => _ = edit.set_prose(id, &[]),
            Self::Canvas => Canvas::of(id).clear(edit),
        }
    }

    pub(crate) fn lists_in(self, root: &str) -> bool {
        root == self.list().entries
            || (self == Self::Prose && prose_page_id(root) == Some(IMPLIED_PROSE_PAGE))
    }

    pub(crate) fn list(self) -> Ordered<'static> {
        match self {
            Self::Canvas => Ordered { entries: "canvasPages", order: "canvasPageOrder" },
            Self::Prose => Ordered { entries: "prosePages", order: "prosePageOrder" },
        }
    }

    fn default_name(self) -> &'static str {
        match self {
            Self::Canvas => "Canvas",
            Self::Prose => "Prose",
        }
    }

    fn next_name(self, pages: &[PageEntry]) -> String {
        let stem = self.default_name();
        let number = |page: &PageEntry| match page.name.strip_prefix(stem)? {
            "" => Some(1),
            rest => rest.strip_prefix(" p.")?.parse::<u32>().ok().map(u64::from),
        };
        match pages.iter().filter_map(number).max() {
            Some(highest) => format!("{stem} p.{}", highest + 1),
            None => stem.to_owned(),
        }
    }
}

/// The name of the root that holds a prose page's content.
pub fn prose_root(page_id: &str) -> String {
    format!("prose:{page_id}")
}

/// The page whose content a root holds, if it is a prose root.
pub fn prose_page_id(root: &str) -> Option<&str> {
    root.strip_prefix("prose:")
}
