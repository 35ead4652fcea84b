//! Races the candidates through the folds, dropping those that fall clearly behind.
//!
//! Every choice here depends on row counts and losses, never on time, so a search is repeatable.

use super::candidates::{Candidate, Path, neighbours};
use super::folds::{FoldChoice, FoldMethod, Folds};
use super::loss::{Huber, loss_weights, outliers};
use crate::examples::Targets;
use crate::fit::Fitter;
use crate::gram::Products;
use crate::job::Job;
use crate::machine::{Machine, decide};
use crate::progress::{Monitor, Stage};
use crate::scale::{Scaler, Scaling};
use crate::statistics::{mean, spaced};
use crate::{Error, Examples, Options, Result, Rows};
use rayon::prelude::*;
use std::borrow::Cow;
use std::sync::Arc;
use svm_infer::format::KernelKind;

/// Folds train on at most this many rows, and are judged on at most a third as many.
const MOST_ROWS: usize = 16_000;
/// Data of more than twice this many rows first meet all candidates at this size.
const SCREENING_ROWS: usize = 3_000;
/// Below this many held-out rows, no candidate is dropped.
const LEAST_EVIDENCE: usize = 500;

/// How one candidate did.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Trial {
    /// The settings.
    #[serde(flatten)]
    pub candidate: Candidate,
    /// The mean held-out loss: error rate, squared error, or for anomalies the chance that a made-up
    /// outlier looks more normal than a real row. For one that was dropped early, this is the chosen
    /// one's loss plus how far it then lagged the leader.
    pub loss: f64,
    /// Held-out rows that it was judged on; fewer if it was dropped early.
    pub rows: usize,
    /// Mean support vectors; 0 for a linear model.
    pub vectors: f64,
    #[serde(skip)]
    pub(crate) held_out: HeldOut,
}

/// Predictions for rows that the model making them was not trained on.
#[derive(Clone, Debug, Default)]
pub(crate) struct HeldOut {
    pub rows: Vec<usize>,
    /// A class, a value, or an anomaly score as a part of its bias.
    pub predictions: Vec<f64>,
    /// Each class's worst score, row after row; kept only to calibrate probabilities.
    pub evidence: Vec<f32>,
    pub losses: Vec<f64>,
}

impl HeldOut {
    fn append(&mut self, more: Self) {
        self.rows.extend(more.rows);
        self.predictions.extend(more.predictions);
        self.evidence.extend(more.evidence);
        self.losses.extend(more.losses);
    }
}

struct Search<'a> {
    examples: &'a Examples,
    folds: &'a Folds,
    /// Where the rows only seem to be a series, they may as well be a scan or a curve drawn point by
    /// point. Candidates are then judged on these shuffled folds too, but the estimate is not.
    shuffled: Option<Folds>,
    options: &'a Options,
    monitor: &'a Monitor<'a>,
    views: Vec<View<'a>>,
    huber: Huber,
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
        // Anomaly detection is judged on made-up rows, and unscaled rows' products can cancel.
        if matches!(examples.targets, Targets::Unknown)
            || scaling == Scaling::None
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

/// All candidates that could be fitted, the best first; none if the rows are too few to split.
pub(crate) fn search(job: &Job<'_>, paths: &[Path]) -> Result<Vec<Trial>> {
    let Job { examples, ref folds, options, monitor } = *job;
    let is_inferred = folds.method == FoldMethod::Time
        && options.folds == FoldChoice::Automatic
        && examples.times.is_none();
    let shuffled = is_inferred.then(|| Folds::new(examples, FoldChoice::Shuffled, options.seed));
    let scalings = paths.chunk_by(|a, b| a.scaling == b.scaling);
    let views = scalings.map(|paths| View::new(examples, paths[0].scaling)).collect();
    let huber = Huber::for_targets(&examples.targets);
    Search { examples, folds, shuffled, options, monitor, views, huber }.run(paths)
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

impl Search<'_> {
    fn run(&self, paths: &[Path]) -> Result<Vec<Trial>> {
        let candidates = paths.iter().flat_map(Path::candidates);
        let (mut racing, mut dropped): (Vec<Trial>, Vec<Trial>) =
            (candidates.map(Trial::new).collect(), Vec::new());
        let rounds = self.folds.count() + 1;
        let count = self.monitor.counter(Stage::Searching, rounds);
        // Where a few heavy rows decide, more light ones tell little.
        let worth = self.worth_of_a_row();
        let most_rows = if worth < 0.02 { SCREENING_ROWS } else { MOST_ROWS };
        if racing.len() > 1
            && self.examples.len() > 2 * SCREENING_ROWS
            && most_rows > SCREENING_ROWS
        {
            self.round(&mut racing, &[0], SCREENING_ROWS)?;
            // Less data favours smoother models, so the lead needed is longer.
            self.drop_laggards(&mut racing, &mut dropped, 4.0);
            racing
                .iter_mut()
                .for_each(|trial| (trial.held_out, trial.rows) = (HeldOut::default(), 0));
        }
        count();
        let mut waiting: Vec<usize> = (0..self.folds.count()).collect();
        while !waiting.is_empty() {
            // A few candidates alone would leave cores idle.
            let at_once = if racing.len() <= 3 || self.examples.len() < LEAST_EVIDENCE {
                waiting.len()
            } else {
                1
            };
            let folds: Vec<usize> = waiting.drain(..at_once).collect();
            self.round(&mut racing, &folds, most_rows)?;
            folds.iter().for_each(|_| count());
            if !waiting.is_empty() {
                // Rows of one subject or recording err together, so they count for less.
                self.drop_laggards(
                    &mut racing,
                    &mut dropped,
                    match self.folds.method {
                        FoldMethod::Shuffled => 2.0,
                        FoldMethod::Time if self.shuffled.is_some() => 3.0,
                        _ => 5.0,
                    },
                );
            }
        }
        racing.retain(|trial| trial.rows != 0);
        racing.sort_by(|a, b| a.loss.total_cmp(&b.loss));
        // Saturating throws information away, so it has to be clearly better.
        let saturates = |trial: &Trial| trial.candidate.scaling == Scaling::Saturating;
        let standard = racing.iter().find(|trial| !saturates(trial));
        let mut passed_over = Vec::new();
        if standard.is_some_and(|standard| !standard.lags(&racing[0].held_out.losses, 1.0)) {
            passed_over.extend(racing.extract_if(.., |trial| saturates(trial)));
        }
        let untried = racing.first().map_or(Vec::new(), |best| neighbours(best.candidate, paths));
        if !untried.is_empty() && self.examples.len() <= 2 * SCREENING_ROWS {
            let mut further: Vec<Trial> = untried.into_iter().map(Trial::new).collect();
            // If they cannot be fitted, the winner stands.
            let _ =
                self.round(&mut further, &(0..self.folds.count()).collect::<Vec<_>>(), most_rows);
            self.monitor.check()?;
            racing.extend(further);
            racing.sort_by(|a, b| a.loss.total_cmp(&b.loss));
        }
        // A linear model is so much smaller that it ties whenever chance could explain its lag.
        let best = racing
            .first()
            .map(|best| (best.loss, best.held_out.losses.clone()))
            .unwrap_or_default();
        let ties = |trial: &mut Trial| {
            trial.loss <= best.0 + self.huber.tie(&best.1)
                || (trial.vectors == 0.0 && !trial.lags(&best.1, 1.0))
        };
        let mut tied: Vec<Trial> = racing.extract_if(.., ties).collect();
        // The lower C is the smoother model, but it gives up a class too small for the folds to miss it.
        let direction = if self.examples.rows_by_class().iter().any(|rows| rows.len() < 5) {
            -1.0
        } else {
            1.0
        };
        let size = |trial: &Trial| {
            (trial.vectors, trial.candidate.formulation.cost().map(|cost| direction * cost))
        };
        tied.sort_by(|a, b| size(a).partial_cmp(&size(b)).unwrap_or(std::cmp::Ordering::Equal));
        let chosen = tied.first().map_or(0.0, |chosen| chosen.loss);
        dropped.iter_mut().for_each(|trial| trial.loss += chosen);
        Ok([tied, racing, passed_over]
            .into_iter()
            .flatten()
            .chain(dropped.into_iter().rev())
            .collect())
    }

    /// The evidence in a row, as a part of what it would be with equal weights (Kish's formula).
    fn worth_of_a_row(&self) -> f64 {
        mean(loss_weights(self.examples, self.options.metric).iter().map(|weight| weight * weight))
            .recip()
    }

    /// Drops each candidate that lags the best by `lead` standard errors, with that lag as its loss.
    fn drop_laggards(&self, racing: &mut Vec<Trial>, dropped: &mut Vec<Trial>, lead: f64) {
        let Some(best) = racing.iter().min_by(|a, b| a.loss.total_cmp(&b.loss)).filter(|best| {
            (best.rows as f64 * self.worth_of_a_row()).round() >= LEAST_EVIDENCE as f64
        }) else {
            return;
        };
        let (least, best) = (best.loss, best.held_out.losses.clone());
        let laggards = racing.extract_if(.., |trial| trial.lags(&best, lead));
        dropped.extend(laggards.map(|trial| Trial { loss: trial.loss - least, ..trial }));
    }

    /// Adds these folds' results to each trial, and removes those that cannot be fitted.
    fn round(&self, racing: &mut Vec<Trial>, folds: &[usize], most_rows: usize) -> Result<()> {
        let of_view = |view: &View<'_>| -> Vec<Split> {
            let is_racing = racing.iter().any(|trial| trial.candidate.scaling == view.scaling);
            let folds = folds.iter().filter(|_| is_racing);
            let kinds = || [self.folds].into_iter().chain(&self.shuffled);
            let all = folds.flat_map(|&fold| kinds().map(move |folds| (folds, fold)));
            all.filter_map(|(folds, fold)| self.split(&view.examples, folds, fold, most_rows))
                .collect()
        };
        let splits: Vec<Vec<Split>> = self.views.iter().map(of_view).collect();
        let fitters: Vec<(&View<'_>, &Split, Fitter<'_>)> = (self.views.iter().zip(&splits))
            .flat_map(|(view, splits)| splits.iter().map(move |split| (view, split)))
            .map(|(view, split)| {
                let fitter = Fitter::trial(&split.train, view.scaling, self.options, self.monitor);
                (view, split, fitter.with(view.products.clone()))
            })
            .collect();
        let path_of = |trial: &Trial| (trial.candidate.kernel, trial.candidate.scaling);
        let paths: Vec<&[Trial]> = racing.chunk_by(|a, b| path_of(a) == path_of(b)).collect();
        let weights = loss_weights(self.examples, self.options.metric);
        let run = |path: &[Trial],
                   (view, split, fitter): &(&View<'_>, &Split, Fitter<'_>)|
         -> Result<Vec<(HeldOut, usize)>> {
            let formulations: Vec<_> =
                path.iter().map(|trial| trial.candidate.formulation).collect();
            let mut kernel = path[0].candidate.kernel;
            let is_linear = kernel.kind == KernelKind::Linear;
            // Stand-ins add up to no weight vector, and a polynomial of degree 1 needs none.
            if is_linear && view.products.is_some() {
                kernel.kind = KernelKind::Polynomial;
            }
            let vectors = |machine: &Machine| if is_linear { 0 } else { machine.vectors.len() };
            let fits = fitter.fit_path(kernel, &formulations)?;
            Ok(fits
                .iter()
                .map(|fit| (self.judge(&fit.machine, view, split, &weights), vectors(&fit.machine)))
                .collect())
        };
        let results: Vec<(usize, Result<Vec<_>>)> = paths
            .par_iter()
            .with_max_len(1)
            .map(|path| {
                (
                    path.len(),
                    fitters
                        .par_iter()
                        .with_max_len(1)
                        .filter(|fold| fold.0.scaling == path[0].candidate.scaling)
                        .map(|fold| run(path, fold))
                        .collect::<Vec<_>>()
                        .into_iter()
                        .collect(),
                )
            })
            .collect();
        self.monitor.check()?;

        let (mut waiting, mut failure) = (std::mem::take(racing).into_iter(), None::<Error>);
        for (length, result) in results {
            let mut trials: Vec<Trial> = waiting.by_ref().take(length).collect();
            match result {
                Ok(folds) => {
                    folds.into_iter().for_each(|fold| {
                        trials
                            .iter_mut()
                            .zip(fold)
                            .for_each(|(trial, (held_out, vectors))| trial.add(held_out, vectors))
                    });
                    racing.extend(trials);
                }
                Err(error) => failure = Some(error),
            }
        }
        failure.filter(|_| racing.is_empty()).map_or(Ok(()), Err)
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
        let held = crate::examples::pick(&held, &spaced(held.len(), MOST_ROWS / 3));
        let train = examples.thinned(&train, most_rows);
        let mut probes = examples.rows.select(&held);
        if matches!(self.examples.targets, Targets::Unknown) {
            let outliers =
                outliers(&train.rows, 500, &mut fastrand::Rng::with_seed(self.options.seed));
            probes = Rows::new([probes.values(), outliers.values()].concat(), probes.width());
        }
        Some(Split { train, held, estimates: folds.method == self.folds.method, probes })
    }

    fn judge(&self, machine: &Machine, view: &View<'_>, split: &Split, weights: &[f64]) -> HeldOut {
        let mut own = HeldOut { rows: split.held.clone(), ..HeldOut::default() };
        let shape = machine.shape();
        machine.visit_scores(&split.probes, view.products.as_ref(), |scores| {
            own.predictions.push(match self.examples.targets {
                Targets::Values(_) => scores[0],
                Targets::Unknown => scores[0] / machine.outputs[0].bias.abs().max(1e-30),
                Targets::Classes(_) => {
                    let (class, evidence) = decide(&shape, scores, self.options.probability);
                    own.evidence.extend(evidence.into_iter().filter(|_| self.options.probability));
                    class as f64
                }
            })
        });
        let made_up = own.predictions.split_off(split.held.len());
        let loss = |(&row, &found): (&usize, &f64)| {
            weights[row]
                * match &self.examples.targets {
                    Targets::Values(values) => self.huber.loss(found - values[row]),
                    Targets::Unknown => {
                        mean(made_up.iter().map(|&other| f64::from(other >= found)))
                    }
                    Targets::Classes(_) => f64::from(found as usize != self.examples.class(row)),
                }
        };
        own.losses = split.held.iter().zip(&own.predictions).map(loss).collect();
        if split.estimates { own } else { HeldOut { losses: own.losses, ..HeldOut::default() } }
    }
}

impl Trial {
    fn new(candidate: Candidate) -> Self {
        Self { candidate, loss: 0.0, rows: 0, vectors: 0.0, held_out: HeldOut::default() }
    }

    /// Whether its losses pass `others` on the same rows by more than `lead` standard errors.
    fn lags(&self, others: &[f64], lead: f64) -> bool {
        let gaps = || self.held_out.losses.iter().zip(others).map(|(own, other)| own - other);
        gaps().sum::<f64>() > lead * gaps().map(|gap| gap * gap).sum::<f64>().sqrt()
    }

    fn add(&mut self, held_out: HeldOut, vectors: usize) {
        let added = held_out.losses.len();
        self.vectors += (vectors as f64 - self.vectors) * added as f64 / (self.rows + added) as f64;
        self.rows += added;
        self.held_out.append(held_out);
        self.loss = mean(self.held_out.losses.iter().copied());
    }
}
