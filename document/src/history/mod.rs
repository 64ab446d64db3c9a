//! A document at one moment, how two such moments differ, and carrying a difference over to the present.

mod difference;
mod proposal;
mod revert;

use std::collections::BTreeMap;
use std::sync::Arc;

use yrs::{Any, Map, Out, ReadTxn};

pub use difference::{Difference, Subject, Verb};
pub use proposal::Proposal;

use crate::canvas::Canvas;
use crate::fields::FIELDS;
use crate::ordered::Ordered;
use crate::pages::Surface;
use crate::prose::Page;
use crate::references::LIBRARY;
use crate::{Edit, metadata};

/// All of a document's content. It shares that with the draft that it was taken from, so it is cheap.
#[derive(Default)]
pub struct Snapshot {
    /// By page id.
    prose: BTreeMap<String, Page>,
    lists: BTreeMap<Root, List>,
}

/// A root map.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Root {
    Metadata,
    Pages(Surface),
    Fields,
    References,
    /// With the id of their page.
    Shapes(String),
}

#[derive(Default)]
struct List {
    entries: foldhash::HashMap<String, Any>,
    order: Vec<Arc<str>>,
}

impl Root {
    fn with_names<T>(&self, work: impl FnOnce(Ordered<'_>) -> T) -> T {
        match self {
            Self::Metadata => work(Ordered { entries: metadata::ROOT, order: "" }),
            Self::Pages(surface) => work(surface.list()),
            Self::Fields => work(FIELDS),
            Self::References => work(LIBRARY),
            Self::Shapes(page) => work(Canvas::of(page).list()),
        }
    }
}

impl List {
    fn read(txn: &impl ReadTxn, names: Ordered<'_>) -> Self {
        let map = txn.get_map(names.entries);
        let entries =
            map.iter().flat_map(|map| map.iter(txn)).filter_map(|(key, value)| match value {
                Out::Any(value) => Some((key.to_owned(), value)),
                _ => None,
            });
        let order = names.places(txn).into_iter().filter_map(|key| match key {
            Out::Any(Any::String(key)) => Some(key),
            _ => None,
        });
        Self { entries: entries.collect(), order: order.collect() }
    }

    /// The keys that one of the two lacks or has otherwise, in order.
    fn differing<'a>(&'a self, other: &'a Self) -> Vec<&'a str> {
        let differs = |(key, value): &(&String, &Any)| match (value, other.entries.get(*key)) {
            (Any::Map(ours), Some(Any::Map(theirs))) if Arc::ptr_eq(ours, theirs) => false,
            (ours, theirs) => Some(*ours) != theirs,
        };
        let added = other.entries.keys().filter(|key| !self.entries.contains_key(*key));
        let mut keys = Vec::from_iter(
            self.entries.iter().filter(differs).map(|it| it.0).chain(added).map(String::as_str),
        );
        keys.sort_unstable();
        keys
    }

    /// Whether the keys that both have stand in another order.
    fn is_reordered_in(&self, other: &Self) -> bool {
        let common = |list: &Self| {
            let mut seen = foldhash::HashSet::default();
            let is_common =
                |key: &str| self.entries.contains_key(key) && other.entries.contains_key(key);
            Vec::from_iter(
                list.order
                    .iter()
                    .filter(|key| is_common(key) && seen.insert(Arc::clone(key)))
                    .cloned(),
            )
        };
        self.order != other.order && common(self) != common(other)
    }
}

/// Each key that either has, with its value in both.
fn paired<'a, K: Ord, V>(
    old: &'a BTreeMap<K, V>,
    new: &'a BTreeMap<K, V>,
) -> impl Iterator<Item = (&'a K, Option<&'a V>, Option<&'a V>)> {
    let keys = std::collections::BTreeSet::from_iter(old.keys().chain(new.keys()));
    keys.into_iter().map(|key| (key, old.get(key), new.get(key)))
}

impl Edit<'_, '_> {
    /// The document as it is now.
    pub fn snapshot(&mut self) -> Snapshot {
        let [prose, canvases] =
            [Surface::Prose, Surface::Canvas].map(|it| it.pages(self.txn).into_iter());
        let fixed = [
            Root::Metadata,
            Root::Pages(Surface::Prose),
            Root::Pages(Surface::Canvas),
            Root::Fields,
            Root::References,
        ];
        let roots = fixed.into_iter().chain(canvases.map(|page| Root::Shapes(page.id)));
        Snapshot {
            lists: roots
                .map(|root| (root.clone(), root.with_names(|names| List::read(self.txn, names))))
                .collect(),
            prose: prose.map(|page| (page.id.clone(), self.prose(&page.id))).collect(),
        }
    }
}
