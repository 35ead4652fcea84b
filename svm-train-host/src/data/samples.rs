//! Raw inputs in memory, before they become features.

use super::{Categories, Source};
use crate::diagnostics::{DataError, Result};
use std::collections::BTreeMap;
use std::ops::Range;
use svm_infer::MISSING;

/// The rows of a table, or the samples of recordings.
///
/// ```
/// use svm_train_host::{Layout, Options, Samples, Trainer, WindowOptions};
///
/// let mut samples = Samples::new(&["ax"], Some(50.0));
/// for take in 0..6 {
///     let (label, size) = if take % 2 == 0 { ("still", 0.1) } else { ("shake", 2.0) };
///     let values: Vec<f32> = (0..200).map(|step| size * ((step + take) as f32).sin()).collect();
///     samples.add_recording(&values, Some(label), None)?;
/// }
/// let windows = Layout::choose(&samples, &WindowOptions::new(32))?.apply(&samples)?;
/// let trained = Trainer::new(Options::default())?.train(&windows.examples)?;
/// assert_eq!(trained.model.device.classes, ["still", "shake"]);
/// # Ok::<(), svm_train_host::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Samples {
    /// Names of the numeric inputs; `x1`, `x2`... where the file names none.
    pub channels: Vec<String>,
    /// The inputs, row by row. All are finite, except that a table's may be [`MISSING`].
    pub values: Vec<f32>,
    /// The levels of each of a table's inputs that is a category, by its name: at most 255. Such an
    /// input's value is the place of its level in the list.
    pub levels: BTreeMap<String, Vec<String>>,
    /// The numbers that stood for a missing value in the files, which a model remembers.
    pub missing_codes: Vec<f64>,
    /// Each row's class or target. Unless labels were required, a name may be empty.
    pub labels: Option<Categories>,
    /// Each row's subject; `None` if no row has one.
    pub subjects: Option<Categories>,
    /// Each row's recording, distinct across files. A table has them only from a column.
    pub recordings: Option<Categories>,
    /// The longest unbroken stretches of rows, which no window may cross. Empty for a table.
    pub runs: Vec<Range<usize>>,
    /// Samples a second, if the files tell and agree.
    pub rate_hz: Option<f64>,
    /// For a table with a time column, each row's place in time, from 0. Files follow one another.
    pub times: Option<Vec<u32>>,

    /// The column that held the labels, which a model remembers.
    pub label_column: Option<String>,
    /// The lowest and highest rates that the recordings' own clocks gave.
    pub timed_rates_hz: Option<(f64, f64)>,
    /// Where the rows were read from.
    pub(crate) source: Source,
}

impl Samples {
    /// No recordings yet of these channels, sampled at `rate_hz` if that is known.
    pub fn new(channels: &[impl AsRef<str>], rate_hz: Option<f64>) -> Self {
        let channels = channels.iter().map(|name| name.as_ref().to_owned()).collect();
        Self { channels, rate_hz, ..Self::default() }
    }

    /// Appends one unbroken recording: sample after sample, each with a value for every channel.
    /// Either all recordings have a label or none has, and the same goes for subjects.
    pub fn add_recording(
        &mut self,
        values: &[f32],
        label: Option<&str>,
        subject: Option<&str>,
    ) -> Result<()> {
        let (start, rows) = (self.len(), check_values(values, self.channels.len(), false)?);
        let is_mixed = label.is_some() != self.labels.is_some()
            || subject.is_some() != self.subjects.is_some();
        if start != 0 && is_mixed {
            return Err(DataError::PartlyLabelled.into());
        }
        let recording = format!("recording {}", self.runs.len() + 1);
        for (column, name) in [
            (&mut self.labels, label),
            (&mut self.subjects, subject),
            (&mut self.recordings, Some(&recording)),
        ] {
            if let Some(name) = name {
                column.get_or_insert_default().push(name, rows);
            }
        }
        self.values.extend_from_slice(values);
        self.runs.push(start..start + rows);
        Ok(())
    }

    pub(crate) fn len(&self) -> usize {
        self.values.len() / self.channels.len().max(1)
    }

    /// Refuses fields that do not fit each other, and what only a table may have.
    pub(crate) fn check(&self) -> Result<()> {
        self.check_as(false)
    }

    /// As [`check`](Self::check); a table may have categories and missing cells.
    pub(crate) fn check_as(&self, is_table: bool) -> Result<()> {
        let rows = check_values(&self.values, self.channels.len(), is_table)?;
        let fits = |column: &Categories| {
            column.codes.len() == rows
                && column.codes.iter().all(|&code| (code as usize) < column.names.len())
        };
        let is_whole =
            [&self.labels, &self.subjects, &self.recordings].into_iter().flatten().all(fits)
                && self.levels.values().all(|levels| is_table && levels.len() <= u8::MAX.into())
                && self.times.as_ref().is_none_or(|times| times.len() == rows)
                && self.runs.iter().all(|run| run.start < run.end && run.end <= rows)
                && self.runs.is_sorted_by(|a, b| a.end <= b.start);
        if is_whole { Ok(()) } else { Err(DataError::InconsistentSamples { rows }.into()) }
    }
}

/// How many rows of `width` finite values these are. A table may also have missing ones.
pub(super) fn check_values(values: &[f32], width: usize, is_table: bool) -> Result<usize> {
    if width == 0 || values.is_empty() || !values.len().is_multiple_of(width) {
        return Err(DataError::RaggedRows { values: values.len(), features: width }.into());
    }
    let is_missing = |value: &f32| is_table && value.to_bits() == MISSING.to_bits();
    match values.iter().position(|value| !value.is_finite() && !is_missing(value)) {
        Some(index) => Err(DataError::NotFinite {
            row: index / width + 1,
            feature: index % width + 1,
            value: values[index],
        }
        .into()),
        None => Ok(values.len() / width),
    }
}
