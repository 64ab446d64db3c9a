//! Deleting nested types by their ids, which yrs offers only through an update.

use yrs::updates::decoder::Decode;
use yrs::updates::encoder::Encode;
use yrs::{BranchID, IdSet, TransactionMut, Update};

#[derive(Default)]
pub struct Removals(IdSet);

impl Removals {
    pub fn add(&mut self, nested: &BranchID) {
        if let BranchID::Nested(id) = nested {
            self.0.insert(*id, 1);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn apply(&self, txn: &mut TransactionMut<'_>) {
        let no_blocks = [0];
        Update::decode_v1(&[&no_blocks, &self.0.encode_v1()[..]].concat())
            .ok()
            .and_then(|update| txn.apply_update(update).ok())
            .expect("a set of deletions is a valid update");
    }
}
