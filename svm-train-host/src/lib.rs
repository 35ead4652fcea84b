//! Trains support vector machines for microcontrollers: the library behind `microsvm`.
//!
//! ```
//! use svm_train_host::{Examples, Options, Trainer};
//!
//! let examples = Examples::new(&[10.0, 11.0, 14.0, 15.0], 1)?.with_labels(&["cold", "cold", "warm", "warm"])?;
//! let trained = Trainer::new(Options::default())?.train(&examples)?; // tunes C and γ
//!
//! let device = &trained.model.device; // `device.bytes()` goes into flash
//! let found = device.predict_values(&[9.0, 16.0], 1)?; // exactly what the device computes
//! assert_eq!(device.classes[found.classes[1]], "warm");
//! # Ok::<(), svm_train_host::Error>(())
//! ```
//!
//! The exact solution, with α, support vectors and slacks:
//!
//! ```
//! use svm_train_host::{Examples, KernelKind, Options, Scaling, Trainer};
//!
//! let examples = Examples::new(&[0.0, 1.0, 3.0], 1)?.with_labels(&["a", "a", "b"])?;
//! let options = Options { kernel: Some(KernelKind::Linear), cost: Some(f64::INFINITY), scaling: Scaling::None, ..Options::default() };
//! let solution = &Trainer::new(options)?.fit(&examples)?.solutions[0];
//! assert_eq!(solution.support_rows, [1, 2]);
//! assert!((solution.alphas()[0] - 0.5).abs() < 1e-3 && (solution.bias - 2.0).abs() < 1e-3);
//! # Ok::<(), svm_train_host::Error>(())
//! ```
//!
//! Regression within a budget, with progress and cancellation:
//!
//! ```
//! use std::ops::ControlFlow;
//! use svm_train_host::{Budget, Error, Examples, Options, Task, Trainer};
//!
//! let x: Vec<f32> = (0..200).map(|step| step as f32 / 20.0).collect();
//! let y: Vec<f64> = x.iter().map(|&x| f64::from(x).sin()).collect();
//! let examples = Examples::new(&x, 1)?.with_values(&y)?;
//! let budget = Budget { bytes: Some(256), ..Budget::default() };
//! let trainer = Trainer::new(Options { task: Task::Regress, budget, ..Options::default() })?;
//! assert!(trainer.train(&examples)?.model.device.bytes().len() <= 256);
//!
//! let stop = |_stage, _done| ControlFlow::Break(());
//! assert!(matches!(trainer.with_progress(&stop).train(&examples), Err(Error::Cancelled)));
//! # Ok::<(), Error>(())
//! ```
//!
//! Files are read by [`read::read`], and recordings can be built in memory as [`Samples`]. [`Layout`]
//! turns recordings into [`Examples`]; [`SavedModel::evaluate`] scores a model; [`emulate`] runs it in
//! QEMU.
//!
//! # Cargo features
//!
//! With none, the crate trains and evaluates in memory.
//!
//! | Feature | Adds |
//! |---|---|
//! | `io` | [`read`], [`import`], [`export`], and opening and saving models |
//! | `firmware` | [`emulate`], and the export of a C library |
//! | `record` | [`record`], from a serial port |
//! | `report` | [`report`], a web page of results |
//! | `cli` (default) | All of those, and the `microsvm` command |

mod compress;
mod data;
mod diagnostics;
mod features;
mod insight;
#[cfg(feature = "io")]
mod io;
mod model;
mod pipeline;
mod svm;
mod target;
mod tools;
mod tune;

pub use compress::{Agreement, Finalist, LostRecall};
pub use data::{Categories, Cluster, Examples, Interval, Layout, Origin, Rows, Samples};
pub use diagnostics::{
    Advice, BudgetError, Callback, ConfusedPair, DataError, Disagreement, Error, Message, Obstacle,
    Result, Setting, SettingError, Stage, ToolError, WeakClass,
};
pub use features::{Family, LeftOut, WindowOptions, Windows};
pub use insight::{Drift, Explanation, Gain, Growth, InputDrift, Level, Suspect};
#[cfg(feature = "io")]
pub use io::{import, read, write_atomically};
pub use model::{
    Adapted, AnomalyResults, ClassResults, Comparison, DeviceModel, Evaluation, Event, EventFinder,
    EventResults, Notes, Predictions, Predictor, Provenance, Ranking, SavedModel, Scorecard, Share,
    ValueResults, Verdict,
};
pub use pipeline::{
    ClassWeights, Conversion, Distillation, Learning, Options, Precision, Task, Trained, Trainer,
    Validation, WindowSearch, WindowTrial,
};
pub use svm::{
    Fit, Formulation, Kernel, Machine, Output, Ranks, Report, Scaler, Scaling, Solution, StopReason,
};
pub use svm_infer::Change;
pub use svm_infer::format::{Decision, Holds, KernelKind};
pub use target::{Architecture, Board, Budget, Core, Footprint, Root, Work};
#[cfg(feature = "firmware")]
pub use tools::emulate;
#[cfg(feature = "record")]
pub use tools::record;
#[cfg(feature = "report")]
pub use tools::report;
pub use tune::{Candidate, FoldChoice, FoldMethod, Metric, OddSubject, Trial};

/// A model in the forms that firmware, flashing tools and LIBSVM take.
#[cfg(feature = "io")]
pub mod export {
    pub use crate::io::export::{Chip, hex, is_model_hex, is_model_uf2, libsvm, rust, uf2};
    #[cfg(feature = "firmware")]
    pub use crate::tools::c_library::{
        ArduinoLibrary, CLibrary, FloatAbi, Platform, code_by_roots, is_runtime_file,
    };
}
