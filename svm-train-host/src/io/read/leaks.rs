//! Finds inputs that may give the label away without measuring anything: counters, times and ids.

use super::{Categories, Dataset, Format, ReadError, ReadOptions, RowKind};
use super::{clock, paths::among, roles};
use crate::data::statistics::spaced;
use crate::diagnostics::Refusal;
use crate::pipeline::Task;
use std::collections::HashSet;
use std::ops::Range;

/// Fewer rows can be in order by chance.
const LEAST_ROWS: usize = 30;
/// A column with fewer values than this is a setting or a flag.
const LEAST_VALUES: usize = 6;
const MOST_ROWS_SORTED: usize = 5000;

impl Dataset {
    /// Asks about an input that may be a counter, a time or an id, if a model could learn the labels
    /// from it by heart. It may as well be a measurement that the rows were sorted by, and the two
    /// readings give different models. `options` are those that the data were read with.
    pub fn check_inputs(&self, options: &ReadOptions) -> Result<(), ReadError> {
        let is_chosen = options.channels.is_some();
        if is_chosen || self.channels.len() < 2 || self.rows() < LEAST_ROWS || !self.is_as_read() {
            return Ok(());
        }
        for (input, name) in self.channels.iter().enumerate() {
            let is_kept = options.keep.iter().any(|kept| roles::same(kept, name));
            if let Some(why) = (Column { data: self, input }).doubt(options).filter(|_| !is_kept) {
                let question = Refusal::PossibleLeak { column: name.clone(), why };
                return Err(ReadError::refused(&self.files[0].path, question));
            }
        }
        Ok(())
    }

    /// Whether the fields still fit each other, which a caller may have changed.
    fn is_as_read(&self) -> bool {
        let fits = |labels: &Categories| {
            let highest = labels.codes.iter().fold(0, |a, &b| a.max(b)) as usize;
            labels.codes.len() == self.rows() && highest < labels.names.len()
        };
        !self.files.is_empty()
            && self.len() == self.rows()
            && self.labels.iter().all(fits)
            && self.runs.iter().all(|run| run.start < run.end && run.end <= self.rows())
    }
}

struct Column<'a> {
    data: &'a Dataset,
    input: usize,
}

impl Column<'_> {
    fn doubt(&self, options: &ReadOptions) -> Option<&'static str> {
        let (name, mut rows) = (&self.data.channels[self.input], 0..self.data.rows());
        let is_named = clock::named(name).is_some()
            || roles::is_id(name)
            || among("patient session trial device", name);
        let is_day = |row| clock::SPREADSHEET_DAYS.contains(&self.at(row).into());
        if self.data.files[0].format == Format::Xlsx && rows.all(is_day)
            || (9e8..4e18).contains(&self.at(0)) && self.is_in_order()
        {
            Some("has the values of dates or times")
        } else if self.data.levels.contains_key(name) && self.renames_labels() {
            Some("has one value for each label, as another name for it would")
        } else if options.row_kind == RowKind::Recordings && self.counts_samples() {
            Some("moves one way through each recording, as a counter or a clock does")
        } else if options.task != Task::Classify {
            self.counts_targets().then_some("counts up, and the rows are sorted by their target")
        } else {
            ((is_named || self.is_in_order()) && self.sorts_labels())
                .then_some("looks like a counter, a time or an id, and it alone tells the label")
        }
    }

    fn at(&self, row: usize) -> f32 {
        self.data.values[row * self.data.channels.len() + self.input]
    }

    /// Whether the steps within these runs all go one way, but for a rare wrap or restart.
    fn is_monotonic(&self, runs: &[Range<usize>]) -> bool {
        let (mut up, mut down) = (0usize, 0usize);
        for run in runs {
            let mut last = self.at(run.start);
            for value in run.clone().map(|row| self.at(row)) {
                if value == last {
                    continue;
                }
                up += usize::from(value > last);
                down += usize::from(value < last);
                last = value;
                // Most columns show what they are at once.
                if up.min(down) > 10 && 5 * up.min(down) > up.max(down) {
                    return false;
                }
            }
        }
        up.max(down) + 1 >= LEAST_VALUES && 50 * up.min(down) <= up.max(down)
    }

    fn renames_labels(&self) -> bool {
        let Some(labels) = &self.data.labels else { return false };
        let pairs: HashSet<_> =
            (0..self.data.rows()).map(|row| (self.at(row).to_bits(), labels.codes[row])).collect();
        let values: HashSet<_> = pairs.iter().map(|pair| pair.0).collect();
        pairs.len() == labels.names.len() && values.len() == pairs.len()
    }

    fn counts_samples(&self) -> bool {
        let runs = &self.data.runs;
        let changes = runs.iter().filter(|run| self.at(run.start) != self.at(run.end - 1)).count();
        2 * changes > runs.len() && self.is_monotonic(runs)
    }

    fn counts_targets(&self) -> bool {
        let Some(labels) = &self.data.labels else { return false };
        let counts = |row: usize| self.at(row).fract() == 0.0 && self.at(row) > self.at(row - 1);
        let targets = || {
            labels.codes.iter().map(|&code| labels.names[code as usize].parse().unwrap_or(f64::NAN))
        };
        (1..self.data.rows()).all(counts) && (targets().is_sorted() || targets().rev().is_sorted())
    }

    /// Sorted, or whole numbers that each hold for a stretch of rows and never come back.
    fn is_in_order(&self) -> bool {
        let (rows, mut seen) = (self.data.rows(), HashSet::new());
        let mut starts = (0..rows).filter(|&row| row == 0 || self.at(row) != self.at(row - 1));
        self.is_monotonic(std::slice::from_ref(&(0..rows)))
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
