//! The decision function in f32.
//!
//! Vectors are interleaved four at a time, so each input is loaded once for four sums. Distances
//! are taken as differences, since |x|² − 2x·z + |z|² would cancel.

use crate::engine::sealed::{Engine, Flags};
use crate::engine::workspace::Workspace;
use crate::engine::{ANY, Float, kernel_of};
use crate::format::load::Parts;
use crate::format::{GROUP, KernelKind, Shape, Width, tag};
use crate::isa::{boxes, real};
use crate::memory::{cast, cast_mut, split, split_mut};
use crate::{Error, Input, input};

/// Scaled inputs saturate here, which keeps every sum of their squares finite.
const INPUT_LIMIT: f32 = 1e16;

impl<const KERNEL: u8> Engine for Float<KERNEL> {
    type Score = f32;
    const IS_FLOAT: bool = true;
    const COUPLES: bool = KERNEL == ANY;
    const HAS_BANK: bool = KERNEL == ANY;

    fn check(parts: &Parts<'_>) -> Result<(), Error> {
        let shape = parts.shape;
        if !shape.float || shape.kernel != kernel_of::<KERNEL>(shape.kernel) {
            return Err(Error::WrongEngine);
        }
        let words = shape.vector_width == Width::Word && shape.coefficient_width == Width::Word;
        let limit_fits = !shape.saturates || shape.energy_limit <= INPUT_LIMIT.to_bits();
        if words && limit_fits && !shape.short_scaler && shape.projected == 0 {
            Ok(())
        } else {
            Err(Error::Malformed)
        }
    }

    fn evaluate<I: Input>(
        parts: &Parts<'_>,
        inputs: &[I],
        workspace: &mut Workspace<'_>,
    ) -> Result<Flags, Error> {
        let all_lanes = cast_mut::<i32, f32>(workspace.lanes);
        let (lanes, padding) = split_mut(all_lanes, inputs.len());
        let shape = parts.shape;
        let most = if shape.saturates { f32::from_bits(shape.energy_limit) } else { INPUT_LIMIT };
        let mut clipped = false;
        for ((input, [centre, factor]), lane) in
            inputs.iter().zip(parts.array::<[f32; 2]>(tag::SCALER)).zip(&mut *lanes)
        {
            let bits = input.float_bits();
            *lane = (f32::from_bits(bits) - centre) * factor;
            // Comparing bits is cheap without an FPU, and counts NaN as too large.
            if lane.abs().to_bits() > most.to_bits() {
                if input::is_nan(bits) {
                    return Err(Error::NotANumber);
                }
                clipped = true;
                *lane = if lane.is_nan() { 0.0 } else { most.copysign(*lane) };
            }
        }
        padding.fill(0.0);
        let to_box = f32::from_bits(parts.shape.input_limit);
        let limit = parts.shape.guard_limit;
        let unfamiliar = limit != 0
            && boxes::distance_within(limit, parts.guard, lanes, |lane| (lane * to_box) as i32)
                .is_none();
        let sums = split_mut(cast_mut(workspace.sums), parts.outputs).0;
        score(
            parts,
            kernel_of::<KERNEL>(parts.shape.kernel),
            all_lanes,
            cast_mut(workspace.values),
            sums,
        );
        Ok(Flags { clipped, unfamiliar })
    }
}

#[inline(always)]
fn score(
    parts: &Parts<'_>,
    kernel: KernelKind,
    lanes: &[f32],
    block: &mut [f32],
    sums: &mut [f32],
) {
    let shape = parts.shape;
    let mut coefficients = parts.array(tag::COEFFICIENTS);
    sums.iter_mut().zip(parts.array::<f32>(tag::OUTPUTS)).for_each(|(sum, &bias)| *sum = bias);
    if kernel == KernelKind::Linear {
        accumulate(shape, coefficients, split(lanes, shape.terms()).0, sums);
        return;
    }
    let lanes = split(lanes, shape.lanes()).0;
    let mut vectors = parts.array::<[f32; GROUP]>(tag::VECTORS);
    let mut left = shape.terms();
    while left != 0 {
        let count = left.min(block.len());
        let values = split_mut(block, count).0;
        let groups = values.as_chunks_mut().0;
        vectors = if kernel == KernelKind::Rbf {
            arguments::<true>(lanes, vectors, groups)
        } else {
            arguments::<false>(lanes, vectors, groups)
        };
        apply(shape, kernel, values);
        coefficients = accumulate(shape, coefficients, values, sums);
        left -= count;
    }
}

/// Fills each group of sums from the next vectors, and returns those that are left.
#[inline(never)]
fn arguments<'a, const DISTANCE: bool>(
    lanes: &[f32],
    mut vectors: &'a [[f32; GROUP]],
    groups: &mut [[f32; GROUP]],
) -> &'a [[f32; GROUP]] {
    for sums in groups {
        let Some(group) = vectors.split_off(..lanes.len()) else { break };
        *sums = real::group_sums::<DISTANCE>(lanes, group);
    }
    vectors
}

#[inline(always)]
fn apply(shape: &Shape, kernel: KernelKind, values: &mut [f32]) {
    let (gamma, constant) = (f32::from_bits(shape.lead), f32::from_bits(shape.offset));
    match kernel {
        KernelKind::Rbf => real::gaussians(values.as_chunks_mut().0, gamma),
        KernelKind::Sigmoid => {
            values.iter_mut().for_each(|value| *value = real::tanhf(gamma * *value + constant))
        }
        _ => values.iter_mut().for_each(|value| {
            let base = gamma * *value + constant;
            let power = (1..shape.degree).fold(base, |power, _| power * base);
            // An infinite power would turn the sum into NaN.
            *value = if power.abs().to_bits() > 1e28f32.to_bits() {
                1e28f32.copysign(power)
            } else {
                power
            };
        }),
    }
}

/// Adds the values' share to every sum, and returns the coefficients of the values that follow.
fn accumulate<'a>(
    shape: &Shape,
    coefficients: &'a [f32],
    values: &[f32],
    sums: &mut [f32],
) -> &'a [f32] {
    if !shape.sparse {
        let mut rows = coefficients;
        for sum in sums {
            debug_assert!(rows.len() >= values.len());
            *sum += real::weighted_sum(values.as_chunks().0, rows.as_chunks().0);
            // After the first block, the last output's row is not followed by a whole one.
            rows = rows.get(shape.terms()..).unwrap_or_default();
        }
        return split(coefficients, values.len()).1;
    }
    let add = |sum: &mut f32, bits, value: f32| *sum += value * f32::from_bits(bits);
    cast(crate::engine::sparse::accumulate::<u32, _, _>(
        cast(coefficients),
        values,
        sums,
        |place| place as usize,
        add,
    ))
}
