//! Files that a client sends or fetches by their hash: through the relay, or straight to and from a
//! bucket with a signed address.

use bytes::Bytes;
use futures_util::{Stream, StreamExt};
use remora_actors::Denied;
use remora_protocol::{Code, Refusal};
use remora_store::{Blob, Blobs, Millis, Pieces, now};
use serde_json::{Value, json};

use super::source::{begin, check_hash, check_size, inert_type, not_found, room};
use crate::Context;

/// One file of the caller's workspace, which need not be there yet.
pub struct Transfer {
    context: Context,
    hash: String,
}

impl Transfer {
    /// Takes one call from the workspace's rate. Sending needs a caller who may write.
    pub async fn start(context: Context, hash: &str, is_sending: bool) -> Result<Self, Refusal> {
        context.spend(is_sending).await?;
        if is_sending && !context.caller.may_write() {
            return Err(Denied::MayNotEdit.into());
        }
        Ok(Self { hash: check_hash(hash)?.into(), context })
    }

    fn blobs(&self) -> &Blobs {
        &self.context.services.files.blobs
    }

    /// Whether there are signed addresses.
    pub fn is_signable(&self) -> bool {
        self.blobs().objects.can_sign()
    }

    /// The file.
    pub async fn find(&self) -> Result<Blob, Refusal> {
        super::find(&self.context, &self.hash).await?.ok_or_else(|| not_found(&self.hash))
    }

    /// The file, which is now kept long enough for the caller to name it.
    pub async fn hold(&self) -> Result<Option<Blob>, Denied> {
        self.blobs()
            .hold(&self.context.caller.workspace, &self.hash)
            .await
            .map_err(Denied::from_store)
    }

    /// The file and its bytes.
    pub async fn read(&self) -> Result<(Pieces, Blob), Refusal> {
        let blob = self.find().await?;
        Ok((self.blobs().stream(&blob).await.map_err(Denied::from_store)?, blob))
    }

    /// An address from which anyone can fetch it for a while.
    pub async fn download_address(&self) -> Result<String, Refusal> {
        let (blob, [_, lifetime, _]) = (self.find().await?, self.context.services.files.lifetimes);
        Ok(self
            .blobs()
            .objects
            .sign(&blob.object, false, lifetime)
            .await
            .map_err(Denied::from_store)?
            .into())
    }

    /// Where to put its `size` bytes before [`Self::finalize`], unless it is there already.
    pub async fn upload_address(&self, size: u64) -> Result<Value, Refusal> {
        if self.hold().await?.is_some() {
            return Ok(json!({ "exists": true }));
        }
        check_size(&self.context, size, room(&self.context).await?)?;
        let (inbox, [lifetime, ..]) = (self.inbox().await?, self.context.services.files.lifetimes);
        let url =
            self.blobs().objects.sign(&inbox, true, lifetime).await.map_err(Denied::from_store)?;
        Ok(
            json!({ "url": url.as_str(), "headers": {}, "expiresAt": now() + lifetime.as_millis() as Millis, "key": inbox }),
        )
    }

    /// Takes in what the caller has put at its upload address, whose size and hash are checked here.
    pub async fn finalize(&self, mime_type: Option<&str>) -> Result<Blob, Refusal> {
        let inbox = self.inbox().await?;
        let Some(pieces) = self.blobs().objects.read(&inbox).await.map_err(Denied::from_store)?
        else {
            return self.find().await;
        };
        let blob =
            self.receive(pieces.map(|it| Ok(it.map_err(Denied::from_store)?)), mime_type).await?;
        self.blobs().delete(&inbox).await.map_err(Denied::from_store)?;
        Ok(blob)
    }

    /// Stores these bytes, if they have the hash.
    pub async fn receive(
        &self,
        mut pieces: impl Stream<Item = Result<Bytes, Refusal>> + Unpin,
        mime_type: Option<&str>,
    ) -> Result<Blob, Refusal> {
        let _turn = self.context.services.files.uploads.acquire().await;
        let (mut upload, room) = begin(&self.context).await?;
        while let Some(piece) = pieces.next().await.transpose()? {
            check_size(&self.context, upload.size + piece.len() as u64, room)?;
            upload.write(piece).await.map_err(Denied::from_store)?;
        }
        if upload.hash() != self.hash {
            return Err(Refusal::new(
                Code::BadBlobRef,
                format!("The bytes have the hash {}; send them under that.", upload.hash()),
            ));
        }
        Ok(upload.finish(inert_type(mime_type, "")).await.map_err(Denied::from_store)?)
    }

    async fn inbox(&self) -> Result<String, Denied> {
        let caller = &self.context.caller;
        self.blobs()
            .inbox(&caller.workspace, &caller.user, &self.hash)
            .await
            .map_err(Denied::from_store)
    }
}
