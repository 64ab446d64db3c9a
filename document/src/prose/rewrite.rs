//! Turns what an agent sent into the page that should result, keeping what others wrote meanwhile.

use foldhash::HashSet;
use serde::Serialize;

use super::align::{align, common_ends};
use super::locate::{self, Span, describe};
use super::merge::{self, Conflict};
use super::{Basis, Block, Content, Kind, Page, ProseError, Target, block_ids, fit};

/// New content for a page, or for a part of it.
#[derive(Clone, Copy, Debug)]
pub struct Rewrite<'a> {
    /// What was sent.
    pub content: &'a Content,
    /// The blocks that it replaces, or `None` for all.
    pub target: Option<Target<'a>>,
}

/// The outcome.
#[derive(Clone, Debug)]
pub struct Rewritten {
    /// What the page should become.
    pub page: Vec<Block>,
    /// What the writer now believes the page to be.
    pub believed: Belief,
    /// Whether the page holds changes that the writer has not seen.
    pub merged: bool,
    /// The blocks in which a part of the write was left out, since it would have undone news.
    pub spared: Vec<String>,
}

/// What a writer knows of a page after its write.
#[derive(Clone, Debug)]
pub enum Belief {
    /// Nothing, since it has never read the page.
    Nothing,
    /// All of it.
    ThePage,
    /// Its base with its own change, which lacks what it has not seen.
    Other(Vec<Block>),
}

/// A block that a write removed unseen.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, schemars::JsonSchema)]
pub struct Removed {
    /// Its id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// How it began.
    pub text: String,
}

impl Rewrite<'_> {
    /// Applies the write to `current`. With no basis, it replaces.
    pub fn apply(&self, current: &Page, basis: Option<&Basis>) -> Result<Rewritten, ProseError> {
        let span = self.target.map(|target| target.find(current)).transpose()?;
        let Some((basis, span)) =
            basis.and_then(|it| Some((it, self.span_to_merge(current, &span, it)?)))
        else {
            let page = self.finish(current, self.onto(current, span.as_ref()));
            return Ok(match self.target {
                Some(_) => Rewritten::of_part(current, page, basis),
                None => {
                    Rewritten { page, believed: Belief::ThePage, merged: false, spared: vec![] }
                }
            });
        };

        let sent = self.onto(&basis.base, span.as_ref());
        let wanted = without_undoing(&basis.base, self.perhaps_missed(&basis.news), &sent);
        let spared = spared(&sent, &wanted);
        if basis.base == *current {
            let page = self.finish(current, wanted);
            return Ok(Rewritten { page, believed: Belief::ThePage, merged: false, spared });
        }
        let page = merge::merge(&basis.base, &wanted, current)
            .map_err(|conflicts| conflict_error(&conflicts, current))?;
        let merged = page != wanted;
        let page = self.finish(current, block_ids::complete(current, page));
        Ok(Rewritten { page, believed: Belief::Other(wanted), merged, spared })
    }

    /// Where the target is in the base, if there is anything to merge: not if the writer never saw
    /// the target, nor if it has been the same in every version that the writer knows.
    fn span_to_merge(
        &self,
        current: &Page,
        span: &Option<Span>,
        basis: &Basis,
    ) -> Option<Option<Span>> {
        let (Some(target), Some(span)) = (self.target, span) else { return Some(None) };
        let find =
            |page: &Page| if page == current { Some(span.clone()) } else { target.find(page).ok() };
        let in_base = find(&basis.base)?;
        let differs = |page: &Page, there: &Span| there.of(page) != span.of(current);
        let mut earlier = self.perhaps_missed(&basis.news).iter().map(|(before, _)| before);
        let has_changed = differs(&basis.base, &in_base)
            || earlier.any(|page| find(page).is_some_and(|there| differs(page, &there)));
        has_changed.then_some(Some(in_base))
    }

    /// The news that the write gives no proof of knowing. An anchor is proof, as is a new block's id.
    fn perhaps_missed<'n>(&self, news: &'n [(Page, Page)]) -> &'n [(Page, Page)] {
        let from = self.target.map(|target| target.from).unwrap_or_default();
        if from.anchor.is_some() || news.is_empty() {
            return &[];
        }
        let mut named = block_ids::of(&self.content.blocks);
        named.extend(from.id);
        let is_known = |(before, after): &(Page, Page)| {
            let (head, tail) = common_ends(before, after);
            let [old, new] =
                [before, after].map(|page| block_ids::of(&page[head..page.len() - tail]));
            new.difference(&old).any(|id| named.contains(id))
        };
        &news[..news.iter().position(is_known).unwrap_or(news.len())]
    }

    /// `base` as the writer wants it.
    fn onto(&self, base: &[Block], span: Option<&Span>) -> Vec<Block> {
        let new = match span {
            None => block_ids::inherit(base, &self.content.lift_onto(base)),
            Some(span) => self
                .onto_item(base, span)
                .unwrap_or_else(|| span.replace(base, &self.content.in_place_of(span.of(base)))),
        };
        block_ids::complete(base, new)
    }

    /// A list that is written over an item's text stands for that item, so `- [x]` ticks a task.
    fn onto_item(&self, base: &[Block], span: &Span) -> Option<Vec<Block>> {
        let ([list], item) = (&self.content.blocks[..], locate::along(base, &span.parent).pop()?)
        else {
            return None;
        };
        let (first, others) = list.children().split_first()?;
        if span.range.start > 0
            || item.kind().family() != Kind::ListItem
            || item.kind() != first.kind()
        {
            return None;
        }
        let own = Content { blocks: first.children().to_vec(), ..self.content.clone() };
        let children =
            [&own.in_place_of(span.of(base)), &item.children()[span.range.end..]].concat();
        let attrs = item.attrs().clone().with("checked", first.attrs().get("checked").clone());
        let items = [&fit::container(item.kind(), attrs, children), others].concat();
        Some(Span::at(&span.parent).replace(base, &items))
    }

    /// A write of the whole page that changes anything also makes every block addressable again.
    fn finish(&self, current: &[Block], page: Vec<Block>) -> Vec<Block> {
        if self.target.is_none() && page != current { block_ids::disambiguate(&page) } else { page }
    }
}

impl Rewritten {
    /// A change made straight to a part of `current`, which the writer's base gets too.
    pub fn of_part(current: &Page, page: Vec<Block>, basis: Option<&Basis>) -> Self {
        let believed = match basis {
            None => Belief::Nothing,
            Some(basis) if basis.base == *current => Belief::ThePage,
            Some(basis) => Belief::Other(basis.after_change(current, &page)),
        };
        let merged = basis.is_some_and(|basis| !basis.is_partial && basis.base != *current);
        Self { page, believed, merged, spared: Vec::new() }
    }

    /// The same for blocks that have no ids yet.
    pub fn of_edit(current: &Page, page: Vec<Block>, basis: Option<&Basis>) -> Self {
        Self::of_part(current, block_ids::complete(current, page), basis)
    }
}

/// `sent` without the changes that would take `base` back to what an earlier read showed.
fn without_undoing(base: &[Block], news: &[(Page, Page)], sent: &[Block]) -> Vec<Block> {
    let mut earlier = base.to_vec();
    let wanted = news.iter().fold(sent.to_vec(), |wanted, (before, after)| {
        earlier = merge::overlay(after, before, &earlier);
        merge::subtract(base, &wanted, &earlier)
    });
    if wanted == sent { wanted } else { block_ids::complete(base, wanted) }
}

/// The blocks that were left as they are, or else those that were not brought back.
fn spared(sent: &[Block], wanted: &[Block]) -> Vec<String> {
    let (head, tail) = common_ends(sent, wanted);
    let [sent, wanted] = [sent, wanted].map(|blocks| &blocks[head..blocks.len() - tail]);
    let only_in = |blocks: &[Block], others: &[Block]| {
        let others = HashSet::from_iter(others.iter().map(|other| other.shape()));
        let only = blocks.iter().filter(|block| !others.contains(&block.shape()));
        Some(Vec::from_iter(only.map(|block| describe(block)))).filter(|only| !only.is_empty())
    };
    let moved = || wanted.iter().take(1).map(|block| describe(block)).collect();
    only_in(wanted, sent).or_else(|| only_in(sent, wanted)).unwrap_or_else(moved)
}

impl Removed {
    /// The blocks of `old` that have no successor in `new`, or one that says something else.
    pub fn between(old: &[Block], new: &[Block]) -> Vec<Self> {
        fn leaves(blocks: &[Block]) -> Vec<Block> {
            let of = |block: &Block| match block.children() {
                [] => vec![block.clone()],
                children => leaves(children),
            };
            blocks.iter().flat_map(of).filter(|leaf| !leaf.is_blank()).collect()
        }
        let (old, new) = (leaves(old), leaves(new));
        let mut survives = vec![false; old.len()];
        for (block, origin) in new.iter().zip(align(&old, &new)) {
            if let Some(origin) = origin {
                survives[origin.index] = block.shape() == old[origin.index].shape()
                    || super::words::keeps_words(&old[origin.index], block);
            }
        }
        let removed = old.iter().zip(survives).filter(|(_, survives)| !survives);
        let entry = |(block, _): (&Block, bool)| Self {
            id: block.id().map(str::to_owned),
            text: if block.is_textblock() {
                block.excerpt(200)
            } else {
                block.kind().name().into()
            },
        };
        removed.map(entry).collect()
    }
}

fn conflict_error(conflicts: &[Conflict], current: &Page) -> ProseError {
    let sentences = conflicts.iter().take(10).map(|conflict| match &conflict.live {
        Some(live) => format!("It now has {}.", describe(live)),
        None => format!("It no longer has {}.", describe(&conflict.base)),
    });
    let blocks = Vec::from_iter(sentences).join(" ");
    ProseError::Conflict { blocks, current: current.revision() }
}
