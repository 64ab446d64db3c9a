//! The lists of prose and canvas pages: which exist, what they are called, and their order.
//!
//! A page exists when it has an entry. Deleting one in an editor leaves its content behind, which
//! is ignored.

use remora_protocol::{Code, Coded};
use serde_json::json;
use yrs::{Map, ReadTxn};

use crate::Edit;
use crate::ordered::Ordered;

/// The page that DocuShark's editor makes up, without an entry, for a document that has no prose.
const IMPLIED_PROSE_PAGE: &str = "rt-page-1";

/// The two kinds of page.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Surface {
    /// Shapes and connectors.
    Canvas,
    /// Text.
    Prose,
}

/// A page's entry.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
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
}

impl Coded for PageError {
    fn code(&self) -> Code {
        match self {
            Self::NotFound(..) => Code::PageNotFound,
            Self::Unnamed(..) => Code::InvalidArguments,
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
        let mut pages = self.pages(edit.txn);
        let name = name.map_or_else(|| self.next_name(&pages), str::to_owned);
        let listed = self.list().read(edit.txn).len();
        pages.push(PageEntry { id: id.to_owned(), name, order: pages.len() });
        // An implied page would vanish beside a listed one, so it is listed too.
        for PageEntry { id, name, order } in &pages[listed..] {
            let mut entry = json!({ "id": id, "name": name, "createdAt": now, "modifiedAt": now });
            if self == Self::Prose {
                entry["order"] = json!(order);
            }
            self.list().put(edit, id, entry);
        }
    }

    pub(crate) fn lists_in(self, root: &str) -> bool {
        root == self.list().entries
            || (self == Self::Prose && prose_page_id(root) == Some(IMPLIED_PROSE_PAGE))
    }

    fn list(self) -> Ordered {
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

/// How many shapes a canvas page has, members of groups included.
pub fn shape_count(txn: &impl ReadTxn, page_id: &str) -> u32 {
    txn.get_map(format!("shapes:{page_id}")).map_or(0, |shapes| shapes.len(txn))
}
