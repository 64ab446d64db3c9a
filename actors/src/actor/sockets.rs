//! What the actor does for editors: joining, syncing, and taking their updates.

use std::sync::Arc;
use std::time::Duration;

use actix::prelude::*;
use bytes::Bytes;
use remora_document::pages::prose_page_id;
use remora_document::{Applied, ApplyError, Draft, metadata};
use remora_protocol::guard::Update;
use remora_protocol::{DocumentMessage, Outgoing, Refusal};
use remora_store::{Author, Effects, Folder, Level, Sharing, Touched, now};
use tokio::sync::OwnedSemaphorePermit;
use yrs::StateVector;

use super::DocumentActor;
use super::log::{Held, NewEntry, summarise};
use crate::room::{Member, SocketId};
use crate::{Denied, Need, Peer, Principal};

/// A cursor that moves with no edit to ride along with waits this long for company.
const PRESENCE_DELAY: Duration = Duration::from_millis(5);

/// The prose page of a document that a stock y-websocket client creates.
const FIRST_PAGE: &str = "main";

#[derive(Default)]
pub struct State {
    /// The whole document as a frame, which newcomers share until it changes.
    sync_reply: Option<Bytes>,
    is_flush_due: bool,
}

impl State {
    pub fn forget_sync_reply(&mut self) {
        self.sync_reply = None;
    }
}

impl DocumentActor {
    /// The one way into the live replica.
    pub(super) fn apply_live(&mut self, update: &Update) -> Result<Applied, ApplyError> {
        let applied = self.live.apply(update)?;
        if applied.is_news {
            self.sockets.forget_sync_reply();
        }
        Ok(applied)
    }

    /// Sends what is waiting, now or as soon as the room has rested.
    pub(super) fn flush_soon(&mut self, ctx: &mut Context<Self>) {
        let delay = match (self.room.has_updates(), self.room.rest()) {
            (true, None) => return self.flush(),
            (true, Some(rest)) => rest,
            (false, _) if !self.room.presence.has_changes() || self.log.has_uncommitted() => return,
            (false, rest) => rest.unwrap_or_default().max(PRESENCE_DELAY),
        };
        if !std::mem::replace(&mut self.sockets.is_flush_due, true) {
            ctx.run_later(delay, |actor, _| {
                actor.sockets.is_flush_due = false;
                actor.flush();
            });
        }
    }

    fn flush(&mut self) {
        self.tell_changes();
        self.room.flush();
    }

    /// Takes on sharing that was read from the store, unless a later version has come first.
    pub(super) fn reshare(&mut self, sharing: Sharing) {
        if let Some(record) =
            self.record.as_mut().filter(|it| it.sharing.version <= sharing.version)
        {
            record.sharing = sharing;
            self.review_members();
        }
    }

    /// Works out every member's level again, and closes those who have none.
    pub(super) fn review_members(&mut self) {
        let Some(record) = &self.record else { return };
        let mut outsiders = Vec::new();
        for member in self.room.members() {
            member.level = member.principal.level(&record.sharing);
            outsiders.extend((member.level == Level::None).then_some(member.id));
        }
        outsiders.into_iter().for_each(|id| self.room.expel(id, &Denied::MayNotView.into()));
    }

    fn send_when_stored(&mut self, to: SocketId, frame: Bytes, ctx: &mut Context<Self>) {
        self.when_stored(ctx, move |actor, _| {
            if let Some(member) = actor.room.member(to) {
                member.peer.send(frame);
            }
        });
    }

    fn send_presence(&mut self, to: SocketId) {
        let everyone = self.room.presence.everyone();
        if let Some(member) = self.room.member(to).filter(|_| !everyone.is_empty()) {
            member.peer.send(Outgoing::Awareness(&everyone).frame());
        }
    }

    fn sync_reply(&mut self, known: &StateVector) -> Bytes {
        let encode = || Outgoing::SyncStep2(&self.live.encode_since(known)).frame();
        // A newcomer may know a few of its own keystrokes, and still lacks everything else.
        let ours = self.live.state_vector();
        let is_newcomer = known.iter().all(|(client, _)| ours.get(client) == 0);
        if is_newcomer {
            self.sockets.sync_reply.get_or_insert_with(encode).clone()
        } else {
            encode()
        }
    }

    fn take_update(
        &mut self,
        from: SocketId,
        update: &Update,
        ctx: &mut Context<Self>,
    ) -> Result<(), Refusal> {
        let Some(member) = self.room.member(from) else { return Ok(()) };
        if member.level < Level::Edit {
            // Viewers, too, answer our sync request with what they have.
            if !self.live.has(update) {
                member.peer.refuse(&Denied::MayNotEdit.into());
            }
            return Ok(());
        }
        let author = Author { user: member.principal.user().clone(), agent: None };
        let folder = self.record.is_none().then(|| member.principal.new_folder()).flatten();
        let applied = self.apply_live(update)?;
        if !applied.is_news {
            return Ok(());
        }
        if self.record.is_none() {
            let (furnishing, applied) = self.furnish(update)?;
            self.publish(None, &furnishing, &applied, author.clone(), folder, ctx);
        }
        self.publish(Some(from), update, &applied, author, None, ctx);
        Ok(())
    }

    /// Adds the pages and title that a new document's `first` update does not bring itself.
    fn furnish(&mut self, first: &Update) -> Result<(Update, Applied), Refusal> {
        let mut draft = Draft::default();
        draft.apply(first)?;
        let ((), edited) =
            draft.edit(|edit| metadata::furnish(edit, &self.address.id, FIRST_PAGE, now()));
        let update =
            Update::check(edited.map_or(yrs::Update::EMPTY_V1.into(), |it| it.update.into()))?;
        let applied = self.apply_live(&update)?;
        Ok((update, applied))
    }

    /// Logs an update that the live replica has, and then passes it on.
    fn publish(
        &mut self,
        from: Option<SocketId>,
        update: &Update,
        applied: &Applied,
        author: Author,
        folder: Option<Folder>,
        ctx: &mut Context<Self>,
    ) {
        self.calls.note(update, applied);
        let is_summarised =
            self.record.is_none() || applied.roots.iter().any(|root| metadata::is_summarised(root));
        let summary = is_summarised.then(|| summarise(&self.live.read()));
        let update = update.bytes().clone();
        let blobs = self.meter.note(&update);
        let effects = (summary.is_some() || !blobs.is_empty())
            .then(|| Effects { summary, blobs, ..Effects::default() }.into());
        // An update that waits for others may turn out to be on any page.
        let touched = if applied.roots.is_empty() {
            Touched::SEVERAL
        } else {
            Touched::of(applied.roots.iter().filter_map(|it| prose_page_id(it)))
        };
        self.submit(
            NewEntry { update: update.clone(), author, folder, touched, operation: None, effects },
            ctx,
        );
        self.hold(Held::Broadcast(from, update), ctx);
    }
}

#[derive(Message)]
#[rtype("Result<(), Refusal>")]
pub struct Join {
    pub id: SocketId,
    pub peer: Arc<dyn Peer>,
    pub principal: Arc<dyn Principal>,
    pub need: Need,
}

impl Handler<Join> for DocumentActor {
    type Result = Result<(), Refusal>;

    fn handle(
        &mut self,
        Join { id, peer, principal, need }: Join,
        ctx: &mut Context<Self>,
    ) -> Self::Result {
        let level = self.admit(&*principal, need)?;
        self.room.add(Member { id, peer, principal, level, has_announced: false });
        // This request is the only way in which edits made offline arrive.
        self.send_when_stored(id, Outgoing::SyncStep1(&self.live.state_vector()).frame(), ctx);
        self.when_stored(ctx, move |actor, _| actor.send_presence(id));
        Ok(())
    }
}

/// What one read from a socket held. The permit is its share of what may be uncommitted.
#[derive(Message)]
#[rtype("()")]
pub struct Receive(pub SocketId, pub Vec<DocumentMessage>, pub OwnedSemaphorePermit);

impl Handler<Receive> for DocumentActor {
    type Result = ();

    fn handle(&mut self, Receive(from, messages, permit): Receive, ctx: &mut Context<Self>) {
        // The socket is about to be closed, and its editor will send this again.
        if self.closed.is_some() || self.room.member(from).is_none() {
            return;
        }
        for message in messages {
            match message {
                DocumentMessage::Awareness(announcements) => {
                    self.room.announce(from, announcements)
                }
                DocumentMessage::QueryAwareness => self.send_presence(from),
                DocumentMessage::Confirm(number) => {
                    let may_edit = self.room.member(from).is_some_and(|it| it.level >= Level::Edit);
                    self.send_when_stored(from, Outgoing::Stored(number, may_edit).frame(), ctx);
                }
                DocumentMessage::Sync(known) => {
                    let reply = self.sync_reply(&known);
                    self.send_when_stored(from, reply, ctx);
                }
                DocumentMessage::Update(update) => {
                    if let Err(refusal) = self.take_update(from, &update, ctx) {
                        tracing::warn!(document = %self.address.id, %refusal, "reloading after a bad update");
                        self.room.expel(from, &refusal);
                        return self.abandon(Denied::Restarting.into(), ctx);
                    }
                }
            }
        }
        self.hold(Held::Permit(permit), ctx);
        self.flush_soon(ctx);
    }
}

/// A member has shown a new token.
#[derive(Message)]
#[rtype("()")]
pub struct Renew(pub SocketId, pub Arc<dyn Principal>);

impl Handler<Renew> for DocumentActor {
    type Result = ();

    fn handle(&mut self, Renew(id, principal): Renew, _: &mut Context<Self>) {
        match (self.admit(&*principal, Need::Existing(Level::View)), self.room.member(id)) {
            (Ok(level), Some(member)) => (member.principal, member.level) = (principal, level),
            (Err(refusal), _) => self.room.expel(id, &refusal),
            (Ok(_), None) => {}
        }
    }
}

/// The document's sharing has been changed in the store.
#[derive(Message)]
#[rtype("()")]
pub struct Reshared(pub Sharing);

impl Handler<Reshared> for DocumentActor {
    type Result = ();

    fn handle(&mut self, Reshared(sharing): Reshared, ctx: &mut Context<Self>) {
        match self.record {
            Some(_) => self.reshare(sharing),
            // A read of the record that is under way may be older than the change.
            None => self.catch_up_soon(ctx),
        }
        self.flush_soon(ctx);
    }
}

#[derive(Message)]
#[rtype("()")]
pub struct Leave(pub SocketId);

impl Handler<Leave> for DocumentActor {
    type Result = ();

    fn handle(&mut self, Leave(id): Leave, ctx: &mut Context<Self>) {
        self.room.remove(id);
        self.flush_soon(ctx);
    }
}

/// Closes each socket as retryable, at some moment within this time.
#[derive(Message)]
#[rtype("()")]
pub struct Drain(pub Duration);

impl Handler<Drain> for DocumentActor {
    type Result = ();

    fn handle(&mut self, Drain(period): Drain, ctx: &mut Context<Self>) {
        for id in self.room.members().iter().map(|member| member.id) {
            ctx.run_later(period.mul_f64(fastrand::f64()), move |actor, ctx| {
                actor.room.expel(id, &Denied::Restarting.into());
                actor.flush_soon(ctx);
            });
        }
    }
}
