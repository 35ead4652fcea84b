//! The small model on learned features: a projection to the few directions that the teacher's scores
//! vary in, and a few Gaussian vectors for each class there.

use super::adam::Parameter;
use super::architecture::{Extras, SPARSE_FAN, byte_shape, placeholder};
use super::descent::Schedule;
use super::initialise::project;
use super::rounding;
use super::student::Student;
use super::transfer_set::{Loss, TransferSet};
use crate::compress::Quantised;
use crate::data::statistics::{gaussian, length, principal_directions, softmax};
use crate::data::{Examples, Layout, Rows};
use crate::diagnostics::Result;
use crate::features::learn::Taught;
use crate::model::{DeviceModel, Section};
use crate::svm::Scaler;
use fastrand::Rng;
use svm_infer::format::{GROUP, Shape};

/// Each further direction costs a byte for every feature, and more features are worth more.
const MOST_LANES: usize = 20;
/// Examples of a class that share no samples, for each of its vectors, which are from two to twelve.
const ROWS_A_VECTOR: usize = 40;
/// Turns the teacher's scores into probabilities.
const SHARPNESS: f32 = 6.0;
/// Noise on each feature, in standard deviations. It makes the model spread its trust over many.
const NOISE: f32 = 0.6;
const STEPS: usize = 2000;

/// The form of the model, before its features are known.
pub(crate) struct Head<'a> {
    examples: &'a Examples,
    shape: Shape,
    extras: Extras,
}

/// A head that was trained, but not yet rounded.
pub(crate) struct TrainedHead {
    student: Student,
    transfer: TransferSet,
    scaler: Scaler,
    section: Section,
}

impl<'a> Head<'a> {
    /// For these examples' classes. Its vectors take about a fifth of `bytes` at most.
    pub fn new(examples: &'a Examples, extras: Extras, bytes: usize) -> Self {
        let classes = examples.class_count();
        // Overlapping windows say little more than one of them does, and spare vectors learn the wearers.
        let overlap = examples.layout.as_ref().map_or(1, Layout::overlap);
        let each = (examples.len() / overlap / classes / ROWS_A_VECTOR).clamp(2, 12);
        // With more vectors than classes need, spare lanes let a class bend round another.
        let lanes = (classes - 1 + each / 3)
            .min(MOST_LANES)
            .min((bytes / 200).max(2 * GROUP))
            .next_multiple_of(GROUP)
            .max(GROUP);
        let vectors = (each * classes)
            .max(16)
            .min(bytes / 5 / (lanes + 5))
            .max(classes)
            .next_multiple_of(GROUP);
        let shape = Shape {
            projected: lanes as u8,
            vectors: vectors as u32,
            saturates: true,
            short_scaler: true,
            ..byte_shape(examples, extras)
        };
        Self { examples, shape, extras }
    }

    fn section(&self, layout: Layout) -> Section {
        Section {
            shape: Shape { features: layout.kinds().len() as u32, ..self.shape },
            classes: self.examples.targets.decision().1,
            layout: Some(layout),
            ..Section::default()
        }
    }

    /// A model of zeros with the size and speed that this head has on these features.
    pub fn placeholder(&self, layout: Layout) -> Option<DeviceModel> {
        placeholder(self.section(layout), false, self.extras)
    }

    /// `clips` gives each of the learner's clips its row in the examples, and `weights` are those rows'.
    pub fn train(
        &self,
        taught: &Taught,
        clips: &[usize],
        weights: &[f64],
        seed: u64,
    ) -> TrainedHead {
        let mut random = Rng::with_seed(seed);
        let (classes, outputs) = (taught.scores.width(), self.shape.outputs());
        // Half the label and half the teacher; a blend has only the teacher.
        let (mut chances, mut row_weights) = (Vec::new(), Vec::new());
        for (scores, origin) in taught.scores.iter().zip(&taught.origins) {
            let label = origin.map(|clip| self.examples.class(clips[clip]));
            let own = softmax(scores, SHARPNESS).into_iter().enumerate();
            chances.extend(own.map(|(class, chance)| {
                label.map_or(chance, |own| (chance + f32::from(own == class)) / 2.0)
            }));
            row_weights.push(origin.map_or(1.0, |clip| weights[clips[clip]] as f32));
        }
        let chances = Rows::new(chances, classes);
        let mut student = self.student(taught, &chances, &mut random);

        let transfer = TransferSet {
            targets: chances.select_columns(&(0..outputs).collect::<Vec<_>>()),
            weights: row_weights,
            loss: if classes == 2 { Loss::Logistic } else { Loss::Softmax },
            support: Vec::new(),
            doubt: 1.0,
            raw: taught.rows.clone(),
        };
        let schedule = Schedule::new(&transfer.raw, &transfer, STEPS, &mut random);
        student.learn(&schedule, 0..STEPS / 6, &mut random);
        if self.shape.sparse {
            student.prune(SPARSE_FAN);
        }
        student.learn(&schedule, STEPS / 6..STEPS * 9 / 10, &mut random);
        TrainedHead {
            student,
            transfer,
            scaler: taught.scaler.clone(),
            section: self.section(taught.layout.clone()),
        }
    }

    /// Starts from the linear model: its leading directions, and vectors amid each class.
    fn student(&self, taught: &Taught, chances: &Rows, random: &mut Rng) -> Student {
        let (width, lanes, classes) = (taught.rows.width(), self.shape.lanes(), chances.width());
        let linear = project(taught.weights.values(), &taught.rows);
        let mixes = principal_directions(&linear, lanes.min(classes - 1), 12, random);
        let mut projection: Vec<f32> = Vec::new();
        for mix in &mixes {
            projection.extend((0..width).map(|feature| {
                mix.iter()
                    .zip(taught.weights.iter())
                    .map(|(part, own)| *part as f32 * own[feature])
                    .sum::<f32>()
            }));
        }
        projection.resize_with(lanes * width, || random.f32() - 0.5);
        // Each lane gets a spread of 1, and its scale says how much it counts. Spare lanes start small.
        let projected = project(&projection, &taught.rows);
        let mut spreads: Vec<f64> =
            projected.deviations(&projected.means()).iter().map(|own| own.max(1e-6)).collect();
        for (row, spread) in projection.chunks_mut(width).zip(&spreads) {
            row.iter_mut().for_each(|value| *value /= *spread as f32);
        }
        let projected = projected.map(|lane, value| value / spreads[lane] as f32);
        let spare = 0.1 * spreads[0];
        spreads[mixes.len()..].fill(spare);
        let log_scales =
            spreads.iter().map(|spread| (spread / length(&spreads)).ln() as f32).collect();

        let (mut vectors, mut weights, outputs) = (Vec::new(), Vec::new(), self.shape.outputs());
        for class in (0..classes).cycle().take(self.shape.vectors as usize) {
            let mut members: Vec<usize> =
                (0..chances.len()).filter(|&row| chances.row(row)[class] > 0.5).collect();
            members = random.choose_multiple(members, 4);
            vectors.extend(projected.select(&members).means().into_iter().map(|mean| mean as f32));
            weights.extend((0..outputs).map(|output| {
                if classes == 2 { 0.5 - class as f32 } else { 0.5 * f32::from(output == class) }
            }));
        }
        Student {
            projection: Parameter::new(projection, 0.02 / (width as f32).sqrt()),
            log_scales: Parameter::new(log_scales, 0.01),
            vectors: Parameter::new(vectors, 0.06),
            links: (0..weights.len()).map(|index| index % outputs).collect(),
            weights: Parameter::new(weights, 0.2),
            biases: Parameter::new(vec![0.0; outputs], 0.06),
            noise: NOISE,
            ..Student::default()
        }
    }
}

impl TrainedHead {
    /// Each class's evidence for each row of raw features.
    pub fn evidence(&self, raw: &Rows) -> Vec<f32> {
        let scores = self.student.scores(&self.scaler.apply(raw));
        match self.transfer.loss {
            Loss::Logistic => scores.iter().flat_map(|&score| [score, -score]).collect(),
            _ => scores,
        }
    }

    /// Rounds it to bytes, with the last steps of training making up for that.
    pub fn round(self, seed: u64) -> Result<Quantised> {
        let Self { mut student, transfer, scaler, mut section } = self;
        let mut random = Rng::with_seed(!seed);
        // Rounded inputs cannot take fresh noise, so they get theirs beforehand.
        let scales = scaler.centres.iter().zip(&scaler.factors).cycle();
        let noisy = |(value, (centre, factor)): (&f32, (&f32, &f32))| {
            centre + (value + NOISE * gaussian(&mut random) as f32) / factor
        };
        let raw = transfer.raw.values().iter().zip(scales).map(noisy);
        let raw = Rows::new(raw.collect(), transfer.raw.width());
        let (limit, scaler) =
            (scaler.limit.unwrap_or(f32::INFINITY), Scaler { limit: None, ..scaler });
        let (grid, inputs) =
            rounding::fix_inputs(&mut student, &scaler, limit, &raw, &mut section)?;
        let schedule = Schedule::new(&inputs, &transfer, STEPS, &mut random);
        student.learn(&schedule, STEPS * 8 / 10..STEPS * 9 / 10, &mut random);
        student.vectors.rate = 0.0;
        student.learn(&schedule, STEPS * 9 / 10..STEPS, &mut random);
        rounding::fix_outputs(&student, transfer.loss, &mut section);
        Ok(Quantised { section, grid, agreement: None })
    }
}
