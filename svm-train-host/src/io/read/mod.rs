//! The one reader of data files.
//!
//! ```text
//! paths -> formats -> delimited: dialect, header, roles --+
//!                  -> libsvm, or a grid of channels ------+-> sheet -> sensors -> labels -> merge
//! ```
//!
//! The first lines of a file decide how it is read. Every later line must fit that reading, and
//! whatever is left out goes into the file's [`FileReport`].

mod batches;
mod buffers;
mod categories;
mod cell;
mod clock;
mod dataset;
mod delimited;
mod dialect;
mod formats;
mod header;
mod inputs;
mod labels;
mod leaks;
mod levels;
mod libsvm;
mod lines;
#[cfg(feature = "record")]
pub(crate) mod live;
mod merge;
mod options;
mod paths;
mod roles;
mod sensors;
mod settle;
mod sheet;
#[cfg(test)]
mod tests;
mod thousands;

use std::path::{Path, PathBuf};

pub use crate::data::Categories;
pub use crate::diagnostics::{ColumnReport, FileReport, Format, ReadError, Refusal, Role, Skip};
pub use dataset::{Dataset, LabelSource};
pub use options::{Decimal, Expected, ReadOptions, RowKind};

use crate::pipeline::Task;
use batches::Drain;
pub(crate) use batches::{Batch, read_in_batches};
use paths::Source;
use sheet::Sheet;

/// The most rows in all files together.
const MAX_ROWS: usize = 50_000_000;
/// The most cells on a line: room for a window of 4,096 samples of 9 channels.
const MAX_CELLS: usize = 40_000;
/// The most inputs, and the largest LIBSVM index.
const MAX_COLUMNS: usize = svm_infer::format::MAX_FEATURES;
/// The longest line of delimited or LIBSVM text.
const MAX_LINE_BYTES: usize = 1 << 20;
/// The most values (rows times channels) in all files together.
const MAX_VALUES: usize = 1 << 30;

/// Reads files, folders and standard input (`-`) into one data set.
///
/// # Errors
///
/// If a file cannot be opened, is damaged, ambiguous or past a limit, or does not fit `options`.
pub fn read(paths: &[PathBuf], options: &ReadOptions) -> Result<Dataset, ReadError> {
    read_once(paths, options).or_else(|error| {
        // Only the whole of several files shows that each is a class of a table, which may have missing cells.
        let is_open = options.row_kind == RowKind::Unknown && options.expect.is_none();
        let files: Vec<PathBuf> =
            paths.iter().filter(|_| is_open).flat_map(|path| files(path)).collect();
        // A pipe cannot be read again.
        if files.len() < 2 || !files.iter().all(|file| file.is_file()) {
            return Err(error);
        }
        let as_trained =
            ReadOptions { row_kind: RowKind::Table, need_labels: true, ..options.clone() };
        read_once(paths, &as_trained).ok().filter(|data| data.check_is_table().is_ok()).ok_or(error)
    })
}

fn read_once(paths: &[PathBuf], options: &ReadOptions) -> Result<Dataset, ReadError> {
    let mut found = paths::find(paths, options)?;
    let mut sheets = read_sheets(&found.sources, options)?;
    if labels::table::ends_in_an_input(&sheets, &found.sources, options, &mut found.notes)?
        && sheets[0].labels.is_some()
        && !found.sources.iter().any(Source::is_standard_input)
    {
        let by_file = ReadOptions { label: Some(LabelSource::FILE.into()), ..options.clone() };
        sheets = read_sheets(&found.sources, &by_file)?;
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
    let data = merge::merge(sheets, &found.sources, found.notes, options)?;
    Ok(Dataset { test_files: found.test_files, ..data })
}

fn read_sheets(sources: &[Source], options: &ReadOptions) -> Result<Vec<Sheet>, ReadError> {
    let mut context = Context::new(options);
    let mut sheets = Vec::with_capacity(sources.len());
    for source in sources {
        let sheet = context.read(source, None)?;
        context.rows += sheet.rows();
        context.values += sheet.values.len();
        context.first.get_or_insert_with(|| FirstFile::of(&sheet));
        sheets.push(sheet);
    }
    Ok(sheets)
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
    /// Whether the file is part of an Edge Impulse export.
    in_export: bool,
    /// Whether it is, or its path looks as if Edge Impulse wrote it.
    from_edge_impulse: bool,
    /// Whether the sheet is to have each row's time.
    keeps_times: bool,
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
                levels: sheet.levels.clone(),
                takes_missing: true,
            },
        }
    }
}

impl<'a> Context<'a> {
    fn new(options: &'a ReadOptions) -> Self {
        Self {
            options,
            first: None,
            rows: 0,
            values: 0,
            in_export: false,
            from_edge_impulse: false,
            keeps_times: options.expect.is_some(),
        }
    }

    fn read(&mut self, source: &Source, drain: Option<&mut Drain>) -> Result<Sheet, ReadError> {
        self.in_export = source.entry.is_some();
        self.from_edge_impulse = source.is_from_edge_impulse();
        match &source.joined {
            Some(_) if self.options.row_kind == RowKind::Table => Err(ReadError::refused(
                &source.path.display().to_string(),
                Refusal::SensorsNeedWindow,
            )),
            Some((_, files)) => sensors::join(files, self),
            None => formats::read(&source.path, self, drain),
        }
    }

    /// The channels that this file must have, and who says so.
    fn wanted(&self) -> Option<(&Expected, &str)> {
        let model = self.options.expect.as_ref().map(|e| (e, "the model"));
        model.or(self.first.as_ref().map(|f| (&f.inputs, f.path.as_str())))
    }

    /// Whether the caller, the model or the first file has an input of this name.
    fn asks_for(&self, name: &str) -> bool {
        let wanted = self.wanted().and_then(|(wanted, _)| wanted.names.as_ref());
        let asked = wanted.into_iter().chain(&self.options.channels).flatten();
        asked.chain(&self.options.keep).any(|asked| roles::same(asked, name))
    }

    fn ignores(&self, name: &str) -> bool {
        self.options.ignore.iter().any(|ignored| roles::same(ignored, name))
    }

    /// Whether the rows are surely a table's, which alone may have categories and missing cells.
    /// Where the caller does not say, they are if they need no labels or `have_labels`, as then
    /// training takes them for one.
    fn is_table(&self, have_labels: bool) -> bool {
        let options = self.options;
        match options.row_kind {
            RowKind::Unknown => {
                have_labels || options.labels_are_elsewhere() || options.task == Task::Anomaly
            }
            known => known == RowKind::Table,
        }
    }

    /// Whether a table's missing cells are kept: in training, or for a model that was trained with some.
    fn takes_missing(&self) -> bool {
        self.options.expect.as_ref().is_none_or(|expect| expect.takes_missing)
    }

    /// A number as it is, or the marker if the user calls it missing.
    fn unless_missing(&self, value: f32) -> f32 {
        if self.options.missing.iter().any(|&code| code as f32 == value) {
            svm_infer::MISSING
        } else {
            value
        }
    }

    /// Whether a row has a value, or a label that is needed, that the user calls missing.
    fn lacks_a_value(&self, values: &[f32], label: &[u8], mark: cell::Mark) -> bool {
        let is_code = |value: f32| !value.is_nan() && self.unless_missing(value).is_nan();
        !self.options.missing.is_empty()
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
