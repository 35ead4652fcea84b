//! The saved model: its encoding, its predictions through the device's own code, and their scores.

mod adapt;
mod batch;
mod compare;
mod device;
mod encode;
mod engine;
mod evaluate;
mod events;
mod predictor;
mod record;
mod registers;
mod saved;

pub use adapt::Adapted;
pub use compare::{Comparison, Verdict};
pub use device::{DeviceModel, Predictions};
pub(crate) use encode::{IntegerVector, Section, matrix, narrowed};
pub use evaluate::{AnomalyResults, ClassResults, Evaluation, Scorecard, Share, ValueResults};
pub use events::{Event, EventFinder, EventResults};
pub use predictor::Predictor;
pub(crate) use record::Profile;
pub use record::{Provenance, Ranking};
pub use saved::{Notes, SavedModel};
