//! `list_icons`.

use std::collections::BTreeSet;

use remora_diagram::icons::{self, Icon};
use remora_protocol::Refusal;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Context, Effect, Group, Info, Operation};

/// Find icons for shapes and nodes. Everyday names work, such as s3, k8s or postgres, and the best
/// match comes first.
#[derive(Deserialize, JsonSchema)]
pub struct ListIcons {
    /// Part of a name.
    query: Option<String>,
    /// One of the `categories` that every result lists.
    category: Option<String>,
    /// How many to return, up to 200. 50 unless you say otherwise.
    limit: Option<i64>,
}

#[derive(Serialize, JsonSchema)]
pub struct Icons {
    icons: Vec<&'static Icon>,
    returned: usize,
    total: usize,
    truncated: bool,
    categories: BTreeSet<&'static str>,
    hint: String,
}

impl Operation for ListIcons {
    const INFO: Info = Info::new("list_icons", "Find icons", Group::Diagram, Effect::Reads);
    type Output = Icons;

    async fn run(self, _: Context) -> Result<Icons, Refusal> {
        let query = self.query.unwrap_or_default();
        let found = icons::search(&query, self.category.as_deref());
        let (total, returned) =
            (found.len(), found.len().min(self.limit.unwrap_or(50).clamp(1, 200) as usize));
        let hint = match total {
            0 => format!("Nothing matches. The nearest are {}.", icons::near(&query).join(", ")),
            _ => "Give an id as iconId, on a node or a shape.".into(),
        };
        let (icons, categories) = (found[..returned].to_vec(), icons::categories());
        Ok(Icons { icons, returned, total, truncated: returned < total, categories, hint })
    }
}
