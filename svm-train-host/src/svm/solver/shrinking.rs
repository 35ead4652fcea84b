//! Shrinking (Joachims, 1999), done as nested working sets.
//!
//! Each level picks the part of its variables most likely to move, solves that part to a fraction
//! of the present violation, and then brings its own gradients up to date in f64 from the βs that
//! changed. Small levels cache their kernel rows; the innermost takes the SMO steps. So the many
//! steps touch few variables, and the many variables are touched seldom, in bulk, on all cores.

use super::{Standing, StopReason, Variable, newton, smo, working_set};
use crate::data::Rows;
use crate::diagnostics::{Monitor, Result, Stage};
use crate::svm::{Gram, Line, RowCache};
use svm_infer::format::KernelKind;

/// A working set is at least this part of its level.
const SHRINKING: usize = 8;
const LEAST_WORKING_SET: usize = 160;
/// A working set is solved to this part of its level's violation; more would be undone by the rest.
const EASING: f64 = 0.1;
/// Larger levels gain less from keeping their rows than it costs to fetch them from memory.
const LARGEST_CACHED: usize = 2048;
const _: () = assert!(LARGEST_CACHED <= smo::LARGEST_SET);

/// What all problems of one fit share.
pub(crate) struct Solver<'a> {
    pub gram: &'a Gram,
    pub rows: &'a Rows,
    pub tolerance: f64,
    /// Most bytes of kernel rows that one problem keeps.
    pub cache_bytes: usize,
    pub most_steps: u64,
    pub monitor: &'a Monitor<'a>,
    /// Whether this is the only problem, so that its progress is the fit's.
    pub reports_progress: bool,
}

/// What a solve has used so far.
#[derive(Clone, Copy, Default)]
pub(super) struct Effort {
    pub steps: u64,
    pub gave_up: Option<StopReason>,
}

impl<'a> Solver<'a> {
    /// Brings the violation below `tolerance`, unless `effort` then says why not.
    pub(super) fn optimise(
        &self,
        variables: &mut [Variable],
        tolerance: f64,
        effort: &mut Effort,
    ) -> Result<()> {
        self.level(variables, tolerance, effort, true)
    }

    /// Subtracts Σ change · K from the gradients. `tiles` starts empty, and keeps the variables' rows
    /// for the next call.
    pub(super) fn propagate(
        &self,
        variables: &mut [Variable],
        changes: &[(usize, f64)],
        tiles: &mut Vec<Line>,
    ) {
        // Regression has two neighbouring variables a row, which share their kernel values.
        let same_row = |a: &Variable, b: &Variable| a.row == b.row;
        let row_of = |variable: &Variable| self.rows.row(variable.row as usize);
        let sources: Vec<_> = changes
            .chunk_by(|a, b| same_row(&variables[a.0], &variables[b.0]))
            .map(|twins| {
                (row_of(&variables[twins[0].0]), twins.iter().map(|twin| twin.1).sum::<f64>())
            })
            .filter(|source| source.1 != 0.0)
            .collect();
        let targets =
            || Vec::from_iter(variables.chunk_by(same_row).map(|twins| row_of(&twins[0])));
        let sums = if self.gram.kernel.kind == KernelKind::Linear {
            self.gram.sum(&sources, &targets())
        } else {
            if tiles.is_empty() {
                *tiles = self.gram.tiles(&targets());
            }
            self.gram.sum_over(&sources, tiles)
        };
        for (twins, sum) in variables.chunk_by_mut(same_row).zip(sums) {
            twins.iter_mut().for_each(|variable| variable.gradient -= sum);
        }
    }

    /// The most variables that may keep their rows. The levels inside take at most as much again.
    fn largest_cached(&self) -> usize {
        (self.cache_bytes / (3 * size_of::<f32>())).isqrt().clamp(128, LARGEST_CACHED)
    }

    /// A Newton step on the free variables, for when SMO makes little progress.
    fn polish(&self, variables: &mut [Variable], cache: &mut RowCache<'_>) {
        let free: Vec<usize> =
            (0..variables.len()).filter(|&index| variables[index].is_free()).collect();
        // The matrix must be the one that the gradients are made from.
        if self.gram.kernel.kind == KernelKind::Linear {
            let rows = self.rows_of(variables);
            newton::polish(variables, &free, 1e-10, |a, b| {
                self.gram.kernel.value(rows[a], rows[b])
            });
        } else {
            cache.load_all(&free);
            newton::polish(variables, &free, 2e-6, |a, b| cache.row(a)[b].into());
        }
    }

    fn rows_of(&self, variables: &[Variable]) -> Vec<&'a [f32]> {
        variables.iter().map(|variable| self.rows.row(variable.row as usize)).collect()
    }

    /// Takes a bounded number of SMO steps, so that callers can cancel. Returns whether they ran out
    /// on a convex problem, where a Newton step would do better than more of them.
    fn smo_round(
        &self,
        variables: &mut [Variable],
        cache: &mut RowCache<'_>,
        standing: &[Standing; 2],
        tolerance: f64,
        effort: &mut Effort,
    ) -> bool {
        // SMO works in f32, which resolves a thousandth of the violation.
        let target = (0.95 * tolerance).max(1e-3 * Standing::violation(standing));
        let free = standing[0].free + standing[1].free;
        let most = 2 * variables.len() as u64 + newton::worth_in_steps(free, variables.len()) / 2;
        let steps = smo::run(variables, cache, standing, target as f32, most.min(200_000));
        effort.steps += steps;
        steps == most && self.gram.kernel.is_mercer()
    }

    /// Copies the βs of the `solved` working set back to the `chosen` variables, and brings all
    /// gradients up to date. Returns whether any β changed.
    fn adopt(
        &self,
        variables: &mut [Variable],
        chosen: &[usize],
        solved: &[Variable],
        cache: Option<&mut RowCache<'_>>,
        tiles: &mut Vec<Line>,
    ) -> bool {
        let mut changes = Vec::new();
        for (&index, solved) in chosen.iter().zip(solved) {
            let change = solved.beta - std::mem::replace(&mut variables[index].beta, solved.beta);
            if change != 0.0 {
                changes.push((index, change));
            }
        }
        // A linear kernel's changes add up to one vector, which is quicker than any cache.
        match cache.filter(|_| self.gram.kernel.kind != KernelKind::Linear) {
            Some(cache) => {
                for (variable, sum) in variables.iter_mut().zip(cache.sum(&changes)) {
                    variable.gradient -= sum;
                }
            }
            None => self.propagate(variables, &changes, tiles),
        }
        !changes.is_empty()
    }

    /// Solves one level by solving working sets of it, again and again.
    fn level(
        &self,
        variables: &mut [Variable],
        tolerance: f64,
        effort: &mut Effort,
        outermost: bool,
    ) -> Result<()> {
        let may_cache = variables.len() <= self.largest_cached();
        let is_linear = self.gram.kernel.kind == KernelKind::Linear;
        let (mut cache, mut tiles) = (None, Vec::new());
        let (mut worst, mut crawling) = (0f64, false);
        loop {
            let standing = Standing::of(variables);
            let violation = Standing::violation(&standing);
            if violation < tolerance || effort.gave_up.is_some() {
                return Ok(());
            }
            worst = worst.max(violation);
            if outermost && self.reports_progress {
                self.monitor
                    .report(Stage::Solving, (worst / violation).ln() / (worst / tolerance).ln());
            }
            self.monitor.check()?;

            let free = standing[0].free + standing[1].free;
            let wanted =
                (variables.len() / SHRINKING).max(free * 5 / 4 + 32).max(LEAST_WORKING_SET);
            // A small problem is often done before shrinking it would pay.
            let first_try = outermost
                && !is_linear
                && variables.len() <= 1500
                && effort.steps < 2 * variables.len() as u64;
            let innermost = may_cache && (first_try || 2 * wanted > variables.len());
            if cache.is_none() && (innermost || (may_cache && !is_linear)) {
                cache = Some(RowCache::new(self.gram, self.rows_of(variables)));
            }
            let chosen = if innermost {
                (0..variables.len()).collect()
            } else {
                working_set::choose(variables, &standing, wanted.min(variables.len() / 2))
            };
            let mut inner: Vec<Variable> = chosen.iter().map(|&index| variables[index]).collect();
            let polished = innermost && std::mem::take(&mut crawling);
            match cache.as_mut().filter(|_| innermost) {
                Some(cache) if polished => self.polish(&mut inner, cache),
                Some(cache) => {
                    crawling = self.smo_round(&mut inner, cache, &standing, tolerance, effort)
                }
                None => self.level(
                    &mut inner,
                    (0.95 * tolerance).max(EASING * violation),
                    effort,
                    false,
                )?,
            }

            let has_moved = self.adopt(variables, &chosen, &inner, cache.as_mut(), &mut tiles);
            if effort.steps >= self.most_steps {
                effort.gave_up = Some(StopReason::IterationLimit);
            } else if !has_moved && !polished {
                effort.gave_up = Some(StopReason::Stalled);
            }
        }
    }
}
