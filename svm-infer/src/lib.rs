//! Runs support vector machines on microcontrollers: no allocation, no panics, no FPU needed.
//!
//! `microsvm train` writes the model. This crate reads it in place from flash and evaluates
//! Σ αᵢyᵢK(xᵢ,x) + b on raw, unscaled inputs.
//!
//! ```
//! use svm_infer::{Error, Model};
//!
//! // In firmware, `bytes` is `svm_infer::include_model!("model.svm")`.
//! fn classify(bytes: &[u8], inputs: &[f32; 4]) -> Result<usize, Error> {
//!     let model = Model::from_bytes(bytes)?;
//!     let mut workspace = [0; 512]; // `microsvm inspect` gives the size
//!     Ok(model.predict(inputs, &mut workspace)?.class())
//! }
//! # assert_eq!(classify(b"not a model at all", &[0.0; 4]), Err(Error::NotAModel));
//! ```
//!
//! For a model trained on recordings, push samples into a [`Stream`]. To run an f32 model,
//! name an [`engine`]. [`Events`] turns its predictions into events, and a [`Learner`] adapts it to a wearer or machine.
#![expect(clippy::manual_div_ceil, reason = "`div_ceil` guards against overflow, in more code")]
#![cfg_attr(not(test), no_std)]

#[cfg(target_endian = "big")]
compile_error!("models are read in place and are little-endian");

pub mod adapt;
#[cfg(not(target_os = "none"))]
#[doc(hidden)]
pub mod batch;
mod embed;
pub mod engine;
mod error;
pub mod events;
mod features;
pub mod format;
#[doc(hidden)]
pub mod image;
mod input;
mod isa;
#[doc(hidden)]
pub mod link;
mod math;
mod memory;
mod model;
mod prediction;
pub mod self_test;
pub mod stream;
mod suitability;

pub use adapt::Learner;
#[doc(hidden)]
pub use embed::Aligned;
pub use error::Error;
pub use events::{Event, Events};
pub use format::curves::MISSING;
pub use input::Input;
#[cfg(compare_routines)]
#[doc(hidden)]
pub use isa::compare::compare_routines;
#[doc(hidden)]
pub use math::EXP2_TERMS;
pub use model::Model;
pub use prediction::{Change, Prediction, Probability};
pub use stream::{Sensor, Stream};
