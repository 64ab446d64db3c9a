//! What callers hold: a handle on a document, and a socket's membership of one.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use actix::prelude::*;
use remora_protocol::{DocumentMessage, Refusal};
use remora_store::{Level, Receipt, now};
use serde_json::Value;
use tokio::sync::{Semaphore, oneshot};
use tokio::time::{Instant, timeout};

use crate::actor::{Admit, Call, Delete, DocumentActor, Join, Leave, Receive, Renew};
use crate::commit::Committer;
use crate::registry::Usage;
use crate::room::SocketId;
use crate::{Denied, Job, Need, Peer, Principal};

/// Below the minute after which most MCP clients give up with no word of why.
const CALL_TIMEOUT: Duration = Duration::from_secs(55);
/// How often a call that waits looks whether storage has failed.
const STORAGE_CHECK: Duration = Duration::from_secs(3);

/// How much of one socket's input may wait for its commit before the socket stops being read.
const SOCKET_WINDOW: usize = 1 << 20;

static NEXT_SOCKET: AtomicU64 = AtomicU64::new(0);

/// A tool call on one document.
pub struct Request {
    /// Who makes it.
    pub principal: Arc<dyn Principal>,
    /// What they must be allowed.
    pub need: Need,
    /// The operation's name, for the log.
    pub name: &'static str,
    /// Its work.
    pub job: Job,
    /// A receipt to commit together with its write, once the answer is put in.
    pub receipt: Option<Receipt>,
}

/// A handle on one document, which stays resident while any exists.
#[derive(Clone)]
pub struct Document(Arc<(Addr<DocumentActor>, Arc<Usage>, Committer)>);

impl Document {
    pub(crate) fn new(actor: Addr<DocumentActor>, usage: Arc<Usage>, committer: Committer) -> Self {
        Self(Arc::new((actor, usage, committer)))
    }

    /// Puts a socket on it.
    pub async fn join(
        self,
        principal: Arc<dyn Principal>,
        need: Need,
        peer: Arc<dyn Peer>,
    ) -> Result<Membership, Refusal> {
        self.admit(principal.clone(), need).await?;
        let id = SocketId(NEXT_SOCKET.fetch_add(1, Relaxed));
        // Made first, so that the socket leaves even if this future is dropped.
        let membership =
            Membership { document: self, id, window: Arc::new(Semaphore::new(SOCKET_WINDOW)) };
        membership.document.ask(Join { id, peer, principal, need }).await?;
        Ok(membership)
    }

    /// Whether `principal` would be let in.
    pub async fn admit(&self, principal: Arc<dyn Principal>, need: Need) -> Result<(), Refusal> {
        self.ask(Admit(principal, need)).await.map(drop)
    }

    /// Runs a tool's job, and answers once all that it read and wrote is on disk.
    pub async fn call(&self, request: Request) -> Result<Value, Refusal> {
        let (reply, answer) = oneshot::channel();
        self.actor().do_send(Call::new(request, reply));
        self.patiently(answer).await?.map_err(|_| Denied::Interrupted)?
    }

    /// Deletes it for good, and closes its sockets.
    pub async fn delete(
        &self,
        principal: Arc<dyn Principal>,
        receipt: Option<Receipt>,
    ) -> Result<(), Refusal> {
        self.admit(principal.clone(), Need::Existing(Level::Owner)).await?;
        self.patiently(self.ask(Delete(principal, receipt))).await?
    }

    async fn patiently<T>(&self, answer: impl Future<Output = T>) -> Result<T, Denied> {
        let (mut answer, deadline) = (pin!(answer), Instant::now() + CALL_TIMEOUT);
        loop {
            match timeout(STORAGE_CHECK, &mut answer).await {
                Ok(answer) => return Ok(answer),
                Err(_) if self.0.2.is_stuck() || Instant::now() > deadline => {
                    return Err(Denied::Interrupted);
                }
                Err(_) => {}
            }
        }
    }

    async fn ask<M, T>(&self, message: M) -> Result<T, Refusal>
    where
        M: Message<Result = Result<T, Refusal>> + Send + 'static,
        T: Send + 'static,
        DocumentActor: Handler<M>,
    {
        self.actor().send(message).await.map_err(|_| Denied::Restarting)?
    }

    pub(crate) fn actor(&self) -> &Addr<DocumentActor> {
        &self.0.0
    }

    pub(crate) fn usage(&self) -> &Arc<Usage> {
        &self.0.1
    }

    pub(crate) fn is_in_use(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }
}

/// A socket's place in a document. Dropping it leaves.
pub struct Membership {
    document: Document,
    id: SocketId,
    window: Arc<Semaphore>,
}

impl Membership {
    /// Hands over messages, first waiting while too many earlier ones are not stored yet.
    pub async fn send(&self, messages: Vec<DocumentMessage>) {
        let cost = messages.iter().map(|message| match message {
            DocumentMessage::Update(update) => 256 + update.bytes().len(),
            DocumentMessage::Awareness(announcements) => {
                announcements.iter().map(|it| 256 + it.state.as_deref().map_or(0, str::len)).sum()
            }
            DocumentMessage::Confirm(_) => 256,
            DocumentMessage::Sync(_) | DocumentMessage::QueryAwareness => SOCKET_WINDOW / 4,
        });
        let cost = cost.sum::<usize>().clamp(256, SOCKET_WINDOW) as u32;
        if let Ok(permit) = self.window.clone().acquire_many_owned(cost).await {
            self.document.actor().do_send(Receive(self.id, messages, permit));
        }
    }

    /// Goes on as whoever a fresh token names.
    pub fn renew(&self, principal: Arc<dyn Principal>) {
        self.document.actor().do_send(Renew(self.id, principal));
    }
}

impl Drop for Membership {
    fn drop(&mut self) {
        self.document.usage().last_used.store(now(), Relaxed);
        self.document.actor().do_send(Leave(self.id));
    }
}
