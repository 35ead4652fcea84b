//! Σ coefficient · value for each output, and the scores made from those sums.

use crate::format::load::Parts;
use crate::format::{Width, tag};
use crate::isa::{self, Coefficient};
use crate::math;
use crate::memory::{cast, cast_mut, split};
use core::cell::Cell;

/// The coefficients of the values not yet summed.
pub(super) struct Coefficients<'a> {
    bytes: &'a [u8],
    width: Width,
    /// Length of an output's row; 0 in the sparse layout.
    row: usize,
}

impl<'a> Coefficients<'a> {
    #[inline(always)]
    pub fn new(parts: &Parts<'a>, width: Width) -> Self {
        let shape = parts.shape;
        let row = if shape.sparse { 0 } else { shape.terms() };
        Self { bytes: parts.array(tag::COEFFICIENTS), width, row }
    }

    /// Adds the next values' share to every sum.
    #[inline(always)]
    pub fn accumulate(&mut self, values: &[i32], sums: &mut [i64]) {
        self.bytes = match self.width {
            Width::Byte => accumulate::<i8>(cast(self.bytes), self.row, values, sums),
            Width::Half => accumulate::<i16>(cast(self.bytes), self.row, values, sums),
            Width::Word => accumulate::<i32>(cast(self.bytes), self.row, values, sums),
        };
    }
}

/// Returns the bytes from which the next block goes on.
#[inline(never)]
fn accumulate<'a, C: Coefficient>(
    coefficients: &'a [C],
    row: usize,
    values: &[i32],
    sums: &mut [i64],
) -> &'a [u8] {
    if row != 0 {
        let mut rows = coefficients;
        for sum in sums {
            debug_assert!(rows.len() >= values.len());
            *sum += isa::weighted_sum(values.as_chunks().0, rows.as_chunks().0);
            // After the first block, the last output's row is not followed by a whole one.
            rows = rows.get(row..).unwrap_or_default();
        }
        return cast(split(coefficients, values.len()).1);
    }
    let add = |sum: &mut i64, coefficient: C, value| *sum += coefficient.times(value);
    cast(crate::engine::sparse::accumulate(
        coefficients.as_chunks().0,
        values,
        sums,
        C::unsigned,
        add,
    ))
}

/// Replaces the sums by 32-bit scores, packed at the start: sum · 2^(doublings − shift) + bias.
#[inline(always)]
pub(super) fn finish(parts: &Parts<'_>, sums: &mut [i64], doublings: u32) {
    let (biases, shifts) = split(parts.array::<i32>(tag::OUTPUTS), sums.len());
    let words = Cell::from_mut(cast_mut::<i64, i32>(sums)).as_slice_of_cells();
    let outputs = biases.iter().zip(cast::<i32, u8>(shifts));
    for (([low, high], score), (&bias, &shift)) in
        words.as_chunks().0.iter().zip(words).zip(outputs)
    {
        let sum = i64::from(high.get()) << 32 | i64::from(low.get() as u32);
        let shifted = if doublings == 0 {
            sum >> shift.min(63)
        } else {
            math::shift_wide(sum, i32::from(shift) - doublings as i32)
        };
        score.set(math::clamp_to_word(shifted + i64::from(bias)));
    }
}
