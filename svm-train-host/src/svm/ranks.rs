//! Rank scaling: each feature goes through a curve that spreads the training rows evenly.

use crate::data::statistics::spaced;
use crate::data::{Encoding, Feature, Form, Rows, quantile_knots, rank};
use svm_infer::format::curves::HEIGHT_BITS;

const KNOTS: usize = 12;

/// For each feature, a curve from its values to their ranks among the training rows.
#[derive(Clone, Debug, PartialEq)]
pub struct Ranks(Encoding);

impl Ranks {
    pub(super) fn fit(rows: &Rows) -> Self {
        let sample = rows.select(&spaced(rows.len(), 4000));
        let feature = |(input, (least, most)): (usize, (f64, f64))| {
            let mut values: Vec<f32> =
                sample.iter().map(|row| row[input]).chain([least as f32, most as f32]).collect();
            values.sort_unstable_by(f32::total_cmp);
            let places = quantile_knots(&values, KNOTS);
            let knot = |&place: &f32| (place, (254.0 * rank(&values, place) - 127.0).round() as i8);
            // A curve of two knots is a line, which the scaler draws.
            let form = match places.len() {
                ..3 => Form::Input { fill: None },
                _ => Form::Curve { knots: places.iter().map(knot).collect(), missing: None },
            };
            Feature { input, form }
        };
        Self(Encoding::new(
            rows.width(),
            rows.ranges().into_iter().enumerate().map(feature).collect(),
        ))
    }

    pub(crate) fn width(&self) -> usize {
        self.0.inputs
    }

    pub(crate) fn apply(&self, rows: &Rows) -> Rows {
        self.0.apply(rows)
    }

    /// One encoding that does both `first` and these curves.
    pub(crate) fn after(&self, first: Encoding) -> Encoding {
        let fills = first.features.iter().map(|feature| feature.fill().unwrap_or(0.0));
        let filled = self.apply(&Rows::new(fills.collect(), self.width()));
        let join = |((source, own), &fill): ((Feature, &Feature), &f32)| match &own.form {
            Form::Curve { knots, .. } => {
                let missing =
                    source.fill().map(|_| (fill / (1 << HEIGHT_BITS) as f32).round() as i8);
                Feature { form: Form::Curve { knots: knots.clone(), missing }, ..source }
            }
            _ => source,
        };
        let features =
            first.features.into_iter().zip(&self.0.features).zip(filled.values()).map(join);
        Encoding { features: features.collect(), ..first }
    }
}
