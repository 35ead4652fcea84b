//! Puts features on a common scale.

use crate::examples::Targets;
use crate::{Examples, Rows};
use serde::{Deserialize, Serialize};

/// How features are scaled before the kernel sees them. The result is stored in the model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Scaling {
    /// To mean 0 and standard deviation 1.
    #[default]
    Standard,
    /// To the range −1 to 1, as svm-scale does.
    #[value(name = "minmax")]
    MinMax,
    /// Not at all.
    None,
}

/// scaled = (raw − centre) · factor, for each feature.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scaler {
    /// Subtracted first.
    pub centres: Vec<f32>,
    /// Zero for a feature that never varied in training.
    pub factors: Vec<f32>,
}

impl Scaler {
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
        let (centres, spreads) = match scaling {
            Scaling::None => {
                return Self { centres: vec![0.0; rows.width()], factors: vec![1.0; rows.width()] };
            }
            Scaling::MinMax => {
                ranges.iter().map(|(low, high)| ((low + high) / 2.0, (high - low) / 2.0)).unzip()
            }
            Scaling::Standard => {
                let means = rows.means();
                let deviations = rows.deviations(&means);
                (means, deviations)
            }
        };
        let factor = |(spread, (low, high)): (&f64, (f64, f64))| {
            if low < high && *spread > 1e-30 { spread.recip() as f32 } else { 0.0 }
        };
        Self {
            centres: centres.iter().map(|&centre| centre as f32).collect(),
            factors: spreads.iter().zip(ranges).map(factor).collect(),
        }
    }

    /// Makes the features that never varied count again: in anomaly detection, any change in one
    /// is the very thing to notice. A change of 1%, or of 0.01, becomes one unit.
    fn watching_constants(mut self) -> Self {
        for (factor, centre) in
            self.factors.iter_mut().zip(&self.centres).filter(|own| *own.0 == 0.0)
        {
            *factor = 100.0 / centre.abs().max(1.0);
        }
        self
    }

    pub(crate) fn apply(&self, rows: &Rows) -> Rows {
        rows.map(|column, value| (value - self.centres[column]) * self.factors[column])
    }
}
