//! Made-up data and models of every kind, for the end-to-end tests and the cost calibration.

pub mod c;
pub mod cycles;
pub mod data;
pub mod golden;
pub mod hostile;
pub mod zoo;

use std::path::PathBuf;

/// The repository's root.
pub fn root() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("..")
}
