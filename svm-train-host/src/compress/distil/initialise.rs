//! A student's starting point: a projection onto the principal directions of the teacher's
//! gradients (its active subspace), and k-means centres of its support vectors.

use super::adam::Parameter;
use super::architecture::Architecture;
use super::student::Student;
use super::transfer_set::{Loss, TransferSet};
use crate::data::Rows;
use crate::data::statistics::{length, principal_directions, spaced};
use crate::svm::{Machine, Scaler};
use svm_infer::format::{Decision, KernelKind};

/// Curves flatten most of each feature's range, so the kernel starts this much narrower on them.
const CURVED_BOOST: f32 = 1.4;

/// What the exact SVM knows of the features, in standardised units.
pub(super) struct Geometry {
    /// Unit gradients of its outputs, at their own support vectors.
    gradients: Rows,
    /// Each feature's kernel widths in one standard deviation: K = 2^(−|widths|²).
    scales: Vec<f32>,
}

impl Geometry {
    pub fn of(teacher: &Machine, scaler: &Scaler, raw: &Rows) -> Self {
        let width = scaler.factors.len();
        // Rank curves have no one slope, so the teacher's spread of a feature is compared with ours.
        let ranked = teacher.scaler.ranks.as_ref().map(|_| teacher.scaler.apply(raw));
        let spreads = ranked.map(|ranked| ranked.deviations(&ranked.means()));
        let stretch = |(feature, &ours): (usize, &f32)| match &spreads {
            _ if ours == 0.0 => 0.0,
            Some(spreads) => spreads[feature],
            None => f64::from(teacher.scaler.factors[feature] / ours),
        };
        let stretch: Vec<f64> = scaler.factors.iter().enumerate().map(stretch).collect();
        let mut gradients = Vec::new();
        for gradient in teacher.unit_gradients(600).iter() {
            let gradient: Vec<f64> = gradient
                .iter()
                .zip(&stretch)
                .map(|(&slope, stretch)| f64::from(slope) * stretch)
                .collect();
            let size = length(&gradient).max(1e-300);
            gradients.extend(gradient.iter().map(|slope| (slope / size) as f32));
        }
        let gaussian = teacher.kernel.kind == KernelKind::Rbf;
        // Fewer vectors have to reach further, so they start with half the γ.
        let octaves = |gamma: f64| (0.5 * gamma * std::f64::consts::LOG2_E).sqrt();
        let scale = |stretch: &f64| {
            if gaussian {
                octaves(teacher.kernel.gamma) * stretch
            } else {
                octaves(1.0 / width as f64)
            }
        };
        Self {
            gradients: Rows::new(gradients, width),
            scales: stretch.iter().map(|stretch| scale(stretch).max(1e-3) as f32).collect(),
        }
    }

    /// Features, by how much the scores depend on them.
    pub fn ranking(&self) -> Vec<usize> {
        let weights = self.gradients.fold_columns(0.0, |sum, _, slope| sum + slope * slope);
        let mut features: Vec<usize> = (0..weights.len()).collect();
        features.sort_by(|&a, &b| weights[b].total_cmp(&weights[a]));
        features
    }

    /// `view` gives what the projection sees of raw rows.
    pub fn student(
        &self,
        architecture: &Architecture,
        transfer: &TransferSet,
        view: impl Fn(&Rows) -> Rows,
        random: &mut fastrand::Rng,
    ) -> Student {
        let (width, outputs) = (architecture.features.len(), architecture.shape.outputs());
        if architecture.shape.kernel == KernelKind::Linear {
            return additive_student(width, outputs, random);
        }
        let lanes = architecture.shape.lanes();
        let sample = |rows: &Rows, most: usize| view(&rows.select(&spaced(rows.len(), most)));
        // Fewer features have to carry the distance that all did.
        let boost = (self.scales.len() as f32 / width as f32).powf(0.25)
            * if architecture.curves.is_some() { CURVED_BOOST } else { 1.0 };
        let mut scales: Vec<f32> =
            architecture.features.iter().map(|&feature| boost * self.scales[feature]).collect();
        let mut projection = Vec::new();
        if architecture.shape.projected != 0 {
            let typical = length(&scales) / (width as f64).sqrt();
            let gradients = self.gradients.select_columns(&architecture.features);
            projection = principal_directions(&gradients, lanes, 12, random)
                .concat()
                .into_iter()
                .map(|value| value as f32)
                .collect();
            // Each projected feature gets a spread of 1, and its scale takes up the difference.
            let projected = project(&projection, &sample(&transfer.raw, 1000));
            let spreads: Vec<f64> = projected
                .deviations(&projected.means())
                .into_iter()
                .map(|spread| spread.max(0.05))
                .collect();
            projection.chunks_mut(width).zip(&spreads).for_each(|(row, spread)| {
                row.iter_mut().for_each(|value| *value /= *spread as f32)
            });
            let boost = (width as f64).sqrt() / length(&spreads);
            scales = spreads
                .iter()
                .map(|spread| (spread * typical * boost.max(1.0).sqrt()) as f32)
                .collect();
        }

        let (mut vectors, mut weights) = (Vec::new(), Vec::new());
        for (class, (support, count)) in transfer
            .support
            .iter()
            .zip(shares(&transfer.support, architecture.shape.vectors as usize))
            .enumerate()
        {
            let rows = if support.is_empty() { &transfer.raw } else { support };
            let points = project(&projection, &sample(rows, 500 + 4 * count))
                .map(|lane, value| value * scales[lane]);
            vectors.extend(
                k_means(&points, count, random)
                    .iter()
                    .zip(scales.iter().cycle())
                    .map(|(value, scale)| value / scale),
            );
            let weight = |output: usize| match transfer.loss {
                Loss::Softmax => 0.5 * f32::from(output == class),
                Loss::Logistic => 0.5 - class as f32,
                Loss::Squared { .. } => 0.0,
            };
            (0..count).for_each(|_| weights.extend((0..outputs).map(weight)));
        }
        Student {
            projection: Parameter::new(projection, 0.02 / (width as f32).sqrt()),
            log_scales: Parameter::new(scales.iter().map(|scale| scale.ln()).collect(), 0.01),
            vectors: Parameter::new(vectors, 0.06),
            links: (0..weights.len()).map(|index| index % outputs).collect(),
            weights: Parameter::new(
                weights,
                if matches!(transfer.loss, Loss::Squared { .. }) { 0.02 } else { 0.2 },
            ),
            biases: Parameter::new(
                vec![0.0; outputs],
                if architecture.shape.decision == Decision::Anomaly { 0.0 } else { 0.06 },
            ),
            ..Student::default()
        }
    }
}

fn additive_student(width: usize, outputs: usize, random: &mut fastrand::Rng) -> Student {
    let weights = (0..width * outputs).map(|_| 0.1 * (random.f32() - 0.5)).collect();
    Student {
        projection: Parameter::new(weights, 0.03),
        log_scales: Parameter::new(vec![0.0; outputs], 0.0),
        biases: Parameter::new(vec![0.0; outputs], 0.06),
        ..Student::default()
    }
}

/// Multiplies each row by the projection, if there is one.
pub(super) fn project(projection: &[f32], rows: &Rows) -> Rows {
    if projection.is_empty() {
        return rows.clone();
    }
    let lanes = rows.iter().flat_map(|row| {
        projection.chunks(row.len()).map(move |direction| {
            direction.iter().zip(row).map(|(a, b)| a * b).fold(0.0, f32::algebraic_add)
        })
    });
    Rows::new(lanes.collect(), projection.len() / rows.width())
}

/// Divides the vectors among the classes, by the root of their support vectors.
fn shares(support: &[Rows], vectors: usize) -> Vec<usize> {
    let mut counts = vec![0; support.len()];
    for _ in 0..vectors {
        let claim = |class: usize| {
            (support[class].len() as f64 + 0.01).sqrt() / (counts[class] as f64 + 0.1)
        };
        let class = (0..support.len()).max_by(|&a, &b| claim(a).total_cmp(&claim(b))).unwrap_or(0);
        counts[class] += 1;
    }
    counts
}

/// k-means centres, from random points.
fn k_means(points: &Rows, count: usize, random: &mut fastrand::Rng) -> Vec<f32> {
    let mut order: Vec<usize> = (0..points.len()).collect();
    random.shuffle(&mut order);
    // A little noise parts centres that start on the same point.
    let centres: Vec<f32> = order
        .iter()
        .cycle()
        .take(count)
        .flat_map(|&point| points.row(point))
        .map(|value| value + 0.02 * (random.f32() - 0.5))
        .collect();
    crate::compress::k_means::refined(points, centres)
}
