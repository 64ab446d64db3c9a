//! An authenticated caller, and the rule for what it may do with a document.

use std::sync::Arc;

use remora_actors::{Limits, Principal};
use remora_store::{Folder, Level, Millis, Role, Scope, Sharing, TokenKind};

use crate::Settings;

/// Whoever a valid token names.
#[derive(Clone, Debug)]
pub struct Caller {
    /// The user id.
    pub user: Arc<str>,
    /// The one workspace that the token opens.
    pub workspace: Arc<str>,
    /// The user's role there.
    pub role: Role,
    /// What the token is for, if the relay keeps a record of it.
    pub kind: Option<TokenKind>,
    pub(crate) agent: Option<Arc<str>>,
    pub(crate) token_id: String,
    pub(crate) expires_at: Millis,
    pub(crate) scope: Scope,
    /// If there are any, it writes only beneath them.
    pub(crate) folders: Vec<Folder>,
    pub(crate) are_documents_private: bool,
    pub(crate) limits: Limits,
    pub(crate) most_editors: Option<u64>,
}

impl Settings {
    /// A caller whose token has no id and no restriction, and never expires.
    pub(crate) fn caller(&self, user: &str, workspace: &str, role: Role) -> Caller {
        Caller {
            user: user.into(),
            agent: Some(user.into()),
            workspace: workspace.into(),
            role,
            kind: None,
            token_id: String::new(),
            expires_at: Millis::MAX,
            scope: Scope::Write,
            folders: Vec::new(),
            are_documents_private: self.are_documents_private,
            limits: self.limits,
            most_editors: self.most_editors,
        }
    }
}

impl Caller {
    /// Whether it may write anywhere at all.
    pub fn may_write(&self) -> bool {
        self.has_scope(Scope::Write)
    }

    /// Whether its role and its token let it go this far.
    pub fn has_scope(&self, scope: Scope) -> bool {
        scope == Scope::Read || (self.role != Role::Viewer && self.scope >= scope)
    }

    /// Whether it may write in this folder.
    pub fn may_write_in(&self, folder: &Folder) -> bool {
        self.may_write() && self.covers(folder)
    }

    fn covers(&self, folder: &Folder) -> bool {
        self.folders.is_empty() || self.folders.iter().any(|own| folder.is_within(own))
    }

    /// Whether it may manage the workspace's members and tokens.
    pub fn is_admin(&self) -> bool {
        self.role == Role::Owner && self.scope == Scope::Admin && self.folders.is_empty()
    }

    /// Its user, unless it may read every document.
    pub fn reader(&self) -> Option<Arc<str>> {
        (self.role != Role::Owner && self.are_documents_private).then(|| self.user.clone())
    }

    /// The same caller at an editor, where its calls are a person's.
    pub fn in_person(&self) -> Self {
        Self { agent: None, ..self.clone() }
    }

    /// The same caller, kept to one of the folders in which it may write.
    pub fn within(&self, folder: Folder) -> Option<Self> {
        self.may_write_in(&folder).then(|| Self { folders: vec![folder], ..self.clone() })
    }
}

impl Principal for Caller {
    fn user(&self) -> &Arc<str> {
        &self.user
    }

    fn agent(&self) -> Option<&Arc<str>> {
        self.agent.as_ref()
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
        match self.scope {
            _ if !self.has_scope(Scope::Suggest) || !self.covers(&sharing.folder) => {
                level.min(Level::View)
            }
            Scope::Suggest => level.min(Level::Suggest),
            _ => level,
        }
    }

    fn new_folder(&self) -> Option<Folder> {
        self.may_write().then(|| self.folders.first().cloned().unwrap_or_default())
    }

    fn limits(&self) -> Limits {
        self.limits
    }
}
