//! A fitted scikit-learn estimator, from its attributes.

use super::draft::{self, Affine, Draft};
use super::fault::Fault;
use crate::pipeline::Task;
use crate::svm::{Kernel, Output};
use svm_infer::format::{Decision, KernelKind};

/// The numbers of a scikit-learn SVM, with its signs, and of the scalers before it.
#[derive(Clone, Debug, Default)]
pub struct Fitted {
    /// What it predicts.
    pub task: Task,
    /// For each scaler in turn, each feature's factor and offset.
    pub scalers: Vec<Vec<(f64, f64)>>,
    /// `kernel`
    pub kernel: String,
    /// The number that `gamma` stands for.
    pub gamma: f64,
    /// `degree`
    pub degree: f64,
    /// `coef0`
    pub coef0: f64,
    /// `support_vectors_`, or a `LinearSVC`'s or `LinearSVR`'s `coef_`.
    pub vectors: Vec<Vec<f64>>,
    /// `n_support_`; none for those two.
    pub class_sizes: Vec<usize>,
    /// `dual_coef_`; the identity for those two.
    pub coefficients: Vec<Vec<f64>>,
    /// `intercept_`
    pub intercepts: Vec<f64>,
    /// `classes_`
    pub classes: Vec<String>,
}

impl Fitted {
    pub(super) fn draft(&self) -> Result<Draft, Fault> {
        let kernel = self.checked_kernel()?;
        let (width, classes) = (self.vectors.first().map_or(0, Vec::len), self.classes.len());
        let (decision, rows, outputs) = match self.task {
            Task::Regress => (Decision::Regression, 1, 1),
            Task::Anomaly => (Decision::Anomaly, 1, 1),
            _ if draft::class_count(classes)? == 2 => (Decision::Vote, 1, 1),
            _ if self.class_sizes.is_empty() => (Decision::Highest, classes, classes),
            _ => (Decision::Vote, classes - 1, classes * (classes - 1) / 2),
        };
        let has_pairs = decision == Decision::Vote && classes > 2;
        let is_whole = (self.coefficients.len(), self.intercepts.len()) == (rows, outputs)
            && self.coefficients.iter().all(|row| row.len() == self.vectors.len())
            && self.vectors.iter().all(|vector| vector.len() == width)
            && self.scalers.iter().all(|scaler| scaler.len() == width)
            && (!has_pairs
                || (self.class_sizes.len(), self.class_sizes.iter().sum())
                    == (classes, self.vectors.len()));
        if !is_whole {
            return Err("the sizes of its attributes do not fit each other".into());
        }

        let vectors = self.vectors.iter().map(|vector| (1..).zip(vector.iter().copied()).collect());
        let mut draft = Draft::new(decision, kernel, vectors.collect());
        draft.classes = self.classes.clone();
        draft.outputs = if has_pairs {
            let coefficient = |vector: usize, rival: usize| self.coefficients[rival][vector];
            draft::one_against_one(&self.class_sizes, &self.intercepts, coefficient)
        } else {
            let output = |(row, &bias): (&Vec<f64>, &f64)| Output {
                terms: row.iter().copied().enumerate().collect(),
                bias,
            };
            self.coefficients.iter().zip(&self.intercepts).map(output).collect()
        };
        // Of two classes, scikit-learn's score favours the second, and a model's the first.
        if classes == 2 {
            Affine { factor: -1.0, offset: 0.0 }.apply_to(&mut draft.outputs[0]);
        }
        let scale = |feature: usize| {
            let steps = self.scalers.iter().map(|scaler| scaler[feature]);
            steps
                .fold(Affine::IDENTITY, |all, (factor, offset)| all.then(Affine { factor, offset }))
        };
        draft.scales = Some((1..).zip((0..width).map(scale)).collect());
        Ok(draft)
    }

    fn checked_kernel(&self) -> Result<Kernel, String> {
        let kinds =
            [KernelKind::Linear, KernelKind::Polynomial, KernelKind::Rbf, KernelKind::Sigmoid];
        let kind = kinds.into_iter().find(|&kind| Kernel::name(kind) == self.kernel);
        let kind = kind.ok_or_else(|| draft::unknown_kernel(&self.kernel))?;
        if kind == KernelKind::Linear {
            return Ok(Kernel::LINEAR);
        }
        let degree = if kind == KernelKind::Polynomial { draft::degree(self.degree)? } else { 1 };
        Ok(Kernel { kind, gamma: draft::gamma(self.gamma)?, coef0: self.coef0, degree })
    }
}
