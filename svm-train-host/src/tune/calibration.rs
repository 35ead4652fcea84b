//! Calibration: Platt scaling for probabilities, and a quantile for the anomaly threshold, both
//! from held-out predictions.

use crate::data::Examples;
use svm_infer::format::KernelKind;

/// Probabilities are a softmax of the classes' evidence: pᵢ ∝ 2^(sharpness · evidenceᵢ).
#[derive(Clone, Copy, Debug)]
pub(crate) struct Calibration {
    pub sharpness: f64,
    /// Added to a two-class score, which makes this Platt's sigmoid.
    pub offset: f64,
}

impl Calibration {
    /// For a score that is the natural log of the first class's odds.
    pub const LOG_ODDS: Self = Self { sharpness: std::f64::consts::LOG2_E / 2.0, offset: 0.0 };

    /// Minimises the log loss on `rows`, whose evidence is given row after row.
    pub fn fit(examples: &Examples, rows: &[usize], evidence: &[f32], with_offset: bool) -> Self {
        let classes = examples.class_count();
        // Platt's prior: doubting each label a little keeps the fit finite on separable data.
        let doubt = 1.0 / (rows.len() as f64 / classes as f64 + 2.0);
        let sample = crate::data::statistics::spaced(rows.len(), 200_000 / classes);
        let loss = |Self { sharpness, offset }: Self| -> f64 {
            let row_loss = |&index: &usize| {
                let logits = evidence[index * classes..][..classes].iter().enumerate();
                let logits = logits.map(|(class, &score)| {
                    sharpness * (f64::from(score) + if class == 0 { offset } else { -offset })
                });
                let truth = examples.class(rows[index]);
                let true_logit = logits.clone().nth(truth).unwrap_or(0.0);
                let rival = logits
                    .clone()
                    .enumerate()
                    .filter(|other| other.0 != truth)
                    .map(|other| other.1)
                    .fold(f64::MIN, f64::max);
                let top = true_logit.max(rival);
                let total = top + logits.map(|logit| (logit - top).exp2()).sum::<f64>().log2();
                examples.weight(rows[index]) * (total - (1.0 - doubt) * true_logit - doubt * rival)
            };
            sample.iter().map(row_loss).sum()
        };
        let mut best = Self { sharpness: 1.0, offset: 0.0 };
        for _ in 0..if with_offset && classes == 2 { 4 } else { 1 } {
            best.sharpness =
                minimum(-14.0, 14.0, |log| loss(Self { sharpness: log.exp2(), ..best })).exp2();
            if with_offset && classes == 2 {
                let reach = (8.0 / best.sharpness).min(4.0);
                best.offset = minimum(-reach, reach, |offset| loss(Self { offset, ..best }));
            }
        }
        best
    }

    /// As the shape stores it.
    pub fn stored_sharpness(&self) -> u32 {
        ((self.sharpness * 65_536.0) as u32).max(1)
    }
}

/// Golden-section search.
fn minimum(mut near: f64, mut far: f64, loss: impl Fn(f64) -> f64) -> f64 {
    let inner = |near: f64, far: f64| near + 0.618 * (far - near);
    let mut best = (inner(near, far), loss(inner(near, far)));
    for _ in 0..18 {
        let place = inner(far, near);
        let other = (place, loss(place));
        if other.1 < best.1 {
            (far, best) = (best.0, other);
        } else {
            (near, far) = (far, place);
        }
    }
    best.0
}

/// A subject so unlike the others that a threshold that suited them would find few anomalies.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct OddSubject {
    /// Who.
    pub name: String,
    /// The part of their held-out rows that the others' threshold calls anomalies.
    pub false_alarm_rate: f64,
}

/// The anomaly threshold for the held-out `scores` of `rows`, and the subjects that were set aside.
pub(crate) fn anomaly_threshold(
    examples: &Examples,
    rows: &[usize],
    scores: &[f64],
    false_alarms: f64,
    kernel: KernelKind,
) -> (f64, Vec<OddSubject>) {
    /// Subjects differ anyway; an odd one has this many times the wanted rate.
    const ODDNESS: f64 = 5.0;
    let mut limit = threshold(scores, false_alarms, kernel);
    let Some(subjects) = &examples.subjects else { return (limit, Vec::new()) };
    let mut by_subject = vec![Vec::new(); subjects.names.len()];
    for (&row, &score) in rows.iter().zip(scores) {
        by_subject[subjects.codes[row] as usize].push(score);
    }
    let alarms =
        |scores: &[f64], limit: f64| scores.iter().filter(|&&score| score <= limit).count();
    let mut odd = Vec::new();
    // Odd ones are a clear minority, or there is no telling who they are.
    for _ in 0..by_subject.iter().filter(|scores| !scores.is_empty()).count().saturating_sub(1) / 3
    {
        let lowest = crate::data::statistics::quantile(by_subject.concat(), false_alarms);
        let worst = (0..by_subject.len())
            .max_by_key(|&subject| alarms(&by_subject[subject], lowest))
            .unwrap_or(0);
        let theirs = std::mem::take(&mut by_subject[worst]);
        let others = by_subject.concat();
        let of_others = crate::data::statistics::quantile(others.clone(), false_alarms);
        let is_odd =
            alarms(&theirs, of_others) as f64 > ODDNESS * false_alarms * theirs.len() as f64;
        if !is_odd || 3 * others.len() < 2 * scores.len() {
            break;
        }
        limit = threshold(&others, false_alarms, kernel);
        odd.push((worst, theirs));
    }
    let describe = |(subject, theirs): (usize, Vec<f64>)| OddSubject {
        name: subjects.names[subject].clone(),
        false_alarm_rate: alarms(&theirs, limit) as f64 / theirs.len() as f64,
    };
    (limit, odd.into_iter().map(describe).collect())
}

/// The score that a new normal row falls below with at most the chance `false_alarms`, by rank.
/// Scores are parts of their bias, so a Gaussian kernel gives −1 far from the data.
fn threshold(held_out: &[f64], false_alarms: f64, kernel: KernelKind) -> f64 {
    let mut sorted = held_out.to_vec();
    sorted.sort_by(f64::total_cmp);
    let rank = (false_alarms * (sorted.len() + 1) as f64) as usize;
    let spread = crate::data::statistics::deviation(&sorted);
    // Step below any rows that tie; with too few rows to have that rank, well below them all.
    let step = if spread < 2e-3 { 0.01 } else { spread * if rank == 0 { 0.5 } else { 0.02 } };
    let threshold = sorted.get(rank.saturating_sub(1)).map_or(0.0, |score| score - step);
    // However few the rows, a far input must be an anomaly.
    if kernel == KernelKind::Rbf { threshold.max(-0.99) } else { threshold }
}
