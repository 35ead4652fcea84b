//! What reading gives.

use crate::data::Samples;
use crate::diagnostics::{Message, message};
use std::fmt;
use std::ops::{Deref, DerefMut};

use super::{FileReport, Format};

/// The rows of all files, in order, and how they were read.
#[derive(Clone, Debug, Default)]
pub struct Dataset {
    /// The values, labels and recordings. A `Dataset` dereferences to them.
    pub samples: Samples,
    /// Where the labels came from (in the first file, if the files differ).
    pub label_source: Option<LabelSource>,
    /// How each file was read.
    pub files: Vec<FileReport>,
    /// The files that an export keeps for testing. They are not read, unless a model is expected.
    pub test_files: Vec<std::path::PathBuf>,
    /// Notes that belong to no single file.
    pub(super) remarks: Vec<Message>,
}

impl Deref for Dataset {
    type Target = Samples;
    fn deref(&self) -> &Samples {
        &self.samples
    }
}

impl DerefMut for Dataset {
    fn deref_mut(&mut self) -> &mut Samples {
        &mut self.samples
    }
}

impl From<Dataset> for Samples {
    fn from(data: Dataset) -> Self {
        data.samples
    }
}

impl Dataset {
    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.source.lines.len()
    }

    /// Where a row came from, as in `file.csv, line 12`.
    pub fn place(&self, row: usize) -> String {
        let mut end = 0;
        for file in &self.files {
            end += file.rows;
            if let Some(line) = self.source.lines.get(row).filter(|_| row < end) {
                let has_lines = !matches!(
                    file.format,
                    Format::EdgeImpulseJson | Format::EdgeImpulseCbor | Format::Wav
                );
                let unit = if has_lines { "line" } else { "sample" };
                return format!("{}, {unit} {line}", file.path);
            }
        }
        format!("row {}", row + 1)
    }

    /// Refuses what was read as a table, if its rows are the samples of recordings.
    ///
    /// # Errors
    ///
    /// With whether windows or takes suit them.
    pub fn check_is_table(&self) -> crate::diagnostics::Result<()> {
        self.samples.refuse_recordings(self.files.first().map_or("", |file| &file.path))
    }

    /// One line for each thing skipped, merged or ignored. Files with the same note share a line.
    pub fn notes(&self) -> Vec<Message> {
        let mut seen = std::collections::HashMap::new();
        let mut notes: Vec<(Message, &str, usize)> = Vec::new();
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
            0 => message!["{path}: ", (remark)],
            _ => message!["{path} and {others} more: ", (remark)],
        });
        notes.chain(self.remarks.iter().cloned()).collect()
    }

    /// The notes that belong to no single file, and so are in no [`FileReport`].
    pub fn general_notes(&self) -> &[Message] {
        &self.remarks
    }
}

/// Where labels came from. `Display` completes the sentence "Labels come from ...".
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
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
    /// A pattern for the files' paths, after an `@`.
    Pattern(String),
    /// A file of labels.
    File(String),
    /// The `info.labels` of an Edge Impulse export.
    Manifest,
}

impl LabelSource {
    pub(super) const FILE: &str = "@file";
    pub(super) const FOLDER: &str = "@folder";

    /// The pattern in what [`as_option`](Self::as_option) gave, if there is one.
    pub(super) fn pattern_in(option: &str) -> Option<&str> {
        option.strip_prefix('@').filter(|pattern| pattern.contains("{label}"))
    }

    /// The value for [`Expected::label_column`](super::Expected::label_column) that makes later
    /// files take their labels from the same place.
    pub fn as_option(&self) -> Option<&str> {
        match self {
            Self::Column(name) | Self::LastColumn(name) | Self::Pattern(name) => Some(name),
            Self::FileName | Self::Manifest => Some(Self::FILE),
            Self::Folder => Some(Self::FOLDER),
            Self::FirstField | Self::File(_) => None,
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
            Self::Pattern(text) => write!(f, "the paths, as `{}`", text.trim_start_matches('@')),
            Self::File(path) => write!(f, "the file {path}"),
            Self::Manifest => f.write_str("info.labels"),
        }
    }
}
