//! Why data were refused.

use super::{FileReport, Message, Refusal, message};

/// Why data were refused. The message names the place, the cause and the fix.
#[derive(Debug)]
#[non_exhaustive]
pub enum ReadError {
    /// No path was given.
    NoFiles,
    /// A file or folder could not be read.
    Io {
        /// The file or folder.
        path: String,
        /// What the system said.
        cause: std::io::Error,
    },
    /// A file as a whole is empty, ambiguous, too large, or does not fit the options.
    Refused {
        /// The file or folder.
        path: String,
        /// The cause and the fix.
        problem: Refusal,
    },
    /// A model was given in place of data.
    ModelAsData {
        /// The file.
        path: String,
    },
    /// Some lines are damaged; the report tells how the rest was read.
    Damaged(Box<FileReport>),
}

impl std::fmt::Display for ReadError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.message().fmt(f)
    }
}

impl std::error::Error for ReadError {}

impl ReadError {
    /// The place, the cause and the remedy.
    pub fn message(&self) -> Message {
        match self {
            Self::NoFiles => "no data files were given".into(),
            Self::Io { path, cause } => message!["cannot read {path}: {cause}"],
            Self::Refused { path, problem } => message!["{path}: ", (problem.message())],
            Self::ModelAsData { path } => {
                message!["{path}: this is a model, where data are wanted"]
            }
            Self::Damaged(report) => report.damage(),
        }
    }

    /// How the file was read, if it was refused only for damaged lines.
    pub fn report(&self) -> Option<&FileReport> {
        match self {
            Self::Damaged(report) => Some(report),
            _ => None,
        }
    }

    pub(crate) fn refused(path: &str, problem: impl Into<Refusal>) -> Self {
        Self::Refused { path: path.to_owned(), problem: problem.into() }
    }

    pub(crate) fn io(path: impl ToString, cause: std::io::Error) -> Self {
        Self::Io { path: path.to_string(), cause }
    }
}
