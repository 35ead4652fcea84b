//! A model as its file gives it, and the checks that make a [`Machine`] of it.

use super::fault::{Fault, quoted};
use crate::data::Rows;
use crate::svm::{Kernel, Machine, Output, Scaler, pairs};
use std::collections::BTreeMap;
use std::ops::Range;
use svm_infer::format::{
    Decision, KernelKind, MAX_CLASSES, MAX_DEGREE, MAX_FEATURES, MAX_SECTION_BYTES, MAX_VECTORS,
};

/// (index, value), by rising index; the rest are zero.
pub type Sparse = Vec<(usize, f64)>;

/// x ↦ factor · x + offset
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Affine {
    pub factor: f64,
    pub offset: f64,
}

impl Affine {
    pub const IDENTITY: Self = Self { factor: 1.0, offset: 0.0 };
    pub const ZERO: Self = Self { factor: 0.0, offset: 0.0 };

    /// The map that takes the two points of `from` to those of `to`.
    pub fn between(from: (f64, f64), to: (f64, f64)) -> Self {
        let factor = (to.1 - to.0) / (from.1 - from.0);
        Self { factor, offset: to.0 - factor * from.0 }
    }

    /// This map, and then `next`.
    pub fn then(self, next: Self) -> Self {
        Self { factor: next.factor * self.factor, offset: next.factor * self.offset + next.offset }
    }

    /// Maps the output's value.
    pub fn apply_to(self, output: &mut Output) {
        output.terms.iter_mut().for_each(|term| term.1 *= self.factor);
        output.bias = self.factor * output.bias + self.offset;
    }
}

/// What both formats come down to. Features go by LIBSVM's indices, and even a linear kernel
/// has vectors.
#[derive(Clone, Debug)]
pub struct Draft {
    pub decision: Decision,
    pub kernel: Kernel,
    pub vectors: Vec<Sparse>,
    pub outputs: Vec<Output>,
    pub classes: Vec<String>,
    /// Platt's A and B for each output: P(first class) = 1 / (1 + exp(A · score + B)).
    pub sigmoids: Vec<(f64, f64)>,
    /// Whether a step after the SVM gives the probabilities, and names the most probable class.
    pub calibrated_apart: bool,
    /// The features that the model takes.
    pub indices: Range<usize>,
    /// From raw to scaled, by index, if there is a scaler. A feature without an entry becomes zero.
    pub scales: Option<BTreeMap<usize, Affine>>,
}

impl Draft {
    /// Still without outputs and classes.
    pub fn new(decision: Decision, kernel: Kernel, vectors: Vec<Sparse>) -> Self {
        let (outputs, classes, sigmoids) = Default::default();
        let ends: Vec<usize> = vectors
            .iter()
            .flat_map(|vector| [vector.first(), vector.last()])
            .flatten()
            .map(|entry| entry.0)
            .collect();
        let mut draft = Self {
            decision,
            kernel,
            vectors,
            outputs,
            classes,
            sigmoids,
            calibrated_apart: false,
            indices: 1..1,
            scales: None,
        };
        draft.cover(ends.into_iter());
        draft
    }

    /// Widens the model to take these features too.
    pub fn cover(&mut self, indices: impl Iterator<Item = usize>) {
        for index in indices {
            self.indices = self.indices.start.min(index)..self.indices.end.max(index + 1);
        }
    }

    /// Whether the vectors reach 1 and go no further, as after `svm-scale`.
    pub fn looks_scaled(&self) -> bool {
        crate::data::statistics::peak(self.vectors.iter().flatten().map(|entry| entry.1)) == 1.0
    }

    /// A feature that the scaler turns to zero although a vector has it.
    pub fn used_but_dropped(&self) -> Option<usize> {
        let mut entries = self.vectors.iter().flatten();
        let dropped =
            entries.find(|&&(index, value)| value != 0.0 && self.scale(index) == Affine::ZERO);
        dropped.map(|entry| entry.0)
    }

    /// Turns each output into the log of the odds of its first class, if there are sigmoids.
    pub fn fold_probabilities(&mut self) {
        for (output, (slope, offset)) in self.outputs.iter_mut().zip(self.sigmoids.drain(..)) {
            Affine { factor: -slope, offset: -offset }.apply_to(output);
            self.decision = Decision::Coupled;
        }
    }

    pub fn machine(&self) -> Result<Machine, Fault> {
        self.check_counts()?;
        self.check_classes()?;
        let width = self.indices.len();
        let (centres, factors) =
            self.indices.clone().map(|index| self.stored_scale(index)).collect::<Result<_, _>>()?;
        // The fixed-point scaler has no sign. Negating a feature in both arguments changes no kernel.
        let signs: Vec<f64> =
            self.indices.clone().map(|index| self.scale(index).factor.signum()).collect();
        let add = |sums: &mut [f64], vector: &Sparse, times: f64| {
            for &(index, value) in vector {
                let feature = index - self.indices.start;
                sums[feature] += times * value * signs[feature];
            }
        };
        let (mut values, mut outputs) = (Vec::new(), self.outputs.clone());
        if self.kernel.kind == KernelKind::Linear {
            for output in &mut outputs {
                let mut weights = vec![0.0; width];
                output
                    .terms
                    .iter()
                    .for_each(|&(vector, times)| add(&mut weights, &self.vectors[vector], times));
                output.terms = weights.into_iter().enumerate().collect();
            }
        } else {
            outputs.iter_mut().for_each(|output| output.terms.retain(|term| term.1 != 0.0));
            for vector in &self.vectors {
                let mut row = vec![0.0; width];
                add(&mut row, vector, 1.0);
                values.extend(row.into_iter().map(|value| value as f32));
            }
        }
        let mut numbers = outputs
            .iter()
            .flat_map(|output| output.terms.iter().map(|term| term.1).chain([output.bias]));
        if let Some(number) = numbers.find(|&number| !(number as f32).is_finite()) {
            return Err(
                format!("a coefficient comes to {number:e}, which 32 bits cannot hold").into()
            );
        }
        Ok(Machine {
            scaler: Scaler::linear(centres, factors),
            kernel: self.kernel,
            vectors: Rows::new(values, width),
            outputs,
            decision: self.decision,
            classes: match self.decision {
                Decision::Anomaly => vec!["normal".into(), "anomaly".into()],
                _ => self.classes.clone(),
            },
        })
    }

    fn scale(&self, index: usize) -> Affine {
        let entry = |scales: &BTreeMap<_, _>| scales.get(&index).copied().unwrap_or(Affine::ZERO);
        self.scales.as_ref().map_or(Affine::IDENTITY, entry)
    }

    /// A feature's centre and factor, without the factor's sign.
    fn stored_scale(&self, index: usize) -> Result<(f32, f32), String> {
        let scale @ Affine { factor, offset } = self.scale(index);
        match ((-offset / factor + 0.0) as f32, factor.abs() as f32) {
            _ if scale == Affine::ZERO => Ok((0.0, 0.0)),
            (centre, factor) if centre.is_finite() && factor.is_normal() => Ok((centre, factor)),
            _ => Err(format!(
                "feature {index} is scaled by {factor:e} and moved by {offset:e}, which a model cannot hold"
            )),
        }
    }

    fn check_counts(&self) -> Result<(), String> {
        let (width, vectors) = (self.indices.len(), self.vectors.len());
        if width == 0 || vectors == 0 {
            return Err("no support vector has a feature, so the model has learnt nothing".into());
        } else if width > MAX_FEATURES {
            return Err(format!("{width} features are more than the limit of {MAX_FEATURES}"));
        } else if vectors > MAX_VECTORS {
            return Err(format!("{vectors} vectors are more than the limit of {MAX_VECTORS}"));
        }
        check_size(if self.kernel.kind == KernelKind::Linear {
            self.outputs.len() * width
        } else {
            // A matrix of coefficients is stored whole once a third of it is in use.
            let terms: usize = self.outputs.iter().map(|output| output.terms.len()).sum();
            vectors * width + (3 * terms).min(self.outputs.len() * vectors)
        })
    }

    fn check_classes(&self) -> Result<(), String> {
        for (class, name) in self.classes.iter().enumerate() {
            if name.is_empty() || name.contains('\0') {
                return Err(format!("{} cannot be the name of a class", quoted(name)));
            } else if self.classes[..class].contains(name) {
                return Err(format!("two classes have the label {}", quoted(name)));
            }
        }
        Ok(())
    }
}

/// The outputs of vectors that are listed class by class, `sizes` of each. A vector has a
/// `coefficient` against each of its rivals: the other classes in order, counted from 0.
pub fn one_against_one(
    sizes: &[usize],
    biases: &[f64],
    coefficient: impl Fn(usize, usize) -> f64,
) -> Vec<Output> {
    let side = |class: usize, rival: usize| {
        let (start, coefficient) = (sizes[..class].iter().sum::<usize>(), &coefficient);
        (start..start + sizes[class]).map(move |vector| (vector, coefficient(vector, rival)))
    };
    let output = |((first, second), &bias): ((usize, usize), &f64)| Output {
        terms: side(first, second - 1).chain(side(second, first)).collect(),
        bias,
    };
    pairs(sizes.len()).zip(biases).map(output).collect()
}

/// Refuses more numbers than an f32 model has room for, beside its other parts.
pub fn check_size(numbers: usize) -> Result<(), String> {
    if numbers <= MAX_SECTION_BYTES * 3 / 4 / size_of::<f32>() {
        return Ok(());
    }
    Err(format!(
        "{numbers} or more numbers would pass the limit of {} MiB for a model",
        MAX_SECTION_BYTES >> 20
    ))
}

pub fn class_count(count: usize) -> Result<usize, String> {
    if (2..=MAX_CLASSES).contains(&count) {
        return Ok(count);
    }
    Err(format!("a classifier needs 2 to {MAX_CLASSES} classes, and this has {count}"))
}

pub fn gamma(gamma: f64) -> Result<f64, String> {
    if gamma > 0.0 && (gamma as f32).is_normal() {
        return Ok(gamma);
    }
    Err(format!("gamma {gamma} cannot be imported: it must be above 0"))
}

pub fn degree(degree: f64) -> Result<u32, String> {
    if (1.0..=MAX_DEGREE.into()).contains(&degree) && degree.fract() == 0.0 {
        return Ok(degree as u32);
    }
    Err(format!("degree {degree} cannot be imported: it must be from 1 to {MAX_DEGREE}"))
}

pub fn unknown_kernel(name: &str) -> String {
    format!(
        "the kernel {} cannot be imported: a device computes only linear, polynomial, rbf and sigmoid",
        quoted(name)
    )
}
