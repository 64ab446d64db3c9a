//! A page of the documents that meet some conditions, at a cost that does not grow with the workspace.

use std::cmp::Reverse;
use std::sync::Arc;

use super::Facet;
use crate::sql::{Cell, Db, Row, cells};
use crate::tables::catalogue::{self, MODIFIED};
use crate::{Database, DocumentKey, Folder, Millis, Record, Result};

/// A facet that at most this many documents have is the quickest way to them.
const FEW: usize = 1000;

/// Conditions on documents. The index may be behind on `reader` and `folder`, so whoever asks checks
/// those again.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// They are in this workspace.
    pub workspace: Arc<str>,
    /// They are this user's, or shared with them, or nobody's.
    pub reader: Option<Arc<str>>,
    /// They are within this folder.
    pub folder: Folder,
    /// They have all of these.
    pub facets: Vec<Facet>,
    /// They last changed at this time or later.
    pub since: Millis,
    /// They are listed after this.
    pub after: Bookmark,
}

/// A place in a listing: a time, and a key to tell equal times apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Bookmark(pub Millis, pub i64);

impl Default for Bookmark {
    fn default() -> Self {
        Self(Millis::MAX, 0)
    }
}

impl Record {
    /// Its place in a listing.
    pub fn bookmark(&self) -> Bookmark {
        Bookmark(self.modified_at, self.key.0)
    }
}

/// A query's parameters, of which the first is the workspace.
pub struct Parameters(pub Vec<Cell<'static>>);

impl Parameters {
    pub fn of(selection: &Selection) -> Self {
        Self(vec![Cell::from(&selection.workspace).into_owned()])
    }

    /// Returns its placeholder.
    pub fn add<'a>(&mut self, value: impl Into<Cell<'a>>) -> String {
        self.0.push(value.into().into_owned());
        format!("${}", self.0.len())
    }

    fn one_of(&mut self, facets: &[Facet]) -> String {
        format!("facet IN ({})", Vec::from_iter(facets.iter().map(|it| self.add(&it.0))).join(", "))
    }

    /// The condition that a document has a facet of each group.
    pub fn having(&mut self, groups: &[Vec<Facet>]) -> String {
        let has = |group: &Vec<Facet>| {
            format!(
                " AND EXISTS (SELECT 1 FROM facets WHERE facets.document = key AND {})",
                self.one_of(group)
            )
        };
        format!(
            "workspace = $1 AND deleted_at IS NULL{}",
            String::from_iter(groups.iter().map(has))
        )
    }

    /// The condition that `time` is in the selection's range.
    fn within(&mut self, time: &str, Selection { since, after, .. }: &Selection) -> String {
        let [since, latest, key] = [*since, after.0, after.1].map(|it| self.add(it));
        format!("{time} >= {since} AND ({time}, key) < ({latest}, {key})")
    }
}

impl Selection {
    pub(super) fn groups(&self) -> Vec<Vec<Facet>> {
        let reader =
            self.reader.as_deref().map(|user| vec![Facet::reader(Some(user)), Facet::reader(None)]);
        let folder = (self.folder != Folder::default()).then(|| vec![Facet::folder(&self.folder)]);
        self.content_groups().into_iter().chain(reader).chain(folder).collect()
    }

    fn content_groups(&self) -> Vec<Vec<Facet>> {
        self.facets.iter().map(|facet| vec![facet.clone()]).collect()
    }
}

impl Database {
    /// The first documents of a selection, most recently changed first.
    pub async fn select(&self, selection: Selection, most: usize) -> Result<Vec<Record>> {
        self.read(move |db| {
            // In this order, one that is indexed meanwhile is found twice and not missed.
            let mut records =
                [stale(db, &selection, most)?, indexed(db, &selection, most)?].concat();
            records.sort_by_key(|record| Reverse(record.bookmark()));
            let mut seen = foldhash::HashSet::default();
            records.retain(|record| seen.insert(record.key));
            records.truncate(most);
            Ok(records)
        })
        .await
    }

    /// The fields of those of these documents that are indexed, as JSON.
    pub async fn fields(
        &self,
        keys: Vec<DocumentKey>,
    ) -> Result<foldhash::HashMap<DocumentKey, String>> {
        self.read(move |db| {
            let (mut fields, keys) =
                (foldhash::HashMap::default(), keys.iter().map(|it| cells![it.0].into()));
            let sql = "SELECT document, fields FROM indexed WHERE document IN ({rows})";
            let mut note =
                |mut row: Row| Ok(_ = fields.insert(DocumentKey(row.next()?), row.next()?));
            db.in_chunks(sql, &[], &Vec::from_iter(keys), &mut note).map(|()| fields)
        })
        .await
    }
}

/// The catalogue's time and the facets of sharing do not hold for these.
pub fn stale(db: &dyn Db, selection: &Selection, most: usize) -> Result<Vec<Record>> {
    let mut parameters = Parameters::of(selection);
    let rest = format!(
        "key = behind.document AND {} AND {} ORDER BY modified DESC, key DESC LIMIT {}",
        parameters.having(&selection.content_groups()),
        parameters.within(MODIFIED, selection),
        parameters.add(most)
    );
    let from = format!("{} AS behind CROSS JOIN documents", db.log().stale());
    db.rows(&catalogue::select_from(db, "", &from, &rest), &parameters.0, catalogue::record)
}

fn indexed(db: &dyn Db, selection: &Selection, most: usize) -> Result<Vec<Record>> {
    let (groups, mut parameters) = (selection.groups(), Parameters::of(selection));
    let conditions =
        format!("{} AND {}", parameters.having(&groups), parameters.within(MODIFIED, selection));
    let (from, rest) = match rare(db, selection, &groups)? {
        Some(group) => (
            format!("{} CROSS JOIN documents", holders(&mut parameters, group)),
            format!("key = holders.document AND {conditions} ORDER BY modified DESC"),
        ),
        None => (
            "documents".into(),
            format!(
                "{conditions} AND {} ORDER BY modified_at DESC",
                parameters.within("modified_at", selection)
            ),
        ),
    };
    let rest = format!("{rest}, key DESC LIMIT {}", parameters.add(most));
    db.rows(&catalogue::select_from(db, "", &from, &rest), &parameters.0, catalogue::record)
}

fn holders(parameters: &mut Parameters, group: &[Facet]) -> String {
    let condition = parameters.one_of(group);
    format!(
        "(SELECT document FROM facets WHERE workspace = $1 AND {condition} LIMIT {FEW}) AS holders"
    )
}

fn rare<'a>(
    db: &dyn Db,
    selection: &Selection,
    groups: &'a [Vec<Facet>],
) -> Result<Option<&'a [Facet]>> {
    for group in groups {
        let mut parameters = Parameters::of(selection);
        let sql = format!("SELECT count(*) FROM {}", holders(&mut parameters, group));
        if db.value(&sql, &parameters.0)? < Some(FEW as u64) {
            return Ok(Some(group));
        }
    }
    Ok(None)
}
