//! The trained decision function, in floating point.

use crate::data::Rows;
use crate::diagnostics::{DataError, Result};
use crate::svm::gram::Source;
use crate::svm::{Gram, Kernel, Products, Scaler};
use std::sync::Arc;
use svm_infer::engine;
use svm_infer::format::{Decision, KernelKind, MAX_CLASSES, Shape};

const SCORES_AT_ONCE: usize = 1 << 21;

/// One decision value: Σ coefficient · K(vector, scaled input) + bias.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Output {
    /// (vector, coefficient), by rising vector. In a linear machine, (feature, weight): this is w.
    pub terms: Vec<(usize, f64)>,
    /// b
    pub bias: f64,
}

/// A support vector machine before it is rounded for a device.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Machine {
    /// From raw features to what the kernel sees.
    pub scaler: Scaler,
    /// K
    pub kernel: Kernel,
    /// The support vectors, scaled; none in a linear machine.
    pub vectors: Rows,
    /// The decision values.
    pub outputs: Vec<Output>,
    /// What the outputs mean.
    pub decision: Decision,
    /// Names of the classes; none for regression.
    pub classes: Vec<String>,
}

impl Machine {
    /// Every output for each raw row, row after row.
    ///
    /// # Errors
    ///
    /// If the machine's parts do not fit each other, or the rows' width.
    pub fn scores(&self, raw: &Rows) -> Result<Vec<f64>> {
        self.check(raw.width())?;
        Ok(self.scores_of(raw))
    }

    /// As [`scores`](Self::scores), for a machine and rows that are known to fit.
    pub(crate) fn scores_of(&self, raw: &Rows) -> Vec<f64> {
        let mut all = Vec::with_capacity(raw.len() * self.outputs.len());
        self.visit_scores(raw, |scores| all.extend_from_slice(scores));
        all
    }

    /// Gives `visit` each row's outputs in turn. Many classes have too many pairs to keep them for
    /// all rows at once.
    pub(crate) fn visit_scores(&self, raw: &Rows, visit: impl FnMut(&[f64])) {
        self.visit_scaled(&self.scaler.apply(raw), None, visit);
    }

    /// The same for rows that are already scaled. With `products`, they and the machine's vectors are
    /// stand-ins.
    pub(crate) fn visit_scaled(
        &self,
        scaled: &Rows,
        products: Option<&Arc<Products>>,
        mut visit: impl FnMut(&[f64]),
    ) {
        let outputs = self.outputs.len();
        let kernel_terms = (!self.is_linear()).then(|| {
            let gram = Gram::with(self.kernel, &self.vectors, products);
            let terms = by_vector(
                self.outputs.iter().map(|output| output.terms.as_slice()),
                self.vectors.len(),
            );
            let source = |(row, terms)| Source { query: gram.query(row), terms };
            let sources: Vec<Source> = self.vectors.iter().zip(terms).map(source).collect();
            (gram, sources)
        });
        let dot = |row: &[f32], output: &Output| {
            output.terms.iter().map(|&(feature, weight)| weight * f64::from(row[feature])).sum()
        };
        let rows: Vec<&[f32]> = scaled.iter().collect();
        for rows in rows.chunks((SCORES_AT_ONCE / outputs).next_multiple_of(128)) {
            let mut sums: Vec<f64> = match &kernel_terms {
                Some((gram, sources)) => gram.sums(sources, rows, outputs),
                None => rows
                    .iter()
                    .flat_map(|row| self.outputs.iter().map(|output| dot(row, output)))
                    .collect(),
            };
            for scores in sums.chunks_mut(outputs) {
                scores.iter_mut().zip(&self.outputs).for_each(|(sum, output)| *sum += output.bias);
                visit(scores);
            }
        }
    }

    /// Refuses a machine whose parts do not fit each other, or rows of `features` values.
    pub(crate) fn check(&self, features: usize) -> Result<()> {
        let terms = if self.is_linear() { features } else { self.vectors.len() };
        let widths = [self.scaler.centres.len(), self.scaler.factors.len(), self.vectors.width()];
        let in_range = self
            .outputs
            .iter()
            .flat_map(|output| &output.terms)
            .all(|term| term.0 < terms && term.1.is_finite());
        let in_range = in_range
            && self.scaler.limit.is_none_or(|limit| limit > 0.0)
            && self.scaler.ranks.as_ref().is_none_or(|ranks| ranks.width() == features);
        let has_work =
            features != 0 && !self.outputs.is_empty() && self.classes.len() <= MAX_CLASSES;
        if has_work
            && widths == [features; 3]
            && in_range
            && self.outputs.len() == self.shape().outputs()
        {
            return Ok(());
        }
        Err(DataError::InconsistentMachine { features }.into())
    }

    pub(crate) fn is_linear(&self) -> bool {
        self.kernel.kind == KernelKind::Linear
    }

    /// The part of the stored shape that does not depend on precision.
    pub(crate) fn shape(&self) -> Shape {
        Shape {
            kernel: self.kernel.kind,
            decision: self.decision,
            features: self.scaler.factors.len() as u32,
            classes: self.classes.len() as u16,
            vectors: self.vectors.len() as u32,
            degree: if self.kernel.kind == KernelKind::Polynomial {
                self.kernel.degree as u8
            } else {
                0
            },
            ..Shape::default()
        }
    }
}

/// Turns each output's (vector, coefficient) into each vector's (output, coefficient).
pub(crate) fn by_vector<'a, T: Copy + 'a>(
    outputs: impl Iterator<Item = &'a [(usize, T)]>,
    vectors: usize,
) -> Vec<Vec<(usize, T)>> {
    let mut lists = vec![Vec::new(); vectors];
    for (output, terms) in outputs.enumerate() {
        terms.iter().for_each(|&(vector, coefficient)| lists[vector].push((output, coefficient)));
    }
    lists
}

/// The pairs of classes, in the order of their outputs.
pub(crate) fn pairs(classes: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..classes).flat_map(move |first| (first + 1..classes).map(move |second| (first, second)))
}

/// The class that the device's rule picks from these scores, and each class's evidence. With
/// `margins`, evidence is a class's worst score against another; else its votes.
pub(crate) fn decide(shape: &Shape, scores: &[f64], margins: bool) -> (usize, Vec<f32>) {
    let shape = Shape { sharpness: margins.into(), ..*shape };
    let mut spare = vec![0.0; shape.classes as usize];
    let scores: Vec<f32> = scores.iter().map(|&score| score as f32).collect();
    let evidence = engine::evidence(&shape, &scores, &mut spare).to_vec();
    if shape.decision == Decision::Coupled {
        let mut chances = vec![0; evidence.len()];
        engine::couple(&scores, 0, &mut vec![0; scores.len()], &mut chances);
        return (engine::winner(&chances).into(), evidence);
    }
    (engine::winner(&evidence).into(), evidence)
}
