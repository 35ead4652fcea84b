//! The inner loops of the f32 path. Unlike the integer ones, back ends may round differently.

#[allow(dead_code, reason = "each back end replaces some routines")]
pub(super) mod plain;
#[cfg(float = "plain")]
use plain as chosen;

#[cfg(any(float = "soft", test))]
#[allow(dead_code, unused_imports, reason = "on the host it is only tested")]
mod soft;
#[cfg(float = "soft")]
use soft as chosen;

#[cfg(float = "fpu")]
#[allow(dead_code, reason = "micromath replaces its exponential")]
mod fpu;
#[cfg(float = "fpu")]
use fpu as chosen;

#[cfg(float = "helium")]
#[allow(dead_code, reason = "micromath replaces its exponential")]
mod helium;
#[cfg(float = "helium")]
use helium as chosen;

// Asking for micromath means its exponential on every core.
#[cfg(not(feature = "micromath"))]
pub(crate) use chosen::gaussians;
pub(crate) use chosen::{group_sums, weighted_sum};
#[cfg(feature = "micromath")]
pub(crate) use plain::gaussians;
pub(crate) use plain::tanhf;
