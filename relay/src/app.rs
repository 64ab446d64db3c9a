//! What every endpoint shares.

use std::sync::Arc;

use remora_auth::Authenticator;
use remora_ops::Services;

use crate::settings::Settings;

pub struct App {
    pub settings: Settings,
    pub authenticator: Arc<Authenticator>,
    pub services: Arc<Services>,
    /// Each open socket holds a clone, so that shutdown can wait for their goodbyes.
    pub sockets: Arc<()>,
}

/// One listening port, and what it serves.
#[derive(Clone)]
pub struct Listener {
    pub app: Arc<App>,
    pub is_loopback: bool,
    pub serves_editors: bool,
    pub serves_agents: bool,
}
