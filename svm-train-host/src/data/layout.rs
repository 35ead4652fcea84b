//! Which features a window of a recording has. Examples and models both carry this.

use super::{BankFeature, OwnedBank};
use std::collections::HashSet;
use svm_infer::format::{Channel, Windowing, feature};

/// Everything that decides a window's features. It is stored in the model.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Layout {
    /// Rate, window and hop.
    pub windowing: Windowing,
    /// Each channel's scale and features.
    pub channels: Vec<Channel>,
    /// The features that follow the channels' own, and the trigger of a take.
    pub(crate) bank: Option<OwnedBank>,
    /// Set where training may learn other features than these. It is not stored.
    pub(crate) search: Option<FeatureSearch>,
}

/// What the user says about learning features.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct FeatureSearch {
    /// The most that the sensor may be turned, in radians.
    pub tilt: f32,
    /// Shape features were asked for by name.
    pub wants_shapes: bool,
}

/// The broad kinds of feature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FeatureKind {
    Statistic,
    Segment,
    Shape,
    Band,
}

impl FeatureKind {
    pub const ALL: [Self; 4] = [Self::Statistic, Self::Segment, Self::Shape, Self::Band];
    pub const COUNT: usize = Self::ALL.len();
}

impl Layout {
    /// The bank as it is stored; empty without one.
    pub(crate) fn bank_words(&self) -> Vec<u32> {
        self.bank.as_ref().map(OwnedBank::words).unwrap_or_default()
    }

    /// Whether each recording is one example, which a trigger starts on the device.
    pub fn has_takes(&self) -> bool {
        self.bank.as_ref().is_some_and(|bank| bank.header.trigger != 0)
    }

    /// The first channel of each three-axis sensor: three in a row with one scale and no level taken off.
    pub(crate) fn sensors(&self) -> Vec<usize> {
        let is_sensor = |axes: &[Channel]| {
            axes.iter()
                .all(|axis| axis.zero == 0 && axis.counts_per_unit == axes[0].counts_per_unit)
        };
        let firsts =
            (0..self.channels.len()).step_by(3).filter(|_| self.channels.len().is_multiple_of(3));
        firsts.filter(|&first| is_sensor(&self.channels[first..first + 3])).collect()
    }

    /// Each feature's kind, in order.
    pub(crate) fn kinds(&self) -> Vec<FeatureKind> {
        let of_bit = |(_, bit)| match bit {
            feature::FIRST_SEGMENT..32 => FeatureKind::Segment,
            _ => FeatureKind::Statistic,
        };
        let of_bank = |feature| match feature {
            BankFeature::Statistic { .. } => FeatureKind::Statistic,
            BankFeature::Filter { .. } => FeatureKind::Shape,
            BankFeature::Band(_) => FeatureKind::Band,
        };
        let bank = self.bank.iter().flat_map(OwnedBank::features);
        self.feature_bits().map(of_bit).chain(bank.map(of_bank)).collect()
    }

    /// How many features there are of each kind that has any: `statistics`, `segments`, `shape` and `bands`.
    pub fn feature_counts(&self) -> Vec<(&'static str, usize)> {
        let (kinds, names) = (self.kinds(), ["statistics", "segments", "shape", "bands"]);
        let count = |kind: FeatureKind| {
            (names[kind as usize], kinds.iter().filter(|&&own| own == kind).count())
        };
        FeatureKind::ALL.into_iter().map(count).filter(|own| own.1 > 0).collect()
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

    /// Each of the channels' own features as (channel, bit): bits 0 to 31 are its own features, 32 up its correlations.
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
        let of_bank = self.bank.iter().flat_map(|bank| {
            bank.features().map(move |feature| bank.name(feature, channel, self.rate_hz()))
        });
        self.feature_bits().map(name).chain(of_bank).collect()
    }

    /// The layout that computes only these of the features.
    pub(crate) fn keeping(&self, kept: &[usize]) -> Self {
        let (kept, first): (HashSet<usize>, usize) =
            (kept.iter().copied().collect(), self.feature_bits().count());
        let bank =
            self.bank.as_ref().map(|bank| bank.keeping(|place| kept.contains(&(first + place))));
        let bank = bank.filter(|bank| bank.header.trigger != 0 || bank.features().next().is_some());
        let mut layout = Self { bank, channels: self.channels.clone(), ..*self };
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
