//! A student's forward and backward pass over one batch.
//!
//! A batch lies across the vector registers, so every loop here runs over rows and needs no shuffling.

use super::batch::{BATCH, Batch, ONES, ZERO, combine, dot, dots};
use super::blocks::Blocks;
use super::curves::Curves;

use super::segments::INTERLEAVED;
use super::student::Student;
use crate::data::Rows;
use crate::data::statistics::triangular;
use crate::svm::simd::{self, fma};
use pulp::Simd;

/// Batches that stay in the first-level cache together.
const RUN: usize = 32;
/// A batch takes its noise from a random place in a list of this many draws.
const DRAWS: usize = 4096;
const WEIGHT_DECAY: f32 = 3e-7;

/// What is done to the inputs in training alone.
pub(super) struct Disturbance {
    /// Empty for none.
    noise: Vec<f32>,
    random: fastrand::Rng,
}

impl Disturbance {
    /// With noise of this standard deviation.
    pub fn new(deviation: f32, mut random: fastrand::Rng) -> Self {
        let draws = if deviation == 0.0 { 0 } else { DRAWS + BATCH };
        Self { noise: (0..draws).map(|_| deviation * triangular(&mut random)).collect(), random }
    }

    #[inline(always)]
    fn add_noise(&mut self, batch: &mut Batch) {
        let draws = self.noise.get(self.random.usize(..DRAWS)..).unwrap_or_default();
        batch.0.iter_mut().zip(draws).for_each(|(value, draw)| *value += draw);
    }
}

/// The values of one pass.
pub(super) struct Pass {
    /// Only with curves.
    places: Vec<Batch>,
    pub inputs: Vec<Batch>,
    lanes: Vec<Batch>,
    squares: Batch,
    /// The vectors, scaled.
    centres: Vec<f32>,
    kernels: Vec<Batch>,
    /// Scores, then the loss's slope in each.
    pub scores: Vec<Batch>,
    lane_slopes: Vec<Batch>,
    /// For each vector, the sum of its rows' pulls.
    pulls: Vec<f32>,
}

impl Student {
    /// Every output for each row, row after row.
    pub fn scores(&self, inputs: &Rows) -> Vec<f32> {
        scores(self, inputs)
    }

    /// For rows of `width` inputs.
    pub fn pass(&self, width: usize) -> Pass {
        let batches = |count: usize| vec![ZERO; count];
        Pass {
            places: batches(self.curves.as_ref().map_or(0, |_| width)),
            inputs: batches(width),
            lanes: batches(self.lanes()),
            squares: ZERO,
            centres: self.vectors.values.clone(),
            kernels: batches(self.vector_count()),
            scores: batches(self.biases.values.len()),
            lane_slopes: batches(self.lanes()),
            pulls: vec![0.0; self.vector_count()],
        }
    }

    #[inline(always)]
    pub fn forward<S: Simd>(
        &self,
        simd: S,
        mut disturbance: Option<&mut Disturbance>,
        pass: &mut Pass,
    ) -> Vec<f32> {
        let projects = !self.projection.values.is_empty();
        pass.lanes.fill(ZERO);
        if let Some(curves) = &self.curves {
            bend(curves, disturbance.as_mut().map(|own| &mut own.random), pass);
        }
        if let Some(disturbance) = disturbance {
            for batch in &mut pass.inputs {
                disturbance.add_noise(batch);
            }
        }
        for (first, batches) in (0..).step_by(RUN).zip(pass.inputs.chunks(RUN)) {
            for (lane, row) in
                pass.lanes.iter_mut().zip(self.projection.values.chunks(pass.inputs.len()))
            {
                combine(simd, lane, 0.0, &{ *lane }, row[first..].iter().copied().zip(batches));
            }
        }
        if !projects {
            pass.lanes.copy_from_slice(&pass.inputs);
        }
        let scales: Vec<f32> = self.log_scales.values.iter().map(|log| log.exp()).collect();
        pass.squares = ZERO;
        for (batch, scale) in pass.lanes.iter_mut().zip(&scales) {
            for (value, square) in batch.0.iter_mut().zip(&mut pass.squares.0) {
                *value *= scale;
                *square -= *value * *value;
            }
        }
        for (score, &bias) in pass.scores.iter_mut().zip(&self.biases.values) {
            *score = Batch([bias; BATCH]);
        }
        if self.is_additive() {
            for (score, lane) in pass.scores.iter_mut().zip(&pass.lanes) {
                combine(simd, score, 0.0, &{ *score }, [(1.0, lane)].into_iter());
            }
            return scales;
        }
        let (lanes, fan) = (self.lanes(), self.fan());
        match self.step {
            Some(step) => {
                for (centre, value) in pass.centres.iter_mut().zip(&self.vectors.values) {
                    *centre = (value / step).round_ties_even().clamp(-127.0, 127.0) * step;
                }
            }
            None => {
                // One long loop is vectorised, where one for each vector is not.
                let scales = scales.repeat(self.vector_count());
                for ((centre, value), scale) in
                    pass.centres.iter_mut().zip(&self.vectors.values).zip(&scales)
                {
                    *centre = value * scale;
                }
            }
        }
        let fans = self.weights.values.chunks(fan).zip(self.links.chunks(fan));
        for ((centre, kernel), (weights, links)) in
            pass.centres.chunks(lanes).zip(&mut pass.kernels).zip(fans)
        {
            let norm: f32 = centre.iter().map(|value| value * value).sum();
            combine(
                simd,
                kernel,
                -norm,
                &pass.squares,
                centre.iter().map(|value| 2.0 * value).zip(&pass.lanes),
            );
            for value in &mut kernel.0 {
                *value = simd::exp2(simd, *value);
            }
            for (&weight, &link) in weights.iter().zip(links) {
                for (score, &value) in pass.scores[link].0.iter_mut().zip(&kernel.0) {
                    *score = fma(simd, weight, value, *score);
                }
            }
        }
        scales
    }

    #[inline(always)]
    pub fn backward<S: Simd>(&mut self, simd: S, scales: &[f32], pass: &mut Pass) {
        for (gradient, slopes) in self.biases.gradient.iter_mut().zip(&pass.scores) {
            *gradient = dot(simd, slopes, &ONES);
        }
        if self.is_additive() {
            pass.lane_slopes.copy_from_slice(&pass.scores);
        } else {
            self.back_to_lanes(simd, scales, pass);
        }
        self.back_to_inputs(simd, scales, pass);
    }

    /// From the loss's slope in the scores, through the kernel. Once the scales are fixed, nothing
    /// needs the slope in the lanes.
    #[inline(always)]
    fn back_to_lanes<S: Simd>(&mut self, simd: S, scales: &[f32], pass: &mut Pass) {
        let (lanes, fan) = (self.lanes(), self.fan());
        let (mut pulls, mut total_pulls) = (ZERO, ZERO);
        self.log_scales.gradient.fill(0.0);
        for (vector, kernel) in pass.kernels.iter_mut().enumerate() {
            let (weights, links) =
                (&self.weights.values[vector * fan..][..fan], &self.links[vector * fan..][..fan]);
            let gradients = &mut self.weights.gradient[vector * fan..][..fan];
            dots(simd, kernel, |own| &pass.scores[links[own]], gradients);
            if self.vectors.rate == 0.0 {
                continue;
            }
            // The kernel values become the loss's slope in each row's (lanes − centre).
            let terms = weights
                .iter()
                .zip(links)
                .map(|(weight, &link)| (2.0 * std::f32::consts::LN_2 * weight, &pass.scores[link]));
            combine(simd, &mut pulls, 0.0, &ZERO, terms);
            for ((value, pull), total) in kernel.0.iter_mut().zip(&pulls.0).zip(&mut total_pulls.0)
            {
                *value *= pull;
                *total += *value;
            }
            pass.pulls[vector] = dot(simd, kernel, &ONES);
            let gradients = &mut self.vectors.gradient[vector * lanes..][..lanes];
            dots(simd, kernel, |lane| &pass.lanes[lane], gradients);
        }
        for (gradient, weight) in self.weights.gradient.iter_mut().zip(&self.weights.values) {
            *gradient += 2.0 * WEIGHT_DECAY * weight;
        }
        if self.vectors.rate == 0.0 {
            return;
        }
        let vectors = self.vectors.gradient.chunks_mut(lanes).zip(pass.centres.chunks(lanes));
        for ((gradients, centres), pull) in vectors.zip(&pass.pulls) {
            for ((gradient, centre), (scale, scale_gradient)) in gradients
                .iter_mut()
                .zip(centres)
                .zip(scales.iter().zip(&mut self.log_scales.gradient))
            {
                let slope = *gradient - centre * pull;
                *gradient = slope * scale;
                *scale_gradient += slope * centre;
            }
        }
        if self.log_scales.rate == 0.0 {
            return;
        }
        pass.lane_slopes.fill(ZERO);
        for (kernels, centres) in pass.kernels.chunks(RUN).zip(pass.centres.chunks(RUN * lanes)) {
            for (lane, slopes) in pass.lane_slopes.iter_mut().enumerate() {
                combine(
                    simd,
                    slopes,
                    0.0,
                    &{ *slopes },
                    centres[lane..].iter().step_by(lanes).copied().zip(kernels),
                );
            }
        }
        for (lane, (slopes, batch)) in pass.lane_slopes.iter_mut().zip(&pass.lanes).enumerate() {
            for ((slope, value), total) in slopes.0.iter_mut().zip(&batch.0).zip(&total_pulls.0) {
                *slope -= value * total;
            }
            self.log_scales.gradient[lane] += dot(simd, slopes, batch);
        }
    }

    /// From the loss's slope in the lanes, through the projection and the curves.
    #[inline(always)]
    fn back_to_inputs<S: Simd>(&mut self, simd: S, scales: &[f32], pass: &mut Pass) {
        let width = pass.inputs.len();
        for (slopes, scale) in pass.lane_slopes.iter_mut().zip(scales) {
            slopes.0.iter_mut().for_each(|slope| *slope *= scale);
        }
        for (first, inputs) in (0..).step_by(RUN).zip(pass.inputs.chunks(RUN)) {
            for (row, slopes) in self.projection.gradient.chunks_mut(width).zip(&pass.lane_slopes) {
                dots(simd, slopes, |own| &inputs[own], &mut row[first..][..inputs.len()]);
            }
        }
        let Some(curves) = &mut self.curves else { return };
        let mut slopes = [ZERO; INTERLEAVED];
        for (first, places) in (0..).step_by(INTERLEAVED).zip(pass.places.chunks(INTERLEAVED)) {
            if self.projection.values.is_empty() {
                curves.add_slopes(first, places, &pass.lane_slopes[first..]);
                continue;
            }
            for (curve, slopes) in (first..width).zip(&mut slopes) {
                let column = self.projection.values[curve..].iter().step_by(width).copied();
                combine(simd, slopes, 0.0, &ZERO, column.zip(&pass.lane_slopes));
            }
            curves.add_slopes(first, places, &slopes);
        }
    }
}

#[pulp::with_simd(scores = pulp::Arch::new())]
#[inline(always)]
fn scores_with<'a, S: Simd>(simd: S, student: &'a Student, inputs: &'a Rows) -> Vec<f32> {
    let (mut pass, mut all) = (student.pass(inputs.width()), Vec::new());
    let rows: Vec<usize> = (0..inputs.len()).collect();
    let blocks = Blocks::new(inputs, &rows);
    for (rows, choice) in rows.chunks(BATCH).zip(blocks.in_order()) {
        blocks.gather(&choice, &mut pass.inputs);
        student.forward(simd, None, &mut pass);
        (0..rows.len())
            .for_each(|place| all.extend(pass.scores.iter().map(|batch| batch.0[place])));
    }
    all
}

/// Takes the inputs as places, and replaces them by the curves' heights there. In training, `random`
/// hides some of them.
#[inline(always)]
fn bend(curves: &Curves, mut random: Option<&mut fastrand::Rng>, pass: &mut Pass) {
    for (curve, (batch, places)) in pass.inputs.iter_mut().zip(&mut pass.places).enumerate() {
        if let Some(random) = &mut random {
            curves.hide(curve, &mut batch.0, random);
        }
        *places = *batch;
        curves.bend(curve, batch);
    }
    for (curve, places) in pass.places.iter().enumerate().filter(|_| curves.has_stand_ins()) {
        for row in curves.missing_among(curve, &places.0) {
            pass.inputs[curve].0[row] += curves.stand_in(curve, |other| pass.inputs[other].0[row]);
        }
    }
}

#[cfg(test)]
#[test]
fn noise_has_its_deviation() {
    for wanted in [0.0, 0.3] {
        let (mut disturbance, mut batches) =
            (Disturbance::new(wanted, fastrand::Rng::with_seed(1)), [ONES; 64]);
        batches.iter_mut().for_each(|batch| disturbance.add_noise(batch));
        let values = Vec::from_iter(batches.iter().flat_map(|batch| batch.0).map(f64::from));
        assert!((crate::data::statistics::deviation(&values) - f64::from(wanted)).abs() < 0.02);
    }
}
