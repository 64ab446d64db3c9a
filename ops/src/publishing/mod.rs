//! Publishing: copies of documents for readers who have no account.

mod site;

use std::time::{Duration, Instant};

use remora_actors::{Denied, Principal};
use remora_document::export::{self, Diagrams, Edition};
use remora_document::metadata;
use remora_document::pages::Surface;
use remora_protocol::{Code, Refusal};
use remora_store::{Copies, Level, Millis, News, Publication, Record};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

pub use site::{Content, Found, Site, Sites, address};

use crate::context::aside;
use crate::finding::Filter;
use crate::{Context, Effect, Group, Info, Operation, index};

const DOCUMENTS_PER_CALL: usize = 100;
/// Code that is not coloured by then stays plain.
const HIGHLIGHTING: Duration = Duration::from_secs(5);
const LONGEST_PATH: usize = 600;

/// A published copy.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Published {
    doc_id: String,
    title: String,
    listed: bool,
    /// That of one which is shared by link is told only to owners.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) url: Option<String>,
    pub(crate) published_at: Millis,
    pub(crate) bytes: u64,
    /// Whether the document has changed since.
    pub(crate) stale: bool,
}

impl Published {
    pub(crate) fn of(context: &Context, record: &Record, publication: Publication) -> Self {
        let (listed, url) = (
            publication.path.is_some(),
            context.services.authority.settings.url(&address(&publication)),
        );
        Self {
            doc_id: record.address.id.to_string(),
            listed,
            url: (listed || context.caller.level(&record.sharing) == Level::Owner).then_some(url),
            published_at: publication.at,
            bytes: publication.bytes,
            stale: record.modified_at > publication.modified_at,
            title: publication.title,
        }
    }
}

/// Which documents a call is about.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(description = "")]
struct Subject {
    /// The document's id.
    doc_id: Option<String>,
    /// Or all that you own in this folder and beneath it, 100 at a time. The top is /.
    folder: Option<String>,
    /// The `cursor` of the last result, to go on from there.
    cursor: Option<String>,
}

impl Subject {
    async fn records(self, context: &Context) -> Result<(Vec<Record>, Option<String>), Refusal> {
        match (self.doc_id, self.folder) {
            (Some(id), None) => Ok((vec![context.permitted(&id, Level::Owner).await?], None)),
            (None, folder @ Some(_)) => {
                let mut page = Filter::within(folder)
                    .select(context, self.cursor.as_deref(), DOCUMENTS_PER_CALL, false)
                    .await?;
                page.records.retain(|it| context.caller.level(&it.sharing) == Level::Owner);
                Ok((page.records, page.cursor))
            }
            _ => Err(Refusal::invalid("give either docId or folder.")),
        }
    }
}

/// As what sync has moved to `.trash`.
fn is_put_away(record: &Record) -> bool {
    record.sharing.folder.as_str().split('/').any(|name| name.starts_with('.'))
}

/// Publish a copy of a document as it is now, for anyone to read without an account. Only an owner can.
/// Publish again to bring the copy up to date.
///
/// It is shared by an unguessable link, unless it is `listed` on the workspace's public site.
#[derive(Deserialize, JsonSchema)]
pub struct PublishDocument {
    #[serde(flatten)]
    subject: Subject,
    /// Whether anyone can find it. Leave it out to keep that as it is.
    listed: Option<bool>,
    /// Where it is listed, such as guides/setup. At first that follows its folder and title.
    path: Option<String>,
}

#[derive(Serialize, JsonSchema)]
/// Some published copies.
pub struct Publications {
    /// Is there if more remain.
    #[serde(skip_serializing_if = "Option::is_none")]
    cursor: Option<String>,
    published: Vec<Published>,
}

impl Operation for PublishDocument {
    const INFO: Info =
        Info::new("publish_document", "Publish a document", Group::Sharing, Effect::Destroys)
            .idempotent()
            .open_world();
    type Output = Publications;

    async fn run(self, context: Context) -> Result<Publications, Refusal> {
        if self.path.is_some() && (self.subject.folder.is_some() || self.listed != Some(true)) {
            return Err(Refusal::invalid("path is for one document, with listed: true."));
        }
        let is_named = self.subject.doc_id.is_some();
        let ((records, cursor), mut published) =
            (self.subject.records(&context).await?, Vec::new());
        let is_wanted = |record: &Record| is_named || !is_put_away(record);
        for record in records.into_iter().filter(is_wanted) {
            published.push(publish(&context, &record, self.listed, self.path.as_deref()).await?);
        }
        Ok(Publications { cursor, published })
    }
}

/// Lower-case words with dashes between, for each name.
fn slug(path: &str) -> String {
    let words = |name: &str| {
        Vec::from_iter(name.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty()))
            .join("-")
    };
    let names =
        Vec::from_iter(path.to_lowercase().split('/').map(words).filter(|it| !it.is_empty()))
            .join("/");
    Some(names[..names.floor_char_boundary(LONGEST_PATH)].trim_end_matches('/'))
        .filter(|it| !it.is_empty())
        .unwrap_or("page")
        .into()
}

pub(crate) async fn publish(
    context: &Context,
    record: &Record,
    listed: Option<bool>,
    path: Option<&str>,
) -> Result<Published, Refusal> {
    let (store, id) = (&context.services.store, &record.address.id);
    let reading = context.read(id, |session| {
        let [prose, canvases] =
            [Surface::Prose, Surface::Canvas].map(|it| it.pages(session.edit.txn));
        let [drawn, plain] = [Diagrams::Drawn, Diagrams::Mermaid]
            .map(|it| export::blocks(session.edit, &prose, &canvases, it));
        Ok((metadata::title(session.edit.txn), drawn?, plain?, session.edit.passages()))
    });
    let (title, drawn, plain, parts) = reading.await?;
    let (bytes, most) =
        (drawn.iter().map(|it| it.tally().bytes).sum(), context.services.sites.max_bytes);
    if bytes > most {
        return Err(Refusal::new(
            Code::DocTooLarge,
            format!("{title:?} has {bytes} bytes, and a published copy may have {most}."),
        ));
    }

    let old = store.publication(record.key).await?;
    let (was_listed, natural) = (
        old.as_ref().is_some_and(|it| it.path.is_some()),
        format!("{}/{}", record.sharing.folder.as_str(), title.replace('/', " ")),
    );
    let listed = listed.unwrap_or(was_listed);
    // Whoever has seen a listed page knows its secret.
    let (old_path, secret) = old
        .filter(|_| listed == was_listed)
        .map_or_else(|| (None, remora_auth::secret()), |it| (it.path, it.secret));
    let path = listed.then(|| path.map(slug).or(old_path).unwrap_or_else(|| slug(&natural)));
    let workspace = record.address.workspace.to_string();
    let new = Publication {
        key: record.key,
        workspace,
        path,
        secret,
        title: title.clone(),
        at: 0,
        modified_at: record.modified_at,
        bytes,
    };

    let copies = aside(move || {
        let (page, markdown) = (
            Edition::new(&title, &drawn).highlighted(Instant::now() + HIGHLIGHTING),
            Edition::new(&title, &plain),
        );
        let [json, markdown] =
            [&page, &markdown].map(|it| serde_json::to_string(it).unwrap_or_default());
        let passages = json!([title, parts]).to_string();
        Copies {
            blobs: page.blobs(),
            page: json,
            markdown,
            passages,
            texts: index::texts(&title, parts, &Default::default()),
        }
    });
    let stored =
        store.publish(new, copies.await?, News::new("published", context.caller.author())).await?;
    Ok(Published::of(context, record, stored.ok_or_else(|| Denied::Deleted(id.clone()))?))
}

/// Take a published copy down, with its files. Its link never works again. Only an owner can.
#[derive(Deserialize, JsonSchema)]
pub struct UnpublishDocument {
    #[serde(flatten)]
    subject: Subject,
}

#[derive(Serialize, JsonSchema)]
/// What has been taken down.
pub struct Unpublished {
    /// Is there if more remain.
    #[serde(skip_serializing_if = "Option::is_none")]
    cursor: Option<String>,
    /// The ids of those that were published.
    unpublished: Vec<String>,
}

impl Operation for UnpublishDocument {
    const INFO: Info =
        Info::new("unpublish_document", "Unpublish a document", Group::Sharing, Effect::Destroys)
            .idempotent();
    type Output = Unpublished;

    async fn run(self, context: Context) -> Result<Unpublished, Refusal> {
        let ((records, cursor), mut unpublished) =
            (self.subject.records(&context).await?, Vec::new());
        for record in records {
            unpublished
                .extend(unpublish(&context, &record).await?.then(|| record.address.id.to_string()));
        }
        Ok(Unpublished { cursor, unpublished })
    }
}

pub(crate) async fn unpublish(context: &Context, record: &Record) -> Result<bool, Refusal> {
    Ok(context
        .services
        .store
        .unpublish(record.key, News::new("unpublished", context.caller.author()))
        .await?)
}

/// List the published copies of the documents that you may read.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListPublished {
    /// Only this document's.
    doc_id: Option<String>,
}

impl Operation for ListPublished {
    const INFO: Info =
        Info::new("list_published", "List what is published", Group::Sharing, Effect::Reads);
    type Output = Publications;

    async fn run(self, context: Context) -> Result<Publications, Refusal> {
        let published = match self.doc_id {
            Some(id) => Vec::from_iter(status(&context, &id).await?),
            None => {
                let all = context
                    .services
                    .store
                    .publications(&context.caller.workspace)
                    .await?
                    .into_iter();
                all.filter(|(record, _)| context.may_read(record))
                    .map(|(record, it)| Published::of(&context, &record, it))
                    .collect()
            }
        };
        Ok(Publications { cursor: None, published })
    }
}

pub(crate) async fn status(context: &Context, id: &str) -> Result<Option<Published>, Refusal> {
    let record = context.permitted(id, Level::View).await?;
    Ok(context
        .services
        .store
        .publication(record.key)
        .await?
        .map(|it| Published::of(context, &record, it)))
}
