//! The replica that tools work on, with its prose kept as trees.
//!
//! yrs cannot roll back. When an edit fails after it has changed something, the whole draft is
//! thrown away, and with it the client id that the change was made under.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use remora_protocol::guard::Update;
use yrs::{BranchID, TransactionMut};

use crate::footprint::MapFootprints;
use crate::history::Proposal;
use crate::prose::ydoc::{Carets, PageCache};
use crate::prose::{Block, Node, Page, changed_runs, equal_ends};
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
    traces: Traces,
    /// While prose is only proposed, the pages as they would be.
    proposed: Option<BTreeMap<String, Page>>,
}

/// What an edit did, if anything.
pub struct Edited {
    /// The Yjs update.
    pub update: Vec<u8>,
    /// The same in terms of content.
    pub traces: Traces,
}

/// Where an edit has been.
#[derive(Default)]
pub struct Traces {
    /// The ids of the prose pages that it changed.
    pub pages: Vec<String>,
    /// The ids of the blocks and shapes that it added or changed.
    pub ids: Vec<String>,
}

impl Traces {
    fn note(&mut self, page_id: &str, old: &[Block], new: &[Block]) {
        let runs = changed_runs(old, new);
        self.pages.extend((!runs.is_empty()).then(|| page_id.to_owned()));
        for (before, after) in runs {
            let mut known = foldhash::HashSet::default();
            old[before]
                .iter()
                .for_each(|block| block.visit(&mut |node| _ = known.insert(node.hash())));
            let mut note = |node: &Node| {
                self.ids.extend(node.id().filter(|_| !known.contains(&node.hash())).map(Into::into))
            };
            new[after].iter().for_each(|block| block.visit(&mut note));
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
            let (carets, traces, proposed) = Default::default();
            let mut edit = Edit { txn, caches: &mut self.caches, carets, traces, proposed };
            let result = work(&mut edit);
            let Edit { txn, traces, .. } = edit;
            let edited =
                txn.has_changes().then(|| Edited { update: txn.encode_update_v1(), traces });
            (result, edited)
        })
    }
}

impl Edit<'_, '_> {
    /// Takes note of everyone's awareness state, so that blocks with a caret in them stay put.
    pub fn respect_carets(&mut self, states: Vec<Arc<str>>) {
        self.carets = states.into();
    }

    /// The whole document as one update.
    pub fn state(&self) -> Vec<u8> {
        yrs::ReadTxn::encode_state_as_update_v1(self.txn, &Default::default())
    }

    /// Whether it has changed anything so far.
    pub fn has_changes(&self) -> bool {
        self.txn.has_changes()
    }

    /// A prose page as it is now. Costs what changed since it was last read.
    pub fn prose(&mut self, page_id: &str) -> Page {
        let proposed = self.proposed.as_ref().and_then(|pages| pages.get(page_id)).cloned();
        proposed.unwrap_or_else(|| self.caches.pages.read(self.txn, page_id))
    }

    /// From here on, prose that is set is only proposed.
    pub fn begin_proposal(&mut self) {
        self.proposed = Some(BTreeMap::new());
    }

    /// What has been proposed since. Pages are again as they were.
    pub fn end_proposal(&mut self) -> Proposal {
        let proposed = self.proposed.take().unwrap_or_default();
        let current = Vec::from_iter(proposed.keys().map(|id| self.prose(id)));
        Proposal::of(
            proposed.iter().zip(&current).map(|((id, new), old)| (id.clone(), [&**old, new])),
        )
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
        if let Some(proposed) = &mut self.proposed {
            proposed.insert(page_id.to_owned(), new.to_vec().into());
        } else {
            self.traces.note(page_id, &old, new);
            self.caches.pages.write(self.txn, page_id, new, &self.carets);
        }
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
        self.traces
            .ids
            .extend((root.starts_with("shapes:") && !after.is_null()).then(|| key.to_owned()));
    }
}
