//! The five formulations, as set-ups of the one solver.

use super::shrinking::Effort;
use super::{Report, Solution, Solver, Standing, StopReason, Variable, hard_margin};
use crate::diagnostics::{DataError, Error, Result};
use serde::{Deserialize, Serialize};

/// Which optimisation problem is solved, with its parameters as LIBSVM defines them.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the fields are C, ν and ε")]
pub enum Formulation {
    /// Soft-margin classification.
    CSvc { cost: f64 },
    /// Classification with no slack: C is infinite.
    HardMargin,
    /// Classification where at most ν of the rows are margin errors.
    NuSvc { nu: f64 },
    /// A boundary round all but ν of the rows.
    OneClass { nu: f64 },
    /// Regression that ignores errors up to ε.
    EpsilonSvr { cost: f64, epsilon: f64 },
    /// Regression where at most ν of the rows lie outside the tube.
    NuSvr { cost: f64, nu: f64 },
}

impl Formulation {
    /// C, where there is one.
    pub fn cost(&self) -> Option<f64> {
        match *self {
            Self::CSvc { cost } | Self::EpsilonSvr { cost, .. } | Self::NuSvr { cost, .. } => {
                Some(cost)
            }
            Self::HardMargin => Some(f64::INFINITY),
            Self::NuSvc { .. } | Self::OneClass { .. } => None,
        }
    }

    fn is_regression(&self) -> bool {
        matches!(self, Self::EpsilonSvr { .. } | Self::NuSvr { .. })
    }

    fn has_two_groups(&self) -> bool {
        matches!(self, Self::NuSvc { .. } | Self::NuSvr { .. })
    }
}

/// One training row's part in a problem.
#[derive(Clone, Copy)]
pub(crate) struct Sample {
    pub row: usize,
    /// ±1, or the value to predict.
    pub target: f64,
    /// Multiplies the row's bound.
    pub weight: f64,
}

/// A problem and how far it has been solved.
pub(crate) struct Problem {
    /// For messages: "classes `a` and `b`".
    name: String,
    formulation: Formulation,
    variables: Vec<Variable>,
    /// tᵢ
    targets: Vec<f64>,
}

impl Problem {
    pub fn new(
        solver: &Solver<'_>,
        formulation: Formulation,
        samples: &[Sample],
        name: String,
    ) -> Result<Self> {
        use Formulation::*;
        let (mut variables, mut targets) =
            (Vec::with_capacity(samples.len()), Vec::with_capacity(samples.len()));
        for sample in samples {
            let diagonal = solver.gram.diagonal(solver.rows.row(sample.row));
            if diagonal.abs() > 1e25 {
                return Err(DataError::KernelOverflow.into());
            }
            let bound = sample.weight * formulation.cost().unwrap_or(1.0);
            let signs: &[f64] =
                if formulation.is_regression() { &[1.0, -1.0] } else { &[sample.target] };
            for &sign in signs {
                let target = match formulation {
                    CSvc { .. } | HardMargin | NuSvr { .. } => sample.target,
                    EpsilonSvr { epsilon, .. } => sample.target - sign * epsilon,
                    NuSvc { .. } | OneClass { .. } => 0.0,
                };
                let (low, high) = if sign > 0.0 { (0.0, bound) } else { (-bound, 0.0) };
                let group = u8::from(formulation.has_two_groups() && sign < 0.0);
                variables.push(Variable {
                    beta: 0.0,
                    gradient: target,
                    low,
                    high,
                    diagonal: diagonal as f32,
                    row: sample.row as u32,
                    group,
                });
                targets.push(target);
            }
        }
        let mut problem = Self { name, formulation, variables, targets };
        let weight: f64 = samples.iter().map(|sample| sample.weight).sum();
        match formulation {
            NuSvc { nu } => problem.share_out(solver, [nu * weight / 2.0; 2], nu)?,
            OneClass { nu } => problem.share_out(solver, [nu * weight, 0.0], nu)?,
            NuSvr { cost, nu } => problem.share_out(solver, [cost * nu * weight / 2.0; 2], nu)?,
            CSvc { .. } | HardMargin | EpsilonSvr { .. } => {}
        }
        Ok(problem)
    }

    /// Starts a ν problem with each group's Σ|β| at its total.
    fn share_out(&mut self, solver: &Solver<'_>, totals: [f64; 2], nu: f64) -> Result<()> {
        let mut left = totals;
        let mut changes = Vec::new();
        for (index, variable) in self.variables.iter_mut().enumerate() {
            let (left, bound) =
                (&mut left[usize::from(variable.group)], variable.high + variable.low);
            if *left > 0.0 {
                variable.beta = left.min(bound.abs()).copysign(bound);
                *left -= variable.beta.abs();
                changes.push((index, variable.beta));
            }
        }
        let short = left[0].max(left[1]) / totals[0];
        if short > 1e-9 {
            let most = nu * (1.0 - short);
            return Err(DataError::NuInfeasible { nu, problem: self.name.clone(), most }.into());
        }
        solver.propagate(&mut self.variables, &changes, &mut Vec::new());
        Ok(())
    }

    /// Moves on to the same formulation with a greater C, keeping what has been solved.
    pub fn raise_cost(&mut self, formulation: Formulation) {
        let factor = formulation.cost().unwrap_or(1.0) / self.formulation.cost().unwrap_or(1.0);
        // Scaling β with C keeps bounded variables bounded, which pays when most are.
        let bounded = self
            .variables
            .iter()
            .filter(|variable| variable.beta != 0.0 && !variable.is_free())
            .count();
        let scales = formulation.has_two_groups()
            || bounded > self.variables.iter().filter(|variable| variable.is_free()).count();
        for (variable, target) in self.variables.iter_mut().zip(&self.targets) {
            (variable.low, variable.high) = (variable.low * factor, variable.high * factor);
            if scales {
                variable.beta *= factor;
                variable.gradient = target - factor * (target - variable.gradient);
            }
        }
        self.formulation = formulation;
    }

    pub fn solve(&mut self, solver: &Solver<'_>) -> Result<Solution> {
        let mut effort = Effort::default();
        if self.formulation == Formulation::HardMargin
            && !hard_margin::separate(solver, &mut self.variables, &mut effort)?
        {
            return Err(Error::NotSeparable(self.name.clone()));
        }
        solver.optimise(&mut self.variables, solver.tolerance, &mut effort)?;
        // ν-SVC's scores are divided by the margin's height, so a low one needs solving further.
        let mut tolerance = solver.tolerance;
        while matches!(self.formulation, Formulation::NuSvc { .. })
            && self.height() < 20.0 * tolerance
        {
            if tolerance < 1e-4 * solver.tolerance {
                return Err(DataError::NuTooSmall { problem: self.name.clone() }.into());
            }
            tolerance /= 10.0;
            solver.optimise(&mut self.variables, tolerance, &mut effort)?;
        }
        Ok(self.solution(effort, solver.gram.kernel.is_mercer()))
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// What the decision function is on the margin before it is normalised to 1.
    fn height(&self) -> f64 {
        if matches!(self.formulation, Formulation::NuSvc { .. }) {
            let [positive, negative] = Standing::of(&self.variables).map(|group| group.level());
            (negative - positive) / 2.0
        } else {
            1.0
        }
    }

    fn solution(&self, effort: Effort, convex: bool) -> Solution {
        let standing = Standing::of(&self.variables);
        let (levels, height) = (standing.map(|group| group.level()), self.height());
        // ξ: how hard a variable is pulled away from zero.
        let pull = |variable: &Variable| variable.gradient - levels[usize::from(variable.group)];
        let slack = |variable: &Variable| {
            (if variable.high > 0.0 { pull(variable) } else { -pull(variable) }).max(0.0)
        };
        let terms = || self.variables.iter().zip(&self.targets);
        let norm: f64 =
            terms().map(|(variable, target)| variable.beta * (target - variable.gradient)).sum();
        let dual =
            terms().map(|(variable, target)| variable.beta * target).sum::<f64>() - norm / 2.0;
        let gap = if self.formulation == Formulation::HardMargin {
            // Stretching w until every row clears the margin makes it feasible for the primal.
            let least_margin = 1.0 - self.variables.iter().map(slack).fold(0.0, f64::max);
            norm / (2.0 * least_margin * least_margin) - dual
        } else {
            self.variables
                .iter()
                .map(|variable| {
                    (if pull(variable) > 0.0 { variable.high } else { variable.low }
                        - variable.beta)
                        * pull(variable)
                })
                .sum()
        };
        let report = Report {
            objective: -dual / (height * height),
            duality_gap: convex.then_some(gap.max(0.0) / (height * height)),
            kkt_violation: Standing::violation(&standing),
            margin: (norm > 0.0).then(|| height / norm.sqrt()),
            iterations: effort.steps,
            stop_reason: effort.gave_up.unwrap_or(if convex {
                StopReason::Converged
            } else {
                StopReason::Stationary
            }),
        };
        let bias = if self.formulation.has_two_groups() {
            (levels[0] + levels[1]) / 2.0
        } else {
            levels[0]
        } / height;
        let mut solution = Solution {
            support_rows: Vec::new(),
            coefficients: Vec::new(),
            slacks: Vec::new(),
            bias,
            report,
        };
        for twins in self.variables.chunk_by(|a, b| a.row == b.row) {
            let coefficient: f64 = twins.iter().map(|variable| variable.beta).sum();
            if coefficient != 0.0 {
                solution.support_rows.push(twins[0].row as usize);
                solution.coefficients.push(coefficient / height);
                solution.slacks.push(
                    twins.iter().filter(|variable| !variable.is_free()).map(slack).sum::<f64>()
                        / height,
                );
            }
        }
        solution
    }
}
