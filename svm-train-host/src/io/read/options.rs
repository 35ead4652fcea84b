//! What the caller says about the files.

use super::LabelSource;
use crate::diagnostics::{Message, Refusal, message};
use crate::pipeline::Task;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// What the user, or an existing model, says about the files.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// The label column, by name or number from 1; `@file` or `@folder`; or a file with a label on each line.
    pub label: Option<String>,
    /// Takes labels and subjects from the end of each path, as in `{subject}/{label}_*`.
    pub pattern: Option<String>,
    /// What marks decimals, so that the other mark groups thousands. Without it, the numbers tell.
    pub decimal: Option<Decimal>,
    /// What the labels are for.
    pub task: Task,
    /// Names for the columns of a file without a header; `_` leaves a column out.
    pub columns: Option<Vec<String>>,
    /// The channels to read, in this order.
    pub channels: Option<Vec<String>>,
    /// Columns that are not inputs.
    pub ignore: Vec<String>,
    /// Columns that are inputs, though they look like a time, an id or a counter.
    pub keep: Vec<String>,
    /// Numbers that mark a missing value. In a table's inputs they become [`svm_infer::MISSING`];
    /// other rows with one are skipped and reported.
    pub missing: Vec<f64>,
    /// The sensor's rate, as firmware would state it.
    pub rate_hz: Option<f64>,
    /// Files that are not read, even if they are in a folder that is.
    pub except: Vec<PathBuf>,
    /// Skip and report damaged lines instead of refusing the file.
    pub skip_bad_rows: bool,
    /// What a row is.
    pub row_kind: RowKind,
    /// Samples in a window, which lets files with one window per row be recognised.
    pub window: Option<usize>,
    /// The inputs of the model that will be given the data.
    pub expect: Option<Expected>,
    /// The expected model is LIBSVM's, with inputs from this index on. It does not know of those
    /// that were always zero, so the files may have more.
    pub sparse_from: Option<usize>,
    /// Refuse rows without a label.
    pub need_labels: bool,
}

impl ReadOptions {
    /// The file that `label` names, if it names one.
    pub fn label_file(&self) -> Option<&Path> {
        let path = self.label.as_deref().filter(|label| label.contains(['.', '/', '\\']));
        path.map(Path::new).filter(|path| path.is_file())
    }

    /// `@file` or `@folder`, if `label` is one of them.
    pub(super) fn label_path(&self) -> Option<&str> {
        self.label
            .as_deref()
            .filter(|label| [LabelSource::FILE, LabelSource::FOLDER].contains(label))
    }

    /// Anomalies are learned without labels, unless the caller needs them to pick the normal rows.
    pub(super) fn wants_labels(&self) -> bool {
        self.need_labels || self.task != Task::Anomaly
    }

    /// Stops at a question if the data are for training. A caller who only looks gets it as a note.
    pub(super) fn ask(&self, question: Refusal, notes: &mut Vec<Message>) -> Result<(), Refusal> {
        if self.row_kind != RowKind::Unknown && (self.need_labels || self.task == Task::Anomaly) {
            return Err(question);
        }
        notes.push(message!["training will ask: ", (question.message())]);
        Ok(())
    }

    /// Whether the caller says that no column holds the labels.
    pub(super) fn labels_are_elsewhere(&self) -> bool {
        let in_pattern = self.pattern.as_ref().is_some_and(|pattern| pattern.contains("{label}"));
        in_pattern || self.label_path().is_some() || self.label_file().is_some()
    }
}

/// A decimal mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Decimal {
    /// As in 1,234.5.
    Point,
    /// As in 1.234,5.
    Comma,
}

/// What a row is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RowKind {
    /// One example.
    Table,
    /// One sample of a sensor.
    Recordings,
    /// Not said. Labels are found as for a table; rates and recordings are found too, and questions become notes.
    #[default]
    Unknown,
}

/// The inputs that a model takes.
#[derive(Clone, Debug, Default)]
pub struct Expected {
    /// Their names; without them, columns are taken by position.
    pub names: Option<Vec<String>>,
    /// How many there are.
    pub count: usize,
    /// Where training found its labels: see [`LabelSource::as_option`].
    pub label_column: Option<String>,
    /// The levels of each input that is a category, by its name.
    pub levels: BTreeMap<String, Vec<String>>,
    /// Whether the model has learned what a missing cell means.
    pub takes_missing: bool,
}
