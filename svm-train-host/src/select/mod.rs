//! Chooses the settings that the user left open, by cross-validation.

mod candidates;
mod folds;
mod search;

pub use candidates::Candidate;
pub(crate) use candidates::paths;
pub use folds::FoldMethod;
pub(crate) use folds::Folds;
pub use search::Trial;
pub(crate) use search::{HeldOut, loss_weights, outliers, search};
