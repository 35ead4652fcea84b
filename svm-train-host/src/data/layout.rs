//! Which features a window of a recording has. Examples and models both carry this.

use super::{BankFeature, OwnedBank};
use std::collections::HashSet;
use svm_infer::Sensor;
use svm_infer::format::bank::Filter;
use svm_infer::format::{Channel, Hops, Windowing, feature};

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
    /// Sums are kept for each hop and combined, and shape filters see one hop at a time.
    pub(crate) by_hop: bool,
    /// Those sums of products lose their low bits, which halves their RAM.
    pub(crate) drops_bits: bool,
    /// Set where training may learn other features than these. It is not stored.
    pub(crate) search: Option<FeatureSearch>,
    /// Set where it was chosen for training. The device section does not have it.
    pub(crate) request: Option<Request>,
}

/// The options that a layout was chosen with, where it does not show them itself.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Request {
    /// A bit for each family that was named.
    pub families: u32,
    /// In degrees.
    pub tilt: f64,
    /// The channels' scales were given.
    pub states_scale: bool,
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
    /// A shape filter's count of hits.
    Count,
    /// Where in the window those lie.
    Position,
    Band,
    Template,
}

impl FeatureKind {
    pub const ALL: [Self; 6] =
        [Self::Statistic, Self::Segment, Self::Count, Self::Position, Self::Band, Self::Template];
    pub const COUNT: usize = Self::ALL.len();
}

impl Layout {
    /// The features of a channel that follow from its hops' sums and extremes.
    pub(crate) const SUMS: u32 = feature::MEAN | feature::DEVIATION | feature::MIN | feature::MAX;

    /// The bank as it is stored; empty without one.
    pub(crate) fn bank_words(&self) -> Vec<u32> {
        self.bank.as_ref().map(OwnedBank::words).unwrap_or_default()
    }

    /// Whether a window is a few whole hops, so that their sums could be kept.
    pub(crate) fn has_whole_hops(&self) -> bool {
        let Windowing { window, hop, .. } = self.windowing;
        Windowing::WINDOWS.contains(&window)
            && hop.is_multiple_of(2)
            && window.is_multiple_of(hop)
            && (2..=Hops::MOST.into()).contains(&(window / hop))
    }

    /// How many windows a sample is in, as a whole number.
    pub(crate) fn overlap(&self) -> usize {
        let Windowing { window, hop, .. } = self.windowing;
        if self.has_takes() { 1 } else { (window / hop).max(1).into() }
    }

    /// The samples that sums and filters go over for each hop.
    pub(crate) fn span(&self) -> usize {
        if self.by_hop { self.windowing.hop } else { self.windowing.window }.into()
    }

    /// The channels whose samples the device needs, as bits.
    pub(crate) fn used_channels(&self) -> u32 {
        let of_channel = |(index, own): (usize, &Channel)| {
            u32::from(own.features | own.correlations != 0 || self.has_takes()) << index
                | own.correlations
        };
        let bank = self.bank.iter().flat_map(|bank| {
            let sources = bank.signals.iter().flat_map(|own| own.0.sources);
            let sources = sources.chain(bank.templates.iter().flat_map(|own| own.sources));
            sources.chain(bank.band_features.iter().map(|own| own.channel))
        });
        let of_bank = bank.map(|channel| 1u32.checked_shl(channel.into()).unwrap_or(0));
        self.channels
            .iter()
            .enumerate()
            .map(of_channel)
            .chain(of_bank)
            .fold(0, |all, own| all | own)
    }

    /// How many sums of products a window takes: squares, and those of correlations.
    pub(crate) fn products(&self) -> usize {
        let of_channel = |(index, own): (usize, &Channel)| {
            let is_spread = own.features & feature::DEVIATION | own.correlations != 0;
            u32::from(is_spread) << index | own.correlations
        };
        let spreads =
            self.channels.iter().enumerate().map(of_channel).fold(0, |all, own| all | own);
        let correlations: u32 = self.channels.iter().map(|own| own.correlations.count_ones()).sum();
        (spreads.count_ones() + correlations) as usize
    }

    /// What the device keeps of each hop.
    pub(crate) fn hops(&self) -> Hops {
        if !self.by_hop {
            return Hops::default();
        }
        let is_extreme =
            |own: &(usize, u32)| 1u64 << own.1 & u64::from(feature::MIN | feature::MAX) != 0;
        let shapes = self.bank.iter().flat_map(OwnedBank::features);
        let sums = self.used_channels().count_ones() as usize
            + self.feature_bits().filter(is_extreme).count()
            + (2 - usize::from(self.drops_bits)) * self.products()
            + shapes.filter(|own| !matches!(own, BankFeature::Band(_))).count();
        let Windowing { window, hop, .. } = self.windowing;
        let dropped_bits =
            if self.drops_bits { window.next_power_of_two().ilog2() as u8 } else { 0 };
        Hops { past: (window / hop - 1) as u8, dropped_bits, sums: sums as u16 }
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
            BankFeature::Filter { output: Filter::COUNT, .. } => FeatureKind::Count,
            BankFeature::Filter { .. } => FeatureKind::Position,
            BankFeature::Band(_) => FeatureKind::Band,
            BankFeature::Template(_) => FeatureKind::Template,
        };
        let bank = self.bank.iter().flat_map(OwnedBank::features);
        self.feature_bits().map(of_bit).chain(bank.map(of_bank)).collect()
    }

    /// How many features there are of each kind that has any: `statistics`, `segments`, `shape`, `bands` and `templates`.
    pub fn feature_counts(&self) -> Vec<(&'static str, usize)> {
        let mut counts = [0; FeatureKind::COUNT];
        self.kinds().into_iter().for_each(|kind| counts[kind as usize] += 1);
        let [statistics, segments, hits, positions, bands, templates] = counts;
        let all = [
            ("statistics", statistics),
            ("segments", segments),
            ("shape", hits + positions),
            ("bands", bands),
            ("templates", templates),
        ];
        all.into_iter().filter(|own| own.1 > 0).collect()
    }

    /// Whether a rate found from a time column is the stated one. Loggers run slow and jitter, so
    /// a quarter is allowed.
    pub(crate) fn rates_agree(stated_hz: f64, found_hz: f64) -> bool {
        (found_hz / stated_hz - 1.0).abs() <= 0.25
    }

    /// Whether firmware would take one rate for the other.
    pub(crate) fn is_near(rate_hz: f64, expected_hz: f64) -> bool {
        let sensor = Sensor { rate_hz: rate_hz as f32, counts_per_unit: &[] };
        sensor.check_rate((1000.0 * expected_hz).round() as u32).is_ok()
    }

    /// Whether a file whose times give this rate suits the model. It may be timed as the training
    /// files were, between `timed_hz`, and its clock may be off if the true rate `is_stated`.
    pub(crate) fn takes_timed_rate(
        &self,
        found: f64,
        is_stated: bool,
        timed_hz: Option<(f64, f64)>,
    ) -> bool {
        let as_trained = |(low, high): (f64, f64)| Self::is_near(found, found.max(low).min(high));
        self.rate_hz().is_none_or(|trained| {
            Self::is_near(found, trained)
                || timed_hz.is_some_and(as_trained)
                || (is_stated && Self::rates_agree(trained, found))
        })
    }

    /// The channels that each feature is made from, as bits.
    pub(crate) fn feature_channels(&self) -> Vec<u32> {
        let bit = |channel: u8| 1u32.checked_shl(channel.into()).unwrap_or(0);
        let bits = move |sources: [u8; 3]| sources.into_iter().fold(0, |all, own| all | bit(own));
        let own = self
            .feature_bits()
            .map(|(index, place)| 1 << index | place.checked_sub(32).map_or(0, |other| 1 << other));
        let of_bank = self.bank.iter().flat_map(|bank| {
            bank.features().map(move |feature| match feature {
                BankFeature::Statistic { signal, .. } | BankFeature::Filter { signal, .. } => {
                    bits(bank.signals[signal].0.sources)
                }
                BankFeature::Band(band) => bit(band.channel),
                BankFeature::Template(own) => bits(bank.templates[own].sources),
            })
        });
        own.chain(of_bank).collect()
    }

    /// Samples as the device's ring holds them, in the data's units again.
    pub(crate) fn in_units(&self, clip: &[i16]) -> Vec<f32> {
        let value = |(&held, channel): (&i16, &Channel)| {
            ((f64::from(held) + f64::from(channel.zero)) / f64::from(channel.counts_per_unit))
                as f32
        };
        clip.iter().zip(self.channels.iter().cycle()).map(value).collect()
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

    /// The places of the templates' features, which come last.
    pub(crate) fn templates(&self) -> std::ops::Range<usize> {
        let end = self.kinds().len();
        end - self.bank.as_ref().map_or(0, |bank| bank.templates.len())..end
    }

    /// The places of the features that are a channel's standard deviation.
    pub(crate) fn deviations(&self) -> Vec<usize> {
        self.places_of(|bit| 1 << bit == u64::from(feature::DEVIATION))
    }

    /// Up to `most` of the channels' own statistics: the deviations, then an even choice of the others.
    /// Octave bands are among those if wanted.
    pub(crate) fn telling_statistics(&self, most: usize, with_bands: bool) -> Vec<usize> {
        let left_out = if with_bands { feature::FIRST_SEGMENT } else { feature::FIRST_BAND }..32;
        let mut places = self.deviations();
        let mut others = self.places_of(|bit| !left_out.contains(&bit));
        others.retain(|place| !places.contains(place));
        places.truncate(most);
        places.extend(super::pick(
            &others,
            &super::statistics::spaced(others.len(), most - places.len()),
        ));
        places
    }

    fn places_of(&self, is_wanted: impl Fn(u32) -> bool) -> Vec<usize> {
        self.feature_bits().enumerate().filter(|own| is_wanted(own.1.1)).map(|own| own.0).collect()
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
        layout.with_cheaper_sums()
    }

    /// Keeps sums by hop where that changes no feature and lets the samples go.
    pub(crate) fn with_cheaper_sums(self) -> Self {
        let are_sums =
            self.bank.is_none() && self.channels.iter().all(|own| own.features & !Self::SUMS == 0);
        Self { by_hop: self.by_hop || (are_sums && self.has_whole_hops()), ..self }
    }
}
