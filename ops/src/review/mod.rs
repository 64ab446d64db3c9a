//! What keeps people in charge: history and undo, comments, and suggestions.

mod comments;
mod history;
mod suggestions;
mod versions;

use bytes::Bytes;
use remora_actors::{Denied, Principal};
use remora_protocol::{Code, Refusal};
use remora_store::{
    Amendment, Annotated, Annotation, AnnotationKind, Author, Millis, News, Record, now,
};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

pub use comments::{AddComment, ListComments, ReplyToComment, ResolveComment};
pub use history::{EntryId, GetDiff, ListHistory, Revert};
pub use suggestions::{AcceptSuggestion, ListSuggestions, RejectSuggestion, suggest};
pub use versions::{DeleteVersion, SaveVersion};

use crate::Context;
use crate::index::Details;

/// Who did something, and when.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(description = "")]
pub struct Signature {
    /// The person, or whoever the agent acts for.
    author: String,
    /// The agent, if it was one.
    #[serde(skip_serializing_if = "Option::is_none")]
    agent: Option<String>,
    pub at: Millis,
}

impl Signature {
    pub fn of(Author { user, agent }: &Author, at: Millis) -> Self {
        Self { author: user.to_string(), agent: agent.as_deref().map(Into::into), at }
    }
}

/// The annotations of one document, as one call works on them.
struct Margin<'a> {
    context: &'a Context,
    record: Record,
}

impl<'a> Margin<'a> {
    async fn of(
        context: &'a Context,
        id: &str,
        needed: remora_store::Level,
    ) -> Result<Self, Refusal> {
        Ok(Self { context, record: context.permitted(id, needed).await? })
    }

    /// Those of one kind, oldest first, each with what it says.
    async fn list<T: DeserializeOwned>(
        &self,
        kind: AnnotationKind,
    ) -> Result<Vec<(Annotation, T)>, Refusal> {
        let all = self.context.services.store.annotations(self.record.key, kind).await?.into_iter();
        let read = |it: Annotation| serde_json::from_str(&it.json).map(|said| (it, said));
        Ok(all.map(read).collect::<Result<_, _>>().map_err(Denied::from_store)?)
    }

    async fn body(&self, id: &str) -> Result<Bytes, Refusal> {
        let body = self.context.services.store.annotation_body(self.record.key, id).await?;
        Ok(body.ok_or(Denied::Restarting)?)
    }

    /// A new one by the caller.
    fn annotation(&self, id: &str, said: impl Serialize) -> Annotation {
        Annotation {
            id: id.into(),
            author: self.context.caller.author(),
            at: now(),
            json: json!(said).to_string(),
            closing: None,
        }
    }

    fn signature(&self) -> Signature {
        Signature::of(&self.context.caller.author(), now())
    }

    /// Stores an amendment together with its event and the call's answer. Returns whether it changed anything.
    async fn amend(
        &self,
        amendment: Amendment,
        event: &str,
        details: Details,
        answer: impl Serialize,
    ) -> Result<bool, Refusal> {
        let news = News {
            json: json!(details).to_string(),
            ..News::new(event, self.context.caller.author())
        };
        let receipt = self.context.receipt_for(answer);
        match self
            .context
            .services
            .store
            .annotate(self.record.key, amendment, news, receipt)
            .await?
        {
            Annotated::Gone => Err(Denied::Deleted(self.record.address.id.clone()).into()),
            Annotated::Full(kind) => Err(Refusal::new(
                Code::TooMany,
                format!(
                    "The document is at its limit of {} for a {kind}; clear some away first.",
                    kind.most()
                ),
            )),
            outcome => Ok(outcome == Annotated::Done),
        }
    }
}

fn about(id: &str) -> Details {
    Details { id: Some(id.into()), ..Details::default() }
}
