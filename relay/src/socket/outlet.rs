//! The sending half of a socket. A document writes straight to it, and only what the kernel will
//! not take is queued. A reader that falls too far behind is closed, and resyncs when it is back.

use std::collections::VecDeque;
use std::io::ErrorKind;
use std::sync::Arc;

use bytes::{Buf, Bytes};
use parking_lot::Mutex;
use remora_actors::Peer;
use remora_protocol::{Code, Dialect, Outgoing, Refusal, websocket};
use tokio::net::tcp::OwnedWriteHalf;
use tokio::sync::Notify;

/// How much may be queued besides the largest message, which can be a whole document.
const MOST_QUEUED: usize = 4 << 20;

pub struct Outlet {
    pub dialect: Dialect,
    stream: OwnedWriteHalf,
    state: Mutex<State>,
    /// Tells [`Outlet::pump`] of a queue, or of closing.
    wake: Notify,
}

#[derive(Default)]
struct State {
    queue: VecDeque<Bytes>,
    queued: usize,
    largest: usize,
    is_closed: bool,
    /// Which [`Seat`] may use the socket.
    seat: u32,
}

/// The socket as one document sees it. Once the socket has moved on, that document is not heard.
pub struct Seat(Arc<Outlet>, u32);

impl Outlet {
    pub fn new(dialect: Dialect, stream: OwnedWriteHalf) -> Arc<Self> {
        Arc::new(Self { dialect, stream, state: Mutex::default(), wake: Notify::new() })
    }

    pub fn new_seat(self: &Arc<Self>) -> Seat {
        let mut state = self.state.lock();
        state.seat = state.seat.wrapping_add(1);
        Seat(self.clone(), state.seat)
    }

    pub fn send(&self, frames: Bytes) {
        self.write(&mut self.state.lock(), frames);
    }

    /// Sends a close frame, after saying why if there is a cause. Nothing is sent after it.
    pub fn close(&self, cause: Option<&Refusal>) {
        self.close_locked(&mut self.state.lock(), cause);
    }

    /// Writes the queue as the socket takes it, until the socket is closed.
    pub async fn pump(&self) {
        while !self.state.lock().is_closed {
            tokio::select! {
                () = self.flush(), if self.has_queue() => {}
                () = self.wake.notified() => {}
            }
        }
    }

    /// Waits until the queue is written, or the connection is broken.
    pub async fn flush(&self) {
        while self.has_queue() {
            _ = self.stream.writable().await;
            self.drain(&mut self.state.lock());
        }
    }

    fn has_queue(&self) -> bool {
        !self.state.lock().queue.is_empty()
    }

    fn write(&self, state: &mut State, mut frames: Bytes) {
        if state.is_closed {
            return;
        }
        if state.queue.is_empty() {
            frames.advance(self.stream.try_write(&frames).unwrap_or(0));
            if frames.is_empty() {
                return;
            }
            self.wake.notify_one();
        }
        state.largest = state.largest.max(frames.len());
        state.queued += frames.len();
        state.queue.push_back(frames);
        if state.queued.saturating_sub(state.largest) > MOST_QUEUED {
            // The first may be partly written, and a frame cannot be cut short.
            state.queue.truncate(1);
            state.queued = state.queue[0].len();
            let refusal =
                Refusal::new(Code::TooSlow, "You fell too far behind; reconnect to catch up.");
            self.close_locked(state, Some(&refusal));
        }
    }

    fn close_locked(&self, state: &mut State, cause: Option<&Refusal>) {
        // y-websocket's only error message means "permission denied".
        if let Some(refusal) = cause.filter(|_| self.dialect == Dialect::DocuShark) {
            self.write(state, Outgoing::Refused(self.dialect, refusal).frame());
        }
        self.write(state, websocket::close(cause.map(|refusal| refusal.code)));
        state.is_closed = true;
        self.wake.notify_one();
    }

    fn drain(&self, state: &mut State) {
        while let Some(frames) = state.queue.front_mut() {
            match self.stream.try_write(frames) {
                Ok(written) => {
                    frames.advance(written);
                    state.queued -= written;
                    state.queue.pop_front_if(|frames| frames.is_empty());
                }
                Err(error) if error.kind() == ErrorKind::WouldBlock => return,
                Err(_) => {
                    state.is_closed = true;
                    break;
                }
            }
        }
        (state.queue, state.queued, state.largest) = Default::default();
    }
}

impl Seat {
    fn if_current(&self, act: impl FnOnce(&Outlet, &mut State)) {
        let mut state = self.0.state.lock();
        if state.seat == self.1 {
            act(&self.0, &mut state);
        }
    }
}

impl Peer for Seat {
    fn send(&self, frames: Bytes) {
        self.if_current(|outlet, state| outlet.write(state, frames));
    }

    fn refuse(&self, refusal: &Refusal) {
        self.send(Outgoing::Refused(self.0.dialect, refusal).frame());
    }

    fn close(&self, refusal: &Refusal) {
        self.if_current(|outlet, state| outlet.close_locked(state, Some(refusal)));
    }
}
