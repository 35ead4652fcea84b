//! The decision function in integers.
//!
//! Inputs are scaled onto one grid. Then, a block of vectors at a time: dot products give the
//! kernel's 32-bit argument, the kernel gives values of 23 (or 28) fraction bits, and these are
//! multiplied by the coefficients into 64-bit sums. Each sum is shifted into a 32-bit score.
//!
//! Each stage comes with the check that keeps its arithmetic from overflowing.

pub(crate) mod arguments;
pub(crate) mod inputs;
pub(crate) mod kernel;
pub(crate) mod novelty;
pub(crate) mod sums;
