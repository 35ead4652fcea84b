//! A model's description of its recordings.

use crate::Error;
use crate::format::bank::Bank;
use crate::format::load::checked_cast;
use crate::format::{Channel, Windowing, feature};

/// Rate, window, channels and choice of features, checked.
#[derive(Clone, Copy, Debug)]
pub struct Recording<'a> {
    windowing: &'a Windowing,
    channels: &'a [Channel],
    /// Empty without learned features.
    bank: &'a [u32],
}

impl<'a> Recording<'a> {
    /// Checks that the settings are within the format's limits and agree with each other.
    pub fn new(windowing: &'a Windowing, channels: &'a [Channel]) -> Result<Self, Error> {
        if !Windowing::WINDOWS.contains(&windowing.window) {
            return Err(Error::Malformed);
        }
        Self::of_any_length(windowing, channels)
    }

    /// The same, with the words of a [`Bank`] of learned features, or with none.
    pub fn with_bank(
        windowing: &'a Windowing,
        channels: &'a [Channel],
        bank: &'a [u32],
    ) -> Result<Self, Error> {
        if bank.is_empty() {
            return Self::new(windowing, channels);
        }
        let arrays = Bank::new(bank).ok_or(Error::Malformed)?;
        arrays.check(windowing)?;
        let statistics = if arrays.header.streamed == 0 {
            Self::new(windowing, channels)?
        } else {
            // Statistics need the whole window's samples.
            let recording = Self::of_any_length(windowing, channels)?;
            Some(recording).filter(|own| own.features() == 0).ok_or(Error::Malformed)?
        };
        Ok(Self { bank, ..statistics })
    }

    #[inline(always)]
    fn of_any_length(windowing: &'a Windowing, channels: &'a [Channel]) -> Result<Self, Error> {
        let valid = windowing.hop != 0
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
        if valid { Ok(Self { windowing, channels, bank: &[] }) } else { Err(Error::Malformed) }
    }

    #[inline(always)]
    pub(crate) fn parse(part: &'a [u8]) -> Result<(&'a Windowing, &'a [Channel]), Error> {
        let (windowing, channels) =
            part.split_at_checked(size_of::<Windowing>()).ok_or(Error::NotAStreamModel)?;
        Ok((checked_cast(windowing)?.first().ok_or(Error::Malformed)?, checked_cast(channels)?))
    }

    /// Rate, window and hop.
    pub fn windowing(&self) -> &'a Windowing {
        self.windowing
    }

    /// The channels, in the order of a sample's values.
    pub fn channels(&self) -> &'a [Channel] {
        self.channels
    }

    /// The learned features, if there are any.
    #[inline(always)]
    pub fn bank(&self) -> Option<Bank<'a>> {
        Bank::new(self.bank)
    }

    /// How many features a window gives: its statistics, and then those of the bank.
    #[inline(never)]
    pub fn features(&self) -> usize {
        let count =
            |own: &Channel| (own.features.count_ones() + own.correlations.count_ones()) as usize;
        // A bank starts with its count.
        self.channels.iter().map(count).sum::<usize>()
            + self.bank.first().map_or(0, |&word| word as u16 as usize)
    }

    /// The FFT's length; 0 if no band is used.
    pub(crate) fn transform_length(&self) -> usize {
        let used = self.channels.iter().any(|channel| channel.features & feature::BANDS != 0);
        if used { usize::from(self.windowing.window).next_power_of_two() } else { 0 }
    }
}
