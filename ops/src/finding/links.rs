//! `check_links`.

use std::collections::{BTreeMap, BTreeSet};

use percent_encoding::percent_decode_str;
use remora_document::links::{HEADING, Link, LinkKind};
use remora_protocol::{Code, Refusal};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use super::filter::Filter;
use crate::{Context, Effect, Group, Info, Operation, files};

const DOCUMENTS_PER_CALL: usize = 100;

/// Find what points at nothing: links to documents and headings, citations, fields and files. Links to
/// other sites are not followed.
///
/// A link to a document is `/d/<id>`, or its url, and stays good when that is moved or renamed.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CheckLinks {
    /// The document to check. Leave it out for all, 100 at a time.
    doc_id: Option<String>,
    /// Only this folder, with those beneath it.
    folder: Option<String>,
    /// The `cursor` of the last result, to go on from there.
    cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Report {
    /// Is there if more documents remain.
    #[serde(skip_serializing_if = "Option::is_none")]
    cursor: Option<String>,
    /// How many documents were checked.
    checked: usize,
    broken: Vec<Broken>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Broken {
    doc_id: String,
    #[serde(flatten)]
    link: Link,
    problem: &'static str,
}

impl Operation for CheckLinks {
    const INFO: Info = Info::new("check_links", "Check links", Group::Search, Effect::Reads);
    type Output = Report;

    async fn run(self, context: Context) -> Result<Report, Refusal> {
        let (is_named, mut cursor, mut ids) =
            (self.doc_id.is_some(), None, Vec::from_iter(self.doc_id));
        if !is_named {
            let page = Filter::within(self.folder)
                .select(&context, self.cursor.as_deref(), DOCUMENTS_PER_CALL, false)
                .await?;
            (cursor, ids) =
                (page.cursor, page.records.iter().map(|it| it.address.id.to_string()).collect());
        }
        let (mut checker, mut broken) =
            (Checker { context: &context, known: BTreeMap::new() }, Vec::new());
        for id in &ids {
            let links = context.read(id, |session| Ok(session.edit.links())).await;
            for link in if is_named { links? } else { unless_missing(links)?.unwrap_or_default() } {
                let problem = checker.problem(id, &link).await?;
                broken.extend(problem.map(|problem| Broken { doc_id: id.clone(), link, problem }));
            }
        }
        Ok(Report { cursor, checked: ids.len(), broken })
    }
}

/// A document that the caller may not read is one that is not there.
fn unless_missing<T>(outcome: Result<T, Refusal>) -> Result<Option<T>, Refusal> {
    let is_missing = |it: &Refusal| {
        matches!(
            it.code,
            Code::UnknownDoc | Code::Deleted | Code::ViewForbidden | Code::InvalidArguments
        )
    };
    if outcome.as_ref().is_err_and(is_missing) { Ok(None) } else { outcome.map(Some) }
}

/// Where an address on this relay leads.
pub struct Destination {
    pub document: String,
    pub page: Option<String>,
    /// A block, a shape or a heading's slug.
    pub part: Option<String>,
}

impl Destination {
    /// That of an address in the document `from`, if it names a document.
    pub fn of(address: &str, from: &str, origin: &Url) -> Option<Self> {
        let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        if let Some((page, block)) =
            address.strip_prefix(HEADING).and_then(|rest| rest.split_once('/'))
        {
            return Some(Self {
                document: from.into(),
                page: Some(page.into()),
                part: block.strip_prefix("id:").map(Into::into),
            });
        }
        let url = origin.join(address).ok().filter(|url| url.origin() == origin.origin())?;
        Some(Self {
            document: if address.starts_with(['#', '?']) {
                from.into()
            } else {
                decoded(url.path().strip_prefix("/d/")?)
            },
            page: url.query_pairs().find(|(name, _)| name == "page").map(|(_, page)| page.into()),
            part: url.fragment().filter(|it| !it.is_empty()).map(decoded),
        })
    }
}

struct Checker<'a> {
    context: &'a Context,
    /// What can be pointed at in each document that has been looked into.
    known: BTreeMap<String, Option<BTreeSet<String>>>,
}

impl Checker<'_> {
    async fn problem(
        &mut self,
        from: &str,
        Link { kind, target, .. }: &Link,
    ) -> Result<Option<&'static str>, Refusal> {
        let destination = match kind {
            LinkKind::Citation => return Ok(Some("The document has no such reference.")),
            LinkKind::Field => return Ok(Some("The document has no such field.")),
            LinkKind::File => {
                return Ok(files::find(self.context, target)
                    .await?
                    .is_none()
                    .then_some("The file is not stored."));
            }
            LinkKind::Link => {
                Destination::of(target, from, &self.context.services.authority.settings.origin)
            }
        };
        let Some(Destination { document, page, part }) = destination else {
            let is_relative = Url::parse(target).is_err() && !target.starts_with("//");
            return Ok(
                is_relative.then_some("A relative address leads nowhere; a document's is /d/<id>.")
            );
        };
        if !self.known.contains_key(&document) {
            let reading = self.context.read(&document, |session| Ok(session.edit.destinations()));
            self.known.insert(document.clone(), unless_missing(reading.await)?);
        }
        Ok(match &self.known[&document] {
            None => Some("There is no such document that you may read."),
            Some(ids) if page.is_some_and(|it| !ids.contains(&it)) => {
                Some("The document has no such page.")
            }
            Some(ids) => part
                .filter(|it| !ids.contains(it) && !ids.contains(&it.to_lowercase()))
                .map(|_| "The document has no such heading or block."),
        })
    }
}
