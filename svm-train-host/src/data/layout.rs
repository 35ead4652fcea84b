//! Which features a window of a recording has. Examples and models both carry this.

use crate::diagnostics::Result;
use svm_infer::format::{Channel, Windowing, feature};
use svm_infer::stream::Recording;

/// Everything that decides a window's features. It is stored in the model.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Layout {
    /// Rate, window and hop.
    pub windowing: Windowing,
    /// Each channel's scale and features.
    pub channels: Vec<Channel>,
}

impl Layout {
    pub(crate) fn recording(&self) -> Result<Recording<'_>> {
        Ok(Recording::new(&self.windowing, &self.channels)?)
    }

    /// Whether a rate found from a time column is the stated one. Loggers run slow and jitter, so
    /// a quarter is allowed.
    pub(crate) fn rates_agree(stated_hz: f64, found_hz: f64) -> bool {
        (found_hz / stated_hz - 1.0).abs() <= 0.25
    }

    /// Samples a second, if known.
    pub fn rate_hz(&self) -> Option<f64> {
        (self.windowing.rate_millihertz != 0)
            .then(|| f64::from(self.windowing.rate_millihertz) / 1000.0)
    }

    /// Each feature as (channel, bit): bits 0 to 31 are its own features, 32 up its correlations.
    pub(crate) fn feature_bits(&self) -> impl Iterator<Item = (usize, u32)> {
        self.channels.iter().enumerate().flat_map(|(index, channel)| {
            let mask = u64::from(channel.correlations) << 32 | u64::from(channel.features);
            (0..64).filter(move |bit| mask >> bit & 1 != 0).map(move |bit| (index, bit))
        })
    }

    /// Each feature's name, in order, given one for each channel. A channel without one is numbered.
    pub fn feature_names(&self, channels: &[String]) -> Vec<String> {
        let channel = |index: usize| {
            channels.get(index).cloned().unwrap_or_else(|| format!("x{}", index + 1))
        };
        let name = |(index, bit): (usize, u32)| match bit {
            0..feature::FIRST_BAND => format!(
                "{}.{}",
                channel(index),
                ["mean", "std", "min", "max", "crossings"][bit as usize]
            ),
            feature::FIRST_BAND..feature::FIRST_SEGMENT => {
                format!("{}.band{}", channel(index), bit - feature::FIRST_BAND + 1)
            }
            feature::FIRST_SEGMENT..32 => {
                format!("{}.segment{}", channel(index), bit - feature::FIRST_SEGMENT + 1)
            }
            _ => format!("{}*{}", channel(bit as usize - 32), channel(index)),
        };
        self.feature_bits().map(name).collect()
    }

    /// The layout that computes only these of the features.
    pub(crate) fn keeping(&self, kept: &[usize]) -> Self {
        let mut layout = self.clone();
        for (_, (index, bit)) in
            self.feature_bits().enumerate().filter(|(feature, _)| !kept.contains(feature))
        {
            let channel = &mut layout.channels[index];
            *(if bit < 32 { &mut channel.features } else { &mut channel.correlations }) &=
                !(1 << (bit % 32));
        }
        layout
    }
}
