//! Listing, reading, saving and sharing whole documents.

use remora_actors::{Denied, Happening, Job, Need, Principal, Session};
use remora_auth::Caller;
use remora_document::portable::{self, Precedence};
use remora_protocol::Refusal;
use remora_store::{Level, Record, Share, Sharing, now};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{conflict, parse, success};
use crate::{Context, sharing};

/// A save's name in the log.
pub(super) const PUT: &str = "put_document";

/// A document as a list or an event shows it to this caller.
pub fn entry(caller: &Caller, record: &Record) -> Value {
    let Record { address, summary, .. } = record;
    // The editor works out for itself who may edit, and does not know that all members may.
    let mut sharing = record.sharing.clone();
    if caller.level(&sharing) == Level::Edit
        && !sharing.shares.iter().any(|it| *it.user == *caller.user && it.level == Level::Edit)
    {
        sharing.grant(&caller.user, Level::Edit);
    }
    let mut entry = serde_json::from_str(&summary.details).unwrap_or_else(|_| json!({}));
    entry.as_object_mut().map(|keys| keys.shift_remove(portable::FILE_NAME));
    describe(&mut entry, &address.id, &sharing, record.version(), record.modified_at);
    (entry["name"], entry["createdAt"]) = (json!(summary.name), record.created_at.into());
    entry["pageCount"] = (summary.canvas_pages + summary.prose_pages).max(1).into();
    (entry["prosePageCount"], entry["sizeBytes"]) =
        (summary.prose_pages.into(), record.bytes.into());
    entry
}

/// Adds what the catalogue knows of a document.
pub(super) fn describe(
    document: &mut Value,
    id: &str,
    sharing: &Sharing,
    version: u64,
    modified_at: i64,
) {
    (document["id"], document["isRelayDocument"]) = (id.into(), true.into());
    (document["serverVersion"], document["modifiedAt"]) = (version.into(), modified_at.into());
    if let Some(owner) = &sharing.owner {
        (document["ownerId"], document["ownerName"]) =
            (json!(owner), sharing.owner_name.as_deref().unwrap_or(owner).into());
    }
    let shares = sharing.shares.iter().map(|share| {
        let (name, at) =
            (share.name.as_ref().unwrap_or(&share.user), share.at.unwrap_or(sharing.version));
        json!({ "userId": share.user, "userName": name, "permission": share.level, "sharedAt": at })
    });
    if !sharing.shares.is_empty() {
        document["sharedWith"] = shares.collect();
    }
}

/// Everything that the caller may read.
pub async fn list(context: &Context) -> Result<Value, Refusal> {
    context.spend(false).await?;
    let records = context.records().await?;
    Ok(
        json!({ "documents": Value::from_iter(records.iter().map(|record| entry(&context.caller, record))) }),
    )
}

/// One document, as it is now.
pub async fn get(context: &Context, id: &str) -> Result<Value, Refusal> {
    context.spend(false).await?;
    let read = |session: &mut Session<'_, '_, '_>| {
        let mut document = portable::read(session.edit);
        describe(
            &mut document,
            session.document_id,
            session.sharing,
            session.version,
            session.modified_at,
        );
        Ok(document)
    };
    context.read(id, read).await
}

/// The same with its Yjs history, for an offline copy.
pub async fn binary(context: &Context, id: &str) -> Result<Vec<u8>, Refusal> {
    context.spend(false).await?;
    context.read(id, |session| Ok(portable::binary(session.edit, session.version))).await
}

/// Saves a document or creates it, unless it is not at the `expected` version. With `revives`, it may
/// take the id of a deleted one that was the caller's.
pub async fn put(
    context: &Context,
    id: &str,
    body: Value,
    expected: Option<u64>,
    revives: bool,
) -> Result<Value, Refusal> {
    context.spend(true).await?;
    if body["id"] != id {
        return Err(Refusal::invalid("the id in the body is not the one in the path."));
    }
    let store = &context.services.store;
    if revives
        && let Some((record, true)) =
            store.record(&context.address(id)).await.map_err(Denied::from_store)?
    {
        Denied::unless(context.caller.level(&record.sharing), Level::Owner)?;
        store.forget(record.key).await.map_err(Denied::from_store)?;
    }
    let job: Job = Box::new(move |session| {
        if expected.is_some_and(|expected| expected != session.version) {
            return Ok(conflict(session.version));
        }
        let fixes = portable::write(session.edit, &body, Precedence::Json, session.now)?;
        let mut answer = json!({ "success": true, "newVersion": session.version + u64::from(session.edit.has_changes()) });
        if !fixes.is_empty() {
            answer["fixes"] = json!(fixes);
        }
        Ok(answer)
    });
    let answer = context.run(id, Need::Creatable(Level::Edit), PUT, job).await?;
    if answer["newVersion"] == 1 {
        context.announce(id, Happening::Created);
    }
    Ok(answer)
}

/// Deletes a document for good.
pub async fn delete(context: &Context, id: &str) -> Result<Value, Refusal> {
    context.spend(true).await?;
    context.delete(id, None).await.map(|()| success())
}

/// Sets one of the keys that mean nothing to the relay.
pub(super) async fn set_extra(
    context: &Context,
    id: &str,
    name: &'static str,
    key: &'static str,
    value: Value,
) -> Result<(), Refusal> {
    context.spend(true).await?;
    let job: Job = Box::new(move |session| {
        portable::set_extra(session.edit, key, value.clone());
        Ok(Value::Null)
    });
    context.run(id, Need::Existing(Level::Edit), name, job).await.map(drop)
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Filing {
    collection_id: Option<String>,
}

/// Puts a document into a collection, or into none.
pub async fn set_collection(context: &Context, id: &str, body: Value) -> Result<Value, Refusal> {
    let Filing { collection_id } = parse(body)?;
    set_extra(context, id, "set_collection", "collectionId", collection_id.into())
        .await
        .map(|()| success())
}

/// Replaces a document's shares.
pub async fn share(context: &Context, id: &str, body: Value) -> Result<Value, Refusal> {
    context.spend(true).await?;
    let shares = shares_of(&body["shares"])?;
    let replace = |sharing: &mut Sharing| {
        let since =
            |user: &str| sharing.shares.iter().find(|old| old.user == user).and_then(|old| old.at);
        let dated = shares
            .iter()
            .map(|share| Share { at: since(&share.user).or_else(|| Some(now())), ..share.clone() });
        sharing.shares = dated.collect();
        Ok(())
    };
    sharing::reshare(context, id, replace).await.map(|_| success())
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SharedWith {
    user_id: String,
    user_name: Option<String>,
    permission: Level,
    shared_at: Option<i64>,
}

/// The shares in one of DocuShark's lists. None of them makes an owner.
pub fn shares_of(list: &Value) -> Result<Vec<Share>, Refusal> {
    let listed = parse::<Vec<SharedWith>>(list.clone())?
        .into_iter()
        .filter(|it| it.permission > Level::None);
    Ok(listed
        .map(|it| Share {
            user: it.user_id,
            level: it.permission.min(Level::Edit),
            name: it.user_name,
            at: it.shared_at,
        })
        .collect())
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Transfer {
    new_owner_id: String,
    new_owner_name: Option<String>,
}

/// Gives a document another owner.
pub async fn transfer(context: &Context, id: &str, body: Value) -> Result<Value, Refusal> {
    context.spend(true).await?;
    let Transfer { new_owner_id, new_owner_name } = parse(body)?;
    if new_owner_id.trim().is_empty() {
        return Err(Refusal::invalid("newOwnerId must not be blank."));
    }
    let transfer = |sharing: &mut Sharing| {
        sharing.transfer(&new_owner_id, new_owner_name.clone());
        Ok(())
    };
    sharing::reshare(context, id, transfer).await.map(|_| success())
}
