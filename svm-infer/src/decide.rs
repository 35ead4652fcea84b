//! From scores to a class.

use crate::format::{Decision, Shape};
use bytemuck::Pod;

/// A score's type: `i32` in fixed point, else `f32`.
pub trait Score: Pod + PartialOrd {
    const ZERO: Self;
    const MOST: Self;
    fn negated(self) -> Self;
    fn incremented(self) -> Self;
    /// How far this lies below `best`, with 16 fraction bits, saturating.
    fn deficit(self, best: Self, score_bits: i32) -> u32;
    fn to_f32(self, score_bits: i32) -> f32;
}

impl Score for i32 {
    const ZERO: Self = 0;
    const MOST: Self = Self::MAX;
    fn negated(self) -> Self {
        self.wrapping_neg() // Scores saturate at ±MAX, so this is exact.
    }
    fn incremented(self) -> Self {
        self + 1
    }
    fn deficit(self, best: Self, score_bits: i32) -> u32 {
        crate::math::shift_saturating(best.abs_diff(self).into(), score_bits - 16).unsigned_abs()
    }
    fn to_f32(self, score_bits: i32) -> f32 {
        libm::ldexpf(self as f32, -score_bits)
    }
}

impl Score for f32 {
    const ZERO: Self = 0.0;
    const MOST: Self = Self::MAX;
    fn negated(self) -> Self {
        -self
    }
    fn incremented(self) -> Self {
        self + 1.0
    }
    fn deficit(self, best: Self, _: i32) -> u32 {
        ((best - self) * 65_536.0) as u32
    }
    fn to_f32(self, _: i32) -> f32 {
        self
    }
}

/// Fills in each class's evidence and returns the first class that has the most.
///
/// Evidence is a class's votes or, in a calibrated model, its worst score against another class.
/// Probabilities are a softmax of it, so the winner is always the most probable class.
pub fn winner<S: Score>(shape: &Shape, scores: &[S], evidence: &mut [S]) -> u8 {
    if shape.decision == Decision::Highest {
        evidence.iter_mut().zip(scores).for_each(|(own, &score)| *own = score);
    } else {
        let calibrated = shape.sharpness != 0;
        evidence.fill(if calibrated { S::MOST } else { S::ZERO });
        let mut scores = scores.iter();
        let mut rest = &mut *evidence;
        while let Some((first, later)) = rest.split_first_mut() {
            for (second, &score) in later.iter_mut().zip(&mut scores) {
                if calibrated {
                    lower(first, score);
                    lower(second, score.negated());
                } else if score > S::ZERO {
                    *first = first.incremented();
                } else {
                    *second = second.incremented();
                }
            }
            rest = later;
        }
    }
    let mut best = (0, S::MOST.negated());
    for (class, &own) in evidence.iter().enumerate() {
        if own > best.1 {
            best = (class, own);
        }
    }
    best.0 as u8
}

#[inline(always)]
fn lower<S: Score>(least: &mut S, score: S) {
    if score < *least {
        *least = score;
    }
}
