//! From arguments to kernel values, in place.

use crate::format::{KernelKind, Shape, Width};
use crate::{isa, math};

/// Values have the fraction bits that suit the coefficients' width, and lie within ±1.
#[inline(always)]
pub(super) fn apply(shape: &Shape, kernel: KernelKind, width: Width, values: &mut [i32]) {
    let bits = u32::from(shape.argument_bits);
    match kernel {
        KernelKind::Rbf if width == Width::Word => {
            values
                .iter_mut()
                .for_each(|value| *value = math::exp2_negative_fine(*value as u32, bits) as i32);
        }
        KernelKind::Rbf => isa::gaussians(values.as_chunks_mut().0, bits),
        KernelKind::Polynomial => powers(values, 31 - bits, shape.degree, 31 - width.value_bits()),
        KernelKind::Sigmoid => sigmoids(values, bits, 30 - width.value_bits()),
        KernelKind::Linear => {}
    }
}

#[inline(never)]
fn powers(values: &mut [i32], up: u32, degree: u8, down: u32) {
    // Both factors have 31 fraction bits.
    let times = |a: i32, b: i32| isa::mul_high(a, b) << 1;
    for value in values {
        let base = value.wrapping_shl(up);
        let power = if degree == 3 {
            times(times(base, base), base)
        } else {
            (1..degree).fold(base, |power, _| times(power, base))
        };
        *value = power.wrapping_shr(down);
    }
}

#[inline(never)]
fn sigmoids(values: &mut [i32], bits: u32, down: u32) {
    values.iter_mut().for_each(|value| *value = math::tanh(*value, bits).wrapping_shr(down));
}
