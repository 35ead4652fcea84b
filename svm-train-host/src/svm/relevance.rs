//! A weight for each feature, from how much a pilot SVM's scores depend on it.
//!
//! Fitting and weighing take turns, as in the recursive feature machines of Radhakrishnan et al.
//! (2022), here with only the diagonal of the gradients' outer product.

use crate::data::statistics::{length, mean, spaced};
use crate::data::{Examples, Rows, Targets};
use crate::diagnostics::Monitor;
use crate::svm::{Fitter, Formulation, Kernel, Machine, Scaling, SolverSettings};
use rayon::prelude::*;
use svm_infer::format::KernelKind;

const PILOT_ROWS: usize = 1500;
const ROUNDS: usize = 3;
/// A weight is this power of the slope in its feature, so that one round does not overshoot.
const DAMPING: f64 = 0.8;

/// Weights for the features of `scaled` examples, which keep their total variance. If a pilot cannot
/// be fitted, the weights so far stand.
pub(super) fn weights(
    scaled: &Examples,
    settings: SolverSettings,
    monitor: &Monitor<'_>,
) -> Vec<f32> {
    let sample = scaled.thinned(&(0..scaled.len()).collect::<Vec<_>>(), PILOT_ROWS);
    let varies: Vec<bool> = sample.rows.ranges().iter().map(|(low, high)| low < high).collect();
    let variance = varies.iter().filter(|&&varies| varies).count().max(1) as f64;
    let kernel = Kernel { kind: KernelKind::Rbf, gamma: 0.25 / variance, ..Kernel::LINEAR };
    let formulation = match &sample.targets {
        Targets::Values(values) => {
            let spread = Scaling::Saturating.target_spread(values).max(1e-30);
            Formulation::EpsilonSvr { cost: spread, epsilon: 0.1 * spread }
        }
        _ => Formulation::CSvc { cost: 3.0 },
    };
    let mut weights = vec![1.0; varies.len()];
    for _ in 0..ROUNDS {
        let weighted = sample.with_rows(sample.rows.map(|feature, value| value * weights[feature]));
        let Ok(fit) =
            Fitter::trial(&weighted, Scaling::None, settings, monitor).fit(kernel, formulation)
        else {
            break;
        };
        let squares =
            fit.machine.unit_gradients(200).fold_columns(0.0, |sum, _, slope| sum + slope * slope);
        let size =
            |(square, &weight): (&f64, &f32)| (square.sqrt() * f64::from(weight)).powf(DAMPING);
        let sizes: Vec<f64> = squares.iter().zip(&weights).map(size).collect();
        let usual = length(&sizes) / variance.sqrt();
        if usual > 0.0 {
            // A feature that the sample says nothing of may still matter, so none gets no weight.
            let least = 0.05 * mean(sizes.iter().copied());
            weights = sizes.iter().map(|size| (size.max(least) / usual) as f32).collect();
        }
    }
    weights
}

impl Machine {
    /// The directions in which its outputs grow, in scaled features, at up to `most` of their own
    /// support vectors. Each has a length of 1.
    pub(crate) fn unit_gradients(&self, most: usize) -> Rows {
        let width = self.scaler.factors.len();
        let places: Vec<_> = (self.outputs.iter())
            .flat_map(|output| output.terms.iter().map(move |term| (output, term.0)))
            .collect();
        let affordable =
            (30_000_000 * self.outputs.len() / (places.len() * width + 1)).clamp(32, most);
        let unit_gradient = |index: usize| {
            let (output, vector) = places[index];
            let mut gradient = vec![0.0; width];
            for &(term, coefficient) in &output.terms {
                if self.is_linear() {
                    gradient[term] = coefficient;
                    continue;
                }
                let (here, there) = (self.vectors.row(vector), self.vectors.row(term));
                let pull = coefficient * self.kernel.value(here, there);
                for (slope, (&there, &here)) in gradient.iter_mut().zip(there.iter().zip(here)) {
                    *slope += pull * f64::from(there - here);
                }
            }
            let size = length(&gradient).max(1e-300);
            gradient.into_iter().map(move |slope| (slope / size) as f32)
        };
        let chosen = spaced(places.len(), affordable);
        Rows::new(chosen.into_par_iter().flat_map_iter(unit_gradient).collect(), width)
    }
}
