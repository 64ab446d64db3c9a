//! Changes to a table's structure. They have the outcomes of prosemirror-tables, which editors use.

use std::ops::Range;

use remora_protocol::{Code, Refusal};

use super::{Axis, Cell, Grid, Slot};
use crate::prose::blocks::Side;
use crate::prose::{Attrs, Block, Kind, Node, html};

/// One change. Any slot that a merged cell covers names that cell.
#[derive(Clone, Debug)]
pub enum TableEdit<'a> {
    /// Adds a row or column beside another, with these contents in its first new cells.
    Add(Axis, usize, Side, &'a [Vec<Block>]),
    /// Deletes a row or column.
    Delete(Axis, usize),
    /// Moves a row or column so that it ends at the second number.
    Move(Axis, usize, usize),
    /// Makes the first row or column headers, or plain cells if it is all headers.
    ToggleHeader(Axis),
    /// Merges the rectangle between two opposite corners.
    Merge(Slot, Slot),
    /// Splits a merged cell.
    Split(Slot),
    /// Sets attributes of a cell, or with an empty value clears them.
    Style(Slot, &'a [(&'static str, &'a str)]),
    /// Replaces what a cell holds.
    Fill(Slot, &'a [Block]),
    /// Sets a column's width in pixels, or with 0 clears it.
    Width(usize, u64),
}

impl Grid {
    /// Makes one change.
    pub fn apply(&mut self, edit: &TableEdit<'_>) -> Result<(), Refusal> {
        match *edit {
            TableEdit::Add(axis, line, side, contents) => {
                self.add(
                    axis,
                    self.line(axis, line)? + usize::from(side == Side::After),
                    contents,
                )?;
            }
            TableEdit::Delete(axis, line) => self.delete(axis, self.line(axis, line)?)?,
            TableEdit::Move(axis, from, to) => {
                self.shift(axis, self.line(axis, from)?, self.line(axis, to)?)?
            }
            TableEdit::ToggleHeader(axis) => self.toggle_header(axis),
            TableEdit::Merge(from, to) => self.merge(from, to)?,
            TableEdit::Split(slot) => self.split(self.cell_at(slot)?)?,
            TableEdit::Style(slot, attrs) => self.style(self.cell_at(slot)?, attrs)?,
            TableEdit::Fill(slot, blocks) => {
                let at = self.cell_at(slot)?;
                self.cells[at].node = self.cells[at].node.with_children(blocks.to_vec());
            }
            TableEdit::Width(column, width) => {
                let column = self.line(Axis::Column, column)?;
                self.widths[column] = width;
            }
        }
        Ok(())
    }

    fn line(&self, axis: Axis, line: usize) -> Result<usize, Refusal> {
        if line < self.size()[axis as usize] { Ok(line) } else { Err(self.out_of_range()) }
    }

    /// The cells that cover a row or column, in its order.
    fn cells_on(&self, axis: Axis, line: usize) -> Vec<&Cell> {
        let mut cells =
            Vec::from_iter(self.cells.iter().filter(|it| it.covers[axis as usize].contains(&line)));
        cells.sort_by_key(|cell| cell.covers[axis.other()].start);
        cells
    }

    fn is_header(&self, axis: Axis, line: usize) -> bool {
        self.cells_on(axis, line).iter().all(|cell| cell.is_header())
    }

    fn add(&mut self, axis: Axis, at: usize, contents: &[Vec<Block>]) -> Result<(), Refusal> {
        // New cells are like their neighbours, but a line of headers is not repeated.
        let (before, is_inner) = (at.saturating_sub(1), at > 0 && at < self.size()[axis as usize]);
        let model =
            if self.is_header(axis, before) { is_inner.then_some(at) } else { Some(before) };
        let is_crossed = |range: &Range<usize>| range.start < at && at < range.end;
        let mut new = Vec::new();
        for cell in self.cells_on(axis, model.unwrap_or(before)) {
            let kind = if model.is_some() { cell.node.kind() } else { Kind::TableCell };
            let places = cell.covers[axis.other()]
                .clone()
                .filter(|_| !is_crossed(&cell.covers[axis as usize]));
            new.extend(places.map(|place| {
                let slot = if axis == Axis::Row { [at, place] } else { [place, at] };
                Cell::blank(kind, Attrs::default(), slot)
            }));
        }
        if contents.len() > new.len() {
            let message =
                format!("The new {axis} has {} cells; give no more than that.", new.len());
            return Err(Refusal::new(Code::CellRange, message));
        }
        for (cell, blocks) in new.iter_mut().zip(contents) {
            cell.node = cell.node.with_children(blocks.clone());
        }
        for range in self.cells.iter_mut().map(|cell| &mut cell.covers[axis as usize]) {
            *range = range.start + usize::from(range.start >= at)
                ..range.end + usize::from(range.end > at);
        }
        self.cells.append(&mut new);
        match axis {
            Axis::Row => self.rows.insert(at, Node::leaf(Kind::TableRow, Attrs::default())),
            Axis::Column => self.widths.insert(at, 0),
        }
        Ok(())
    }

    fn delete(&mut self, axis: Axis, line: usize) -> Result<(), Refusal> {
        if self.size()[axis as usize] == 1 {
            let code = if axis == Axis::Row { Code::TableLastRow } else { Code::TableLastColumn };
            let message =
                format!("That is the only {axis}; to delete the table, call delete_block.");
            return Err(Refusal::new(code, message));
        }
        self.cells.retain_mut(|cell| {
            let range = &mut cell.covers[axis as usize];
            *range = range.start - usize::from(range.start > line)
                ..range.end - usize::from(range.end > line);
            range.start < range.end
        });
        match axis {
            Axis::Row => _ = self.rows.remove(line),
            Axis::Column => _ = self.widths.remove(line),
        }
        Ok(())
    }

    fn shift(&mut self, axis: Axis, from: usize, to: usize) -> Result<(), Refusal> {
        fn shift<T>(items: &mut Vec<T>, from: usize, to: usize) {
            let item = items.remove(from);
            items.insert(to, item);
        }
        if self.cells.iter().any(Cell::is_merged) {
            let message =
                format!("A {axis} cannot move in a table with merged cells; split them first.");
            return Err(Refusal::new(Code::TableHasMerges, message));
        }
        // The opposite move, of the lines' numbers, tells where each line goes.
        let mut places = Vec::from_iter(0..self.size()[axis as usize]);
        shift(&mut places, to, from);
        for range in self.cells.iter_mut().map(|cell| &mut cell.covers[axis as usize]) {
            *range = places[range.start]..places[range.start] + 1;
        }
        match axis {
            Axis::Row => shift(&mut self.rows, from, to),
            Axis::Column => shift(&mut self.widths, from, to),
        }
        Ok(())
    }

    fn toggle_header(&mut self, axis: Axis) {
        let kind = if self.is_header(axis, 0) { Kind::TableCell } else { Kind::TableHeader };
        let changes =
            |cell: &&mut Cell| cell.covers[axis as usize].start == 0 && cell.node.kind() != kind;
        for Cell { node, .. } in self.cells.iter_mut().filter(changes) {
            let scope = (kind == Kind::TableHeader && axis == Axis::Column).then_some("row");
            *node = Node::container(
                kind,
                node.attrs().clone().with("scope", scope),
                node.children().to_vec(),
            );
        }
    }

    fn merge(&mut self, from: Slot, to: Slot) -> Result<(), Refusal> {
        let corners = [self.cell_at(from)?, self.cell_at(to)?];
        if corners[0] == corners[1] {
            return Err(Refusal::new(
                Code::MergeSingleCell,
                "Both corners are in one cell; name two cells.",
            ));
        }
        let [a, b] = corners.map(|at| &self.cells[at].covers);
        let area =
            [0, 1].map(|axis| a[axis].start.min(b[axis].start)..a[axis].end.max(b[axis].end));
        let overlaps = |cell: &Cell| {
            cell.covers
                .iter()
                .zip(&area)
                .all(|(it, area)| it.start < area.end && area.start < it.end)
        };
        let is_inside = |cell: &Cell| {
            cell.covers
                .iter()
                .zip(&area)
                .all(|(it, area)| area.start <= it.start && it.end <= area.end)
        };
        if self.cells.iter().any(|cell| overlaps(cell) && !is_inside(cell)) {
            let message =
                "A merged cell sticks out of that rectangle; widen it, or split that cell first.";
            return Err(Refusal::new(Code::MergePartialSpan, message));
        }
        let mut merged = Vec::from_iter(self.cells.extract_if(.., |cell| is_inside(cell)));
        merged.sort_by_key(|cell| cell.covers.clone().map(|range| range.start));
        let contents = merged.iter().map(|cell| cell.node.children());
        let blocks =
            Vec::from_iter(contents.filter(|it| !matches!(it, [only] if only.is_blank()))).concat();
        let first = &merged[0].node;
        let node = if blocks.is_empty() { first.clone() } else { first.with_children(blocks) };
        self.cells.push(Cell { node, covers: area });
        Ok(())
    }

    fn split(&mut self, at: usize) -> Result<(), Refusal> {
        if !self.cells[at].is_merged() {
            return Err(Refusal::new(
                Code::SplitNotMerged,
                "That cell is not merged; get_table shows the spans.",
            ));
        }
        let Cell { node, covers: [rows, columns] } = self.cells.swap_remove(at);
        let first = self.cells.len();
        let slots = rows.flat_map(|row| columns.clone().map(move |column| [row, column]));
        self.cells.extend(slots.map(|slot| Cell::blank(node.kind(), node.attrs().clone(), slot)));
        self.cells[first].node = node;
        Ok(())
    }

    fn style(&mut self, at: usize, attrs: &[(&'static str, &str)]) -> Result<(), Refusal> {
        let cell = &mut self.cells[at];
        for &(name, value) in attrs {
            let (given, lower) = (value.trim(), value.trim().to_ascii_lowercase());
            let value = match name {
                _ if given.is_empty() => Ok(None),
                "scope" if !cell.is_header() => {
                    Err("is for header cells; make this one a header first")
                }
                "scope" => ["col", "row"]
                    .into_iter()
                    .find(|it| *it == lower)
                    .map(Some)
                    .ok_or("must be col or row"),
                "align" => html::alignment(given).map(Some).ok_or("must be left, center or right"),
                _ => html::colour(given).map(Some).ok_or("must be a CSS colour, such as #eee"),
            };
            let value =
                value.map_err(|rule| Refusal::new(Code::CellAttr, format!("{name} {rule}.")))?;
            cell.node = cell.node.with_attr(name, value);
        }
        Ok(())
    }
}
