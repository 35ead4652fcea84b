//! The grid of settings to search.

use crate::data::statistics::Bulk;
use crate::data::{Examples, Targets};
use crate::svm::{Formulation, Kernel, Scaler, Scaling, flattened};
use svm_infer::format::KernelKind;

/// With more features than this, a pilot fit has too few rows to weigh them.
const MOST_WEIGHTED: usize = 200;

/// What the user has fixed of the SVM's settings. Whatever is `None` is searched.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SearchSpace {
    pub kernel: Option<KernelKind>,
    pub gamma: Option<f64>,
    pub degree: u32,
    pub coef0: f64,
    pub cost: Option<f64>,
    pub nu: Option<f64>,
    pub epsilon: Option<f64>,
    pub scaling: Scaling,
}

/// One full choice of settings.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Candidate {
    /// K
    pub kernel: Kernel,
    /// The problem, with its C, ν or ε.
    pub formulation: Formulation,
    /// How features are scaled; never automatic.
    pub scaling: Scaling,
}

/// Candidates that share a kernel, by rising C, so that each can start from the one before.
#[derive(Clone, Debug)]
pub(crate) struct Path {
    pub kernel: Kernel,
    pub formulations: Vec<Formulation>,
    pub scaling: Scaling,
}

impl Path {
    pub fn middle(&self) -> Candidate {
        let formulation = self.formulations[self.formulations.len() / 2];
        Candidate { kernel: self.kernel, formulation, scaling: self.scaling }
    }

    pub fn candidates(&self) -> impl Iterator<Item = Candidate> {
        let Self { kernel, scaling, .. } = *self;
        self.formulations.iter().map(move |&formulation| Candidate { kernel, formulation, scaling })
    }
}

/// Every combination of what the space leaves open and a few samples with each other
/// scaling that suits the data. Only if one of those wins is that scaling searched in full.
pub(crate) fn paths(space: &SearchSpace, examples: &Examples) -> Vec<Path> {
    if space.scaling != Scaling::Automatic {
        return paths_at(space, space.scaling, examples);
    }
    let mut paths = paths_at(space, Scaling::Standard, examples);
    // Settings that are all given mean standard features, as they do in other tools.
    let is_open = paths.iter().flat_map(Path::candidates).count() > 1;
    let has_far_targets = || matches!(&examples.targets, Targets::Values(values) if Bulk::of_targets(values).is_some());
    let learns = !matches!(examples.targets, Targets::Unknown) && examples.layout.is_none();
    let weighs = learns && examples.rows.width() > 1 && examples.rows.width() < MOST_WEIGHTED;
    let rivals = [
        (Scaling::Saturating, has_far_targets() || !flattened(&examples.rows).is_empty()),
        (Scaling::Weighted, weighs),
        (Scaling::Ranked, weighs),
    ];
    for (scaling, _) in rivals.into_iter().filter(|&(_, suits)| suits && is_open) {
        let sample = |path: Path| Path { formulations: vec![path.middle().formulation], ..path };
        let all = paths_at(space, scaling, examples);
        let first = (all.len() - 1) / 2 % 3;
        paths.extend(all.into_iter().skip(first).step_by(3).map(sample));
    }
    paths
}

pub(crate) fn paths_at(space: &SearchSpace, scaling: Scaling, examples: &Examples) -> Vec<Path> {
    let kinds = match space.kernel {
        Some(kind) => vec![kind],
        // A half-space cannot enclose normal data.
        None if space.gamma.is_some() || matches!(examples.targets, Targets::Unknown) => {
            vec![KernelKind::Rbf]
        }
        None => vec![KernelKind::Linear, KernelKind::Rbf],
    };
    let mut paths = Vec::new();
    for kind in kinds {
        let gammas = match (kind, space.gamma) {
            (KernelKind::Linear, _) => vec![1.0],
            (_, Some(gamma)) => vec![gamma],
            // A narrower kernel would leave normal rows scoring as far ones do.
            (KernelKind::Rbf, None) if matches!(examples.targets, Targets::Unknown) => {
                over_variance(&[1.0 / 64.0, 1.0 / 16.0, 0.25, 1.0], scaling, examples)
            }
            (KernelKind::Rbf, None) => over_variance(
                &[1.0 / 64.0, 1.0 / 16.0, 0.25, 1.0, 2.0, 4.0, 16.0],
                scaling,
                examples,
            ),
            (_, None) => over_variance(&[1.0 / 16.0, 0.25, 1.0], scaling, examples),
        };
        for gamma in gammas {
            let kernel = if kind == KernelKind::Linear {
                Kernel::LINEAR
            } else {
                Kernel { kind, gamma, coef0: space.coef0, degree: space.degree }
            };
            let costs: &[f64] = if kind == KernelKind::Linear {
                &[0.01, 0.1, 1.0, 10.0]
            } else {
                &[1.0, 10.0, 100.0]
            };
            let formulations = formulations(space, scaling, examples, costs);
            paths.push(Path { kernel, formulations, scaling });
        }
    }
    paths
}

/// What a classifier's grid leaves untried round its winner: ten times the C, if it had the highest
/// on offer, and a γ halfway to each neighbour that is four times off.
pub(crate) fn neighbours(winner: Candidate, paths: &[Path]) -> Vec<Candidate> {
    let Candidate { kernel, formulation, scaling } = winner;
    let paths: Vec<&Path> = paths.iter().filter(|path| path.scaling == scaling).collect();
    let is_on_grid = |factor: f64| {
        paths.iter().any(|path| path.kernel == Kernel { gamma: factor * kernel.gamma, ..kernel })
    };
    let mut found = Vec::new();
    if let Formulation::CSvc { cost } = formulation {
        let is_highest = |path: &Path| {
            path.formulations.len() > 1 && path.formulations.last() == Some(&formulation)
        };
        if paths.iter().any(|path| path.kernel == kernel && is_highest(path)) {
            found
                .push(Candidate { formulation: Formulation::CSvc { cost: 10.0 * cost }, ..winner });
        }
        for factor in [0.5, 2.0]
            .into_iter()
            .filter(|&factor| is_on_grid(factor * factor) && !is_on_grid(factor))
        {
            found.push(Candidate {
                kernel: Kernel { gamma: factor * kernel.gamma, ..kernel },
                ..winner
            });
        }
    }
    found
}

/// γ is tried relative to the scaled rows' total variance: the feature count, when standardised.
fn over_variance(multiples: &[f64], scaling: Scaling, examples: &Examples) -> Vec<f64> {
    let scaled = Scaler::fit(scaling, &examples.rows).apply(&examples.rows);
    let variance: f64 =
        scaled.deviations(&scaled.means()).iter().map(|deviation| deviation * deviation).sum();
    let variance =
        if scaling == Scaling::Standard || scaling.weighs() { variance.round() } else { variance };
    multiples
        .iter()
        .map(|multiple| multiple / if variance > 0.0 { variance } else { 1.0 })
        .collect()
}

fn formulations(
    space: &SearchSpace,
    scaling: Scaling,
    examples: &Examples,
    costs: &[f64],
) -> Vec<Formulation> {
    let costs = |unit: f64| {
        space
            .cost
            .map_or_else(|| costs.iter().map(|cost| cost * unit).collect(), |cost| vec![cost])
            .into_iter()
    };
    match (&examples.targets, space.nu) {
        (Targets::Unknown, nu) => vec![Formulation::OneClass { nu: nu.unwrap_or(0.05) }],
        (Targets::Classes(_), Some(nu)) => vec![Formulation::NuSvc { nu }],
        (Targets::Classes(_), None) if space.cost == Some(f64::INFINITY) => {
            vec![Formulation::HardMargin]
        }
        (Targets::Classes(_), None) => costs(1.0).map(|cost| Formulation::CSvc { cost }).collect(),
        (Targets::Values(values), nu) => {
            // C and ε are in the target's units.
            let spread =
                Some(scaling.target_spread(values)).filter(|&spread| spread > 0.0).unwrap_or(1.0);
            // A few huge targets must not make the errors on all others look negligible.
            let usual = Bulk::of_targets(values).map_or(spread, |bulk| bulk.deviation);
            let epsilon = space.epsilon.unwrap_or(0.05 * usual);
            costs(0.3 * spread)
                .map(|cost| {
                    nu.map_or(Formulation::EpsilonSvr { cost, epsilon }, |nu| Formulation::NuSvr {
                        cost,
                        nu,
                    })
                })
                .collect()
        }
    }
}
