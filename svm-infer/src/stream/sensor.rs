//! Converts the sensor's counts to the model's.

use crate::format::{Channel, Scale};
use crate::{Error, Input, input};
use bytemuck::{Pod, Zeroable};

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
    pub fn check_rate(&self, expected_millihertz: u32) -> Result<(), Error> {
        let thousandfold = Scale::new(1000 << 6, 6);
        let stated = input::scaled(self.rate_hz.to_bits(), thousandfold)
            .and_then(|rate| u32::try_from(rate).ok());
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

/// The conversion of one channel.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct Gain(Scale);

impl Gain {
    pub fn new(channel: &Channel, sensor_counts_per_unit: f32) -> Result<Self, Error> {
        let parts = |value: f32| {
            let (bits, exponent) = (value.to_bits(), (value.to_bits() >> 23) as i16);
            // Positive, finite and normal.
            if (1..255).contains(&exponent) {
                Ok((bits & 0x7F_FFFF | 0x80_0000, exponent))
            } else {
                Err(Error::BadSetting)
            }
        };
        let ((mut rest, above), (divisor, below)) =
            (parts(channel.counts_per_unit)?, parts(sensor_counts_per_unit)?);
        // Long division, until the quotient has 16 bits.
        let (mut quotient, mut exponent) = (0u16, below - above - 1);
        while quotient < 0x8000 {
            let fits = rest >= divisor;
            quotient = quotient << 1 | u16::from(fits);
            rest = (rest - if fits { divisor } else { 0 }) << 1;
            exponent += 1;
        }
        Ok(Self(Scale { offset: -channel.zero, ..Scale::new(quotient, exponent) }))
    }

    pub fn is_identity(&self) -> bool {
        self.0 == Scale::new(0x8000, 15)
    }

    /// The sample in the model's counts, saturated; `None` for NaN.
    #[inline(always)]
    pub fn apply<I: Input>(self, value: I) -> Option<i16> {
        let Self(scale) = self;
        let halvings = scale.ceiling - Scale::UNIT_CEILING;
        let counts = match value.narrow() {
            // The same rounding as the general route, in a third of the instructions.
            Some(value) if (2..=32).contains(&halvings) => {
                let magnitude =
                    ((((value.unsigned_abs() * u32::from(scale.multiplier)) >> (halvings - 1)) + 1)
                        >> 1) as i32;
                (if value < 0 { -magnitude } else { magnitude }) + scale.offset
            }
            _ => general(value.float_bits(), scale)?,
        };
        Some(saturate(counts))
    }
}

#[inline(always)]
pub(super) fn saturate(counts: i32) -> i16 {
    counts.clamp(i16::MIN.into(), i16::MAX.into()) as i16
}

#[inline(never)]
fn general(bits: u32, scale: Scale) -> Option<i32> {
    input::scaled(bits, scale)
        .or_else(|| (!input::is_nan(bits)).then(|| input::saturated(bits, None, 1 << 16)))
}
