//! Inserting, deleting and moving whole blocks.
//!
//! Naming a block whose parent is a list item means that item, with its sub-lists.

use remora_protocol::{Code, Refusal};
use schemars::JsonSchema;
use serde::Deserialize;

use super::locate::{self, Path, Span};
use super::{Attrs, Block, Kind, ProseError, Selector, fit};

/// Which side of a block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(description = "")]
#[expect(missing_docs, reason = "the names say it")]
pub enum Side {
    Before,
    #[default]
    After,
}

/// Which end of a page.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(description = "")]
#[expect(missing_docs, reason = "the names say it")]
pub enum End {
    Start,
    #[default]
    End,
}

/// The sorts of block that have no id.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[schemars(description = "")]
#[expect(missing_docs, reason = "the names say it")]
pub enum Sort {
    Table,
    Image,
    Rule,
    List,
    Quote,
    Callout,
    Formula,
    Gallery,
    Bibliography,
}

impl Sort {
    fn kinds(self) -> &'static [Kind] {
        match self {
            Self::Table => &[Kind::Table],
            Self::Image => &[Kind::Image],
            Self::Rule => &[Kind::HorizontalRule],
            Self::List => &[Kind::BulletList, Kind::OrderedList, Kind::TaskList],
            Self::Quote => &[Kind::Blockquote],
            Self::Callout => &[Kind::Callout],
            Self::Formula => &[Kind::MathBlock],
            Self::Gallery => &[Kind::Gallery],
            Self::Bibliography => &[Kind::Bibliography],
        }
    }
}

/// Names any block: by a selector, by its sort and number, or as the one of a sort around a selector.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pointer<'a> {
    /// A paragraph, heading or code block.
    pub selector: Option<Selector<'a>>,
    /// What sort of block is meant, if it is none of those.
    pub sort: Option<Sort>,
    /// Which of that sort, from 0.
    pub index: Option<usize>,
}

/// Where blocks go.
#[derive(Clone, Copy, Debug)]
pub enum Place<'a> {
    /// Next to a block.
    Beside(Pointer<'a>, Side),
    /// At one end of the page.
    At(End),
}

impl Pointer<'_> {
    /// Whether nothing was given.
    pub fn is_empty(&self) -> bool {
        self.selector.is_none() && self.sort.is_none() && self.index.is_none()
    }

    fn find(&self, page: &[Block]) -> Result<Path, Refusal> {
        let (mut path, wrapper) = match (self.selector, self.sort, self.index) {
            (None, None, None) => return Err(ProseError::TargetMissing.into()),
            (Some(selector), None, None) => (selector.find(page)?, Kind::ListItem),
            (None, Some(sort), index) => (nth(page, sort, index)?, Kind::Figure),
            (Some(selector), Some(sort), None) => {
                let around = locate::enclosing(page, &selector.find(page)?, sort.kinds());
                let message = format!("That block is in no {sort}; name the {sort} by its index.");
                return around.ok_or_else(|| Refusal::new(Code::BlockNotFound, message));
            }
            _ => {
                return Err(Refusal::invalid(
                    "an index goes with a kind, and without id or anchor.",
                ));
            }
        };
        if matches!(locate::along(page, &path)[..], [.., parent, _] if parent.kind().family() == wrapper)
        {
            path.pop();
        }
        Ok(path)
    }
}

fn nth(page: &[Block], sort: Sort, index: Option<usize>) -> Result<Path, Refusal> {
    let mut found = locate::of_kind(page, sort.kinds());
    match (index, found.len()) {
        (None, 1) => Ok(found.remove(0).0),
        (Some(index), count) if index < count => Ok(found.swap_remove(index).0),
        (_, 0) => Err(Refusal::new(
            Code::BlockNotFound,
            format!("The page has no {sort}; read it again."),
        )),
        (_, count) => Err(Refusal::new(
            Code::BlockNotFound,
            format!("The page has {count} of kind {sort}; give an index from 0 to {}.", count - 1),
        )),
    }
}

impl Place<'_> {
    /// The empty span at this place, and the path of the block that it is beside.
    fn find(&self, page: &[Block]) -> Result<(Span, Option<Path>), Refusal> {
        let (parent, index, neighbour) = match *self {
            Self::At(end) => (Vec::new(), if end == End::Start { 0 } else { page.len() }, None),
            Self::Beside(pointer, side) => {
                let path = pointer.find(page)?;
                let Span { parent, range } = Span::at(&path);
                (parent, if side == Side::Before { range.start } else { range.end }, Some(path))
            }
        };
        Ok((Span { parent, range: index..index }, neighbour))
    }
}

/// `page` with `new` at `place`. Beside a list item, each block becomes an item.
pub fn insert(page: &[Block], place: Place<'_>, new: &[Block]) -> Result<Vec<Block>, Refusal> {
    if new.is_empty() {
        let message = "The content has nothing to insert; send at least one block.";
        return Err(Refusal::new(Code::InsertEmpty, message));
    }
    let (gap, _) = place.find(page)?;
    let parent = locate::along(page, &gap.parent).pop();
    let Some(list) = parent.filter(|parent| parent.kind().family() == Kind::BulletList) else {
        return Ok(gap.replace(page, new));
    };
    let items = |block: &Block| match block.kind().family() {
        Kind::BulletList => block.children().to_vec(),
        _ => fit::container(list.kind().item(), Attrs::default(), vec![block.clone()]),
    };
    Ok(gap.replace(page, &Vec::from_iter(new.iter().flat_map(items))))
}

/// `page` without a block. An emptied list goes too, and any other container gets a blank line.
pub fn delete(page: &[Block], block: Pointer<'_>) -> Result<Vec<Block>, Refusal> {
    Ok(Span::at(&block.find(page)?).replace(page, &[]))
}

/// `page` with a block at another place.
pub fn shift(page: &[Block], block: Pointer<'_>, to: Place<'_>) -> Result<Vec<Block>, Refusal> {
    let (path, (gap, neighbour)) = (block.find(page)?, to.find(page)?);
    let is_item = |path: &[usize]| Span::at(path).of(page)[0].kind().family() == Kind::ListItem;
    let fault = match neighbour {
        Some(other) if other == path => {
            Some((Code::MoveSelf, "The block and its target are the same; name another target."))
        }
        Some(other) if other.starts_with(&path) => {
            Some((Code::MoveIntoSelf, "The target is inside the block; name one outside it."))
        }
        Some(other) if is_item(&other) != is_item(&path) => Some((
            Code::MoveCrossContext,
            "A list item moves only beside another; for the whole list, give the kind \"list\".",
        )),
        _ => None,
    };
    if let Some((code, message)) = fault {
        return Err(Refusal::new(code, message));
    }
    let source = Span::at(&path);
    let moved = source.of(page);
    let moved = if gap.parent.is_empty() { &fit::blocks(moved.to_vec()) } else { moved };
    // The later of the two changes goes first, since it leaves the other's place as it is.
    Ok(match gap.parent.iter().chain([&gap.range.start]).gt(&path) {
        true => source.replace(&gap.replace(page, moved), &[]),
        false if page.len() == 1 && path.len() == 1 => page.to_vec(),
        false => gap.replace(&source.replace(page, &[]), moved),
    })
}
