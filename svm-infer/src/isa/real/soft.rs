//! Cores without an FPU. A sum of products is kept unpacked and rounded once at its end, which is
//! several times faster than a soft-float call for each operation, and no less exact.

pub(crate) use super::plain::gaussians;
use crate::format::GROUP;
use crate::isa::mul_high;

/// mantissa · 2^exponent
#[derive(Clone, Copy)]
struct Unpacked {
    mantissa: i32,
    exponent: i32,
}

impl Unpacked {
    const ZERO: Self = Self { mantissa: 0, exponent: -400 };

    /// The mantissa has 30 bits. Zero and subnormal numbers are read as about 10⁻³⁸.
    #[inline(always)]
    fn new(value: f32) -> Self {
        let bits = value.to_bits();
        let magnitude = ((bits << 8 | 1 << 31) >> 2) as i32;
        Self {
            mantissa: if (bits as i32) < 0 { -magnitude } else { magnitude },
            exponent: (bits << 1 >> 24) as i32 - 156,
        }
    }

    /// Both mantissas must be within ±2³⁰.
    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        let (larger, smaller) =
            if self.exponent < other.exponent { (other, self) } else { (self, other) };
        let aligned =
            smaller.mantissa.checked_shr((larger.exponent - smaller.exponent) as u32).unwrap_or(0);
        Self { mantissa: larger.mantissa + aligned, exponent: larger.exponent }
    }

    /// Adds a·b, and keeps the mantissa within ±2³⁰.
    #[inline(always)]
    fn add_product(self, a: Self, b: Self) -> Self {
        let sum = self.plus(Self {
            mantissa: mul_high(a.mantissa, b.mantissa),
            exponent: a.exponent + b.exponent + 32,
        });
        if (-1 << 30..1 << 30).contains(&sum.mantissa) {
            sum
        } else {
            Self { mantissa: sum.mantissa >> 1, exponent: sum.exponent + 1 }
        }
    }

    /// The mantissa gets 31 bits, as a product wants.
    #[inline(always)]
    fn stretched(self) -> Self {
        let spare = self.mantissa.unsigned_abs().leading_zeros().saturating_sub(1);
        Self { mantissa: self.mantissa << spare, exponent: self.exponent - spare as i32 }
    }

    #[inline(always)]
    fn doubled_mantissa(self) -> Self {
        Self { mantissa: self.mantissa * 2, exponent: self.exponent - 1 }
    }

    /// Rounds to nearest, and saturates.
    #[inline(never)]
    fn to_f32(self) -> f32 {
        let Self { mantissa, exponent } = self.stretched();
        // The mantissa's leading 1 carries into the exponent.
        let biased = exponent + 156;
        let magnitude = if mantissa == 0 || biased < 0 {
            0
        } else {
            ((biased.min(252) as u32) << 23) + ((mantissa.unsigned_abs() + 64) >> 7)
        };
        f32::from_bits(mantissa as u32 & 1 << 31 | magnitude)
    }
}

#[inline(never)]
pub(crate) fn group_sums<const DISTANCE: bool>(
    lanes: &[f32],
    group: &[[f32; GROUP]],
) -> [f32; GROUP] {
    core::array::from_fn(|member| {
        let pairs =
            lanes.iter().zip(group).map(|(&u, coordinates)| (u, coordinates[member % GROUP]));
        if !DISTANCE {
            return dot(pairs);
        }
        let gaps = pairs.map(|(u, z)| Unpacked::new(u).plus(Unpacked::new(-z)));
        gaps.filter(|gap| gap.mantissa != 0)
            .map(|gap| Unpacked { mantissa: gap.mantissa.wrapping_abs(), ..gap }.stretched())
            .fold(Unpacked::ZERO, |sum, gap| sum.add_product(gap, gap))
            .to_f32()
    })
}

#[inline(never)]
pub(crate) fn weighted_sum(values: &[[f32; GROUP]], coefficients: &[[f32; GROUP]]) -> f32 {
    dot(values.as_flattened().iter().copied().zip(coefficients.as_flattened().iter().copied()))
}

#[inline(always)]
fn dot(pairs: impl Iterator<Item = (f32, f32)>) -> f32 {
    let factor = |value| Unpacked::new(value).doubled_mantissa();
    pairs.fold(Unpacked::ZERO, |sum, (a, b)| sum.add_product(factor(a), factor(b))).to_f32()
}

#[cfg(test)]
#[test]
fn sums_are_as_exact_as_f32() {
    let mut random = fastrand::Rng::with_seed(5);
    for round in 0..5000 {
        let (size, level) = (2f32.powi(random.i32(-40..40)), [0.0, 1000.0][round % 2]);
        let mut number =
            || if random.u8(..8) == 0 { 0.0 } else { size * (level + random.f32() - 0.5) };
        let lanes: Vec<f32> = (0..1 + round % 20).map(|_| number()).collect();
        let group: Vec<[f32; GROUP]> =
            lanes.iter().map(|_| core::array::from_fn(|_| number())).collect();
        let pairs = || lanes.iter().zip(&group).map(|(&u, z)| (f64::from(u), f64::from(z[2])));
        let distance: f64 = pairs().map(|(u, z)| (u - z) * (u - z)).sum();
        assert!(
            (f64::from(group_sums::<true>(&lanes, &group)[2]) - distance).abs()
                <= 2e-7 * distance + 1e-20 * f64::from(size)
        );
        let (dot, magnitude) = pairs()
            .fold((0.0, 0.0), |(dot, magnitude), (u, z)| (dot + u * z, magnitude + (u * z).abs()));
        assert!(
            (f64::from(group_sums::<false>(&lanes, &group)[2]) - dot).abs()
                <= 2e-7 * magnitude + 1e-20 * f64::from(size)
        );
    }
}
