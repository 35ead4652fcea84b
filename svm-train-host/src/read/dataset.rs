//! What reading gives.

use std::{fmt, ops::Range};

use super::FileReport;

/// The rows of all files, in order.
#[derive(Clone, Debug, Default)]
pub struct Dataset {
    /// Names of the numeric inputs; `x1`, `x2`... where the file names none.
    pub channels: Vec<String>,
    /// The inputs, row by row. All are finite.
    pub values: Vec<f32>,
    /// Each row's class or target. Unless labels were required, a name may be empty.
    pub labels: Option<Categories>,
    /// Where the labels came from (in the first file, if the files differ).
    pub label_source: Option<LabelSource>,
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
    /// How each file was read.
    pub files: Vec<FileReport>,
    /// Each row's line in its file.
    pub(super) lines: Vec<u32>,
    /// Notes that belong to no single file.
    pub(super) remarks: Vec<String>,
}

impl Dataset {
    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.lines.len()
    }

    /// Where a row came from, as in `file.csv, line 12`.
    pub fn place(&self, row: usize) -> String {
        let mut end = 0;
        for file in &self.files {
            end += file.rows;
            if row < end {
                let json = file.format == super::Format::EdgeImpulseJson;
                let unit = if json { "sample" } else { "line" };
                return format!("{}, {unit} {}", file.path, self.lines[row]);
            }
        }
        format!("row {}", row + 1)
    }

    /// One line for each thing skipped, merged or ignored. Files with the same note share a line.
    pub fn notes(&self) -> Vec<String> {
        let mut seen = std::collections::HashMap::new();
        let mut notes: Vec<(String, &str, usize)> = Vec::new();
        for file in &self.files {
            for remark in file.remarks() {
                let at = *seen.entry(remark.clone()).or_insert(notes.len());
                match notes.get_mut(at) {
                    Some((_, _, others)) => *others += 1,
                    None => notes.push((remark, &file.path, 0)),
                }
            }
        }
        let notes = notes.into_iter().map(|(remark, path, others)| match others {
            0 => format!("{path}: {remark}"),
            _ => format!("{path} and {others} more: {remark}"),
        });
        notes.chain(self.remarks.iter().cloned()).collect()
    }

    /// The notes that belong to no single file, and so are in no [`FileReport`].
    pub fn general_notes(&self) -> &[String] {
        &self.remarks
    }
}

/// A column of repeated names.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Categories {
    /// The distinct names, in order of first appearance.
    pub names: Vec<String>,
    /// Each row's index into `names`.
    pub codes: Vec<u32>,
}

/// Where labels came from. `Display` completes the sentence "Labels come from ...".
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LabelSource {
    /// The column of this name.
    Column(String),
    /// The last column, for want of one named as the label.
    LastColumn(String),
    /// The files' names.
    FileName,
    /// The files' folders.
    Folder,
    /// The first field of LIBSVM lines.
    FirstField,
}

impl LabelSource {
    pub(super) const FILE: &str = "@file";
    pub(super) const FOLDER: &str = "@folder";

    /// The value for [`Expected::label_column`](super::Expected::label_column) that makes later
    /// files take their labels from the same place.
    pub fn as_option(&self) -> Option<&str> {
        match self {
            Self::Column(name) | Self::LastColumn(name) => Some(name),
            Self::FileName => Some(Self::FILE),
            Self::Folder => Some(Self::FOLDER),
            Self::FirstField => None,
        }
    }
}

impl fmt::Display for LabelSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Column(name) => write!(f, "the column `{name}`"),
            Self::LastColumn(name) => write!(f, "the last column, `{name}`"),
            Self::FileName => f.write_str("the file names"),
            Self::Folder => f.write_str("the folder names"),
            Self::FirstField => f.write_str("the first field of each line"),
        }
    }
}
