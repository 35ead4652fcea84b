//! A model's description of its recordings.

use crate::Error;
use crate::format::{Channel, Windowing, feature};
use crate::load::checked_cast;

/// Rate, window, channels and choice of features, checked.
#[derive(Clone, Copy, Debug)]
pub struct Recording<'a> {
    windowing: &'a Windowing,
    channels: &'a [Channel],
}

impl<'a> Recording<'a> {
    /// Checks that the settings are within the format's limits and agree with each other.
    pub fn new(windowing: &'a Windowing, channels: &'a [Channel]) -> Result<Self, Error> {
        let valid = Windowing::WINDOWS.contains(&windowing.window)
            && windowing.hop != 0
            && (1..=Windowing::MAX_CHANNELS).contains(&windowing.channels)
            && usize::from(windowing.channels) == channels.len()
            && windowing.segments <= Windowing::MAX_SEGMENTS.min(windowing.window)
            && channels.iter().enumerate().all(|(index, channel)| {
                channel
                    .features
                    .wrapping_shr(feature::FIRST_SEGMENT + u32::from(windowing.segments))
                    == 0
                    && channel.correlations.wrapping_shr(index as u32) == 0
                    && channel.zero.unsigned_abs() <= 1 << 24
            });
        if valid { Ok(Self { windowing, channels }) } else { Err(Error::Malformed) }
    }

    pub(crate) fn parse(part: &'a [u8]) -> Result<Self, Error> {
        let (windowing, channels) =
            part.split_at_checked(size_of::<Windowing>()).ok_or(Error::NotAStreamModel)?;
        Self::new(
            checked_cast(windowing)?.first().ok_or(Error::Malformed)?,
            checked_cast(channels)?,
        )
    }

    /// Rate, window and hop.
    pub fn windowing(&self) -> &'a Windowing {
        self.windowing
    }

    /// The channels, in the order of a sample's values.
    pub fn channels(&self) -> &'a [Channel] {
        self.channels
    }

    /// How many features a window gives.
    #[inline(never)]
    pub fn features(&self) -> usize {
        self.channels
            .iter()
            .map(|own| (own.features.count_ones() + own.correlations.count_ones()) as usize)
            .sum()
    }

    /// The FFT's length; 0 if no band is used.
    pub(super) fn transform_length(&self) -> usize {
        let used = self.channels.iter().any(|channel| channel.features & feature::BANDS != 0);
        if used { usize::from(self.windowing.window).next_power_of_two() } else { 0 }
    }
}
