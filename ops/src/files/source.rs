//! From bytes, an address or a hash to a stored file.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use remora_actors::{Denied, Principal};
use remora_document::blobs;
use remora_outbound::FetchError;
use remora_protocol::{Code, Refusal};
use remora_store::{Blob, Upload};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::Context;

const UNKNOWN_TYPE: &str = "application/octet-stream";

/// Where a file's bytes come from.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(description = "")]
pub struct FileSource {
    /// The file's bytes.
    #[schemars(extend("x-keep-empty" = true))]
    base64: Option<String>,
    /// Or an address to fetch, on a host that the operator has allowed.
    url: Option<String>,
    /// The Authorization header to send to that address.
    authorization: Option<String>,
    /// Or the hash of a file that the workspace has.
    blob_ref: Option<String>,
    /// Its media type. Otherwise that is taken from the download, or from the file's name.
    mime_type: Option<String>,
}

impl FileSource {
    /// The file, with the type that it is to have here.
    pub async fn store(&self, context: &Context, name: &str) -> Result<Blob, Refusal> {
        let (files, workspace) = (&context.services.files, &context.caller.workspace);
        let base64 = self
            .base64
            .as_ref()
            .filter(|it| !it.is_empty() || (self.url.is_none() && self.blob_ref.is_none()));
        let (upload, said) = match (base64, &self.url, &self.blob_ref) {
            (None, None, Some(hash)) => {
                let blob = files
                    .blobs
                    .hold(workspace, check_hash(hash)?)
                    .await
                    .map_err(Denied::from_store)?;
                let blob = blob.ok_or_else(|| not_found(hash))?;
                return Ok(Blob { mime_type: self.mime_type(Some(&blob.mime_type), name), ..blob });
            }
            (Some(text), None, None) => (decode(context, text).await?, None),
            (None, Some(url), None) => self.download(context, url).await?,
            _ => {
                return Err(Refusal::new(
                    Code::BadSource,
                    "Give exactly one of base64, url and blobRef.",
                ));
            }
        };
        let mime_type = self.mime_type(said.as_deref(), name);
        let blob = upload.finish(mime_type.clone()).await.map_err(Denied::from_store)?;
        Ok(Blob { mime_type, ..blob })
    }

    async fn download<'a>(
        &self,
        context: &'a Context,
        url: &str,
    ) -> Result<(Upload<'a>, Option<String>), Refusal> {
        let files = &context.services.files;
        if !files.client.has_hosts() {
            let message = "No host is allowed; send base64, or have tenancy.limits.blob_ingest_allowed_hosts set.";
            return Err(Refusal::new(Code::IngestNotConfigured, message));
        }
        let url = url.trim().parse().map_err(|error| {
            Refusal::new(Code::BadUrl, format!("url is not an address ({error}); correct it."))
        })?;
        let _turn = files.uploads.acquire().await;
        let headers =
            Vec::from_iter(self.authorization.as_deref().map(|value| ("authorization", value)));
        let mut download =
            files.client.get(url, &headers, files.max_bytes).await.map_err(unfetched)?;
        let (mut upload, room) = begin(context).await?;
        while let Some(piece) = download.piece().await.map_err(unfetched)? {
            check_size(context, upload.size + piece.len() as u64, room)?;
            upload.write(piece).await.map_err(Denied::from_store)?;
        }
        Ok((upload, download.content_type()))
    }

    fn mime_type(&self, said: Option<&str>, name: &str) -> String {
        inert_type(self.mime_type.as_deref().or(said.filter(|it| *it != UNKNOWN_TYPE)), name)
    }
}

/// A type that a browser would run is never recorded.
pub fn inert_type(given: Option<&str>, name: &str) -> String {
    let parsed = given
        .map_or_else(|| mime_guess::from_path(name).first(), |given| given.trim().parse().ok());
    let is_inert = |kind: &String| {
        let (_, subtype) = kind.split_once('/').unwrap_or_default();
        !["html", "xml", "xhtml+xml"].contains(&subtype) && !subtype.ends_with("script")
    };
    parsed
        .map(|it| it.essence_str().to_owned())
        .filter(is_inert)
        .unwrap_or_else(|| UNKNOWN_TYPE.into())
}

async fn decode<'a>(context: &'a Context, text: &str) -> Result<Upload<'a>, Refusal> {
    let bytes = STANDARD.decode(text).ok().filter(|bytes| !bytes.is_empty()).ok_or_else(|| {
        Refusal::new(
            Code::BadBase64,
            "base64 must be standard and padded, with no blanks, and not empty.",
        )
    })?;
    let (mut upload, room) = begin(context).await?;
    check_size(context, bytes.len() as u64, room)?;
    upload.write(bytes.into()).await.map_err(Denied::from_store)?;
    Ok(upload)
}

/// A new file, and how much of the quota is left for it.
pub async fn begin(context: &Context) -> Result<(Upload<'_>, u64), Denied> {
    let (room, blobs) = (room(context).await?, &context.services.files.blobs);
    Ok((blobs.upload(&context.caller.workspace).await.map_err(Denied::from_store)?, room))
}

pub async fn room(Context { caller, services, .. }: &Context) -> Result<u64, Denied> {
    let Some(quota) = caller.limits().quota else { return Ok(u64::MAX) };
    Ok(quota.saturating_sub(
        services.store.usage(&caller.workspace).await.map_err(Denied::from_store)?.total(),
    ))
}

/// Refuses a file that is too large, or that the quota has no room for.
pub fn check_size(context: &Context, size: u64, room: u64) -> Result<(), Refusal> {
    let limit = context.services.files.max_bytes;
    if size > limit {
        return Err(unfetched(FetchError::TooLarge(limit)));
    }
    let message =
        || format!("The workspace's quota has room for {room} more bytes; delete something first.");
    if size > room { Err(Refusal::new(Code::QuotaExceeded, message())) } else { Ok(()) }
}

fn unfetched(error: FetchError) -> Refusal {
    let (code, next) = match error {
        FetchError::NotAllowed(_) => (Code::UrlNotAllowed, "send it as base64"),
        FetchError::TooLarge(_) => (Code::FileTooLarge, "link to it instead"),
        FetchError::Status(_) | FetchError::Failed(_) => {
            (Code::FetchFailed, "check the address, and try again")
        }
    };
    Refusal::new(code, format!("The file was not taken, since {error}; {next}."))
}

/// The hash in `given`, which may be a `blob://` address.
pub fn check_hash(given: &str) -> Result<&str, Refusal> {
    let hash = Some(given.trim().trim_start_matches(blobs::SCHEME))
        .filter(|it| blobs::is_hash(it.as_bytes()));
    hash.ok_or_else(|| {
        Refusal::new(
            Code::BadBlobRef,
            "A blobRef is 64 lower-case hex digits; list_files has them.",
        )
    })
}

pub fn not_found(hash: &str) -> Refusal {
    Refusal::new(
        Code::FileNotFound,
        format!("The file {hash} was not found; list_files shows those that there are."),
    )
}
