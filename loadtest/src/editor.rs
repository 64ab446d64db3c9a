//! A y-websocket client with a replica of its own.

use std::time::Duration;

use anyhow::{Context, Result};
use futures_util::{FutureExt, SinkExt, StreamExt};
use tokio::net::TcpStream;
use tokio_tungstenite::tungstenite::Message as Frame;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream, connect_async_with_config};
use yrs::sync::{Message, SyncMessage};
use yrs::updates::decoder::Decode;
use yrs::updates::encoder::Encode;
use yrs::{
    Doc, GetString, OffsetKind, Options, ReadTxn, Transact, TransactionMut, Update, WriteTxn,
    XmlFragment, XmlTextRef,
};

/// An update that has not come after this long counts as missing.
pub const LONGEST_WAIT: Duration = Duration::from_secs(20);

pub struct Editor {
    pub doc: Doc,
    socket: WebSocketStream<MaybeTlsStream<TcpStream>>,
}

impl Editor {
    /// Connects, and waits for the document.
    pub async fn join(url: &str) -> Result<Self> {
        let config = WebSocketConfig::default().read_buffer_size(4 << 10).max_frame_size(None);
        let (socket, _) = connect_async_with_config(url, Some(config), true).await?;
        let doc = Doc::with_options(Options {
            offset_kind: OffsetKind::Utf16,
            // Browsers' ids have 32 bits, and older servers take no more.
            ..Options::with_client_id(yrs::ClientID::new(fastrand::u32(..).into()))
        });
        let mut editor = Self { doc, socket };
        editor.sync().await?;
        Ok(editor)
    }

    /// One round trip, which brings whatever the server has and this replica lacks.
    pub async fn sync(&mut self) -> Result<()> {
        let known = self.doc.transact().state_vector();
        self.send(Message::Sync(SyncMessage::SyncStep1(known)).encode_v1()).await?;
        loop {
            match self.receive().await? {
                SyncMessage::SyncStep1(_) => {}
                SyncMessage::Update(update) => self.apply(&update)?,
                SyncMessage::SyncStep2(update) => return self.apply(&update),
            }
        }
    }

    /// Makes a change to the replica, and returns the message for it.
    pub fn edit(&self, change: impl FnOnce(&mut TransactionMut<'_>)) -> Vec<u8> {
        let mut txn = self.doc.transact_mut();
        change(&mut txn);
        Message::Sync(SyncMessage::Update(txn.encode_update_v1())).encode_v1()
    }

    /// Sends one message in one write, as a browser does.
    pub async fn send(&mut self, message: Vec<u8>) -> Result<()> {
        Ok(self.socket.send(Frame::binary(message)).await?)
    }

    /// The next sync message. Nothing is lost if this is cancelled.
    pub async fn receive(&mut self) -> Result<SyncMessage> {
        loop {
            let frame = self.socket.next().await.context("the server closed the socket")??;
            if let Frame::Binary(bytes) = frame
                && let Some((&yrs::sync::protocol::MSG_SYNC, message)) = bytes.split_first()
            {
                return Ok(SyncMessage::decode_v1(message)?);
            }
        }
    }

    /// Waits for the next live update.
    pub async fn next_update(&mut self) -> Result<Vec<u8>> {
        loop {
            if let SyncMessage::Update(update) = self.receive().await? {
                return Ok(update);
            }
        }
    }

    /// Applies live updates until something goes wrong.
    pub async fn follow(&mut self) -> Result<()> {
        loop {
            let update = self.next_update().await?;
            self.apply(&update)?;
        }
    }

    /// Applies the live updates that are here already.
    pub async fn take_arrived(&mut self) -> Result<()> {
        tokio::task::yield_now().await;
        self.follow().now_or_never().unwrap_or(Ok(()))
    }

    pub fn apply(&self, update: &[u8]) -> Result<()> {
        Ok(self.doc.transact_mut().apply_update(Update::decode_v1(update)?)?)
    }

    /// The text inside each top-level block of a page.
    pub fn texts(&self, page: &str) -> Vec<XmlTextRef> {
        let mut txn = self.doc.transact_mut();
        let root = txn.get_or_insert_xml_fragment(format!("prose:{page}"));
        let blocks = root.children(&txn).filter_map(|block| block.into_xml_element());
        blocks.filter_map(|block| block.first_child()?.into_xml_text()).collect()
    }

    pub fn lines(&self, page: &str) -> Vec<String> {
        let texts = self.texts(page);
        let txn = self.doc.transact();
        texts.iter().map(|text| text.get_string(&txn)).collect()
    }
}
