//! Reading and editing tables as grids.

use remora_actors::Session;
use remora_document::prose::blocks::Side;
use remora_document::prose::table::{Axis, Cell, Grid, Slot, Table, TableEdit};
use remora_document::prose::{Block, Content, Page, Revision, Rewrite, Selector, Target};
use remora_document::{Action, Fix, Fixes};
use remora_protocol::Refusal;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Guarded, Written, set};
use crate::pages::OnPage;
use crate::{DocumentOperation, Effect, Group, Info};

const LONGEST_TEXT: usize = 120;

/// Names one table.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(description = "")]
struct Which {
    /// Which table on the page, from 0. May be left out if there is one.
    table_index: Option<usize>,
    /// Or the id of a block in one of its cells.
    id: Option<String>,
    /// Or the whole text of such a block.
    anchor: Option<String>,
}

impl Which {
    fn find<'a>(&self, page: &'a [Block]) -> Result<Table<'a>, Refusal> {
        Table::find(page, self.table_index, Selector::new(&self.id, &self.anchor))
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Shown {
    table: Value,
}

/// Describes a table. If that shows all its text, the caller has read it.
fn show(
    session: &mut Session<'_, '_, '_>,
    page_id: &str,
    page: &Page,
    table: &Table<'_>,
) -> Result<Shown, Refusal> {
    let grid = Grid::of(&session.edit.labelled(std::slice::from_ref(table.node))[0])?;
    let mut is_whole = Block::ptr_eq(&page[table.top()], table.node);
    let cell = |cell: &Cell| {
        let (Cell { node, covers: [rows, columns] }, text) =
            (cell, cell.node.preview(LONGEST_TEXT));
        is_whole &= text.chars().count() <= LONGEST_TEXT;
        let mut entry = json!({
            "row": rows.start, "col": columns.start, "tag": if cell.is_header() { "th" } else { "td" },
            "colspan": columns.len(), "rowspan": rows.len(), "text": text,
        });
        let scope = json!(cell.is_header().then(|| node.attrs().text("scope").unwrap_or("col")));
        let own = ["colwidth", "backgroundColor", "align"]
            .map(|name| (name, node.attrs().get(name).clone()));
        for (name, value) in
            [("id", json!(node.first_id()))].into_iter().chain(own).chain([("scope", scope)])
        {
            if !value.is_null() {
                entry[name] = value;
            }
        }
        entry
    };
    let ([rows, cols], cells) = (grid.size(), Value::from_iter(grid.cells.iter().map(cell)));
    if is_whole {
        session.show(page_id, page, table.top()..table.top() + 1);
    }
    let mut table =
        json!({ "tableIndex": table.index, "tableCount": table.count, "rows": rows, "cols": cols });
    table["cells"] = cells;
    Ok(Shown { table })
}

/// Read a table as a grid: each cell's row, column, spans, text and id.
#[derive(Deserialize, JsonSchema)]
pub struct GetTable {
    #[serde(flatten)]
    page: OnPage,
    #[serde(flatten)]
    table: Which,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Read {
    page_id: String,
    revision: Revision,
    #[serde(flatten)]
    shown: Shown,
}

impl DocumentOperation for GetTable {
    const INFO: Info = Info::new("get_table", "Read a table", Group::Prose, Effect::Reads);
    type Output = Read;

    fn apply(&self, session: &mut Session<'_, '_, '_>) -> Result<Read, Refusal> {
        let (page_id, page) = self.page.prose(session)?;
        let shown = show(session, &page_id, &page, &self.table.find(&page)?)?;
        Ok(Read { page_id, revision: page.revision(), shown })
    }
}

/// Make one change to a table, and get its grid back. Rows and columns count from 0, and any slot
/// that a merged cell covers names that cell. Each `op` takes:
///
/// setCellText: row, col, text. addRow: row, side, cells. addColumn: col, side, cells.
/// deleteRow: row. deleteColumn: col. moveRow, moveColumn: from, to.
/// mergeCells: fromRow, fromCol, toRow, toCol. splitCell: row, col.
/// setCellAttrs: row, col, and any of backgroundColor, align, scope. setColumnWidth: col, width.
/// toggleHeaderRow, toggleHeaderColumn: nothing.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EditTable {
    #[serde(flatten)]
    page: Guarded,
    #[serde(flatten)]
    table: Which,
    /// The change.
    op: Op,
    /// A row. For addRow, the last unless you say otherwise.
    row: Option<usize>,
    /// A column. For addColumn, the last unless you say otherwise.
    col: Option<usize>,
    /// Which side of it the new one goes. After it unless you say otherwise.
    side: Option<Side>,
    /// The text of each new cell, as one line of Markdown.
    #[serde(default)]
    cells: Vec<String>,
    /// The cell's new text, as one line of Markdown.
    #[schemars(extend("x-keep-empty" = true))]
    text: Option<String>,
    /// The row or column to move.
    from: Option<usize>,
    /// The index that it ends at.
    to: Option<usize>,
    /// The row of one corner.
    from_row: Option<usize>,
    /// The column of that corner.
    from_col: Option<usize>,
    /// The row of the opposite corner.
    to_row: Option<usize>,
    /// The column of that corner.
    to_col: Option<usize>,
    /// A CSS colour. Empty to clear it.
    #[schemars(extend("x-keep-empty" = true))]
    background_color: Option<String>,
    /// left, center or right. Empty to clear it.
    #[schemars(extend("x-keep-empty" = true))]
    align: Option<String>,
    /// What a header cell heads: col or row. Empty to clear it.
    #[schemars(extend("x-keep-empty" = true))]
    scope: Option<String>,
    /// In pixels. 0 or nothing to clear it.
    width: Option<u16>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
enum Op {
    SetCellText,
    AddRow,
    AddColumn,
    DeleteRow,
    DeleteColumn,
    MoveRow,
    MoveColumn,
    MergeCells,
    SplitCell,
    SetCellAttrs,
    SetColumnWidth,
    ToggleHeaderRow,
    ToggleHeaderColumn,
}

impl DocumentOperation for EditTable {
    const INFO: Info =
        Info::new("edit_table", "Edit a table", Group::Prose, Effect::Destroys).suggestible();
    type Output = Written<Shown>;

    fn apply(&self, session: &mut Session<'_, '_, '_>) -> Result<Written<Shown>, Refusal> {
        let (page_id, page) = self.page.open(session)?;
        let table = self.table.find(&page)?;
        let mut grid = Grid::of(table.node)?;
        let contents = self.contents(session)?;
        let mut fixes = Fixes::default();
        fixes.extend(contents.iter().flat_map(|content| content.fixes.iter().cloned()));

        let page = if let Some(target) = self.text_to_merge(&grid)? {
            let (basis, rewrite) =
                (session.basis(&page_id), Rewrite { content: &contents[0], target: Some(target) });
            let written = set::merge(session, &page_id, rewrite, basis.as_ref())?;
            set::write_merged(session, &page_id, written, &mut fixes)?
        } else {
            let reason = "The table was ragged, so short rows were padded and spans cut to fit.";
            fixes
                .extend(grid.was_repaired.then(|| Fix::new(Action::RebuiltTable, "table", reason)));
            self.change(
                &mut grid,
                &Vec::from_iter(contents.into_iter().map(|content| content.blocks)),
            )?;
            session.edit_prose(&page_id, table.replace(&grid))?
        };
        let shown = show(session, &page_id, &page, &Table::find(&page, Some(table.index), None)?)?;
        Ok(Written::new(page_id, &page, shown, fixes))
    }
}

fn needed<T>(value: Option<T>, name: &str) -> Result<T, Refusal> {
    value.ok_or_else(|| Refusal::invalid(format!("this op needs `{name}`.")))
}

impl EditTable {
    fn slot(&self) -> Result<Slot, Refusal> {
        Ok([needed(self.row, "row")?, needed(self.col, "col")?])
    }

    /// Text that the op has no use for is refused, since it would be lost.
    fn contents(&self, session: &Session<'_, '_, '_>) -> Result<Vec<Content>, Refusal> {
        let text = self.text.as_ref().filter(|text| !text.is_empty());
        let texts = match (self.op, text, &self.cells[..]) {
            (Op::SetCellText, _, []) => std::slice::from_ref(needed(self.text.as_ref(), "text")?),
            (Op::AddRow | Op::AddColumn, None, cells) | (_, None, cells @ []) => cells,
            _ => {
                return Err(Refusal::invalid(
                    "text goes with setCellText, and cells with addRow or addColumn.",
                ));
            }
        };
        texts.iter().map(|text| Ok(session.edit.resolve(Content::cell(text)?))).collect()
    }

    /// The blocks whose text is being set, if they can be named. Someone may be typing in them.
    fn text_to_merge<'g>(&self, grid: &'g Grid) -> Result<Option<Target<'g>>, Refusal> {
        if self.op != Op::SetCellText {
            return Ok(None);
        }
        let blocks = grid.cells[grid.cell_at(self.slot()?)?].node.children();
        let [first, last] = [blocks.first(), blocks.last()]
            .map(|it| it.and_then(|it| it.id()).map(Selector::by_id));
        Ok(first.zip(last).map(|(from, until)| Target { from, until: Some(until) }))
    }

    fn change(&self, grid: &mut Grid, contents: &[Vec<Block>]) -> Result<(), Refusal> {
        use Axis::{Column, Row};
        let (side, [rows, columns]) = (self.side.unwrap_or_default(), grid.size());
        let shift = |axis| {
            Ok::<_, Refusal>(TableEdit::Move(
                axis,
                needed(self.from, "from")?,
                needed(self.to, "to")?,
            ))
        };
        let styles = [
            ("backgroundColor", &self.background_color),
            ("align", &self.align),
            ("scope", &self.scope),
        ];
        let styles = Vec::from_iter(
            styles.into_iter().filter_map(|(name, value)| Some((name, value.as_deref()?))),
        );
        grid.apply(&match self.op {
            Op::SetCellText => TableEdit::Fill(self.slot()?, &contents[0]),
            Op::AddRow => TableEdit::Add(Row, self.row.unwrap_or(rows - 1), side, contents),
            Op::AddColumn => {
                TableEdit::Add(Column, self.col.unwrap_or(columns - 1), side, contents)
            }
            Op::DeleteRow => TableEdit::Delete(Row, needed(self.row, "row")?),
            Op::DeleteColumn => TableEdit::Delete(Column, needed(self.col, "col")?),
            Op::MoveRow => shift(Row)?,
            Op::MoveColumn => shift(Column)?,
            Op::MergeCells => TableEdit::Merge(
                [needed(self.from_row, "fromRow")?, needed(self.from_col, "fromCol")?],
                [needed(self.to_row, "toRow")?, needed(self.to_col, "toCol")?],
            ),
            Op::SplitCell => TableEdit::Split(self.slot()?),
            Op::SetCellAttrs => {
                needed(styles.first(), "backgroundColor`, `align` or `scope")?;
                TableEdit::Style(self.slot()?, &styles)
            }
            Op::SetColumnWidth => {
                TableEdit::Width(needed(self.col, "col")?, self.width.unwrap_or(0).into())
            }
            Op::ToggleHeaderRow => TableEdit::ToggleHeader(Row),
            Op::ToggleHeaderColumn => TableEdit::ToggleHeader(Column),
        })
    }
}
