//! The sockets on one document, and fan-out: a batch is encoded once and is one write per socket.

use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::{Bytes, BytesMut};
use remora_protocol::awareness::Announcement;
use remora_protocol::{Outgoing, Refusal};
use remora_store::Level;

use crate::Principal;
use crate::presence::{Presence, Speaker};

/// A write costs the same whatever it carries, so a room rests this long per member between them.
const REST_PER_MEMBER: Duration = Duration::from_micros(30);
const LONGEST_REST: Duration = Duration::from_millis(20);

/// The sending half of a socket. No method waits.
pub trait Peer: Send + Sync {
    /// Sends whole WebSocket frames, or closes the socket if it has fallen too far behind.
    fn send(&self, frames: Bytes);
    /// Says that something was refused, and stays open.
    fn refuse(&self, refusal: &Refusal);
    /// Says why, and closes.
    fn close(&self, refusal: &Refusal);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SocketId(pub u64);

pub struct Member {
    pub id: SocketId,
    pub peer: Arc<dyn Peer>,
    pub principal: Arc<dyn Principal>,
    pub level: Level,
    pub has_announced: bool,
}

pub struct Room {
    /// Sorted by id.
    members: Vec<Member>,
    pub presence: Presence,
    batch: Batch,
    rested_at: Instant,
}

/// Frames for everyone but the socket that each came from.
#[derive(Default)]
struct Batch {
    frames: BytesMut,
    authors: Vec<(SocketId, Range<usize>)>,
}

impl Batch {
    fn add(&mut self, author: Option<SocketId>, message: Outgoing<'_>) {
        let start = self.frames.len();
        self.frames.reserve(1 << 10);
        message.append_to(&mut self.frames);
        self.authors.extend(author.map(|author| (author, start..self.frames.len())));
    }
}

impl Room {
    pub fn new() -> Self {
        let (presence, batch) = Default::default();
        Self { members: Vec::new(), presence, batch, rested_at: Instant::now() }
    }

    pub fn members(&mut self) -> &mut [Member] {
        &mut self.members
    }

    pub fn member(&mut self, id: SocketId) -> Option<&mut Member> {
        self.position(id).ok().map(|at| &mut self.members[at])
    }

    pub fn add(&mut self, member: Member) {
        let (Ok(at) | Err(at)) = self.position(member.id);
        self.members.insert(at, member);
    }

    pub fn remove(&mut self, id: SocketId) -> Option<Member> {
        self.presence.leave(id);
        self.position(id).ok().map(|at| self.members.remove(at))
    }

    pub fn expel(&mut self, id: SocketId, refusal: &Refusal) {
        if let Some(member) = self.remove(id) {
            member.peer.close(refusal);
        }
    }

    pub fn close(&mut self, refusal: &Refusal) {
        self.flush();
        for member in self.members.drain(..) {
            self.presence.leave(member.id);
            member.peer.close(refusal);
        }
    }

    pub fn announce(&mut self, id: SocketId, announcements: Vec<Announcement>) {
        let Ok(at) = self.position(id) else { return };
        let member = &mut self.members[at];
        let is_first_word =
            !std::mem::replace(&mut member.has_announced, true) && announcements.len() == 1;
        let speaker = Speaker { socket: id, user: member.principal.user(), is_first_word };
        let replies =
            announcements.into_iter().filter_map(|new| self.presence.announce(speaker, new));
        let replies = Vec::from_iter(replies);
        if !replies.is_empty() {
            member.peer.send(Outgoing::Awareness(&replies).frame());
        }
    }

    /// Queues a stored update for the next flush.
    pub fn broadcast(&mut self, author: Option<SocketId>, update: &[u8]) {
        if self.members.iter().any(|member| Some(member.id) != author) {
            self.batch.add(author, Outgoing::Update(update));
        }
    }

    pub fn has_updates(&self) -> bool {
        !self.batch.frames.is_empty()
    }

    /// How much longer the room should rest. Timers are too coarse for less than a millisecond.
    pub fn rest(&self) -> Option<Duration> {
        let rest = LONGEST_REST.min(REST_PER_MEMBER * self.members.len() as u32);
        (rest >= Duration::from_millis(1)).then(|| rest.checked_sub(self.rested_at.elapsed()))?
    }

    /// Sends the queued updates and the changes in presence.
    pub fn flush(&mut self) {
        let mut batch = std::mem::take(&mut self.batch);
        self.presence.drain_changes(|socket, announcement| {
            batch.add(Some(socket), Outgoing::Awareness(std::slice::from_ref(announcement)));
        });
        let Batch { frames, mut authors } = batch;
        let frames = frames.freeze();
        authors.sort_by_key(|(author, _)| author.0);
        for member in &self.members {
            let start = authors.partition_point(|(author, _)| author.0 < member.id.0);
            let own = authors[start..].iter().take_while(|(author, _)| *author == member.id);
            let theirs = without(&frames, own.map(|(_, range)| range));
            if !theirs.is_empty() {
                member.peer.send(theirs);
            }
        }
        self.rested_at = Instant::now();
    }

    fn position(&self, id: SocketId) -> Result<usize, usize> {
        self.members.binary_search_by_key(&id.0, |member| member.id.0)
    }
}

/// `frames` without some rising ranges. With none, the bytes are shared and not copied.
fn without<'a>(frames: &Bytes, ranges: impl Iterator<Item = &'a Range<usize>>) -> Bytes {
    let (mut kept, mut from) = (Vec::new(), 0);
    for range in ranges {
        if range.start > from {
            kept.reserve(frames.len() - from);
        }
        kept.extend_from_slice(&frames[from..range.start]);
        from = range.end;
    }
    if kept.is_empty() {
        return frames.slice(from..);
    }
    kept.extend_from_slice(&frames[from..]);
    kept.into()
}
