//! Reads files for a model a part at a time.

use crate::diagnostics::Message;
use std::path::PathBuf;

use super::sheet::Sheet;
use super::{Context, Dataset, FileReport, ReadError, ReadOptions, merge, paths};

/// A batch ends with the row that brings this many new values.
const BATCH_VALUES: usize = 1 << 20;

/// Rows of one file.
pub(crate) struct Batch {
    pub data: Dataset,
    /// Whether the next batch is of the same file.
    pub goes_on: bool,
}

/// Takes the rows so far from a file's reader.
pub(super) struct Drain<'a> {
    /// Returns how many of the last rows to keep, at least one; `None` to stop.
    take: &'a mut dyn FnMut(Sheet) -> Result<Option<usize>, ReadError>,
    kept: usize,
}

impl Drain<'_> {
    /// Damage that is not allowed holds the rows back, so that reading ends in its error.
    pub fn is_due(&self, sheet: &Sheet, width: usize, context: &Context) -> bool {
        (sheet.rows() - self.kept) * width >= BATCH_VALUES
            && (sheet.report.damaged_lines == 0 || context.options.skip_bad_rows)
    }

    /// Hands the rows over, and returns how many of the last the reader must keep.
    pub fn hand_over(&mut self, sheet: Sheet) -> Result<usize, ReadError> {
        let path = sheet.report.path.clone();
        self.kept =
            (self.take)(sheet)?.ok_or_else(|| ReadError::refused(&path, "reading was stopped"))?;
        Ok(self.kept)
    }
}

/// Gives `each` the files' rows, and returns the notes on them. `options` must expect a model's inputs,
/// and name no file of labels, which fits only the whole of the data.
///
/// `each` returns `None` to stop, or else how many of a batch's last rows the next one of the same
/// file starts with. They must be unbroken, and at least one, so that a break after them shows.
pub(crate) fn read_in_batches(
    paths: &[PathBuf],
    options: &ReadOptions,
    each: &mut dyn FnMut(Batch) -> Option<usize>,
) -> Result<Vec<Message>, ReadError> {
    let paths::Found { sources, notes: remarks, .. } = paths::find(paths, options)?;
    let mut context = Context::new(options);
    let mut reports: Vec<FileReport> = Vec::new();
    for source in &sources {
        let mut report = FileReport::default();
        let mut give = |sheet: Sheet, goes_on: bool| {
            let data =
                merge::merge(vec![sheet], std::slice::from_ref(source), Vec::new(), options)?;
            // Skipped lines add up in the reader, but a batch's notes are its own.
            let earlier = std::mem::replace(&mut report, data.files[0].clone()).notes;
            report.notes.retain(|note| !earlier.contains(note));
            report.notes.splice(..0, earlier);
            Ok(each(Batch { data, goes_on }))
        };
        let last = context
            .read(source, Some(&mut Drain { take: &mut |sheet| give(sheet, true), kept: 0 }))?;
        if give(last, false)?.is_none() {
            break;
        }
        reports.push(report);
    }
    Ok(Dataset { files: reports, remarks, ..Dataset::default() }.notes())
}
