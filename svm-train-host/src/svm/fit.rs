//! Fits a machine with given settings: one problem, or one for each pair of classes.

use crate::data::{Examples, Rows, Targets};
use crate::diagnostics::{Error, Monitor, Result, Stage};
use crate::svm::solver::{Problem, Sample, Solver};
use crate::svm::{
    Formulation, Gram, Kernel, Machine, Output, Products, Ranks, Scaler, Scaling, Solution,
    StopReason, pairs,
};
use rayon::prelude::*;
use std::borrow::Cow;
use std::sync::Arc;
use svm_infer::format::KernelKind;

/// The exact solution for one choice of settings.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fit {
    /// The decision function.
    pub machine: Machine,
    /// The problem that was solved.
    pub formulation: Formulation,
    /// How the features were scaled.
    pub scaling: Scaling,
    /// α, support rows, slacks and a report for each of the machine's outputs.
    pub solutions: Vec<Solution>,
}

impl Fit {
    /// Numbers the support rows as `rows` does: each was a place in that list.
    pub(crate) fn renumber(&mut self, rows: &[usize]) {
        let support = self.solutions.iter_mut().flat_map(|solution| &mut solution.support_rows);
        support.for_each(|row| *row = rows[*row]);
    }

    /// The rows that are a support vector of any problem, rising.
    pub fn support_rows(&self) -> Vec<usize> {
        support_rows(&self.solutions)
    }
}

fn support_rows(solutions: &[Solution]) -> Vec<usize> {
    let mut rows: Vec<usize> =
        solutions.iter().flat_map(|solution| solution.support_rows.iter().copied()).collect();
    rows.sort_unstable();
    rows.dedup();
    rows
}

/// How exactly, and in how much memory, problems are solved.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SolverSettings {
    /// The KKT violation at which a final fit stops.
    pub tolerance: f64,
    /// The same for a fit that only compares settings.
    pub trial_tolerance: f64,
    /// Most bytes of kernel rows that each thread keeps.
    pub cache_bytes: usize,
}

/// Examples, scaled once for any number of fits.
pub(crate) struct Fitter<'a> {
    examples: &'a Examples,
    scaler: Scaler,
    scaled: Rows,
    scaling: Scaling,
    products: Option<Arc<Products>>,
    tolerance: f64,
    cache_bytes: usize,
    /// A trial fit is silent and is allowed to stop early; the final one is neither.
    is_trial: bool,
    monitor: &'a Monitor<'a>,
}

impl<'a> Fitter<'a> {
    pub fn new(
        examples: &'a Examples,
        scaling: Scaling,
        settings: SolverSettings,
        monitor: &'a Monitor<'a>,
    ) -> Self {
        // Ranks take far longer than the rest of a scaler, so they are applied only once.
        let ranks = (scaling == Scaling::Ranked).then(|| Ranks::fit(&examples.rows));
        let ranked = ranks.as_ref().map(|ranks| examples.with_rows(ranks.apply(&examples.rows)));
        let source = ranked.as_ref().unwrap_or(examples);
        let mut scaler = Scaler::for_training(scaling, source);
        let mut scaled = scaler.apply(&source.rows);
        // With no targets, nothing says which features matter.
        if scaling.weighs() && !matches!(examples.targets, Targets::Unknown) {
            let weights = super::relevance::weights(&examples.with_rows(scaled), settings, monitor);
            scaler.factors.iter_mut().zip(weights).for_each(|(factor, weight)| *factor *= weight);
            scaled = scaler.apply(&source.rows);
        }
        Self {
            examples,
            scaler: Scaler { ranks, ..scaler },
            scaled,
            scaling,
            products: None,
            tolerance: settings.tolerance,
            cache_bytes: settings.cache_bytes,
            is_trial: false,
            monitor,
        }
    }

    /// For fits that only compare settings.
    pub fn trial(
        examples: &'a Examples,
        scaling: Scaling,
        settings: SolverSettings,
        monitor: &'a Monitor<'a>,
    ) -> Self {
        Self {
            tolerance: settings.trial_tolerance,
            is_trial: true,
            ..Self::new(examples, scaling, settings, monitor)
        }
    }

    /// For a precomputed Gram matrix. Each example is then a stand-in, which only holds its place in
    /// `products`, and is not scaled again.
    pub fn with(self, products: Option<Arc<Products>>) -> Self {
        if products.is_none() {
            return self;
        }
        let scaled = self.examples.rows.clone();
        Self { products, scaler: Scaler::fit(Scaling::None, &scaled), scaled, ..self }
    }

    pub fn scaler(&self) -> &Scaler {
        &self.scaler
    }

    pub fn fit(&self, kernel: Kernel, formulation: Formulation) -> Result<Fit> {
        Ok(self.fit_path(kernel, &[formulation])?.remove(0))
    }

    /// Fits formulations that differ only in a rising C, each starting from the one before.
    pub fn fit_path(&self, kernel: Kernel, path: &[Formulation]) -> Result<Vec<Fit>> {
        let members = self.examples.rows_by_class();
        let problems: Vec<_> = if self.examples.classes().is_some() {
            pairs(members.len()).map(Some).collect()
        } else {
            vec![None]
        };
        let (mut gram, mut rows) =
            (Gram::with(kernel, &self.scaled, self.products.as_ref()), Cow::Borrowed(&self.scaled));
        // Only centred rows' products are sure not to cancel.
        let is_centred = !matches!(self.scaling, Scaling::None | Scaling::MinMax);
        if is_centred
            && self.products.is_none()
            && gram.multiplies_rows()
            && Products::suit(&self.scaled)
        {
            let products = Arc::new(Products::new(&self.scaled));
            rows = Cow::Owned(products.stand_ins());
            gram = Gram::with(kernel, &rows, Some(&products));
        }
        let solver = Solver {
            gram: &gram,
            rows: &rows,
            tolerance: self.tolerance * self.target_scale(),
            cache_bytes: self.cache_bytes,
            most_steps: if self.is_trial {
                100_000 + 100 * self.scaled.len() as u64
            } else {
                50_000_000 + 1000 * self.scaled.len() as u64
            },
            monitor: self.monitor,
            reports_progress: !self.is_trial && problems.len() == 1,
        };
        let count = (!self.is_trial).then(|| self.monitor.counter(Stage::Solving, problems.len()));
        let solve = |&pair: &Option<(usize, usize)>| {
            let solutions = self.solve_path(&solver, &members, pair, path);
            count.iter().for_each(|count| count());
            solutions
        };
        // Gathered before the first error is taken, so that it is the same on every run.
        let solved: Vec<_> = problems.par_iter().with_max_len(1).map(solve).collect();
        let mut solved: Vec<_> = solved
            .into_iter()
            .map(|solutions| solutions.map(Vec::into_iter))
            .collect::<Result<_>>()?;
        let fit = |&formulation: &Formulation| {
            let solutions: Vec<Solution> = solved.iter_mut().filter_map(Iterator::next).collect();
            let machine = self.machine(kernel, &solutions);
            Fit { machine, formulation, scaling: self.scaling, solutions }
        };
        Ok(path.iter().map(fit).collect())
    }

    /// Regression's tolerance is in the target's units. Tiny targets would meet it untrained, and
    /// huge ones never.
    fn target_scale(&self) -> f64 {
        let Targets::Values(values) = &self.examples.targets else { return 1.0 };
        let spread = self.scaling.target_spread(values);
        if spread > 0.0 {
            1f64.clamp(spread / if self.is_trial { 1.0 } else { 1000.0 }, spread)
        } else {
            1.0
        }
    }

    fn solve_path(
        &self,
        solver: &Solver<'_>,
        members: &[Vec<usize>],
        pair: Option<(usize, usize)>,
        path: &[Formulation],
    ) -> Result<Vec<Solution>> {
        let examples = self.examples;
        let sample = |row: usize, target: f64| Sample { row, target, weight: examples.weight(row) };
        let (samples, name): (Vec<Sample>, String) = match (&examples.targets, pair) {
            (Targets::Classes(classes), Some((first, second))) => {
                let side = |class: usize, target: f64| {
                    members[class].iter().map(move |&row| sample(row, target))
                };
                let mut samples: Vec<Sample> = side(first, 1.0).chain(side(second, -1.0)).collect();
                samples.sort_by_key(|sample| sample.row);
                (
                    samples,
                    format!("classes `{}` and `{}`", classes.names[first], classes.names[second]),
                )
            }
            (Targets::Values(values), _) => (
                values.iter().enumerate().map(|(row, &value)| sample(row, value)).collect(),
                "the data".into(),
            ),
            _ => ((0..examples.len()).map(|row| sample(row, 1.0)).collect(), "the data".into()),
        };
        // A fold can lack a rare class. C-SVC then votes for the other, and takes no steps.
        let one_sided = pair
            .is_some_and(|(first, second)| members[first].is_empty() || members[second].is_empty());
        let first = if one_sided { Formulation::CSvc { cost: 1.0 } } else { path[0] };
        let mut problem = Problem::new(solver, first, &samples, name)?;
        let mut solutions = Vec::new();
        for &formulation in path {
            if !solutions.is_empty() && !one_sided {
                problem.raise_cost(formulation);
            }
            let solution = problem.solve(solver)?;
            let report = &solution.report;
            let unfinished =
                matches!(report.stop_reason, StopReason::IterationLimit | StopReason::Stalled);
            if (unfinished && !self.is_trial) || !report.objective.is_finite() {
                return Err(Error::NotConverged {
                    problem: problem.name().into(),
                    violation: report.kkt_violation,
                    iterations: report.iterations,
                });
            }
            solutions.push(solution);
        }
        Ok(solutions)
    }

    fn machine(&self, kernel: Kernel, solutions: &[Solution]) -> Machine {
        let linear = kernel.kind == KernelKind::Linear;
        let support = if linear { Vec::new() } else { support_rows(solutions) };
        let output = |solution: &Solution| {
            let terms =
                solution.support_rows.iter().copied().zip(solution.coefficients.iter().copied());
            let terms = if linear {
                let mut weights = vec![0.0; self.scaled.width()];
                for (row, coefficient) in terms {
                    weights
                        .iter_mut()
                        .zip(self.scaled.row(row))
                        .for_each(|(weight, &value)| *weight += coefficient * f64::from(value));
                }
                weights.into_iter().enumerate().collect()
            } else {
                terms
                    .map(|(row, coefficient)| {
                        (support.partition_point(|&other| other < row), coefficient)
                    })
                    .collect()
            };
            Output { terms, bias: solution.bias }
        };
        let (decision, classes) = self.examples.targets.decision();
        let outputs = solutions.iter().map(output).collect();
        Machine {
            scaler: self.scaler.clone(),
            kernel,
            vectors: self.scaled.select(&support),
            outputs,
            decision,
            classes,
        }
    }
}
