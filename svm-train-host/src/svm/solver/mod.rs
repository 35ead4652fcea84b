//! One solver for every formulation:
//!
//! maximise Σ tᵢβᵢ − ½ ΣΣ βᵢβⱼ K(xᵢ,xⱼ), with lowᵢ ≤ βᵢ ≤ highᵢ and Σβᵢ fixed in each group.
//!
//! For C-SVC, βᵢ = αᵢyᵢ and tᵢ = yᵢ. The ν formulations have two groups, the others one. Steps are
//! SMO with second-order selection (Fan, Chen and Lin, JMLR 6, 2005), taken inside nested working
//! sets; [`shrinking`] says how those shrink the problem.

mod formulation;
mod hard_margin;
mod newton;
mod shrinking;
mod smo;
mod working_set;

pub use formulation::Formulation;
pub(crate) use formulation::{Problem, Sample};
pub(crate) use shrinking::Solver;

use serde::{Deserialize, Serialize};
use std::hint::select_unpredictable;

/// One dual variable.
#[derive(Clone, Copy, Debug)]
struct Variable {
    beta: f64,
    /// tᵢ − Σ βⱼK(xᵢ,xⱼ)
    gradient: f64,
    low: f64,
    high: f64,
    /// K(xᵢ,xᵢ)
    diagonal: f32,
    row: u32,
    group: u8,
}

impl Variable {
    fn can_rise(&self) -> bool {
        self.beta < self.high
    }

    fn can_fall(&self) -> bool {
        self.beta > self.low
    }

    fn is_free(&self) -> bool {
        self.can_rise() & self.can_fall()
    }
}

/// Where a group stands. At the optimum no variable that can rise has a greater gradient than one
/// that can fall.
#[derive(Clone, Copy, Debug)]
struct Standing {
    /// The greatest gradient that can rise, and its index.
    rising: (f64, usize),
    /// The least gradient that can fall, and its index.
    falling: (f64, usize),
    free: usize,
    free_sum: f64,
}

impl Standing {
    fn of(variables: &[Variable]) -> [Self; 2] {
        let start = Self {
            rising: (f64::NEG_INFINITY, 0),
            falling: (f64::INFINITY, 0),
            free: 0,
            free_sum: 0.0,
        };
        let mut groups = [start; 2];
        for (index, variable) in variables.iter().enumerate() {
            let group = &mut groups[usize::from(variable.group)];
            // Which way a variable can move follows its class, so a branch on that is a toss-up.
            let rising =
                select_unpredictable(variable.can_rise(), variable.gradient, f64::NEG_INFINITY);
            let falling =
                select_unpredictable(variable.can_fall(), variable.gradient, f64::INFINITY);
            if rising > group.rising.0 {
                group.rising = (rising, index);
            }
            if falling < group.falling.0 {
                group.falling = (falling, index);
            }
            if rising == falling {
                group.free += 1;
                group.free_sum += variable.gradient;
            }
        }
        groups
    }

    /// The largest KKT violation, as LIBSVM measures it.
    fn violation(groups: &[Self; 2]) -> f64 {
        groups.iter().map(|group| group.rising.0 - group.falling.0).fold(0.0, f64::max)
    }

    /// The group's multiplier, b for C-SVC: the mean over the free variables or, with none, the
    /// middle of the interval that the bounded ones allow.
    fn level(&self) -> f64 {
        if self.free > 0 {
            return self.free_sum / self.free as f64;
        }
        crate::data::statistics::mean(
            [self.rising.0, self.falling.0].into_iter().filter(|end| end.is_finite()),
        )
    }
}

/// Why the solver stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum StopReason {
    /// The KKT conditions hold within the tolerance and the problem is convex: this is the optimum.
    Converged,
    /// The KKT conditions hold, but the kernel may break Mercer's condition, so a better solution
    /// may exist.
    Stationary,
    /// The steps ran out.
    IterationLimit,
    /// Rounding errors are larger than the tolerance.
    Stalled,
}

/// How well one problem was solved.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// The dual objective with LIBSVM's sign: the lower the better.
    pub objective: f64,
    /// Primal less dual objective; `None` where the problem may not be convex.
    pub duality_gap: Option<f64>,
    /// The largest violation of the KKT conditions.
    pub kkt_violation: f64,
    /// 1/‖w‖; `None` where w is zero or has no length.
    pub margin: Option<f64>,
    /// SMO steps.
    pub iterations: u64,
    /// Why the solver stopped.
    pub stop_reason: StopReason,
}

/// One problem's solution: f(x) = Σ coefficientᵢ K(x_rowᵢ, x) + bias.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Solution {
    /// The support vectors' rows in the training data, rising.
    pub support_rows: Vec<usize>,
    /// αᵢyᵢ for each support vector (αᵢ − αᵢ* in regression).
    pub coefficients: Vec<f64>,
    /// ξᵢ for each support vector. That of every other row is zero, within the tolerance.
    pub slacks: Vec<f64>,
    /// b
    pub bias: f64,
    /// How well it was solved.
    pub report: Report,
}

impl Solution {
    /// αᵢ for each support vector.
    pub fn alphas(&self) -> Vec<f64> {
        self.coefficients.iter().map(|coefficient| coefficient.abs()).collect()
    }
}
