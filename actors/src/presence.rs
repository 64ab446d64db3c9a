//! Who is in a document. Each Yjs client id belongs to one socket, and only that socket sets it.

use std::hash::BuildHasher;
use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use foldhash::fast::FixedState;
use remora_protocol::awareness::Announcement;

use crate::room::SocketId;

/// Browser tabs pass on each other's states, so one socket may speak for a few clients.
const MOST_CLIENTS_PER_SOCKET: usize = 32;

/// How long a departure is remembered, so that a late echo cannot bring the client back.
const REMEMBER_DEPARTURES: Duration = Duration::from_secs(60);

/// Another pod's client is gone once that pod has not mentioned it for this long.
const REMOTE_LIFETIME: Duration = Duration::from_secs(16);

/// Another pod counts as one socket, whose id has this bit.
const REMOTE: u64 = 1 << 63;

/// An agent that has written counts as one too, whose id starts with these two bits.
const AGENT: u64 = 0b01;

/// It is shown until the first sweep after this.
const AGENT_LIFETIME: Duration = Duration::from_secs(3);

#[derive(Default)]
pub struct Presence {
    clients: HashMap<u64, Client>,
    changed: Vec<u64>,
}

struct Client {
    latest: Announcement,
    socket: SocketId,
    user: Arc<str>,
    left_at: Option<Instant>,
    heard_at: Instant,
    is_changed: bool,
    /// Whether it is our own, and the other pods have yet to hear of its change.
    is_untold: bool,
}

impl Client {
    fn is_remote(&self) -> bool {
        self.socket.0 & REMOTE != 0
    }
}

/// Who is announcing.
#[derive(Clone, Copy)]
pub struct Speaker<'a> {
    pub socket: SocketId,
    pub user: &'a Arc<str>,
    /// A client's first word on a socket is about itself. Later ones may be echoes.
    pub is_first_word: bool,
}

impl Presence {
    /// Takes in an announcement, and returns what its speaker must be told.
    pub fn announce(&mut self, speaker: Speaker<'_>, new: Announcement) -> Option<Announcement> {
        let owned = || {
            let clients = self.clients.values();
            clients.filter(|it| it.socket == speaker.socket && it.left_at.is_none()).count()
        };
        let is_accepted = match self.clients.get(&new.client) {
            None => new.state.is_some() && owned() < MOST_CLIENTS_PER_SOCKET,
            Some(known) if known.user != *speaker.user => false,
            // Peers ignore a state at the clock of its removal. Told that it was removed, a
            // client that is back raises its clock and announces itself again.
            Some(known) if known.left_at.is_some() => {
                if new.state.is_some() && new.clock <= known.latest.clock {
                    return Some(known.latest.clone());
                }
                new.state.is_some() && owned() < MOST_CLIENTS_PER_SOCKET
            }
            Some(known) if known.socket == speaker.socket => {
                new.clock > known.latest.clock
                    || (new.clock == known.latest.clock && new.state.is_none())
            }
            // It has reconnected before its old socket timed out.
            Some(known) => {
                let is_current = new.clock + u64::from(speaker.is_first_word) > known.latest.clock;
                is_current && new.state.is_some() && owned() == 0
            }
        };
        if is_accepted {
            self.set(speaker.socket, speaker.user, new);
        }
        None
    }

    /// Shows an agent for a few seconds.
    pub fn visit(&mut self, user: &Arc<str>, agent: &str, state: Arc<str>) {
        let socket = SocketId(AGENT << 62 | FixedState::default().hash_one((user, agent)) >> 2);
        let known = self.clients.values().find(|it| it.socket == socket).map(|it| &it.latest);
        let (client, clock) =
            known.map_or_else(|| (fastrand::u32(..).into(), 1), |it| (it.client, it.clock + 1));
        self.set(socket, user, Announcement { client, clock, state: Some(state) });
    }

    /// Takes in what another pod says of one of its clients.
    pub fn hear(&mut self, pod: u64, user: &Arc<str>, new: Announcement, is_reminder: bool) {
        let socket = SocketId(pod | REMOTE);
        let is_accepted = match self.clients.get_mut(&new.client) {
            None => new.state.is_some(),
            Some(known) if known.user != *user => false,
            Some(known) if known.socket == socket => {
                known.heard_at = Instant::now();
                new.clock >= known.latest.clock && new != known.latest
            }
            // It has moved to that pod. What its old pod says of it no longer counts.
            Some(known) => {
                new.state.is_some() && new.clock + u64::from(!is_reminder) > known.latest.clock
            }
        };
        if is_accepted {
            self.set(socket, user, new);
        }
    }

    /// Our own clients that are here, with their users.
    pub fn own(&self) -> Vec<(Arc<str>, Announcement)> {
        let own = self.clients.values().filter(|it| !it.is_remote() && it.left_at.is_none());
        own.map(|it| (it.user.clone(), it.latest.clone())).collect()
    }

    /// Our own clients that have changed since the last call.
    pub fn take_untold(&mut self) -> Vec<(Arc<str>, Announcement)> {
        let take = |it: &mut Client| {
            std::mem::take(&mut it.is_untold).then(|| (it.user.clone(), it.latest.clone()))
        };
        self.clients.values_mut().filter_map(take).collect()
    }

    /// Removes a socket's clients, at the clocks that they had reached.
    pub fn leave(&mut self, socket: SocketId) {
        self.remove(|client| client.socket == socket);
    }

    fn remove(&mut self, is_gone: impl Fn(&Client) -> bool) {
        let gone = self.clients.values().filter(|it| it.left_at.is_none() && is_gone(it));
        for (socket, user, latest) in
            Vec::from_iter(gone.map(|it| (it.socket, it.user.clone(), it.latest.clone())))
        {
            self.set(socket, &user, Announcement { state: None, ..latest });
        }
    }

    /// Everyone who is here, for a newcomer.
    pub fn everyone(&self) -> Vec<Announcement> {
        let present = self.clients.values().filter(|client| client.left_at.is_none());
        present.map(|client| client.latest.clone()).collect()
    }

    pub fn has_changes(&self) -> bool {
        !self.changed.is_empty()
    }

    /// Hands over each changed client's latest announcement, with the socket that made it.
    pub fn drain_changes(&mut self, mut each: impl FnMut(SocketId, &Announcement)) {
        for id in self.changed.drain(..) {
            if let Some(client) = self.clients.get_mut(&id) {
                client.is_changed = false;
                each(client.socket, &client.latest);
            }
        }
    }

    /// Removes the clients of silent pods and agents that are done, and forgets old departures.
    pub fn expire(&mut self) {
        self.remove(|it| it.is_remote() && it.heard_at.elapsed() > REMOTE_LIFETIME);
        self.remove(|it| it.socket.0 >> 62 == AGENT && it.heard_at.elapsed() > AGENT_LIFETIME);
        self.clients.retain(|_, it| it.left_at.is_none_or(|at| at.elapsed() < REMEMBER_DEPARTURES));
    }

    fn set(&mut self, socket: SocketId, user: &Arc<str>, latest: Announcement) {
        let (id, heard_at, is_untold) = (latest.client, Instant::now(), socket.0 & REMOTE == 0);
        let left_at = latest.state.is_none().then_some(heard_at);
        let client = Client {
            latest,
            socket,
            user: user.clone(),
            left_at,
            heard_at,
            is_changed: true,
            is_untold,
        };
        if !self.clients.insert(id, client).is_some_and(|known| known.is_changed) {
            self.changed.push(id);
        }
    }
}
