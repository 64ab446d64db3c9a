//! Who is in a document. Each Yjs client id belongs to one socket, and only that socket sets it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use remora_protocol::awareness::Announcement;

use crate::room::SocketId;

/// Browser tabs pass on each other's states, so one socket may speak for a few clients.
const MOST_CLIENTS_PER_SOCKET: usize = 32;

/// How long a departure is remembered, so that a late echo cannot bring the client back.
const REMEMBER_DEPARTURES: Duration = Duration::from_secs(60);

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
    is_changed: bool,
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

    /// Removes a socket's clients, at the clocks that they had reached.
    pub fn leave(&mut self, socket: SocketId) {
        let own = self.clients.values().filter(|it| it.socket == socket && it.left_at.is_none());
        let own = Vec::from_iter(own.map(|it| (it.user.clone(), it.latest.clone())));
        for (user, latest) in own {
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

    pub fn forget_old_departures(&mut self) {
        self.clients.retain(|_, it| it.left_at.is_none_or(|at| at.elapsed() < REMEMBER_DEPARTURES));
    }

    fn set(&mut self, socket: SocketId, user: &Arc<str>, latest: Announcement) {
        let (id, left_at) = (latest.client, latest.state.is_none().then(Instant::now));
        let client = Client { latest, socket, user: user.clone(), left_at, is_changed: true };
        if !self.clients.insert(id, client).is_some_and(|known| known.is_changed) {
            self.changed.push(id);
        }
    }
}
