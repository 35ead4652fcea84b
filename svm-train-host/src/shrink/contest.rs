//! Learns each plan on part of the data, judges it on the rest, and finishes the winner.

use super::lesson::{Lesson, Loss, Manner, softmax};
use super::plan::{Plan, Planner, SPARSE_FAN};
use super::start::Geometry;
use super::student::{Course, Student};
use super::{Budget, Contender, optional, store};
use crate::calibrate::Calibration;
use crate::device::DeviceModel;
use crate::emulate::Core;
use crate::examples::{Targets, pick};
use crate::fit::{Fit, Fitter};
use crate::job::Job;
use crate::machine::{Machine, decide};
use crate::progress::Stage;
use crate::quantize::Quantised;
use crate::scale::{Scaler, Scaling};
use crate::select::{Candidate, loss_weights};
use crate::solve::Formulation;
use crate::statistics::{mean, quantile, spaced};
use crate::{Error, Examples, Kernel, Result, Rows};
use rayon::prelude::*;
use svm_infer::format::Decision;

/// More folds are used until this many rows have been held out.
const ENOUGH_HELD_OUT: usize = 2400;
/// Steps between chances to cancel.
const STRETCH: usize = 250;

#[derive(Clone)]
pub(super) enum Form {
    Exact,
    Linear(Candidate),
    /// With the student of the first fold.
    Learned(Plan, Manner, Box<Student>),
}

#[derive(Clone)]
pub(super) struct Entry {
    pub form: Form,
    /// The model, or one of its size.
    pub model: DeviceModel,
    /// For each held-out row, each class's evidence, or the one score.
    answers: Vec<f32>,
    /// Error rate, or mean squared error.
    loss: f64,
    /// For a learned model, the Brier score against half the label and half the exact SVM, which
    /// ranks them with far less noise than errors do.
    soft_loss: f64,
}

struct Fold {
    train: Examples,
    held: Vec<usize>,
    lesson: Lesson,
    /// Only for small data.
    soft_lesson: Option<Lesson>,
    geometry: Geometry,
    /// The exact SVM's answers for the held-out rows.
    answers: Vec<f32>,
}

pub(super) struct Contest<'a> {
    job: &'a Job<'a>,
    teacher: &'a Machine,
    scaler: Scaler,
    folds: Vec<Fold>,
    pub planner: Planner<'a>,
}

impl<'a> Contest<'a> {
    /// With the teacher's `fit`, each fold gets a teacher that has not seen its held-out rows.
    pub fn new(job: &'a Job<'a>, fit: Option<&Fit>, teacher: &'a Machine) -> Result<Self> {
        let (examples, seed) = (job.examples, job.options.seed);
        job.monitor.report(Stage::Shrinking, 0.0);
        let scaler = Scaler::for_training(Scaling::Standard, examples);
        let wanted = (ENOUGH_HELD_OUT * job.folds.count()).div_ceil(examples.len());
        let splits: Vec<_> = (0..job.folds.count())
            .map(|fold| job.folds.split(fold))
            .filter(|split| !split.0.is_empty() && !split.1.is_empty())
            .take(wanted)
            .collect();
        let prepare = |(train, held): &(Vec<usize>, Vec<usize>)| -> Result<Fold> {
            let (train, held) =
                (examples.thinned(train, 50_000), pick(held, &spaced(held.len(), 6000)));
            let fitter = |fit: &Fit| {
                Fitter::trial(&train, job.options, job.monitor).fit(teacher.kernel, fit.formulation)
            };
            let own = fit.map(fitter).transpose()?;
            let (machine, support) = match &own {
                Some(own) => (&own.machine, own.support_rows()),
                None => (teacher, (0..train.len()).collect()),
            };
            let lesson = |manner| Lesson::new(&train, machine, &support, &scaler, manner, seed);
            let soft_lesson = Manner::soft_suits(examples).then(|| lesson(Manner::Soft));
            Ok(Fold {
                lesson: lesson(Manner::Sharp),
                soft_lesson,
                geometry: Geometry::of(machine, &scaler),
                answers: answers(machine, &examples.rows.select(&held)),
                train,
                held,
            })
        };
        let folds: Vec<Fold> = splits.par_iter().map(prepare).collect::<Result<_>>()?;
        let ranking = folds
            .first()
            .ok_or_else(|| {
                Error::Data("there are too few rows to hold some out, which a budget needs".into())
            })?
            .geometry
            .ranking();
        let support = match fit {
            Some(fit) => fit.support_rows().len(),
            None if teacher.is_linear() => examples.len(),
            None => teacher.vectors.len(),
        };
        let planner = Planner::new(examples, job.options, teacher, ranking, support);
        Ok(Self { job, teacher, scaler, folds, planner })
    }

    fn held(&self) -> Vec<usize> {
        self.folds.iter().flat_map(|fold| fold.held.clone()).collect()
    }

    pub fn rows(&self) -> usize {
        self.held().len()
    }

    fn exact_answers(&self) -> Vec<f32> {
        self.folds.iter().flat_map(|fold| fold.answers.clone()).collect()
    }

    /// The exact model, if given, and then a linear one.
    pub fn fixed_entries(&self, exact: Option<&DeviceModel>) -> Result<Vec<Entry>> {
        let mut entries: Vec<Entry> = exact
            .iter()
            .map(|&model| self.entry(Form::Exact, model.clone(), self.exact_answers()))
            .collect();
        let formulation = match (&self.job.examples.targets, self.folds[0].lesson.loss) {
            (Targets::Classes(_), _) => Formulation::CSvc { cost: 10.0 },
            (Targets::Values(_), Loss::Squared { unit, .. }) => {
                Formulation::EpsilonSvr { cost: unit, epsilon: 0.2 * unit }
            }
            _ => return Ok(entries),
        };
        if let Some(model) = self
            .planner
            .linear_mock(self.teacher)
            .filter(|model| !self.teacher.is_linear() && model.shape.outputs() < 100)
        {
            let answer = |fold: &Fold| {
                let train = fold.train.thinned(&(0..fold.train.len()).collect::<Vec<_>>(), 8000);
                let fit = Fitter::trial(&train, self.job.options, self.job.monitor)
                    .fit(Kernel::LINEAR, formulation)?;
                Ok(answers(&fit.machine, &self.job.examples.rows.select(&fold.held)))
            };
            let all = optional(self.folds.par_iter().map(answer).collect::<Result<Vec<_>>>())?;
            entries.extend(all.map(|all| {
                self.entry(
                    Form::Linear(Candidate { kernel: Kernel::LINEAR, formulation }),
                    model,
                    all.concat(),
                )
            }));
        }
        Ok(entries)
    }

    /// Everything that fits the budget, the best first.
    pub fn rank(&self, mut entries: Vec<Entry>, budget: &Budget) -> Result<Vec<Entry>> {
        entries.retain(|entry| budget.allows(&entry.model));
        let plans = self.planner.plans(budget);
        // The trials share one allowance of work, a few times that of the final run.
        let (share, folds) =
            (self.steps() * 3 / 2 / (plans.len() * self.folds.len()).max(4), self.folds.len());
        let count = self.job.monitor.counter(Stage::Shrinking, (plans.len() + 1) * folds * 3 / 2);
        let try_plan = |plan: Plan, manner, steps: usize| -> Result<Option<Entry>> {
            let trials =
                self.folds.par_iter().with_max_len(1).map(|fold| {
                    self.trial(&plan, manner, fold, steps.max(300)).inspect(|_| count())
                });
            let (mut students, answers): (Vec<Student>, Vec<Vec<f32>>) =
                trials.collect::<Result<Vec<_>>>()?.into_iter().unzip();
            Ok(self.planner.mock(&plan).map(|model| {
                self.entry(
                    Form::Learned(plan, manner, Box::new(students.swap_remove(0))),
                    model,
                    answers.concat(),
                )
            }))
        };
        let trials =
            plans.into_par_iter().with_max_len(1).map(|plan| try_plan(plan, Manner::Sharp, share));
        let mut learned: Vec<Entry> =
            trials.filter_map(Result::transpose).collect::<Result<_>>()?;
        // Saturating departs from the teacher on purpose, so it is judged by its errors alone.
        entries.extend(learned.extract_if(.., |entry| entry.model.shape.saturates));
        prefer_small(&mut learned, |entry| entry.soft_loss);
        let others = learned.split_off(learned.len().min(1));
        if let Some(Entry { form: Form::Learned(plan, ..), loss, .. }) =
            learned.first().filter(|_| self.folds[0].soft_lesson.is_some())
        {
            // Following the teacher is the safer way, so the sharp one has to be clearly better.
            let soft = try_plan(plan.clone(), Manner::Soft, share.max(self.steps() / (2 * folds)))?
                .filter(|soft| 0.9 * soft.loss <= *loss);
            learned = soft.map_or(learned, |soft| vec![soft]);
        }
        entries.extend(learned);
        prefer_small(&mut entries, |entry| entry.loss);
        Ok([entries, others].concat())
    }

    fn steps(&self) -> usize {
        let many_classes = self.job.examples.class_count() > 12;
        (3 * self.job.examples.len()).clamp(1500, 8000) * if many_classes { 5 } else { 2 } / 2
    }

    fn inputs(&self, plan: &Plan, raw: &Rows) -> Rows {
        plan.view(&self.scaler.apply(raw))
    }

    fn learn(
        &self,
        student: &mut Student,
        course: &Course<'_>,
        parts: std::ops::Range<f64>,
        random: &mut fastrand::Rng,
    ) -> Result<()> {
        let [start, end] =
            [parts.start, parts.end].map(|part| (part * course.length as f64) as usize);
        (start..end).step_by(STRETCH).try_for_each(|first| {
            student.learn(course, first..(first + STRETCH).min(end), random);
            self.job.monitor.check()
        })
    }

    fn trial(
        &self,
        plan: &Plan,
        manner: Manner,
        fold: &Fold,
        length: usize,
    ) -> Result<(Student, Vec<f32>)> {
        let lesson =
            fold.soft_lesson.as_ref().filter(|_| manner == Manner::Soft).unwrap_or(&fold.lesson);
        let mut random = fastrand::Rng::with_seed(self.job.options.seed);
        let inputs = self.inputs(plan, &lesson.raw);
        let course = Course { inputs: &inputs, lesson, length, peak: 1.0 };
        let mut student = fold.geometry.student(plan, lesson, &inputs, &mut random);
        self.learn(&mut student, &course, 0.0..0.15, &mut random)?;
        if plan.shape.sparse {
            student.prune(SPARSE_FAN);
        }
        self.learn(&mut student, &course, 0.15..1.0, &mut random)?;
        let scores = student.scores(&self.inputs(plan, &self.job.examples.rows.select(&fold.held)));
        let answers = match lesson.loss {
            Loss::Softmax => scores,
            Loss::Logistic => scores.iter().flat_map(|&score| [score, -score]).collect(),
            Loss::Squared { centre, unit } => {
                scores.iter().map(|&score| (centre + unit * f64::from(score)) as f32).collect()
            }
        };
        Ok((student, answers))
    }

    /// Trains a trial's student further on all rows, and through its rounding.
    pub fn finish(
        &self,
        plan: &Plan,
        manner: Manner,
        student: &Student,
        calibration: Option<Calibration>,
    ) -> Result<DeviceModel> {
        let (examples, seed) = (self.job.examples, self.job.options.seed);
        let (mut student, mut random) = (student.clone(), fastrand::Rng::with_seed(!seed));
        let lesson = Lesson::new(examples, self.teacher, &[], &self.scaler, manner, seed);
        let course = Course {
            inputs: &self.inputs(plan, &lesson.raw),
            lesson: &lesson,
            length: self.steps(),
            peak: 0.7,
        };
        self.learn(&mut student, &course, 0.0..0.85, &mut random)?;
        self.job.monitor.report(Stage::Shrinking, 0.95);

        let mut section = self.planner.empty_section(plan);
        let scaler = Scaler {
            centres: pick(&self.scaler.centres, &plan.features),
            factors: pick(&self.scaler.factors, &plan.features),
        };
        let (grid, inputs) = store::fix_inputs(
            &mut student,
            &scaler,
            &lesson.raw.select_columns(&plan.features),
            &mut section,
        )?;
        let course = Course { inputs: &inputs, ..course };
        self.learn(&mut student, &course, 0.85..0.925, &mut random)?;
        student.vectors.rate = 0.0;
        self.learn(&mut student, &course, 0.925..1.0, &mut random)?;
        if self.teacher.decision == Decision::Anomaly {
            keep_false_alarms(&mut student, &inputs, &lesson, examples.len());
        }
        store::fix_outputs(&student, lesson.loss, &mut section);
        let kept =
            Examples { rows: examples.rows.select_columns(&plan.features), ..examples.clone() };
        self.job.finish(
            Quantised { section, grid, agreement: None },
            &kept,
            plan.boxes,
            calibration,
        )
    }

    pub fn calibration(&self, entry: &Entry) -> Option<Calibration> {
        self.job
            .options
            .probability
            .then(|| Calibration::fit(self.job.examples, &self.held(), &entry.answers, false))
    }

    fn entry(&self, form: Form, model: DeviceModel, answers: Vec<f32>) -> Entry {
        let (loss, soft_loss) = self.losses(&answers);
        Entry { form, model, answers, loss, soft_loss }
    }

    fn losses(&self, answers: &[f32]) -> (f64, f64) {
        let (examples, held, exact) = (self.job.examples, self.held(), self.exact_answers());
        let weights = loss_weights(examples, self.job.options.metric);
        let width = answers.len() / held.len();
        let row_losses = |((&row, own), exact): ((&usize, &[f32]), &[f32])| {
            let truth = match &examples.targets {
                Targets::Values(values) => values[row],
                Targets::Unknown => exact[0].into(),
                Targets::Classes(_) => {
                    let class = examples.class(row);
                    let aims = softmax(exact, 2.0)
                        .into_iter()
                        .enumerate()
                        .map(|(other, chance)| (chance + f32::from(other == class)) / 2.0);
                    let brier: f32 = softmax(own, if width == 2 { 0.5 } else { 1.0 })
                        .iter()
                        .zip(aims)
                        .map(|(chance, aim)| (chance - aim).powi(2))
                        .sum();
                    return (
                        weights[row]
                            * f64::from(usize::from(svm_infer::format::winner(own)) != class),
                        weights[row] * f64::from(brier),
                    );
                }
            };
            let loss = weights[row] * (f64::from(own[0]) - truth).powi(2);
            (loss, loss)
        };
        let (hard, soft): (Vec<f64>, Vec<f64>) =
            held.iter().zip(answers.chunks(width)).zip(exact.chunks(width)).map(row_losses).unzip();
        (mean(hard), mean(soft))
    }

    fn quality(&self, loss: f64) -> f64 {
        if self.job.examples.classes().is_some() { 1.0 - loss } else { loss.sqrt() }
    }

    pub fn exact_quality(&self) -> f64 {
        self.quality(self.losses(&self.exact_answers()).0)
    }

    pub fn describe(&self, entry: &Entry) -> Contender {
        let (model, shape) = (&entry.model, &entry.model.shape);
        Contender {
            kind: match entry.form {
                Form::Exact => "exact",
                Form::Linear(_) => "linear",
                Form::Learned(..) => "learned",
            },
            features: shape.features as usize,
            projected: shape.projected as usize,
            vectors: shape.vectors as usize,
            bytes: model.bytes().len(),
            instructions: Core::ALL.map(|core| model.instructions(core)),
            quality: self.quality(entry.loss),
        }
    }
}

fn answers(machine: &Machine, raw: &Rows) -> Vec<f32> {
    let (shape, scores) = (machine.shape(), machine.scores(raw));
    if shape.classes < 2 || shape.decision == Decision::Anomaly {
        return scores.iter().map(|&score| score as f32).collect();
    }
    scores.chunks(shape.outputs()).flat_map(|own| decide(&shape, own, true).1).collect()
}

/// Sorts by loss, and those within 2% of the best by size.
fn prefer_small(entries: &mut [Entry], loss: impl Fn(&Entry) -> f64) {
    entries.sort_by(|a, b| loss(a).total_cmp(&loss(b)));
    let tie = entries.first().map_or(0.0, |best| 1.02 * loss(best));
    let tied = entries.partition_point(|entry| loss(entry) <= tie);
    // Sizes within a tenth are the same budget, filled differently.
    if let Some(smallest) =
        (0..tied).min_by_key(|&index| entries[index].model.bytes().len()).filter(|&index| {
            10 * entries[index].model.bytes().len() < 9 * entries[0].model.bytes().len()
        })
    {
        entries[..=smallest].rotate_right(1);
    }
}

/// Scales the weights so that the least normal of the first `real` rows score as the teacher's do.
fn keep_false_alarms(student: &mut Student, inputs: &Rows, lesson: &Lesson, real: usize) {
    let low = |scores: &[f32]| {
        quantile(scores.iter().take(real).map(|&score| score.into()).collect(), 0.01)
    };
    let factor =
        (low(lesson.targets.values()) / low(&student.scores(inputs)).max(1e-6)).clamp(0.1, 10.0);
    student.weights.values.iter_mut().for_each(|weight| *weight *= factor as f32);
}
