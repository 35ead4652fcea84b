//! Why a model is wrong: doubtful labels, what more data would give, what the model relies on,
//! and how new data differ from its training data.

mod drift;
mod growth;
mod ranking;
mod suspects;

pub(crate) use drift::profile;
pub use drift::{Drift, Explanation, InputDrift, Level};
pub use growth::{Gain, Growth};
pub(crate) use ranking::{prediction_work, rank_within};
pub use suspects::Suspect;
pub(crate) use suspects::suspects;
