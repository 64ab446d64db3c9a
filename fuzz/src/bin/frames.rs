//! A socket's bytes, as WebSocket frames and as the messages of either dialect.
#![no_main]

use bytes::{Bytes, BytesMut};
use remora_protocol::websocket::{Decoder, Message};
use remora_protocol::{Chunks, Dialect, Incoming};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let (mut input, mut decoder) = (BytesMut::from(data), Decoder::default());
    let mut messages = vec![Bytes::copy_from_slice(data)];
    while let Ok(Some(message)) = decoder.next(&mut input, 1 << 20) {
        if let Message::Binary(bytes) = message {
            messages.push(bytes);
        }
    }
    let mut chunks = Chunks::default();
    for message in messages {
        _ = Incoming::decode(Dialect::YWebsocket, &message);
        if let Ok(Incoming::Chunk(chunk)) = Incoming::decode(Dialect::DocuShark, &message) {
            _ = chunks.add(chunk);
        }
    }
});
