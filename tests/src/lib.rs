//! Made-up data and models of every kind, for the end-to-end tests and the cost calibration.

pub mod c;
pub mod cycles;
pub mod data;
pub mod golden;
pub mod hostile;
pub mod zoo;

// Only the tests use these; the manifest says why they are not dev-dependencies.
use {embedded_hal_mock as _, proptest as _};

use std::path::PathBuf;

/// The repository's root.
pub fn root() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("..")
}
