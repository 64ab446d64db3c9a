//! What belongs to a whole workspace: its collections, its style profiles, and its use of storage.

use remora_actors::Denied;
use remora_protocol::{Code, Refusal};
use remora_store::Database;
use serde_json::{Map, Value, json};

use super::conflict;
use crate::Context;

const LARGEST: usize = 2 << 20;

/// A list that the editor keeps here, and that means nothing to the relay. It has its key's name.
#[derive(Clone, Copy)]
pub struct Shelf(&'static str);

/// Groups of documents.
pub const COLLECTIONS: Shelf = Shelf("collections");
/// Saved styles of shapes.
pub const STYLE_PROFILES: Shelf = Shelf("profiles");

impl Shelf {
    /// The list and its version.
    pub async fn get(self, context: &Context) -> Result<Value, Refusal> {
        context.spend(false).await?;
        let (list, version) = self.read(context).await?;
        Ok(json!({ self.0: list, "version": version }))
    }

    /// Replaces the list, unless it is not at the `expectedVersion`.
    pub async fn put(self, context: &Context, body: Value) -> Result<Value, Refusal> {
        context.spend(true).await?;
        if !context.caller.may_write_in(&Default::default()) {
            return Err(Denied::MayNotEdit.into());
        }
        let list = Some(&body[self.0]).filter(|list| list.is_array()).map(Value::to_string);
        let list = list.ok_or_else(|| Refusal::invalid(format!("{} must be a list.", self.0)))?;
        if list.len() > LARGEST {
            return Err(Refusal::new(
                Code::MessageTooLarge,
                "The list is over 2 MiB; remove something.",
            ));
        }
        loop {
            let (current, version) = self.read(context).await?;
            if body["expectedVersion"].as_u64().is_some_and(|expected| expected != version) {
                let mut refusal = conflict(version);
                refusal[self.0] = current;
                return Ok(refusal);
            }
            let storing = context.services.store.put_shelf(
                &context.caller.workspace,
                self.0,
                list.clone(),
                version + 1,
            );
            if storing.await.map_err(Denied::from_store)? {
                return Ok(json!({ "success": true, "newVersion": version + 1 }));
            }
        }
    }

    /// Stores the list in one of DocuShark's files, unless the workspace has its own.
    pub async fn import(
        self,
        store: &Database,
        workspace: &str,
        file: &Value,
    ) -> remora_store::Result<()> {
        let (list, version) =
            (if file.is_array() { file } else { &file[self.0] }, file["version"].as_u64());
        if list.is_array() && store.shelf(workspace, self.0).await?.is_none() {
            store.put_shelf(workspace, self.0, list.to_string(), version.unwrap_or(1)).await?;
        }
        Ok(())
    }

    async fn read(self, context: &Context) -> Result<(Value, u64), Denied> {
        let stored = context.services.store.shelf(&context.caller.workspace, self.0).await;
        let (json, version) = stored.map_err(Denied::from_store)?.unwrap_or(("[]".into(), 0));
        Ok((serde_json::from_str(&json).map_err(Denied::from_store)?, version))
    }
}

/// What the workspace uses, and its limits.
pub async fn usage(context: &Context) -> Result<Value, Refusal> {
    let storage = crate::find("get_storage")?.call(Map::new(), context.clone()).await?;
    let (editors, most_editors) = context.services.authority.editors(&context.caller);
    // Shelves do not count towards the quota.
    Ok(json!({
        "storageBytes": storage["usedBytes"], "docBytes": storage["docBytes"], "blobBytes": storage["blobBytes"], "configBytes": 0,
        "storageQuota": storage["quotaBytes"], "maxDocBytes": storage["maxDocBytes"],
        "activeEditors": editors, "editorLimit": most_editors,
    }))
}
