//! What the parts of this crate share, and what keeps it in step with other processes.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use dashmap::{DashMap, DashSet};
use parking_lot::RwLock;
use remora_actors::Throttle;
use remora_store::{Database, Role, Scope, StoreError};
use tokio::sync::Mutex;

use crate::issue::{Fingerprint, fingerprint};
use crate::jwks::Jwks;
use crate::slots::Slots;
use crate::{AuthError, Caller, Settings};

/// How soon a revocation that another process stored takes effect here.
const CATCH_UP_EVERY: Duration = Duration::from_secs(1);

/// Also how long a key that an outside issuer has withdrawn can go on being trusted.
const TIDY_EVERY: Duration = Duration::from_mins(5);

/// The token of an agent that a command serves, given that command's own.
pub fn local_agent_token(command_token: &str) -> String {
    format!("{command_token}.agent")
}

/// Checks and issues tokens, and keeps accounts.
pub struct Authority {
    /// What it goes by.
    pub settings: Settings,
    /// Where it keeps things.
    pub store: Arc<Database>,
    pub(crate) throttle: Throttle,
    pub(crate) slots: Slots,
    pub(crate) jwks: Option<Jwks>,
    /// The static token, and that of commands on this machine.
    pub(crate) own_tokens: Vec<(Fingerprint, Arc<Caller>)>,
    pub(crate) remembered: DashMap<Fingerprint, Arc<Caller>>,
    pub(crate) revoked: DashSet<String>,
    without_agents: RwLock<HashSet<String>>,
    /// Held while catching up, so that an older reading never replaces a newer one.
    last_revocation: Mutex<i64>,
}

impl Authority {
    /// One that can issue and revoke. It must [watch](Self::watch) before it checks tokens.
    pub fn new(settings: Settings, store: Arc<Database>, throttle: Throttle) -> Self {
        let service = settings.caller("service:mcp", settings.tenancy.home(), Role::Owner);
        let local_agent = settings.command_token.as_deref().map(local_agent_token);
        let own = [
            (&local_agent, "Local agent", Scope::Write),
            (&settings.static_token, "MCP integration", Scope::Write),
            (&settings.command_token, "Command line", Scope::Admin),
        ];
        let own = own.into_iter().filter_map(|(token, name, scope)| {
            let caller = Caller { agent: Some(name.into()), scope, ..service.clone() };
            Some((fingerprint(token.as_ref()?), Arc::new(caller)))
        });
        Self {
            jwks: settings.outside.as_ref().map(|issuer| Jwks::new(issuer.jwks_url.clone())),
            own_tokens: own.collect(),
            slots: Slots::default(),
            remembered: DashMap::new(),
            revoked: DashSet::new(),
            without_agents: RwLock::default(),
            last_revocation: Mutex::default(),
            throttle,
            settings,
            store,
        }
    }

    /// Reads the revocations, and from then on keeps them and an outside issuer's keys fresh.
    pub async fn watch(self) -> Result<Arc<Self>, StoreError> {
        self.catch_up().await?;
        let this = Arc::new(self);
        tokio::spawn(this.clone().keep_catching_up());
        tokio::spawn(this.clone().keep_tidy());
        Ok(this)
    }

    /// Revokes tokens by id, here at once and elsewhere within a second.
    pub async fn revoke(&self, ids: Vec<String>) -> Result<(), StoreError> {
        self.store.revoke(ids).await?;
        self.catch_up().await
    }

    /// Whether a workspace lets agents in.
    pub fn allows_agents(&self, workspace: &str) -> bool {
        !self.without_agents.read().contains(workspace)
    }

    /// Turns a workspace's agents on or off. Their tokens stay.
    pub async fn allow_agents(&self, workspace: &str, are_allowed: bool) -> Result<(), StoreError> {
        self.store.allow_agents(workspace, are_allowed).await?;
        self.catch_up().await
    }

    pub(crate) async fn catch_up(&self) -> Result<(), StoreError> {
        let mut last = self.last_revocation.lock().await;
        for revocation in self.store.revocations(*last).await? {
            *last = revocation.number;
            self.revoked.insert(revocation.id);
        }
        let without_agents = self.store.workspaces_without_agents().await?;
        *self.without_agents.write() = without_agents.into_iter().collect();
        Ok(())
    }

    async fn keep_catching_up(self: Arc<Self>) {
        loop {
            tokio::time::sleep(CATCH_UP_EVERY).await;
            _ = self.catch_up().await.map_err(AuthError::from);
        }
    }

    async fn keep_tidy(self: Arc<Self>) {
        loop {
            tokio::time::sleep(TIDY_EVERY).await;
            let is_key_withdrawn = match &self.jwks {
                Some(jwks) => jwks.has_withdrawn_a_key().await,
                None => false,
            };
            self.remembered.retain(|_, caller| !is_key_withdrawn && self.confirm(caller).is_ok());
            _ = self.store.prune_credentials().await.map_err(AuthError::from);
        }
    }
}
