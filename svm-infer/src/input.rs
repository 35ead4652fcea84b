//! Scales raw `f32` or integer inputs with integer operations alone.

use crate::format::Scale;
use crate::isa;

/// A type that features or samples can have: `f32`, `i32`, `i16` or `u16`.
///
/// An integer gives exactly the result of the same value as `f32`, up to ±2²⁴; past that its
/// low bits are dropped.
pub trait Input: sealed::Input {}

/// Inputs of any type, for a function that cannot be generic.
#[derive(Clone, Copy)]
pub enum Values<'a> {
    Floats(&'a [f32]),
    Words(&'a [i32]),
    Shorts(&'a [i16]),
    Unsigned(&'a [u16]),
}

impl Values<'_> {
    /// The bits of one of them as an `f32`; 0 if there is no such one.
    #[inline(always)]
    pub(crate) fn float_bits(self, place: usize) -> u32 {
        let whole = match self {
            Self::Floats(all) => return all.get(place).map_or(0, |own| own.to_bits()),
            Self::Words(all) => all.get(place).copied(),
            Self::Shorts(all) => all.get(place).map(|&own| own.into()),
            Self::Unsigned(all) => all.get(place).map(|&own| own.into()),
        };
        sealed::Input::float_bits(whole.unwrap_or(0))
    }
}

pub(crate) mod sealed {
    use crate::input::Values;

    pub trait Input: Copy {
        /// Whether [`narrow`](Self::narrow) gives a value.
        const IS_NARROW: bool = false;

        /// The IEEE 754 bits of this value, found without floating-point operations.
        fn float_bits(self) -> u32;

        /// The same slice, if this is `f32`.
        #[inline(always)]
        fn as_floats(_: &[Self]) -> Option<&[f32]> {
            None
        }

        /// The same slice, if this is `i16`.
        #[inline(always)]
        fn as_shorts(_: &[Self]) -> Option<&[i16]> {
            None
        }

        /// The same slice, with its type in the value.
        fn erased(values: &[Self]) -> Values<'_>;

        /// The value, if the type is narrow enough for a 32-bit multiplication.
        #[inline(always)]
        fn narrow(self) -> Option<i32> {
            None
        }
    }
}

impl Input for f32 {}
impl sealed::Input for f32 {
    #[inline(always)]
    fn float_bits(self) -> u32 {
        self.to_bits()
    }
    #[inline(always)]
    fn as_floats(values: &[f32]) -> Option<&[f32]> {
        Some(values)
    }
    #[inline(always)]
    fn erased(values: &[f32]) -> Values<'_> {
        Values::Floats(values)
    }
}

impl Input for i32 {}
impl sealed::Input for i32 {
    #[inline(always)]
    fn float_bits(self) -> u32 {
        let magnitude = self.unsigned_abs();
        if magnitude == 0 {
            return 0;
        }
        let (top, zeros) = isa::normalise(magnitude);
        // The mantissa's leading 1 carries into the exponent, hence 157 for 127 + 31.
        (self as u32 & SIGN) | (((157 - zeros) << 23) + (top >> 8))
    }
    #[inline(always)]
    fn erased(values: &[i32]) -> Values<'_> {
        Values::Words(values)
    }
}

macro_rules! narrow_input {
    ($type:ty, $variant:ident) => {
        impl Input for $type {}
        impl sealed::Input for $type {
            const IS_NARROW: bool = true;
            #[inline(always)]
            fn float_bits(self) -> u32 {
                i32::from(self).float_bits()
            }
            #[inline(always)]
            fn narrow(self) -> Option<i32> {
                Some(self.into())
            }
            #[inline(always)]
            fn erased(values: &[$type]) -> Values<'_> {
                Values::$variant(values)
            }
            #[inline(always)]
            fn as_shorts(values: &[$type]) -> Option<&[i16]> {
                if let Values::Shorts(shorts) = Self::erased(values) { Some(shorts) } else { None }
            }
        }
    };
}
narrow_input!(i16, Shorts);
narrow_input!(u16, Unsigned);

const SIGN: u32 = 1 << 31;

#[inline(always)]
pub(crate) fn is_nan(bits: u32) -> bool {
    bits << 1 > 0xFF00_0000
}

/// Offsets are at most this, so that adding one to a product cannot overflow.
pub(crate) const MAX_OFFSET: u32 = (1 << 30) - 1;

/// Applies `scale` to the `f32` with these bits. `None` if the product is far
/// past every range (2²⁸ or more), which includes infinities and NaN.
///
/// The error is at most half a step plus 2⁻²⁹ of the product. Zero and subnormal inputs are read
/// as about 10⁻³⁸.
#[inline(always)]
pub(crate) fn scaled(bits: u32, scale: Scale) -> Option<i32> {
    let exponent = (bits << 1 >> 24) as i32;
    // x = mantissa · 2^(exponent − 158) with the mantissa at the top of the word; the product
    // drops 16 bits, and one more is kept for rounding.
    let shift = i32::from(scale.ceiling) - exponent;
    if shift < 1 {
        return None;
    }
    let product = isa::mul_mantissa(bits << 8 | SIGN, scale.multiplier);
    let magnitude = ((product.checked_shr(shift as u32).unwrap_or(0) + 1) >> 1) as i32;
    Some(if bits & SIGN == 0 { magnitude } else { -magnitude }.wrapping_add(scale.offset))
}

/// The nearer of ±`limit` for an input that [`scaled`] put, or found, out of range.
#[inline(always)]
pub(crate) fn saturated(bits: u32, scaled: Option<i32>, limit: i32) -> i32 {
    if scaled.unwrap_or(bits as i32) < 0 { -limit } else { limit }
}

#[cfg(test)]
mod tests {
    use super::{sealed::Input, *};

    #[test]
    fn integers_have_the_bits_of_the_same_float() {
        let mut random = fastrand::Rng::with_seed(1);
        for value in (0..10_000)
            .map(|_| random.i32(-(1 << 24)..=1 << 24) >> random.u32(0..24))
            .chain([0, i32::MIN])
        {
            assert_eq!(value.float_bits(), (value as f32).to_bits(), "{value}");
        }
    }

    #[test]
    fn scaling_is_within_half_a_step() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..100_000 {
            let x = (random.f32() - 0.5) * 2f32.powi(random.i32(-30..30));
            let scale = Scale {
                offset: random.i32(-1000..1000),
                multiplier: random.u16(0x8000..),
                ceiling: random.i16(120..190),
            };
            let product = f64::from(x)
                * f64::from(scale.multiplier)
                * 2f64.powi(141 - i32::from(scale.ceiling));
            match scaled(x.to_bits(), scale) {
                Some(value) => assert!(
                    (f64::from(value - scale.offset) - product).abs()
                        <= 0.5 + product.abs() / 2f64.powi(29)
                ),
                None => assert!(product.abs() >= 2f64.powi(28), "{x} {scale:?}"),
            }
        }
    }
}
