//! Resident documents: one actor each, found through the [`Registry`].
//!
//! ```text
//! editor's update -> applied to the live replica -> group commit -> the other sockets
//! tool call -> run on the draft, off the arbiter -> group commit -> live replica, sockets, reply
//! ```
//!
//! One rule holds throughout: nothing leaves an actor before all that it contains is on disk.

mod access;
mod actor;
mod bases;
mod bus;
mod commit;
mod handles;
mod herald;
pub mod metrics;
mod presence;
mod rates;
mod registry;
mod room;
mod session;
mod throttle;

pub use access::{Denied, Limits, Need, Principal};
pub use actor::summarise;
pub use handles::{Document, Membership, Request};
pub use herald::{Audience, Event, Happening, Subscription};
pub use rates::{Bucket, Buckets, Rate, Rates};
pub use registry::{Registry, Settings};
pub use room::Peer;
pub use session::{Job, Session};
pub use throttle::Throttle;
