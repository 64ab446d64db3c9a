//! What every endpoint shares.

use std::sync::{Arc, OnceLock};

use remora_auth::Authority;
use remora_ops::Services;

use crate::settings::Settings;

pub struct App {
    pub settings: Settings,
    pub authority: Arc<Authority>,
    pub services: Arc<Services>,
    /// Each open socket holds a clone, so that shutdown can wait for their goodbyes.
    pub sockets: Arc<()>,
    /// Set once the process has been told to stop.
    pub draining: OnceLock<()>,
}

impl App {
    pub fn is_draining(&self) -> bool {
        self.draining.get().is_some()
    }

    pub fn open_sockets(&self) -> usize {
        Arc::strong_count(&self.sockets) - 1
    }
}

/// One listening port, and what it serves.
#[derive(Clone)]
pub struct Listener {
    pub app: Arc<App>,
    pub is_loopback: bool,
    pub serves_editors: bool,
    pub serves_agents: bool,
}
