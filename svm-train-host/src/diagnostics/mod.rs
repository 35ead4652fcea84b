//! What the library tells its caller: errors, advice, reports on files, and progress.
//!
//! None of it names a flag. A sentence refers to a [`Setting`], which the front end names.

mod advice;
mod budget_error;
mod data_error;
mod error;
#[cfg(feature = "io")]
mod file_report;
mod message;
pub(crate) mod numbers;
mod progress;
#[cfg(feature = "io")]
mod read_error;
#[cfg(feature = "io")]
mod refusal;
mod setting;
mod setting_error;
mod tool_error;

pub use advice::{Advice, ConfusedPair, WeakClass};
pub use budget_error::{BudgetError, Disagreement, Obstacle};
pub use data_error::DataError;
#[cfg(feature = "io")]
pub(crate) use error::at;
pub use error::{Error, Result};
#[cfg(feature = "io")]
pub(crate) use file_report::list;
#[cfg(feature = "io")]
pub use file_report::{ColumnReport, FileReport, Format, Role, Skip};
pub use message::Message;
pub(crate) use message::{message, worded};
pub(crate) use progress::Monitor;
pub use progress::{Callback, Stage};
#[cfg(feature = "io")]
pub use read_error::ReadError;
#[cfg(feature = "io")]
pub use refusal::Refusal;
#[cfg(feature = "io")]
pub(crate) use refusal::typed;
pub use setting::Setting;
pub use setting_error::SettingError;
pub use tool_error::ToolError;
