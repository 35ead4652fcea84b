//! What can go wrong on the host.

use std::path::PathBuf;

/// A result with this crate's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// Each message names the cause and, where there is one, the fix.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A data file could not be read.
    #[error(transparent)]
    Read(#[from] super::ReadError),
    /// A setting is out of range or contradicts another.
    #[error("{0}")]
    Setting(String),
    /// The data do not suit the task.
    #[error("{0}")]
    Data(String),
    /// A hard margin was asked for and there is none.
    #[error(
        "{0} cannot be separated with this kernel, so there is no hard margin: give a finite --cost"
    )]
    NotSeparable(String),
    /// The solver did not reach the tolerance.
    #[error(
        "the solver did not converge on {problem} (KKT violation {violation:.3e} after {iterations} steps): use --scale standard, a lower --cost or a higher --tolerance"
    )]
    NotConverged {
        /// Which classes.
        problem: String,
        /// How far it got.
        violation: f64,
        /// Steps taken.
        iterations: u64,
    },
    /// Even the widest fixed-point form disagrees with the float solution.
    #[error(
        "no fixed-point form agrees with the float solution ({0}): train with --precision float"
    )]
    NoFixedPoint(String),
    /// No model fits the budget.
    #[error("{0}")]
    Budget(String),
    /// The runtime refused a model or an input.
    #[error(transparent)]
    Runtime(#[from] svm_infer::Error),
    /// A model file is not usable.
    #[error("{}: {cause}{}", path.display(), import_hint(cause))]
    Model {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: svm_infer::Error,
    },
    /// A file could not be read or written.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// Firmware could not be built or run.
    #[error("{0}")]
    Emulation(String),
    /// The progress callback asked to stop.
    #[error("cancelled")]
    Cancelled,
}

fn import_hint(cause: &svm_infer::Error) -> &'static str {
    match cause {
        svm_infer::Error::NotAModel => "; `microsvm import` converts LIBSVM and ONNX models",
        _ => "",
    }
}

/// Names the file in an I/O error.
pub(crate) fn at(path: impl Into<PathBuf>) -> impl FnOnce(std::io::Error) -> Error {
    move |cause| Error::Io { path: path.into(), cause }
}
