//! Every operation: its arguments, result, annotations and handler, side by side.
//!
//! An operation is one type. Its doc comments are its description, its fields are its arguments,
//! and each interface is made from its [`Definition`]. To add one, implement [`DocumentOperation`]
//! or [`Operation`], and list the type in [`CATALOGUE`].

mod admin;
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
mod finding;
pub mod guidance;
mod index;
mod local;
mod manuscripts;
mod pages;
mod prose;
pub mod publishing;
mod references;
mod replay;
mod review;
mod sharing;
mod skills;
mod time;

use std::sync::LazyLock;

use remora_protocol::{Code, Refusal};

pub use context::{Context, Files, Services};
pub use contract::{
    Definition, DocumentOperation, Effect, Group, IDEMPOTENCY_KEY, Info, Operation, Signature,
    TOOL_PREFIX, directory, openapi, reference,
};
pub use files::{Transfer, inert_type, take_image};
pub use index::Indexer;
pub use local::LocalDocuments;
pub use publishing::Sites;
pub use sharing::purge_shares;

/// Every operation, the most useful first, because some clients keep only the first few.
pub static CATALOGUE: LazyLock<Vec<Definition>> = LazyLock::new(|| {
    vec![
        Definition::of::<finding::ListDocuments>(),
        Definition::on_document::<documents::GetDocument>(),
        Definition::of::<documents::CreateDocument>(),
        Definition::of::<skills::GetSkills>(),
        Definition::of::<finding::Search>(),
        Definition::on_document::<prose::GetOutline>(),
        Definition::on_document::<prose::GetProse>(),
        Definition::on_document::<prose::EditText>(),
        Definition::on_document::<prose::SetProse>(),
        Definition::on_document::<prose::InsertBlock>(),
        Definition::on_document::<prose::DeleteBlock>(),
        Definition::of::<finding::GetChanges>(),
        Definition::of::<review::ListComments>(),
        Definition::of::<review::ReplyToComment>(),
        Definition::of::<review::AddComment>(),
        Definition::of::<review::ResolveComment>(),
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
        Definition::of::<review::ListHistory>(),
        Definition::of::<review::GetDiff>(),
        Definition::on_document::<review::Revert>(),
        Definition::of::<finding::QueryDocuments>(),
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
        Definition::on_document::<documents::SetTags>(),
        Definition::of::<finding::CheckLinks>(),
        Definition::of::<review::SaveVersion>(),
        Definition::of::<review::DeleteVersion>(),
        Definition::of::<review::ListSuggestions>(),
        Definition::of::<review::RejectSuggestion>(),
        Definition::of::<review::AcceptSuggestion>(),
        Definition::of::<publishing::PublishDocument>(),
        Definition::of::<publishing::UnpublishDocument>(),
        Definition::of::<publishing::ListPublished>(),
        Definition::of::<finding::SearchSources>(),
        Definition::of::<finding::FetchSource>(),
        Definition::on_document::<manuscripts::GetManuscript>(),
        Definition::of::<manuscripts::PutManuscript>(),
        Definition::of::<admin::ListMembers>(),
        Definition::of::<admin::InviteMember>(),
        Definition::of::<admin::SetMemberRole>(),
        Definition::of::<admin::RemoveMember>(),
        Definition::of::<admin::ListTokens>(),
        Definition::of::<admin::CreateToken>(),
        Definition::of::<admin::RevokeToken>(),
    ]
});

/// The operation called `name`.
pub fn find(name: &str) -> Result<&'static Definition, Refusal> {
    CATALOGUE.iter().find(|it| it.info.name == name).ok_or_else(|| unknown(name))
}

/// The operation that agents know by this name, which may lack its prefix.
pub fn find_tool(name: &str) -> Result<&'static Definition, Refusal> {
    let aliased = CATALOGUE.iter().find(|it| it.info.alias == Some(name));
    let found = aliased.map_or_else(|| find(name.trim_start_matches(TOOL_PREFIX)), Ok)?;
    Some(found).filter(|it| it.info.tool_name().is_some()).ok_or_else(|| unknown(name))
}

fn unknown(name: &str) -> Refusal {
    Refusal::new(
        Code::UnknownTool,
        format!("The tool {name:?} was not found; tools/list has the names."),
    )
}
