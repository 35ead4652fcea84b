//! The transfer set: the rows that a student learns from, with targets that blend the label and the
//! teacher's answer.

use crate::data::statistics::{Bulk, deviation, mean, softmax, triangular};
use crate::data::{Examples, Rows, Targets};
use crate::svm::{Machine, Scaler, decide};
use svm_infer::format::Decision;

/// How closely the teacher is followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Recipe {
    /// Confident targets on the real rows: a student can then outdo its teacher.
    Sharp,
    /// As sharp, with fresh noise on the inputs at each step. Curves always have that.
    Noisy,
    /// Softer targets, also on noisy copies of the rows: on small data that keeps it from overfitting.
    Soft,
    /// As sharp, with rare classes repeated, so that a small model does not find them cheapest to lose.
    Balanced,
}

/// The teacher's part in a target is this over the number of rows, from a tenth to a half. With many
/// rows the labels know better, and a student with curves can far outdo its teacher.
const TEACHER_ROWS: f32 = 300.0;
/// The soft recipe has this many copies of each row, up to a number that is already plenty.
const COPIES: usize = 8;
const MOST_COPIES: usize = 12_000;
/// Larger data gain nothing from the soft recipe; and the copies of wide data would take gigabytes.
const MOST_SOFT_ROWS: usize = 10_000;
const MOST_SOFT_VALUES: usize = 1_500_000;
/// In standard deviations of each feature.
const NOISE: f32 = 0.12;
/// The part of the rows that a balanced transfer set brings each class up to.
const LEAST_SHARE: f64 = 0.01;
/// Kernel terms that the teacher may sum for the copies: a few seconds' work.
const MOST_COPY_TERMS: usize = 1 << 34;

/// How outputs are compared with targets.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Loss {
    /// Cross-entropy of a softmax over one output a class.
    Softmax,
    /// Cross-entropy of the first class against the second, from one output.
    Logistic,
    /// Squared error of (value − centre) / unit.
    Squared { centre: f64, unit: f64 },
}

impl Loss {
    /// A score is centre + unit · output.
    pub fn centre_and_unit(self) -> (f64, f64) {
        if let Self::Squared { centre, unit } = self { (centre, unit) } else { (0.0, 1.0) }
    }

    fn of(examples: &Examples, teacher: &Machine) -> Self {
        let bulk = |values: &[f64]| teacher.scaler.limit.and_then(|_| Bulk::of_targets(values));
        match &examples.targets {
            Targets::Classes(classes) if classes.names.len() > 2 => Self::Softmax,
            Targets::Classes(_) => Self::Logistic,
            Targets::Values(values) => Self::Squared {
                centre: bulk(values).map_or(mean(values.iter().copied()), |bulk| bulk.mean),
                unit: bulk(values).map_or(deviation(values), |bulk| bulk.deviation).max(1e-30)
                    / 2.0,
            },
            // Far from the data a score is its bias, and the small model keeps that.
            Targets::Unknown => {
                let sample =
                    examples.rows.select(&crate::data::statistics::spaced(examples.len(), 200));
                let centre = teacher.outputs[0].bias;
                Self::Squared {
                    centre,
                    unit: (mean(teacher.scores_of(&sample)) - centre).abs().max(1e-30) / 4.0,
                }
            }
        }
    }
}

#[derive(Clone)]
pub(super) struct TransferSet {
    pub raw: Rows,
    /// One value an output.
    pub targets: Rows,
    pub weights: Vec<f32>,
    pub loss: Loss,
    /// The teacher's support vectors, by class.
    pub support: Vec<Rows>,
    /// How far off a good model's output is, which penalties and noise go by: 1 for classes, and
    /// less for values that can be fitted closely.
    pub doubt: f32,
}

impl Recipe {
    /// How many rows a balanced transfer set gives a class at least, if any has fewer.
    pub fn least_rows(examples: &Examples) -> Option<usize> {
        let share = LEAST_SHARE.min(0.2 / examples.class_count() as f64);
        let least = (share * examples.len() as f64) as usize;
        examples
            .rows_by_class()
            .iter()
            .any(|rows| (1..least).contains(&rows.len()))
            .then_some(least)
    }

    /// The recipes to try on a student without curves.
    pub fn for_plain(examples: &Examples, teacher: &Machine) -> impl Iterator<Item = Self> {
        let noisy = examples.classes().map(|_| Self::Noisy);
        [Self::Sharp]
            .into_iter()
            .chain(noisy)
            .chain(Self::soft_suits(examples, teacher).then_some(Self::Soft))
    }

    fn soft_copies(examples: &Examples) -> usize {
        MOST_COPIES.min(COPIES * examples.len())
    }

    fn soft_suits(examples: &Examples, teacher: &Machine) -> bool {
        let terms: usize = teacher.outputs.iter().map(|output| 1 + output.terms.len()).sum();
        examples.classes().is_some()
            && Self::soft_copies(examples) * (terms + 64 * teacher.outputs.len()) <= MOST_COPY_TERMS
            && examples.len() < MOST_SOFT_ROWS
            && examples.rows.values().len() <= MOST_SOFT_VALUES
    }
}

impl TransferSet {
    pub fn new(
        examples: &Examples,
        teacher: &Machine,
        support_rows: &[usize],
        scaler: &Scaler,
        recipe: Recipe,
        seed: u64,
    ) -> Self {
        let (mut random, loss) = (fastrand::Rng::with_seed(seed), Loss::of(examples, teacher));
        let mut real = examples.thinned(&(0..examples.len()).collect::<Vec<_>>(), 50_000);
        if let Some(least) = Recipe::least_rows(&real).filter(|_| recipe == Recipe::Balanced) {
            let repeated =
                |rows: Vec<usize>| rows.clone().into_iter().cycle().take(least.max(rows.len()));
            real = real
                .select(&real.rows_by_class().into_iter().flat_map(repeated).collect::<Vec<_>>());
        }
        let width = real.rows.width();
        // Only the teacher can say what holds between the rows and, for anomalies, away from them.
        let made_up = if teacher.decision == Decision::Anomaly {
            crate::features::outliers(&real.rows, real.len().clamp(2000, 10_000), &mut random)
        } else {
            let count = if recipe == Recipe::Soft { Recipe::soft_copies(&real) } else { 0 };
            let jitter = |index: usize| -> Vec<f32> {
                real.rows
                    .row(index % real.len())
                    .iter()
                    .zip(&scaler.factors)
                    .map(|(&value, &factor)| {
                        if factor == 0.0 {
                            value
                        } else {
                            value + NOISE * triangular(&mut random) / factor
                        }
                    })
                    .collect()
            };
            Rows::new((0..count).flat_map(jitter).collect(), width)
        };
        let raw = Rows::new([real.rows.values(), made_up.values()].concat(), width);

        let (shape, sharpness) = (teacher.shape(), if recipe == Recipe::Soft { 1.0 } else { 2.0 });
        let (mut targets, mut errors) = (Vec::new(), Vec::new());
        let trust = if recipe == Recipe::Soft {
            0.5
        } else {
            (TEACHER_ROWS / real.len() as f32).clamp(0.1, 0.5)
        };
        let mut labels = 0..real.len();
        teacher.visit_scores(&raw, |scores| {
            let label = labels.next();
            if let Loss::Squared { centre, unit } = loss {
                let error = match (&real.targets, label) {
                    (Targets::Values(values), Some(row)) => values[row] - scores[0],
                    _ => 0.0,
                };
                // A stray target that the teacher does not follow must not pull the student either.
                let reach = 2.0 * Bulk::REACH * unit;
                let aim = scores[0] + f64::from(1.0 - trust) * error.clamp(-reach, reach);
                errors.push(error.clamp(-reach, reach) / unit);
                return targets.push(((aim - centre) / unit) as f32);
            }
            let chances = softmax(&decide(&shape, scores, true).1, sharpness);
            let blend = |(class, chance): (usize, f32)| {
                label.map_or(chance, |row| {
                    trust * chance + (1.0 - trust) * f32::from(real.class(row) == class)
                })
            };
            let outputs = if loss == Loss::Logistic { 1 } else { usize::MAX };
            targets.extend(chances.into_iter().enumerate().map(blend).take(outputs));
        });
        let typical = mean((0..real.len()).map(|row| real.weight(row)));
        let weights = (0..raw.len())
            .map(|row| if row < real.len() { (real.weight(row) / typical) as f32 } else { 1.0 })
            .collect();
        let of_class = |class: usize| {
            support_rows
                .iter()
                .copied()
                .filter(|&row| examples.class(row) == class)
                .collect::<Vec<_>>()
        };
        let support = (0..examples.class_count())
            .map(|class| examples.rows.select(&of_class(class)))
            .collect();
        let outputs = targets.len() / raw.len();
        let doubt =
            if errors.is_empty() { 1.0 } else { deviation(&errors).clamp(0.05, 1.0) as f32 };
        Self { raw, targets: Rows::new(targets, outputs), weights, loss, support, doubt }
    }
}
