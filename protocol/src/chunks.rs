//! Joins the pieces into which DocuShark's editor cuts a large sync message.
//!
//! The editor never resends, so a piece that cannot be used is an error for the socket: dropping
//! it would stall every later edit in silence.

use std::collections::BTreeMap;

use bytes::{Buf, Bytes};

use crate::guard::Malformed;
use crate::websocket::too_large;
use crate::{MAX_MESSAGE_BYTES, Refusal};

const HEADER_BYTES: usize = 24;
const MAX_UNFINISHED: usize = 4;
const MAX_PIECES: u32 = 4096;

/// One piece.
#[derive(Debug)]
pub struct Chunk {
    /// Names the message that it belongs to.
    pub id: [u8; 16],
    index: u32,
    count: u32,
    data: Bytes,
}

impl Chunk {
    /// The size of a full piece's message, below which no limit on messages may be set.
    pub const MESSAGE_BYTES: usize = 1 + HEADER_BYTES + (256 << 10);

    pub(crate) fn decode(mut data: Bytes) -> Result<Self, Malformed> {
        if data.len() < HEADER_BYTES {
            return Err(Malformed("a chunk's header ends too early"));
        }
        let (id, index, count) = (data.get_u128().to_be_bytes(), data.get_u32(), data.get_u32());
        if index >= count || count > MAX_PIECES {
            return Err(Malformed("a chunk's count must be above its index, and at most 4,096"));
        }
        Ok(Self { id, index, count, data })
    }
}

/// One socket's unfinished messages.
#[derive(Default)]
pub struct Chunks {
    unfinished: Vec<Unfinished>,
    bytes: usize,
}

struct Unfinished {
    id: [u8; 16],
    count: u32,
    pieces: BTreeMap<u32, Bytes>,
}

impl Chunks {
    /// Takes a piece, and returns the whole message if that was its last.
    pub fn add(&mut self, chunk: Chunk) -> Result<Option<Bytes>, Refusal> {
        let known = self.unfinished.iter().position(|message| message.id == chunk.id);
        let at = known.unwrap_or(self.unfinished.len());
        if known.is_none() {
            if at == MAX_UNFINISHED {
                return Err(Malformed("more than 4 chunked messages are unfinished").into());
            }
            let pieces = BTreeMap::new();
            self.unfinished.push(Unfinished { id: chunk.id, count: chunk.count, pieces });
        }
        let message = &mut self.unfinished[at];
        if message.count != chunk.count {
            return Err(Malformed("the chunks of one message disagree on their count").into());
        }
        message.pieces.entry(chunk.index).or_insert_with(|| {
            self.bytes += chunk.data.len();
            chunk.data
        });
        if self.bytes > MAX_MESSAGE_BYTES {
            return Err(too_large(MAX_MESSAGE_BYTES));
        }
        if message.pieces.len() < message.count as usize {
            return Ok(None);
        }
        let whole = Vec::from_iter(self.unfinished.swap_remove(at).pieces.into_values()).concat();
        self.bytes -= whole.len();
        Ok(Some(whole.into()))
    }
}
