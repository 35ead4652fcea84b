//! Σ coefficient · value for each output, and the scores made from those sums.

use crate::engine::pass::Pass;
use crate::format::load::Parts;
use crate::format::{KernelKind, Width, tag};
use crate::isa::{self, Coefficient};
use crate::math;
use crate::memory::{cast, cast_mut, split};
use core::cell::Cell;

/// Whether the values suit coefficients of this width.
pub(crate) fn check<C: Coefficient>(parts: &Parts<'_>) -> bool {
    let shape = parts.shape;
    let (is_linear, vectors) = (shape.kernel == KernelKind::Linear, shape.vector_width);
    match size_of::<C>() {
        1 => shape.kernel == KernelKind::Rbf && vectors == Width::Byte,
        2 if is_linear => shape.input_limit <= 1 << Width::Half.value_bits(),
        2 => vectors != Width::Word,
        _ => (is_linear || vectors != Width::Byte) && words_fit(parts),
    }
}

/// Narrow coefficients cannot fill a 64-bit sum within the size limit; words can.
#[inline(always)]
fn words_fit(parts: &Parts<'_>) -> bool {
    let step = if parts.shape.sparse { 2 } else { 1 };
    let mut words = parts.array::<i32>(tag::COEFFICIENTS);
    let mut total = 0;
    while let Some(([.., coefficient], rest)) = words.split_at_checked(step) {
        total += u64::from(coefficient.unsigned_abs());
        words = rest;
    }
    total < 1 << (62 - Width::Word.value_bits())
}

/// Adds this block's share to every sum.
pub(crate) fn dense<C: Coefficient>(parts: &Parts<'_>, pass: &mut Pass<'_, '_>) {
    let mut rows = split(parts.array::<u32>(tag::COEFFICIENTS), pass.coefficients).1;
    let row = parts.shape.terms() / 4 * size_of::<C>();
    pass.coefficients += pass.count / 4 * size_of::<C>();
    let (values, sums) = pass.terms(parts);
    for sum in sums {
        *sum += isa::weighted_sum::<C>(values.as_chunks().0, cast(rows).as_chunks().0);
        // After the first block, the last output's row is not followed by a whole one.
        rows = rows.get(row..).unwrap_or_default();
    }
}

/// The same, for coefficients that are listed by vector.
pub(crate) fn sparse<C: Coefficient>(parts: &Parts<'_>, pass: &mut Pass<'_, '_>) {
    let all: &[[C; 2]] = parts.array::<C>(tag::COEFFICIENTS).as_chunks().0;
    let entries = split(all, pass.coefficients).1;
    let (values, sums) = pass.terms(parts);
    let add = |sum: &mut i64, coefficient: C, value| *sum += coefficient.times(value);
    let rest = crate::engine::sparse::accumulate(entries, values, sums, C::unsigned, add);
    pass.coefficients = all.len() - rest.len();
}

/// Replaces the sums by 32-bit scores, packed at the start: sum · 2^(doublings − shift) + bias.
/// Only a polynomial has doublings.
pub(crate) fn finish<const DOUBLES: bool>(parts: &Parts<'_>, pass: &mut Pass<'_, '_>) {
    let doublings = (pass.halvings * u32::from(parts.shape.degree)) as i32;
    let (biases, shifts) = split(parts.array::<i32>(tag::OUTPUTS), pass.sums.len());
    let words = Cell::from_mut(cast_mut::<i64, i32>(pass.sums)).as_slice_of_cells();
    let outputs = biases.iter().zip(cast::<i32, u8>(shifts));
    for (([low, high], score), (&bias, &shift)) in
        words.as_chunks().0.iter().zip(words).zip(outputs)
    {
        let sum = i64::from(high.get()) << 32 | i64::from(low.get() as u32);
        let shifted = if DOUBLES && doublings != 0 {
            math::shift_wide(sum, i32::from(shift) - doublings)
        } else {
            sum >> shift.min(63)
        };
        score.set(math::clamp_to_word(shifted + i64::from(bias)));
    }
}
