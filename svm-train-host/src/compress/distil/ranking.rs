//! Tries the models that fit a budget, and ranks them.

use super::architecture::Architecture;
use super::curves::Stiffness;
use super::distiller::{Distiller, Fold};
use super::entry::{Entry, Learned, ModelKind, prefer_small, sort_students};
use super::scoring::answers;
use super::student::Student;
use super::transfer_set::{Loss, Recipe, TransferSet};
use crate::data::Targets;
use crate::diagnostics::{Result, Stage};
use crate::model::DeviceModel;
use crate::svm::{Fitter, Formulation, Kernel, Machine, Scaling};
use crate::target::Budget;
use crate::tune::Candidate;
use rayon::prelude::*;
use std::borrow::Cow;
use std::cmp::Reverse;

/// The size of model that the trials' steps are meant for.
const USUAL_BYTES: f64 = 4096.0;
const USUAL_FEATURES: f64 = 40.0;
/// And their steps, over all folds.
const USUAL_STEPS: f64 = 16_000.0;
/// A projection that usually does well with curves is the nearest to this.
const USUAL_PROJECTION: u8 = 11;

impl Distiller<'_> {
    /// The entries that need no distilling: the exact model, if given, and then a linear one.
    pub fn baselines(&self, exact: Option<&DeviceModel>) -> Result<Vec<Entry>> {
        let exact = exact.map(|model| {
            self.entry(ModelKind::Exact, model.clone(), self.exact_answers(), &self.exact_rates)
        });
        Ok(exact.into_iter().chain(self.linear_entry()?).collect())
    }

    fn linear_entry(&self) -> Result<Option<Entry>> {
        let formulation = match (&self.examples.targets, self.folds[0].transfer.loss) {
            (Targets::Classes(_), _) => Formulation::CSvc { cost: 10.0 },
            (Targets::Values(_), Loss::Squared { unit, .. }) => {
                Formulation::EpsilonSvr { cost: unit, epsilon: 0.2 * unit }
            }
            _ => return Ok(None),
        };
        let scaling = match self.settings.scaling {
            Scaling::Automatic => {
                self.scaler.limit.map_or(Scaling::Standard, |_| Scaling::Saturating)
            }
            given => given,
        };
        let Some(model) = self.space.linear_rival().filter(|_| !self.teacher.is_linear()) else {
            return Ok(None);
        };
        let fit = |fold: &Fold| {
            let train = fold.train.thinned(&(0..fold.train.len()).collect::<Vec<_>>(), 8000);
            let fitter = Fitter::trial(&train, scaling, self.settings.solver, self.monitor);
            Ok(fitter.fit(Kernel::LINEAR, formulation)?.machine)
        };
        let machines = self.folds.par_iter().map(fit).collect::<Result<Vec<_>>>();
        let Some(machines) = crate::compress::if_feasible(machines)? else { return Ok(None) };
        let held = |(machine, fold): (&Machine, &Fold)| {
            answers(machine, &self.examples.rows.select(&fold.held))
        };
        let all: Vec<f32> = machines.iter().zip(&self.folds).flat_map(held).collect();
        let rates = self.rates(&all, &answers(&machines[0], &self.probes.rows));
        let kind = ModelKind::Linear(Candidate { kernel: Kernel::LINEAR, formulation, scaling });
        Ok(Some(self.entry(kind, model, all, &rates)))
    }

    /// Those of the baseline `entries` that fit the budget, and the best student, the best first.
    ///
    /// Students meet in three rounds: plain architectures briefly; then the best of those with
    /// curves and other recipes; and last the winner with more steps or with rare classes repeated,
    /// beside a large one with more noise.
    /// A `quick` ranking, as each size of a sweep gets, has shorter trials.
    pub fn rank(
        &self,
        mut entries: Vec<Entry>,
        budget: &Budget,
        quick: bool,
    ) -> Result<Vec<Entry>> {
        entries.retain(|entry| budget.allows(&entry.model));
        let (architectures, folds, steps) =
            (self.space.architectures(budget), self.folds.len(), self.steps());
        let count = self.monitor.counter(Stage::Distilling, (architectures.len() + 12) * folds);
        let round = |students: Vec<Learned>, haste: f64| -> Result<Vec<Entry>> {
            let trials = students
                .into_par_iter()
                .with_max_len(1)
                .map(|student| self.student_entry(student, haste, &count));
            let mut entries = trials.filter_map(Result::transpose).collect::<Result<_>>()?;
            sort_students(&mut entries);
            Ok(entries)
        };
        let sharp = |architecture: &Architecture| Learned {
            architecture: architecture.clone(),
            recipe: Recipe::Sharp,
            steps: steps / 2,
            noise: 1.0,
        };
        let haste = (architectures.len() * folds).max(4) as f64 / 3.0;
        let first = round(architectures.iter().map(sharp).collect(), haste)?;
        // A step's time grows with the model and with its curves, so a large one's trials are cut short.
        let size = |best: &Entry| {
            (best.model.bytes().len() as f64 / USUAL_BYTES)
                .max(f64::from(best.model.shape.features) / USUAL_FEATURES)
        };
        let haste =
            first.first().map_or(1.0, size).max((folds * steps) as f64 / USUAL_STEPS).max(1.0)
                * if quick { 3.0 } else { 1.0 };
        let ranked: Vec<&Architecture> =
            first.iter().filter_map(Entry::learned).map(|own| &own.architecture).collect();
        let mut second: Vec<Learned> =
            self.curved_rivals(&ranked, budget).iter().map(sharp).collect();
        for recipe in Recipe::for_plain(self.examples, self.teacher) {
            second.extend(ranked.first().map(|best| Learned { recipe, ..sharp(best) }));
        }
        let mut best = round(second, haste)?;
        let noisier = with_most_room(&best).map(|own| Learned {
            steps: 3 * own.steps,
            noise: 2.0,
            ..own.clone()
        });
        best.truncate(1);
        if let Some(winner) = best.first().and_then(Entry::learned).cloned() {
            let longer = Learned { steps: 3 * winner.steps, ..winner.clone() };
            let noisier = noisier.filter(|_| winner.is_noisy());
            let last = [Some(longer), noisier].into_iter().flatten().filter(|_| !quick);
            let balanced = Recipe::least_rows(self.examples)
                .map(|_| Learned { recipe: Recipe::Balanced, ..winner });
            best.extend(round(last.collect(), haste)?);
            sort_students(&mut best);
            best.truncate(1);
            // Repeated rows skew the probabilities, so this one is judged by its errors alone.
            entries.extend(round(Vec::from_iter(balanced), haste)?);
        }
        entries.extend(best);
        prefer_small(&mut entries);
        Ok(entries)
    }

    /// The architectures with curves that meet the plain ones, which are `ranked` from the best.
    fn curved_rivals(&self, ranked: &[&Architecture], budget: &Budget) -> Vec<Architecture> {
        // Curves change which projection is best, so one that is usually good gets them too.
        let usual = ranked.iter().min_by_key(|own| {
            (own.shape.projected.abs_diff(USUAL_PROJECTION), Reverse(own.shape.vectors))
        });
        let few = 8 * self.examples.class_count().max(4) as u32;
        let choices = [
            (ranked.first(), Stiffness::Stiff, u32::MAX),
            (usual, Stiffness::Stiff, u32::MAX),
            (usual, Stiffness::Stiff, few),
            (ranked.first(), Stiffness::Free, u32::MAX),
            (usual, Stiffness::Free, few),
        ];
        let features = ranked.first().map_or_else(
            || (0..self.examples.rows.width()).collect(),
            |best| best.features.clone(),
        );
        let mut rivals = Vec::from_iter(self.space.additive(features, budget));
        for (plain, stiffness, vectors) in choices {
            let rival =
                plain.and_then(|plain| self.space.curved(plain, stiffness, vectors, budget));
            rivals.extend(rival.filter(|rival| !rivals.contains(rival)));
        }
        rivals
    }

    /// Trains a student on each fold, for its steps over `haste`, and scores them together. Calls
    /// `count` after each.
    fn student_entry(
        &self,
        learned: Learned,
        haste: f64,
        count: &(impl Fn() + Sync),
    ) -> Result<Option<Entry>> {
        let (architecture, recipe) = (&learned.architecture, learned.recipe);
        let brief = Learned {
            steps: ((learned.steps as f64 / haste) as usize).max(300),
            ..learned.clone()
        };
        let train = |fold: &Fold| {
            let transfer = match recipe {
                Recipe::Sharp | Recipe::Noisy => Cow::Borrowed(&fold.transfer),
                _ => Cow::Owned(TransferSet::new(
                    &fold.train,
                    &fold.teacher,
                    &fold.support,
                    &self.scaler,
                    recipe,
                    self.settings.seed,
                )),
            };
            self.train(&brief, &transfer, &fold.geometry, 1.0).inspect(|_| count())
        };
        let mut students: Vec<Student> =
            self.folds.par_iter().with_max_len(1).map(train).collect::<Result<_>>()?;
        let held = |(student, fold): (&Student, &Fold)| {
            self.student_answers(
                student,
                architecture,
                fold,
                &self.examples.rows.select(&fold.held),
            )
        };
        let all: Vec<f32> = students.iter().zip(&self.folds).flat_map(held).collect();
        let student = students.swap_remove(0);
        let probed =
            self.student_answers(&student, architecture, &self.folds[0], &self.probes.rows);
        let rates = self.rates(&all, &probed);
        let model = self.space.placeholder(architecture);
        Ok(model.map(|model| self.entry(ModelKind::Learned(Box::new(learned)), model, all, &rates)))
    }
}

/// The first noisy student that is about as large as any. A small one wins where large ones overfit,
/// and more noise may mend that.
fn with_most_room(ranked: &[Entry]) -> Option<&Learned> {
    let bytes = |entry: &Entry| entry.model.bytes().len();
    let most = ranked.iter().map(bytes).max()?;
    let large = ranked.iter().filter(|entry| 4 * bytes(entry) >= 3 * most);
    large.filter_map(Entry::learned).find(|own| own.is_noisy())
}
