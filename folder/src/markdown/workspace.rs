//! The other side: the operations that a mirror calls.

use std::collections::BTreeMap;

use anyhow::Result;
use bytes::Bytes;
use remora_document::manuscript::Manuscript;
use remora_store::{Folder, Millis};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

/// Beneath the mirrored folder: where a document goes when its file is deleted.
const TRASH: &str = ".trash";

/// A relay, near or far. It fails with [`Refused`] or [`Unreachable`].
pub trait Relay {
    /// Runs an operation, with this idempotency key or a new one.
    fn call(
        &self,
        name: &str,
        arguments: &Value,
        key: Option<&str>,
    ) -> impl Future<Output = Result<Value>>;
    /// Stores a file, unless it has that already.
    fn upload(
        &self,
        hash: &str,
        media_type: &str,
        bytes: Bytes,
    ) -> impl Future<Output = Result<()>>;
    /// A file's media type and bytes.
    fn download(&self, hash: &str) -> impl Future<Output = Result<(String, Bytes)>>;
}

/// The relay said no.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Refused {
    /// Such as `ERR_DELETED`.
    pub code: String,
    /// Why.
    pub message: String,
}

/// The relay does not answer, or does not let us in.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unreachable(pub String);

/// The code, if it is a refusal.
pub fn code_of<T>(outcome: &Result<T>) -> Option<&str> {
    Some(&outcome.as_ref().err()?.downcast_ref::<Refused>()?.code)
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Listed {
    pub id: String,
    pub name: String,
    pub folder: Folder,
    pub file_name: Option<String>,
    pub modified_at: Millis,
    source: String,
}

/// By id.
pub type Listing = BTreeMap<String, Listed>;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub struct Author {
    pub author: String,
    pub agent: Option<String>,
}

/// Who has changed each document, the latest last.
#[derive(Default)]
pub struct News {
    pub authors: BTreeMap<String, Vec<Author>>,
    pub cursor: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Event {
    event: String,
    doc_id: String,
    operation: Option<String>,
    #[serde(flatten)]
    by: Author,
}

pub struct Workspace<'a, R> {
    pub relay: &'a R,
    pub folder: Folder,
}

impl<R: Relay> Workspace<'_, R> {
    async fn read<T: DeserializeOwned>(&self, name: &str, arguments: Value) -> Result<T> {
        Ok(serde_json::from_value(self.relay.call(name, &arguments, None).await?)?)
    }

    pub async fn list(&self) -> Result<Listing> {
        let mut answer: Value = self.read("list_documents", json!({})).await?;
        let listed = serde_json::from_value::<Vec<Listed>>(answer["documents"].take())?.into_iter();
        Ok(listed.filter(|it| it.source == "relay").map(|it| (it.id.clone(), it)).collect())
    }

    pub async fn manuscript(&self, id: &str) -> Result<Manuscript> {
        self.read("get_manuscript", json!({ "docId": id })).await
    }

    pub async fn news(&self, mut cursor: Option<String>) -> Result<News> {
        let mut authors = BTreeMap::<_, Vec<_>>::new();
        loop {
            let since = cursor.take().unwrap_or("now".into());
            let answer =
                self.read::<Value>("get_changes", json!({ "since": since, "limit": 1000 })).await;
            if code_of(&answer) == Some("ERR_CURSOR_STALE") {
                continue;
            }
            let mut answer = answer?;
            let events: Vec<Event> = serde_json::from_value(answer["events"].take())?;
            let is_done = events.is_empty() || answer["more"] == false;
            for Event { event, doc_id, operation, by } in events {
                if ["created", "edited", "moved", "shared", "deleted"].contains(&&*event) {
                    let all = authors.entry(doc_id).or_default();
                    // What a mirror has pushed is not that mirror's own.
                    if operation.as_deref() != Some("put_manuscript") && event != "shared" {
                        all.retain(|it| *it != by);
                        all.push(by);
                    }
                }
            }
            cursor = answer["cursor"].as_str().map(Into::into);
            if is_done {
                return Ok(News { authors, cursor });
            }
        }
    }

    /// The folder for the file at this path, or for one that has been deleted there.
    pub fn folder_of(&self, path: &str, is_deleted: bool) -> Result<Folder> {
        let (directory, trash) =
            (path.rsplit_once('/').unwrap_or_default().0, if is_deleted { TRASH } else { "" });
        Ok(format!("{}/{trash}/{directory}", self.folder.as_str()).parse()?)
    }

    /// A document's folder below ours, if it is mirrored.
    pub fn place_of(&self, document: &Listed) -> Option<Folder> {
        let below = document.folder.moved(&self.folder, &Folder::default()).ok()?;
        (document.folder.is_within(&self.folder)
            && !below.as_str().split('/').any(|it| it == TRASH))
        .then_some(below)
    }

    pub async fn move_to(&self, id: &str, folder: &Folder) -> Result<()> {
        self.relay
            .call(
                "move_document",
                &json!({ "docId": id, "folder": format!("/{}", folder.as_str()) }),
                None,
            )
            .await
            .map(drop)
    }
}
