//! The reference, on libm or micromath.

use crate::format::GROUP;

#[cfg(not(feature = "micromath"))]
pub(crate) use libm::{expf, tanhf};

#[cfg(feature = "micromath")]
pub(crate) fn expf(x: f32) -> f32 {
    // micromath does not handle results below the normal range.
    if x < -80.0 { 0.0 } else { micromath::F32(x).exp().0 }
}

#[cfg(feature = "micromath")]
pub(crate) fn tanhf(x: f32) -> f32 {
    let falling = expf(-2.0 * x.abs());
    ((1.0 - falling) / (1.0 + falling)).copysign(x)
}

/// Σ(u − z)² if `DISTANCE`, else Σu·z, for each vector of a group that has one entry a lane.
#[inline(always)]
pub(crate) fn group_sums<const DISTANCE: bool>(
    lanes: &[f32],
    group: &[[f32; GROUP]],
) -> [f32; GROUP] {
    let mut sums = [0.0; GROUP];
    for (&u, coordinates) in lanes.iter().zip(group) {
        for (sum, &z) in sums.iter_mut().zip(coordinates) {
            *sum += if DISTANCE { (u - z) * (u - z) } else { u * z };
        }
    }
    sums
}

/// Replaces each x by exp(−γx).
#[inline(always)]
pub(crate) fn gaussians(groups: &mut [[f32; GROUP]], gamma: f32) {
    groups.as_flattened_mut().iter_mut().for_each(|value| *value = expf(-gamma * *value));
}

/// Σ value · coefficient over the shorter of the two.
#[inline(always)]
pub(crate) fn weighted_sum(values: &[[f32; GROUP]], coefficients: &[[f32; GROUP]]) -> f32 {
    values
        .iter()
        .zip(coefficients)
        .fold(0.0, |sum, (&[a, b, c, d], &[w, x, y, z])| sum + a * w + b * x + c * y + d * z)
}
