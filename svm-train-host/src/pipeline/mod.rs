//! [`Trainer`], which runs the stages in order and is the only caller of them:
//!
//! ```text
//! prepare → search → fit → calibrate → quantise or distil → guard → encode
//!         ↘ compare recipes → select features → train a head ↗
//! ```

mod advice;
mod budget;
mod convert;
mod exact;
mod findings;
mod learned;
mod options;
mod prepare;
mod provenance;
mod trained;
mod trainer;
mod window_search;

pub use options::{ClassWeights, Options, Precision, Task};
#[cfg(feature = "report")]
pub(crate) use prepare::prepare;
pub use trained::{Conversion, Distillation, Learning, Trained, Validation};
pub use trainer::Trainer;
pub use window_search::{WindowSearch, WindowTrial};
