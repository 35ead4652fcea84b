//! Learns each plan on part of the data, judges it on the rest, and finishes the winner.

use super::lesson::{Lesson, Loss, Manner, softmax};
use super::plan::{Plan, Planner, SPARSE_FAN};
use super::probes::{Lapse, Probes};
use super::start::Geometry;
use super::student::{Course, Student};
use super::{Budget, Contender, optional, store};
use crate::calibrate::{Calibration, anomaly_threshold};
use crate::device::DeviceModel;
use crate::emulate::Core;
use crate::examples::{Targets, pick};
use crate::fit::{Fit, Fitter};
use crate::job::Job;
use crate::machine::{Machine, decide};
use crate::progress::Stage;
use crate::quantize::Quantised;
use crate::scale::{Scaler, Scaling};
use crate::select::{Candidate, HeldOut, Huber, loss_weights};
use crate::solve::Formulation;
use crate::statistics::{mean, quantile, spaced};
use crate::{Error, Examples, Kernel, Result, Rows};
use rayon::prelude::*;
use std::borrow::Cow;
use svm_infer::format::{Decision, KernelKind, winner};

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
    /// The one measure that entries are chosen by. For classes, the error rate plus the mean recall
    /// lost in lapses; in regression, the mean squared error; for anomalies, the faults missed.
    pub loss: f64,
    /// For a learned classifier, the Brier score against half the label and half the exact SVM. It
    /// picks one of the shapes' short trials with far less noise than errors do.
    soft_loss: f64,
}

struct Fold {
    train: Examples,
    held: Vec<usize>,
    teacher: Machine,
    /// The teacher's support rows in `train`.
    support: Vec<usize>,
    lesson: Lesson,
    geometry: Geometry,
    /// The exact SVM's answers for the held-out rows.
    answers: Vec<f32>,
}

pub(super) struct Contest<'a> {
    job: &'a Job<'a>,
    teacher: &'a Machine,
    scaler: Scaler,
    folds: Vec<Fold>,
    probes: Probes,
    /// The first fold's teacher's rates on the probes.
    exact_rates: Vec<f64>,
    pub planner: Planner<'a>,
}

impl<'a> Contest<'a> {
    /// With the teacher's `fit`, each fold gets a teacher that has not seen its held-out rows.
    pub fn new(job: &'a Job<'a>, fit: Option<&Fit>, teacher: &'a Machine) -> Result<Self> {
        let (examples, seed) = (job.examples, job.options.seed);
        job.monitor.report(Stage::Shrinking, 0.0);
        let scaling = teacher.scaler.limit.map_or(Scaling::Standard, |_| Scaling::Saturating);
        let scaler = Scaler::for_training(scaling, examples);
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
                Fitter::trial(&train, fit.scaling, job.options, job.monitor)
                    .fit(teacher.kernel, fit.formulation)
            };
            let own = fit.map(fitter).transpose()?;
            let support = own.as_ref().map_or((0..train.len()).collect(), Fit::support_rows);
            let teacher = own.map_or_else(|| teacher.clone(), |own| own.machine);
            Ok(Fold {
                lesson: Lesson::new(&train, &teacher, &support, &scaler, Manner::Sharp, seed),
                geometry: Geometry::of(&teacher, &scaler),
                answers: answers(&teacher, &examples.rows.select(&held)),
                teacher,
                support,
                train,
                held,
            })
        };
        let folds: Vec<Fold> = splits.par_iter().map(prepare).collect::<Result<_>>()?;
        let first = folds.first().ok_or_else(|| {
            Error::Data("there are too few rows to hold some out, which a budget needs".into())
        })?;
        let probes = Probes::new(examples, &scaler, seed);
        let ranking = match teacher.decision {
            Decision::Anomaly => probes.ranking(&scaler),
            _ => first.geometry.ranking(),
        };
        let probed = answers(&first.teacher, &probes.rows);
        let support = match fit {
            Some(fit) => fit.support_rows().len(),
            None if teacher.is_linear() => examples.len(),
            None => teacher.vectors.len(),
        };
        let planner = Planner::new(examples, job.options, &scaler, ranking, support);
        let mut contest =
            Self { job, teacher, scaler, folds, probes, exact_rates: Vec::new(), planner };
        contest.exact_rates = contest.rates(&contest.exact_answers(), &probed);
        Ok(contest)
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
            .map(|&model| {
                self.entry(Form::Exact, model.clone(), self.exact_answers(), &self.exact_rates)
            })
            .collect();
        let formulation = match (&self.job.examples.targets, self.folds[0].lesson.loss) {
            (Targets::Classes(_), _) => Formulation::CSvc { cost: 10.0 },
            (Targets::Values(_), Loss::Squared { unit, .. }) => {
                Formulation::EpsilonSvr { cost: unit, epsilon: 0.2 * unit }
            }
            _ => return Ok(entries),
        };
        let scaling = match self.job.options.scaling {
            Scaling::Automatic => {
                self.scaler.limit.map_or(Scaling::Standard, |_| Scaling::Saturating)
            }
            given => given,
        };
        if let Some(model) = self.planner.linear_rival().filter(|_| !self.teacher.is_linear()) {
            let fit = |fold: &Fold| {
                let train = fold.train.thinned(&(0..fold.train.len()).collect::<Vec<_>>(), 8000);
                let fitter = Fitter::trial(&train, scaling, self.job.options, self.job.monitor);
                Ok(fitter.fit(Kernel::LINEAR, formulation)?.machine)
            };
            if let Some(machines) =
                optional(self.folds.par_iter().map(fit).collect::<Result<Vec<_>>>())?
            {
                let held = |(machine, fold): (&Machine, &Fold)| {
                    answers(machine, &self.job.examples.rows.select(&fold.held))
                };
                let all: Vec<f32> = machines.iter().zip(&self.folds).flat_map(held).collect();
                let rates = self.rates(&all, &answers(&machines[0], &self.probes.rows));
                let form = Form::Linear(Candidate { kernel: Kernel::LINEAR, formulation, scaling });
                entries.push(self.entry(form, model, all, &rates));
            }
        }
        Ok(entries)
    }

    /// The finalists that fit the budget, the best first.
    pub fn rank(&self, mut entries: Vec<Entry>, budget: &Budget) -> Result<Vec<Entry>> {
        entries.retain(|entry| budget.allows(&entry.model));
        let plans = self.planner.plans(budget);
        // The trials share one allowance of work, a few times that of the final run.
        let (share, folds) =
            (self.steps() * 3 / 2 / (plans.len() * self.folds.len()).max(4), self.folds.len());
        let count = self.job.monitor.counter(Stage::Shrinking, (plans.len() + 1) * folds * 3 / 2);
        let lessons = |manner: Manner| -> Vec<Cow<'_, Lesson>> {
            let seed = self.job.options.seed;
            let lesson = |fold: &Fold| {
                Lesson::new(&fold.train, &fold.teacher, &fold.support, &self.scaler, manner, seed)
            };
            match manner {
                Manner::Sharp => {
                    self.folds.iter().map(|fold| Cow::Borrowed(&fold.lesson)).collect()
                }
                _ => self.folds.par_iter().map(|fold| Cow::Owned(lesson(fold))).collect(),
            }
        };
        let try_plan = |plan: Plan, manner, steps: usize| -> Result<Option<Entry>> {
            let lessons = lessons(manner);
            let trials =
                self.folds.par_iter().zip(&lessons).with_max_len(1).map(|(fold, lesson)| {
                    self.trial(&plan, lesson, fold, steps.max(300)).inspect(|_| count())
                });
            let mut students: Vec<Student> = trials.collect::<Result<_>>()?;
            let held = |(student, fold): (&Student, &Fold)| {
                self.student_answers(
                    student,
                    &plan,
                    fold,
                    &self.job.examples.rows.select(&fold.held),
                )
            };
            let all: Vec<f32> = students.iter().zip(&self.folds).flat_map(held).collect();
            let probed =
                self.student_answers(&students[0], &plan, &self.folds[0], &self.probes.rows);
            let rates = self.rates(&all, &probed);
            Ok(self.planner.mock(&plan).map(|model| {
                self.entry(
                    Form::Learned(plan, manner, Box::new(students.swap_remove(0))),
                    model,
                    all,
                    &rates,
                )
            }))
        };
        let trials =
            plans.into_par_iter().with_max_len(1).map(|plan| try_plan(plan, Manner::Sharp, share));
        let mut learned: Vec<Entry> =
            trials.filter_map(Result::transpose).collect::<Result<_>>()?;
        // Taming departs from the teacher on purpose, so it is judged by its errors alone.
        let tames =
            |entry: &mut Entry| matches!(&entry.form, Form::Learned(plan, ..) if plan.tames());
        entries.extend(learned.extract_if(.., tames));
        prefer_small(&mut learned, |entry| entry.soft_loss);
        learned.truncate(1);
        if let Some(Entry { form: Form::Learned(plan, ..), loss, .. }) = learned.first().cloned() {
            let steps = share.max(self.steps() / (2 * folds));
            if Manner::soft_suits(self.job.examples, self.teacher) {
                // Following the teacher is the safer way, so the sharp one has to be clearly better.
                let soft = try_plan(plan.clone(), Manner::Soft, steps)?;
                learned =
                    soft.filter(|soft| 0.9 * soft.loss <= loss).map_or(learned, |soft| vec![soft]);
            }
            if Manner::least_rows(self.job.examples).is_some() {
                entries.extend(try_plan(plan, Manner::Balanced, steps)?);
            }
        }
        entries.extend(learned);
        prefer_small(&mut entries, |entry| entry.loss);
        Ok(entries)
    }

    fn steps(&self) -> usize {
        let many_classes = self.job.examples.class_count() > 12;
        (3 * self.job.examples.len()).clamp(1500, 8000) * if many_classes { 5 } else { 2 } / 2
    }

    fn inputs(&self, plan: &Plan, raw: &Rows) -> Rows {
        plan.view(&Scaler { limit: None, ..self.scaler.clone() }.apply(raw))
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

    fn trial(&self, plan: &Plan, lesson: &Lesson, fold: &Fold, length: usize) -> Result<Student> {
        let mut random = fastrand::Rng::with_seed(self.job.options.seed);
        let inputs = self.inputs(plan, &lesson.raw);
        let course = Course { inputs: &inputs, lesson, length, peak: 1.0 };
        let mut student = fold.geometry.student(plan, lesson, &inputs, &mut random);
        self.learn(&mut student, &course, 0.0..0.15, &mut random)?;
        if plan.shape.sparse {
            student.prune(SPARSE_FAN);
        }
        self.learn(&mut student, &course, 0.15..1.0, &mut random)?;
        Ok(student)
    }

    /// As [`answers`], for a student of this fold.
    fn student_answers(&self, student: &Student, plan: &Plan, fold: &Fold, raw: &Rows) -> Vec<f32> {
        let scores = student.scores(&self.inputs(plan, raw));
        match fold.lesson.loss {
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
            limit: None,
        };
        let (grid, inputs) = store::fix_inputs(
            &mut student,
            &scaler,
            plan.limit,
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

    /// Each probe group's rate, from a model's answers for the held-out rows and for the probes.
    fn rates(&self, held: &[f32], probed: &[f32]) -> Vec<f64> {
        let classes: Vec<usize> = if self.teacher.decision == Decision::Anomaly {
            let scores: Vec<f64> = held.iter().map(|&score| score.into()).collect();
            let threshold = self.job.options.false_alarms.map_or(0.0, |rate| {
                anomaly_threshold(self.job.examples, &self.held(), &scores, rate, KernelKind::Rbf).0
            });
            probed.iter().map(|&score| usize::from(f64::from(score) <= threshold)).collect()
        } else {
            probed.chunks(self.job.examples.class_count()).map(|own| winner(own).into()).collect()
        };
        self.probes.rates(&classes)
    }

    /// What the finished model has lost, against the exact SVM.
    pub fn lapses(&self, form: &Form, model: &DeviceModel) -> Result<Vec<Lapse>> {
        let mut rows = self.probes.rows.clone();
        if let Form::Learned(plan, ..) = form {
            rows = rows.select_columns(&plan.features);
        }
        let (shape, mut exact) = (self.teacher.shape(), Vec::new());
        let answer = |scores: &[f64]| exact.push(decide(&shape, scores, false).0);
        self.teacher.visit_scores(&self.probes.rows, None, answer);
        let mut own = Vec::new();
        for part in model.predict_parts(&Examples::from_rows(rows, Vec::new())?) {
            own.extend(part?.classes);
        }
        Ok(self.probes.lapses(&self.probes.rates(&own), &self.probes.rates(&exact)))
    }

    /// An entry's predictions for the held-out rows.
    pub fn held_out(&self, entry: &Entry) -> HeldOut {
        let predictions = match self.job.examples.classes() {
            Some(classes) => {
                entry.answers.chunks(classes.names.len()).map(|own| winner(own).into()).collect()
            }
            None => entry.answers.iter().map(|&answer| answer.into()).collect(),
        };
        HeldOut { rows: self.held(), predictions, ..HeldOut::default() }
    }

    fn entry(&self, form: Form, model: DeviceModel, answers: Vec<f32>, rates: &[f64]) -> Entry {
        let (loss, soft_loss) = self.losses(&answers, rates);
        Entry { form, model, answers, loss, soft_loss }
    }

    fn losses(&self, answers: &[f32], rates: &[f64]) -> (f64, f64) {
        if self.teacher.decision == Decision::Anomaly {
            let missed = 1.0 - mean(rates.iter().copied());
            return (missed, missed);
        }
        let huber = Huber::for_targets(&self.job.examples.targets);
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
                        weights[row] * f64::from(usize::from(winner(own)) != class),
                        weights[row] * f64::from(brier),
                    );
                }
            };
            // What even the exact SVM loses to a stray target would make every model look tied.
            let stray = (huber.loss(f64::from(exact[0]) - truth) - huber.knee.powi(2)).max(0.0);
            let loss = weights[row] * (huber.loss(f64::from(own[0]) - truth) - stray).max(0.0);
            (loss, loss)
        };
        let (hard, soft): (Vec<f64>, Vec<f64>) =
            held.iter().zip(answers.chunks(width)).zip(exact.chunks(width)).map(row_losses).unzip();
        let lapses = self.probes.lapses(rates, &self.exact_rates);
        let lost: f64 = lapses.iter().map(|lapse| lapse.exact - lapse.found).sum();
        (mean(hard) + lost / examples.class_count() as f64, mean(soft))
    }

    fn quality(&self, loss: f64) -> f64 {
        if self.teacher.decision == Decision::Regression { loss.sqrt() } else { 1.0 - loss }
    }

    pub fn exact_quality(&self) -> f64 {
        self.quality(self.losses(&self.exact_answers(), &self.exact_rates).0)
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

/// For each row, each class's evidence, a value, or an anomaly score as a part of its bias.
fn answers(machine: &Machine, raw: &Rows) -> Vec<f32> {
    let (shape, size, mut all) = (machine.shape(), answer_size(machine), Vec::new());
    machine.visit_scores(raw, None, |scores| match shape.decision {
        Decision::Anomaly | Decision::Regression => all.push((scores[0] / size) as f32),
        _ => all.extend(decide(&shape, scores, true).1),
    });
    all
}

fn answer_size(machine: &Machine) -> f64 {
    if machine.decision == Decision::Anomaly {
        machine.outputs[0].bias.abs().max(1e-30)
    } else {
        1.0
    }
}

/// Sorts by loss, and those within 2% of the best by size.
pub(super) fn prefer_small(entries: &mut [Entry], loss: impl Fn(&Entry) -> f64) {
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
