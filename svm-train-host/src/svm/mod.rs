//! The mathematics of the exact SVM: kernels, the Gram matrix, the solver, and fitting.

mod cholesky;
mod fit;
mod gram;
mod kernel;
mod machine;
mod ranks;
mod relevance;
mod scale;
pub(crate) mod simd;
mod solver;

pub(crate) use cholesky::Cholesky;
pub use fit::Fit;
pub(crate) use fit::{Fitter, SolverSettings};
pub(crate) use gram::{Gram, Line, Products, RowCache, lines, squared_distance};
pub use kernel::Kernel;
pub use machine::{Machine, Output};
pub(crate) use machine::{by_vector, decide, pairs};
pub use ranks::Ranks;
pub(crate) use scale::flattened;
pub use scale::{Scaler, Scaling};
pub use solver::{Formulation, Report, Solution, StopReason};
