//! Rounds coefficients and biases: score = (Σ coefficient · value >> shift) + bias.

use crate::data::statistics::peak;
use crate::model::{Section, narrowed};
use crate::svm::Output;
use svm_infer::format::{Shape, Width};

/// The formats that all outputs of a model share.
pub(crate) struct Rounding {
    score_bits: i32,
    value_bits: i32,
    /// The greatest coefficient.
    pub most: f64,
    /// The greatest Σ|coefficient| of one output, which keeps all sums within 64 bits.
    most_total: f64,
}

pub(crate) struct RoundedOutput {
    pub terms: Vec<(usize, i32)>,
    pub shift: i32,
    pub bias: f64,
}

impl Rounding {
    /// Scores get room for 256 times their usual `size`, and saturate past that.
    pub fn new(shape: &Shape, size: f64, biases: impl Iterator<Item = f64>) -> Self {
        let width = shape.coefficient_width;
        let value_bits = width.value_bits() as i32;
        Self {
            score_bits: (23.0 - size.max(peak(biases) / 128.0).max(1e-30).log2().ceil())
                .clamp(-120.0, 120.0) as i32,
            value_bits,
            most: 2f64.powi(8 * width.bytes() as i32 - 1) - 1.0,
            most_total: if width == Width::Word {
                2f64.powi(61 - value_bits) / shape.outputs() as f64
            } else {
                f64::INFINITY
            },
        }
    }

    /// The greatest shift that these coefficients, already divided by their gains, fit with.
    pub fn shift(&self, coefficients: &[f64]) -> i32 {
        let total: f64 = coefficients.iter().map(|coefficient| coefficient.abs()).sum();
        let unit = (self.most / peak(coefficients.iter().copied())).min(self.most_total / total);
        (unit.log2().floor() + f64::from(self.value_bits - self.score_bits)).clamp(0.0, 255.0)
            as i32
    }

    pub fn total_fits(&self, terms: &[(usize, i32)]) -> bool {
        terms.iter().map(|term| f64::from(term.1).abs()).sum::<f64>() < 1.9 * self.most_total
    }

    /// What a coefficient of 1 is stored as, at this shift.
    pub fn unit(&self, shift: i32) -> f64 {
        2f64.powi(self.score_bits + shift - self.value_bits)
    }

    /// Rounds each coefficient on its own.
    pub fn round(&self, output: &Output, gains: &[f64]) -> RoundedOutput {
        let coefficients: Vec<f64> =
            output.terms.iter().map(|&(term, coefficient)| coefficient / gains[term]).collect();
        let shift = self.shift(&coefficients);
        let most = self.most.min(
            self.most_total / coefficients.len() as f64
                * if shift == 0 { 1.0 } else { f64::INFINITY },
        );
        let round = |(term, coefficient): (&(usize, f64), &f64)| {
            (term.0, (coefficient * self.unit(shift)).round().clamp(-most, most) as i32)
        };
        RoundedOutput {
            terms: output.terms.iter().zip(&coefficients).map(round).collect(),
            shift,
            bias: output.bias,
        }
    }

    pub fn store(&self, outputs: Vec<RoundedOutput>, section: &mut Section) {
        section.shape.score_bits = self.score_bits as i8;
        section.outputs = narrowed(
            outputs.iter().map(|output| (output.bias * 2f64.powi(self.score_bits)).round() as i32),
            Width::Word,
        );
        section.outputs.extend(outputs.iter().map(|output| output.shift as u8));
        section
            .set_coefficients(&outputs.into_iter().map(|output| output.terms).collect::<Vec<_>>());
    }
}
