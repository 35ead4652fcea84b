//! What can go wrong on the host.

use super::{BudgetError, DataError, Disagreement, Message, SettingError, ToolError, message};
use std::path::PathBuf;

/// A result with this crate's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// Why something failed. `Display` refers to settings by this library's names; a front end with
/// names of its own words the [`message`](Self::message).
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// A data file could not be read.
    #[cfg(feature = "io")]
    Read(super::ReadError),
    /// A setting is out of range or contradicts another.
    Setting(SettingError),
    /// The data do not suit the task.
    Data(DataError),
    /// A hard margin was asked for and there is none between these classes.
    NotSeparable(String),
    /// The solver did not reach the tolerance.
    NotConverged {
        /// Which classes.
        problem: String,
        /// How far it got.
        violation: f64,
        /// Steps taken.
        iterations: u64,
    },
    /// Even the widest fixed-point form disagrees with the float solution.
    NoFixedPoint(Disagreement),
    /// No model fits the budget.
    Budget(BudgetError),
    /// The runtime refused a model or an input.
    Runtime(svm_infer::Error),
    /// A model file is not usable.
    Model {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: svm_infer::Error,
    },
    /// A file could not be read or written.
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// Firmware could not be built or run.
    Emulation(ToolError),
    /// The progress callback asked to stop.
    Cancelled,
}

impl Error {
    /// The cause and, where there is one, the remedy.
    pub fn message(&self) -> Message {
        match self {
            #[cfg(feature = "io")]
            Self::Read(error) => error.message(),
            Self::Setting(error) => error.message(),
            Self::Data(error) => error.message(),
            Self::Budget(error) => error.message(),
            Self::Emulation(error) => error.message(),
            Self::NotSeparable(problem) => message![
                "{problem} cannot be separated with this kernel, so there is no hard margin: give a finite ",
                Cost
            ],
            Self::NotConverged { problem, violation, iterations } => message![
                "the solver did not converge on {problem} (KKT violation {violation:.3e} after {iterations} steps): use ",
                Scaling,
                " standard, a lower ",
                Cost,
                " or a higher ",
                Tolerance
            ],
            Self::NoFixedPoint(how) => message![
                "no fixed-point form agrees with the float solution ({how}): train with ",
                Precision,
                " float"
            ],
            Self::Runtime(error) => error.to_string().into(),
            Self::Model { path, cause } => format!("{}: {cause}", path.display()).into(),
            Self::Io { path, cause } => format!("{}: {cause}", path.display()).into(),
            Self::Cancelled => "cancelled".into(),
        }
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.message().fmt(f)
    }
}

impl std::error::Error for Error {}

#[cfg(feature = "io")]
impl From<super::ReadError> for Error {
    fn from(error: super::ReadError) -> Self {
        Self::Read(error)
    }
}

impl From<SettingError> for Error {
    fn from(error: SettingError) -> Self {
        Self::Setting(error)
    }
}

impl From<DataError> for Error {
    fn from(error: DataError) -> Self {
        Self::Data(error)
    }
}

impl From<BudgetError> for Error {
    fn from(error: BudgetError) -> Self {
        Self::Budget(error)
    }
}

impl From<ToolError> for Error {
    fn from(error: ToolError) -> Self {
        Self::Emulation(error)
    }
}

impl From<svm_infer::Error> for Error {
    fn from(error: svm_infer::Error) -> Self {
        Self::Runtime(error)
    }
}

/// Names the file in an I/O error.
#[cfg(feature = "io")]
pub(crate) fn at(path: impl Into<PathBuf>) -> impl FnOnce(std::io::Error) -> Error {
    move |cause| Error::Io { path: path.into(), cause }
}
