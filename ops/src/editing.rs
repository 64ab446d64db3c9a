//! What the relay works out for its own editor, so that this logic exists once. None of it writes.

use remora_actors::Denied;
use remora_document::canvas::Rework;
use remora_document::prose::schema;
use remora_protocol::Refusal;
use remora_store::Level;
use serde_json::{Value, json};

use crate::Context;
use crate::context::aside;

/// The version of the prose schema that an editor must have.
pub const SCHEMA_VERSION: u32 = schema::VERSION;

/// Who the caller is, and whom they can share with.
pub async fn profile(context: &Context) -> Result<Value, Refusal> {
    context.spend(false).await?;
    let (caller, authority) = (&context.caller, &context.services.authority);
    let members = authority.store.members(&caller.workspace).await.map_err(Denied::from_store)?;
    Ok(json!({
        "user": caller.user, "workspace": caller.workspace, "role": caller.role, "schema": SCHEMA_VERSION,
        "members": Value::from_iter(members.into_iter().map(|member| member.name)),
        "mcpUrl": authority.settings.resource,
    }))
}

/// What a document's citations and bibliographies say. Unlike `get_prose`, it moves no merge base.
pub async fn citations(context: &Context, id: &str) -> Result<Value, Refusal> {
    context.spend(false).await?;
    context.read(id, |session| Ok(session.edit.citation_texts())).await
}

/// Routes connectors or arranges shapes, on a page that the caller sends.
pub async fn rework(context: &Context, request: Value) -> Result<Value, Refusal> {
    context.spend(true).await?;
    if !context.caller.may_write() {
        return Err(Denied::MayNotEdit.into());
    }
    let request: Rework =
        serde_json::from_value(request).map_err(|error| Refusal::invalid(format!("{error}.")))?;
    aside(|| request.run()).await?.map(Value::from)
}

/// A number that changes with a document's comments and suggestions, and is cheap to ask for.
pub async fn review_stamp(context: &Context, id: &str) -> Result<Value, Refusal> {
    context.spend(false).await?;
    let key = context.permitted(id, Level::View).await?.key;
    Ok(json!({ "stamp": context.services.store.annotated_at(key).await? }))
}
