//! `microsvm._native`: turns Python's values into the library's, and back.

mod data;
mod errors;
mod flags;
mod model;
mod scikit;
mod train;
mod work;

use pyo3::prelude::*;
use std::ffi::OsString;
use std::path::PathBuf;

/// Runs the `microsvm` command, and returns its exit status.
#[pyfunction]
fn run_command(py: Python<'_>, words: Vec<OsString>) -> u8 {
    py.detach(|| microsvm_command::start(words))
}

/// Says where the wheel keeps its prebuilt runtimes.
#[pyfunction]
fn use_prebuilt(folder: PathBuf) {
    svm_train_host::emulate::use_prebuilt(folder);
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        data::Data, model::Model, run_command, scikit::convert, train::train, use_prebuilt,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
