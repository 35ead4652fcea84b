//! What the host and the runner exchange, as files of 32-bit words.
//!
//! The job file is a [`Job`], then each batch as its number of rows and their values. The results
//! file is, for each prediction, a [`Record`], its scores, its probabilities and a stream's
//! features; then a [`Summary`].

use bytemuck::{Pod, Zeroable};

/// The runtime's limits. The runner links it only as the C library, so it cannot name them there.
pub const MAX_FEATURES: usize = 10_000;
pub const MAX_CLASSES: usize = 256;
pub const IMAGE_WORDS: usize = 96;

/// Rows are `f32` features.
pub const FEATURES: u32 = 0;
/// Rows are samples, pushed as `i16`; each batch is an unbroken recording.
pub const NARROW_SAMPLES: u32 = 1;
/// Rows are samples, pushed as `i32`.
pub const WIDE_SAMPLES: u32 = 2;
/// Rows are features, given as `i16`.
pub const SHORT_FEATURES: u32 = 3;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Summary {
    pub load_instructions: u32,
    /// The most that any call took.
    pub stack_bytes: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Job {
    pub model_address: u32,
    pub model_bytes: u32,
    pub kind: u32,
    pub batches: u32,
    /// 1 if the model's own trigger starts each window; else a batch's first sample does.
    pub triggered: u32,
    /// Values a row.
    pub width: u32,
    pub window: u32,
    pub hop: u32,
    pub rate_hz: f32,
    pub counts_per_unit: [f32; 32],
    /// 1 if the model has probabilities.
    pub calibrated: u32,
    /// The model as `microsvm_load_image` takes it.
    pub image: [u32; IMAGE_WORDS],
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
