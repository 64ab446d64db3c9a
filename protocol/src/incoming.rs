//! Messages from an editor, decoded and checked.

use bytes::Bytes;
use serde::Deserialize;
use yrs::StateVector;

use crate::awareness::{self, Announcement};
use crate::guard::{self, Malformed, Update, Walk};
use crate::{Chunk, Dialect, sync_tag, tag};

/// One binary WebSocket message.
#[derive(Debug)]
pub enum Incoming {
    /// For the document that the socket has joined.
    Document(DocumentMessage),
    /// A token, at first or as a renewal.
    Auth(String),
    /// The id of the document to join.
    Join(String),
    /// A piece of a large sync message.
    Chunk(Chunk),
    /// To be echoed.
    Heartbeat,
    /// A type that the dialect does not have.
    Ignored,
}

/// What both dialects can say to a document.
#[derive(Debug)]
pub enum DocumentMessage {
    /// Sync step 1: send me what I lack.
    Sync(StateVector),
    /// Sync step 2, or a live edit.
    Update(Update),
    /// Presence.
    Awareness(Vec<Announcement>),
    /// Send me everyone's presence.
    QueryAwareness,
    /// Repeat this number once all that I have sent is stored.
    Confirm(u64),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Join {
    doc_id: String,
}

impl Incoming {
    /// Decodes a whole message.
    pub fn decode(dialect: Dialect, message: &Bytes) -> Result<Self, Malformed> {
        let Some((&tag, payload)) = message.split_first() else { return Ok(Self::Ignored) };
        Ok(match (dialect, tag) {
            (_, tag::SYNC) => Self::Document(sync(message, payload)?),
            (_, tag::AWARENESS) => {
                let announcements = awareness::decode(Walk::new(payload).buffer()?)?;
                Self::Document(DocumentMessage::Awareness(announcements))
            }
            (Dialect::YWebsocket, tag::QUERY_AWARENESS) => {
                Self::Document(DocumentMessage::QueryAwareness)
            }
            (Dialect::YWebsocket, tag::STORED) => Self::Document(DocumentMessage::Confirm(
                Walk::new(payload).number(u32::MAX.into())?,
            )),
            (Dialect::DocuShark, tag::AUTH) => Self::Auth(
                serde_json::from_slice(payload)
                    .map_err(|_| Malformed("AUTH must hold the token as a JSON string"))?,
            ),
            (Dialect::DocuShark, tag::JOIN) => Self::Join(
                serde_json::from_slice::<Join>(payload)
                    .map_err(|_| Malformed("JOIN_DOC must hold a JSON object with a docId"))?
                    .doc_id,
            ),
            (Dialect::DocuShark, tag::CHUNK) => Self::Chunk(Chunk::decode(message.slice(1..))?),
            (Dialect::DocuShark, tag::HEARTBEAT) => Self::Heartbeat,
            _ => Self::Ignored,
        })
    }
}

fn sync(message: &Bytes, payload: &[u8]) -> Result<DocumentMessage, Malformed> {
    let mut walk = Walk::new(payload);
    let (step, body) = (walk.byte()?, walk.buffer()?);
    walk.end()?;
    match step {
        sync_tag::STEP_1 => guard::state_vector(body).map(DocumentMessage::Sync),
        sync_tag::STEP_2 | sync_tag::UPDATE => {
            Update::check(message.slice_ref(body)).map(DocumentMessage::Update)
        }
        _ => Err(Malformed("it names an unknown sync step")),
    }
}
