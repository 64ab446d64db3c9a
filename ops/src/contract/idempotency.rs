//! A write that is sent again with its key is not made again: its first answer comes back.

use remora_actors::Denied;
use remora_protocol::{Code, Refusal};
use remora_store::{Receipt, ReceiptKey};
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use super::Definition;
use crate::{Context, Services};

pub async fn once(
    operation: &'static Definition,
    key: &Value,
    arguments: Map<String, Value>,
    context: Context,
) -> Result<Value, Refusal> {
    let (caller, services) = (&context.caller, &context.services);
    let key = ReceiptKey {
        workspace: caller.workspace.clone(),
        caller: caller.user.clone(),
        key: check(key)?,
    };
    let mut request = json!([operation.info.name, arguments]);
    request.sort_all_objects();
    let receipt =
        Receipt { key, request: Sha256::digest(request.to_string()).into(), answer: String::new() };

    let _claim = Claim::new(services, &receipt.key)?;
    if let Some(first) = first_answer(services, &receipt).await? {
        return first;
    }
    let answer = operation
        .run(arguments, Context { receipt: Some(receipt.clone()), ..context.clone() })
        .await;
    // The same call may have landed on another pod meanwhile, and be why this one has failed.
    if answer.is_err()
        && let Some(first) = first_answer(services, &receipt).await?
    {
        return first;
    }
    // A write has committed its receipt already. This is for calls that wrote nothing.
    if answer.as_ref().err().is_none_or(|refusal| refusal.code.is_about_the_request()) {
        _ = services
            .store
            .keep_receipt(receipt.answered(&answer))
            .await
            .map_err(Denied::from_store);
    }
    answer
}

async fn first_answer(
    services: &Services,
    receipt: &Receipt,
) -> Result<Option<Result<Value, Refusal>>, Refusal> {
    let first = services.store.receipt(&receipt.key).await.map_err(Denied::from_store)?;
    if first.as_ref().is_some_and(|first| first.request != receipt.request) {
        let message = "That idempotencyKey was used for another request; use a new key for each.";
        return Err(Refusal::new(Code::IdempotencyConflict, message));
    }
    Ok(first
        .map(|first| serde_json::from_str(&first.answer))
        .transpose()
        .map_err(Denied::from_store)?)
}

fn check(key: &Value) -> Result<String, Refusal> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_.:~".contains(c);
    let key =
        key.as_str().filter(|key| (1..=255).contains(&key.len()) && key.chars().all(is_allowed));
    key.map(str::to_owned).ok_or_else(|| {
        Refusal::invalid("idempotencyKey: it has 1 to 255 letters, digits and -_.:~")
    })
}

/// Turns a repeat away early. The guard that counts is in the commit.
struct Claim<'a>(&'a Services, ReceiptKey);

impl<'a> Claim<'a> {
    fn new(services: &'a Services, key: &ReceiptKey) -> Result<Self, Denied> {
        services
            .keys_in_use
            .insert(key.clone())
            .then(|| Self(services, key.clone()))
            .ok_or(Denied::KeyInUse)
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        self.0.keys_in_use.remove(&self.1);
    }
}
