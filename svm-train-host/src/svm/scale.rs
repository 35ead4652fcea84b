//! Puts features on a common scale.

use crate::data::statistics::{Bulk, deviation, spaced};
use crate::data::{Examples, Rows, Targets};
use crate::svm::Ranks;
use serde::{Deserialize, Serialize};

/// How features are scaled before the kernel sees them. The result is stored in the model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Scaling {
    /// Standard, or saturating, weighted or ranked if that does clearly better on held-out rows.
    #[default]
    #[cfg_attr(feature = "cli", value(name = "auto"))]
    Automatic,
    /// To mean 0 and standard deviation 1.
    Standard,
    /// As standard, but measured without far values, which are held to 8 standard deviations.
    Saturating,
    /// As standard, and then stretched by how much each feature matters.
    Weighted,
    /// As weighted, after a curve that takes each value to its rank.
    Ranked,
    /// To the range −1 to 1, as svm-scale does.
    #[cfg_attr(feature = "cli", value(name = "minmax"))]
    MinMax,
    /// Not at all.
    None,
}

impl Scaling {
    /// Whether it learns from the targets. The fitter does that part, and any ranks; [`Scaler::fit`] does
    /// the rest.
    pub(crate) fn weighs(self) -> bool {
        matches!(self, Self::Weighted | Self::Ranked)
    }

    /// The size of a regression's targets, which C, ε and the tolerance are relative to.
    pub(crate) fn target_spread(self, targets: &[f64]) -> f64 {
        let bulk = (self == Self::Saturating).then(|| Bulk::of_targets(targets)).flatten();
        bulk.map_or_else(|| deviation(targets), |bulk| bulk.deviation)
    }
}

/// scaled = (raw − centre) · factor, for each feature, held to ±`limit`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scaler {
    /// Subtracted first.
    pub centres: Vec<f32>,
    /// Zero for a feature that never varied in training.
    pub factors: Vec<f32>,
    /// Only with saturating scaling. A model file keeps it after the rest of the machine.
    #[serde(skip)]
    pub limit: Option<f32>,
    /// Only with ranked scaling: curves that the raw features go through first.
    #[serde(skip)]
    pub ranks: Option<Ranks>,
}

impl Scaler {
    /// One that only moves and stretches each feature.
    pub(crate) fn linear(centres: Vec<f32>, factors: Vec<f32>) -> Self {
        Self { centres, factors, limit: None, ranks: None }
    }

    /// As [`fit`](Self::fit), for training on these examples.
    pub(crate) fn for_training(scaling: Scaling, examples: &Examples) -> Self {
        let scaler = Self::fit(scaling, &examples.rows);
        if matches!(examples.targets, Targets::Unknown) {
            scaler.watching_constants()
        } else {
            scaler
        }
    }

    pub(crate) fn fit(scaling: Scaling, rows: &Rows) -> Self {
        let ranges = rows.ranges();
        let (mut centres, mut spreads): (Vec<f64>, Vec<f64>) = match scaling {
            Scaling::None => {
                let width = rows.width();
                return Self::linear(vec![0.0; width], vec![1.0; width]);
            }
            Scaling::MinMax => {
                ranges.iter().map(|(low, high)| ((low + high) / 2.0, (high - low) / 2.0)).unzip()
            }
            _ => {
                let means = rows.means();
                let deviations = rows.deviations(&means);
                (means, deviations)
            }
        };
        let saturates = scaling == Scaling::Saturating;
        for (feature, bulk) in if saturates { flattened(rows) } else { Vec::new() } {
            (centres[feature], spreads[feature]) = (bulk.mean, bulk.deviation);
        }
        let factor = |(spread, (low, high)): (&f64, (f64, f64))| {
            if low < high && *spread > 1e-30 { spread.recip() as f32 } else { 0.0 }
        };
        Self {
            centres: centres.iter().map(|&centre| centre as f32).collect(),
            factors: spreads.iter().zip(ranges).map(factor).collect(),
            limit: saturates.then_some(Bulk::REACH as f32),
            ranks: None,
        }
    }

    /// Makes the features that never varied count again: in anomaly detection, any change in one
    /// is the very thing to notice. A change of 1%, or of 0.01, becomes one unit.
    fn watching_constants(mut self) -> Self {
        for (factor, centre) in
            self.factors.iter_mut().zip(&self.centres).filter(|pair| *pair.0 == 0.0)
        {
            *factor = 100.0 / centre.abs().max(1.0);
        }
        self
    }

    pub(crate) fn apply(&self, rows: &Rows) -> Rows {
        let limit = self.limit.unwrap_or(f32::INFINITY);
        let ranked = self.ranks.as_ref().map(|ranks| ranks.apply(rows));
        let mut values = ranked.as_ref().unwrap_or(rows).values().to_vec();
        for row in values.chunks_mut(rows.width()) {
            for (value, (centre, factor)) in
                row.iter_mut().zip(self.centres.iter().zip(&self.factors))
            {
                *value = ((*value - centre) * factor).clamp(-limit, limit);
            }
        }
        Rows::new(values, rows.width())
    }
}

/// The features that standard scaling would flatten, because far values inflate their deviation.
pub(crate) fn flattened(rows: &Rows) -> Vec<(usize, Bulk)> {
    let deviations = rows.deviations(&rows.means());
    let sample = rows.select(&spaced(rows.len(), (200_000 / rows.width()).clamp(200, 2000)));
    let bulk = |(feature, &deviation): (usize, &f64)| {
        let values: Vec<f64> = sample.iter().map(|row| row[feature].into()).collect();
        Some((feature, Bulk::if_inflated(&values, deviation)?))
    };
    deviations.iter().enumerate().filter_map(bulk).collect()
}
