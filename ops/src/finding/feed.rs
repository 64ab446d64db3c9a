//! `get_changes`.

use remora_protocol::{Code, Refusal};
use remora_store::{FeedPage, Millis, News};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{cursor, cursor_number, limit};
use crate::index::{self, Details};
use crate::review::Signature;
use crate::{Context, Effect, Group, Info, Operation, time};

/// How much of the feed one call looks through, of which the caller may be shown little.
const MOST_READ: usize = 5000;

/// Learn what has happened since you last asked: who changed which blocks and shapes, and who
/// commented, suggested, moved or deleted. It is far cheaper than reading documents again.
///
/// Keep the result's `cursor`, and give it as `since` next time. Nothing is then skipped or repeated.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetChanges {
    /// A cursor. To start, give a time, an age such as 2h, or `now`. Leave it out for all that is kept.
    since: Option<String>,
    /// Only this document's.
    doc_id: Option<String>,
    /// At most this many. 100 unless you say otherwise.
    limit: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub struct Changes {
    /// Whether to call again at once.
    more: bool,
    cursor: String,
    events: Vec<Event>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Event {
    /// created, edited, moved, shared, deleted, commented, replied, resolved, reopened, suggested, accepted,
    /// rejected, versioned, unversioned, published or unpublished.
    event: String,
    doc_id: String,
    name: String,
    #[serde(flatten)]
    signature: Signature,
    #[serde(flatten)]
    details: Details,
}

impl Operation for GetChanges {
    const INFO: Info = Info::new("get_changes", "Follow changes", Group::Search, Effect::Reads);
    type Output = Changes;

    async fn run(self, context: Context) -> Result<Changes, Refusal> {
        let (store, workspace) = (&context.services.store, &context.caller.workspace);
        let most = limit(self.limit, 100, 1000)?;
        let is_behind = index::catch_up(&context).await?.is_some();
        let end = store.feed_end(workspace).await?;
        let (mut after, earliest, is_cursor): (_, Millis, _) =
            match self.since.as_deref().map(str::trim) {
                None => (0, 0, false),
                Some(text) if text.eq_ignore_ascii_case("now") => (end, 0, false),
                Some(text) if text.starts_with('c') => (cursor_number(text)?, 0, true),
                Some(text) => time::argument("since", text)
                    .map(|it| (News::number_before(it).min(end), it, false))?,
            };

        let (mut events, mut read, mut asked) = (Vec::new(), 0, most);
        while after < end && events.len() < most && read < MOST_READ {
            let FeedPage { news, expired } = store.feed(workspace, after, asked).await?;
            if is_cursor && after < expired {
                let message = "Changes after that cursor are no longer kept; start again with since \"now\", and read what you need.";
                return Err(Refusal::new(Code::CursorStale, message));
            }
            (read, asked) = (read + news.len(), 500);
            after = if news.is_empty() { end } else { after };
            for (number, News { at, author, kind, json }, record) in news {
                if events.len() == most {
                    break;
                }
                after = number;
                if context.may_read(&record)
                    && at >= earliest
                    && self.doc_id.as_ref().is_none_or(|id| **id == *record.address.id)
                {
                    let (doc_id, details) = (
                        record.address.id.to_string(),
                        serde_json::from_str(&json).unwrap_or_default(),
                    );
                    events.push(Event {
                        event: kind,
                        doc_id,
                        name: record.summary.name,
                        signature: Signature::of(&author, at),
                        details,
                    });
                }
            }
        }
        // Edits join the feed when they are indexed, which can be after a later comment.
        events.sort_by_key(|event| event.signature.at);
        Ok(Changes { more: after < end || is_behind, cursor: cursor(after), events })
    }
}
