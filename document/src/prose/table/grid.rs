//! A table as cells on a grid, in which rows and columns can be treated alike.

use std::ops::Range;

use remora_protocol::{Code, Refusal};
use serde_json::Value;

use super::repair;
use crate::prose::{Attrs, Block, Kind, Node};

/// Rows or columns. As a number, it indexes a [`Slot`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
#[expect(missing_docs, reason = "the names say it")]
pub enum Axis {
    Row,
    Column,
}

impl Axis {
    pub(super) fn other(self) -> usize {
        1 - self as usize
    }
}

/// A row and a column, from 0.
pub type Slot = [usize; 2];

/// A cell and its place.
#[derive(Clone, Debug)]
pub struct Cell {
    /// The cell. Its own spans and widths may be out of date while the grid is being edited.
    pub node: Block,
    /// The rows and the columns that it covers.
    pub covers: [Range<usize>; 2],
}

/// A sound table.
pub struct Grid {
    /// Its cells. In row order, until it is edited.
    pub cells: Vec<Cell>,
    /// Whether the table had to be repaired to become this.
    pub was_repaired: bool,
    /// The row nodes, whose children do not count.
    pub(super) rows: Vec<Block>,
    /// Each column's width, or 0.
    pub(super) widths: Vec<u64>,
}

impl Grid {
    /// Lays out a table, which editors working at once may have left ragged.
    pub fn of(table: &Node) -> Result<Self, Refusal> {
        let are_rows = table.children().iter().all(|row| row.kind() == Kind::TableRow);
        let rows = repair::rebuild(table.children()).filter(|_| are_rows).ok_or_else(|| {
            Refusal::new(
                Code::TableNotFound,
                "The table has no grid of cells; write it anew with set_prose.",
            )
        })?;
        let (mut cells, mut widths, mut free_from) = (Vec::new(), Vec::new(), Vec::new());
        for (y, row) in rows.iter().enumerate() {
            let mut x = 0;
            for node in row.children() {
                x += free_from.iter().skip(x).take_while(|&&free| free > y).count();
                let covers = [
                    y..y + node.number("rowspan") as usize,
                    x..x + node.number("colspan") as usize,
                ];
                free_from.resize(free_from.len().max(covers[1].end), 0);
                free_from[covers[1].clone()].fill(covers[0].end);
                widths.resize(free_from.len(), 0);
                let own = node.attrs().get("colwidth").as_array().into_iter().flatten();
                for (width, own) in
                    widths[x..].iter_mut().zip(own).filter(|(width, _)| **width == 0)
                {
                    *width = own.as_f64().unwrap_or_default().round() as u64;
                }
                x = covers[1].end;
                cells.push(Cell { node: node.clone(), covers });
            }
        }
        Ok(Self { cells, was_repaired: rows != table.children(), rows, widths })
    }

    /// How many rows and columns it has.
    pub fn size(&self) -> Slot {
        [self.rows.len(), self.widths.len()]
    }

    /// The place among the cells of the one that covers `slot`.
    pub fn cell_at(&self, [row, column]: Slot) -> Result<usize, Refusal> {
        let covers =
            |cell: &Cell| cell.covers[0].contains(&row) && cell.covers[1].contains(&column);
        self.cells.iter().position(covers).ok_or_else(|| self.out_of_range())
    }

    pub(super) fn out_of_range(&self) -> Refusal {
        let [rows, columns] = self.size().map(|count| count - 1);
        let message = format!(
            "That is outside the table; its rows are 0 to {rows}, and its columns 0 to {columns}."
        );
        Refusal::new(Code::CellRange, message)
    }

    /// The rows as nodes. A cell that has not changed is the very same node.
    pub(super) fn to_rows(&self) -> Vec<Block> {
        let mut rows = vec![Vec::new(); self.rows.len()];
        let mut cells = Vec::from_iter(&self.cells);
        cells.sort_by_key(|cell| cell.covers[1].start);
        for Cell { node, covers: [down, across] } in cells {
            let widths = &self.widths[across.clone()];
            let widths = widths.iter().any(|width| *width > 0).then(|| Value::from(widths));
            let is_same = [node.number("rowspan"), node.number("colspan")]
                == [down, across].map(|it| it.len() as u64)
                && node.attrs().get("colwidth") == widths.as_ref().unwrap_or(&Value::Null);
            rows[down.start].push(if is_same {
                node.clone()
            } else {
                let attrs =
                    node.attrs().clone().with("rowspan", down.len()).with("colspan", across.len());
                Node::container(
                    node.kind(),
                    attrs.with("colwidth", widths),
                    node.children().to_vec(),
                )
            });
        }
        let row = |(row, cells): (&Block, Vec<Block>)| {
            let is_same = cells.len() == row.children().len()
                && cells.iter().zip(row.children()).all(|(new, old)| Block::ptr_eq(new, old));
            if is_same { row.clone() } else { row.with_children(cells) }
        };
        self.rows.iter().zip(rows).map(row).collect()
    }
}

impl Cell {
    pub(super) fn blank(kind: Kind, attrs: Attrs, [row, column]: Slot) -> Self {
        let node = Node::container(kind, attrs, vec![Node::empty_paragraph()]);
        Self { node, covers: [row..row + 1, column..column + 1] }
    }

    /// Whether it is a header cell.
    pub fn is_header(&self) -> bool {
        self.node.kind() == Kind::TableHeader
    }

    pub(super) fn is_merged(&self) -> bool {
        self.covers.iter().any(|range| range.len() > 1)
    }
}
