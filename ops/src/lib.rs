//! Every operation: its arguments, result, annotations and handler, side by side.
//!
//! An operation is one type. Its doc comments are its description, its fields are its arguments,
//! and each interface is made from its [`Definition`]. To add one, implement [`DocumentOperation`]
//! or [`Operation`], and list the type in [`CATALOGUE`].

mod batch;
mod canvas;
mod context;
mod contract;
mod documents;
pub mod docushark;
pub mod editing;
mod export;
mod fields;
mod files;
mod pages;
mod prose;
mod reference;
mod references;
mod sharing;
mod skills;

use std::sync::LazyLock;

use remora_protocol::{Code, Refusal};

pub use context::{Context, Files, Services};
pub use contract::{Definition, DocumentOperation, Effect, Group, Info, Operation};
pub use files::{Transfer, inert_type, take_image};
pub use reference::reference;
pub use sharing::purge_shares;

/// Every operation, the most useful first, because some clients keep only the first few.
pub static CATALOGUE: LazyLock<Vec<Definition>> = LazyLock::new(|| {
    vec![
        Definition::of::<documents::ListDocuments>(),
        Definition::on_document::<documents::GetDocument>(),
        Definition::of::<documents::CreateDocument>(),
        Definition::of::<skills::GetSkills>(),
        Definition::on_document::<prose::GetOutline>(),
        Definition::on_document::<prose::GetProse>(),
        Definition::on_document::<prose::EditText>(),
        Definition::on_document::<prose::SetProse>(),
        Definition::on_document::<prose::InsertBlock>(),
        Definition::on_document::<prose::DeleteBlock>(),
        Definition::on_document::<canvas::GenerateDiagram>(),
        Definition::on_document::<canvas::RenderPage>(),
        Definition::on_document::<canvas::GetPage>(),
        Definition::of::<canvas::ListIcons>(),
        Definition::on_document::<canvas::AddShapes>(),
        Definition::on_document::<canvas::Connect>(),
        Definition::on_document::<canvas::UpdateShape>(),
        Definition::on_document::<canvas::DeleteShape>(),
        Definition::on_document::<prose::MoveBlock>(),
        Definition::on_document::<prose::InsertSection>(),
        Definition::on_document::<prose::RestructureOutline>(),
        Definition::on_document::<prose::GetTable>(),
        Definition::on_document::<prose::EditTable>(),
        Definition::on_document::<batch::Batch>(),
        Definition::on_document::<pages::AddProsePage>(),
        Definition::on_document::<pages::AddCanvasPage>(),
        Definition::on_document::<canvas::AddShape>(),
        Definition::on_document::<canvas::GetShape>(),
        Definition::on_document::<canvas::ArrangePage>(),
        Definition::on_document::<documents::RenameDocument>(),
        Definition::of::<export::ExportDocument>(),
        Definition::on_document::<fields::ListFields>(),
        Definition::on_document::<fields::SetFields>(),
        Definition::on_document::<files::AddFile>(),
        Definition::of::<files::ListFiles>(),
        Definition::of::<files::GetFile>(),
        Definition::on_document::<references::AddReference>(),
        Definition::on_document::<references::ListReferences>(),
        Definition::on_document::<pages::RenameProsePage>(),
        Definition::on_document::<pages::ReorderProsePages>(),
        Definition::on_document::<pages::DeleteProsePage>(),
        Definition::on_document::<pages::RenameCanvasPage>(),
        Definition::on_document::<pages::ReorderCanvasPage>(),
        Definition::on_document::<pages::DeleteCanvasPage>(),
        Definition::on_document::<canvas::ReorderShapes>(),
        Definition::of::<documents::DeleteDocument>(),
        Definition::of::<sharing::MoveDocument>(),
        Definition::of::<sharing::ShareDocument>(),
        Definition::of::<sharing::TransferDocument>(),
        Definition::of::<references::ResolveDoi>(),
        Definition::on_document::<references::UpdateReference>(),
        Definition::on_document::<references::DeleteReference>(),
        Definition::on_document::<references::SetCitationStyle>(),
        Definition::of::<files::GetStorage>(),
    ]
});

/// What stands before an operation's name to make it a tool's.
pub const TOOL_PREFIX: &str = "docushark_";

/// What an agent is told when it connects.
pub const INSTRUCTIONS: &str = include_str!("instructions.md");

/// The operation called `name`.
pub fn find(name: &str) -> Result<&'static Definition, Refusal> {
    let message = || format!("The tool {name:?} was not found; tools/list has the names.");
    CATALOGUE
        .iter()
        .find(|it| it.info.name == name)
        .ok_or_else(|| Refusal::new(Code::UnknownTool, message()))
}
