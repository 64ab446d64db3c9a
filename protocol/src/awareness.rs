//! Awareness updates: who is in a document, and where their cursor is.

use std::sync::Arc;

use yrs::encoding::write::Write;

use crate::guard::{Malformed, Walk};

/// The largest state that one client may announce.
pub const MAX_STATE_BYTES: usize = 64 << 10;

/// What one Yjs client says about itself.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Announcement {
    /// The Yjs client id.
    pub client: u64,
    /// Rises with each change. Receivers ignore what is not newer.
    pub clock: u64,
    /// JSON text, or `None` when the client has left.
    pub state: Option<Arc<str>>,
}

pub(crate) fn decode(bytes: &[u8]) -> Result<Vec<Announcement>, Malformed> {
    let mut walk = Walk::new(bytes);
    let mut announcements = Vec::new();
    for _ in 0..walk.count()? {
        let (client, clock, json) = (walk.client()?, walk.number(u32::MAX.into())?, walk.json()?);
        if json.len() > MAX_STATE_BYTES {
            return Err(Malformed("an awareness state is over 65,536 bytes"));
        }
        let state = (json.trim() != "null").then(|| json.into());
        announcements.push(Announcement { client, clock, state });
    }
    walk.end()?;
    Ok(announcements)
}

pub(crate) fn encode(announcements: &[Announcement]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(256);
    bytes.write_var(announcements.len());
    for announcement in announcements {
        bytes.write_var(announcement.client);
        bytes.write_var(announcement.clock);
        bytes.write_string(announcement.state.as_deref().unwrap_or("null"));
    }
    bytes
}
