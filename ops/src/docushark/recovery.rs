//! Recovery points. None is stored: each is the log, replayed up to a moment.

use remora_document::{Edit, ids, portable};
use remora_protocol::{Code, Refusal};
use remora_store::{Level, Millis, PastEntry, Record, Sharing, now};
use serde_json::{Value, json};

use super::documents::{PUT, describe, get, put, set_extra};
use crate::context::aside;
use crate::replay::Replay;
use crate::sharing::not_writable;
use crate::{Context, sharing};

const CAPTURE: &str = "capture";
const INTERVAL: Millis = 10 * 60 * 1000;
const MOST_POINTS: usize = 20;

struct History {
    record: Record,
    entries: Vec<PastEntry>,
}

/// The moment after the first `length` entries.
struct Point {
    length: usize,
    at: Millis,
    version: u64,
}

impl Point {
    fn id(&self) -> String {
        format!("{}-v{}", self.at, self.version)
    }
}

impl History {
    async fn of(context: &Context, id: &str, needed: Level) -> Result<Self, Refusal> {
        context.spend(false).await?;
        let record = context.permitted(id, needed).await?;
        let entries = context.services.store.history(record.key).await?;
        Ok(Self { record, entries })
    }

    /// Every moment, newest first. Shares are not in the log, so they are not in its versions.
    fn moments(&self) -> impl Iterator<Item = Point> {
        let mut version = 1 + self.record.saves;
        self.entries.iter().enumerate().rev().map(move |(index, entry)| {
            let point = Point { length: index + 1, at: entry.at, version };
            version = version.saturating_sub(entry.operation.is_some().into()).max(1);
            point
        })
    }

    /// The end of every ten minutes with an edit, the moment before each save, and those captured.
    fn points(&self) -> Vec<Point> {
        let is_point = |point: &Point| {
            let is = |entry: &PastEntry, name| entry.operation.as_deref() == Some(name);
            let is_last =
                |next: &PastEntry| is(next, PUT) || next.at / INTERVAL != point.at / INTERVAL;
            is(&self.entries[point.length - 1], CAPTURE)
                || self.entries.get(point.length).is_none_or(is_last)
        };
        self.moments().filter(is_point).take(MOST_POINTS).collect()
    }

    /// Shows `look` the document at each of these points, which are newest first.
    async fn replay(
        self,
        points: Vec<Point>,
        look: fn(&mut Edit<'_, '_>, &Point, &Record) -> Value,
    ) -> Result<Vec<Value>, Refusal> {
        aside(move || {
            let mut replay = Replay::of(&self.entries);
            let seen = points.iter().rev().map(|point| {
                Ok(replay.after(point.length)?.edit(|edit| look(edit, point, &self.record)).0)
            });
            seen.collect::<Result<Vec<_>, _>>().map(|seen| seen.into_iter().rev().collect())
        })
        .await?
    }

    async fn document_at(self, point_id: &str) -> Result<Value, Refusal> {
        let missing =
            || Refusal::new(Code::UnknownDoc, "There is no such recovery point; list them again.");
        let point = self.moments().find(|point| point.id() == point_id).ok_or_else(missing)?;
        let read = |edit: &mut Edit<'_, '_>, point: &Point, record: &Record| {
            let mut document = portable::read(edit);
            describe(&mut document, &record.address.id, &record.sharing, point.version, point.at);
            document
        };
        self.replay(vec![point], read).await?.pop().ok_or_else(missing)
    }
}

/// A document's recovery points, newest first.
pub async fn recovery_points(context: &Context, id: &str) -> Result<Value, Refusal> {
    let history = History::of(context, id, Level::View).await?;
    let describe = |edit: &mut Edit<'_, '_>, point: &Point, _: &Record| json!({ "id": point.id(), "createdAt": point.at, "serverVersion": point.version, "sizeBytes": edit.footprint().bytes });
    let points = history.points();
    Ok(json!({ "recoveryPoints": history.replay(points, describe).await? }))
}

/// The document at one of them.
pub async fn recovery_point(context: &Context, id: &str, point_id: &str) -> Result<Value, Refusal> {
    History::of(context, id, Level::View).await?.document_at(point_id).await
}

/// Makes the present one of them.
pub async fn capture(context: &Context, id: &str) -> Result<Value, Refusal> {
    set_extra(context, id, CAPTURE, "#capturedAt", now().into())
        .await
        .map(|()| json!({ "captured": true }))
}

/// Replaces a document with a new one, as it was at a point.
pub async fn restore(context: &Context, id: &str, point_id: &str) -> Result<Value, Refusal> {
    let history = History::of(context, id, Level::Owner).await?;
    let (old, new_id) = (history.record.sharing.clone(), ids::document());
    let mut restored = history.document_at(point_id).await?;
    restored["restoredFrom"] = id.into();
    let caller =
        context.caller.within(old.folder.clone()).ok_or_else(|| not_writable(&old.folder))?;
    let context = &Context { caller: caller.into(), ..context.clone() };

    // The present goes in first, so that what was written since the point can still be recovered.
    for mut document in [get(context, id).await?, restored] {
        document["id"] = new_id.as_str().into();
        put(context, &new_id, document, None, false).await?;
    }
    let inherit = |new: &mut Sharing| {
        *new = Sharing { version: new.version, changes: new.changes, ..old.clone() };
        Ok(())
    };
    sharing::reshare(context, &new_id, inherit).await?;
    context.delete(id, None).await?;
    let version = context.record(&new_id).await?.version();
    Ok(json!({ "newDocId": new_id, "serverVersion": version, "publishCarried": false }))
}
