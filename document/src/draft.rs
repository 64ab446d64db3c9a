//! The replica that tools work on, with its prose kept as trees.
//!
//! yrs cannot roll back. When an edit fails after it has changed something, the whole draft is
//! thrown away, and with it the client id that the change was made under.

use std::borrow::Cow;
use std::sync::Arc;

use remora_protocol::guard::Update;
use serde::Serialize;
use yrs::{BranchID, TransactionMut};

use crate::footprint::MapFootprints;
use crate::prose::ydoc::{Carets, PageCache};
use crate::prose::{Block, Page, changed_runs, equal_ends};
use crate::references::Formatter;
use crate::{ApplyError, Replica};

/// A replica, and what has been read from it.
#[derive(Default)]
pub struct Draft {
    replica: Replica,
    caches: Caches,
}

/// What has been worked out from a replica, and still holds.
#[derive(Default)]
pub(crate) struct Caches {
    pages: PageCache,
    pub maps: MapFootprints,
    pub formatter: Formatter,
    /// By the name of their root.
    pub canvases: foldhash::HashMap<String, remora_diagram::Shapes>,
}

/// One tool call's view of a draft.
pub struct Edit<'a, 'doc> {
    /// For everything but prose.
    pub txn: &'a mut TransactionMut<'doc>,
    pub(crate) caches: &'a mut Caches,
    carets: Carets,
    changes: Vec<Change>,
}

/// What an edit did, if anything.
pub struct Edited {
    /// The Yjs update.
    pub update: Vec<u8>,
    /// The same in terms of content, which Yjs forgets once it is deleted.
    pub changes: Vec<Change>,
}

/// A piece of content before and after an edit. Stored in the log as JSON.
#[derive(Debug, Serialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum Change {
    /// A run of top-level blocks.
    Prose {
        /// The page's id.
        page: String,
        /// Where the run starts once the earlier runs have been changed.
        index: usize,
        /// The blocks that were there.
        before: Vec<Block>,
        /// The blocks that are there now.
        after: Vec<Block>,
    },
    /// An entry of a root map. Null stands for no entry.
    Entry {
        /// The map's name.
        root: String,
        /// The entry's key.
        key: String,
        /// The value that was there.
        before: serde_json::Value,
        /// The value that is there now.
        after: serde_json::Value,
    },
    /// The ids in a root array.
    Order {
        /// The array's name.
        root: String,
        /// The order that they had.
        before: Vec<String>,
        /// The order that they have now.
        after: Vec<String>,
    },
}

impl Change {
    /// The ids of the blocks or shapes that it has added or changed.
    pub fn ids(&self) -> Vec<&str> {
        match self {
            Self::Prose { before, after, .. } => {
                let (mut old, mut ids) = (foldhash::HashSet::default(), Vec::new());
                before
                    .iter()
                    .for_each(|block| block.visit(&mut |node| _ = old.insert(node.hash())));
                after.iter().for_each(|block| {
                    block.visit(&mut |node| {
                        ids.extend(node.id().filter(|_| !old.contains(&node.hash())))
                    })
                });
                ids
            }
            Self::Entry { root, key, after, .. }
                if root.starts_with("shapes:") && !after.is_null() =>
            {
                vec![key]
            }
            _ => Vec::new(),
        }
    }
}

impl Draft {
    /// Everything in it, as one update.
    pub fn state(&self) -> Vec<u8> {
        self.replica.encode_since(&Default::default())
    }

    /// Catches up with an update that the live replica has.
    pub fn apply(&mut self, update: &Update) -> Result<(), ApplyError> {
        let applied = self.replica.apply_watching(update, |changed| {
            self.caches.pages.invalidate(changed);
            for branch in changed {
                if let BranchID::Root(root) = branch.id() {
                    self.caches.maps.forget(&root);
                    self.caches.canvases.remove(&*root);
                }
            }
        });
        applied.map(drop)
    }

    /// Runs `work` in one transaction.
    pub fn edit<T>(&mut self, work: impl FnOnce(&mut Edit<'_, '_>) -> T) -> (T, Option<Edited>) {
        self.replica.change(|txn| {
            let (carets, changes) = Default::default();
            let mut edit = Edit { txn, caches: &mut self.caches, carets, changes };
            let result = work(&mut edit);
            let Edit { txn, changes, .. } = edit;
            let edited =
                txn.has_changes().then(|| Edited { update: txn.encode_update_v1(), changes });
            (result, edited)
        })
    }
}

impl Edit<'_, '_> {
    /// Takes note of everyone's awareness state, so that blocks with a caret in them stay put.
    pub fn respect_carets(&mut self, states: Vec<Arc<str>>) {
        self.carets = states.into();
    }

    /// Whether it has changed anything so far.
    pub fn has_changes(&self) -> bool {
        self.txn.has_changes()
    }

    /// A prose page as it is now. Costs what changed since it was last read.
    pub fn prose(&mut self, page_id: &str) -> Page {
        self.caches.pages.read(self.txn, page_id)
    }

    /// Makes a prose page equal to `new`, with the smallest change that can be found.
    pub fn set_prose(&mut self, page_id: &str, new: &[Block]) -> Page {
        let old = self.prose(page_id);
        let (head, tail) = equal_ends(&old, new);
        let end = new.len() - tail;
        let new = match self.labelled_with(&new[head..end], Some((page_id, new))) {
            Cow::Owned(labelled) => &[&new[..head], &labelled, &new[end..]].concat(),
            Cow::Borrowed(_) => new,
        };
        self.changes.extend(changed_runs(&old, new).into_iter().map(|(before, after)| {
            Change::Prose {
                page: page_id.to_owned(),
                index: after.start,
                before: old[before].to_vec(),
                after: new[after].to_vec(),
            }
        }));
        self.caches.pages.write(self.txn, page_id, new, &self.carets);
        self.prose(page_id)
    }

    /// Sets an entry of a root map, or with null removes it. An equal value changes nothing.
    pub(crate) fn set_entry(&mut self, root: &str, key: &str, after: serde_json::Value) {
        use yrs::{Map, WriteTxn};

        let map = self.txn.get_or_insert_map(root);
        let before = map.get(self.txn, key).as_ref().map(crate::json::from_out).unwrap_or_default();
        // As it will be read back, where 1.0 is 1.
        let stored = crate::json::to_any(&after);
        let after = crate::json::from_any(&stored);
        if before == after {
            return;
        }
        if after.is_null() {
            map.remove(self.txn, key);
        } else {
            map.insert(self.txn, key, stored);
        }
        self.caches.maps.note_change(root, &before, &after);
        self.record(Change::Entry { root: root.into(), key: key.into(), before, after });
    }

    pub(crate) fn record(&mut self, change: Change) {
        self.changes.push(change);
    }
}
