//! What the library tells its caller: errors, reports on files, and progress.

mod error;
mod file_report;
pub(crate) mod numbers;
mod progress;
mod read_error;

pub(crate) use error::at;
pub use error::{Error, Result};
pub(crate) use file_report::list;
pub use file_report::{ColumnReport, FileReport, Format, Role, Skip};
pub(crate) use progress::Monitor;
pub use progress::{Callback, Stage};
pub use read_error::ReadError;
