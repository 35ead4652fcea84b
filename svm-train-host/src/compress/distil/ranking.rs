//! Tries the models that fit a budget, and ranks them.

use super::architecture::Architecture;
use super::distiller::{Distiller, Fold};
use super::entry::Learned;
use super::entry::{Entry, ModelKind, prefer_small};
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

    /// Those of the baseline `entries` that fit the budget, and the best students, the best first.
    pub fn rank(&self, mut entries: Vec<Entry>, budget: &Budget) -> Result<Vec<Entry>> {
        entries.retain(|entry| budget.allows(&entry.model));
        let (architectures, folds) = (self.space.architectures(budget), self.folds.len());
        // The trials share one allowance of steps, a few times that of the final run.
        let share = self.steps() * 3 / 2 / (architectures.len() * folds).max(4);
        let count =
            self.monitor.counter(Stage::Distilling, (architectures.len() + 1) * folds * 3 / 2);
        let trials = architectures
            .par_iter()
            .with_max_len(1)
            .map(|architecture| self.student_entry(architecture, Recipe::Sharp, share, &count));
        let mut students: Vec<Entry> =
            trials.filter_map(Result::transpose).collect::<Result<_>>()?;
        // Clipping departs from the teacher on purpose, so it is judged by its errors alone.
        let clips = |entry: &mut Entry| matches!(&entry.kind, ModelKind::Learned(learned) if learned.architecture.clips_tails());
        entries.extend(students.extract_if(.., clips));
        prefer_small(&mut students, |entry| entry.soft_loss);
        if let Some(best) = students.into_iter().next() {
            entries.extend(self.with_other_recipes(
                best,
                share.max(self.steps() / (2 * folds)),
                &count,
            )?);
        }
        prefer_small(&mut entries, |entry| entry.loss);
        Ok(entries)
    }

    /// The best architecture's entries, under each recipe that suits the data.
    fn with_other_recipes(
        &self,
        sharp: Entry,
        steps: usize,
        count: &(impl Fn() + Sync),
    ) -> Result<Vec<Entry>> {
        let ModelKind::Learned(learned) = &sharp.kind else { return Ok(vec![sharp]) };
        let retrain = |recipe: Recipe, suits: bool| {
            if suits {
                self.student_entry(&learned.architecture, recipe, steps, count)
            } else {
                Ok(None)
            }
        };
        let soft = retrain(Recipe::Soft, Recipe::soft_suits(self.examples, self.teacher))?;
        let balanced = retrain(Recipe::Balanced, Recipe::least_rows(self.examples).is_some())?;

        let better = soft.filter(|soft| soft.loss <= sharp.loss).unwrap_or(sharp);
        Ok(balanced.into_iter().chain([better]).collect())
    }

    /// Trains a student on each fold, calling `count` after each, and scores them together.
    fn student_entry(
        &self,
        architecture: &Architecture,
        recipe: Recipe,
        steps: usize,
        count: &(impl Fn() + Sync),
    ) -> Result<Option<Entry>> {
        let train = |fold: &Fold| {
            let transfer = match recipe {
                Recipe::Sharp => Cow::Borrowed(&fold.transfer),
                _ => Cow::Owned(TransferSet::new(
                    &fold.train,
                    &fold.teacher,
                    &fold.support,
                    &self.scaler,
                    recipe,
                    self.settings.seed,
                )),
            };
            self.trial(architecture, &transfer, fold, steps.max(300)).inspect(|_| count())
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
        let kind = ModelKind::Learned(Box::new(Learned {
            architecture: architecture.clone(),
            recipe,
            student,
        }));
        Ok(self.space.placeholder(architecture).map(|model| self.entry(kind, model, all, &rates)))
    }
}
