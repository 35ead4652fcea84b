//! The student, and its training by mini-batch gradient descent with Adam.
//!
//! score = Σ weight · 2^(−|scales ∘ (projection · curves(x) − vector)|²) + bias. With no vectors it is
//! an additive model, whose lanes and biases are its scores. A batch lies across the
//! vector registers, so every loop here runs over rows and needs no shuffling.

use super::adam::Parameter;
use super::batch::{BATCH, Batch, ONES, ZERO, combine, dot, dots};
use super::curves::Curves;
use super::deck::Deck;
use super::segments::INTERLEAVED;
use super::transfer_set::{Loss, TransferSet};
use crate::data::Rows;
use crate::svm::simd::{self, fma};
use pulp::Simd;

/// Batches that stay in the first-level cache together.
const RUN: usize = 32;
/// A batch takes its noise from a random place in a list of this many draws.
const DRAWS: usize = 4096;
const WEIGHT_DECAY: f32 = 3e-7;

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

/// Rows to learn from, in the student's input space.
pub(super) struct Schedule<'a> {
    pub inputs: &'a Rows,
    pub transfer: &'a TransferSet,
    /// The steps of the whole schedule.
    pub length: usize,
    /// The rates' peak, as a part of each parameter's own.
    pub peak: f32,
}

/// What is done to the inputs in training alone.
struct Disturbance {
    /// Of standard deviation 1.
    noise: Vec<f32>,
    random: fastrand::Rng,
}

/// The values of one pass.
struct Scratch {
    /// Only with curves.
    places: Vec<Batch>,
    inputs: Vec<Batch>,
    lanes: Vec<Batch>,
    squares: Batch,
    /// The vectors, scaled.
    centres: Vec<f32>,
    kernels: Vec<Batch>,
    /// Scores, then the loss's slope in each.
    scores: Vec<Batch>,
    lane_slopes: Vec<Batch>,
    /// For each vector, the sum of its rows' pulls.
    pulls: Vec<f32>,
    /// Only for training.
    targets: Vec<Batch>,
    weights: [Batch; 1],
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

    /// Takes these steps of the schedule.
    pub fn learn(
        &mut self,
        schedule: &Schedule<'_>,
        steps: std::ops::Range<usize>,
        random: &mut fastrand::Rng,
    ) {
        learn(self, schedule, steps, random);
    }

    /// Every output for each row, row after row.
    pub fn scores(&self, inputs: &Rows) -> Vec<f32> {
        scores(self, inputs)
    }

    fn scratch(&self, inputs: &Rows) -> Scratch {
        let batches = |count: usize| vec![ZERO; count];
        Scratch {
            places: batches(self.curves.as_ref().map_or(0, |_| inputs.width())),
            inputs: batches(inputs.width()),
            lanes: batches(self.lanes()),
            squares: ZERO,
            centres: self.vectors.values.clone(),
            kernels: batches(self.vector_count()),
            scores: batches(self.biases.values.len()),
            lane_slopes: batches(self.lanes()),
            pulls: vec![0.0; self.vector_count()],
            targets: batches(self.biases.values.len()),
            weights: [ZERO],
        }
    }

    #[inline(always)]
    fn forward<S: Simd>(
        &self,
        simd: S,
        mut disturbance: Option<&mut Disturbance>,
        pass: &mut Scratch,
    ) -> Vec<f32> {
        let projects = !self.projection.values.is_empty();
        pass.lanes.fill(ZERO);
        if let Some(curves) = &self.curves {
            bend(curves, disturbance.as_mut().map(|own| &mut own.random), pass);
        }
        if let Some(Disturbance { noise, random }) = disturbance.filter(|_| self.noise != 0.0) {
            for batch in &mut pass.inputs {
                for (value, draw) in batch.0.iter_mut().zip(&noise[random.usize(..DRAWS)..]) {
                    *value += self.noise * draw;
                }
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
        let vectors = self.vectors.values.chunks(lanes).zip(pass.centres.chunks_mut(lanes));
        let fans = self.weights.values.chunks(fan).zip(self.links.chunks(fan));
        for (((vector, centre), kernel), (weights, links)) in
            vectors.zip(&mut pass.kernels).zip(fans)
        {
            let mut norm = 0.0;
            for ((centre, &value), scale) in centre.iter_mut().zip(vector).zip(&scales) {
                *centre = self.step.map_or(value * scale, |step| {
                    (value / step).round_ties_even().clamp(-127.0, 127.0) * step
                });
                norm += *centre * *centre;
            }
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
    fn backward<S: Simd>(&mut self, simd: S, scales: &[f32], pass: &mut Scratch) {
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
    fn back_to_lanes<S: Simd>(&mut self, simd: S, scales: &[f32], pass: &mut Scratch) {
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
    fn back_to_inputs<S: Simd>(&mut self, simd: S, scales: &[f32], pass: &mut Scratch) {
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

#[pulp::with_simd(learn = pulp::Arch::new())]
#[inline(always)]
fn learn_with<'a, S: Simd>(
    simd: S,
    student: &'a mut Student,
    schedule: &'a Schedule<'a>,
    steps: std::ops::Range<usize>,
    random: &'a mut fastrand::Rng,
) {
    let mut pass = student.scratch(schedule.inputs);
    // The difference of two uniform numbers is quicker than a Gaussian one, and serves as well.
    let mut own = fastrand::Rng::with_seed(random.get_seed().rotate_left(32));
    let noise = (0..DRAWS + BATCH).map(|_| 6f32.sqrt() * (own.f32() - own.f32())).collect();
    let mut disturbance = Disturbance { noise, random: own };
    let Schedule { inputs, transfer, .. } = schedule;
    let mut rows: Vec<usize> = (0..inputs.len()).collect();
    random.shuffle(&mut rows);
    rows.truncate(BATCH * steps.len());
    let weights = Rows::new(transfer.weights.clone(), 1);
    let [inputs, targets, weights] =
        [inputs, &transfer.targets, &weights].map(|own| Deck::new(own, &rows));
    for (step, hand) in steps.zip(Deck::shuffled(rows.len(), random.fork())) {
        inputs.deal(&hand, &mut pass.inputs);
        targets.deal(&hand, &mut pass.targets);
        weights.deal(&hand, &mut pass.weights);
        let scales = student.forward(simd, Some(&mut disturbance), &mut pass);
        loss_slopes(simd, transfer.loss, &mut pass);
        student.backward(simd, &scales, &mut pass);
        // A short warm-up, then cosine decay.
        let pace = schedule.peak
            * ((step + 1) as f32 / 50.0).min(1.0)
            * (1.0 + (std::f32::consts::PI * step as f32 / schedule.length as f32).cos())
            / 2.0;
        for parameter in [
            &mut student.projection,
            &mut student.log_scales,
            &mut student.vectors,
            &mut student.weights,
            &mut student.biases,
        ] {
            parameter.update(pace);
        }
        if let Some(curves) = &mut student.curves {
            curves.update(pace);
        }
    }
}

#[pulp::with_simd(scores = pulp::Arch::new())]
#[inline(always)]
fn scores_with<'a, S: Simd>(simd: S, student: &'a Student, inputs: &'a Rows) -> Vec<f32> {
    let (mut pass, mut all) = (student.scratch(inputs), Vec::new());
    let rows: Vec<usize> = (0..inputs.len()).collect();
    let deck = Deck::new(inputs, &rows);
    for (rows, hand) in rows.chunks(BATCH).zip(Deck::in_order(rows.len())) {
        deck.deal(&hand, &mut pass.inputs);
        student.forward(simd, None, &mut pass);
        (0..rows.len())
            .for_each(|place| all.extend(pass.scores.iter().map(|batch| batch.0[place])));
    }
    all
}

/// Takes the inputs as places, and replaces them by the curves' heights there. In training, `random`
/// hides some of them.
#[inline(always)]
fn bend(curves: &Curves, mut random: Option<&mut fastrand::Rng>, pass: &mut Scratch) {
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

/// Replaces the scores by the mean loss's slope in each.
#[inline(always)]
fn loss_slopes<S: Simd>(simd: S, loss: Loss, pass: &mut Scratch) {
    let Scratch { scores, targets, weights: [weights], .. } = pass;
    if !matches!(loss, Loss::Squared { .. }) {
        // The logistic loss is a softmax with a second score of zero.
        let mut tops = Batch([if loss == Loss::Logistic { 0.0 } else { f32::MIN }; BATCH]);
        for batch in &*scores {
            for (top, &score) in tops.0.iter_mut().zip(&batch.0) {
                *top = if score > *top { score } else { *top };
            }
        }
        let mut totals = ZERO;
        for (total, top) in totals.0.iter_mut().zip(&tops.0).filter(|_| loss == Loss::Logistic) {
            *total = simd::exp2(simd, -std::f32::consts::LOG2_E * top);
        }
        for batch in &mut *scores {
            for ((score, top), total) in batch.0.iter_mut().zip(&tops.0).zip(&mut totals.0) {
                *score = simd::exp2(simd, std::f32::consts::LOG2_E * (*score - top));
                *total += *score;
            }
        }
        for batch in &mut *scores {
            batch.0.iter_mut().zip(&totals.0).for_each(|(score, total)| *score /= total);
        }
    }
    for (batch, targets) in scores.iter_mut().zip(targets) {
        for ((score, target), weight) in batch.0.iter_mut().zip(&targets.0).zip(&weights.0) {
            // Adding and taking away 1e-3 flushes slopes so small that their products would be subnormal.
            *score = ((*score - target + 1e-3) - 1e-3) * weight / BATCH as f32;
        }
    }
}
