//! A WebSocket that carries y-protocols messages, in any server's dialect. It does little for each
//! message, since one core has to take in all that a server can send.

use std::io::Cursor;
use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use bytes::{Buf, Bytes, BytesMut};
use reqwest::{Client, StatusCode, Upgraded};
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tungstenite::protocol::frame::FrameHeader;
use tungstenite::protocol::frame::coding::{Control, Data, OpCode};
use yrs::encoding::write::Write;

static HTTP: LazyLock<reqwest::Result<Client>> =
    LazyLock::new(|| Client::builder().no_proxy().http1_only().build());

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    YWebsocket,
    DocuShark,
    Hocuspocus,
}

/// One document on one server.
#[derive(Clone)]
pub struct Target {
    /// With `http` or `https` for its scheme.
    pub url: String,
    pub dialect: Dialect,
    pub document: String,
    pub token: String,
}

pub struct Link {
    stream: Upgraded,
    /// What stands before each message.
    prefix: Vec<u8>,
    input: BytesMut,
    output: BytesMut,
}

impl Link {
    pub async fn open(Target { url, dialect, document, token }: &Target) -> Result<Self> {
        let key = tungstenite::handshake::client::generate_key();
        let request =
            HTTP.as_ref().ok().context("no HTTP client")?.get(url).header("sec-websocket-key", key);
        let request = request
            .header("connection", "upgrade")
            .header("upgrade", "websocket")
            .header("sec-websocket-version", 13);
        let response = request.send().await.map_err(reqwest::Error::without_url)?;
        ensure!(
            response.status() == StatusCode::SWITCHING_PROTOCOLS,
            "the upgrade was refused with {}",
            response.status()
        );
        let mut link = Self {
            stream: response.upgrade().await?,
            prefix: Vec::new(),
            input: BytesMut::new(),
            output: BytesMut::new(),
        };
        match dialect {
            Dialect::YWebsocket => {}
            Dialect::DocuShark => {
                link.queue(format!("\x02{}", json!(token)).as_bytes());
                link.queue(format!("\x0a{}", json!({ "docId": document })).as_bytes());
            }
            Dialect::Hocuspocus => {
                link.prefix.write_string(document);
                link.queue(&[2, 0, 0]);
            }
        }
        Ok(link)
    }

    /// Adds a message to those that the next [`Self::flush`] sends.
    pub fn queue(&mut self, message: &[u8]) {
        self.queue_frame(OpCode::Data(Data::Binary), message);
    }

    fn queue_frame(&mut self, opcode: OpCode, payload: &[u8]) {
        let prefix = if matches!(opcode, OpCode::Data(_)) { &self.prefix[..] } else { &[] };
        // A mask of zeros changes nothing here, and costs the server as much as any other.
        let header = FrameHeader { opcode, mask: Some([0; 4]), ..FrameHeader::default() };
        _ = header.format(
            (prefix.len() + payload.len()) as u64,
            &mut bytes::BufMut::writer(&mut self.output),
        );
        self.output.extend_from_slice(prefix);
        self.output.extend_from_slice(payload);
    }

    /// Nothing is lost if this is cancelled.
    pub async fn flush(&mut self) -> Result<()> {
        Ok(self.stream.write_all_buf(&mut self.output).await?)
    }

    /// Waits for more input. Nothing is lost if this is cancelled.
    pub async fn fill(&mut self) -> Result<()> {
        self.flush().await?;
        self.input.reserve(if self.input.is_empty() { 2 << 10 } else { 64 << 10 });
        ensure!(self.stream.read_buf(&mut self.input).await? > 0, "the server closed the socket");
        Ok(())
    }

    /// The next message that is here already.
    pub fn take(&mut self) -> Result<Option<Bytes>> {
        loop {
            let mut cursor = Cursor::new(&self.input[..]);
            let Some((header, length)) = FrameHeader::parse(&mut cursor)? else { return Ok(None) };
            let (start, length) = (cursor.position() as usize, length as usize);
            if self.input.len() < start + length {
                return Ok(None);
            }
            self.input.advance(start);
            let payload = self.input.split_to(length).freeze();
            match header.opcode {
                _ if !header.is_final => bail!("the server sent a message in fragments"),
                OpCode::Control(Control::Close) => bail!(
                    "the server closed the socket: {}",
                    payload.get(2..).unwrap_or_default().escape_ascii()
                ),
                OpCode::Control(Control::Ping) => {
                    self.queue_frame(OpCode::Control(Control::Pong), &payload)
                }
                OpCode::Data(Data::Binary) if payload.starts_with(&self.prefix) => {
                    return Ok(Some(payload.slice(self.prefix.len()..)));
                }
                _ => {}
            }
        }
    }
}
