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
    pub async fn start(
        settings: Settings,
        access: remora_auth::Settings,
    ) -> anyhow::Result<Arc<Self>> {
        let services = crate::services::start(&settings, access).await?;
        let (authority, (sockets, draining)) = (services.authority.clone(), Default::default());
        Ok(Arc::new(Self { settings, authority, services, sockets, draining }))
    }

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

impl Listener {
    /// One on loopback, with no pages.
    pub fn for_agents(app: &Arc<App>) -> Self {
        Self { app: app.clone(), is_loopback: true, serves_editors: false, serves_agents: true }
    }
}
