//! How many sockets each workspace has in this process, and how many of them can write.

use std::sync::Arc;

use dashmap::DashMap;
use parking_lot::Mutex;
use remora_protocol::{Code, Refusal};

use crate::{Authority, Caller};

#[derive(Default)]
pub struct Counts {
    sockets: u64,
    editors: u64,
}

pub type Slots = DashMap<Arc<str>, Arc<Mutex<Counts>>>;

/// One socket's share of its workspace's limits, until it is dropped.
pub struct Slot {
    counts: Arc<Mutex<Counts>>,
    is_editor: bool,
}

impl Authority {
    /// How many editors the caller's workspace has in this process, and how many it may have.
    pub fn editors(&self, caller: &Caller) -> (u64, Option<u64>) {
        (
            self.slots.get(&caller.workspace).map_or(0, |counts| counts.lock().editors),
            caller.most_editors,
        )
    }

    /// A slot for a socket. One that shows a new token is not counted twice for the slot that it `has`.
    pub fn slot(&self, caller: &Caller, has: Option<&Slot>) -> Result<Slot, Refusal> {
        let shared = self.slots.entry(caller.workspace.clone()).or_default().clone();
        let has = has.filter(|slot| Arc::ptr_eq(&slot.counts, &shared));
        let (mut counts, is_editor) = (shared.lock(), caller.may_write());
        let is_full = |count: u64, most: Option<u64>| most.is_some_and(|most| count >= most);
        if has.is_none() && is_full(counts.sockets, self.settings.most_sockets) {
            let message =
                "The workspace has as many connections as it may; close one, or try again later.";
            return Err(Refusal::new(Code::WorkspaceConnectionLimit, message));
        }
        if is_editor
            && !has.is_some_and(|slot| slot.is_editor)
            && is_full(counts.editors, caller.most_editors)
        {
            let message =
                "The workspace has as many editors as it may; close one, or try again later.";
            return Err(Refusal::new(Code::EditorLimit, message));
        }
        counts.sockets += 1;
        counts.editors += u64::from(is_editor);
        Ok(Slot { counts: shared.clone(), is_editor })
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        let mut counts = self.counts.lock();
        counts.sockets -= 1;
        counts.editors -= u64::from(self.is_editor);
    }
}
