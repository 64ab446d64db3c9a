//! What is known of an operation without running it.

use remora_store::Scope;

/// What stands before an operation's name to make it a tool's.
pub const TOOL_PREFIX: &str = "docushark_";

/// An operation's name and annotations.
#[derive(Clone, Copy, Debug)]
pub struct Info {
    /// In snake case, at most 22 characters.
    pub name: &'static str,
    /// For people.
    pub title: &'static str,
    /// The subset of tools that it is listed in.
    pub group: Group,
    /// What it does to documents.
    pub effect: Effect,
    /// Whether calling it twice does no more than calling it once.
    pub is_idempotent: bool,
    /// Whether it reaches outside the relay.
    pub is_open_world: bool,
    /// The least that a token needs for it. What needs `Admin` is not offered to agents.
    pub scope: Scope,
    /// Whether agents are spared it, although they may call it.
    pub is_hidden: bool,
    /// Whether it takes `suggest`.
    pub is_suggestible: bool,
    /// Whether its answer must never be stored.
    pub is_secret: bool,
    /// The name of its tool, where a client insists on one.
    pub alias: Option<&'static str>,
}

/// What an operation does to documents.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Nothing.
    Reads,
    /// It adds or rearranges.
    Writes,
    /// It can overwrite or remove.
    Destroys,
}

/// A subset of the tools, for clients that limit how many they take.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::Display, strum::VariantNames,
)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Group {
    /// Part of every subset, since nothing can be done without them.
    Documents,
    /// Text, its structure, and fields.
    Prose,
    /// Canvas pages, shapes and icons.
    Diagram,
    /// The reference library.
    References,
    /// Stored files.
    Files,
    /// Owners, shares, folders and publishing.
    Sharing,
    /// Search, queries, the feed and links.
    Search,
    /// History, comments and suggestions.
    Review,
    /// Members and tokens, for owners.
    Admin,
}

impl Info {
    pub(crate) const fn new(
        name: &'static str,
        title: &'static str,
        group: Group,
        effect: Effect,
    ) -> Self {
        let scope = match (group, effect) {
            (Group::Admin, _) => Scope::Admin,
            (_, Effect::Reads) => Scope::Read,
            _ => Scope::Write,
        };
        Self {
            name,
            title,
            group,
            effect,
            scope,
            is_idempotent: false,
            is_open_world: false,
            is_suggestible: false,
            is_secret: false,
            is_hidden: false,
            alias: None,
        }
    }

    /// What agents call it, if it is offered to them.
    pub fn tool_name(self) -> Option<String> {
        (self.scope < Scope::Admin && !self.is_hidden)
            .then(|| self.alias.map_or_else(|| format!("{TOOL_PREFIX}{}", self.name), Into::into))
    }

    /// Whether it honours an idempotency key.
    pub fn takes_key(self) -> bool {
        !self.is_read() && !self.is_secret
    }

    pub(crate) const fn needs(self, scope: Scope) -> Self {
        Self { scope, ..self }
    }

    pub(crate) const fn suggestible(self) -> Self {
        Self { is_suggestible: true, scope: Scope::Suggest, ..self }
    }

    pub(crate) const fn hidden(self) -> Self {
        Self { is_hidden: true, ..self }
    }

    pub(crate) const fn secret(self) -> Self {
        Self { is_secret: true, ..self }
    }

    pub(crate) const fn alias(self, tool: &'static str) -> Self {
        Self { alias: Some(tool), ..self }
    }

    /// Whether it changes nothing.
    pub fn is_read(self) -> bool {
        self.effect == Effect::Reads
    }

    pub(crate) const fn open_world(self) -> Self {
        Self { is_open_world: true, ..self }
    }

    pub(crate) const fn idempotent(self) -> Self {
        Self { is_idempotent: true, ..self }
    }
}
