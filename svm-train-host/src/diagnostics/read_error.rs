//! Why data were refused.

use super::FileReport;

/// Why data were refused. The message names the place, the cause and the fix.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// No path was given.
    #[error("no data files were given")]
    NoFiles,
    /// A file or folder could not be read.
    #[error("cannot read {path}: {cause}")]
    Io {
        /// The file or folder.
        path: String,
        /// What the system said.
        cause: std::io::Error,
    },
    /// A file as a whole is empty, ambiguous, too large, or does not fit the options.
    #[error("{path}: {problem}")]
    Refused {
        /// The file or folder.
        path: String,
        /// The cause and the fix.
        problem: String,
    },
    /// Some lines are damaged; the report tells how the rest was read.
    #[error("{}", .0.damage())]
    Damaged(Box<FileReport>),
}

impl ReadError {
    /// How the file was read, if it was refused only for damaged lines.
    pub fn report(&self) -> Option<&FileReport> {
        match self {
            Self::Damaged(report) => Some(report),
            _ => None,
        }
    }

    pub(crate) fn refused(path: &str, problem: impl Into<String>) -> Self {
        Self::Refused { path: path.to_owned(), problem: problem.into() }
    }

    pub(crate) fn io(path: impl ToString, cause: std::io::Error) -> Self {
        Self::Io { path: path.to_string(), cause }
    }
}
