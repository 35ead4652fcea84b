//! Decides whether a fixed-point form agrees with the float solution.

use crate::data::Rows;
use crate::data::statistics::{deviation, mean, quantile, spaced};
use crate::diagnostics::Result;
use crate::model::{DeviceModel, Section};
use crate::svm::{Machine, decide, pairs};
use svm_infer::format::{Decision, Shape};

/// How a fixed-point form compares with the float solution, on rows that its rounding was not
/// fitted to: training rows, and blends of them, which fall near the boundary more often.
#[derive(Clone, Copy, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Agreement {
    /// Rows tried.
    pub rows: usize,
    /// The part with the same label or, in regression, a value within 1% of the spread.
    pub same: f64,
    /// The mean error of the deciding score.
    pub score_error: f64,
    #[serde(skip)]
    pub(super) is_enough: bool,
}

pub(super) struct Probes {
    shape: Shape,
    rows: Rows,
    scores: Vec<f64>,
    verdicts: Vec<Verdict>,
}

/// A row's class, and the comparison that came nearest to changing it.
struct Verdict {
    class: usize,
    /// The output that decides the comparison.
    output: usize,
    /// Where each class has its own output, the runner-up's.
    rival: Option<usize>,
}

impl Verdict {
    fn new(shape: &Shape, scores: &[f64]) -> Self {
        let class = decide(shape, scores, false).0;
        if shape.decision == Decision::Highest {
            let others = (0..scores.len()).filter(|&other| other != class);
            let rival = others.max_by(|&a, &b| scores[a].total_cmp(&scores[b]));
            return Self { class, output: class, rival };
        }
        let closest = pairs(shape.classes as usize)
            .enumerate()
            .filter(|(_, (first, second))| class == *first || class == *second)
            .map(|(output, _)| output)
            .min_by(|&a, &b| scores[a].abs().total_cmp(&scores[b].abs()));
        Self { class, output: closest.unwrap_or(0), rival: None }
    }

    /// The comparison's score, from those of one row.
    fn margin(&self, scores: &[f64]) -> f64 {
        scores[self.output] - self.rival.map_or(0.0, |rival| scores[rival])
    }
}

impl Probes {
    pub fn new(machine: &Machine, raw: &Rows, seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let count = (4 * raw.len()).clamp(500, 2400).min(4_000_000 / machine.outputs.len());
        let mut real = spaced(raw.len(), count / 2);
        random.shuffle(&mut real);
        let mut values = Vec::with_capacity(count * raw.width());
        for index in 0..count {
            if let Some(&row) = real.get(index / 2).filter(|_| index % 2 == 0) {
                values.extend(raw.row(row));
            } else {
                let (near, far, part) = (
                    raw.row(random.usize(..raw.len())),
                    raw.row(random.usize(..raw.len())),
                    0.5 * random.f32(),
                );
                values.extend(
                    near.iter().zip(far).map(|(near, far)| near * (1.0 - part) + far * part),
                );
            }
        }
        let (rows, shape) = (Rows::new(values, raw.width()), machine.shape());
        let scores = machine.scores_of(&rows);
        let verdicts =
            scores.chunks(shape.outputs()).map(|row| Verdict::new(&shape, row)).collect();
        Self { shape, rows, scores, verdicts }
    }

    /// How large scores usually get. A regression's level needs no headroom, only its spread.
    pub fn score_size(&self) -> f64 {
        let size = quantile(
            self.scores
                .iter()
                .step_by(1 + self.scores.len() / 10_000)
                .map(|score| score.abs())
                .collect(),
            0.99,
        );
        if self.shape.decision == Decision::Regression {
            size / 128.0 + deviation(&self.scores)
        } else {
            size
        }
    }

    /// A form agrees if at most `leniency` rows in a thousand are expected to flip. The last is held
    /// only to what is promised; narrower ones must leave a margin.
    pub fn check(&self, section: &Section, leniency: f64, is_last: bool) -> Result<Agreement> {
        let model = DeviceModel::new(&section.encode())?;
        let width = self.rows.width();
        // A hopeless form shows itself in the first rows.
        let (first, rest) = self.rows.values().split_at(self.rows.len().min(256) * width);
        let mut found = model.predict_values(first, width)?;
        let early = self.judge(&found.classes, &found.scores, 3.0 * leniency);
        if !early.is_enough && !is_last {
            return Ok(early);
        }
        found.append(model.predict_values(rest, width)?);
        let agreement = self.judge(&found.classes, &found.scores, leniency);
        Ok(Agreement {
            is_enough: agreement.is_enough || (is_last && agreement.same >= 0.997),
            ..agreement
        })
    }

    fn judge(&self, classes: &[usize], scores: &[f64], leniency: f64) -> Agreement {
        let verdicts = &self.verdicts[..classes.len()];
        let outputs = self.shape.outputs();
        let deciding: Vec<(f64, f64)> = verdicts
            .iter()
            .zip(self.scores.chunks(outputs).zip(scores.chunks(outputs)))
            .map(|(verdict, (exact, found))| (verdict.margin(exact), verdict.margin(found)))
            .map(|(exact, found)| (exact, (found - exact).abs()))
            .collect();
        let score_error = mean(deciding.iter().map(|pair| pair.1));
        let (same, risk) = if self.shape.decision == Decision::Regression {
            let spread =
                deviation(&self.scores).max(1e-4 * self.score_size()).max(f64::MIN_POSITIVE);
            (
                mean(deciding.iter().map(|pair| f64::from(pair.1 <= 0.01 * spread))),
                mean(deciding.iter().map(|pair| (pair.1 / spread).powi(2))).sqrt() / 2.0,
            )
        } else {
            // Nearer to zero than this, the float solution's own sign is noise.
            let tie = (1e-5 * self.score_size()).clamp(f64::MIN_POSITIVE, 1e-4);
            // Too few labels flip to count them. But a flip's chance is the error times the density
            // of scores at zero, and both can be measured on the rows nearest the boundary.
            let band = quantile(deciding.iter().map(|pair| pair.0.abs()).collect(), 0.2).max(tie);
            let risk = mean(deciding.iter().map(|&(score, error)| {
                if score.abs() <= band { error / (2.0 * band) } else { 0.0 }
            }));
            let is_tied = |row: usize| deciding[row].0.abs() + deciding[row].1 < tie;
            (
                mean(
                    (0..classes.len())
                        .map(|row| f64::from(verdicts[row].class == classes[row] || is_tied(row))),
                ),
                risk,
            )
        };
        Agreement {
            rows: classes.len(),
            same,
            score_error,
            is_enough: 1.0 - same <= 0.002 * leniency && risk <= 0.001 * leniency,
        }
    }
}
