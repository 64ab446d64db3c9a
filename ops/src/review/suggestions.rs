//! Writes of prose that wait for a person.

use remora_actors::{Denied, Job, Need, Principal, Session};
use remora_document::history::{Difference, Proposal};
use remora_document::ids;
use remora_protocol::{Code, Refusal};
use remora_store::{Amendment, Annotation, AnnotationKind, Level, Scope};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::history::with_way_out;
use super::{Margin, Signature, about};
use crate::contract::to_json;
use crate::index::Details;
use crate::{Context, Effect, Group, Info, Operation};

/// Runs the job of a write, and stores what it would change. Returns the write's answer.
pub async fn suggest(
    context: &Context,
    id: &str,
    operation: &str,
    job: Job,
) -> Result<Value, Refusal> {
    let margin = Margin::of(context, id, Level::Suggest).await?;
    let propose = move |session: &mut Session<'_, '_, '_>| {
        let (mut answer, proposal) = session.propose(&job)?;
        restate_revisions(&mut answer, session);
        Ok((
            answer,
            proposal.differences(),
            proposal.blobs(),
            serde_json::to_vec(&proposal).unwrap_or_default(),
        ))
    };
    let (mut answer, changes, blobs, body) = context.read(id, propose).await?;
    if changes.is_empty() {
        return Err(Refusal::invalid("that would change nothing, so there is nothing to suggest."));
    }

    let id = ids::annotation("suggestion");
    answer["suggestionId"] = id.as_str().into();
    let added = Amendment::Add(
        AnnotationKind::Suggestion,
        margin.annotation(&id, &changes),
        body.into(),
        blobs,
    );
    let bare = changes.into_iter().map(|it| Difference {
        before: None,
        after: None,
        after_id: None,
        ..it
    });
    let details =
        Details { id: Some(id), operation: Some(operation.into()), ..Details::of(bare.collect()) };
    margin.amend(added, "suggested", details, &answer).await.map(|_| answer)
}

/// No page has changed.
fn restate_revisions(answer: &mut Value, session: &mut Session<'_, '_, '_>) {
    if let Some(page) = answer["pageId"].as_str().map(|id| session.edit.prose(id)) {
        answer["revision"] = json!(page.revision());
    }
    let steps = answer.get_mut("results").and_then(Value::as_array_mut);
    steps.into_iter().flatten().for_each(|step| restate_revisions(step, session));
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Decision {
    accepted: bool,
    #[serde(flatten)]
    signature: Signature,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Decided {
    suggestion_id: String,
    accepted: bool,
}

impl Margin<'_> {
    /// A suggestion that is still open.
    async fn suggestion(&self, id: &str) -> Result<Annotation, Refusal> {
        let all = self.list::<serde::de::IgnoredAny>(AnnotationKind::Suggestion).await?;
        let message =
            || format!("The suggestion {id:?} was not found; list_suggestions has the ids.");
        let found = all
            .into_iter()
            .find(|(it, _)| it.id == id)
            .ok_or_else(|| Refusal::new(Code::SuggestionNotFound, message()))?;
        Ok(Some(found.0).filter(|it| it.closing.is_none()).ok_or(Denied::Decided)?)
    }

    fn closing(&self, Decided { suggestion_id, accepted }: &Decided) -> Amendment {
        Amendment::Close(
            suggestion_id.clone(),
            json!(Decision { accepted: *accepted, signature: self.signature() }).to_string(),
        )
    }

    /// For a decision that changes no content.
    async fn decide(&self, answer: Decided) -> Result<Decided, Refusal> {
        let event = if answer.accepted { "accepted" } else { "rejected" };
        let is_done =
            self.amend(self.closing(&answer), event, about(&answer.suggestion_id), &answer).await?;
        Ok(is_done.then_some(answer).ok_or(Denied::Decided)?)
    }
}

/// List the suggestions that wait for a person, oldest first, each with what it would change. Make one
/// by giving `suggest: true` to a write of prose.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListSuggestions {
    /// The document's id.
    doc_id: String,
    /// List those that were accepted or rejected too.
    #[serde(default)]
    decided: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Suggestions {
    suggestions: Vec<Suggestion>,
}

#[derive(Serialize, JsonSchema)]
struct Suggestion {
    id: String,
    #[serde(flatten)]
    signature: Signature,
    #[serde(skip_serializing_if = "Option::is_none")]
    decision: Option<Decision>,
    changes: Vec<Difference>,
}

impl Operation for ListSuggestions {
    const INFO: Info =
        Info::new("list_suggestions", "List suggestions", Group::Review, Effect::Reads);
    type Output = Suggestions;

    async fn run(self, context: Context) -> Result<Suggestions, Refusal> {
        let all = Margin::of(&context, &self.doc_id, Level::View)
            .await?
            .list(AnnotationKind::Suggestion)
            .await?;
        let wanted = all.into_iter().filter(|(it, _)| self.decided || it.closing.is_none());
        let suggestion = |(Annotation { id, author, at, closing, .. }, changes)| {
            let decision = closing.and_then(|it| serde_json::from_str(&it).ok());
            Suggestion { id, signature: Signature::of(&author, at), decision, changes }
        };
        Ok(Suggestions { suggestions: wanted.map(suggestion).collect() })
    }
}

/// Make a suggested change, merged with what has been written since.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AcceptSuggestion {
    /// The document's id.
    doc_id: String,
    /// The suggestion.
    suggestion_id: String,
    /// Where the same words have been changed since, let the suggestion win.
    #[serde(default)]
    overwrite: bool,
}

impl Operation for AcceptSuggestion {
    const INFO: Info =
        Info::new("accept_suggestion", "Accept a suggestion", Group::Review, Effect::Destroys)
            .needs(Scope::Admin);
    type Output = Decided;

    async fn run(self, context: Context) -> Result<Decided, Refusal> {
        let margin = Margin::of(&context, &self.doc_id, Level::Edit).await?;
        let suggestion_id = margin.suggestion(&self.suggestion_id).await?.id;
        let proposal =
            Proposal::from_json(&margin.body(&suggestion_id).await?).map_err(Denied::from_store)?;
        let answer = Decided { suggestion_id, accepted: true };

        let (closing, written) = (margin.closing(&answer), to_json(&answer)?);
        let job: Job = Box::new(move |session| {
            proposal.accept(session.edit, self.overwrite).map_err(with_way_out)?;
            session.amend(closing.clone());
            Ok(if session.edit.has_changes() { written.clone() } else { Value::Null })
        });
        let outcome =
            context.run(&self.doc_id, Need::Existing(Level::Edit), Self::INFO.name, job).await?;
        if outcome.is_null() { margin.decide(answer).await } else { Ok(answer) }
    }
}

/// Turn a suggestion down, or withdraw your own.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RejectSuggestion {
    /// The document's id.
    doc_id: String,
    /// The suggestion.
    suggestion_id: String,
}

impl Operation for RejectSuggestion {
    const INFO: Info =
        Info::new("reject_suggestion", "Reject a suggestion", Group::Review, Effect::Destroys)
            .needs(Scope::Suggest);
    type Output = Decided;

    async fn run(self, context: Context) -> Result<Decided, Refusal> {
        let margin = Margin::of(&context, &self.doc_id, Level::Suggest).await?;
        if margin.suggestion(&self.suggestion_id).await?.author != context.caller.author() {
            Denied::unless(context.caller.level(&margin.record.sharing), Level::Edit)?;
        }
        margin.decide(Decided { suggestion_id: self.suggestion_id, accepted: false }).await
    }
}
