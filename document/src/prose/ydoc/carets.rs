//! Where people are typing, as their editors announce it.

use std::cell::OnceCell;
use std::sync::Arc;

use foldhash::HashSet;
use serde::Deserialize;
use yrs::{BranchID, ReadTxn, StickyIndex, Xml, XmlOut};

/// The awareness states of everyone in a document. They are read only if a write moves blocks.
#[derive(Default)]
pub struct Carets {
    states: Vec<Arc<str>>,
    occupied: OnceCell<HashSet<BranchID>>,
}

/// y-prosemirror's part of a state.
#[derive(Deserialize)]
struct State {
    cursor: Cursor,
}

#[derive(Deserialize)]
struct Cursor {
    head: StickyIndex,
}

impl From<Vec<Arc<str>>> for Carets {
    fn from(states: Vec<Arc<str>>) -> Self {
        Self { states, occupied: OnceCell::new() }
    }
}

impl Carets {
    /// Every element and text that has a caret somewhere inside it.
    pub(super) fn occupied(&self, txn: &impl ReadTxn) -> &HashSet<BranchID> {
        let holder = |state: &Arc<str>| {
            let State { cursor } = serde_json::from_str(state).ok()?;
            XmlOut::try_from(cursor.head.get_offset(txn)?.branch).ok()
        };
        let parent = |xml: &XmlOut| match xml {
            XmlOut::Element(element) => element.parent(),
            XmlOut::Text(text) => text.parent(),
            XmlOut::Fragment(_) => None,
        };
        self.occupied.get_or_init(|| {
            let holders =
                self.states.iter().flat_map(|it| std::iter::successors(holder(it), parent));
            holders.map(|xml| xml.id()).collect()
        })
    }
}
