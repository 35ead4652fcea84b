//! From recordings to rows of features: which to compute, and cutting the windows.
//!
//! The features themselves are computed by the device's own code, in `svm_infer::stream`.

mod choose;
mod extract;
pub(crate) mod learn;
mod pool;
mod synthetic;
mod takes;
mod templates;
mod windows;

pub use choose::{Family, WindowOptions};
pub(crate) use pool::{Menu, Pool};
pub(crate) use synthetic::outliers;
pub use windows::{LeftOut, Windows};
