//! The decision function in f32.
//!
//! Vectors are interleaved four at a time, so each input is loaded once for four sums. Distances
//! are taken as differences, since |x|² − 2x·z + |z|² would cancel.

use crate::engine::pass::{Outcome, Pass};
use crate::format::load::Parts;
use crate::format::{GROUP, Shape, Width, tag};
use crate::input;
use crate::isa::{boxes, real};
use crate::memory::{cast, cast_mut, split, split_mut};

/// Scaled inputs saturate here, which keeps every sum of their squares finite.
const INPUT_LIMIT: f32 = 1e16;

pub(crate) fn check(parts: &Parts<'_>) -> bool {
    let shape = parts.shape;
    shape.vector_width == Width::Word
        && shape.coefficient_width == Width::Word
        && (!shape.saturates || shape.energy_limit <= INPUT_LIMIT.to_bits())
        && !(shape.short_scaler || shape.folded)
        && shape.projected == 0
}

/// Scales the inputs, and starts each sum at its bias.
pub(crate) fn scale(parts: &Parts<'_>, pass: &mut Pass<'_, '_>) {
    let shape = parts.shape;
    let most = if shape.saturates { f32::from_bits(shape.energy_limit) } else { INPUT_LIMIT };
    let lanes = cast_mut::<i32, u32>(pass.lanes);
    lanes.iter_mut().zip(pass.floats.unwrap_or_default()).for_each(|(lane, &bits)| *lane = bits);
    for (lane, [centre, factor]) in lanes.iter_mut().zip(parts.array::<[f32; 2]>(tag::SCALER)) {
        let mut scaled = (f32::from_bits(*lane) - centre) * factor;
        // Comparing bits is cheap without an FPU, and counts NaN as too large.
        if scaled.abs().to_bits() > most.to_bits() {
            if input::is_nan(*lane) {
                pass.verdict.outcome = Outcome::NotANumber;
            }
            pass.verdict.clipped = true;
            scaled = if scaled.is_nan() { 0.0 } else { most.copysign(scaled) };
        }
        *lane = scaled.to_bits();
    }
    let biases = parts.array::<u32>(tag::OUTPUTS);
    cast_mut(pass.sums).iter_mut().zip(biases).for_each(|(sum, &bias)| *sum = bias);
}

pub(crate) fn by_boxes(parts: &Parts<'_>, pass: &mut Pass<'_, '_>) {
    let (shape, to_box) = (parts.shape, f32::from_bits(parts.shape.input_limit));
    let lanes: &[f32] = cast(split(pass.lanes, shape.features as usize).0);
    let units = |lane: f32| (lane * to_box) as i32;
    pass.verdict.unfamiliar |=
        boxes::distance_within(shape.guard_limit, parts.guard, lanes, units).is_none();
}

/// Fills the block with the distances from, or the products with, the next vectors.
pub(crate) fn arguments<const DISTANCE: bool>(parts: &Parts<'_>, pass: &mut Pass<'_, '_>) {
    let lanes = cast(split(pass.lanes, parts.shape.lanes()).0);
    let mut vectors = split(parts.array::<u32>(tag::VECTORS), pass.vectors).1;
    pass.vectors += pass.count * lanes.len();
    for sums in cast_mut::<_, f32>(split_mut(pass.values, pass.count).0).as_chunks_mut().0 {
        let Some(group) = vectors.split_off(..GROUP * lanes.len()) else { break };
        *sums = real::group_sums::<DISTANCE>(lanes, cast::<_, f32>(group).as_chunks().0);
    }
}

/// γ and c.
fn constants(shape: &Shape) -> (f32, f32) {
    (f32::from_bits(shape.lead), f32::from_bits(shape.offset))
}

pub(crate) fn gaussians(parts: &Parts<'_>, pass: &mut Pass<'_, '_>) {
    real::gaussians(cast_mut::<_, f32>(pass.block()).as_chunks_mut().0, constants(parts.shape).0);
}

pub(crate) fn sigmoids(parts: &Parts<'_>, pass: &mut Pass<'_, '_>) {
    let (gamma, constant) = constants(parts.shape);
    for value in cast_mut::<_, f32>(pass.block()) {
        *value = real::tanhf(gamma * *value + constant);
    }
}

pub(crate) fn powers(parts: &Parts<'_>, pass: &mut Pass<'_, '_>) {
    let ((gamma, constant), degree) = (constants(parts.shape), parts.shape.degree);
    for value in cast_mut::<_, f32>(pass.block()) {
        let base = gamma * *value + constant;
        let power = (1..degree).fold(base, |power, _| power * base);
        // An infinite power would turn the sum into NaN.
        let is_huge = power.abs().to_bits() > 1e28f32.to_bits();
        *value = if is_huge { 1e28f32.copysign(power) } else { power };
    }
}

/// Adds this block's share to every sum.
pub(crate) fn dense(parts: &Parts<'_>, pass: &mut Pass<'_, '_>) {
    let mut rows = split(parts.array::<f32>(tag::COEFFICIENTS), pass.coefficients).1;
    pass.coefficients += pass.count;
    let (values, sums) = pass.terms(parts);
    for sum in split_mut(cast_mut::<_, f32>(sums), parts.outputs).0 {
        *sum += real::weighted_sum(cast::<_, f32>(values).as_chunks().0, rows.as_chunks().0);
        // After the first block, the last output's row is not followed by a whole one.
        rows = rows.get(parts.shape.terms()..).unwrap_or_default();
    }
}

/// The same, for coefficients that are listed by vector.
pub(crate) fn sparse(parts: &Parts<'_>, pass: &mut Pass<'_, '_>) {
    let all: &[[u32; 2]] = parts.array(tag::COEFFICIENTS).as_chunks().0;
    let entries = split(all, pass.coefficients).1;
    let (values, sums) = pass.terms(parts);
    let (values, sums) = (cast::<_, f32>(values), split_mut(cast_mut(sums), parts.outputs).0);
    let add = |sum: &mut f32, bits, value: f32| *sum += value * f32::from_bits(bits);
    let rest = crate::engine::sparse::accumulate(entries, values, sums, |own| own as usize, add);
    pass.coefficients = all.len() - rest.len();
}
