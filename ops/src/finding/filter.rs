//! Conditions on documents, as arguments or as the text of a query block.

use remora_protocol::Refusal;
use remora_store::{Bookmark, Facet, Record, Selection};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{bad_cursor, cursor, cursor_number};
use crate::sharing::folder;
use crate::{Context, index, time};

const MOST_CONDITIONS: usize = 20;
/// How many more are read at a time, when the index was behind on who may read some.
const REFILL: usize = 500;

#[derive(Default, PartialEq, Deserialize, JsonSchema)]
#[schemars(description = "")]
pub struct Filter {
    /// Only this folder, with those beneath it.
    pub folder: Option<String>,
    /// Only documents with all of these tags.
    #[serde(default)]
    tags: Vec<String>,
    /// Only documents whose fields have these values. Letter case is ignored.
    #[serde(default)]
    fields: Vec<FieldValue>,
    /// Only documents that this person or agent has written in.
    author: Option<String>,
    /// Last changed then or later: a date, a time, or an age such as 7d.
    since: Option<String>,
    /// Last changed before then.
    before: Option<String>,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct FieldValue {
    /// The field's name.
    name: String,
    /// Its value.
    value: String,
}

/// Some documents that the caller may read, most recently changed first.
pub struct Selected {
    pub records: Vec<Record>,
    /// Where to go on, if there are more.
    pub cursor: Option<String>,
    pub partial: Option<String>,
}

/// What a query block says beside its conditions.
#[derive(Default)]
pub struct Presentation {
    pub limit: Option<usize>,
    /// The fields to show.
    pub columns: Vec<String>,
}

impl Filter {
    pub fn within(folder: Option<String>) -> Self {
        Self { folder, ..Self::default() }
    }

    /// Adds a query's lines, each `key: value` or `field = value`.
    pub fn read(&mut self, query: &str) -> Result<Presentation, Refusal> {
        let mut presentation = Presentation::default();
        let lines = (1..).zip(query.trim_start_matches('\u{feff}').lines().map(str::trim));
        for (number, line) in lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#')) {
            let refuse = |rule: &str| Refusal::invalid(format!("query, line {number}: {rule}."));
            let at = line
                .find([':', '='])
                .ok_or_else(|| refuse("write key: value, or field = value"))?;
            let (key, value) =
                (line[..at].trim(), line[at + 1..].trim().trim_matches(['"', '“', '”']).to_owned());
            let list =
                || value.split(',').map(str::trim).filter(|it| !it.is_empty()).map(String::from);
            match &*key.to_lowercase() {
                _ if line[at..].starts_with('=') => {
                    self.fields.push(FieldValue { name: key.into(), value })
                }
                "folder" => self.folder = Some(value),
                "tag" | "tags" => self.tags.extend(list()),
                "author" => self.author = Some(value),
                "since" => self.since = Some(value),
                "before" => self.before = Some(value),
                "show" => presentation.columns.extend(list().take(MOST_CONDITIONS)),
                "limit" => {
                    presentation.limit =
                        Some(value.parse().map_err(|_| refuse("limit is a whole number"))?)
                }
                _ => {
                    return Err(refuse(
                        "the keys are folder, tag, author, since, before, show and limit, and a field is matched with =",
                    ));
                }
            }
        }
        Ok(presentation)
    }

    pub fn selection(&self, context: &Context) -> Result<Selection, Refusal> {
        if self.tags.len() + self.fields.len() > MOST_CONDITIONS {
            return Err(Refusal::invalid(format!(
                "give at most {MOST_CONDITIONS} tags and fields."
            )));
        }
        let time = |name, text: &Option<String>| {
            text.as_ref().map(|it| time::argument(name, it)).transpose()
        };
        let facets = self
            .tags
            .iter()
            .map(|tag| Facet::tag(tag))
            .chain(self.author.as_deref().map(Facet::author));
        Ok(Selection {
            workspace: context.caller.workspace.clone(),
            reader: context.caller.reader(),
            folder: folder("folder", self.folder.as_deref().unwrap_or_default())?,
            facets: facets
                .chain(self.fields.iter().map(|it| Facet::field(&it.name, &it.value)))
                .collect(),
            since: time("since", &self.since)?.unwrap_or(0),
            after: time("before", &self.before)?
                .map_or_else(Bookmark::default, |time| Bookmark(time, i64::MIN)),
        })
    }

    /// A page of the documents. Only with `needs_index`, or conditions on content, does it wait for the index.
    pub async fn select(
        &self,
        context: &Context,
        after: Option<&str>,
        most: usize,
        needs_index: bool,
    ) -> Result<Selected, Refusal> {
        let mut selection = self.selection(context)?;
        if let Some(after) = after {
            let (time, key) = after.split_once('.').ok_or_else(bad_cursor)?;
            selection.after = selection
                .after
                .min(Bookmark(cursor_number(time)?, key.parse().map_err(|_| bad_cursor())?));
        }
        let partial = if needs_index || !selection.facets.is_empty() {
            index::catch_up(context).await?
        } else {
            None
        };

        let (mut records, mut asked) = (Vec::new(), most + 1);
        loop {
            let found = context.services.store.select(selection.clone(), asked).await?;
            let rest = found.get(asked - 1).map(Record::bookmark);
            records.extend(found.into_iter().filter(|it| {
                context.may_read(it) && it.sharing.folder.is_within(&selection.folder)
            }));
            match rest.filter(|_| records.len() <= most) {
                Some(rest) => (selection.after, asked) = (rest, asked.max(REFILL)),
                None => break,
            }
        }
        let last = (records.len() > most).then(|| records[most - 1].bookmark());
        records.truncate(most);
        Ok(Selected {
            records,
            cursor: last.map(|Bookmark(time, key)| cursor(format_args!("{time}.{key}"))),
            partial,
        })
    }
}
