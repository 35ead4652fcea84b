//! How recordings become feature rows.

mod choose;
mod cut;

pub use choose::{Family, WindowOptions};
pub use cut::{LeftOut, Windows};

use crate::read::Dataset;
use crate::{Error, Result};
use svm_infer::Sensor;
use svm_infer::format::{Channel, Windowing, feature};
use svm_infer::stream::Recording;

/// Everything that decides a window's features. It is stored in the model.
#[derive(Clone, Debug, PartialEq)]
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
    fn rates_agree(stated_hz: f64, found_hz: f64) -> bool {
        (found_hz / stated_hz - 1.0).abs() <= 0.25
    }

    /// Samples a second, if known.
    pub fn rate_hz(&self) -> Option<f64> {
        (self.windowing.rate_millihertz != 0)
            .then(|| f64::from(self.windowing.rate_millihertz) / 1000.0)
    }

    /// Each feature as (channel, bit): bits 0 to 31 are its own features, 32 up its correlations.
    fn feature_bits(&self) -> impl Iterator<Item = (usize, u32)> {
        self.channels.iter().enumerate().flat_map(|(index, channel)| {
            let mask = u64::from(channel.correlations) << 32 | u64::from(channel.features);
            (0..64).filter(move |bit| mask >> bit & 1 != 0).map(move |bit| (index, bit))
        })
    }

    /// Each feature's name, in order.
    pub fn feature_names(&self, channels: &[String]) -> Vec<String> {
        let name = |(index, bit): (usize, u32)| match bit {
            0..feature::FIRST_BAND => format!(
                "{}.{}",
                channels[index],
                ["mean", "std", "min", "max", "crossings"][bit as usize]
            ),
            feature::FIRST_BAND..feature::FIRST_SEGMENT => {
                format!("{}.band{}", channels[index], bit - feature::FIRST_BAND + 1)
            }
            feature::FIRST_SEGMENT..32 => {
                format!("{}.segment{}", channels[index], bit - feature::FIRST_SEGMENT + 1)
            }
            _ => format!("{}*{}", channels[bit as usize - 32], channels[index]),
        };
        self.feature_bits().map(name).collect()
    }

    /// Which feature is a channel's mean, if any is.
    pub(crate) fn mean_feature(&self, channel: usize) -> Option<usize> {
        self.feature_bits().position(|own| own == (channel, feature::MEAN.trailing_zeros()))
    }

    /// A window's features as they would be if one channel swung `gain` times as far about its
    /// mean, and that rose by `shift` counts.
    pub(crate) fn disturbed(
        &self,
        features: &[f32],
        channel: usize,
        gain: f32,
        shift: f32,
    ) -> Vec<f32> {
        let own = || self.feature_bits().zip(features).filter(|own| own.0.0 == channel);
        let find = |mask: u32| own().find(|own| own.0.1 == mask.trailing_zeros()).map(|own| *own.1);
        let middle =
            find(feature::MIN).zip(find(feature::MAX)).map(|(low, high)| (low + high) / 2.0);
        let mean = find(feature::MEAN).map(|mean| mean / 256.0).or(middle).unwrap_or(0.0);
        let change = |((index, bit), &value): ((usize, u32), &f32)| match bit {
            _ if index != channel => value,
            0 => value + 256.0 * shift,
            1 => gain * value,
            2 | 3 => mean + shift + gain * (value - mean),
            feature::FIRST_BAND..feature::FIRST_SEGMENT => {
                65_536.0 * (1.0 + gain * ((value / 65_536.0).exp2() - 1.0)).log2()
            }
            feature::FIRST_SEGMENT..32 => 256.0 * (mean + shift) + gain * (value - 256.0 * mean),
            _ => value,
        };
        self.feature_bits().zip(features).map(change).collect()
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

    /// Refuses a rate that firmware would: the `stated_hz` or else a file's own. A file may also be
    /// timed as the training files were, between `timed_hz`.
    pub(crate) fn check_rate(
        &self,
        data: &Dataset,
        stated_hz: Option<f64>,
        timed_hz: Option<(f64, f64)>,
    ) -> Result<()> {
        let Some(trained) = self.rate_hz() else { return Ok(()) };
        let is_near = |rate: f64, expected: f64| {
            let sensor = Sensor { rate_hz: rate as f32, counts_per_unit: &[] };
            sensor.check_rate((1000.0 * expected).round() as u32).is_ok()
        };
        if let Some(stated) = stated_hz.filter(|&stated| !is_near(stated, trained)) {
            return Err(Error::Data(format!(
                "--rate says {stated} Hz, but the model was trained at {trained} Hz, and firmware refuses a rate over 2% off"
            )));
        }
        for (path, found) in data.files.iter().filter_map(|file| Some((&file.path, file.rate_hz?)))
        {
            let as_trained =
                timed_hz.is_some_and(|(low, high)| is_near(found, found.max(low).min(high)));
            let is_excused = Self::rates_agree(trained, found);
            if !(is_near(found, trained) || as_trained || (is_excused && stated_hz.is_some())) {
                let or_clock = if is_excused {
                    format!("; if only the logger's clock is off, say --rate {trained}")
                } else {
                    String::new()
                };
                return Err(Error::Data(format!(
                    "{path}: the time column gives {found:.1} Hz, but the model was trained at {trained} Hz, and firmware refuses a rate over 2% off: record at that rate, or train again{or_clock}"
                )));
            }
        }
        Ok(())
    }
}
