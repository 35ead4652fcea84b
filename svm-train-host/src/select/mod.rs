//! Chooses the settings that the user left open, by cross-validation.

mod candidates;
mod folds;
mod search;

pub use candidates::Candidate;
pub(crate) use candidates::paths;
pub(crate) use folds::Folds;
pub use folds::FoldMethod;
pub(crate) use search::{HeldOut, Search, loss_weights, outliers};
pub use search::Trial;
