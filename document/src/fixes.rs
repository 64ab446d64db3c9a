//! What the relay had to adjust in a caller's input. Whatever is not in the document is named here.

use serde::Serialize;

/// What was done about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    /// A key is not one that we know.
    DroppedUnknown,
    /// A value was not one of those allowed, and the default stands in.
    DroppedInvalid,
    /// A number was brought into range.
    Clamped,
    /// A field, reference, icon or shape that is named does not exist yet.
    Unresolved,
    /// Something could not be kept at all.
    Dropped,
    /// A structure went, and its content stayed.
    Unwrapped,
    /// A table's rows or spans did not add up.
    RebuiltTable,
    /// Content was moved out of a node that cannot hold it.
    StrippedChildren,
    /// An HTML element went, and its text stayed.
    UnwrappedElement,
    /// An HTML element went with all that it held.
    RemovedElement,
    /// Text inside an atom was ignored.
    StrippedAtomText,
    /// Something that looked like a tag was kept as text.
    KeptAsText,
    /// A part of the write would have undone someone else's change.
    KeptNewerEdit,
}

/// One kind of adjustment.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Fix {
    /// What was done.
    pub action: Action,
    /// Where it first happened: a top-level block's index, then node names.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// The argument that it happened to.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub field: String,
    /// The node or element that it happened to.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub node_type: String,
    /// How often it happened.
    pub count: usize,
    /// Why, in words.
    pub reason: String,
    /// The shape that it happened to, by its place in the input.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shape: Option<usize>,
    /// The revision with which to insist.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_revision: Option<String>,
}

impl Fix {
    /// A first occurrence, with no place.
    pub fn new(action: Action, node_type: impl Into<String>, reason: impl Into<String>) -> Self {
        let (node_type, reason) = (node_type.into(), reason.into());
        Self {
            action,
            path: None,
            field: String::new(),
            node_type,
            count: 1,
            reason,
            shape: None,
            base_revision: None,
        }
    }

    /// A fix to an argument.
    pub fn of_field(action: Action, field: impl Into<String>, reason: impl Into<String>) -> Self {
        Self { field: field.into(), ..Self::new(action, "", reason) }
    }
}

/// A write's fixes, with repeats counted and not listed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, schemars::JsonSchema)]
pub struct Fixes(Vec<Fix>);

impl Fixes {
    /// Beyond this many entries, the rest are counted in one.
    const MOST: usize = 50;

    /// Records a fix.
    pub fn add(&mut self, mut fix: Fix) {
        let is_same = |known: &Fix, fix: &Fix| {
            (known.action, &known.node_type, &known.reason)
                == (fix.action, &fix.node_type, &fix.reason)
        };
        if self.0.len() >= Self::MOST && !self.0.iter().any(|known| is_same(known, &fix)) {
            (fix.node_type, fix.reason) = ("other".into(), "More of the same kind.".into());
        }
        match self.0.iter_mut().find(|known| is_same(known, &fix)) {
            Some(known) => known.count += fix.count,
            None => self.0.push(fix),
        }
    }

    /// Whether the write was clean.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The fixes, in the order in which they first happened.
    pub fn iter(&self) -> impl Iterator<Item = &Fix> {
        self.0.iter()
    }
}

impl Extend<Fix> for Fixes {
    fn extend<I: IntoIterator<Item = Fix>>(&mut self, fixes: I) {
        fixes.into_iter().for_each(|fix| self.add(fix));
    }
}
