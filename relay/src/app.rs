//! What every endpoint shares.

use std::sync::Arc;

use remora_actors::Registry;
use remora_auth::Authenticator;
use remora_store::Documents;

use crate::settings::Settings;

pub struct App {
    pub settings: Settings,
    pub authenticator: Arc<Authenticator>,
    pub registry: Registry,
    pub store: Arc<dyn Documents>,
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
