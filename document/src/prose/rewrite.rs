//! Turns what an agent sent into the page that should result, keeping what others wrote meanwhile.

use foldhash::HashSet;
use serde::Serialize;

use super::align::{align, common_ends};
use super::locate::{Span, describe};
use super::merge::{self, Conflict};
use super::{Block, Content, Page, ProseError, Target, block_ids};

/// New content for a page, or for a part of it.
#[derive(Clone, Copy, Debug)]
pub struct Rewrite<'a> {
    /// What was sent.
    pub content: &'a Content,
    /// The blocks that it replaces, or `None` for all.
    pub target: Option<Target<'a>>,
}

/// What the writer knew of the page.
#[derive(Clone, Debug, Default)]
pub struct Basis {
    /// The version that it last read or sent.
    pub base: Page,
    /// Other people's changes that its reads have shown, as (before, after), newest first. Agents
    /// that share a token share these, and one of them may still be working from `before`.
    pub news: Vec<(Page, Page)>,
}

/// The outcome.
#[derive(Clone, Debug)]
pub struct Rewritten {
    /// What the page should become.
    pub page: Vec<Block>,
    /// The page as the writer now believes it to be, if it knows the page at all.
    pub believed: Option<Vec<Block>>,
    /// Whether the page holds changes that the writer has not seen.
    pub merged: bool,
    /// The blocks in which a part of the write was left out, since it would have undone news.
    pub spared: Vec<String>,
}

/// A block that a write removed unseen.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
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
        let in_base = |basis: &Basis| match self.target {
            Some(target) if basis.base != *current => target.find(&basis.base).ok().map(Some),
            _ => Some(span.clone()),
        };
        let Some((basis, span)) = basis.and_then(|basis| Some((basis, in_base(basis)?))) else {
            let page = self.finish(current, self.onto(current, span.as_ref()));
            return Ok(match self.target {
                Some(_) => Rewritten::of_part(current, page, basis),
                None => {
                    Rewritten { believed: Some(page.clone()), page, merged: false, spared: vec![] }
                }
            });
        };

        let sent = self.onto(&basis.base, span.as_ref());
        let wanted = without_undoing(&basis.base, self.perhaps_missed(&basis.news), &sent);
        let spared = spared(&sent, &wanted);
        if basis.base == *current {
            let page = self.finish(current, wanted);
            return Ok(Rewritten { believed: Some(page.clone()), page, merged: false, spared });
        }
        let page = merge::merge(&basis.base, &wanted, current)
            .map_err(|conflicts| conflict_error(&conflicts, current))?;
        let merged = page != wanted;
        let page = block_ids::complete(current, &page);
        Ok(Rewritten { page: self.finish(current, page), believed: Some(wanted), merged, spared })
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
        let old = span.map_or(base, |span| span.of(base));
        let mut new = block_ids::inherit(old, &self.content.lift_onto(old));
        if let Some(span) = span {
            let brings_ids = self.content.blocks.iter().any(|block| block.first_id().is_some());
            if let Some(id) =
                old[0].id().filter(|_| !brings_ids && (old.len() == 1 || new.len() == 1))
            {
                new = block_ids::give_to_first(id, &new);
            }
            new = span.replace(base, &new);
        }
        block_ids::complete(base, &new)
    }

    /// A write of the whole page that changes anything also makes every block addressable again.
    fn finish(&self, current: &[Block], page: Vec<Block>) -> Vec<Block> {
        if self.target.is_none() && page != current { block_ids::disambiguate(&page) } else { page }
    }
}

impl Rewritten {
    /// A change made straight to a part of `current`, which the writer's base gets too.
    pub fn of_part(current: &Page, page: Vec<Block>, basis: Option<&Basis>) -> Self {
        let believed = basis.map(|basis| match basis.base == *current {
            true => page.clone(),
            false => merge::overlay(current, &page, &basis.base),
        });
        Self { page, believed, merged: false, spared: Vec::new() }
    }
}

/// `sent` without the changes that would take `base` back to what an earlier read showed.
fn without_undoing(base: &[Block], news: &[(Page, Page)], sent: &[Block]) -> Vec<Block> {
    let mut earlier = base.to_vec();
    let wanted = news.iter().fold(sent.to_vec(), |wanted, (before, after)| {
        earlier = merge::overlay(after, before, &earlier);
        merge::subtract(base, &wanted, &earlier)
    });
    if wanted == sent { wanted } else { block_ids::complete(base, &wanted) }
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
