//! Cross-validation: fits candidates on some folds, and scores them on the rows held out.

use super::{
    FoldChoice, FoldMethod, Folds, HeldOut, Huber, Margin, Path, SearchSettings, Trial,
    loss_weights,
};
use crate::data::statistics::{mean, spaced};
use crate::data::{Examples, Rows, Targets, pick};
use crate::diagnostics::{Monitor, Result};
use crate::features::outliers;
use crate::svm::{Fit, Fitter, Machine, Products, Scaler, Scaling, decide};
use rayon::prelude::*;
use std::borrow::Cow;
use std::sync::Arc;
use svm_infer::format::KernelKind;

/// Folds train on at most this many rows, and are judged on at most a third as many.
pub(super) const MOST_ROWS: usize = 16_000;

pub(super) struct CrossValidation<'a> {
    pub examples: &'a Examples,
    pub folds: &'a Folds,
    /// Where the rows only seem to be a series, they may as well be a scan or a curve drawn point by
    /// point. Candidates are then judged on these shuffled folds too, but the estimate is not.
    pub shuffled: Option<Folds>,
    pub huber: Huber,
    /// How much each row's loss counts.
    pub weights: Vec<f64>,
    settings: SearchSettings,
    monitor: &'a Monitor<'a>,
    views: Vec<View<'a>>,
}

/// The examples as the candidates of one scaling see them.
struct View<'a> {
    scaling: Scaling,
    examples: Cow<'a, Examples>,
    /// With these, the examples' rows are stand-ins.
    products: Option<Arc<Products>>,
}

impl<'a> View<'a> {
    fn new(examples: &'a Examples, scaling: Scaling) -> Self {
        // Anomaly detection is judged on made-up rows, unscaled rows' products can cancel, and weights
        // are learned in each fold.
        if matches!(examples.targets, Targets::Unknown)
            || scaling == Scaling::None
            || scaling.weighs()
            || !Products::suit(&examples.rows)
        {
            return Self { scaling, examples: Cow::Borrowed(examples), products: None };
        }
        // All folds then share one scaler, which sees no labels.
        let products =
            Products::new(&Scaler::for_training(scaling, examples).apply(&examples.rows));
        let examples = Cow::Owned(examples.with_rows(products.stand_ins()));
        Self { scaling, examples, products: Some(Arc::new(products)) }
    }
}

/// One fold's data.
struct Split {
    train: Examples,
    held: Vec<usize>,
    /// Whether its predictions count towards the estimate.
    estimates: bool,
    /// The held-out rows and then, for anomaly detection, made-up outliers.
    probes: Rows,
}

/// One candidate's held-out results on one fold, and its support vectors.
type FoldResult = (HeldOut, usize);

impl<'a> CrossValidation<'a> {
    pub fn new(
        examples: &'a Examples,
        folds: &'a Folds,
        paths: &[Path],
        settings: SearchSettings,
        monitor: &'a Monitor<'a>,
    ) -> Self {
        let is_inferred = folds.method == FoldMethod::Time
            && settings.folds == FoldChoice::Automatic
            && examples.times.is_none();
        let scalings = paths.chunk_by(|a, b| a.scaling == b.scaling);
        Self {
            examples,
            folds,
            shuffled: is_inferred
                .then(|| Folds::new(examples, FoldChoice::Shuffled, settings.seed)),
            huber: Huber::for_targets(&examples.targets),
            weights: loss_weights(examples, settings.metric),
            settings,
            monitor,
            views: scalings.map(|paths| View::new(examples, paths[0].scaling)).collect(),
        }
    }

    /// Adds these folds' results to each trial, and removes those that cannot be fitted. It is an
    /// error if that leaves none.
    pub fn run(&self, trials: &mut Vec<Trial>, folds: &[usize], most_rows: usize) -> Result<()> {
        let is_used =
            |view: &&View<'_>| trials.iter().any(|trial| trial.candidate.scaling == view.scaling);
        let mut splits = Vec::new();
        for view in self.views.iter().filter(is_used) {
            for &fold in folds {
                let kinds = [self.folds].into_iter().chain(&self.shuffled);
                splits.extend(kinds.filter_map(|folds| {
                    Some((view, self.split(&view.examples, folds, fold, most_rows)?))
                }));
            }
        }
        // All candidates of one scaling share a fold's scaler, so its rows are scaled once.
        let fitters: Vec<(Fitter<'_>, Rows)> = (splits.par_iter().with_max_len(1))
            .map(|(view, split)| {
                let fitter =
                    Fitter::trial(&split.train, view.scaling, self.settings.solver, self.monitor)
                        .with(view.products.clone());
                let probes = fitter.scaler().apply(&split.probes);
                (fitter, probes)
            })
            .collect();
        let path_of = |trial: &Trial| (trial.candidate.kernel, trial.candidate.scaling);
        let paths: Vec<&[Trial]> = trials.chunk_by(|a, b| path_of(a) == path_of(b)).collect();
        let on_all_folds = |path: &&[Trial]| {
            let results: Vec<_> = (splits.par_iter().zip(&fitters).with_max_len(1))
                .filter(|((view, _), _)| view.scaling == path[0].candidate.scaling)
                .map(|((view, split), (fitter, probes))| {
                    self.fit_path(path, view, split, fitter, probes)
                })
                .collect();
            // Gathered before the first error is taken, so that it is the same on every run.
            (path.len(), results.into_iter().collect::<Result<Vec<_>>>())
        };
        let results: Vec<_> = paths.par_iter().with_max_len(1).map(on_all_folds).collect();
        self.monitor.check()?;

        let (mut waiting, mut failure) = (std::mem::take(trials).into_iter(), None);
        for (length, result) in results {
            let mut path: Vec<Trial> = waiting.by_ref().take(length).collect();
            match result {
                Ok(folds) => {
                    for fold in folds {
                        for (trial, (held_out, vectors)) in path.iter_mut().zip(fold) {
                            trial.add(held_out, vectors);
                        }
                    }
                    trials.extend(path);
                }
                Err(error) => failure = Some(error),
            }
        }
        failure.filter(|_| trials.is_empty()).map_or(Ok(()), Err)
    }

    /// Fits candidates that differ only in C on one fold, each starting from the one before.
    /// `probes` are the split's, scaled.
    fn fit_path(
        &self,
        path: &[Trial],
        view: &View<'_>,
        split: &Split,
        fitter: &Fitter<'_>,
        probes: &Rows,
    ) -> Result<Vec<FoldResult>> {
        let formulations: Vec<_> = path.iter().map(|trial| trial.candidate.formulation).collect();
        let mut kernel = path[0].candidate.kernel;
        let is_linear = kernel.kind == KernelKind::Linear;
        // Stand-ins add up to no weight vector, and a polynomial of degree 1 needs none.
        if is_linear && view.products.is_some() {
            kernel.kind = KernelKind::Polynomial;
        }
        let result = |fit: &Fit| {
            let vectors = if is_linear { 0 } else { fit.machine.vectors.len() };
            (self.judge(&fit.machine, view, split, probes), vectors)
        };
        Ok(fitter.fit_path(kernel, &formulations)?.iter().map(result).collect())
    }

    fn split(
        &self,
        examples: &Examples,
        folds: &Folds,
        fold: usize,
        most_rows: usize,
    ) -> Option<Split> {
        let (train, held) = folds.split(fold);
        if train.is_empty() || held.is_empty() {
            return None;
        }
        let held = pick(&held, &spaced(held.len(), MOST_ROWS / 3));
        let train = examples.thinned(&train, most_rows);
        let mut probes = examples.rows.select(&held);
        if matches!(self.examples.targets, Targets::Unknown) {
            let outliers =
                outliers(&train.rows, 500, &mut fastrand::Rng::with_seed(self.settings.seed));
            probes = Rows::new([probes.values(), outliers.values()].concat(), probes.width());
        }
        Some(Split { train, held, estimates: folds.method == self.folds.method, probes })
    }

    fn judge(&self, machine: &Machine, view: &View<'_>, split: &Split, probes: &Rows) -> HeldOut {
        let mut held_out = HeldOut { rows: split.held.clone(), ..HeldOut::default() };
        let shape = machine.shape();
        machine.visit_scaled(probes, view.products.as_ref(), |scores| {
            held_out.predictions.push(match self.examples.targets {
                Targets::Values(_) => scores[0],
                Targets::Unknown => scores[0] / machine.outputs[0].bias.abs().max(1e-30),
                Targets::Classes(_) => {
                    let (voted, evidence) = (
                        decide(&shape, scores, self.settings.probability).0,
                        decide(&shape, scores, true).1,
                    );
                    let row = split.held[held_out.margins.len()];
                    held_out.margins.push(Margin::new(
                        &evidence,
                        self.examples.class(row),
                        self.weights[row],
                    ));
                    held_out
                        .evidence
                        .extend(evidence.into_iter().filter(|_| self.settings.probability));
                    voted as f64
                }
            })
        });
        let made_up = held_out.predictions.split_off(split.held.len());
        let loss = |(&row, &found): (&usize, &f64)| {
            self.weights[row]
                * match &self.examples.targets {
                    Targets::Values(values) => self.huber.loss(found - values[row]),
                    Targets::Unknown => {
                        mean(made_up.iter().map(|&other| f64::from(other >= found)))
                    }
                    Targets::Classes(_) => f64::from(found as usize != self.examples.class(row)),
                }
        };
        held_out.losses = split.held.iter().zip(&held_out.predictions).map(loss).collect();
        if split.estimates {
            HeldOut {
                leads: held_out.margins.iter().map(|margin| margin.lead).collect(),
                ..held_out
            }
        } else {
            HeldOut { losses: held_out.losses, margins: held_out.margins, ..HeldOut::default() }
        }
    }
}
