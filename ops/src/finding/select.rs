//! The documents that meet a [`Filter`], a page at a time.

use remora_protocol::Refusal;
use remora_store::{Bookmark, Facet, Record, Selection};

use super::filter::{Filter, MOST_CONDITIONS};
use super::{bad_cursor, cursor, cursor_number};
use crate::sharing::folder;
use crate::{Context, index, time};

/// How many more are read at a time, when the index was behind on who may read some.
const REFILL: usize = 500;

/// Some documents that the caller may read, most recently changed first.
pub struct Selected {
    pub records: Vec<Record>,
    /// Where to go on, if there are more.
    pub cursor: Option<String>,
    pub partial: Option<String>,
}

impl Filter {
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
