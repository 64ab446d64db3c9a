//! Threads of comments.

use std::collections::BTreeMap;

use remora_actors::Session;
use remora_document::anchors::{Anchor, Pointer, Texts};
use remora_document::ids;
use remora_document::pages::Surface;
use remora_protocol::{Code, Refusal};
use remora_store::{Amendment, Annotation, AnnotationKind, Level, Scope};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Margin, Signature, about};
use crate::index::Details;
use crate::{Context, Effect, Group, Info, Operation};

const LONGEST_COMMENT: usize = 10_000;

/// A thread's first comment, as it is stored.
#[derive(Clone, Serialize, Deserialize)]
struct Opening {
    text: String,
    page: Option<String>,
    shape: Option<String>,
    anchor: Option<Anchor>,
}

#[derive(Serialize, Deserialize)]
struct Reply {
    thread: String,
    text: String,
}

fn checked(text: &str) -> Result<String, Refusal> {
    let text = Some(text.trim().replace("\r\n", "\n"))
        .filter(|it| (1..=LONGEST_COMMENT).contains(&it.chars().count()));
    text.ok_or_else(|| {
        Refusal::invalid(format!("text: a comment has 1 to {LONGEST_COMMENT} characters."))
    })
}

impl Margin<'_> {
    async fn thread(&self, id: &str) -> Result<Opening, Refusal> {
        let found =
            self.list(AnnotationKind::Thread).await?.into_iter().find(|(it, _)| it.id == id);
        let message = || format!("The thread {id:?} was not found; list_comments has the ids.");
        found.map(|it| it.1).ok_or_else(|| Refusal::new(Code::CommentNotFound, message()))
    }
}

impl Opening {
    fn details(&self, thread_id: &str, text: &str) -> Details {
        let quote = self.anchor.as_ref().map(|it| it.quote.clone());
        Details { text: Some(text.into()), quote, ..about(thread_id) }
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Commented {
    thread_id: String,
    comment_id: String,
}

/// Start a thread of comments on some words, a block or a shape, or with none of those on the whole
/// document. The document itself does not change.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AddComment {
    /// The document's id.
    doc_id: String,
    /// What you have to say, as plain text.
    #[schemars(length(max = LONGEST_COMMENT))]
    text: String,
    /// The words to comment on, as a reader sees them. They must occur once.
    quote: Option<String>,
    /// The block to comment on, or to look for the quote in.
    id: Option<String>,
    /// The shape to comment on.
    shape_id: Option<String>,
    /// The page to look on. Leave it out for any.
    page_id: Option<String>,
    /// For editors: the start and the end, as Yjs relative positions in JSON.
    range: Option<Vec<Map<String, Value>>>,
}

impl AddComment {
    fn opening(&self, session: &mut Session<'_, '_, '_>) -> Result<Opening, Refusal> {
        let (txn, page) = (&*session.edit.txn, self.page_id.as_deref());
        let mut opening = Opening {
            text: checked(&self.text)?,
            page: None,
            shape: self.shape_id.clone(),
            anchor: None,
        };
        let range = self.range.as_ref().map(|it| serde_json::from_value(json!(it))).transpose();
        let range = range.map_err(|error| Refusal::invalid(format!("range: {error}.")))?;
        let pointer = match (&range, self.quote.as_deref(), self.id.as_deref(), &self.shape_id) {
            (None, None, None, None) => return Ok(opening),
            (None, None, None, Some(shape)) => {
                opening.page = page_of_shape(txn, page, shape);
                let message =
                    || format!("The shape {shape:?} was not found; get_page lists the ids.");
                return opening
                    .page
                    .is_some()
                    .then_some(opening)
                    .ok_or_else(|| Refusal::new(Code::ShapeNotFound, message()));
            }
            (Some(range), None, None, None) => Pointer::Between(range),
            (None, Some(quote), id, None) => Pointer::Text(quote, id),
            (None, None, Some(id), None) => Pointer::Block(id),
            _ => return Err(Refusal::invalid("a comment is on text or on a shape, not on both.")),
        };
        page.map(|_| Surface::Prose.find(txn, page)).transpose()?;
        let place = Texts::of(txn).point(page, &pointer)?;
        Ok(Opening { page: Some(place.page_id), anchor: Some(place.anchor), ..opening })
    }
}

fn page_of_shape(
    txn: &impl remora_document::ReadTxn,
    page: Option<&str>,
    shape: &str,
) -> Option<String> {
    let mut pages = Surface::Canvas.pages(txn).into_iter().map(|it| it.id);
    pages.find(|id| {
        page.is_none_or(|it| it == id) && remora_document::canvas::Canvas::of(id).has(txn, shape)
    })
}

impl Operation for AddComment {
    const INFO: Info =
        Info::new("add_comment", "Comment", Group::Review, Effect::Writes).needs(Scope::Suggest);
    type Output = Commented;

    async fn run(self, context: Context) -> Result<Commented, Refusal> {
        let margin = Margin::of(&context, &self.doc_id, Level::Suggest).await?;
        let opening =
            context.read(&margin.record.address.id, move |session| self.opening(session)).await?;
        let id = ids::annotation("thread");
        let added = Amendment::Add(
            AnnotationKind::Thread,
            margin.annotation(&id, &opening),
            Default::default(),
            Default::default(),
        );
        let answer = Commented { thread_id: id.clone(), comment_id: id.clone() };
        margin
            .amend(added, "commented", opening.details(&id, &opening.text), &answer)
            .await
            .map(|_| answer)
    }
}

/// Add a comment to a thread.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReplyToComment {
    /// The document's id.
    doc_id: String,
    /// The thread.
    thread_id: String,
    /// What you have to say, as plain text.
    #[schemars(length(max = LONGEST_COMMENT))]
    text: String,
}

impl Operation for ReplyToComment {
    const INFO: Info =
        Info::new("reply_to_comment", "Reply to a comment", Group::Review, Effect::Writes)
            .needs(Scope::Suggest);
    type Output = Commented;

    async fn run(self, context: Context) -> Result<Commented, Refusal> {
        let margin = Margin::of(&context, &self.doc_id, Level::Suggest).await?;
        let (reply, id) = (
            Reply { thread: self.thread_id.clone(), text: checked(&self.text)? },
            ids::annotation("reply"),
        );
        let details = margin.thread(&reply.thread).await?.details(&reply.thread, &reply.text);
        let added = Amendment::Add(
            AnnotationKind::Reply,
            margin.annotation(&id, &reply),
            Default::default(),
            Default::default(),
        );
        let answer = Commented { thread_id: self.thread_id, comment_id: id };
        margin.amend(added, "replied", details, &answer).await.map(|_| answer)
    }
}

/// Mark a thread as dealt with, or open it again.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ResolveComment {
    /// The document's id.
    doc_id: String,
    /// The thread.
    thread_id: String,
    /// Open it again.
    #[serde(default)]
    reopen: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Resolved {
    thread_id: String,
    resolved: bool,
}

impl Operation for ResolveComment {
    const INFO: Info =
        Info::new("resolve_comment", "Resolve a comment", Group::Review, Effect::Writes)
            .idempotent()
            .needs(Scope::Suggest);
    type Output = Resolved;

    async fn run(self, context: Context) -> Result<Resolved, Refusal> {
        let (margin, id) =
            (Margin::of(&context, &self.doc_id, Level::Suggest).await?, self.thread_id);
        margin.thread(&id).await?;
        let (amendment, event) = match self.reopen {
            true => (Amendment::Reopen(id.clone()), "reopened"),
            false => {
                (Amendment::Close(id.clone(), json!(margin.signature()).to_string()), "resolved")
            }
        };
        let answer = Resolved { thread_id: id, resolved: !self.reopen };
        margin.amend(amendment, event, about(&answer.thread_id), &answer).await.map(|_| answer)
    }
}

/// List a document's open threads, oldest first, each with its comments and where it is now.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListComments {
    /// The document's id.
    doc_id: String,
    /// List the resolved ones too.
    #[serde(default)]
    resolved: bool,
    /// For editors: give each one's `range`.
    #[serde(default)]
    ranges: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Threads {
    threads: Vec<Thread>,
}

#[derive(Serialize, JsonSchema)]
struct Thread {
    id: String,
    #[serde(flatten)]
    place: Whereabouts,
    #[serde(skip_serializing_if = "Option::is_none")]
    resolved: Option<Signature>,
    comments: Vec<Comment>,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Whereabouts {
    #[serde(skip_serializing_if = "Option::is_none")]
    page_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    block_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    shape_id: Option<String>,
    /// The words that it was made on.
    #[serde(skip_serializing_if = "Option::is_none")]
    quote: Option<String>,
    /// What stands there now, if that differs.
    #[serde(skip_serializing_if = "Option::is_none")]
    current: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    range: Option<Value>,
    /// Is there if its text or shape is gone.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    detached: bool,
}

#[derive(Serialize, JsonSchema)]
struct Comment {
    id: String,
    #[serde(flatten)]
    signature: Signature,
    text: String,
}

impl Comment {
    fn of(Annotation { id, author, at, .. }: &Annotation, text: String) -> Self {
        Self { id: id.clone(), signature: Signature::of(author, *at), text }
    }
}

fn whereabouts(
    session: &Session<'_, '_, '_>,
    openings: &[Opening],
    with_ranges: bool,
) -> Vec<Whereabouts> {
    let (txn, texts) = (&*session.edit.txn, std::cell::OnceCell::new());
    let find = |Opening { page, shape, anchor, .. }: &Opening| {
        let Some(anchor) = anchor else {
            let detached =
                shape.as_ref().is_some_and(|id| page_of_shape(txn, page.as_deref(), id).is_none());
            return Whereabouts {
                page_id: page.clone(),
                shape_id: shape.clone(),
                detached,
                ..Whereabouts::default()
            };
        };
        let known = Whereabouts { quote: Some(anchor.quote.clone()), ..Whereabouts::default() };
        match texts.get_or_init(|| Texts::of(txn)).find(anchor) {
            None => Whereabouts { page_id: page.clone(), detached: true, ..known },
            Some(place) => Whereabouts {
                page_id: Some(place.page_id),
                block_id: place.anchor.block_id().map(Into::into),
                range: place.anchor.range().filter(|_| with_ranges),
                current: Some(place.anchor.quote).filter(|it| *it != anchor.quote),
                ..known
            },
        }
    };
    openings.iter().map(find).collect()
}

impl Operation for ListComments {
    const INFO: Info = Info::new("list_comments", "List comments", Group::Review, Effect::Reads);
    type Output = Threads;

    async fn run(self, context: Context) -> Result<Threads, Refusal> {
        let margin = Margin::of(&context, &self.doc_id, Level::View).await?;
        let mut opened = margin.list::<Opening>(AnnotationKind::Thread).await?;
        opened.retain(|(it, _)| self.resolved || it.closing.is_none());
        if opened.is_empty() {
            return Ok(Threads { threads: Vec::new() });
        }
        let mut replies = BTreeMap::<_, Vec<_>>::new();
        for (it, Reply { thread, text }) in margin.list(AnnotationKind::Reply).await? {
            replies.entry(thread).or_default().push(Comment::of(&it, text));
        }
        let openings = Vec::from_iter(opened.iter().map(|it| it.1.clone()));
        let places = context
            .read(&self.doc_id, move |session| Ok(whereabouts(session, &openings, self.ranges)))
            .await?;

        let thread = |((it, opening), place): ((Annotation, Opening), _)| Thread {
            comments: [Comment::of(&it, opening.text)]
                .into_iter()
                .chain(replies.remove(&it.id).unwrap_or_default())
                .collect(),
            resolved: it.closing.and_then(|it| serde_json::from_str(&it).ok()),
            id: it.id,
            place,
        };
        Ok(Threads { threads: opened.into_iter().zip(places).map(thread).collect() })
    }
}
