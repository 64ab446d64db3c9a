//! Listing and reading files, and what they all take up.

mod add;
mod source;
mod transfer;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use remora_actors::{Denied, Principal};
use remora_document::files;
use remora_protocol::{Code, Refusal};
use remora_store::{Blob, Millis};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use add::AddFile;
pub use source::inert_type;
pub use transfer::Transfer;

use crate::documents::Source;
use crate::{Context, Effect, Group, Info, Operation};

const LARGEST_INLINE: u64 = 1 << 20;

/// The types that models can look at.
const PICTURES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];

/// How a result carries a file.
#[derive(Serialize, JsonSchema)]
#[serde(tag = "transport", rename_all = "lowercase", rename_all_fields = "camelCase")]
#[schemars(description = "")]
pub enum Transport {
    /// A picture for the caller to look at.
    Image {
        base64: String,
    },
    Inline {
        base64: String,
    },
    Url {
        url: String,
        expires_at_ms: Millis,
        note: &'static str,
    },
}

/// Takes the picture out of a result that has one, as its type and its bytes in base64.
pub fn take_image(result: &mut Value) -> Option<(String, String)> {
    let result = result
        .as_object_mut()
        .filter(|result| result.get("transport").is_some_and(|it| it == "image"))?;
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

#[derive(Serialize, JsonSchema)]
pub struct Listing {
    files: Vec<Listed>,
    source: Source,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Listed {
    #[serde(flatten)]
    file: files::Use,
    in_store: bool,
    /// The same as blobRef.
    id: String,
    /// The same as fileName.
    name: Option<String>,
    /// The same as sizeBytes.
    size: Option<u64>,
}

impl Operation for ListFiles {
    const INFO: Info = Info::new("list_files", "List files", Group::Files, Effect::Reads);
    type Output = Listing;

    async fn run(self, context: Context) -> Result<Listing, Refusal> {
        let mut files = Vec::new();
        for mut file in context.read(&self.doc_id, |session| Ok(files::list(session.edit))).await? {
            let blob = find(&context, &file.blob_ref).await?;
            let in_store = blob.is_some();
            if file.shape_id.is_none() {
                (file.size_bytes, file.mime_type) = blob.map(|it| (it.size, it.mime_type)).unzip();
            }
            let (id, name, size) = (file.blob_ref.clone(), file.file_name.clone(), file.size_bytes);
            files.push(Listed { file, in_store, id, name, size });
        }
        let is_local = crate::local::find(&context, &self.doc_id).await.is_some();
        Ok(Listing { files, source: if is_local { Source::Local } else { Source::Relay } })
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

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Fetched {
    blob_ref: String,
    mime_type: String,
    size_bytes: u64,
    #[serde(flatten)]
    transport: Transport,
}

impl Operation for GetFile {
    const INFO: Info = Info::new("get_file", "Fetch a file", Group::Files, Effect::Reads);
    type Output = Fetched;

    async fn run(self, context: Context) -> Result<Fetched, Refusal> {
        let given = self.blob_ref.or(self.id).or(self.hash).unwrap_or_default();
        let (hash, wanted) = (source::check_hash(&given)?, source::check_hash(&given)?.to_owned());
        let is_named = context
            .read(&self.doc_id, move |it| Ok(it.edit.footprint().blobs.contains(&wanted)))
            .await?;
        let blob = find(&context, hash)
            .await?
            .filter(|_| is_named)
            .ok_or_else(|| source::not_found(hash))?;
        let transport = transport(&context, &blob, self.raw).await?;
        Ok(Fetched {
            blob_ref: blob.hash,
            mime_type: blob.mime_type,
            size_bytes: blob.size,
            transport,
        })
    }
}

async fn transport(context: &Context, blob: &Blob, is_raw: bool) -> Result<Transport, Refusal> {
    let is_picture = !is_raw && PICTURES.contains(&&*blob.mime_type);
    let (objects, [.., lifetime]) =
        (&context.services.files.blobs.objects, context.services.files.lifetimes);
    if objects.can_sign() && (blob.size > LARGEST_INLINE || !(is_picture || is_raw)) {
        let url = objects.sign(&blob.object, false, lifetime).await.map_err(Denied::from_store)?;
        return Ok(Transport::Url {
            url: url.into(),
            expires_at_ms: remora_store::now() + lifetime.as_millis() as i64,
            note: "Fetch the url with no token, before it expires.",
        });
    }
    if blob.size > LARGEST_INLINE {
        let message = format!(
            "The file has {} bytes, over the 1 MiB that a result holds; open it in an editor.",
            blob.size
        );
        return Err(Refusal::new(Code::FileTooLargeForInline, message));
    }
    let base64 = base64_of(context, blob).await?;
    Ok(if is_picture { Transport::Image { base64 } } else { Transport::Inline { base64 } })
}

/// Show how much storage the workspace uses, and its limits. Null is no limit.
#[derive(Deserialize, JsonSchema)]
pub struct GetStorage {}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Storage {
    used_bytes: u64,
    doc_bytes: u64,
    blob_bytes: u64,
    quota_bytes: Option<u64>,
    max_blob_bytes: u64,
    max_doc_bytes: Option<u64>,
    /// s3 or filesystem.
    backend: &'static str,
}

impl Operation for GetStorage {
    const INFO: Info = Info::new("get_storage", "Show storage use", Group::Files, Effect::Reads);
    type Output = Storage;

    async fn run(self, Context { caller, services, .. }: Context) -> Result<Storage, Refusal> {
        services.registry.measure(&caller.workspace).await;
        let (used, limits) = (
            services.store.usage(&caller.workspace).await.map_err(Denied::from_store)?,
            caller.limits(),
        );
        Ok(Storage {
            used_bytes: used.total(),
            doc_bytes: used.document_bytes,
            blob_bytes: used.blob_bytes,
            quota_bytes: limits.quota,
            max_blob_bytes: services.files.max_bytes,
            max_doc_bytes: limits.document,
            backend: if services.files.blobs.objects.can_sign() { "s3" } else { "filesystem" },
        })
    }
}
