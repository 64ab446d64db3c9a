//! WebSocket framing, on actix-http's parser.

use actix_http::ws::{CloseReason, OpCode, Parser, ProtocolError};
use bytes::{Bytes, BytesMut};

use crate::guard::Malformed;
use crate::{Code, Refusal};

/// What a client's frames amount to.
#[derive(Debug, PartialEq, Eq)]
pub enum Message {
    /// A whole binary message.
    Binary(Bytes),
    /// To be answered with [`pong`].
    Ping(Bytes),
    /// The client is leaving.
    Close,
}

/// Reads frames, and joins the fragments in which browsers send large messages.
#[derive(Default)]
pub struct Decoder {
    unfinished: Option<(OpCode, BytesMut)>,
}

impl Decoder {
    /// Takes the next message off `input`, or returns `None` if more bytes are needed. Text
    /// messages and pongs are passed over.
    pub fn next(&mut self, input: &mut BytesMut, limit: usize) -> Result<Option<Message>, Refusal> {
        loop {
            let (last, opcode, payload) = match Parser::parse(input, true, limit) {
                Ok(Some((last, opcode, payload))) => (last, opcode, payload.unwrap_or_default()),
                Ok(None) => return Ok(None),
                Err(ProtocolError::Overflow) => return Err(too_large(limit)),
                Err(_) => return Err(Malformed("it is not a WebSocket frame").into()),
            };
            let (kind, message) = match opcode {
                OpCode::Ping => return Ok(Some(Message::Ping(payload.freeze()))),
                OpCode::Close => return Ok(Some(Message::Close)),
                OpCode::Pong => continue,
                _ => match (opcode, self.unfinished.take()) {
                    (OpCode::Continue, Some((kind, mut start))) => {
                        start.extend_from_slice(&payload);
                        (kind, start)
                    }
                    (OpCode::Binary | OpCode::Text, None) => (opcode, payload),
                    _ => return Err(Malformed("its fragments are out of order").into()),
                },
            };
            if message.len() > limit {
                return Err(too_large(limit));
            } else if !last {
                self.unfinished = Some((kind, message));
            } else if kind == OpCode::Binary {
                return Ok(Some(Message::Binary(message.freeze())));
            }
        }
    }
}

pub(crate) fn too_large(limit: usize) -> Refusal {
    Refusal::new(Code::MessageTooLarge, format!("The message is over the limit of {limit} bytes."))
}

/// A ping frame, which every client answers by itself.
pub fn ping() -> Bytes {
    control(OpCode::Ping, &[])
}

/// The answer to a ping.
pub fn pong(payload: &[u8]) -> Bytes {
    control(OpCode::Pong, payload)
}

/// A close frame that names the cause, or with `None` an ordinary one.
pub fn close(cause: Option<Code>) -> Bytes {
    let reason = CloseReason {
        code: cause.map_or(1000, Code::close_code).into(),
        description: cause.map(|code| code.to_string()),
    };
    let mut frame = BytesMut::new();
    Parser::write_close(&mut frame, Some(reason), false);
    frame.freeze()
}

fn control(opcode: OpCode, payload: &[u8]) -> Bytes {
    let mut frame = BytesMut::new();
    Parser::write_message(&mut frame, payload, opcode, true, false);
    frame.freeze()
}
