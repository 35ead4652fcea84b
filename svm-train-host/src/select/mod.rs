//! Chooses the settings that the user left open, by cross-validation.

mod candidates;
mod copies;
mod folds;
mod guessing;
mod loss;
mod order;
mod search;

pub use candidates::Candidate;
pub(crate) use candidates::{paths, paths_at};
pub(crate) use copies::shared_rows;
pub(crate) use folds::Folds;
pub use folds::{FoldChoice, FoldMethod};
pub(crate) use guessing::beats_guessing;
pub(crate) use loss::{Huber, loss_weights, outliers};
pub use search::Trial;
pub(crate) use search::{HeldOut, search};
