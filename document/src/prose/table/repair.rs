//! Makes a table sound, and keeps every cell.

use crate::prose::{Attrs, Block, Kind, Node};

/// How many slots a table may have for each cell that it was given, so that spans and padding
/// cannot turn a few bytes into millions of cells.
const SLOTS_PER_CELL: usize = 32;
/// How many it may always have, if its own cells cover them.
const MERGED_SLOTS: usize = 4096;

/// Whether `rows` need no repair.
pub fn is_sound(rows: &[Block]) -> bool {
    rebuild(rows).is_some_and(|rebuilt| rebuilt == rows)
}

/// `rows` with spans cut to fit and short rows padded, or `None` if they have no cells or are far
/// from being a table.
pub fn rebuild(rows: &[Block]) -> Option<Vec<Block>> {
    let given: usize = rows.iter().map(|row| row.children().len()).sum();
    let most_columns = MERGED_SLOTS.max(given * SLOTS_PER_CELL) / rows.len().max(1);
    // For each column, the first row that no cell from above covers.
    let mut free_from: Vec<usize> = Vec::new();
    let mut placed = Vec::with_capacity(rows.len());
    for (y, row) in rows.iter().enumerate() {
        let mut cells = Vec::with_capacity(row.children().len());
        let mut x = 0;
        for cell in row.children() {
            let is_free = |x: usize| free_from.get(x).is_none_or(|&row| row <= y);
            x = (x..).find(|&x| is_free(x))?;
            let wanted = (cell.number("colspan") as usize).clamp(1, most_columns + 1);
            let width = (x..x + wanted).take_while(|&x| is_free(x)).count();
            let height = (cell.number("rowspan") as usize).clamp(1, rows.len() - y);
            if x + width > most_columns {
                return None;
            }
            free_from.resize(free_from.len().max(x + width), 0);
            free_from[x..x + width].fill(y + height);
            x += width;
            cells.push(spanning(cell, width, height));
        }
        placed.push((cells, free_from.iter().filter(|&&row| row > y).count()));
    }
    let padding: usize = placed.iter().map(|(_, covered)| free_from.len() - covered).sum();
    let pad = |((mut cells, covered), row): ((Vec<Block>, usize), &Block)| {
        cells.resize_with(cells.len() + free_from.len() - covered, || empty_cell(Kind::TableCell));
        if cells == row.children() { row.clone() } else { row.with_children(cells) }
    };
    (given > 0 && padding < given * SLOTS_PER_CELL)
        .then(|| placed.into_iter().zip(rows).map(pad).collect())
}

pub fn empty_cell(kind: Kind) -> Block {
    Node::container(kind, Attrs::default(), vec![Node::empty_paragraph()])
}

/// `cell` with these spans, and one column width for each column that it covers.
fn spanning(cell: &Block, width: usize, height: usize) -> Block {
    let widths = cell.attrs().get("colwidth").as_array();
    if (cell.number("colspan"), cell.number("rowspan")) == (width as u64, height as u64)
        && widths.is_none_or(|widths| widths.len() == width)
    {
        return cell.clone();
    }
    let widths = widths.cloned().map(|mut widths| {
        widths.resize(width, 0.into());
        widths
    });
    let attrs = cell.attrs().clone().with("colspan", width).with("rowspan", height);
    Node::container(cell.kind(), attrs.with("colwidth", widths), cell.children().to_vec())
}
