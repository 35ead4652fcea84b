//! Converts the sensor's counts to the model's.

use crate::features::Source;
use crate::format::{Channel, Scale};
use crate::{Error, Input, input};

/// What the firmware's sensor delivers. Its `f32`s are read with integer operations.
#[derive(Clone, Copy, Debug)]
pub struct Sensor<'a> {
    /// Samples a second.
    pub rate_hz: f32,
    /// For each channel, the sample value that stands for one unit of the training data: 4096 for
    /// an accelerometer at ±8 g and data in g; 1 if samples are in the data's own units.
    pub counts_per_unit: &'a [f32],
}

impl Sensor<'_> {
    /// Refuses a rate more than 2% from a model's, unless that is 0 for unknown.
    #[inline(always)]
    pub fn check_rate(&self, expected_millihertz: u32) -> Result<(), Error> {
        // The mantissa's top 22 bits times 1,000 fit a word. A negative rate has too large an exponent.
        let bits = self.rate_hz.to_bits();
        let thousandfold = ((bits << 8 | 1 << 31) >> 10) * 1000;
        let stated = 147u32
            .checked_sub(bits >> 23)
            .map(|shift| (thousandfold.checked_shr(shift).unwrap_or(0) + 1) >> 1);
        let close = stated.is_some_and(|rate| {
            rate.abs_diff(expected_millihertz).saturating_mul(50) <= expected_millihertz
        });
        if close || expected_millihertz == 0 {
            Ok(())
        } else {
            Err(Error::WrongRate { expected_millihertz })
        }
    }
}

/// One of micromath's three-axis vectors as a sample.
#[cfg(feature = "micromath")]
pub fn axes<T: micromath::vector::Component>(vector: micromath::vector::Vector3d<T>) -> [T; 3] {
    [vector.x, vector.y, vector.z]
}

impl Source {
    /// Folds the sensor's scale and the model's into one multiplier and shift.
    #[inline(always)]
    pub(super) fn set_gain(
        &mut self,
        channel: &Channel,
        sensor_counts_per_unit: f32,
    ) -> Option<()> {
        let parts = |value: f32| {
            let (bits, exponent) = (value.to_bits(), (value.to_bits() >> 23) as i32);
            // Positive, finite and normal.
            (1..255).contains(&exponent).then_some((bits << 8 >> 8 | 1 << 23, exponent))
        };
        let ((mut rest, above), (divisor, below)) =
            (parts(channel.counts_per_unit)?, parts(sensor_counts_per_unit)?);
        // Long division, until the quotient has 16 bits.
        let (mut quotient, mut ceiling) =
            (0u32, i32::from(Scale::UNIT_CEILING) + below - above - 1);
        while quotient < 0x8000 {
            quotient <<= 1;
            if rest >= divisor {
                (quotient, rest) = (quotient + 1, rest - divisor);
            }
            (rest, ceiling) = (rest << 1, ceiling + 1);
        }
        (self.offset, self.multiplier) = (-channel.zero, quotient as u16);
        self.ceiling = ceiling.try_into().ok()?;
        Some(())
    }

    #[inline(always)]
    fn scale(&self) -> Scale {
        Scale { offset: self.offset, multiplier: self.multiplier, ceiling: self.ceiling.into() }
    }

    #[inline(always)]
    pub(super) fn is_identity(&self) -> bool {
        self.scale() == Scale::new(0x8000, 15)
    }

    /// The sample in the model's counts, saturated; `None` for NaN.
    #[inline(always)]
    pub(super) fn convert<I: Input>(&self, value: I) -> Option<i16> {
        let Some(&[value]) = I::as_shorts(&[value]) else {
            return general(value.float_bits(), self.scale()).map(saturate);
        };
        // The same rounding as the general route, with one multiplication.
        let mut product = i32::from(value) * i32::from(self.multiplier);
        let mut shift = i32::from(self.ceiling) - i32::from(Scale::UNIT_CEILING) - 1;
        if shift as u32 > 31 {
            while shift < 0 {
                (product, shift) = (2 * product.clamp(-1 << 28, 1 << 28), shift + 1);
            }
            shift = shift.min(31);
        }
        Some(saturate(((((product + (product >> 31)) >> shift) + 1) >> 1) + self.offset))
    }
}

#[inline(always)]
pub(super) fn saturate(counts: i32) -> i16 {
    if counts == (counts as i16).into() { counts as i16 } else { (counts >> 31) as i16 ^ i16::MAX }
}

#[inline(never)]
fn general(bits: u32, scale: Scale) -> Option<i32> {
    input::scaled(bits, scale)
        .or_else(|| (!input::is_nan(bits)).then(|| input::saturated(bits, None, 1 << 16)))
}
