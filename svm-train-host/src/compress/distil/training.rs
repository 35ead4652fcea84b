//! Trains students: briefly on a fold, or to the end on all rows.

use super::architecture::{Architecture, SPARSE_FAN};
use super::curves::Curves;
use super::descent::Schedule;
use super::distiller::{Distiller, Fold};
use super::entry::Learned;
use super::initialise::Geometry;
use super::rounding;
use super::scoring::answer_size;
use super::student::Student;
use super::transfer_set::{Loss, TransferSet};
use crate::compress::{Boxes, Quantised, quantise};
use crate::data::statistics::quantile;
use crate::data::{Examples, Rows, pick};
use crate::diagnostics::{Result, Stage};
use crate::model::Section;
use crate::svm::Scaler;
use svm_infer::format::{Decision, KernelKind, Shape};

/// With more classes than this, a batch has few rows of each, so training takes 2.5 times the steps.
const MANY_CLASSES: usize = 12;
/// Noise on the inputs, in standard deviations, is this over the root of the number of rows. It
/// keeps a student from fitting single rows, and makes a curve steep where a threshold matters.
const NOISE: f32 = 14.0;
const MOST_NOISE: f32 = 0.3;
/// Steps between chances to cancel.
const STRETCH: usize = 250;

impl Distiller<'_> {
    pub(super) fn steps(&self) -> usize {
        let many_classes = self.examples.class_count() > MANY_CLASSES;
        (3 * self.examples.len()).clamp(1500, 8000) * if many_classes { 5 } else { 2 } / 2
    }

    /// What a student takes for these rows.
    fn inputs(&self, student: &Student, architecture: &Architecture, raw: &Rows) -> Rows {
        student
            .curves
            .as_ref()
            .map_or_else(|| self.standardised(architecture, raw), |curves| curves.places(raw))
    }

    fn standardised(&self, architecture: &Architecture, raw: &Rows) -> Rows {
        architecture.view(&Scaler { limit: None, ..self.scaler.clone() }.apply(raw))
    }

    fn learn(
        &self,
        student: &mut Student,
        schedule: &Schedule,
        parts: std::ops::Range<f64>,
        random: &mut fastrand::Rng,
    ) -> Result<()> {
        let [start, end] =
            [parts.start, parts.end].map(|part| (part * schedule.length as f64) as usize);
        (start..end).step_by(STRETCH).try_for_each(|first| {
            student.learn(schedule, first..(first + STRETCH).min(end), random);
            self.monitor.check()
        })
    }

    /// Trains a new student through this `part` of its steps.
    pub(super) fn train(
        &self,
        learned: &Learned,
        transfer: &TransferSet,
        geometry: &Geometry,
        part: f64,
    ) -> Result<Student> {
        let (Learned { architecture, steps, noise, .. }, raw) = (learned, &transfer.raw);
        let mut random = fastrand::Rng::with_seed(self.settings.seed);
        let rows = self.examples.len().min(raw.len());
        let curves = architecture
            .curves
            .map(|room| Curves::new(&self.space, &architecture.features, room, transfer, rows));
        let view = |raw: &Rows| match &curves {
            Some(curves) => curves.heights_at(&curves.places(raw)),
            None => self.standardised(architecture, raw),
        };
        let mut student = geometry.student(architecture, transfer, view, &mut random);
        if learned.is_noisy() {
            student.noise = noise * transfer.doubt * (NOISE / (rows as f32).sqrt()).min(MOST_NOISE);
        }
        student.curves = curves;

        let mut inputs = self.inputs(&student, architecture, raw);
        let mut schedule = Schedule::new(&inputs, transfer, *steps, &mut random);
        self.learn(&mut student, &schedule, 0.0..0.15, &mut random)?;
        student.curves.iter_mut().for_each(|curves| curves.choose_stand_ins(&inputs));
        if architecture.shape.sparse {
            student.prune(SPARSE_FAN);
        }
        self.learn(&mut student, &schedule, 0.15..0.4, &mut random)?;

        if let Some((curves, room)) = student.curves.as_mut().zip(architecture.curves) {
            let drops = self.teacher.decision != Decision::Anomaly;
            let kept = curves.prune(architecture.shape.features as usize, room.words, drops, raw);
            inputs = curves.places(raw);
            schedule = Schedule::new(&inputs, transfer, *steps, &mut random);
            student.keep_inputs(&kept, architecture.features.len());
        }

        self.learn(&mut student, &schedule, 0.4..0.65, &mut random)?;
        student.curves.iter_mut().for_each(|curves| curves.choose_stand_ins(&inputs));
        self.learn(&mut student, &schedule, 0.65..part, &mut random)?;
        Ok(student)
    }

    /// As [`answers`], for a student of this fold.
    pub(super) fn student_answers(
        &self,
        student: &Student,
        architecture: &Architecture,
        fold: &Fold,
        raw: &Rows,
    ) -> Vec<f32> {
        let scores = student.scores(&self.inputs(student, architecture, raw));
        match fold.transfer.loss {
            Loss::Softmax => scores,
            Loss::Logistic => scores.iter().flat_map(|&score| [score, -score]).collect(),
            Loss::Squared { centre, unit } => {
                let size = answer_size(&fold.teacher);
                scores
                    .iter()
                    .map(|&score| ((centre + unit * f64::from(score)) / size) as f32)
                    .collect()
            }
        }
    }

    /// Trains a student on all rows. The last steps are quantisation-aware: first the inputs are
    /// rounded, then the vectors, and what is still free makes up for each.
    pub fn finish(&self, learned: &Learned) -> Result<Distilled> {
        let (Learned { architecture, recipe, .. }, examples, seed) =
            (learned, self.examples, self.settings.seed);
        let mut transfer =
            TransferSet::new(examples, self.teacher, &[], &self.scaler, *recipe, seed);
        transfer.support = self.folds[0].transfer.support.clone();
        // If more steps helped on the folds, still more are likely to.
        let steps = learned.steps * if learned.steps > self.steps() { 4 } else { 3 } / 2;
        let is_additive = architecture.shape.kernel == KernelKind::Linear;
        let mut student = self.train(
            &Learned { steps, ..learned.clone() },
            &transfer,
            &self.folds[0].geometry,
            if is_additive { 1.0 } else { 0.85 },
        )?;
        self.monitor.report(Stage::Distilling, 0.95);

        let front = self.fix_front(&mut student, architecture);
        let (raw, examples) =
            (front.apply(&transfer.raw), examples.with_rows(front.apply(&examples.rows)));
        let Front { mut section, scaler, features, .. } = front;
        let taken = examples.layout.is_some().then_some(features);
        let quantised = if is_additive {
            let machine = rounding::additive_machine(&student, scaler, transfer.loss, &section);
            let mut quantised =
                quantise::fixed_section(&machine, &examples.rows, seed, self.monitor)?;
            (quantised.section.layout, quantised.section.encoding) =
                (section.layout, section.encoding);
            Quantised { agreement: None, ..quantised }
        } else {
            let mut random = fastrand::Rng::with_seed(!seed);
            let (grid, inputs) = rounding::fix_inputs(
                &mut student,
                &scaler,
                architecture.limit,
                &raw,
                &mut section,
            )?;
            let schedule = Schedule::new(&inputs, &transfer, steps, &mut random);
            self.learn(&mut student, &schedule, 0.85..0.925, &mut random)?;
            student.vectors.rate = 0.0;
            self.learn(&mut student, &schedule, 0.925..1.0, &mut random)?;
            if self.teacher.decision == Decision::Anomaly {
                keep_false_alarms(&mut student, &inputs, &transfer, examples.len());
            }
            rounding::fix_outputs(&student, transfer.loss, &mut section);
            Quantised { section, grid, agreement: None }
        };
        Ok(Distilled { quantised, examples, taken, boxes: architecture.boxes })
    }

    /// Settles which features the scaler gets, and takes the student's curves from it to make them.
    fn fix_front(&self, student: &mut Student, architecture: &Architecture) -> Front {
        let Some(mut curves) = student.curves.take() else {
            let (features, Scaler { centres, factors, .. }) =
                (architecture.features.clone(), &self.scaler);
            let scaler = Scaler::linear(pick(centres, &features), pick(factors, &features));
            return Front {
                section: self.space.empty_section(architecture),
                scaler,
                features,
                curves: None,
            };
        };
        let features: Vec<usize> = curves.curves.iter().map(|curve| curve.feature).collect();
        let shape = Shape { features: features.len() as u32, ..architecture.shape };
        let mut section = self.space.empty_section(&Architecture {
            features: features.clone(),
            shape,
            curves: None,
            ..*architecture
        });
        let (mut encoding, scaler) = curves.round(&self.space.encoding);
        if section.layout.is_some() {
            // A window's other features are not even computed.
            encoding.inputs = features.len();
            (0..).zip(&mut encoding.features).for_each(|(input, feature)| feature.input = input);
        }
        section.shape.short_scaler &= rounding::suits_short_scaler(&scaler);
        section.encoding = Some(encoding);
        Front { section, scaler, features, curves: Some(curves) }
    }
}

/// A finished student's stages up to its scaler.
struct Front {
    section: Section,
    scaler: Scaler,
    /// Which of the examples' features it reads.
    features: Vec<usize>,
    curves: Option<Curves>,
}

impl Front {
    /// What the scaler gets for these rows of the examples' features.
    fn apply(&self, raw: &Rows) -> Rows {
        let Scaler { centres, factors, .. } = &self.scaler;
        match &self.curves {
            Some(curves) => curves
                .heights_at(&curves.places(raw))
                .map(|curve, height| centres[curve] + height / factors[curve]),
            None => raw.select_columns(&self.features),
        }
    }
}

/// A finished student, which still lacks its guard and calibration.
pub(crate) struct Distilled {
    pub quantised: Quantised,
    /// The training examples, with the features that its scaler gets.
    pub examples: Examples,
    /// For recordings, the features of a window that it takes.
    pub taken: Option<Vec<usize>>,
    /// The guard that the budget has room for.
    pub boxes: Boxes,
}

/// Scales the weights so that the least normal of the first `real` rows score as the teacher's do.
fn keep_false_alarms(student: &mut Student, inputs: &Rows, transfer: &TransferSet, real: usize) {
    let low = |scores: &[f32]| {
        quantile(scores.iter().take(real).map(|&score| score.into()).collect(), 0.01)
    };
    let factor =
        (low(transfer.targets.values()) / low(&student.scores(inputs)).max(1e-6)).clamp(0.1, 10.0);
    student.weights.values.iter_mut().for_each(|weight| *weight *= factor as f32);
}
