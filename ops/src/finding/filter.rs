//! Conditions on documents, as arguments or as the text of a query block.

use remora_protocol::Refusal;
use schemars::JsonSchema;
use serde::Deserialize;

pub const MOST_CONDITIONS: usize = 20;

#[derive(Default, PartialEq, Deserialize, JsonSchema)]
#[schemars(description = "")]
pub struct Filter {
    /// Only this folder, with those beneath it.
    pub folder: Option<String>,
    /// Only documents with all of these tags.
    #[serde(default)]
    pub tags: Vec<String>,
    /// Only documents whose fields have these values. Letter case is ignored.
    #[serde(default)]
    pub fields: Vec<FieldValue>,
    /// Only documents that this person or agent has written in.
    pub author: Option<String>,
    /// Last changed then or later: a date, a time, or an age such as 7d.
    pub since: Option<String>,
    /// Last changed before then.
    pub before: Option<String>,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FieldValue {
    /// The field's name.
    pub name: String,
    /// Its value.
    pub value: String,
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
}
