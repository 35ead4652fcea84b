//! The bounds that the fixed-point arithmetic relies on.

use super::Form;
use crate::format::load::Parts;
use crate::format::{KernelKind, KernelSum, Scale, Width, tag};
use crate::input::MAX_OFFSET;

#[inline(always)]
pub(super) fn cannot_overflow(parts: &Parts<'_>, form: Form) -> bool {
    let (shape, kernel) = (parts.shape, form.kernel);
    let narrow_vectors = form.vectors != Width::Word;
    let most_input = match kernel {
        KernelKind::Linear => 1 << form.coefficients.value_bits(),
        KernelKind::Rbf | KernelKind::Sigmoid if narrow_vectors => i16::MAX as u32,
        _ => 1 << 28,
    };
    let settings_fit = match kernel {
        KernelKind::Linear => true,
        KernelKind::Polynomial => {
            shape.degree != 0 && (shape.lead as i32).unsigned_abs() <= 1 << 28
        }
        KernelKind::Rbf => shape.argument_bits != 0,
        KernelKind::Sigmoid => shape.argument_bits <= 28,
    };
    let offsets_fit = shape.short_scaler
        || parts
            .array::<Scale>(tag::SCALER)
            .iter()
            .all(|scale| scale.offset.unsigned_abs() <= MAX_OFFSET && scale.ceiling as u16 <= 255);
    // Back ends may read a half as signed or unsigned.
    let halves_are_positive = form.vectors != Width::Half
        || parts.array::<u32>(tag::VECTORS).iter().all(|word| word & 0x8000_8000 == 0);
    // Back ends may multiply the lead as a half. A polynomial's is halved with its input.
    let lead_fits = form.vectors != Width::Half
        || kernel == KernelKind::Polynomial
        || shape.lead <= i16::MAX as u32;
    settings_fit
        && lead_fits
        && offsets_fit
        && halves_are_positive
        && shape.input_limit <= most_input
        && shape.sum_shift < 32
        && (shape.vector_width == form.vectors || kernel == KernelKind::Linear)
        && if form.sum == KernelSum::Distilled {
            kernel == KernelKind::Rbf
        } else {
            !shape.short_scaler && shape.projected == 0
        }
        && (form.coefficients != Width::Word || sums_fit(parts))
}

/// Narrow coefficients cannot fill a 64-bit sum within the size limit; words can.
#[inline(always)]
fn sums_fit(parts: &Parts<'_>) -> bool {
    let step = if parts.shape.sparse { 2 } else { 1 };
    let mut words = parts.array::<i32>(tag::COEFFICIENTS);
    let mut total = 0;
    while let Some(([.., coefficient], rest)) = words.split_at_checked(step) {
        total += u64::from(coefficient.unsigned_abs());
        words = rest;
    }
    total < 1 << (62 - Width::Word.value_bits())
}
