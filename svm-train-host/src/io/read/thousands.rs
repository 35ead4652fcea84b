//! Finds a column in which `1.280` or `1,280` may be 1280: it also has numbers such as `950`, and no other kind.

use super::cell;
use super::dialect::{Cells, could_be_thousands};
use crate::diagnostics::Refusal;

/// The columns that have not yet shown their mark to be a decimal one.
#[derive(Clone, Default)]
pub struct Doubts {
    columns: Vec<Doubt>,
    mark: u8,
    has_mark: bool,
}

#[derive(Clone, Default)]
struct Doubt {
    column: usize,
    has_whole: bool,
    /// The first cell such as `1.280`, and its line.
    grouped: Option<(String, usize)>,
}

impl Doubt {
    /// Whether the doubt remains after this cell.
    fn remains(&mut self, cell: &[u8], line: Option<usize>) -> bool {
        let digits = cell.strip_prefix(b"-").unwrap_or(cell);
        if digits.iter().all(u8::is_ascii_digit) {
            // A bare 0 or 1 is common among decimals.
            self.has_whole |= digits.len() > 1;
            return digits.len() <= 3;
        }
        let is_grouped = could_be_thousands(cell);
        if is_grouped && self.grouped.is_none() {
            self.grouped = line.map(|line| (cell::text(cell), line));
        }
        is_grouped || !cell::is_number(cell)
    }
}

impl Doubts {
    pub fn new(columns: impl Iterator<Item = usize>, mark: u8, first_rows: &[Cells]) -> Self {
        let mut columns: Vec<_> =
            columns.map(|column| Doubt { column, ..Doubt::default() }).collect();
        columns.retain_mut(|doubt| {
            first_rows.iter().all(|row| doubt.remains(cell::trim(row.get(doubt.column)), None))
        });
        Self { columns, mark, has_mark: false }
    }

    #[inline]
    pub fn see(&mut self, cells: &Cells, line: usize) {
        // Until a mark comes, a table of whole numbers costs only this search.
        if self.columns.is_empty() || !self.has_mark && !cells.contains(self.mark) {
            return;
        }
        self.has_mark = true;
        let is_short = |doubt: &Doubt| {
            doubt.grouped.is_none()
                && cells.length(doubt.column) < if doubt.has_whole { 5 } else { 2 }
        };
        if self.columns.iter().all(is_short) {
            return;
        }
        self.columns
            .retain_mut(|doubt| doubt.remains(cell::trim(cells.get(doubt.column)), Some(line)));
    }

    /// The question to ask, if a column can be read in both ways.
    pub fn question(&self) -> Option<Refusal> {
        let mut doubts = self.columns.iter().filter(|doubt| doubt.has_whole);
        let (cell, line) = doubts.find_map(|doubt| doubt.grouped.as_ref())?;
        Some(match self.mark {
            b'.' => Refusal::AmbiguousPoint { line: *line, cell: cell.clone() },
            _ => Refusal::AmbiguousComma { cell: format!("`{cell}` on line {line}") },
        })
    }
}
