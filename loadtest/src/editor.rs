//! A Yjs client with a replica of its own.

use std::time::Duration;

use anyhow::Result;
use bytes::Bytes;
use futures_util::FutureExt;
use yrs::encoding::read::{Cursor, Read};
use yrs::sync::protocol::{MSG_SYNC, MSG_SYNC_STEP_1, MSG_SYNC_STEP_2};
use yrs::sync::{Message, SyncMessage};
use yrs::updates::decoder::Decode;
use yrs::updates::encoder::Encode;
use yrs::{
    Doc, GetString, OffsetKind, Options, ReadTxn, StateVector, Transact, TransactionMut, Update,
    WriteTxn, XmlElementPrelim, XmlFragment, XmlTextPrelim, XmlTextRef,
};

use crate::link::{Link, Target};

/// An update that has not come after this long counts as missing.
pub const LONGEST_WAIT: Duration = Duration::from_secs(20);

/// The prose page of a document that a socket creates.
pub const PAGE: &str = "main";

/// Hocuspocus's second name for a sync message.
const SYNC_REPLY: u8 = 4;

/// Remora's message that asks to be told once all before it is on disk.
const STORED: u8 = 100;

pub struct Editor {
    pub doc: Doc,
    pub link: Link,
}

/// A replica with nothing in it.
pub fn blank() -> Doc {
    Doc::with_options(Options {
        offset_kind: OffsetKind::Utf16,
        // Browsers' ids have 32 bits, and older servers take no more.
        ..Options::with_client_id(yrs::ClientID::new(fastrand::u32(..).into()))
    })
}

/// The step and the body of a sync message.
pub fn as_sync(message: &Bytes) -> Option<(u8, Bytes)> {
    let [MSG_SYNC | SYNC_REPLY, step, rest @ ..] = &message[..] else { return None };
    Some((
        *step,
        message.slice_ref(
            Cursor::new(rest)
                .read_buf()
                .ok()
                .and_then(|body| rest.get(rest.len() - body.len()..))?,
        ),
    ))
}

pub fn update_message(update: Vec<u8>) -> Vec<u8> {
    Message::Sync(SyncMessage::Update(update)).encode_v1()
}

impl Editor {
    /// Connects, and waits for the document.
    pub async fn join(target: &Target) -> Result<Self> {
        let mut editor = Self { doc: blank(), link: Link::open(target).await? };
        editor.sync().await?;
        Ok(editor)
    }

    /// Makes a document with these paragraphs.
    pub async fn create(
        target: &Target,
        paragraphs: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<()> {
        let mut author = Self::join(target).await?;
        let message = author.edit(|txn| {
            let page = txn.get_or_insert_xml_fragment(format!("prose:{PAGE}"));
            for text in paragraphs {
                page.push_back(txn, XmlElementPrelim::empty("paragraph"))
                    .push_back(txn, XmlTextPrelim::new(text));
            }
        });
        author.send(message).await?;
        author.sync().await
    }

    /// One round trip, which brings whatever the server has and this replica lacks.
    pub async fn sync(&mut self) -> Result<()> {
        let known = self.doc.transact().state_vector();
        self.send(Message::Sync(SyncMessage::SyncStep1(known)).encode_v1()).await?;
        loop {
            let (step, update) = self.receive().await?;
            self.apply(&update)?;
            if step == MSG_SYNC_STEP_2 {
                return Ok(());
            }
        }
    }

    /// Waits until Remora has stored what was sent. Updates that come meanwhile are dropped.
    pub async fn stored(&mut self) -> Result<()> {
        self.send(vec![STORED, 0]).await?;
        loop {
            match self.link.take()? {
                Some(message) if message.first() == Some(&STORED) => return Ok(()),
                Some(_) => {}
                None => self.link.fill().await?,
            }
        }
    }

    /// Makes a change to the replica, and returns the message for it.
    pub fn edit(&self, change: impl FnOnce(&mut TransactionMut<'_>)) -> Vec<u8> {
        let mut txn = self.doc.transact_mut();
        change(&mut txn);
        update_message(txn.encode_update_v1())
    }

    /// The whole replica as one update.
    pub fn state(&self) -> Vec<u8> {
        self.doc.transact().encode_state_as_update_v1(&StateVector::default())
    }

    pub async fn send(&mut self, message: Vec<u8>) -> Result<()> {
        self.link.queue(&message);
        self.link.flush().await
    }

    /// The next update, and its sync step. Nothing is lost if this is cancelled.
    pub async fn receive(&mut self) -> Result<(u8, Bytes)> {
        loop {
            while let Some(message) = self.link.take()? {
                if let Some(sync) = as_sync(&message).filter(|(step, _)| *step != MSG_SYNC_STEP_1) {
                    return Ok(sync);
                }
            }
            self.link.fill().await?;
        }
    }

    /// Waits for an update, and applies it.
    pub async fn take_next(&mut self) -> Result<()> {
        let (_, update) = self.receive().await?;
        self.apply(&update)
    }

    /// Applies live updates until something goes wrong.
    pub async fn follow(&mut self) -> Result<()> {
        loop {
            self.take_next().await?;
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
