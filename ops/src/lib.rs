//! Every operation: its arguments, result, annotations and handler, side by side.
//!
//! An operation is one type. Its doc comments are its description, its fields are its arguments,
//! and each interface is made from its [`Definition`]. To add one, implement [`DocumentOperation`]
//! or [`Operation`], and list the type in [`CATALOGUE`].

mod contract;
mod documents;
mod prose;

use std::sync::LazyLock;

pub use contract::{Context, Definition, DocumentOperation, Effect, Group, Info, Operation};

/// Every operation, the most useful first, because some clients keep only the first few.
pub static CATALOGUE: LazyLock<Vec<Definition>> = LazyLock::new(|| {
    vec![
        Definition::of::<documents::ListDocuments>(),
        Definition::on_document::<documents::GetDocument>(),
        Definition::of::<documents::CreateDocument>(),
        Definition::on_document::<prose::GetProse>(),
        Definition::on_document::<prose::SetProse>(),
        Definition::on_document::<prose::AddProsePage>(),
        Definition::on_document::<documents::RenameDocument>(),
        Definition::of::<documents::DeleteDocument>(),
    ]
});

/// What an agent is told when it connects.
pub const INSTRUCTIONS: &str = include_str!("instructions.md");

/// The operation called `name`.
pub fn find(name: &str) -> Option<&'static Definition> {
    CATALOGUE.iter().find(|definition| definition.info.name == name)
}
