//! News of the workspace's documents, for a socket in DocuShark's dialect.

use std::sync::Arc;

use remora_actors::{Audience, Event, Happening, Principal};
use remora_auth::Caller;
use remora_protocol::Outgoing;
use remora_store::{Level, Record};
use serde_json::json;

use super::outlet::Outlet;

pub struct Subscriber(pub Arc<Caller>, pub Arc<Outlet>);

impl Audience for Subscriber {
    fn hear(&self, Event { id, what, person }: &Event, record: &Record) {
        let Self(caller, outlet) = self;
        if caller.level(&record.sharing) >= Level::View {
            let mut event = json!({ "eventType": what, "docId": id, "userId": person.as_deref().unwrap_or("system") });
            if *what != Happening::Deleted {
                event["metadata"] = remora_ops::docushark::entry(caller, record);
            }
            outlet.send(Outgoing::Event(&event).frame());
        }
    }
}
