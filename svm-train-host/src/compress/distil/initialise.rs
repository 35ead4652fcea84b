//! A student's starting point: a projection onto the principal directions of the teacher's
//! gradients (its active subspace), and k-means centres of its support vectors.

use super::architecture::Architecture;
use super::student::{Parameter, Student};
use super::transfer_set::{Loss, TransferSet};
use crate::data::Rows;
use crate::data::statistics::{length, principal_directions, spaced};
use crate::svm::{Machine, Scaler, squared_distance};
use svm_infer::format::{Decision, KernelKind};

/// What the exact SVM knows of the features, in standardised units.
pub(super) struct Geometry {
    /// Unit gradients of its outputs, at their own support vectors.
    gradients: Rows,
    /// Each feature's kernel widths in one standard deviation: K = 2^(−|widths|²).
    scales: Vec<f32>,
}

impl Geometry {
    pub fn of(teacher: &Machine, scaler: &Scaler) -> Self {
        let width = scaler.factors.len();
        let stretch: Vec<f64> = teacher
            .scaler
            .factors
            .iter()
            .zip(&scaler.factors)
            .map(|(&theirs, &ours)| if ours == 0.0 { 0.0 } else { f64::from(theirs / ours) })
            .collect();
        let mut gradients = Vec::new();
        let mut push = |gradient: Vec<f64>| {
            let gradient: Vec<f64> =
                gradient.iter().zip(&stretch).map(|(slope, stretch)| slope * stretch).collect();
            let size = length(&gradient).max(1e-300);
            gradients.extend(gradient.iter().map(|slope| (slope / size) as f32));
        };
        let gaussian = teacher.kernel.kind == KernelKind::Rbf;
        let places: Vec<_> = teacher
            .outputs
            .iter()
            .flat_map(|output| output.terms.iter().map(move |term| (output, term.0)))
            .collect();
        let affordable =
            (30_000_000 * teacher.outputs.len() / (places.len() * width + 1)).clamp(32, 600);
        for (output, vector) in
            spaced(places.len(), affordable).into_iter().map(|index| places[index])
        {
            let mut gradient = vec![0.0; width];
            for &(term, coefficient) in &output.terms {
                if teacher.is_linear() {
                    gradient[term] = coefficient;
                    continue;
                }
                let (here, there) = (teacher.vectors.row(vector), teacher.vectors.row(term));
                let pull = coefficient * teacher.kernel.value(here, there);
                gradient
                    .iter_mut()
                    .zip(there.iter().zip(here))
                    .for_each(|(slope, (&there, &here))| *slope += pull * f64::from(there - here));
            }
            push(gradient);
        }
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

    /// `inputs` are the transfer set's rows, standardised, with the architecture's features.
    pub fn student(
        &self,
        architecture: &Architecture,
        transfer: &TransferSet,
        inputs: &Rows,
        random: &mut fastrand::Rng,
    ) -> Student {
        let (width, lanes, outputs) =
            (architecture.features.len(), architecture.shape.lanes(), architecture.shape.outputs());
        // Fewer features have to carry the distance that all did.
        let boost = (self.scales.len() as f32 / width as f32).powf(0.25);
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
            let sample = project(&projection, &inputs.select(&spaced(inputs.len(), 1000)));
            let spreads: Vec<f64> = sample
                .deviations(&sample.means())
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
            let points =
                if support.is_empty() { inputs.clone() } else { architecture.view(support) };
            let points =
                project(&projection, &points.select(&spaced(points.len(), 500 + 4 * count)))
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
            step: None,
        }
    }
}

/// Multiplies each row by the projection, if there is one.
pub(super) fn project(projection: &[f32], rows: &Rows) -> Rows {
    if projection.is_empty() {
        return rows.clone();
    }
    let lanes = rows.iter().flat_map(|row| {
        projection
            .chunks(row.len())
            .map(move |direction| direction.iter().zip(row).map(|(a, b)| a * b).sum::<f32>())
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

/// A few rounds of Lloyd's algorithm, from random points.
fn k_means(points: &Rows, count: usize, random: &mut fastrand::Rng) -> Vec<f32> {
    let width = points.width();
    let mut order: Vec<usize> = (0..points.len()).collect();
    random.shuffle(&mut order);
    // A little noise parts centres that start on the same point.
    let mut centres: Vec<f32> = order
        .iter()
        .cycle()
        .take(count)
        .flat_map(|&point| points.row(point))
        .map(|value| value + 0.02 * (random.f32() - 0.5))
        .collect();
    for _ in 0..if count == 0 { 0 } else { 5 } {
        let mut members = vec![Vec::new(); count];
        for (index, point) in points.iter().enumerate() {
            let nearest = centres
                .chunks(width)
                .map(|centre| squared_distance(point, centre))
                .enumerate()
                .min_by(|a, b| a.1.total_cmp(&b.1));
            members[nearest.map_or(0, |nearest| nearest.0)].push(index);
        }
        for (centre, members) in
            centres.chunks_mut(width).zip(members).filter(|cluster| !cluster.1.is_empty())
        {
            centre
                .iter_mut()
                .zip(points.select(&members).means())
                .for_each(|(value, mean)| *value = mean as f32);
        }
    }
    centres
}
