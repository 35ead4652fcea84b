//! What the host and the runner exchange, as files of 32-bit words.
//!
//! The job file is a [`Job`], then each batch as its number of rows and their values. The results
//! file is, for each prediction, a [`Record`], its scores, its probabilities and a stream's
//! features; then a [`Summary`].

use bytemuck::{Pod, Zeroable};

/// Rows are `f32` features.
pub const FEATURES: u32 = 0;
/// Rows are samples, pushed as `i16`; each batch is an unbroken recording.
pub const NARROW_SAMPLES: u32 = 1;
/// Rows are samples, pushed as `i32`.
pub const WIDE_SAMPLES: u32 = 2;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Summary {
    pub load_instructions: u32,
    /// With the `Model` or `Stream` and a `Prediction` on it.
    pub stack_bytes: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Job {
    pub model_address: u32,
    pub model_bytes: u32,
    pub float: u32,
    pub kind: u32,
    pub batches: u32,
    /// 1 if the model's own trigger starts each window; else a batch's first sample does.
    pub triggered: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Record {
    pub instructions: u32,
    pub feature_instructions: u32,
    pub class: u32,
    pub flags: u32,
}

pub fn flags(clipped: bool, unfamiliar: bool) -> u32 {
    u32::from(clipped) | u32::from(unfamiliar) << 1
}
