//! Messages to an editor, encoded as whole WebSocket frames so that they can be shared and joined.

use actix_http::ws::{OpCode, Parser};
use bytes::{Bytes, BytesMut};
use serde::Serialize;
use serde_json::json;
use yrs::StateVector;
use yrs::encoding::write::Write;
use yrs::updates::encoder::Encode;

use crate::awareness::{self, Announcement};
use crate::{Dialect, Refusal, sync_tag, tag};

/// One message.
#[derive(Clone, Copy, Debug)]
pub enum Outgoing<'a> {
    /// Send me what I lack.
    SyncStep1(&'a StateVector),
    /// What you lack. An editor counts as synced once it has this.
    SyncStep2(&'a [u8]),
    /// A live edit.
    Update(&'a [u8]),
    /// Presence. An empty list serves as a keep-alive.
    Awareness(&'a [Announcement]),
    /// A refusal, in the form that the dialect has for one.
    Refused(Dialect, &'a Refusal),
    /// The answer to AUTH.
    AuthResponse(Result<AuthReply<'a>, &'a str>),
    /// A chunked message was handled.
    ChunkAck([u8; 16]),
    /// The echo of a heartbeat.
    Heartbeat,
    /// The number that was to be confirmed, and whether the socket may edit.
    Stored(u64, bool),
    /// News of a document in the workspace.
    Event(&'a serde_json::Value),
}

/// Who a token turned out to be.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AuthReply<'a> {
    /// The token's subject.
    pub user_id: &'a str,
    /// The role in the workspace.
    pub role: &'a str,
    /// Above this size the editor sends chunks.
    pub max_message_size: usize,
}

impl Outgoing<'_> {
    /// The message as one frame.
    pub fn frame(self) -> Bytes {
        let mut frame = BytesMut::new();
        self.append_to(&mut frame);
        frame.freeze()
    }

    /// Adds the message's frame to others that leave in the same write.
    pub fn append_to(self, frames: &mut BytesMut) {
        Parser::write_message(frames, self.payload(), OpCode::Binary, true, false);
    }

    fn payload(self) -> Vec<u8> {
        const PERMISSION_DENIED: u8 = 0;

        match self {
            Self::SyncStep1(vector) => sized(&[tag::SYNC, sync_tag::STEP_1], &vector.encode_v1()),
            Self::SyncStep2(update) => sized(&[tag::SYNC, sync_tag::STEP_2], update),
            Self::Update(update) => sized(&[tag::SYNC, sync_tag::UPDATE], update),
            Self::Awareness(states) => sized(&[tag::AWARENESS], &awareness::encode(states)),
            Self::Refused(Dialect::YWebsocket, refusal) => {
                sized(&[tag::AUTH, PERMISSION_DENIED], refusal.to_string().as_bytes())
            }
            Self::Refused(Dialect::DocuShark, refusal) => {
                tagged(tag::ERROR, &json!({ "requestId": null, "error": refusal.to_string() }))
            }
            Self::AuthResponse(Ok(reply)) => {
                let mut body = json!(reply);
                body["success"] = true.into();
                body["username"] = reply.user_id.into();
                tagged(tag::AUTH_RESPONSE, &body)
            }
            Self::AuthResponse(Err(error)) => {
                tagged(tag::AUTH_RESPONSE, &json!({ "success": false, "error": error }))
            }
            Self::ChunkAck(id) => [&[tag::CHUNK_ACK][..], &id].concat(),
            Self::Heartbeat => vec![tag::HEARTBEAT],
            Self::Stored(number, may_edit) => {
                let mut payload = vec![tag::STORED, may_edit.into()];
                payload.write_var(number);
                payload
            }
            Self::Event(event) => tagged(tag::DOC_EVENT, event),
        }
    }
}

fn sized(tags: &[u8], body: &[u8]) -> Vec<u8> {
    let mut payload = Vec::with_capacity(body.len() + 8);
    payload.write_all(tags);
    payload.write_buf(body);
    payload
}

fn tagged(tag: u8, body: &serde_json::Value) -> Vec<u8> {
    [&[tag], body.to_string().as_bytes()].concat()
}
