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

/// What speaks for each class: its own score, its votes or, in a calibrated model, its worst score
/// against another class. Probabilities are a softmax of this, so the winner is always the most
/// probable class. `spare` has room for one value a class.
#[inline(never)]
pub fn evidence<'a, S: Score>(shape: &Shape, scores: &'a [S], spare: &'a mut [S]) -> &'a [S] {
    if shape.decision == Decision::Highest {
        return scores;
    }
    let calibrated = shape.sharpness != 0;
    spare.fill(if calibrated { S::MOST } else { S::ZERO });
    let mut scores = scores.iter();
    let mut rest = &mut *spare;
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
    spare
}

/// The first class that has the most evidence.
pub fn winner<S: Score>(evidence: &[S]) -> u8 {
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
