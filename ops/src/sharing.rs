//! Sharing, transferring and filing documents. None of it touches their content.

use std::sync::Arc;

use remora_actors::{Denied, Event, Happening, Principal};
use remora_protocol::{Code, Refusal};
use remora_store::{Author, BadFolder, Folder, Level, News, Receipt, Record, Sharing};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Context, Effect, Group, Info, Operation, Services};

/// A try fails only because another change has landed.
const MOST_TRIES: usize = 100;

/// The folder that an argument names.
pub fn folder(argument: &str, path: &str) -> Result<Folder, Refusal> {
    path.parse().map_err(|error: BadFolder| Refusal::invalid(format!("{argument}: {error}")))
}

pub fn not_writable(folder: &Folder) -> Refusal {
    let message = format!(
        "You may not write in the folder {:?}; name one that your token covers.",
        folder.as_str()
    );
    Refusal::new(Code::EditForbidden, message)
}

enum Documents {
    One(String),
    /// Those that the caller can see.
    Within(Folder),
}

impl Documents {
    /// Their records, if the caller has this level on all.
    async fn find(&self, context: &Context, needed: Level) -> Result<Vec<Record>, Refusal> {
        let records = match self {
            Self::One(id) => vec![context.record(id).await?],
            Self::Within(folder) => {
                let mut records = context.records().await?;
                records.retain(|it| it.sharing.folder.is_within(folder));
                records
            }
        };
        for record in &records {
            Denied::unless(context.caller.level(&record.sharing), needed)?;
        }
        Ok(records)
    }

    /// Changes all of them or none. `change` runs again if someone else gets in between.
    async fn reshare<T: Serialize>(
        &self,
        context: &Context,
        needed: Level,
        change: impl Fn(&mut [Record]) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        for _ in 0..MOST_TRIES {
            let mut records = self.find(context, needed).await?;
            let answer = change(&mut records)?;
            let news = News::new(
                if needed == Level::Owner { "shared" } else { "moved" },
                context.caller.author(),
            );
            if store(
                &context.services,
                records,
                news,
                context.receipt_for(&answer),
                context.person(),
            )
            .await?
            {
                return Ok(answer);
            }
        }
        Err(Denied::Unavailable.into())
    }
}

/// Returns whether the records were still current, and so are stored and in force.
async fn store(
    services: &Services,
    records: Vec<Record>,
    news: News,
    receipt: Option<Receipt>,
    person: Option<Arc<str>>,
) -> Result<bool, Denied> {
    let stored = services.store.reshare(records.clone(), news, receipt).await;
    let Some(version) = stored.map_err(Denied::from_store)? else { return Ok(false) };
    for mut record in records {
        (record.sharing.version, record.sharing.changes) = (version, record.sharing.changes + 1);
        let event = Event {
            id: record.address.id.clone(),
            what: Happening::Updated,
            person: person.clone(),
        };
        services.registry.announce(&record.address.workspace, event);
        services.registry.reshare(record);
    }
    Ok(true)
}

/// Takes back every share that a user has in a workspace, and returns how many there were.
pub async fn purge_shares(
    services: &Services,
    workspace: &str,
    user: &str,
) -> Result<usize, Denied> {
    for _ in 0..MOST_TRIES {
        let mut records = services.store.list(workspace).await.map_err(Denied::from_store)?;
        records.retain(|record| record.sharing.shares.iter().any(|share| share.user == user));
        records.iter_mut().for_each(|record| record.sharing.grant(user, Level::None));
        let count = records.len();
        let news = News::new("shared", Author { user: user.into(), agent: None });
        if store(services, records, news, None, None).await? {
            return Ok(count);
        }
    }
    Err(Denied::Unavailable)
}

/// Changes the sharing of a document that the caller owns, and returns it.
pub(crate) async fn reshare(
    context: &Context,
    id: &str,
    change: impl Fn(&mut Sharing) -> Result<(), Refusal>,
) -> Result<Sharing, Refusal> {
    let change = |records: &mut [Record]| {
        change(&mut records[0].sharing).map(|()| records[0].sharing.clone())
    };
    Documents::One(id.to_owned()).reshare(context, Level::Owner, change).await
}

/// The same, for a user whom the caller names. Only its owner is told whether there is such a user.
async fn reshare_for(
    context: &Context,
    document_id: String,
    name: &str,
    change: impl Fn(&mut Sharing, &str),
) -> Result<Sharing, Refusal> {
    let found = context.services.authority.user_id(&context.caller.workspace, name).await;
    let found = found.map_err(Denied::from_store)?;
    let change = |sharing: &mut Sharing| {
        // Someone who has left can still be taken off a document.
        let is_named_there = sharing.owner.as_deref() == Some(name)
            || sharing.shares.iter().any(|it| it.user == name);
        let user = Some(name).filter(|_| is_named_there).or(found.as_deref()).ok_or_else(|| {
            Refusal::new(
                Code::UnknownUser,
                format!("The workspace has no member or token called {name:?}; check the name."),
            )
        })?;
        change(sharing, user);
        Ok(())
    };
    reshare(context, &document_id, change).await
}

/// Let a user view or edit a document, or take that back. Only an owner can. Returns who has access.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ShareDocument {
    /// The document's id.
    doc_id: String,
    /// The name of a member, or of a token.
    user: String,
    /// What they may do from now on.
    permission: Permission,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Permission {
    View,
    Edit,
    None,
}

impl Operation for ShareDocument {
    const INFO: Info =
        Info::new("share_document", "Share a document", Group::Sharing, Effect::Destroys)
            .idempotent();
    type Output = Sharing;

    async fn run(self, context: Context) -> Result<Sharing, Refusal> {
        let level = match self.permission {
            Permission::View => Level::View,
            Permission::Edit => Level::Edit,
            Permission::None => Level::None,
        };
        reshare_for(&context, self.doc_id, &self.user, |sharing, user| sharing.grant(user, level))
            .await
    }
}

/// Make another user the owner of a document. Only an owner can. Whoever owned it can still edit it.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TransferDocument {
    /// The document's id.
    doc_id: String,
    /// The name of a member, or of a token.
    user: String,
}

impl Operation for TransferDocument {
    const INFO: Info =
        Info::new("transfer_document", "Transfer a document", Group::Sharing, Effect::Destroys)
            .idempotent();
    type Output = Sharing;

    async fn run(self, context: Context) -> Result<Sharing, Refusal> {
        reshare_for(&context, self.doc_id, &self.user, |sharing, user| sharing.transfer(user, None))
            .await
    }
}

/// Put a document in a folder, or move a whole folder with its subfolders. A folder exists for as long
/// as something is in it. Returns the ids and new folders of what was moved.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MoveDocument {
    /// The document to move.
    doc_id: Option<String>,
    /// Or the folder to move. Documents that you cannot see stay in it.
    from_folder: Option<String>,
    /// Where the document goes, or the folder's new path, such as docs/changelog. The top is /.
    folder: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Moved {
    moved: Vec<Filed>,
}

#[derive(Serialize, JsonSchema)]
struct Filed {
    id: Arc<str>,
    folder: Folder,
}

impl Operation for MoveDocument {
    const INFO: Info =
        Info::new("move_document", "Move a document or a folder", Group::Sharing, Effect::Writes);
    type Output = Moved;

    async fn run(self, context: Context) -> Result<Moved, Refusal> {
        let destination = folder("folder", &self.folder)?;
        let documents = match (self.doc_id, self.from_folder) {
            (Some(id), None) => Documents::One(id),
            (None, Some(path)) => Documents::Within(folder("fromFolder", &path)?),
            _ => return Err(Refusal::invalid("give either docId or fromFolder.")),
        };
        let move_one = |Record { address, sharing, .. }: &mut Record| {
            let source =
                if let Documents::Within(source) = &documents { source } else { &sharing.folder };
            let moved = sharing.folder.moved(source, &destination);
            sharing.folder = moved.map_err(|error| Refusal::invalid(format!("folder: {error}")))?;
            if !context.caller.may_write_in(&sharing.folder) {
                return Err(not_writable(&sharing.folder));
            }
            Ok(Filed { id: address.id.clone(), folder: sharing.folder.clone() })
        };
        let move_all = |records: &mut [Record]| {
            if records.is_empty() {
                return Err(Refusal::new(
                    Code::UnknownDoc,
                    "No document was found in that folder; list_documents shows each one's.",
                ));
            }
            Ok(Moved { moved: records.iter_mut().map(move_one).collect::<Result<_, _>>()? })
        };
        documents.reshare(&context, Level::Edit, move_all).await
    }
}
