//! From arguments to kernel values, in place. Values have the fraction bits that suit the
//! coefficients' width, and lie within ±1.

use crate::engine::pass::Pass;
use crate::format::load::Parts;
use crate::{isa, math};

pub(crate) fn check_gaussian(parts: &Parts<'_>) -> bool {
    parts.shape.argument_bits != 0
}

pub(crate) fn gaussians(parts: &Parts<'_>, pass: &mut Pass<'_, '_>) {
    isa::gaussians(pass.block().as_chunks_mut().0, parts.shape.argument_bits.into());
}

pub(crate) fn fine_gaussians(parts: &Parts<'_>, pass: &mut Pass<'_, '_>) {
    let bits = parts.shape.argument_bits.into();
    for value in pass.block() {
        *value = math::exp2_negative_fine(*value as u32, bits) as i32;
    }
}

pub(crate) fn check_power(parts: &Parts<'_>) -> bool {
    parts.shape.degree != 0
}

pub(crate) fn powers(parts: &Parts<'_>, pass: &mut Pass<'_, '_>) {
    let (shape, degree) = (parts.shape, parts.shape.degree);
    let (up, down) =
        (31 - u32::from(shape.argument_bits), 31 - shape.coefficient_width.value_bits());
    // Both factors have 31 fraction bits.
    let times = |a: i32, b: i32| isa::mul_high(a, b) << 1;
    for value in pass.block() {
        let base = value.wrapping_shl(up);
        let power = if degree == 3 {
            times(times(base, base), base)
        } else {
            (1..degree).fold(base, |power, _| times(power, base))
        };
        *value = power.wrapping_shr(down);
    }
}

pub(crate) fn check_sigmoid(parts: &Parts<'_>) -> bool {
    parts.shape.argument_bits <= 28
}

pub(crate) fn sigmoids(parts: &Parts<'_>, pass: &mut Pass<'_, '_>) {
    let shape = parts.shape;
    let (bits, down) = (shape.argument_bits.into(), 30 - shape.coefficient_width.value_bits());
    pass.block().iter_mut().for_each(|value| *value = math::tanh(*value, bits).wrapping_shr(down));
}
