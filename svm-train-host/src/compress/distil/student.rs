//! The student: a few free vectors behind a projection and, perhaps, curves.
//!
//! score = Σ weight · 2^(−|scales ∘ (projection · curves(x) − vector)|²) + bias. With no vectors it is
//! an additive model, whose lanes and biases are its scores.

use super::adam::Parameter;
use super::curves::Curves;
use crate::data::Rows;

#[derive(Clone, Debug, Default)]
pub(super) struct Student {
    /// With these, its inputs are [places](Curves::places) on them.
    pub curves: Option<Curves>,
    /// While it learns, noise of this standard deviation is added to what the projection sees.
    pub noise: f32,

    /// One row a lane; empty for none.
    pub projection: Parameter,
    pub log_scales: Parameter,
    pub vectors: Parameter,
    /// The same number for each vector.
    pub weights: Parameter,
    /// Each weight's output.
    pub links: Vec<usize>,
    pub biases: Parameter,
    /// Once set, vectors act as if rounded to this step and one byte.
    pub step: Option<f32>,
}

impl Student {
    pub fn lanes(&self) -> usize {
        self.log_scales.values.len()
    }

    pub fn vector_count(&self) -> usize {
        self.vectors.values.len() / self.lanes()
    }

    pub fn is_additive(&self) -> bool {
        self.vectors.values.is_empty()
    }

    /// Weights a vector.
    pub fn fan(&self) -> usize {
        self.links.len() / self.vector_count()
    }

    /// Keeps each vector's `fan` strongest weights.
    pub fn prune(&mut self, fan: usize) {
        let strongest = |first: usize| {
            let mut indices: Vec<usize> = (first..first + self.fan()).collect();
            // Its own class's weight is the positive one; that counts for more.
            let strength =
                |index: usize| self.weights.values[index].max(-0.7 * self.weights.values[index]);
            indices.sort_by(|&a, &b| strength(b).total_cmp(&strength(a)));
            indices.into_iter().take(fan)
        };
        let kept: Vec<usize> =
            (0..self.links.len()).step_by(self.fan()).flat_map(strongest).collect();
        self.links = crate::data::pick(&self.links, &kept);
        self.weights =
            Parameter::new(crate::data::pick(&self.weights.values, &kept), self.weights.rate);
    }

    /// Keeps only these of its `width` inputs. The others are taken to be 0.
    pub fn keep_inputs(&mut self, kept: &[usize], width: usize) {
        let narrow = |parameter: &mut Parameter| {
            let rows = Rows::new(std::mem::take(&mut parameter.values), width);
            *parameter =
                Parameter::new(rows.select_columns(kept).values().to_vec(), parameter.rate);
        };
        if !self.projection.values.is_empty() {
            return narrow(&mut self.projection);
        }
        // A lane that goes leaves a constant factor in each vector's kernel.
        let fan = self.fan();
        for (vector, weights) in
            self.vectors.values.chunks(width).zip(self.weights.values.chunks_mut(fan))
        {
            let gone = (0..width).filter(|lane| kept.binary_search(lane).is_err());
            let square: f32 =
                gone.map(|lane| (vector[lane] * self.log_scales.values[lane].exp()).powi(2)).sum();
            weights.iter_mut().for_each(|weight| *weight *= (-square).exp2());
        }
        narrow(&mut self.vectors);
        narrow(&mut self.log_scales);
    }
}
