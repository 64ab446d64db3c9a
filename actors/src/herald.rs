//! Tells a workspace's editors that a document has been created, changed or deleted.
//!
//! It is a courtesy, which Redis may lose: an editor also asks for the list again.

use std::sync::{Arc, Weak};
use std::time::Duration;

use actix::prelude::*;
use foldhash::HashMap;
use remora_store::{Address, Record};
use serde::{Deserialize, Serialize};

use crate::Denied;
use crate::bus::{Heard, Notice};
use crate::registry::Shared;

/// An agent can write hundreds of times a second, and a list needs to hear of that only once.
const GATHERING: Duration = Duration::from_millis(100);

/// What happened to a document. Of several in a row, the last in this order is told.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "the names say it")]
pub enum Happening {
    Updated,
    Created,
    Deleted,
}

/// News of one document.
#[derive(Clone, Debug, Serialize, Deserialize, Message)]
#[rtype("()")]
pub struct Event {
    /// The document's id.
    pub id: Arc<str>,
    /// What happened.
    pub what: Happening,
    /// Who did it, if that was a person.
    pub person: Option<Arc<str>>,
}

/// Someone who listens.
pub trait Audience: Send + Sync {
    /// `record` is the document's as it is now. It may be one that they must not see.
    fn hear(&self, event: &Event, record: &Record);
}

/// Keeps a listener listening. A workspace's herald ends with the last one.
pub struct Subscription {
    _herald: Arc<Addr<Herald>>,
    _listener: Arc<dyn Audience>,
}

impl Subscription {
    pub(crate) fn new(herald: Arc<Addr<Herald>>, listener: Arc<dyn Audience>) -> Self {
        herald.do_send(Listen(Arc::downgrade(&listener)));
        Self { _herald: herald, _listener: listener }
    }
}

pub struct Herald {
    workspace: Arc<str>,
    shared: Arc<Shared>,
    audience: Vec<Weak<dyn Audience>>,
    waiting: HashMap<Arc<str>, Event>,
}

/// A workspace's channel on the bus, which no document can have.
pub fn channel(workspace: &Arc<str>) -> Address {
    Address { workspace: workspace.clone(), id: "".into() }
}

impl Herald {
    pub fn new(workspace: Arc<str>, shared: Arc<Shared>) -> Self {
        Self { workspace, shared, audience: Vec::new(), waiting: HashMap::default() }
    }

    fn tell(&mut self, ctx: &mut Context<Self>) {
        self.audience.retain(|it| it.strong_count() > 0);
        for event in std::mem::take(&mut self.waiting).into_values() {
            let (store, address) = (
                self.shared.store.clone(),
                Address { workspace: self.workspace.clone(), id: event.id.clone() },
            );
            let reading = async move { store.record(&address).await.map_err(Denied::from_store) };
            ctx.wait(reading.into_actor(self).map(move |found, herald, _| {
                let Ok(Some((record, is_deleted))) = found else { return };
                let what = if is_deleted {
                    Happening::Deleted
                } else {
                    event.what.min(Happening::Created)
                };
                let event = Event { what, ..event };
                herald
                    .audience
                    .iter()
                    .filter_map(Weak::upgrade)
                    .for_each(|it| it.hear(&event, &record));
            }));
        }
    }
}

impl Actor for Herald {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        if let Some(bus) = &self.shared.bus {
            bus.listen(&channel(&self.workspace), ctx.address().downgrade().recipient());
        }
    }
}

impl Drop for Herald {
    fn drop(&mut self) {
        self.shared.bus.iter().for_each(|bus| bus.stop_listening(&channel(&self.workspace)));
        self.shared.heralds.remove_if(&self.workspace, |_, it| it.strong_count() == 0);
    }
}

impl Handler<Event> for Herald {
    type Result = ();

    fn handle(&mut self, mut event: Event, ctx: &mut Context<Self>) {
        if self.audience.is_empty() {
            return;
        }
        if self.waiting.is_empty() {
            ctx.run_later(GATHERING, Self::tell);
        }
        event.what =
            self.waiting.get(&event.id).map_or(event.what, |earlier| earlier.what.max(event.what));
        self.waiting.insert(event.id.clone(), event);
    }
}

impl Handler<Heard> for Herald {
    type Result = ();

    fn handle(&mut self, heard: Heard, ctx: &mut Context<Self>) {
        if let Heard::Notice(_, Notice { event: Some(event), .. }) = heard {
            self.handle(event, ctx);
        }
    }
}

#[derive(Message)]
#[rtype("()")]
struct Listen(Weak<dyn Audience>);

impl Handler<Listen> for Herald {
    type Result = ();

    fn handle(&mut self, Listen(listener): Listen, _: &mut Context<Self>) {
        if self.audience.len().is_power_of_two() {
            self.audience.retain(|it| it.strong_count() > 0);
        }
        self.audience.push(listener);
    }
}
