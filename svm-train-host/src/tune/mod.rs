//! Choices made on held-out rows: folds, the search for settings, and calibration.

mod autocorrelation;
mod calibration;
mod candidates;
mod cross_validation;
mod folds;
mod guessing;
mod holds;
mod loss;
mod search;
pub(crate) mod ties;
mod trial;

pub use calibration::OddSubject;
pub(crate) use calibration::{Calibration, anomaly_threshold};
pub use candidates::Candidate;
pub(crate) use candidates::{Path, SearchSpace, paths, paths_at};
pub(crate) use folds::Folds;
pub use folds::{FoldChoice, FoldMethod};
pub(crate) use guessing::beats_guessing;
pub(crate) use holds::choose_holds;
pub use loss::Metric;
pub(crate) use loss::{Huber, Margin, brier_losses, loss_weights};
pub(crate) use search::{SearchSettings, search};
pub(crate) use trial::HeldOut;
pub use trial::Trial;
