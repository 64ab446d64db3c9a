//! Bytes on the wire, with no I/O.
//!
//! A socket's bytes become WebSocket messages in [`websocket`], and those become [`Incoming`]
//! values according to the socket's [`Dialect`]. Whatever is bound for yrs passes the [`guard`]
//! on the way. [`Outgoing`] is the opposite direction.

pub mod awareness;
mod chunks;
pub mod guard;
mod incoming;
mod outgoing;
mod refusal;
pub mod websocket;

pub use chunks::{Chunk, Chunks};
pub use incoming::{DocumentMessage, Incoming};
pub use outgoing::{AuthReply, Outgoing};
pub use refusal::{Code, Coded, Refusal};

/// The version that DocuShark's editor states in the `protocolVersion` query parameter.
pub const DOCUSHARK_VERSION: u32 = 4;

/// The largest message of either dialect, after its fragments or chunks are joined.
pub const MAX_MESSAGE_BYTES: usize = 64 << 20;

/// The two ways of framing Yjs traffic. Sync and awareness messages are the same in both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// `/ws`: the token and the document arrive as messages.
    DocuShark,
    /// `/ws/<docId>`: stock y-websocket, with both in the URL.
    YWebsocket,
}

/// The first byte of a message.
mod tag {
    pub const SYNC: u8 = 0;
    pub const AWARENESS: u8 = 1;
    pub const AUTH: u8 = 2;
    pub const QUERY_AWARENESS: u8 = 3;
    pub const DOC_EVENT: u8 = 7;
    pub const ERROR: u8 = 8;
    pub const AUTH_RESPONSE: u8 = 9;
    pub const JOIN: u8 = 10;
    pub const CHUNK: u8 = 14;
    pub const CHUNK_ACK: u8 = 15;
    pub const HEARTBEAT: u8 = 16;
    pub const STORED: u8 = 100;
}

/// The second byte of a sync message.
mod sync_tag {
    pub const STEP_1: u8 = 0;
    pub const STEP_2: u8 = 1;
    pub const UPDATE: u8 = 2;
}
