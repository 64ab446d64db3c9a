//! What SQLite and PostgreSQL have in common, so that a query is written once.
//!
//! Queries number their parameters `$1`, `$2` and so on, and block the thread that makes them.

pub mod postgres;
pub mod sqlite;

use std::borrow::Cow;
use std::fmt::Write;
use std::sync::Arc;

use crate::index::texts::WordIndex;
use crate::log::LogTables;
use crate::{Result, failed};

/// The most rows in one `INSERT`, and the most values in one `IN`.
const CHUNK: usize = 128;

/// One connection.
pub trait Db {
    /// Shows each row of a query's result to `visit`.
    fn each(
        &self,
        sql: &str,
        params: &[Cell<'_>],
        visit: &mut dyn FnMut(Row) -> Result<()>,
    ) -> Result<()>;

    /// Returns how many rows it changed.
    fn run(&self, sql: &str, params: &[Cell<'_>]) -> Result<usize>;

    /// Runs several statements that take no parameters.
    fn script(&self, sql: &str) -> Result<()>;

    /// Waits until no other transaction has this name, and has it until this one ends.
    fn lock(&self, name: &str) -> Result<()>;

    /// The parts that differ between the two.
    fn log(&self) -> &dyn LogTables;
    fn words(&self) -> &dyn WordIndex;
}

/// What a piece of work needs of its connection.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// Each query may see later commits than the one before.
    Read,
    Write,
    /// One unchanging view, for as long as it takes.
    Snapshot,
    /// One transaction, for as long as it takes.
    Bulk,
}

impl dyn Db + '_ {
    pub fn rows<T>(
        &self,
        sql: &str,
        params: &[Cell<'_>],
        mut read: impl FnMut(&mut Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut rows = Vec::new();
        self.each(sql, params, &mut |mut row| read(&mut row).map(|it| rows.push(it)))?;
        Ok(rows)
    }

    /// The first column of the first row, if there is one.
    pub fn value<T: FromCell>(&self, sql: &str, params: &[Cell<'_>]) -> Result<Option<T>> {
        Ok(self.rows(sql, params, Row::next)?.into_iter().next())
    }

    /// Runs `sql` with `{rows}` replaced by the placeholders of as many rows as fit, until all are
    /// done. Those follow `fixed`. Chunks are powers of two, so that few statements are prepared.
    pub fn in_chunks(
        &self,
        sql: &str,
        fixed: &[Cell<'_>],
        mut rows: &[Vec<Cell<'_>>],
        visit: &mut dyn FnMut(Row) -> Result<()>,
    ) -> Result<()> {
        while !rows.is_empty() {
            let chunk;
            (chunk, rows) = rows.split_at(1 << rows.len().min(CHUNK).ilog2());
            let (mut places, mut numbers) = (String::new(), fixed.len() + 1..);
            for row in chunk {
                for (at, number) in numbers.by_ref().take(row.len()).enumerate() {
                    _ = write!(places, "{}${number}", if at == 0 { ",(" } else { "," });
                }
                places.push(')');
            }
            let sql = sql.replace("{rows}", &places[1..]);
            self.each(
                &sql,
                &Vec::from_iter(fixed.iter().chain(chunk.iter().flatten()).map(Cell::borrowed)),
                visit,
            )?;
        }
        Ok(())
    }
}

/// A value on its way in or out.
#[derive(Clone, Debug)]
pub enum Cell<'a> {
    Null,
    Int(i64),
    Text(Cow<'a, str>),
    Blob(Cow<'a, [u8]>),
    /// An array, which only PostgreSQL has.
    List(Vec<Cell<'a>>),
}

impl Cell<'_> {
    pub fn into_owned(self) -> Cell<'static> {
        match self {
            Self::Null => Cell::Null,
            Self::Int(number) => Cell::Int(number),
            Self::Text(text) => Cell::Text(text.into_owned().into()),
            Self::Blob(bytes) => Cell::Blob(bytes.into_owned().into()),
            Self::List(cells) => Cell::List(cells.into_iter().map(Cell::into_owned).collect()),
        }
    }

    fn borrowed(&self) -> Cell<'_> {
        match self {
            Self::Text(text) => Cell::Text(Cow::Borrowed(text)),
            Self::Blob(bytes) => Cell::Blob(Cow::Borrowed(bytes)),
            other => other.clone(),
        }
    }
}

/// The cells for these values.
macro_rules! cells {
    ($($value:expr),* $(,)?) => { [$($crate::sql::Cell::from($value)),*] };
}
pub(crate) use cells;

macro_rules! from {
    ($($type:ty => $cell:expr;)*) => {$(
        impl<'a> From<$type> for Cell<'a> {
            fn from(value: $type) -> Self {
                let convert: fn($type) -> Self = $cell;
                convert(value)
            }
        }
    )*};
}

from! {
    i64 => Self::Int;
    u32 => |it| Self::Int(it.into());
    u64 => |it| Self::Int(it.cast_signed());
    usize => |it| Self::Int(it as i64);
    bool => |it| Self::Int(it.into());
    // PostgreSQL cannot store a NUL, and one in a title must not stop every commit.
    &'a str => |it| Self::Text(if it.contains('\0') { it.replace('\0', "\u{fffd}").into() } else { it.into() });
    &'a String => |it| it.as_str().into();
    &'a Arc<str> => |it| Self::from(&**it);
    &'a [u8] => |it| Self::Blob(it.into());
}

impl<'a, T: Into<Cell<'a>>> From<Option<T>> for Cell<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

/// The cells of a result's row, to be taken from left to right.
pub struct Row(pub std::vec::IntoIter<Cell<'static>>);

impl Row {
    pub fn next<T: FromCell>(&mut self) -> Result<T> {
        self.0
            .next()
            .and_then(T::from_cell)
            .ok_or_else(|| failed("a stored value is of the wrong type"))
    }
}

pub trait FromCell: Sized {
    fn from_cell(cell: Cell<'static>) -> Option<Self>;
}

macro_rules! from_cell {
    ($($type:ty: $pattern:pat => $value:expr;)*) => {$(
        impl FromCell for $type {
            fn from_cell(cell: Cell<'static>) -> Option<Self> {
                if let $pattern = cell { $value.try_into().ok() } else { None }
            }
        }
    )*};
}

from_cell! {
    i64: Cell::Int(it) => it;
    u32: Cell::Int(it) => it;
    u64: Cell::Int(it) => it;
    bool: Cell::Int(it) => it != 0;
    String: Cell::Text(it) => it;
    Arc<str>: Cell::Text(it) => it;
    Vec<u8>: Cell::Blob(it) => it;
    bytes::Bytes: Cell::Blob(it) => it.into_owned();
    [u8; 16]: Cell::Blob(it) => &*it;
    [u8; 32]: Cell::Blob(it) => &*it;
}

impl<T: FromCell> FromCell for Option<T> {
    fn from_cell(cell: Cell<'static>) -> Option<Self> {
        if let Cell::Null = cell { Some(None) } else { T::from_cell(cell).map(Some) }
    }
}
