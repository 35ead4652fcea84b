//! The library's errors as Python's exceptions, in Python's words.

use microsvm_command::wording;
use pyo3::PyErr;
use pyo3::exceptions::PyOSError;
use svm_train_host::Error;

mod raised {
    pyo3::import_exception!(microsvm.errors, BudgetError);
    pyo3::import_exception!(microsvm.errors, DataError);
    pyo3::import_exception!(microsvm.errors, ModelError);
    pyo3::import_exception!(microsvm.errors, OutputError);
    pyo3::import_exception!(microsvm.errors, SettingError);
    pyo3::import_exception!(microsvm.errors, ToolError);
    pyo3::import_exception!(microsvm.errors, TrainingError);
}
pub use raised::{DataError, OutputError, SettingError, ToolError};

pub type Result<T> = std::result::Result<T, Failure>;

/// An exception, which `?` makes of any error here.
pub struct Failure(PyErr);

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        failure.0
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let words = crate::flags::as_keywords(&wording::library_error(&error));
        Self(match error {
            Error::Setting(_) => SettingError::new_err(words),
            Error::Data(svm_train_host::DataError::Unimportable { .. }) => {
                raised::ModelError::new_err(words)
            }
            Error::Data(_) | Error::Read(_) | Error::Runtime(_) => DataError::new_err(words),
            Error::Budget(_) => raised::BudgetError::new_err(words),
            Error::Model { .. } => raised::ModelError::new_err(words),
            Error::Emulation(_) => ToolError::new_err(words),
            // Given its number, OSError becomes FileNotFoundError and the like.
            Error::Io { cause, .. } => match cause.raw_os_error().filter(|_| cfg!(unix)) {
                Some(number) => PyOSError::new_err((number, words)),
                None => std::io::Error::new(cause.kind(), words).into(),
            },
            _ => raised::TrainingError::new_err(words),
        })
    }
}

impl From<wording::Misuse> for Failure {
    fn from(misuse: wording::Misuse) -> Self {
        Self(SettingError::new_err(crate::flags::as_keywords(&misuse.0)))
    }
}

/// What the command's own code gives, when it checks or writes files.
impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        let words = crate::flags::as_keywords(&wording::error(&error));
        match error.downcast::<Error>() {
            Ok(error) => error.into(),
            Err(other) if wording::is_misuse(&other) => Self(SettingError::new_err(words)),
            Err(_) => Self(OutputError::new_err(words)),
        }
    }
}
