//! Where the bytes of files are: a directory, or a bucket.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::stream::{BoxStream, StreamExt, TryStreamExt};
use http::Method;
use object_store::aws::{AmazonS3, AmazonS3Builder};
use object_store::buffered::BufWriter;
use object_store::local::LocalFileSystem;
use object_store::signer::Signer;
use object_store::{Error, ObjectStore, ObjectStoreExt, RetryConfig};
use tokio::io::AsyncWriteExt;
use url::Url;

use crate::{Result, failed};

/// A bucket on S3, or on anything that speaks its protocol.
#[derive(Clone, Default, serde::Deserialize)]
#[serde(deny_unknown_fields)]
#[expect(missing_docs, reason = "docs/settings.md explains each")]
pub struct Bucket {
    pub endpoint: Option<String>,
    pub bucket: Option<String>,
    pub access_key_id: Option<String>,
    pub secret_access_key: Option<String>,
    pub key_prefix: Option<String>,
    pub region: String,
    pub put_ttl_secs: u32,
    pub get_ttl_secs: u32,
}

/// The bytes of an object, piece by piece.
pub type Pieces = BoxStream<'static, Result<Bytes>>;

/// Objects by name.
pub struct Objects {
    store: Arc<dyn ObjectStore>,
    signer: Option<AmazonS3>,
    prefix: String,
}

impl Objects {
    /// In a directory, which is made if it is not there.
    pub fn on_disk(directory: &Path) -> Result<Self> {
        std::fs::create_dir_all(directory).map_err(failed)?;
        let disk = LocalFileSystem::new_with_prefix(directory).map_err(failed)?;
        Ok(Self { store: Arc::new(disk.with_fsync(true)), signer: None, prefix: String::new() })
    }

    /// In a bucket. Without keys, it uses those of the `AWS_*` variables, or of the machine's role.
    pub fn in_bucket(bucket: &Bucket) -> Result<Self> {
        let retry = RetryConfig {
            max_retries: 3,
            retry_timeout: Duration::from_secs(20),
            ..RetryConfig::default()
        };
        let mut s3 = AmazonS3Builder::from_env().with_retry(retry).with_region(&bucket.region);
        s3 = s3.with_bucket_name(bucket.bucket.as_deref().unwrap_or_default());
        if let Some(endpoint) = &bucket.endpoint {
            s3 = s3.with_endpoint(endpoint).with_allow_http(endpoint.starts_with("http:"));
        }
        if let Some((id, secret)) =
            bucket.access_key_id.as_ref().zip(bucket.secret_access_key.as_ref())
        {
            s3 = s3.with_access_key_id(id).with_secret_access_key(secret);
        }
        let (s3, prefix) =
            (s3.build().map_err(failed)?, bucket.key_prefix.clone().unwrap_or_default());
        Ok(Self { store: Arc::new(s3.clone()), signer: Some(s3), prefix })
    }

    fn path(&self, object: &str) -> object_store::path::Path {
        format!("{}/{object}", self.prefix).into()
    }

    /// Fails if the place cannot be reached.
    pub async fn check(&self) -> Result<()> {
        self.store.list(Some(&self.path("check"))).try_next().await.map(drop).map_err(failed)
    }

    /// `None` if there is no such object.
    pub async fn read(&self, object: &str) -> Result<Option<Pieces>> {
        Ok(found(self.store.get(&self.path(object)).await)?
            .map(|it| it.into_stream().map_err(failed).boxed()))
    }

    pub(crate) fn writer(&self, object: &str) -> BufWriter {
        BufWriter::new(self.store.clone(), self.path(object)).with_max_concurrency(1)
    }

    pub(crate) async fn delete(&self, object: &str) -> Result<()> {
        found(self.store.delete(&self.path(object)).await).map(drop)
    }

    /// Copies an object unless `target` has it. Returns whether it is there now.
    pub async fn copy_to(&self, target: &Self, object: &str) -> Result<bool> {
        if found(target.store.head(&target.path(object)).await)?.is_some() {
            return Ok(true);
        }
        let Some(mut pieces) = self.read(object).await? else { return Ok(false) };
        let mut writer = target.writer(object);
        while let Some(piece) = pieces.try_next().await? {
            writer.put(piece).await.map_err(failed)?;
        }
        writer.shutdown().await.map(|()| true).map_err(failed)
    }

    /// Whether there are addresses for [`Self::sign`] to give.
    pub fn can_sign(&self) -> bool {
        self.signer.is_some()
    }

    /// An address at which anyone can get an object, or with `is_upload` put it.
    pub async fn sign(&self, object: &str, is_upload: bool, lifetime: Duration) -> Result<Url> {
        let signer = self.signer.as_ref().ok_or_else(|| failed("files are not in a bucket"))?;
        let method = if is_upload { Method::PUT } else { Method::GET };
        signer.signed_url(method, &self.path(object), lifetime).await.map_err(failed)
    }
}

fn found<T>(result: object_store::Result<T>) -> Result<Option<T>> {
    match result {
        Err(Error::NotFound { .. }) => Ok(None),
        other => other.map(Some).map_err(failed),
    }
}
