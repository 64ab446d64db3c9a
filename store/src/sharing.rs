//! Everything about a document that decides who may use it.

use std::str::FromStr;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const LONGEST_FOLDER: usize = 1024;

/// Who a document belongs to, who else was let in, and where it is filed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Sharing {
    /// A user id. A document without an owner is open to its whole workspace.
    pub owner: Option<Arc<str>>,
    /// What DocuShark's editor calls the owner.
    #[serde(skip)]
    pub owner_name: Option<String>,
    /// Other users' access.
    pub shares: Vec<Share>,
    /// Some tokens write only beneath certain folders.
    pub folder: Folder,
    /// About the time of its last change, and later than that of any change before.
    #[serde(skip)]
    pub version: i64,
    /// How often it has changed.
    #[serde(skip)]
    pub changes: u64,
}

impl Sharing {
    /// Gives a user this level by a share, in place of any that they had.
    pub fn grant(&mut self, user: &str, level: Level) {
        self.shares.retain(|share| share.user != user);
        self.shares.extend((level > Level::None).then(|| Share {
            user: user.to_owned(),
            level,
            name: None,
            at: None,
        }));
    }

    /// Makes this user the owner. The former one can still edit.
    pub fn transfer(&mut self, user: &str, name: Option<String>) {
        if let Some(former) = self.owner.replace(user.into()) {
            self.grant(&former, Level::Edit);
        }
        self.grant(user, Level::None);
        self.owner_name = name;
    }
}

/// One user's access to someone else's document.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Share {
    /// A user id.
    pub user: String,
    /// What they may do.
    pub level: Level,
    /// What DocuShark's editor calls them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// When that editor made the share.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at: Option<crate::Millis>,
}

/// What someone may do with a document. Each level includes those before it.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// Nothing.
    None,
    /// List, read and join.
    View,
    /// Comment, and suggest changes. No share gives just this.
    #[serde(skip)]
    Suggest,
    /// Change the content.
    Edit,
    /// Delete and share.
    Owner,
}

/// A path such as `docs/changelog`. The top is empty. Letter case is kept, and ignored.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Folder(pub(crate) String);

/// A path that cannot be a folder.
#[derive(Debug, thiserror::Error)]
#[error("a folder's path has at most {LONGEST_FOLDER} bytes, and no .. or control character.")]
pub struct BadFolder;

impl FromStr for Folder {
    type Err = BadFolder;

    fn from_str(path: &str) -> Result<Self, BadFolder> {
        let names =
            path.split(['/', '\\']).map(str::trim).filter(|name| !matches!(*name, "" | "."));
        let folder = Self(Vec::from_iter(names).join("/"));
        let is_bad = |name: &str| name == ".." || name.contains(char::is_control);
        if folder.0.len() > LONGEST_FOLDER || folder.names().any(is_bad) {
            return Err(BadFolder);
        }
        Ok(folder)
    }
}

impl Folder {
    /// Its path.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether it is `outer`, or beneath it.
    pub fn is_within(&self, outer: &Self) -> bool {
        let mut own = self.names().map(str::to_lowercase);
        outer.names().all(|name| own.next() == Some(name.to_lowercase()))
    }

    /// Where it is once `outer`, which it is within, has become `new`.
    pub fn moved(&self, outer: &Self, new: &Self) -> Result<Self, BadFolder> {
        Vec::from_iter(new.names().chain(self.names().skip(outer.names().count())))
            .join("/")
            .parse()
    }

    /// Each folder from the outermost down to this one, without the top.
    pub fn ancestry(&self) -> impl Iterator<Item = Self> {
        let ends = self.0.match_indices('/').map(|(at, _)| at).chain([self.0.len()]);
        ends.filter(|end| *end > 0).map(|end| Self(self.0[..end].to_owned()))
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.0.split_terminator('/')
    }
}
