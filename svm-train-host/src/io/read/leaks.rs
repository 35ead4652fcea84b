//! Finds inputs that may give the label away without measuring anything: counters, times and ids.

use super::{Dataset, ReadError, ReadOptions, clock, roles};
use crate::data::statistics::spaced;
use crate::diagnostics::Refusal;
use std::collections::HashSet;

/// Fewer rows can be in order by chance.
const LEAST_ROWS: usize = 30;
/// A column with fewer values than this is a setting or a flag.
const LEAST_VALUES: usize = 6;
const MOST_ROWS_SORTED: usize = 5000;

impl Dataset {
    /// Asks about an input that may be a counter, a time or an id, if a model could learn the labels
    /// from it by heart. It may as well be a measurement that the rows were sorted by, and the two
    /// readings give different models. `options` are those that the data were read with.
    pub fn check_inputs(&self, options: &ReadOptions, has_classes: bool) -> Result<(), ReadError> {
        let width = self.channels.len();
        let is_whole = self.check().is_ok() && self.len() == self.rows() && !self.files.is_empty();
        if !is_whole || width < 2 || self.rows() < LEAST_ROWS || options.channels.is_some() {
            return Ok(());
        }
        for (input, name) in self.channels.iter().enumerate() {
            if options.keep.iter().any(|kept| roles::same(kept, name)) {
                continue;
            }
            let column = Column { data: self, input };
            let why = if options.row_kind == super::RowKind::Recordings && column.counts_samples() {
                "moves one way through each recording, as a counter or a clock does"
            } else if !has_classes && column.counts_rows() && self.targets_are_sorted() {
                "counts up, and the rows are sorted by their target"
            } else if has_classes
                && (is_named_like_an_id(name) || column.is_in_order())
                && column.sorts_labels()
            {
                "looks like a counter, a time or an id, and it alone tells the label"
            } else {
                continue;
            };
            return Err(ReadError::refused(
                &self.files[0].path,
                Refusal::PossibleLeak { column: name.clone(), why },
            ));
        }
        Ok(())
    }

    fn targets_are_sorted(&self) -> bool {
        let Some(labels) = &self.labels else { return false };
        let numbers: Vec<f64> = labels.names.iter().map_while(|name| name.parse().ok()).collect();
        let targets = || labels.codes.iter().map(|&code| numbers[code as usize]);
        numbers.len() == labels.names.len()
            && (targets().is_sorted() || targets().rev().is_sorted())
    }
}

fn is_named_like_an_id(name: &str) -> bool {
    let people = ["patient", "session", "trial", "device"];
    clock::named(name).is_some()
        || roles::numbers_rows(name, 1)
        || people.iter().any(|word| roles::same(word, name))
}

struct Column<'a> {
    data: &'a Dataset,
    input: usize,
}

impl Column<'_> {
    fn at(&self, row: usize) -> f32 {
        self.data.values[row * self.data.channels.len() + self.input]
    }

    /// Whether the steps into `rows` all go one way, but for a rare wrap or restart.
    fn is_monotonic(&self, rows: impl Iterator<Item = usize>) -> bool {
        let (mut up, mut down) = (0usize, 0usize);
        for row in rows {
            up += usize::from(self.at(row) > self.at(row - 1));
            down += usize::from(self.at(row) < self.at(row - 1));
            // Most columns show what they are at once.
            if up.min(down) > 10 && 5 * up.min(down) > up.max(down) {
                return false;
            }
        }
        up.max(down) + 1 >= LEAST_VALUES && 50 * up.min(down) <= up.max(down)
    }

    fn counts_samples(&self) -> bool {
        let runs = &self.data.runs;
        let changes = runs.iter().filter(|run| self.at(run.start) != self.at(run.end - 1)).count();
        2 * changes > runs.len()
            && self.is_monotonic(runs.iter().flat_map(|run| run.start + 1..run.end))
    }

    fn counts_rows(&self) -> bool {
        (1..self.data.rows())
            .all(|row| self.at(row).fract() == 0.0 && self.at(row) > self.at(row - 1))
    }

    /// Sorted, or whole numbers that each hold for a stretch of rows and never come back.
    fn is_in_order(&self) -> bool {
        let (rows, mut seen) = (self.data.rows(), HashSet::new());
        let mut starts = (0..rows).filter(|&row| row == 0 || self.at(row) != self.at(row - 1));
        self.is_monotonic(1..rows)
            || (starts
                .all(|row| self.at(row).fract() == 0.0 && seen.insert(self.at(row).to_bits()))
                && (LEAST_VALUES..=rows / 2).contains(&seen.len()))
    }

    /// Whether sorting the rows by this column leaves the labels in long stretches.
    fn sorts_labels(&self) -> bool {
        let Some(labels) = &self.data.labels else { return false };
        let mut rows = spaced(self.data.rows(), MOST_ROWS_SORTED);
        // Rows that tie must not stay sorted by something else.
        fastrand::Rng::with_seed(0).shuffle(&mut rows);
        let changes = |rows: &[usize]| {
            rows.windows(2).filter(|pair| labels.codes[pair[0]] != labels.codes[pair[1]]).count()
        };
        let by_chance = changes(&rows);
        rows.sort_by(|&a, &b| self.at(a).total_cmp(&self.at(b)));
        let values = rows.chunk_by(|&a, &b| self.at(a) == self.at(b)).count();
        values >= LEAST_VALUES && values > labels.names.len() && 3 * changes(&rows) < by_chance
    }
}
