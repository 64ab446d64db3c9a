//! Tells a workspace's editors that a document has been created, changed or deleted.
//!
//! It is a courtesy, which Redis may lose: an editor also asks for the list again.

use std::sync::{Arc, Weak};
use std::time::Duration;

use actix::prelude::*;
use foldhash::HashMap;
use remora_store::{Address, Database, Record};
use serde::{Deserialize, Serialize};

use crate::Denied;
use crate::bus::{Heard, Notice};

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

/// Someone who listens, for as long as they exist.
pub trait Audience: Send + Sync {
    /// `record` is the document's as it is now. It may be one that they must not see.
    fn hear(&self, event: &Event, record: &Record);
}

pub struct Herald {
    workspace: Arc<str>,
    store: Arc<Database>,
    audience: Vec<Weak<dyn Audience>>,
    waiting: HashMap<Arc<str>, Event>,
}

/// A workspace's channel on the bus, which no document can have.
pub fn channel(workspace: &Arc<str>) -> Address {
    Address { workspace: workspace.clone(), id: "".into() }
}

impl Herald {
    pub fn new(workspace: Arc<str>, store: Arc<Database>) -> Self {
        Self { workspace, store, audience: Vec::new(), waiting: HashMap::default() }
    }

    fn tell(&mut self, ctx: &mut Context<Self>) {
        self.audience.retain(|it| it.strong_count() > 0);
        for event in std::mem::take(&mut self.waiting).into_values() {
            let (store, address) = (
                self.store.clone(),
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
pub struct Listen(pub Weak<dyn Audience>);

impl Handler<Listen> for Herald {
    type Result = ();

    fn handle(&mut self, Listen(listener): Listen, _: &mut Context<Self>) {
        if self.audience.len().is_power_of_two() {
            self.audience.retain(|it| it.strong_count() > 0);
        }
        self.audience.push(listener);
    }
}
