//! Checks that the column taken for a table's classes can be them.

use super::per_file::MOST_NUMBERED_CLASSES;
use crate::diagnostics::{Advice, DataError, Result};
use crate::io::read::{Dataset, LabelSource, Role};

impl Dataset {
    /// Refuses what was read as a table, if its rows are the samples of recordings.
    ///
    /// # Errors
    ///
    /// With whether windows or takes suit them.
    pub fn check_is_table(&self) -> Result<()> {
        self.samples.refuse_recordings(self.files.first().map_or("", |file| &file.path))
    }

    /// For a table to be classified, whose last column was taken for the label for want of a named one.
    ///
    /// # Errors
    ///
    /// If that column is plainly a measurement: the files look like logs of samples, or another
    /// column is named `class` or `target`.
    pub fn check_labels(&self) -> Result<Option<Advice>> {
        let (Some(LabelSource::LastColumn(last)), Some(labels), Some(file)) =
            (&self.label_source, &self.labels, self.files.first())
        else {
            return Ok(None);
        };
        let numbers: Vec<f64> = labels.names.iter().map_while(|name| name.parse().ok()).collect();
        let are_many = numbers.len() > MOST_NUMBERED_CLASSES;
        let mut columns = self.files.iter().flat_map(|file| &file.columns);
        let are_logs = self.files.len() > 1 || columns.any(|column| column.role == Role::Time);
        let are_status_words = labels.names.iter().all(|name| name.starts_with("0x"));
        if are_logs && (are_many && numbers.len() == labels.names.len() || are_status_words) {
            return Err(DataError::LooksLikeRecordings {
                file: file.path.clone(),
                column: last.clone(),
            }
            .into());
        }

        let is_telling =
            |name: &str| ["class", "target"].iter().any(|word| word.eq_ignore_ascii_case(name));
        let Some(other) =
            file.columns.iter().find(|column| is_telling(&column.name) && !is_telling(last))
        else {
            return Ok(None);
        };
        let (last, other) = (last.clone(), other.name.clone());
        if are_many || numbers.iter().any(|number| number.fract() != 0.0) {
            return Err(
                DataError::LastColumnIsMeasured { file: file.path.clone(), last, other }.into()
            );
        }
        Ok(Some(Advice::LabelsMayBeElsewhere { last, other }))
    }

    /// Takes data of [`RowKind::Unknown`](crate::io::read::RowKind::Unknown) for a table: its files and blank
    /// lines are then not recordings, and its files' names are not labels.
    pub fn assume_table(&mut self) {
        let mut columns = self.files.iter().flat_map(|file| &file.columns);
        if !columns.any(|column| column.role == Role::Recording) {
            self.recordings = None;
        }
        if matches!(self.label_source, Some(LabelSource::FileName | LabelSource::Folder)) {
            (self.labels, self.label_source, self.label_column) = (None, None, None);
        }
    }
}
