//! One socket's conversation. Its messages are handled strictly in order, and one that cannot be
//! taken closes the socket, since dropping it would stall every edit that builds on it.

use std::future::poll_fn;
use std::mem::MaybeUninit;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Poll, ready};
use std::time::Duration;

use bytes::BytesMut;
use remora_actors::{Buckets, Document, Membership, Need, Subscription};
use remora_auth::{AuthError, Caller, Slot};
use remora_protocol::guard::Malformed;
use remora_protocol::websocket::{self, Decoder, Message};
use remora_protocol::{
    AuthReply, Chunk, Chunks, Code, Dialect, DocumentMessage, Incoming, MAX_MESSAGE_BYTES,
    Outgoing, Refusal,
};
use remora_store::{Address, Level};
use tokio::io::{AsyncRead, ReadBuf};
use tokio::net::TcpStream;
use tokio::net::tcp::OwnedReadHalf;
use tokio::time::{Instant, MissedTickBehavior, interval_at, sleep, timeout};

use super::events::Subscriber;
use super::outlet::{Outlet, Seat};
use crate::app::App;

/// How soon an expired or revoked token closes a socket that sends nothing.
const CHECK_EVERY: Duration = Duration::from_secs(3);

/// y-websocket reconnects after 30 seconds without a message.
const LONGEST_QUIET: Duration = Duration::from_secs(10);

/// How long a closing socket waits for the other side. Closing with unread input would reset the
/// connection, and the client might never see why.
const LINGER: Duration = Duration::from_secs(5);

/// How a socket begins.
pub enum Start {
    DocuShark,
    YWebsocket(Arc<Caller>, Slot, Document),
}

/// Why a conversation is over.
enum End {
    /// The client closed, or is gone.
    Left,
    Refused(Refusal),
}

impl<R: Into<Refusal>> From<R> for End {
    fn from(refusal: R) -> Self {
        Self::Refused(refusal.into())
    }
}

struct Connection {
    app: Arc<App>,
    outlet: Arc<Outlet>,
    reader: OwnedReadHalf,
    input: BytesMut,
    decoder: Decoder,
    chunks: Chunks,
    caller: Option<Arc<Caller>>,
    slot: Option<Slot>,
    subscription: Option<Subscription>,
    /// Its place in a document, and the buckets of that document's workspace.
    membership: Option<(Membership, Buckets)>,
    /// Messages for the document, handed over together at the end of a read.
    batch: Vec<DocumentMessage>,
    last_heard: Instant,
    last_pinged: Instant,
}

/// Serves an upgraded connection, of which `input` has been read already.
pub async fn serve(app: Arc<App>, stream: std::net::TcpStream, input: BytesMut, start: Start) {
    let _counted = app.sockets.clone();
    let Ok((reader, writer)) = TcpStream::from_std(stream).map(TcpStream::into_split) else {
        return;
    };
    let dialect =
        if matches!(start, Start::DocuShark) { Dialect::DocuShark } else { Dialect::YWebsocket };
    let outlet = Outlet::new(dialect, writer);
    let (decoder, chunks, caller, slot, membership, batch) = Default::default();
    let (last_heard, last_pinged) = (Instant::now(), Instant::now());
    let mut connection = Connection {
        app,
        outlet: outlet.clone(),
        reader,
        input,
        decoder,
        chunks,
        caller,
        slot,
        subscription: None,
        membership,
        batch,
        last_heard,
        last_pinged,
    };
    let end = tokio::select! {
        biased;
        Err(end) = connection.converse(start) => Some(end),
        () = outlet.pump() => None,
    };
    Box::pin(connection.finish(end)).await;
}

impl Connection {
    async fn converse(&mut self, start: Start) -> Result<(), End> {
        if let Start::YWebsocket(caller, slot, document) = start {
            (self.caller, self.slot) = (Some(caller.clone()), Some(slot));
            let seat = Arc::new(self.outlet.new_seat());
            Box::pin(self.enter(document, caller, Need::Creatable(Level::View), seat)).await?;
        }
        let period = CHECK_EVERY.min(self.timeout() / 3);
        let mut checks = interval_at(Instant::now() + period, period);
        checks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            self.take_input().await?;
            // Only a token earns a socket more time.
            if self.caller.is_some() {
                self.last_heard = Instant::now();
            }
            loop {
                tokio::select! {
                    biased;
                    _ = checks.tick() => self.check()?,
                    read = read(&mut self.reader, &mut self.input) => break read?,
                }
            }
        }
    }

    async fn finish(mut self, end: Option<End>) {
        // What came before a bad message, or before the client's goodbye, still counts.
        _ = timeout(LINGER, self.hand_over()).await;
        (self.membership, self.slot) = (None, None);
        self.outlet.close(if let Some(End::Refused(refusal)) = &end {
            Some(refusal)
        } else {
            None
        });
        let goodbye = async {
            self.outlet.flush().await;
            while !matches!(end, Some(End::Left))
                && read(&mut self.reader, &mut self.input).await.is_ok()
            {
                let mut messages =
                    std::iter::from_fn(|| self.decoder.next(&mut self.input, 1 << 10).ok()?);
                if messages.any(|message| message == Message::Close) {
                    break;
                }
                self.input.clear();
            }
        };
        _ = timeout(LINGER, goodbye).await;
    }

    fn timeout(&self) -> Duration {
        Duration::from_secs(self.app.settings.server.socket_timeout_secs.into())
    }

    fn payload_limit(&self) -> usize {
        match self.outlet.dialect {
            Dialect::DocuShark => self.app.settings.tenancy.limits.max_ws_payload_bytes,
            Dialect::YWebsocket => MAX_MESSAGE_BYTES,
        }
    }

    fn confirm_token(&self) -> Result<(), Refusal> {
        let confirmed =
            self.caller.as_ref().map_or(Ok(()), |caller| self.app.authority.confirm(caller));
        confirmed.map_err(|error| Refusal::new(Code::NotAuthenticated, error.to_string()))
    }

    fn check(&mut self) -> Result<(), End> {
        self.confirm_token()?;
        if self.last_heard.elapsed() > self.timeout() {
            return Err(match self.caller {
                Some(_) => {
                    Refusal::new(Code::TooSlow, "Nothing was heard from you; reconnect.").into()
                }
                None => Refusal::new(Code::NotAuthenticated, "No valid token came in time.").into(),
            });
        }
        if self.last_pinged.elapsed() >= LONGEST_QUIET.min(self.timeout() / 4) {
            self.last_pinged = Instant::now();
            let mut frames = BytesMut::from(websocket::ping());
            if self.outlet.dialect == Dialect::YWebsocket {
                Outgoing::Awareness(&[]).append_to(&mut frames);
            }
            self.outlet.send(frames.freeze());
        }
        Ok(())
    }

    async fn take_input(&mut self) -> Result<(), End> {
        let limit = self.payload_limit();
        while let Some(message) = self.decoder.next(&mut self.input, limit)? {
            match message {
                Message::Close => return Err(End::Left),
                Message::Ping(payload) => self.outlet.send(websocket::pong(&payload)),
                Message::Binary(message) => {
                    match Incoming::decode(self.outlet.dialect, &message)? {
                        // A sync request is dear, so it is paid for before the next is read.
                        Incoming::Document(
                            message @ (DocumentMessage::Sync(_) | DocumentMessage::QueryAwareness),
                        ) => {
                            self.batch.push(message);
                            self.hand_over().await?;
                        }
                        Incoming::Document(message) => self.batch.push(message),
                        other => Box::pin(self.take_docushark(other)).await?,
                    }
                }
            }
        }
        if self.input.is_empty() {
            self.input = BytesMut::new();
        }
        self.hand_over().await?;
        Ok(())
    }

    async fn hand_over(&mut self) -> Result<(), Refusal> {
        let batch = std::mem::take(&mut self.batch);
        if let Some((membership, buckets)) = self.membership.as_ref().filter(|_| !batch.is_empty())
        {
            self.confirm_token()?;
            let edits = batch.iter().filter(|it| matches!(it, DocumentMessage::Update(_))).count();
            membership.send(batch).await;
            // Waiting comes after the edits, so that none is lost if the socket closes meanwhile.
            if let Some(wait) =
                (edits > 0).then(|| buckets.writes.overdraw(edits)).filter(|it| !it.is_zero())
            {
                Box::pin(sleep(wait)).await;
            }
        }
        Ok(())
    }

    async fn take_docushark(&mut self, message: Incoming) -> Result<(), Refusal> {
        self.hand_over().await?;
        match message {
            Incoming::Auth(token) => self.authenticate(&token).await?,
            Incoming::Join(id) => match self.join(&id).await {
                Err(refusal) if refusal.code.is_passing() => return Err(refusal),
                Err(refusal) => {
                    self.outlet.send(Outgoing::Refused(Dialect::DocuShark, &refusal).frame())
                }
                Ok(()) => {}
            },
            Incoming::Chunk(chunk) if self.membership.is_some() => self.take_chunk(chunk).await?,
            Incoming::Heartbeat => self.outlet.send(Outgoing::Heartbeat.frame()),
            _ => {}
        }
        Ok(())
    }

    /// A bad token leaves the socket open, or the editor would come back every second.
    async fn authenticate(&mut self, token: &str) -> Result<(), Refusal> {
        let caller = match self.app.authority.editor(token).await {
            Ok(caller) => caller,
            Err(error) => {
                self.outlet.send(Outgoing::AuthResponse(Err(&error.to_string())).frame());
                let is_outage = matches!(error, AuthError::Unavailable) && self.caller.is_none();
                return if is_outage {
                    Err(Refusal::new(Code::StoreUnavailable, error.to_string()))
                } else {
                    Ok(())
                };
            }
        };
        match self.app.authority.slot(&caller, self.slot.as_ref()) {
            Ok(slot) => self.slot = Some(slot),
            // The editor matches the bare code.
            Err(Refusal { code, .. }) => {
                self.outlet.send(Outgoing::AuthResponse(Err(&code.to_string())).frame());
                return Ok(());
            }
        }
        let reply = AuthReply {
            user_id: &caller.user,
            role: caller.role.into(),
            max_message_size: self.payload_limit(),
        };
        self.outlet.send(Outgoing::AuthResponse(Ok(reply)).frame());
        let subscriber = Arc::new(Subscriber(caller.clone(), self.outlet.clone()));
        self.subscription = Some(self.app.services.registry.listen(&caller.workspace, subscriber));
        let previous = self.caller.replace(caller.clone());
        if let Some((membership, _)) = &self.membership {
            if previous.is_some_and(|previous| previous.workspace != caller.workspace) {
                return Err(Refusal::new(
                    Code::NotAuthenticated,
                    "The new token is for another workspace; reconnect.",
                ));
            }
            membership.renew(caller);
        }
        Ok(())
    }

    async fn join(&mut self, id: &str) -> Result<(), Refusal> {
        let seat = Arc::new(self.outlet.new_seat());
        (self.membership, self.chunks) = Default::default();
        self.confirm_token()?;
        let caller = self.caller.clone();
        let caller = caller
            .ok_or_else(|| Refusal::new(Code::NotAuthenticated, "Send a valid token first."))?;
        let document = self
            .app
            .services
            .registry
            .open(Address { workspace: caller.workspace.clone(), id: id.into() })?;
        self.enter(document, caller, Need::Existing(Level::View), seat).await
    }

    async fn enter(
        &mut self,
        document: Document,
        caller: Arc<Caller>,
        need: Need,
        seat: Arc<Seat>,
    ) -> Result<(), Refusal> {
        let buckets = self.app.services.rates.of(&caller.workspace);
        self.membership = Some((document.join(caller, need, seat).await?, buckets));
        Ok(())
    }

    async fn take_chunk(&mut self, chunk: Chunk) -> Result<(), Refusal> {
        let id = chunk.id;
        let Some(whole) = self.chunks.add(chunk)? else { return Ok(()) };
        let Incoming::Document(message) = Incoming::decode(Dialect::DocuShark, &whole)? else {
            return Err(Malformed("chunks must add up to a sync message").into());
        };
        self.batch.push(message);
        self.hand_over().await?;
        self.outlet.send(Outgoing::ChunkAck(id).frame());
        Ok(())
    }
}

/// Appends what has arrived to `input`. Reading through the stack spares idle sockets a buffer.
async fn read(reader: &mut OwnedReadHalf, input: &mut BytesMut) -> Result<(), End> {
    poll_fn(|context| {
        let mut scratch = [MaybeUninit::uninit(); 32 << 10];
        let mut scratch = ReadBuf::uninit(&mut scratch);
        let result = ready!(Pin::new(&mut *reader).poll_read(context, &mut scratch));
        input.extend_from_slice(scratch.filled());
        Poll::Ready(if result.is_err() || scratch.filled().is_empty() {
            Err(End::Left)
        } else {
            Ok(())
        })
    })
    .await
}
