//! Synthetic faults: made-up feature rows that stand in for anomalies.

use crate::data::statistics::gaussian;
use crate::data::{Layout, Rows};
use crate::svm::flattened;
use svm_infer::format::feature;

/// Stand-ins for the anomalies that training never sees: rows with half their features taken from
/// another row, which falls between clusters, and rows with noise, which falls outside them.
pub(crate) fn outliers(rows: &Rows, count: usize, random: &mut fastrand::Rng) -> Rows {
    let whole = rows.deviations(&rows.means());
    // Far values may be strays or a second normal state, so outliers come at both scales, and
    // from between and beyond them.
    let (mut bulk, far, ranges) = (whole.clone(), flattened(rows), rows.ranges());
    far.iter().for_each(|(feature, near)| bulk[*feature] = near.deviation);
    let mut values = Vec::new();
    for index in 0..count {
        let spreads = if index % 4 == 0 { &bulk } else { &whole };
        let (base, other, noise) = (
            rows.row(random.usize(..rows.len())),
            rows.row(random.usize(..rows.len())),
            2.0 * random.f64(),
        );
        if index % 4 == 3 && !far.is_empty() {
            let feature = far[random.usize(..far.len())].0;
            let (low, high) = ranges[feature];
            values.extend_from_slice(base);
            values[index * rows.width() + feature] =
                (low + (3.0 * random.f64() - 1.0) * (high - low)) as f32;
            continue;
        }
        for ((&base, &other), spread) in base.iter().zip(other).zip(spreads) {
            values.push(if index % 2 == 0 {
                base + (noise * spread * gaussian(random)) as f32
            } else if random.bool() {
                base
            } else {
                other
            });
        }
    }
    Rows::new(values, rows.width())
}

impl Layout {
    /// Which feature is a channel's mean, if any is.
    pub(crate) fn mean_feature(&self, channel: usize) -> Option<usize> {
        self.feature_bits().position(|bit| bit == (channel, feature::MEAN.trailing_zeros()))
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
        let entries = || self.feature_bits().zip(features).filter(|entry| entry.0.0 == channel);
        let find = |mask: u32| {
            entries().find(|entry| entry.0.1 == mask.trailing_zeros()).map(|entry| *entry.1)
        };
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
        // Band levels are left as they are.
        let bands = &features[self.feature_bits().count()..];
        self.feature_bits().zip(features).map(change).chain(bands.iter().copied()).collect()
    }
}
