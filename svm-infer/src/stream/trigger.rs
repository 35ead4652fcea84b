//! A trigger of the firmware's own, on the size of the raw samples.

use crate::Input;
use crate::format::Scale;
use crate::input::{self, Values};

/// Starts a window when the first `channels` values of a sample, as magnitudes, add up to
/// `threshold`, in the units of the samples pushed. For an accelerometer, about 2.5 g.
#[derive(Clone, Copy, Debug)]
pub struct Trigger {
    /// The sum that counts as motion.
    pub threshold: f32,
    /// How many channels are summed.
    pub channels: u8,
}

/// A checked trigger. It holds its own test, so that firmware without a trigger links none.
#[derive(Clone, Copy)]
pub(super) struct Watch {
    fires: fn(&Watch, Values<'_>) -> bool,
    level: u32,
    channels: u8,
}

impl Watch {
    pub fn new(Trigger { threshold, channels }: Trigger, most_channels: usize) -> Option<Self> {
        let level = size(threshold);
        let is_positive = (threshold.to_bits() as i32) > 0 && level != u32::MAX;
        let fires = |watch: &Self, sample: Values<'_>| match sample {
            Values::Floats(own) => watch.is_reached(own),
            Values::Words(own) => watch.is_reached(own),
            Values::Shorts(own) => watch.is_reached(own),
            Values::Unsigned(own) => watch.is_reached(own),
        };
        (is_positive && (1..=most_channels).contains(&channels.into())).then_some(Self {
            fires,
            level,
            channels,
        })
    }

    #[inline(always)]
    pub fn fires<I: Input>(&self, sample: &[I]) -> bool {
        (self.fires)(self, I::erased(sample))
    }

    #[inline(always)]
    fn is_reached<I: Input>(&self, sample: &[I]) -> bool {
        let watched = sample.iter().take(self.channels.into());
        watched.fold(0u32, |sum, &value| sum.saturating_add(size(value))) >= self.level
    }
}

/// |value| in 1/256, saturating.
#[inline(always)]
fn size<I: Input>(value: I) -> u32 {
    value.narrow().map_or_else(|| float_size(value.float_bits()), |own| own.unsigned_abs() << 8)
}

#[inline(never)]
fn float_size(bits: u32) -> u32 {
    input::scaled(bits, Scale::new(0x8000, 7)).map_or(u32::MAX, i32::unsigned_abs)
}
