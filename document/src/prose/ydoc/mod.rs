//! Prose in the Y.Doc, in y-prosemirror's mapping, and the cache that keeps reading it cheap.

mod carets;
mod flat;
mod read;
mod text;
mod write;

use foldhash::{HashMap, HashSet};
use yrs::branch::BranchPtr;
use yrs::{BranchID, ReadTxn, TransactionMut, WriteTxn, XmlOut};

use super::{Block, Page};
use crate::pages::{prose_page_id, prose_root};
pub use carets::Carets;
pub use flat::FlatText;
use read::Child;

/// The pages that have been read, and which of their top-level blocks have changed since.
#[derive(Default)]
pub struct PageCache(HashMap<String, Cached>);

#[derive(Default)]
struct Cached {
    page: Page,
    /// Where each of the page's blocks is in the Y.Doc.
    children: Vec<Child>,
    stale: Stale,
}

#[derive(Default)]
struct Stale {
    /// Whether blocks were added or removed.
    list: bool,
    blocks: HashSet<BranchID>,
}

impl PageCache {
    /// Takes note of changed types, each followed by its ancestors up to a root.
    pub fn invalidate(&mut self, changed: &[BranchPtr]) {
        let mut below = None;
        for branch in changed {
            let id = branch.id();
            let BranchID::Root(root) = &id else {
                below = Some(id);
                continue;
            };
            match (prose_page_id(root).and_then(|page| self.0.get_mut(page)), below.take()) {
                (Some(cached), Some(block)) => _ = cached.stale.blocks.insert(block),
                (Some(cached), None) => cached.stale.list = true,
                (None, _) => {}
            }
        }
    }

    pub fn read(&mut self, txn: &impl ReadTxn, page_id: &str) -> Page {
        self.refreshed(txn, page_id).page.clone()
    }

    pub fn write(
        &mut self,
        txn: &mut TransactionMut<'_>,
        page_id: &str,
        new: &[Block],
        carets: &Carets,
    ) {
        let root = txn.get_or_insert_xml_fragment(prose_root(page_id));
        let cached = self.refreshed(txn, page_id);
        cached.stale = write::children(
            txn,
            XmlOut::Fragment(root).as_ptr(),
            &cached.children,
            [&cached.page, new],
            carets,
        );
    }

    fn refreshed(&mut self, txn: &impl ReadTxn, page_id: &str) -> &mut Cached {
        let unread =
            || Cached { stale: Stale { list: true, ..Stale::default() }, ..Cached::default() };
        let cached = self.0.entry(page_id.to_owned()).or_insert_with(unread);
        let stale = std::mem::take(&mut cached.stale);
        let known = cached.children.iter().zip(cached.page.iter());
        if stale.list {
            let root = txn.get_xml_fragment(prose_root(page_id));
            let children = root
                .map(|root| read::children(txn, XmlOut::Fragment(root).as_ptr()))
                .unwrap_or_default();
            let known: HashMap<_, _> = known
                .filter(|(child, _)| !stale.blocks.contains(&child.id))
                .map(|(child, block)| (&child.id, block))
                .collect();
            let block = |child: &Child| match known.get(&child.id) {
                Some(&block) => block.clone(),
                None => read::block(txn, child),
            };
            cached.page = Vec::from_iter(children.iter().map(block)).into();
            cached.children = children;
        } else if !stale.blocks.is_empty() {
            let block = |(child, block): (&Child, &Block)| match stale.blocks.contains(&child.id) {
                true => read::block(txn, child),
                false => block.clone(),
            };
            cached.page = Vec::from_iter(known.map(block)).into();
        }
        cached
    }
}
