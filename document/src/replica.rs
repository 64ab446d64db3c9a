//! One copy of a document's Y.Doc, and the only way that updates get into one.

use std::mem::ManuallyDrop;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use remora_protocol::guard::Update;
use remora_protocol::{Code, Coded};
use yrs::branch::BranchPtr;
use yrs::updates::decoder::Decode;
use yrs::updates::encoder::Encode;
use yrs::{
    BranchID, Doc, OffsetKind, Options, ReadTxn, StateVector, Transact, Transaction,
    TransactionMut, WriteTxn,
};

use crate::removals::Removals;
use crate::{metadata, pages};

/// How much a replica holds of updates that arrived before those they build on.
const MAX_WAITING_BYTES: usize = 1 << 20;

/// yrs deletes nested types by recursion, with up to this much stack for each level.
const STACK_PER_LEVEL: usize = 1 << 10;

/// A Y.Doc with UTF-16 offsets and a random client id.
pub struct Replica {
    doc: Doc,
    /// How many shared types it has been given, and so the deepest that it can nest.
    shared_types: usize,
    /// The encoded updates that wait for others.
    waiting: Vec<u8>,
}

/// What an update did.
#[derive(Debug, Default)]
pub struct Applied {
    /// Whether it held anything that the replica did not.
    pub is_news: bool,
    /// The root types that it changed.
    pub roots: Vec<Arc<str>>,
}

/// An update was not applied in full. The replica must not be used again.
#[derive(Debug, thiserror::Error)]
pub enum ApplyError {
    /// yrs refused it.
    #[error("The update cannot be applied: {0}.")]
    Invalid(String),
    /// Too much of it builds on updates that never came.
    #[error("More than 1 MiB of updates build on others that have not arrived.")]
    TooMuchWaiting,
}

impl Coded for ApplyError {
    fn code(&self) -> Code {
        match self {
            Self::Invalid(_) => Code::Malformed,
            Self::TooMuchWaiting => Code::MessageTooLarge,
        }
    }
}

impl Default for Replica {
    fn default() -> Self {
        let doc = Doc::with_options(Options {
            offset_kind: OffsetKind::Utf16,
            // Tidying would be a change that no log entry holds.
            cleanup_formatting: false,
            ..Options::default()
        });
        Self { doc, shared_types: 0, waiting: Vec::new() }
    }
}

impl Replica {
    /// Applies someone else's update.
    pub fn apply(&mut self, update: &Update) -> Result<Applied, ApplyError> {
        let mut roots = Vec::new();
        let is_news = self.apply_watching(update, |changed| {
            for branch in changed {
                if let BranchID::Root(name) = branch.id()
                    && !roots.contains(&name)
                {
                    roots.push(name);
                }
            }
        })?;
        Ok(Applied { is_news, roots })
    }

    /// Applies an update, and shows `watch` each type that changed, followed by its ancestors up
    /// to a root. Returns whether the update was news.
    pub(crate) fn apply_watching(
        &mut self,
        update: &Update,
        watch: impl FnOnce(&[BranchPtr]),
    ) -> Result<bool, ApplyError> {
        self.shared_types += update.shared_types();
        let apply = |txn: &mut TransactionMut<'_>| {
            let decoded = decode(update)?;
            // yrs reports no change to a root until it has been told its type.
            for root in update.roots() {
                if pages::prose_page_id(root).is_some() {
                    txn.get_or_insert_xml_fragment(root);
                } else if metadata::is_summarised(root) {
                    txn.get_or_insert_map(root);
                }
            }
            txn.apply_update(decoded).map_err(|error| ApplyError::Invalid(error.to_string()))?;
            txn.commit();
            watch(txn.changed_parent_types());
            Ok((txn.has_changes(), encode_waiting(txn)))
        };
        let (changed, waiting) = catch_unwind(AssertUnwindSafe(|| self.change(apply)))
            .unwrap_or_else(|_| Err(ApplyError::Invalid("it contradicts the document".into())))?;
        if waiting.len() > MAX_WAITING_BYTES.max(self.waiting.len()) {
            return Err(ApplyError::TooMuchWaiting);
        }
        let is_news = changed || waiting != self.waiting;
        self.waiting = waiting;
        Ok(is_news)
    }

    /// Whether applying `update` would change nothing. Leaves the replica alone.
    pub fn has(&self, update: &Update) -> bool {
        let Ok(update) = decode(update) else { return false };
        let txn = self.read();
        let known = txn.state_vector();
        let has_insertions = update
            .insertions(true)
            .iter()
            .all(|(client, ranges)| ranges.iter().all(|range| range.end <= known.get(client)));
        let deletions = update.delete_set();
        has_insertions
            && (deletions.is_empty() || deletions.diff(&txn.snapshot().delete_set).is_empty())
    }

    /// What this replica has.
    pub fn state_vector(&self) -> StateVector {
        self.read().state_vector()
    }

    /// Everything that a replica at `known` lacks, waiting updates included.
    pub fn encode_since(&self, known: &StateVector) -> Vec<u8> {
        self.read().encode_state_as_update_v1(known)
    }

    /// A transaction to read with.
    pub fn read(&self) -> Transaction<'_> {
        self.doc.transact()
    }

    /// Runs `change` in one transaction, on a stack that no nesting in the document can overflow.
    pub fn change<T>(&mut self, change: impl FnOnce(&mut TransactionMut<'_>) -> T) -> T {
        let needed = (self.shared_types + 1024) * STACK_PER_LEVEL;
        stacker::maybe_grow(needed, needed, || {
            // Dropping commits. After a panic that could panic again, which aborts the process.
            let mut txn = ManuallyDrop::new(self.doc.transact_mut());
            let result = change(&mut txn);
            drop(ManuallyDrop::into_inner(txn));
            result
        })
    }
}

impl Drop for Replica {
    /// A subdocument holds on to its parent until it is deleted, so neither would ever be freed.
    fn drop(&mut self) {
        let mut subdocuments = Removals::default();
        // A panic leaves the lock taken.
        for txn in self.doc.try_transact().iter().filter(|_| !std::thread::panicking()) {
            txn.subdocs().filter_map(Doc::branch_id).for_each(|it| subdocuments.add(&it));
        }
        if !subdocuments.is_empty() {
            self.change(|txn| subdocuments.apply(txn));
        }
    }
}

fn decode(update: &Update) -> Result<yrs::Update, ApplyError> {
    yrs::Update::decode_v1(update.bytes()).map_err(|error| ApplyError::Invalid(error.to_string()))
}

fn encode_waiting(txn: &impl ReadTxn) -> Vec<u8> {
    let store = txn.store();
    let mut bytes =
        store.pending_update().map(|pending| pending.update.encode_v1()).unwrap_or_default();
    bytes.extend(store.pending_ds().map(Encode::encode_v1).unwrap_or_default());
    bytes
}
