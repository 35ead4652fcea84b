//! A classifier of recordings whose features are learned.
//!
//! Thresholds, copies, the teacher, the selection and the head are all made anew inside each fold, so
//! the estimate is that of the whole method.

use super::convert::{NoveltyData, assemble};
use super::prepare::Prepared;
use crate::compress::space::HeldEvidence;
use crate::compress::{Boxes, Finalist, Head};
use crate::data::statistics::mean;
use crate::data::{Examples, Rows};
use crate::diagnostics::{Monitor, Result, SettingError, Stage};
use crate::features::Menu;
use crate::features::learn::{Learner, Lesson, Recipe, Selection, Statistics, Taught};
use crate::insight::Growth;
use crate::model::DeviceModel;
use crate::pipeline::{Learning, Options, Precision, Task};
use crate::svm::{Fit, Formulation, Kernel, Machine, Output, Scaling};
use crate::target::{Budget, Core};
use crate::tune::{Calibration, HeldOut, loss_weights};
use rayon::prelude::*;
use std::collections::hash_map::{Entry, HashMap};
use svm_infer::engine::winner;
use svm_infer::format::bank::Template;
use svm_infer::format::{Decision, KernelKind};

/// The size of a model that was given no limit in bytes.
const MOST_BYTES: usize = 32 << 10;
/// On held-out takes, more gained next to nothing for their instructions and RAM.
const MOST_FEATURES: usize = 256;
/// Takes of a few classes need fewer: this many, and some for each class.
const TAKE_FEATURES: usize = 184;
const TAKE_FEATURES_A_CLASS: usize = 8;
/// Each feature takes eight bytes of RAM, and a long window's frames have taken much of it.
const MOST_FEATURES_IF_LONG: usize = 224;
const LONG_WINDOW: u16 = 1024;
/// Each template takes about these instructions on a Cortex-M0, with its part of the outline.
const TEMPLATE_INSTRUCTIONS: u64 = 8000;
const MOST_TEMPLATES: u64 = 32;
/// About the flash that a model with templates needs for its code.
const CODE_BYTES: usize = 13 << 10;
/// A budget with room for fewer features is better spent on plain statistics.
const LEAST_FEATURES: usize = 12;
/// Under a core's limits, heads are tried down to one that is sized for this many bytes.
const LEAST_HEAD_BYTES: usize = 800;
/// A head must leave room for this part of the features that the smallest leaves room for.
const FEATURE_SHARE: f64 = 0.8;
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
    pub growth: Growth,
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
    // Plain statistics take their usual code and RAM, which a core's limits may not allow.
    if recipe.is_plain() && !options.budget.limits_a_core() {
        return Ok(None);
    }
    let run = &Run {
        examples,
        learner,
        recipe,
        weights: loss_weights(examples, options.metric),
        options,
    };

    let count = monitor.counter(Stage::Learning, splits.len() + 2);
    let limit = Budget { bytes: options.budget.bytes.or(Some(MOST_BYTES)), ..options.budget };
    let selections = run.selections(&limit)?;
    let plans =
        |budget: Budget| selections.iter().filter_map(move |own| Plan::new(run, own, budget));
    let mut all: Vec<Plan> = plans(limit).collect();
    let unswept = all.len();
    if unswept == 0 {
        return give_up();
    }
    count();
    if options.sweep {
        all.extend((9..=14).flat_map(|power| plans(Budget { bytes: Some(1 << power), ..limit })));
    }
    let evidence = |(train, held): &(Vec<usize>, Vec<usize>)| {
        monitor.check()?;
        run.held_out_evidence(train, held, &all).inspect(|_| count())
    };
    let by_fold: Vec<Vec<Vec<f32>>> =
        splits.par_iter().with_max_len(1).map(evidence).collect::<Result<_>>()?;
    let held: Vec<usize> = splits.iter().flat_map(|split| split.1.iter().copied()).collect();
    let size = |(index, plan): (usize, &Plan)| {
        let evidence = by_fold.iter().flat_map(|fold| fold[index].iter().copied()).collect();
        run.size(plan, &held, evidence)
    };
    let sizes: Vec<Size> = all.iter().enumerate().map(size).collect();
    // With a sweep, a smaller size that did better is saved in place of the full one.
    let rivals = sizes.iter().zip(&all).filter(|own| limit.allows(&own.1.model));
    let (chosen, plan) =
        (rivals.rev().max_by(|a, b| a.0.finalist.quality.total_cmp(&b.0.finalist.quality)))
            .unwrap_or((&sizes[0], &all[0]));

    let selection = plan.selection;
    let taught = selection.taught(chosen.finalist.features);
    let rows: Vec<usize> = (0..examples.len()).collect();
    let quantised = run
        .head(plan.head_bytes)
        .train(&taught, &rows, &run.weights, options.seed)
        .round(options.seed)?;
    let layout = Some(taught.layout.clone());
    let learned = Examples { layout, ..examples.with_rows(run.learner.rows(&taught.layout)?) };
    let calibration =
        options.probability.then(|| Calibration::fit(examples, &held, &chosen.evidence, false));
    let evidence = Some(HeldEvidence { rows: &held, scores: &chosen.evidence });
    let novelty = NoveltyData {
        features: &learned,
        inputs: &learned,
        folds: &data.folds,
        boxes: Boxes::None,
        evidence,
    };
    let device = assemble(quantised, novelty, calibration, options)?;
    count();
    let mut sweep: Vec<Finalist> =
        sizes[unswept..].iter().map(|size| size.finalist.clone()).collect();
    sweep.sort_by_key(|finalist| finalist.footprints[0].flash);
    sweep.dedup_by_key(|finalist| finalist.bytes);
    Ok(Some(Learned {
        device,
        fit: linear_fit(&taught, examples),
        learning: Learning {
            recipes,
            warps: recipe.copies.warp > 0.0,
            tilt: f64::from(recipe.copies.tilt.to_degrees()).round(),
            candidates: selection.candidates(),
            examples: learned,
        },
        held_out: HeldOut {
            rows: held,
            predictions: run.predictions(&chosen.evidence),
            ..HeldOut::default()
        }
        .with_leads(examples, &chosen.evidence),
        growth: Growth::measure(examples, &data.folds, None, &run.learner.reference(&recipe)?),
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

/// A menu and a size of head that fit a budget.
struct Plan<'a> {
    budget: Budget,
    menu: Menu,
    /// What the head is sized for.
    head_bytes: usize,
    /// Made from all the clips.
    selection: &'a Selection,
    /// A model of zeros, with as many of its features as fit.
    model: DeviceModel,
}

impl<'a> Plan<'a> {
    /// With the largest head that leaves room for most of the features that the smallest would.
    fn new(
        run: &Run<'_>,
        (menu, selection): &'a (Menu, Selection),
        budget: Budget,
    ) -> Option<Self> {
        let most = budget.most_bytes().unwrap_or(MOST_BYTES);
        let least = if budget.limits_a_core() { LEAST_HEAD_BYTES.min(most) } else { most };
        let sizes = std::iter::successors(Some(most), |&bytes| {
            Some(bytes * 3 / 4).filter(|&own| own >= least)
        });
        let fitting: Vec<_> = sizes
            .filter_map(|bytes| Some((bytes, run.fitting(selection, bytes, &budget)?)))
            .collect();
        let features = fitting.iter().map(|own| own.1.0).max()?;
        let (head_bytes, (_, model)) =
            fitting.into_iter().find(|own| own.1.0 as f64 >= FEATURE_SHARE * features as f64)?;
        Some(Self { budget, menu: *menu, head_bytes, selection, model })
    }
}

/// The method's held-out results for one plan.
struct Size {
    finalist: Finalist,
    evidence: Vec<f32>,
}

impl Run<'_> {
    fn head(&self, bytes: usize) -> Head<'_> {
        Head::new(self.examples, self.options.extras(self.examples), bytes)
    }

    /// A selection from the full menu and, unless all of that fits the core, one from each lean menu.
    fn selections(&self, limit: &Budget) -> Result<Vec<(Menu, Selection)>> {
        let lesson = self.learner.lesson(&self.recipe, FINAL_ROWS, self.most_templates())?;
        let mut all = vec![(Menu::Full, self.select(&lesson, Menu::Full)?)];
        let features =
            |budget: Budget| Plan::new(self, &all[0], budget).map(|plan| plan.model.shape.features);
        let is_limited = limit.limits_a_core()
            && features(*limit) < features(Budget { bytes: limit.bytes, ..Budget::default() });
        let has_statistics =
            self.examples.layout.as_ref().is_some_and(|own| own.feature_bits().next().is_some());
        if (is_limited || self.options.sweep) && has_statistics {
            for menu in [Menu::Shapes, Menu::Sums] {
                all.push((menu, self.select(&lesson, menu)?));
            }
        }
        Ok(all)
    }

    /// Any limit on instructions, as a Cortex-M0's. Larger cores do about twice the work.
    fn most_instructions(&self) -> Option<u64> {
        let limit = self.options.budget.instructions;
        limit.map(|(most, core)| most.saturating_mul(if core == Core::M0 { 1 } else { 2 }))
    }

    /// Templates may take a fifth of the model's bytes, and half of the time.
    fn most_templates(&self) -> usize {
        let in_time =
            self.most_instructions().map_or(u64::MAX, |most| most / 2 / TEMPLATE_INSTRUCTIONS);
        let Budget { bytes, flash, .. } = self.options.budget;
        let bytes =
            bytes.into_iter().chain(flash.map(|own| own.0.saturating_sub(CODE_BYTES))).min();
        (bytes.unwrap_or(MOST_BYTES) / 5 / size_of::<Template>())
            .min(in_time.min(MOST_TEMPLATES) as usize)
    }

    fn select(&self, lesson: &Lesson<'_>, menu: Menu) -> Result<Selection> {
        // A tight limit on time makes cheap features worth more.
        let allowance = self.most_instructions().map_or(ALLOWANCE, |most| most as f32 / 100.0);
        let bytes =
            self.options.budget.most_bytes().filter(|_| !self.options.sweep).unwrap_or(MOST_BYTES);
        let most = match &self.examples.layout {
            Some(own) if own.windowing.window >= LONG_WINDOW => MOST_FEATURES_IF_LONG,
            Some(own) if own.has_takes() => MOST_FEATURES
                .min(TAKE_FEATURES + TAKE_FEATURES_A_CLASS * self.examples.class_count()),
            _ => MOST_FEATURES,
        };
        let ram = self.options.budget.ram.map_or(usize::MAX, |own| own.0);
        let most = most.min(bytes.min(ram) / 8);
        // Other activities, and a new wearer's classes, show best in the plain statistics.
        let has_windows = self.examples.layout.as_ref().is_some_and(|own| !own.has_takes());
        let space =
            self.options.extras(self.examples).space.filter(|_| has_windows && menu == Menu::Full);
        let statistics = space.map_or_else(Statistics::default, |space| Statistics {
            most: space.likely_axes(bytes),
            with_bands: space.learns,
        });
        lesson.select(menu, self.options.budget.ram.is_some(), most, statistics, allowance)
    }

    /// How many of the selected features fit the budget with this head, and a model of that size.
    fn fitting(
        &self,
        selection: &Selection,
        head_bytes: usize,
        budget: &Budget,
    ) -> Option<(usize, DeviceModel)> {
        let model = |count: usize| self.head(head_bytes).placeholder(selection.layout(count));
        let counts: Vec<usize> = (1..=selection.len()).collect();
        let count = counts
            .partition_point(|&count| model(count).is_some_and(|model| budget.allows(&model)));
        Some((count, model(count)?))
            .filter(|own| count >= LEAST_FEATURES.min(selection.len()) && budget.allows(&own.1))
    }

    /// For each plan, each class's evidence for each held-out row.
    fn held_out_evidence(
        &self,
        train: &[usize],
        held: &[usize],
        plans: &[Plan<'_>],
    ) -> Result<Vec<Vec<f32>>> {
        let learner = self.learner.subset(train);
        let (lesson, mut selections) =
            (learner.lesson(&self.recipe, FOLD_ROWS, self.most_templates())?, HashMap::new());
        let evidence = |plan: &Plan<'_>| {
            let selection = match selections.entry(plan.menu) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(slot) => slot.insert(self.select(&lesson, plan.menu)?),
            };
            let count = self
                .fitting(selection, plan.head_bytes, &plan.budget)
                .map_or(LEAST_FEATURES.min(selection.len()), |own| own.0);
            if count == 0 {
                return Ok(vec![0.0; held.len() * self.examples.class_count()]);
            }
            let taught = selection.taught(count);
            let head =
                self.head(plan.head_bytes).train(&taught, train, &self.weights, self.options.seed);
            Ok(head.evidence(&self.learner.subset(held).rows(&taught.layout)?))
        };
        plans.iter().map(evidence).collect()
    }

    fn predictions(&self, evidence: &[f32]) -> Vec<f64> {
        evidence.chunks(self.examples.class_count()).map(|own| winner(own).into()).collect()
    }

    fn size(&self, plan: &Plan<'_>, held: &[usize], evidence: Vec<f32>) -> Size {
        let is_wrong = |(&row, found): (&usize, f64)| {
            self.weights[row] * f64::from(found as usize != self.examples.class(row))
        };
        let quality = 1.0 - mean(held.iter().zip(self.predictions(&evidence)).map(is_wrong));
        Size { finalist: Finalist::new("learned", &plan.model, quality), evidence }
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
