//! Editors' sockets.
//!
//! After the handshake a connection leaves actix-web for the thread of its document, where it is
//! one small task with no buffers while idle. Frames go through actix-http's own parser.

mod connection;
mod events;
mod handshake;
mod outlet;

pub use handshake::upgrade;
