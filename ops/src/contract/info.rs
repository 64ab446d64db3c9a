//! What is known of an operation without running it.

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
    /// Owners, shares and folders.
    Sharing,
}

impl Info {
    pub(crate) const fn new(
        name: &'static str,
        title: &'static str,
        group: Group,
        effect: Effect,
    ) -> Self {
        Self { name, title, group, effect, is_idempotent: false, is_open_world: false }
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
