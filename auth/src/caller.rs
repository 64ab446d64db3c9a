//! An authenticated caller, and the rule for what it may do with a document.

use std::sync::Arc;

use remora_actors::{Limits, Principal};
use remora_store::{Level, Millis, Sharing};
use serde::{Deserialize, Serialize};

/// A user's standing in a workspace.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::EnumString,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Role {
    /// Owns every document.
    Owner,
    /// Has its own documents, and those shared with it.
    Member,
    /// Can read at most.
    Viewer,
}

/// Whoever a valid token names.
#[derive(Debug)]
pub struct Caller {
    /// The user id.
    pub user: Arc<str>,
    /// The one workspace that the token opens.
    pub workspace: Arc<str>,
    /// The user's role there.
    pub role: Role,
    pub(crate) agent: Arc<str>,
    pub(crate) token_id: String,
    pub(crate) expires_at: Millis,
    pub(crate) are_documents_private: bool,
    pub(crate) limits: Limits,
}

impl Principal for Caller {
    fn user(&self) -> &Arc<str> {
        &self.user
    }

    fn agent(&self) -> &Arc<str> {
        &self.agent
    }

    fn level(&self, sharing: &Sharing) -> Level {
        let by_default = match &sharing.owner {
            _ if self.role == Role::Owner => Level::Owner,
            Some(owner) if *owner == self.user => Level::Owner,
            Some(_) if self.are_documents_private => Level::None,
            _ => Level::Edit,
        };
        let shares = sharing.shares.iter().filter(|share| *share.user == *self.user);
        let level = shares.map(|share| share.level).fold(by_default, Level::max);
        if self.role == Role::Viewer { level.min(Level::View) } else { level }
    }

    fn may_create(&self) -> bool {
        self.role != Role::Viewer
    }

    fn limits(&self) -> Limits {
        self.limits
    }
}
