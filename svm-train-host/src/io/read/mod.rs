//! The one reader of data files.
//!
//! ```text
//! paths -> lines -> dialect -> header -> roles -> delimited --+
//!                -> libsvm -----------------------------------+-> sheet -> merge -> Dataset
//!                -> json -------------------------------------+
//! ```
//!
//! The first lines of a file decide how it is read. Every later line must fit that reading, and
//! whatever is left out goes into the file's [`FileReport`].
//!
//! Each format is a module with `recognises` and `read`, which `Context::read_file` tries in turn.

mod batches;
mod cell;
mod clock;
mod dataset;
mod delimited;
mod dialect;

mod header;
mod inputs;
mod json;
mod label_checks;
mod labels;
mod leaks;
mod libsvm;
mod lines;
#[cfg(feature = "record")]
pub(crate) mod live;
mod merge;
mod paths;

mod roles;
mod settle;
mod sheet;
#[cfg(test)]
mod tests;
mod wav;

use crate::diagnostics::Message;
use std::path::{Path, PathBuf};

pub use crate::data::Categories;
pub use crate::diagnostics::{ColumnReport, FileReport, Format, ReadError, Refusal, Role, Skip};
pub use dataset::{Dataset, LabelSource};

use batches::Drain;
pub(crate) use batches::{Batch, read_in_batches};
use lines::Lines;
use sheet::Sheet;

/// The most rows in all files together.
const MAX_ROWS: usize = 50_000_000;
/// The most columns in a file, and the largest LIBSVM index.
const MAX_COLUMNS: usize = svm_infer::format::MAX_FEATURES;
/// The longest line of delimited or LIBSVM text.
const MAX_LINE_BYTES: usize = 1 << 20;
/// The most values (rows times channels) in all files together.
const MAX_VALUES: usize = 1 << 30;
/// The largest WAV file.
const MAX_WAV_BYTES: usize = 1 << 30;
/// The largest JSON file.
const MAX_JSON_BYTES: usize = 256 << 20;

/// What the user, or an existing model, says about the files.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// The label column, by name or number from 1; or `@file` or `@folder`.
    pub label: Option<String>,
    /// Names for the columns of a file without a header; `_` leaves a column out.
    pub columns: Option<Vec<String>>,
    /// The channels to read, in this order.
    pub channels: Option<Vec<String>>,
    /// Columns that are not inputs.
    pub ignore: Vec<String>,
    /// Columns that are inputs, though they look like a time, an id or a counter.
    pub keep: Vec<String>,
    /// Numbers that mark a missing value. Rows with one are skipped and reported.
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

/// What a row is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RowKind {
    /// One example.
    Table,
    /// One sample of a sensor.
    Recordings,
    /// Either. A last column is taken for the label only if it is text.
    #[default]
    Unknown,
}

/// The inputs that a model takes.
#[derive(Clone, Debug)]
pub struct Expected {
    /// Their names; without them, columns are taken by position.
    pub names: Option<Vec<String>>,
    /// How many there are.
    pub count: usize,
    /// Where training found its labels: see [`LabelSource::as_option`].
    pub label_column: Option<String>,
}

/// Reads files, folders and standard input (`-`) into one data set.
///
/// # Errors
///
/// If a file cannot be opened, is damaged, ambiguous or past a limit, or does not fit `options`.
pub fn read(paths: &[PathBuf], options: &ReadOptions) -> Result<Dataset, ReadError> {
    let (mut files, mut passed_over) = paths::expand(paths)?;
    passed_over.extend(paths::set_aside(&mut files, &options.except));
    let mut context = Context { options, first: None, rows: 0, values: 0 };
    let mut sheets = Vec::with_capacity(files.len());
    for path in &files {
        let sheet = context.read_file(path, None)?;
        context.rows += sheet.rows();
        context.values += sheet.values.len();
        context.first.get_or_insert_with(|| FirstFile::of(&sheet));
        sheets.push(sheet);
    }
    for name in options.ignore.iter().chain(&options.keep).filter(|_| options.expect.is_none()) {
        let has = |sheet: &Sheet| {
            sheet.report.columns.iter().any(|column| roles::same(&column.name, name))
                || sheet.report.channels.iter().any(|column| roles::same(column, name))
        };
        if !sheets.iter().any(|sheet| has(sheet) || sheet.report.format == Format::Libsvm) {
            let columns =
                sheets[0].report.columns.iter().map(|column| column.name.clone()).collect();
            return Err(sheets[0].refuse(Refusal::NoSuchColumn { name: name.clone(), columns }));
        }
    }
    merge::merge(sheets, &files, passed_over.into_iter().map(Message::from).collect(), options)
}

/// The files that [`read`] would open for a file or a folder; none if it would fail.
pub fn files(path: &Path) -> Vec<PathBuf> {
    paths::expand(&[path.into()]).map(|found| found.0).unwrap_or_default()
}

/// What the reading of one file needs to know of the options and of the files before it.
struct Context<'a> {
    options: &'a ReadOptions,
    first: Option<FirstFile>,
    rows: usize,
    values: usize,
}

/// The file whose channels the others must have, when there is no model.
struct FirstFile {
    path: String,
    inputs: Expected,
}

impl FirstFile {
    fn of(sheet: &Sheet) -> Self {
        let label_column = match &sheet.label_source {
            Some(LabelSource::Column(name) | LabelSource::LastColumn(name)) => Some(name.clone()),
            _ => None,
        };
        Self {
            path: sheet.report.path.clone(),
            inputs: Expected {
                names: sheet.named.then(|| sheet.report.channels.clone()),
                count: sheet.report.channels.len(),
                label_column,
            },
        }
    }
}

impl Context<'_> {
    fn read_file(&self, path: &Path, drain: Option<&mut Drain>) -> Result<Sheet, ReadError> {
        let mut lines = Lines::open(path)?;
        if wav::recognises(lines.head()) {
            wav::read(lines, self)
        } else if json::recognises(lines.head()) {
            json::read(lines, self)
        } else if libsvm::recognises(&lines.sample()) {
            libsvm::read(&mut lines, self, drain)
        } else {
            delimited::read(&mut lines, self, drain)
        }
    }

    /// The channels that this file must have, and who says so.
    fn wanted(&self) -> Option<(&Expected, &str)> {
        let model = self.options.expect.as_ref().map(|e| (e, "the model"));
        model.or(self.first.as_ref().map(|f| (&f.inputs, f.path.as_str())))
    }

    fn ignores(&self, name: &str) -> bool {
        self.options.ignore.iter().any(|ignored| roles::same(ignored, name))
    }

    /// Whether a row has a value, or a label that is needed, that the user calls missing.
    fn lacks_a_value(&self, values: &[f32], label: &[u8], mark: cell::Mark) -> bool {
        let missing = &self.options.missing;
        let is_code = |value: f32| missing.iter().any(|&code| code as f32 == value);
        !missing.is_empty()
            && (values.iter().copied().any(is_code)
                || (self.options.need_labels && cell::value(label, mark).is_some_and(is_code)))
    }

    /// Refuses a file that has grown to this size, if that passes a limit.
    fn check_size(&self, rows: usize, values: usize) -> Result<(), Refusal> {
        if self.rows + rows > MAX_ROWS {
            Err(Refusal::TooManyRows { limit: MAX_ROWS })
        } else if self.values.saturating_add(values) > MAX_VALUES {
            Err(Refusal::TooManyValues { limit: MAX_VALUES })
        } else {
            Ok(())
        }
    }
}
