//! Mini-batch gradient descent with Adam, under a short warm-up and then a cosine decay.

use super::batch::{BATCH, Batch, ZERO};
use super::blocks::Blocks;
use super::pass::Disturbance;
use super::student::Student;
use super::transfer_set::{Loss, TransferSet};
use crate::data::Rows;
use crate::svm::simd;
use pulp::Simd;
use std::ops::Range;

const WARM_UP_STEPS: f32 = 50.0;

/// Rows to learn from, for so many steps.
pub(super) struct Schedule {
    inputs: Blocks,
    targets: Blocks,
    weights: Blocks,
    loss: Loss,
    pub length: usize,
}

impl Schedule {
    /// `inputs` are the transfer set's rows, in the student's input space.
    pub fn new(
        inputs: &Rows,
        transfer: &TransferSet,
        length: usize,
        random: &mut fastrand::Rng,
    ) -> Self {
        let mut rows: Vec<usize> = (0..inputs.len()).collect();
        random.shuffle(&mut rows);
        rows.truncate(BATCH * length);
        Self {
            inputs: Blocks::new(inputs, &rows),
            targets: Blocks::new(&transfer.targets, &rows),
            weights: Blocks::new(&Rows::new(transfer.weights.clone(), 1), &rows),
            loss: transfer.loss,
            length,
        }
    }

    /// The part of each parameter's own rate that it has at this step.
    fn pace(&self, step: usize) -> f32 {
        let decay = (1.0 + (std::f32::consts::PI * step as f32 / self.length as f32).cos()) / 2.0;
        ((step + 1) as f32 / WARM_UP_STEPS).min(1.0) * decay
    }
}

impl Student {
    /// Takes these steps of the schedule.
    pub fn learn(&mut self, schedule: &Schedule, steps: Range<usize>, random: &mut fastrand::Rng) {
        learn(self, schedule, steps, random);
    }
}

#[pulp::with_simd(learn = pulp::Arch::new())]
#[inline(always)]
fn learn_with<'a, S: Simd>(
    simd: S,
    student: &'a mut Student,
    schedule: &'a Schedule,
    steps: Range<usize>,
    random: &'a mut fastrand::Rng,
) {
    let mut pass = student.pass(schedule.inputs.width);
    let mut disturbance = Disturbance::new(student.noise, random.fork());
    let (mut targets, mut weights) = (pass.scores.clone(), [ZERO]);
    for (step, choice) in steps.zip(schedule.inputs.shuffled(random.fork())) {
        schedule.inputs.gather(&choice, &mut pass.inputs);
        schedule.targets.gather(&choice, &mut targets);
        schedule.weights.gather(&choice, &mut weights);
        let scales = student.forward(simd, Some(&mut disturbance), &mut pass);
        loss_slopes(simd, schedule.loss, &mut pass.scores, &targets, &weights[0]);
        student.backward(simd, &scales, &mut pass);
        let pace = schedule.pace(step);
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

/// Replaces the scores by the mean loss's slope in each.
#[inline(always)]
fn loss_slopes<S: Simd>(
    simd: S,
    loss: Loss,
    scores: &mut [Batch],
    targets: &[Batch],
    weights: &Batch,
) {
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
