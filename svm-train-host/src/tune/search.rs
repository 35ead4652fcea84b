//! Racing (Maron and Moore, 1994): all candidates meet the first fold, and those that fall clearly
//! behind are dropped before the next.
//!
//! Every choice here depends on row counts and losses, never on time, so a search is repeatable.

use super::candidates::neighbours;
use super::cross_validation::{CrossValidation, MOST_ROWS};
use super::trial::lags;
use super::{FoldChoice, FoldMethod, Folds, HeldOut, Metric, Path, Trial, ties};
use crate::data::Examples;
use crate::data::statistics::mean;
use crate::diagnostics::{Monitor, Result, Stage};
use crate::svm::{Scaling, SolverSettings};

/// Data of more than twice this many rows first meet all candidates at this size.
const SCREENING_ROWS: usize = 3_000;
/// Below this many held-out rows, no candidate is dropped.
const LEAST_EVIDENCE: usize = 500;
/// A class with fewer rows is not in every fold, so a low C can give it up unnoticed. Ties then go
/// to the higher C.
const TINY_CLASS: usize = 5;

/// How candidates are fitted and judged.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SearchSettings {
    /// How the folds were asked for.
    pub folds: FoldChoice,
    pub metric: Metric,
    /// Keep each class's evidence, to calibrate probabilities with.
    pub probability: bool,
    pub seed: u64,
    pub solver: SolverSettings,
}

/// All candidates that could be fitted, the best first; none if the rows are too few to split.
pub(crate) fn search(
    examples: &Examples,
    folds: &Folds,
    paths: &[Path],
    settings: SearchSettings,
    monitor: &Monitor<'_>,
) -> Result<Vec<Trial>> {
    let mut race =
        Race::new(CrossValidation::new(examples, folds, paths, settings, monitor), paths);
    let count = monitor.counter(Stage::Searching, folds.count() + 1);
    race.screen()?;
    count();
    race.run_folds(count)?;
    let passed_over = race.pass_over_scalings();
    race.try_neighbours(paths);
    monitor.check()?;

    race.rank();
    let chosen = race.running.first().map_or(0.0, |chosen| chosen.loss);
    let dropped =
        race.dropped.into_iter().rev().map(|trial| Trial { loss: trial.loss + chosen, ..trial });
    Ok([race.running, passed_over].into_iter().flatten().chain(dropped).collect())
}

struct Race<'a> {
    validation: CrossValidation<'a>,
    running: Vec<Trial>,
    /// In the order that they were dropped, each with its lag behind the leader as its loss.
    dropped: Vec<Trial>,
    /// The evidence in a row, as a part of what it would be with equal weights (Kish's formula).
    row_worth: f64,
    /// The most rows that a fold trains on.
    most_rows: usize,
}

impl<'a> Race<'a> {
    fn new(validation: CrossValidation<'a>, paths: &[Path]) -> Self {
        let running = paths.iter().flat_map(Path::candidates).map(Trial::new).collect();
        let row_worth = mean(validation.weights.iter().map(|weight| weight * weight)).recip();
        // Where a few heavy rows decide, more light ones tell little.
        let most_rows = if row_worth < 0.02 { SCREENING_ROWS } else { MOST_ROWS };
        Self { validation, running, dropped: Vec::new(), row_worth, most_rows }
    }

    fn is_large(&self) -> bool {
        self.validation.examples.len() > 2 * SCREENING_ROWS
    }

    /// On large data, drops the hopeless candidates after a round on a sample.
    fn screen(&mut self) -> Result<()> {
        if self.running.len() > 1 && self.is_large() && self.most_rows > SCREENING_ROWS {
            self.validation.run(&mut self.running, &[0], SCREENING_ROWS)?;
            // Less data favours smoother models, so the lead needed is longer.
            self.drop_laggards(4.0);
            for trial in &mut self.running {
                (trial.held_out, trial.rows) = (HeldOut::default(), 0);
            }
        }
        Ok(())
    }

    /// Runs every fold, calling `count` after each, and sorts the survivors by loss.
    fn run_folds(&mut self, count: impl Fn()) -> Result<()> {
        // Rows of one subject or recording err together, so they count for less.
        let lead = match self.validation.folds.method {
            FoldMethod::Shuffled => 2.0,
            FoldMethod::Time if self.validation.shuffled.is_some() => 3.0,
            _ => 5.0,
        };
        let mut waiting: Vec<usize> = (0..self.validation.folds.count()).collect();
        while !waiting.is_empty() {
            // A few candidates alone would leave cores idle.
            let all_at_once =
                self.running.len() <= 3 || self.validation.examples.len() < LEAST_EVIDENCE;
            let folds: Vec<usize> =
                waiting.drain(..if all_at_once { waiting.len() } else { 1 }).collect();
            self.validation.run(&mut self.running, &folds, self.most_rows)?;
            folds.iter().for_each(|_| count());
            if !waiting.is_empty() {
                self.drop_laggards(lead);
            }
        }
        self.running.retain(|trial| trial.rows != 0);
        // The bits of a float that is not negative sort as it does.
        self.running.sort_by_cached_key(|trial| mean(trial.smooth_losses()).to_bits());
        Ok(())
    }

    /// Drops each candidate that lags the best by `lead` standard errors.
    fn drop_laggards(&mut self, lead: f64) {
        let has_evidence =
            |best: &&Trial| (best.rows as f64 * self.row_worth).round() >= LEAST_EVIDENCE as f64;
        let best = self.running.iter().min_by(|a, b| a.loss.total_cmp(&b.loss));
        let Some(best) = best.filter(has_evidence) else { return };
        let (least, losses) = (best.loss, best.held_out.losses.clone());
        let laggards =
            self.running.extract_if(.., |trial| lags(&trial.held_out.losses, &losses, lead));
        self.dropped.extend(laggards.map(|trial| Trial { loss: trial.loss - least, ..trial }));
    }

    /// Another scaling leaves the race unless it is clearly better than the standard one. Saturating
    /// throws information away, and the learned ones can overfit.
    fn pass_over_scalings(&mut self) -> Vec<Trial> {
        let standard =
            self.running.iter().find(|trial| trial.candidate.scaling == Scaling::Standard);
        let Some(standard) = standard.map(Trial::smooth_losses) else { return Vec::new() };
        let is_passed_over = |trial: &mut Trial| match trial.candidate.scaling {
            Scaling::Standard => false,
            scaling => {
                !lags(&standard, &trial.smooth_losses(), if scaling.weighs() { 1.5 } else { 1.0 })
            }
        };
        self.running.extract_if(.., is_passed_over).collect()
    }

    /// On small data, refines the grid round the leader.
    fn try_neighbours(&mut self, paths: &[Path]) {
        let untried =
            self.running.first().map_or(Vec::new(), |best| neighbours(best.candidate, paths));
        if untried.is_empty() || self.is_large() {
            return;
        }
        let mut further: Vec<Trial> = untried.into_iter().map(Trial::new).collect();
        let folds: Vec<usize> = (0..self.validation.folds.count()).collect();
        // If they cannot be fitted, the leader stands.
        let _ = self.validation.run(&mut further, &folds, self.most_rows);
        self.running.extend(further);
    }

    /// Puts the survivors in their final order: a tie goes to fewer vectors, and then to the lower C.
    fn rank(&mut self) {
        let mut judged: Vec<(Vec<f64>, Trial)> =
            self.running.drain(..).map(|trial| (trial.smooth_losses(), trial)).collect();
        let loss = |(losses, _): &(Vec<f64>, Trial)| mean(losses.iter().copied());
        // A linear model is so much smaller that it ties whenever chance could explain its lag.
        let is_tied = |own: &(Vec<f64>, Trial), best: &(Vec<f64>, Trial)| {
            loss(own) <= loss(best) + self.validation.huber.tie(&best.0)
                || (own.1.vectors == 0.0 && !lags(&own.0, &best.0, 1.0))
        };
        let classes = self.validation.examples.rows_by_class();
        let direction = if classes.iter().any(|rows| rows.len() < TINY_CLASS) { -1.0 } else { 1.0 };
        let size = |(_, trial): &(Vec<f64>, Trial)| {
            (trial.vectors, trial.candidate.formulation.cost().map(|cost| direction * cost))
        };
        ties::rank(&mut judged, loss, is_tied, size);
        self.running = judged.into_iter().map(|(_, trial)| trial).collect();
    }
}
