//! Chooses the settings that the user left open, by cross-validation.

mod candidates;
mod folds;
mod loss;
mod search;

pub use candidates::Candidate;
pub(crate) use candidates::paths;
pub use folds::FoldMethod;
pub(crate) use folds::Folds;
pub(crate) use loss::{loss_weights, outliers};
pub use search::Trial;
pub(crate) use search::{HeldOut, search};
