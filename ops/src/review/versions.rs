//! Named versions. Each holds the whole document, and so outlives the log.

use remora_document::ids;
use remora_protocol::{Code, Refusal};
use remora_store::{Amendment, Annotation, AnnotationKind, Level};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Margin, Signature, about};
use crate::documents::{Deleted, required_name};
use crate::index::Details;
use crate::{Context, Effect, Group, Info, Operation};

#[derive(Serialize, JsonSchema)]
pub struct Version {
    pub id: String,
    name: String,
    #[serde(flatten)]
    signature: Signature,
}

impl Margin<'_> {
    /// Newest first.
    pub(super) async fn versions(&self) -> Result<Vec<Version>, Refusal> {
        let version = |(Annotation { id, author, at, .. }, name)| Version {
            id,
            name,
            signature: Signature::of(&author, at),
        };
        Ok(self.list(AnnotationKind::Version).await?.into_iter().rev().map(version).collect())
    }

    /// The one with this id, or the newest with this name.
    pub(super) async fn version(&self, wanted: &str) -> Result<Option<Version>, Refusal> {
        let is_it = |it: &Version| {
            it.id == wanted || it.name.to_lowercase() == wanted.trim().to_lowercase()
        };
        Ok(self.versions().await?.into_iter().find(is_it))
    }
}

/// Give the document as it is now a name. That version is kept for good, with its files, and get_diff
/// and revert take it.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SaveVersion {
    /// The document's id.
    doc_id: String,
    /// What to call it.
    name: String,
}

impl Operation for SaveVersion {
    const INFO: Info = Info::new("save_version", "Name a version", Group::Review, Effect::Writes);
    type Output = Version;

    async fn run(self, context: Context) -> Result<Version, Refusal> {
        let margin = Margin::of(&context, &self.doc_id, Level::Edit).await?;
        let (id, name) = (ids::annotation("version"), required_name(&self.name)?.to_owned());
        let (state, blobs) = context
            .read(&self.doc_id, |it| Ok((it.edit.state(), it.edit.footprint().blobs)))
            .await?;
        let added = Amendment::Add(
            AnnotationKind::Version,
            margin.annotation(&id, &name),
            state.into(),
            blobs,
        );
        let details = Details { text: Some(name.clone()), ..about(&id) };
        let answer = Version { id, name, signature: margin.signature() };
        margin.amend(added, "versioned", details, &answer).await.map(|_| answer)
    }
}

/// Delete a named version for good. Only an owner can.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DeleteVersion {
    /// The document's id.
    doc_id: String,
    /// The version's id or name.
    version: String,
}

impl Operation for DeleteVersion {
    const INFO: Info =
        Info::new("delete_version", "Delete a named version", Group::Review, Effect::Destroys);
    type Output = Deleted;

    async fn run(self, context: Context) -> Result<Deleted, Refusal> {
        let margin = Margin::of(&context, &self.doc_id, Level::Owner).await?;
        let message =
            || format!("The version {:?} was not found; list_history has the names.", self.version);
        let id = margin
            .version(&self.version)
            .await?
            .ok_or_else(|| Refusal::new(Code::HistoryNotFound, message()))?
            .id;
        let answer = Deleted { deleted: id.clone() };
        margin
            .amend(Amendment::Remove(id), "unversioned", about(&answer.deleted), &answer)
            .await
            .map(|_| answer)
    }
}
