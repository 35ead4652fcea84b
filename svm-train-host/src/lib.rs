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
//! Files are read by [`read::read`]; [`Layout`] turns recordings into [`Examples`];
//! [`SavedModel::evaluate`] scores a model; [`emulate`] runs it in QEMU.

mod atomic;
mod calibrate;
mod cholesky;
mod cost;
mod device;
pub mod emulate;
mod encode;
mod error;
mod evaluate;
mod examples;
pub mod export;
mod firmware;
mod fit;
mod gram;
mod guard;
pub mod import;
mod job;
mod kernel;
mod machine;
mod options;
mod predict;
mod prepare;
mod progress;
mod quantize;
pub mod read;
pub mod record;
pub mod report;
mod rows;
mod saved;
mod scale;
mod select;
mod shrink;
mod simd;
mod solve;
mod statistics;
mod train;
mod window;

pub use atomic::write_atomically;
pub use calibrate::OddSubject;
pub use device::{DeviceModel, Predictions};
pub use error::{Error, Result};
pub use evaluate::{AnomalyResults, ClassResults, Evaluation, Scorecard, Share, ValueResults};
pub use examples::Examples;
pub use fit::Fit;
pub use kernel::Kernel;
pub use machine::{Machine, Output};
pub use options::{ClassWeights, Metric, Options, Precision, Task};
pub use progress::{Callback, Stage};
pub use quantize::Agreement;
pub use rows::Rows;
pub use saved::{Notes, SavedModel};
pub use scale::{Scaler, Scaling};
pub use select::{Candidate, FoldChoice, FoldMethod, Trial};
pub use shrink::{Budget, Contender, Lapse, Shrinking};
pub use solve::{Formulation, Report, Solution, StopReason};
pub use svm_infer::format::{Decision, KernelKind};
pub use train::{Conversion, Trained, Trainer, Validation};
pub use window::{Family, Layout, LeftOut, WindowOptions, Windows};
