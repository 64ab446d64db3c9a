//! How two versions of a document differ, in terms that a reader knows.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{List, Root, Snapshot, paired};
use crate::json;
use crate::prose::align::{align, changed_runs};
use crate::prose::{Block, Format, Kind, Node};

/// Keys that only say when something else changed, or where it stands.
pub(super) const BOOKKEEPING: [&str; 5] =
    ["provenance", "createdAt", "updatedAt", "modifiedAt", "order"];

/// One thing that differs.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Difference {
    /// What sort of thing it is.
    pub kind: Subject,
    /// What happened to it.
    pub change: Verb,
    /// The page that it is on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page_id: Option<String>,
    /// Its id or name. A list or a table goes by the first id in it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// The block that a new or moved one follows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after_id: Option<String>,
    /// What it said.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<String>,
    /// What it says now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<String>,
}

/// What can differ. A property is the title, the tags or the citation style.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "the names say it")]
pub enum Subject {
    Block,
    Shape,
    Page,
    Field,
    Reference,
    Property,
}

/// What can happen to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "the names say it")]
pub enum Verb {
    Added,
    Changed,
    Moved,
    Removed,
}

impl Verb {
    fn of<T>(before: Option<T>, after: Option<T>) -> Self {
        match (before, after) {
            (None, _) => Self::Added,
            (_, None) => Self::Removed,
            _ => Self::Changed,
        }
    }
}

impl Snapshot {
    /// What leads from this to `new`. Only `with_text` are the things themselves spelled out.
    pub fn differences(&self, new: &Self, with_text: bool) -> Vec<Difference> {
        let (mut all, nothing) = (Vec::new(), List::default());
        for (page, old, new) in paired(&self.prose, &new.prose).filter(|(_, old, new)| old != new) {
            let [old, new] = [old, new].map(|it| it.map_or(&[][..], |page| page));
            all.extend(of_blocks(page, old, new, with_text));
        }
        for (root, old, new) in paired(&self.lists, &new.lists) {
            all.extend(of_entries(
                root,
                old.unwrap_or(&nothing),
                new.unwrap_or(&nothing),
                with_text,
            ));
        }
        all
    }
}

/// A block before and after, and the id of the old block that precedes it.
type Pair<'a> = (Option<&'a Block>, Option<&'a Block>, Option<&'a str>);

pub(super) fn of_blocks(
    page: &str,
    old: &[Block],
    new: &[Block],
    with_text: bool,
) -> Vec<Difference> {
    let mut pairs = Vec::new();
    pair_up(old, new, None, &mut pairs);

    // A block that has gone from one place and come to another is one difference.
    let gone = pairs.iter().filter(|(_, new, _)| new.is_none()).filter_map(|(old, ..)| *old);
    let mut gone = foldhash::HashMap::from_iter(gone.filter_map(|it| Some((it.first_id()?, it))));
    for (old, new, _) in pairs.iter_mut().filter(|(old, ..)| old.is_none()) {
        *old = new.and_then(|it| gone.remove(it.first_id()?));
    }
    pairs.retain(|(old, new, _)| {
        new.is_some() || old.and_then(|it| it.first_id()).is_none_or(|id| gone.contains_key(id))
    });

    let difference = |(old, new, previous): Pair<'_>| {
        let change = if old == new { Verb::Moved } else { Verb::of(old, new) };
        let spelled =
            |format| [old, new].map(|it| it.filter(|_| with_text).map(|it| spell(it, format)));
        let [before, after] = match spelled(Format::Markdown) {
            [before, after] if before == after && change == Verb::Changed => spelled(Format::Html),
            texts => texts,
        };
        let id = old.and_then(|it| it.first_id()).or_else(|| new?.first_id()).map(Into::into);
        let after_id = previous
            .filter(|_| with_text && matches!(change, Verb::Added | Verb::Moved))
            .map(Into::into);
        Difference {
            kind: Subject::Block,
            change,
            page_id: Some(page.into()),
            id,
            after_id,
            before,
            after,
        }
    };
    // A block that has only been given an id reads as it did.
    let is_news = |(old, new, _): &Pair<'_>| {
        old == new || old.map(|it| it.shape()) != new.map(|it| it.shape())
    };
    pairs.into_iter().filter(is_news).map(difference).collect()
}

fn pair_up<'a>(
    old: &'a [Block],
    new: &'a [Block],
    above: Option<&'a str>,
    pairs: &mut Vec<Pair<'a>>,
) {
    for (was, is) in changed_runs(old, new) {
        let mut previous = old[..was.start].iter().rev().find_map(|it| last_id(it)).or(above);
        let (old, new) = (&old[was], &new[is]);
        let origins = align(old, new);
        let kept = foldhash::HashSet::from_iter(origins.iter().flatten().map(|it| it.index));
        pairs.extend(
            (0..old.len()).filter(|at| !kept.contains(at)).map(|at| (Some(&old[at]), None, None)),
        );

        for (block, origin) in new.iter().zip(origins) {
            let source = origin.map(|it| &old[it.index]);
            match source {
                Some(source) if source == block && origin.is_some_and(|it| !it.moved) => {}
                Some(it)
                    if it != block
                        && !it.children().is_empty()
                        && (it.kind(), it.attrs()) == (block.kind(), block.attrs()) =>
                {
                    pair_up(it.children(), block.children(), previous, pairs);
                }
                _ => pairs.push((source, Some(block), previous)),
            }
            previous = source.and_then(|it| last_id(it)).or(previous);
        }
    }
}

fn last_id(node: &Node) -> Option<&str> {
    node.id().or_else(|| node.children().iter().rev().find_map(|child| last_id(child)))
}

/// Items, rows and cells have no spelling of their own.
fn spell(block: &Block, format: Format) -> String {
    let inner =
        |between| Vec::from_iter(block.children().iter().map(|it| spell(it, format))).join(between);
    match block.kind() {
        Kind::TaskItem if *block.attrs().get("checked") == true => format!("- [x] {}", inner("\n")),
        Kind::TaskItem => format!("- [ ] {}", inner("\n")),
        Kind::ListItem => format!("- {}", inner("\n")),
        Kind::TableRow => format!("| {} |", inner(" | ")),
        Kind::TableCell | Kind::TableHeader => inner(" "),
        Kind::Figcaption => block.text(),
        _ => format.write(std::slice::from_ref(block)),
    }
}

fn of_entries(root: &Root, old: &List, new: &List, with_text: bool) -> Vec<Difference> {
    let (kind, page_id) = match root {
        Root::Metadata => (Subject::Property, None),
        Root::Pages(_) => (Subject::Page, None),
        Root::Fields => (Subject::Field, None),
        Root::References => (Subject::Reference, None),
        Root::Shapes(page) => (Subject::Shape, Some(page.clone())),
    };
    let bare = Difference {
        kind,
        change: Verb::Moved,
        page_id,
        id: None,
        after_id: None,
        before: None,
        after: None,
    };
    let keys = old
        .differing(new)
        .into_iter()
        .filter(|key| *root != Root::Metadata || !BOOKKEEPING.contains(key));
    let differences = keys.filter_map(|key| {
        let [was, is] = [old, new].map(|list| list.entries.get(key).map(json::from_any));
        let (was, is) = (was.as_ref(), is.as_ref());
        let [before, after] =
            [(was, is), (is, was)].map(|(own, other)| Some(describe(own?, other)));
        let (change, id) = (Verb::of(was, is), Some(key.to_owned()));
        let (is_news, [before, after]) =
            (before != after, [before, after].map(|it| it.filter(|_| with_text)));
        is_news.then(|| Difference { change, id, before, after, ..bare.clone() })
    });
    differences.chain(old.is_reordered_in(new).then(|| bare.clone())).collect()
}

/// What an entry is called, and the keys in which it differs from its `other` version.
fn describe(entry: &Value, other: Option<&Value>) -> String {
    const NAMES: [&str; 5] = ["label", "text", "title", "name", "type"];
    let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
    let Some(keys) = entry.as_object() else { return plain(entry) };
    let name = NAMES.into_iter().find(|name| entry[name].as_str().is_some_and(|it| !it.is_empty()));
    let is_told = |(key, value): &(&String, &Value)| match other {
        _ if Some(key.as_str()) == name || BOOKKEEPING.contains(&key.as_str()) => false,
        Some(other) => other[key] != **value,
        None => *key == "value",
    };
    let told = keys.iter().filter(is_told).map(|(key, value)| format!("{key}: {}", plain(value)));
    Vec::from_iter(name.map(|name| plain(&entry[name])).into_iter().chain(told)).join("\n")
}
