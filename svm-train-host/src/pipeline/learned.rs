//! A classifier of recordings whose features are learned.
//!
//! Thresholds, copies, the teacher, the selection and the head are all made anew inside each fold, so
//! the estimate is that of the whole method.

use super::convert::assemble;
use super::prepare::Prepared;
use crate::compress::{Boxes, Finalist, Head};
use crate::data::statistics::mean;
use crate::data::{Examples, Rows};
use crate::diagnostics::{Monitor, Result, SettingError, Stage};
use crate::features::learn::{Learner, Recipe, Selection, Taught};
use crate::model::DeviceModel;
use crate::pipeline::{Learning, Options, Precision, Task};
use crate::svm::{Fit, Formulation, Kernel, Machine, Output, Scaling};
use crate::target::{Budget, Core};
use crate::tune::{Calibration, HeldOut, loss_weights};
use rayon::prelude::*;
use svm_infer::engine::winner;
use svm_infer::format::{Decision, KernelKind};

/// The size of a model that was given no limit in bytes.
const MOST_BYTES: usize = 32 << 10;
/// On held-out takes, twice as many gained nothing for twice the instructions and RAM.
const MOST_FEATURES: usize = 300;
/// Each feature takes eight bytes of RAM, and a long window's frames have taken much of it.
const MOST_FEATURES_IF_LONG: usize = 224;
const LONG_WINDOW: u16 = 1024;
/// A budget with room for fewer features is better spent on plain statistics.
const LEAST_FEATURES: usize = 12;
/// Rows that the teacher scores, for the saved model and, to save time, in a fold.
const FINAL_ROWS: usize = 6000;
const FOLD_ROWS: usize = 3000;
/// A feature that takes this many instructions on a Cortex-M0 must be as useful as two that take none.
const ALLOWANCE: f32 = 400.0;

/// The saved model and what is known of it.
pub(super) struct Learned {
    pub device: DeviceModel,
    pub fit: Fit,
    pub learning: Learning,
    pub held_out: HeldOut,
    pub sweep: Option<Vec<Finalist>>,
}

struct Run<'a> {
    examples: &'a Examples,
    learner: Learner<'a>,
    recipe: Recipe,
    weights: Vec<f64>,
    options: &'a Options,
}

/// `None` if the features are given, or plain statistics do as well, or the budget is too small.
pub(super) fn train(
    data: &Prepared<'_>,
    options: &Options,
    monitor: &Monitor<'_>,
) -> Result<Option<Learned>> {
    let examples = &*data.examples;
    let search = examples.layout.as_ref().and_then(|layout| layout.search);
    let is_demanded = search.is_some_and(|search| search.tilt > 0.0 || search.wants_shapes);
    let give_up =
        || if is_demanded { Err(SettingError::CannotLearnFeatures.into()) } else { Ok(None) };
    let splits = (0..data.folds.count()).map(|fold| data.folds.split(fold));
    let splits: Vec<_> =
        splits.filter(|(train, held)| !train.is_empty() && !held.is_empty()).collect();
    if !is_open(options) || splits.is_empty() {
        return give_up();
    }
    let Some(learner) = Learner::new(examples, options.seed)? else { return give_up() };
    let (recipe, recipes) = learner.compare(&splits, monitor)?;
    if recipe.is_plain() {
        return Ok(None);
    }
    let run =
        Run { examples, learner, recipe, weights: loss_weights(examples, options.metric), options };

    let count = monitor.counter(Stage::Learning, splits.len() + 2);
    let selection = run.select(&run.learner, FINAL_ROWS)?;
    let limit = Budget { bytes: options.budget.bytes.or(Some(MOST_BYTES)), ..options.budget };
    if run.fitting(&selection, &limit).is_none() {
        return give_up();
    }
    count();
    let sizes =
        (9..=14).map(|power| Budget { bytes: Some(1 << power), ..limit }).filter(|_| options.sweep);
    let budgets: Vec<Budget> = [limit].into_iter().chain(sizes).collect();
    let evidence = |(train, held): &(Vec<usize>, Vec<usize>)| {
        monitor.check()?;
        run.held_out_evidence(train, held, &budgets).inspect(|_| count())
    };
    let by_fold: Vec<Vec<Vec<f32>>> =
        splits.par_iter().with_max_len(1).map(evidence).collect::<Result<_>>()?;
    let held: Vec<usize> = splits.iter().flat_map(|split| split.1.iter().copied()).collect();
    let size = |(index, budget): (usize, &Budget)| {
        let evidence: Vec<f32> =
            by_fold.iter().flat_map(|fold| fold[index].iter().copied()).collect();
        run.size(&selection, *budget, &held, evidence)
    };
    let sizes: Vec<Size> = budgets.iter().enumerate().filter_map(size).collect();
    // With a sweep, a smaller size that did better is saved in place of the full one.
    let rivals = sizes.iter().filter(|size| size.finalist.bytes <= sizes[0].finalist.bytes);
    let chosen = rivals
        .rev()
        .max_by(|a, b| a.finalist.quality.total_cmp(&b.finalist.quality))
        .unwrap_or(&sizes[0]);

    let taught = selection.taught(chosen.finalist.features);
    let all: Vec<usize> = (0..examples.len()).collect();
    let quantised = run
        .head(&chosen.budget)
        .train(&taught, &all, &run.weights, options.seed)
        .round(options.seed)?;
    let layout = Some(taught.layout.clone());
    let learned =
        Examples { layout, clips: None, ..examples.with_rows(run.learner.rows(&taught.layout)?) };
    let calibration =
        options.probability.then(|| Calibration::fit(examples, &held, &chosen.evidence, false));
    let device = assemble(quantised, &learned, &data.folds, Boxes::None, calibration, options)?;
    count();
    let mut sweep: Vec<Finalist> = sizes[1..].iter().map(|size| size.finalist.clone()).collect();
    sweep.dedup_by_key(|finalist| finalist.bytes);
    Ok(Some(Learned {
        device,
        fit: linear_fit(&taught, examples),
        learning: Learning {
            recipes,
            warps: recipe.warps,
            candidates: selection.candidates(),
            examples: learned,
        },
        held_out: HeldOut {
            rows: held,
            predictions: run.predictions(&chosen.evidence),
            ..HeldOut::default()
        },
        sweep: options.sweep.then_some(sweep),
    }))
}

/// A kernel or its settings are given for the features that the user knows, so those then stay.
fn is_open(options: &Options) -> bool {
    options.task == Task::Classify
        && options.precision == Precision::Fixed
        && options.scaling == Scaling::Automatic
        && options.kernel.is_none_or(|kernel| kernel == KernelKind::Rbf)
        && options.gamma.or(options.cost).or(options.nu).is_none()
}

/// The method's held-out results within one budget.
struct Size {
    budget: Budget,
    finalist: Finalist,
    evidence: Vec<f32>,
}

impl Run<'_> {
    fn head(&self, budget: &Budget) -> Head<'_> {
        Head::new(self.examples, self.options.probability, budget.bytes.unwrap_or(MOST_BYTES))
    }

    fn select(&self, learner: &Learner<'_>, rows: usize) -> Result<Selection> {
        // A tight limit on time makes cheap features worth more. Larger cores do about twice the work.
        let per_feature =
            |(most, core): (u64, Core)| most as f32 / if core == Core::M0 { 100.0 } else { 50.0 };
        let allowance = self.options.budget.instructions.map_or(ALLOWANCE, per_feature);
        let bytes = self.options.budget.bytes.filter(|_| !self.options.sweep).unwrap_or(MOST_BYTES);
        let is_long =
            self.examples.layout.as_ref().is_some_and(|own| own.windowing.window >= LONG_WINDOW);
        let most = if is_long { MOST_FEATURES_IF_LONG } else { MOST_FEATURES };
        learner.select(&self.recipe, rows, most.min(bytes / 8), allowance)
    }

    /// How many of the selected features fit the budget, and a model of that size.
    fn fitting(&self, selection: &Selection, budget: &Budget) -> Option<(usize, DeviceModel)> {
        let model = |count: usize| self.head(budget).placeholder(selection.layout(count));
        let counts: Vec<usize> = (1..=selection.len()).collect();
        let count = counts
            .partition_point(|&count| model(count).is_some_and(|model| budget.allows(&model)));
        Some((count, model(count)?)).filter(|_| count >= LEAST_FEATURES.min(selection.len()))
    }

    /// For each budget, each class's evidence for each held-out row.
    fn held_out_evidence(
        &self,
        train: &[usize],
        held: &[usize],
        budgets: &[Budget],
    ) -> Result<Vec<Vec<f32>>> {
        let selection = self.select(&self.learner.subset(train), FOLD_ROWS)?;
        let evidence = |budget: &Budget| {
            let count = self
                .fitting(&selection, budget)
                .map_or(LEAST_FEATURES.min(selection.len()), |own| own.0);
            if count == 0 {
                return Ok(vec![0.0; held.len() * self.examples.class_count()]);
            }
            let taught = selection.taught(count);
            let head = self.head(budget).train(&taught, train, &self.weights, self.options.seed);
            Ok(head.evidence(&self.learner.subset(held).rows(&taught.layout)?))
        };
        budgets.iter().map(evidence).collect()
    }

    fn predictions(&self, evidence: &[f32]) -> Vec<f64> {
        evidence.chunks(self.examples.class_count()).map(|own| winner(own).into()).collect()
    }

    fn size(
        &self,
        selection: &Selection,
        budget: Budget,
        held: &[usize],
        evidence: Vec<f32>,
    ) -> Option<Size> {
        let model = self.fitting(selection, &budget)?.1;
        let is_wrong = |(&row, found): (&usize, f64)| {
            self.weights[row] * f64::from(found as usize != self.examples.class(row))
        };
        let quality = 1.0 - mean(held.iter().zip(self.predictions(&evidence)).map(is_wrong));
        Some(Size { budget, finalist: Finalist::new("learned", &model, quality), evidence })
    }
}

/// The linear least-squares machine that the saved model started from.
fn linear_fit(taught: &Taught, examples: &Examples) -> Fit {
    let output = |weights: &[f32]| Output {
        terms: weights.iter().map(|&own| own.into()).enumerate().collect(),
        bias: 0.0,
    };
    let machine = Machine {
        scaler: taught.scaler.clone(),
        kernel: Kernel::LINEAR,
        vectors: Rows::new(Vec::new(), taught.rows.width()),
        outputs: taught.weights.iter().map(output).collect(),
        decision: Decision::Highest,
        classes: examples.targets.decision().1,
    };
    Fit {
        machine,
        formulation: Formulation::CSvc { cost: 1.0 },
        scaling: Scaling::Saturating,
        solutions: Vec::new(),
    }
}
