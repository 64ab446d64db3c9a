//! Carries the way from one snapshot to another over to the present. Undoing goes from after to before.

use std::collections::BTreeSet;

use remora_protocol::{Code, Refusal};
use serde_json::Value;

use super::difference::BOOKKEEPING;
use super::{List, Root, Snapshot, paired};
use crate::pages::{PageError, Surface};
use crate::prose::locate::describe;
use crate::prose::{Block, Page, block_ids, merge};
use crate::{Edit, json};

fn conflict(what: impl std::fmt::Display) -> Refusal {
    Refusal::new(
        Code::MergeConflict,
        format!("Nothing was written, because {what} has been changed since."),
    )
}

impl Edit<'_, '_> {
    /// Makes the changes that lead from `base` to `wanted`, and keeps all others. Where both have
    /// changed one thing it fails, unless it `insists`.
    pub fn carry_over(
        &mut self,
        base: &Snapshot,
        wanted: &Snapshot,
        insists: bool,
    ) -> Result<(), Refusal> {
        let (live, nothing) = (self.snapshot(), List::default());
        for (id, base, wanted) in paired(&base.prose, &wanted.prose) {
            match (base, wanted, live.prose.get(id)) {
                (None, Some(wanted), None) => _ = self.set_prose(id, wanted),
                (Some(base), Some(wanted), Some(_)) => {
                    self.merge_prose(id, base, wanted, insists)?
                }
                (Some(base), None, Some(live)) if insists || base == live => {
                    _ = self.set_prose(id, &[])
                }
                (Some(_), None, Some(_)) => return Err(conflict(format_args!("the page {id}"))),
                _ => {}
            }
        }
        for (root, base, wanted) in paired(&base.lists, &wanted.lists) {
            match (root, base, wanted, live.lists.get(root)) {
                (_, Some(_), _, None) => {}
                (Root::Shapes(id), Some(base), None, Some(live))
                    if !insists && !base.differing(live).is_empty() =>
                {
                    return Err(conflict(format_args!("the page {id}")));
                }
                _ => self.merge_list(
                    root,
                    base.unwrap_or(&nothing),
                    wanted.unwrap_or(&nothing),
                    insists,
                )?,
            }
        }
        let had_pages = |surface| {
            live.lists.get(&Root::Pages(surface)).is_some_and(|it| !it.entries.is_empty())
        };
        match [Surface::Prose, Surface::Canvas]
            .into_iter()
            .find(|it| had_pages(*it) && it.pages(self.txn).is_empty())
        {
            Some(surface) => Err(PageError::Last(surface).into()),
            None => Ok(()),
        }
    }

    pub(super) fn merge_prose(
        &mut self,
        id: &str,
        base: &[Block],
        wanted: &[Block],
        insists: bool,
    ) -> Result<(), Refusal> {
        let live: Page = self.prose(id);
        let merged = match merge::merge(base, wanted, &live) {
            Ok(merged) => merged,
            Err(_) if insists => merge::overlay(base, wanted, &live),
            Err(conflicts) => {
                let blocks = conflicts
                    .iter()
                    .take(10)
                    .map(|it| describe(it.live.as_ref().unwrap_or(&it.base)));
                return Err(conflict(Vec::from_iter(blocks).join(" and ")));
            }
        };
        self.set_prose(id, &block_ids::complete(&live, merged));
        Ok(())
    }

    fn merge_list(
        &mut self,
        root: &Root,
        base: &List,
        wanted: &List,
        insists: bool,
    ) -> Result<(), Refusal> {
        root.with_names(|names| {
            let live = List::read(self.txn, names);
            for key in base.differing(wanted) {
                let [base, wanted, live] = [base, wanted, &live]
                    .map(|it| it.entries.get(key).map(json::from_any).unwrap_or_default());
                let merged = merge_values(
                    &base,
                    &wanted,
                    &live,
                    insists || (*root == Root::Metadata && BOOKKEEPING.contains(&key)),
                );
                self.set_entry(
                    names.entries,
                    key,
                    merged.ok_or_else(|| conflict(format_args!("{key:?}")))?,
                );
            }
            self.caches.canvases.remove(names.entries);

            if base.order != wanted.order {
                let mut order = live.order.clone();
                if base.is_reordered_in(wanted) {
                    order.splice(..0, wanted.order.iter().cloned());
                }
                let (had, has) =
                    (BTreeSet::from_iter(&base.order), BTreeSet::from_iter(&wanted.order));
                for (at, key) in
                    wanted.order.iter().enumerate().filter(|(_, key)| !had.contains(key))
                {
                    order.insert(at.min(order.len()), key.clone());
                }
                let mut seen = BTreeSet::new();
                order.retain(|key| {
                    (has.contains(key) || !had.contains(key)) && seen.insert(key.clone())
                });
                let [current, order] = [&live.order, &order]
                    .map(|keys| Vec::from_iter(keys.iter().map(|it| it.to_string())));
                names.set_order(self, &current, &order);
            }
            Ok(())
        })
    }
}

/// Objects are merged key by key. What someone has deleted since stays deleted.
fn merge_values(base: &Value, wanted: &Value, live: &Value, insists: bool) -> Option<Value> {
    match (base, wanted, live) {
        _ if live == base => Some(wanted.clone()),
        _ if wanted == base || wanted == live || live.is_null() => Some(live.clone()),
        (Value::Object(_), Value::Object(its), Value::Object(theirs)) => {
            let merged =
                BTreeSet::from_iter(its.keys().chain(theirs.keys())).into_iter().map(|key| {
                    let insists = insists || BOOKKEEPING.contains(&key.as_str());
                    Some((
                        key.clone(),
                        merge_values(&base[key], &wanted[key], &live[key], insists)?,
                    ))
                });
            let stays = |it: &Option<(String, Value)>| {
                it.as_ref().is_none_or(|(key, it)| !it.is_null() || live.get(key) == Some(it))
            };
            merged.filter(stays).collect::<Option<serde_json::Map<_, _>>>().map(Into::into)
        }
        _ => insists.then(|| wanted.clone()),
    }
}
