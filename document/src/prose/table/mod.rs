//! Tables. A sound table covers each slot of a rectangle with exactly one cell.

mod edit;
mod grid;
mod repair;

use remora_protocol::{Code, Refusal};

pub use edit::TableEdit;
pub use grid::{Axis, Cell, Grid, Slot};
pub(super) use repair::{is_sound, rebuild};

use super::locate::{self, Path, Span};
use super::{Block, Kind, Selector};

/// One of a page's tables.
pub struct Table<'a> {
    /// Its number among them, in document order and counting nested ones.
    pub index: usize,
    /// How many the page has.
    pub count: usize,
    /// The table itself.
    pub node: &'a Block,
    page: &'a [Block],
    path: Path,
}

impl<'a> Table<'a> {
    /// The table with this index, or around the block that `inside` names, or else the only one.
    pub fn find(
        page: &'a [Block],
        index: Option<usize>,
        inside: Option<Selector<'_>>,
    ) -> Result<Self, Refusal> {
        let mut tables = locate::of_kind(page, &[Kind::Table]);
        let count = tables.len();
        let index = match (index, inside) {
            (Some(_), Some(_)) => {
                return Err(Refusal::invalid("give tableIndex, or id or anchor, but not both."));
            }
            _ if count == 0 => {
                let message = "The page has no table; write one with insert_block.";
                return Err(Refusal::new(Code::TableNotFound, message));
            }
            (Some(index), _) if index < count => index,
            (None, None) if count == 1 => 0,
            (None, Some(selector)) => {
                let around = around(page, selector)?;
                tables.partition_point(|(path, _)| *path < around)
            }
            (index, _) => {
                let code = if index.is_some() { Code::TableIndex } else { Code::TableAmbiguous };
                let message = format!(
                    "The page has {count} tables; give a tableIndex from 0 to {}.",
                    count - 1
                );
                return Err(Refusal::new(code, message));
            }
        };
        let (path, node) = tables.swap_remove(index);
        Ok(Self { index, count, node, page, path })
    }

    /// The top-level block that it is, or is in.
    pub fn top(&self) -> usize {
        self.path[0]
    }

    /// The page with `grid` in place of this table.
    pub fn replace(&self, grid: &Grid) -> Vec<Block> {
        Span::at(&self.path).replace(self.page, &[self.node.with_children(grid.to_rows())])
    }
}

/// Cells often say the same, so an anchor may match several, if they are all in one table.
fn around(page: &[Block], selector: Selector<'_>) -> Result<Path, Refusal> {
    let table_of = |path: &Path| {
        let message =
            "A block with that id or text is in no table; name one in a cell, or give tableIndex.";
        locate::enclosing(page, path, &[Kind::Table])
            .ok_or_else(|| Refusal::new(Code::TargetNotInTable, message))
    };
    let anchored = selector.anchored(page)?.unwrap_or_default();
    let Some(id) = selector.id else {
        let tables: Vec<Path> = anchored.iter().map(table_of).collect::<Result<_, _>>()?;
        let only = tables.first().filter(|first| tables.iter().all(|table| table == *first));
        let message = "Several tables have that text; give an id or tableIndex.";
        return only.cloned().ok_or_else(|| Refusal::new(Code::TableAmbiguous, message));
    };
    let table = table_of(&Selector::by_id(id).find(page)?)?;
    if anchored.is_empty() || anchored.iter().any(|path| table_of(path).is_ok_and(|it| it == table))
    {
        return Ok(table);
    }
    Err(Refusal::new(
        Code::IdAnchorMismatch,
        "The id and the anchor are in different tables; give only one.",
    ))
}
