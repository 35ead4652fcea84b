//! Finds the table in the first lines of delimited text: its width, its header, its kinds of column.

use crate::diagnostics::Refusal;
use std::collections::{BTreeMap, HashSet};

use super::cell::{self, Mark};
use super::dialect::{Cells, Dialect, Separator};
use super::{MAX_CELLS, ReadOptions, RowKind, clock, lines::Line, roles};

/// What most cells of a column hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Number,
    /// `true` or `false`.
    Flag,
    /// A date or clock time.
    Time,
    /// A clock time such as `18.05.00`.
    DottedTime,
    Text,
    Empty,
}

/// The table that a file's first lines show.
#[derive(Clone)]
pub struct Preview {
    pub kinds: Vec<Kind>,
    pub names: Option<Vec<String>>,
    pub header_line: Option<usize>,
    /// The last line of titles, names and units; 0 if there is none.
    pub preamble: usize,
    /// The rate, if a line gives it.
    pub rate_hz: Option<f64>,
    /// The first rows.
    pub rows: Vec<Cells>,
}

impl Preview {
    pub fn detect(
        sample: &[Line],
        dialect: Dialect,
        options: &ReadOptions,
    ) -> Result<Self, Refusal> {
        let split = |line: &Line| {
            let mut cells = Cells::for_line(line.text);
            dialect.split(line, &mut cells);
            cells
        };
        let lines: Vec<_> = sample.iter().map(split).collect();
        let mut numeric: Vec<_> =
            lines.iter().filter(|cells| !cells.is_comment() && cells.has_number()).collect();
        if numeric.is_empty() && is_all_categories(&lines, options) {
            numeric = lines.iter().filter(|cells| !cells.is_comment()).collect();
        }
        let cells =
            commonest(numeric.iter().map(|cells| cells.len())).ok_or_else(|| no_rows(sample))?;
        let mut rows: Vec<_> = numeric.into_iter().filter(|row| row.len() == cells).collect();
        let mut width = rows.iter().map(|row| row.filled()).max().unwrap_or(cells);
        if width > MAX_CELLS {
            return Err(Refusal::TooManyColumns { limit: MAX_CELLS });
        }
        // Of several rows the first may be a header with numbers in it, so it has no vote.
        let voters = &rows[usize::from(rows.len() > 2)..];
        let mut kinds: Vec<_> = (0..width).map(|column| kind(voters, column)).collect();
        let numbers: Vec<_> = (0..width).filter(|&column| kinds[column] == Kind::Number).collect();

        let (mut names, mut header, mut preamble) = (None, None, 0);
        if dialect.separator == Separator::Pairs {
            let keys = commonest(rows.iter().map(|row| row.keys().collect::<Vec<_>>()));
            let keys =
                keys.into_iter().flatten().map(cell::text).chain(std::iter::repeat(String::new()));
            names = Some(keys.take(width).collect());
        } else {
            let search = Search { numbers: &numbers, rows: &rows, options, width };
            let start = lines.iter().position(|line| search.is_row(line)).unwrap_or(lines.len());
            let headings = || (0..start).filter(|&at| search.is_heading(&lines[at]));
            header = headings().max_by_key(|&at| search.merit(&lines[at]));
            if let Some(at) = header {
                let mut found = heading_names(&lines[at]);
                width = width.max(found.iter().rposition(|n| !n.is_empty()).map_or(0, |n| n + 1));
                found.resize(width, String::new());
                kinds.resize(width, Kind::Empty);
                names = Some(found);
                preamble = sample[headings().next_back().unwrap_or(at)].number;
                let above = &lines[..=at];
                rows.retain(|row| !above.iter().any(|line| std::ptr::eq(line, *row)));
            } else if let Some((at, found)) =
                start.checked_sub(1).and_then(|at| Some((at, search.uneven_names(&lines[at])?)))
            {
                names = Some(found);
                (header, preamble) = (Some(at), sample[at].number);
            } else if let Some(at) = start
                .checked_sub(1)
                .filter(|&at| options.columns.is_none() && is_list_of_names(&lines[at], dialect))
            {
                let found = heading_names(&lines[at]);
                // R writes no name above the names of its rows.
                let is_named = rows[0].get(0) == b"1" || rows[0].text().starts_with(b"\"");
                let unnamed = usize::from(found.len() + 1 == width && is_named);
                if found.len() + unnamed != width {
                    let (line, count) = (sample[at].number, found.len());
                    return Err(Refusal::HeaderWidth { line, names: count, cells: width });
                }
                names = Some([vec![String::new(); unnamed], found].concat());
                (header, preamble) = (Some(at), sample[at].number);
            }
        }
        let mut rate_hz = None;
        if header.is_none()
            && let Some((count, rate)) = start_and_rate(&rows)
        {
            let last = lines.iter().position(|line| std::ptr::eq(line, rows[count - 1]));
            (preamble, rate_hz) = (last.map_or(0, |at| sample[at].number), rate);
            rows.drain(..count);
        }
        if rows.is_empty() {
            return Err(no_rows(sample).into());
        }
        // Copying the rows would cost a folder of small files a tenth of its time.
        let mut rows = rows.into_iter().peekable();
        let is_row: Vec<_> = lines
            .iter()
            .map(|line| rows.next_if(|row| std::ptr::eq(*row, line)).is_some())
            .collect();
        Ok(Self {
            kinds,
            names,
            header_line: header.map(|at| sample[at].number),
            preamble,
            rate_hz,
            rows: lines
                .into_iter()
                .zip(is_row)
                .filter_map(|(line, is)| is.then_some(line))
                .collect(),
        })
    }

    /// The first rows' cells in one column.
    pub fn column(&self, column: usize) -> impl DoubleEndedIterator<Item = &[u8]> {
        self.rows.iter().map(move |row| cell::trim(row.get(column)))
    }

    /// The number in a cell, with either decimal mark.
    pub fn value(&self, row: usize, column: usize) -> Option<f64> {
        let cell = self.rows.get(row)?.get(column);
        cell::wide_value(cell, Mark::Point).or_else(|| cell::wide_value(cell, Mark::Comma))
    }

    /// Whether a column rises from 10⁹ or more, as clocks do and few sensors.
    pub fn is_clock(&self, column: usize) -> bool {
        self.kinds[column] == Kind::Number && self.rises_from(column) >= Some(1e9)
    }

    /// The first value of a column, if there are several and nearly each is above the one before.
    pub fn rises_from(&self, column: usize) -> Option<f64> {
        let values: Vec<_> =
            self.column(column).filter_map(|c| cell::wide_value(c, Mark::Point)).collect();
        let rises = values.windows(2).filter(|pair| pair[1] > pair[0]).count();
        (rises >= 2 && rises * 10 >= (values.len() - 1) * 9).then(|| values[0])
    }
}

/// Tells headings from rows.
struct Search<'a> {
    /// The numeric columns.
    numbers: &'a [usize],
    rows: &'a [&'a Cells],
    options: &'a ReadOptions,
    width: usize,
}

impl Search<'_> {
    fn is_row(&self, line: &Cells) -> bool {
        line.fits(self.width)
            && !line.is_comment()
            && self.numbers.iter().all(|&column| cell::resembles_number(line.get(column)))
            && !self.is_heading(line)
    }

    /// Whether a line could name the columns or give their units.
    fn is_heading(&self, line: &Cells) -> bool {
        let names = heading_names(line);
        if names.len() < self.width || line.is_rule() || line.filled() > self.rows[0].len() + 1 {
            return false;
        }
        if line.filled() > self.rows[0].len() && !self.has_known_name(&names) {
            return false;
        }
        let above_numbers = || self.numbers.iter().map(|&column| names[column].as_bytes());
        let repeats_below = |column: usize| {
            let mut others = self.rows.iter().filter(|row| !std::ptr::eq(**row, line));
            others.any(|row| {
                cell::trim(row.get(column)) == names[column].as_bytes() && row.text() != line.text()
            })
        };
        if above_numbers().any(cell::is_number) {
            let names_a_role =
                |column: usize| self.is_known(&names[column]) && !repeats_below(column);
            return (0..self.width).any(names_a_role) || self.counts_columns(&names);
        }
        let is_word = |name: &&[u8]| *name == b"-" || !name.is_empty() && !cell::is_missing(name);
        let words = above_numbers().filter(is_word).count();
        let misspelt = !self.numbers.is_empty()
            && above_numbers().all(cell::resembles_number)
            && !self.has_known_name(&names);
        // With no numbers to go by, a short file's one row would pass for a header.
        if self.numbers.is_empty() && self.options.expect.is_some() {
            return self.has_known_name(&names);
        }
        // A row whose numbers are all damaged still has a label like those below it.
        let labelled =
            (0..self.width).any(|column| !names[column].is_empty() && repeats_below(column));
        let title = self.width > 1 && line.filled() == 1;
        2 * words >= self.numbers.len() && !misspelt && !labelled && !title
    }

    /// The names in a header that is parted otherwise than the rows, or that runs into the first row.
    fn uneven_names(&self, line: &Cells) -> Option<Vec<String>> {
        let mut names = heading_names(line);
        if line.filled() == 1 {
            // `A_X [mg] A_Y [mg]`: the units show where each name ends.
            let parts = names[0].split_inclusive([']', ')']).map(|name| name.trim().to_owned());
            let parts: Vec<_> = parts.collect();
            return (parts.len() == self.width && self.width > 1).then_some(parts);
        }
        let glued = line.len().checked_sub(self.rows[0].len())?;
        let is_row =
            self.numbers.iter().skip(1).all(|column| cell::is_number(line.get(glued + column)));
        let is_named = self
            .numbers
            .iter()
            .all(|&column| column < glued && names[column].starts_with(char::is_alphabetic));
        names.truncate(glued);
        names.resize(self.width, String::new());
        (is_row && is_named && self.numbers.len() > 2).then_some(names)
    }

    /// Whether the names are the `0,1,2` that pandas gives, above columns that hold fractions.
    fn counts_columns(&self, names: &[String]) -> bool {
        let indexed = names[0].is_empty();
        let counted = &names[usize::from(indexed)..self.width];
        let fractions =
            |row: &&Cells| row.iter().skip(usize::from(indexed)).take(2).all(|c| c.contains(&b'.'));
        counted.len() >= 2
            && counted.iter().enumerate().all(|(at, name)| *name == at.to_string())
            && (indexed || (self.rows.len() > 2 && self.rows[1..].iter().all(fractions)))
    }

    fn is_known(&self, name: &str) -> bool {
        let expected = self
            .options
            .expect
            .iter()
            .flat_map(|expect| expect.names.iter().flatten().chain(&expect.label_column));
        let mut given = expected.chain(&self.options.label);
        !name.is_empty()
            && !cell::is_number(name.as_bytes())
            && (roles::by_name(name).is_some() || given.any(|given| roles::same(given, name)))
    }

    fn has_known_name(&self, names: &[String]) -> bool {
        names.iter().any(|name| self.is_known(name))
    }

    /// Ranks the headings, to prefer the names to a row of units or of groups.
    fn merit(&self, line: &Cells) -> impl Ord + use<> {
        const UNITS: &str =
            "s ms us g mg m mm cm kg v mv hz c k n pa hpa deg dps rad rpm ut % - unit units";
        let names = heading_names(line);
        let is_unit = |name: &&String| {
            name.starts_with(['(', '[', '°'])
                || name.contains("/s") && !name.contains([' ', '(', '[', '_'])
                || UNITS.split(' ').any(|unit| name.eq_ignore_ascii_case(unit))
        };
        let distinct: HashSet<_> =
            names.iter().filter(|name| !name.is_empty() && !is_unit(name)).collect();
        (self.has_known_name(&names), !line.is_comment(), distinct.len().min(self.width))
    }
}

/// Whether lines without any number are a table all the same: the model takes categories, or the
/// first column's values repeat, as those of prose do not.
fn is_all_categories(lines: &[Cells], options: &ReadOptions) -> bool {
    let firsts: HashSet<_> = lines.iter().map(|line| line.get(0)).collect();
    let repeats = || {
        3 * firsts.len() <= lines.len()
            && lines.iter().all(|line| line.len() > 1 || line.is_comment())
    };
    options.row_kind != RowKind::Recordings
        && options.expect.as_ref().map_or_else(repeats, |expect| !expect.levels.is_empty())
}

/// How many of the first rows give a Unix start time and then a rate in every column, and that rate.
fn start_and_rate(rows: &[&Cells]) -> Option<(usize, Option<f64>)> {
    let number = |cell: &[u8]| cell::wide_value(cell, Mark::Point);
    let repeated = |row: &Cells| {
        number(row.get(0)).filter(|&first| row.iter().all(|cell| number(cell) == Some(first)))
    };
    let is_small = |row: &&Cells| row.iter().filter_map(number).all(|value| value.abs() < 1e7);
    repeated(rows.first()?).filter(|start| (9e8..4e9).contains(start))?;
    if rows.len() < 3 || !rows[1..].iter().all(is_small) {
        return None;
    }
    let rate = repeated(rows[1]).filter(|&rate| rate > 0.0);
    Some((1 + usize::from(rate.is_some()), rate))
}

/// A line's cells as names, without the comment mark that NumPy puts before a header.
pub fn heading_names(line: &Cells) -> Vec<String> {
    let mut names: Vec<_> = line.iter().map(cell::text).collect();
    if line.is_comment() && !names.is_empty() {
        names[0] = names[0].trim_start_matches(['#', '/', '%', ' ']).to_owned();
        if names[0].is_empty() && line.text().trim_ascii_start().get(1) == Some(&b' ') {
            names.remove(0);
        }
    }
    names
}

/// Whether a line is surely meant as a header, and so must not be skipped as a banner.
fn is_list_of_names(line: &Cells, dialect: Dialect) -> bool {
    let is_name = |name: &[u8]| {
        !name.is_empty()
            && !name.contains(&b' ')
            && !cell::resembles_number(name)
            && !cell::is_missing(name)
    };
    let quoted = line.text().starts_with(b"\"");
    (dialect.separator != Separator::Spaces || quoted)
        && line.len() > 1
        && !line.is_comment()
        && !line.has_number()
        && line.iter().all(is_name)
}

fn kind(rows: &[&Cells], column: usize) -> Kind {
    let cells =
        || rows.iter().map(|row| cell::trim(row.get(column))).filter(|cell| !cell.is_empty());
    let count = |test: &dyn Fn(&[u8]) -> bool| cells().filter(|cell| test(cell)).count();
    let all = cells().count();
    let numbers = count(&cell::is_number);
    if all == 0 {
        Kind::Empty
    } else if numbers == all {
        Kind::Number
    } else if 2 * count(&|cell| clock::dotted(cell).is_some()) > all
        && count(&|cell| clock::spelt(cell).is_some())
            < count(&|cell| clock::dotted(cell).is_some())
    {
        Kind::DottedTime
    } else if 2 * count(&|cell| clock::spelt(cell).is_some()) > all {
        Kind::Time
    } else if 2 * count(&|cell| cell::flag(cell).is_some()) > all {
        Kind::Flag
    } else if numbers > 0 && numbers + count(&cell::is_missing) == all
        || 4 * numbers >= all
        || 2 * count(&|c| cell::resembles_number(c) || cell::is_no_value(c)) > all
    {
        // A damaged numeric column must be refused, not left out as text.
        Kind::Number
    } else {
        Kind::Text
    }
}

/// The most frequent item; of several, the greatest.
fn commonest<T: Ord>(items: impl Iterator<Item = T>) -> Option<T> {
    let mut counts = BTreeMap::new();
    for item in items {
        *counts.entry(item).or_insert(0usize) += 1;
    }
    counts.into_iter().max_by_key(|&(_, count)| count).map(|(item, _)| item)
}

fn no_rows(sample: &[Line]) -> String {
    match sample {
        [] => "the file is empty".into(),
        [only] => format!("no data rows, only the line {}", cell::quoted(only.text)),
        [.., last] => format!(
            "no data rows: no line up to line {} ({}) has a plain number between commas, semicolons, tabs or spaces",
            last.number,
            cell::quoted(last.text)
        ),
    }
}
