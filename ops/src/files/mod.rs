//! Listing and reading files, and what they all take up.

mod add;
mod source;
mod transfer;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use remora_actors::{Denied, Principal};
use remora_document::files;
use remora_protocol::{Code, Refusal};
use remora_store::Blob;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

pub use add::AddFile;
pub use source::inert_type;
pub use transfer::Transfer;

use crate::documents::Source;
use crate::{Context, Effect, Group, Info, Operation};

const LARGEST_INLINE: u64 = 1 << 20;

/// The types that models can look at.
const PICTURES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];

/// The `transport` of a result whose `base64` is a picture for the caller to look at.
const AS_IMAGE: &str = "image";

/// Makes a result carry a picture.
pub(crate) fn put_image(result: &mut Value, mime_type: &str, base64: String) {
    (result["transport"], result["mimeType"], result["base64"]) =
        (AS_IMAGE.into(), mime_type.into(), base64.into());
}

/// Takes the picture out of a result that has one, as its type and its bytes in base64.
pub fn take_image(result: &mut Value) -> Option<(String, String)> {
    let result = result
        .as_object_mut()
        .filter(|result| result.get("transport").is_some_and(|it| it == AS_IMAGE))?;
    let Value::String(base64) = result.shift_remove("base64")? else { return None };
    Some((result.get("mimeType")?.as_str()?.to_owned(), base64))
}

pub(crate) async fn find(context: &Context, hash: &str) -> Result<Option<Blob>, Denied> {
    context
        .services
        .files
        .blobs
        .find(&context.caller.workspace, hash)
        .await
        .map_err(Denied::from_store)
}

pub(crate) async fn base64_of(context: &Context, blob: &Blob) -> Result<String, Denied> {
    Ok(STANDARD.encode(context.services.files.blobs.read(blob).await.map_err(Denied::from_store)?))
}

/// List the files in a document: cards on its canvas pages, and images and attachments in its prose.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListFiles {
    /// The document's id.
    doc_id: String,
}

impl Operation for ListFiles {
    const INFO: Info = Info::new("list_files", "List files", Group::Files, Effect::Reads);
    type Output = Value;

    async fn run(self, context: Context) -> Result<Value, Refusal> {
        let mut files = context.read(&self.doc_id, |session| Ok(files::list(session.edit))).await?;
        for file in &mut files {
            let blob = find(&context, file["blobRef"].as_str().unwrap_or_default()).await?;
            file["inStore"] = blob.is_some().into();
            if file["source"] == "prose" {
                (file["sizeBytes"], file["mimeType"]) =
                    blob.map(|it| (it.size.into(), it.mime_type.into())).unwrap_or_default();
            }
            // Callers know these under two sets of names.
            for (short, long) in [("id", "blobRef"), ("name", "fileName"), ("size", "sizeBytes")] {
                file[short] = file[long].clone();
            }
        }
        Ok(
            json!({ "files": files, "source": if crate::local::find(&context, &self.doc_id).await.is_some() { Source::Local } else { Source::Relay } }),
        )
    }
}

/// Fetch one of a document's files, of up to 1 MiB. An image comes as an image, and any other file
/// as base64. Where files are in a bucket, those and larger ones come as a url.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetFile {
    /// The document's id.
    doc_id: String,
    /// The file's hash, from list_files or a `blob://` address.
    blob_ref: Option<String>,
    /// The same as blobRef.
    id: Option<String>,
    /// The same as blobRef.
    hash: Option<String>,
    /// Return base64, also for an image or from a bucket.
    #[serde(default)]
    raw: bool,
}

impl Operation for GetFile {
    const INFO: Info = Info::new("get_file", "Fetch a file", Group::Files, Effect::Reads);
    type Output = Value;

    async fn run(self, context: Context) -> Result<Value, Refusal> {
        let given = self.blob_ref.or(self.id).or(self.hash).unwrap_or_default();
        let (hash, wanted) = (source::check_hash(&given)?, source::check_hash(&given)?.to_owned());
        let is_named = context
            .read(&self.doc_id, move |it| Ok(it.edit.footprint().blobs.contains(&wanted)))
            .await?;
        let blob = find(&context, hash)
            .await?
            .filter(|_| is_named)
            .ok_or_else(|| source::not_found(hash))?;
        let is_picture = !self.raw && PICTURES.contains(&&*blob.mime_type);
        let mut result =
            json!({ "blobRef": hash, "mimeType": blob.mime_type, "sizeBytes": blob.size });
        let (objects, [.., lifetime]) =
            (&context.services.files.blobs.objects, context.services.files.lifetimes);
        if objects.can_sign() && (blob.size > LARGEST_INLINE || !(is_picture || self.raw)) {
            let url =
                objects.sign(&blob.object, false, lifetime).await.map_err(Denied::from_store)?;
            (result["transport"], result["url"]) = ("url".into(), url.as_str().into());
            result["expiresAtMs"] = (remora_store::now() + lifetime.as_millis() as i64).into();
            result["note"] = "Fetch the url with no token, before it expires.".into();
            return Ok(result);
        }
        if blob.size > LARGEST_INLINE {
            let message = format!(
                "The file has {} bytes, over the 1 MiB that a result holds; open it in an editor.",
                blob.size
            );
            return Err(Refusal::new(Code::FileTooLargeForInline, message));
        }
        result["transport"] = if is_picture { AS_IMAGE } else { "inline" }.into();
        result["base64"] = base64_of(&context, &blob).await?.into();
        Ok(result)
    }
}

/// Show how much storage the workspace uses, and its limits. Null is no limit.
#[derive(Deserialize, JsonSchema)]
pub struct GetStorage {}

impl Operation for GetStorage {
    const INFO: Info = Info::new("get_storage", "Show storage use", Group::Files, Effect::Reads);
    type Output = Value;

    async fn run(self, Context { caller, services, .. }: Context) -> Result<Value, Refusal> {
        services.registry.measure(&caller.workspace).await;
        let (used, limits) = (
            services.store.usage(&caller.workspace).await.map_err(Denied::from_store)?,
            caller.limits(),
        );
        Ok(json!({
            "usedBytes": used.total(), "docBytes": used.document_bytes, "blobBytes": used.blob_bytes,
            "quotaBytes": limits.quota, "maxBlobBytes": services.files.max_bytes, "maxDocBytes": limits.document,
            "backend": if services.files.blobs.objects.can_sign() { "s3" } else { "filesystem" },
        }))
    }
}
