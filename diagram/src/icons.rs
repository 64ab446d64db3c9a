//! The icons that shapes can carry. `icons/extract.js` makes the catalogue.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

const PREFIX: &str = "builtin:";

/// One icon.
#[derive(Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Icon {
    /// What a shape's `iconId` holds.
    pub id: String,
    /// Its line in the catalogue.
    #[serde(skip_serializing)]
    pub(crate) number: usize,
    name: String,
    category: String,
    /// What people call it.
    #[serde(skip_serializing)]
    aliases: Vec<String>,
    #[serde(skip_serializing)]
    pub(crate) view_box: String,
    /// SVG elements.
    #[serde(skip_serializing)]
    pub(crate) body: String,
}

static ICONS: LazyLock<Vec<Icon>> = LazyLock::new(|| {
    let lines = include_str!("../icons/icons.jsonl").lines();
    lines.map(|line| serde_json::from_str(line).expect("tests read every icon")).collect()
});

/// The icon with exactly this id.
pub fn get(id: &str) -> Option<&'static Icon> {
    ICONS.iter().find(|icon| icon.id == id)
}

/// Every category, sorted.
pub fn categories() -> BTreeSet<&'static str> {
    ICONS.iter().map(|icon| &*icon.category).collect()
}

/// The icons that have `query` in a name, the best match first.
pub fn search(query: &str, category: Option<&str>) -> Vec<&'static Icon> {
    let query = plain(query);
    let closeness = |name: String| name.find(&query).map(|at| (name != query, at > 0));
    let wanted = ICONS
        .iter()
        .filter(|icon| category.is_none_or(|it| it.eq_ignore_ascii_case(&icon.category)));
    let mut found = Vec::from_iter(
        wanted.filter_map(|icon| Some((icon.names().filter_map(closeness).min()?, icon))),
    );
    found.sort_by_key(|(closeness, _)| *closeness);
    found.into_iter().map(|(_, icon)| icon).collect()
}

/// The three ids that were most likely meant.
pub fn near(id: &str) -> Vec<&'static str> {
    let wanted = plain(&String::from_iter(id.chars().take(80)));
    let likeness = |name: String| (strsim::sorensen_dice(&name, &wanted) * 1000.0) as u32;
    let mut icons = Vec::from_iter(ICONS.iter());
    icons.sort_by_cached_key(|icon| Reverse(icon.names().map(likeness).max()));
    icons.into_iter().take(3).map(|icon| &*icon.id).collect()
}

impl Icon {
    fn names(&self) -> impl Iterator<Item = String> {
        [&self.id, &self.name].into_iter().chain(&self.aliases).map(|name| plain(name))
    }
}

fn plain(name: &str) -> String {
    name.to_lowercase().trim_start_matches(PREFIX).replace([' ', '-', '_'], "")
}
