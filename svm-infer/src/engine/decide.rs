//! From scores to a class.

use super::couple;
use super::pass::Pass;
use crate::format::load::Parts;
use crate::format::{Decision, Shape};
use crate::memory::{cast_mut, split_mut};
use bytemuck::Pod;

/// A score's type: `i32` in fixed point, else `f32`.
#[allow(missing_docs, reason = "only the C library sees it")]
pub trait Score: Pod + PartialOrd {
    const ZERO: Self;
    const MOST: Self;
    fn negated(self) -> Self;
    fn incremented(self) -> Self;
    /// How far this lies below `best`, with 16 fraction bits, saturating.
    fn deficit(self, best: Self, score_bits: i32) -> u32;
    fn to_f32(self, score_bits: i32) -> f32;
    /// The value times `factor`, rounded and saturating.
    fn times(self, factor: i32, score_bits: i32) -> i32;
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
    fn times(self, factor: i32, score_bits: i32) -> i32 {
        let doubled = crate::math::shift_wide(crate::isa::mul_wide(self, factor), score_bits - 1);
        crate::math::clamp_to_word((doubled + 1) >> 1)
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
    fn times(self, factor: i32, _: i32) -> i32 {
        libm::floorf(self * factor as f32 + 0.5) as i32
    }
}

pub(crate) fn highest<S: Score>(parts: &Parts<'_>, pass: &mut Pass<'_, '_>) {
    pass.verdict.class = winner(split_mut(cast_mut::<_, S>(pass.sums), parts.outputs).0);
}

pub(crate) fn votes<S: Score, const CALIBRATED: bool>(parts: &Parts<'_>, pass: &mut Pass<'_, '_>) {
    let spare = cast_mut::<_, S>(split_mut(pass.lanes, parts.shape.classes.into()).0);
    pass.verdict.class = winner(count(CALIBRATED, cast_mut(pass.sums), spare));
}

pub(crate) fn coupled<S: Score>(parts: &Parts<'_>, pass: &mut Pass<'_, '_>) {
    let (scores, unused) = split_mut(cast_mut::<_, S>(pass.sums), parts.outputs);
    let chances = split_mut(pass.lanes, parts.shape.classes.into()).0;
    couple(scores, parts.shape.score_bits.into(), cast_mut(unused), chances);
    pass.verdict.class = winner(chances);
}

/// What speaks for each class: its own score, its votes or, in a calibrated model, its worst score
/// against another class. Probabilities are a softmax of this, so the winner is always the most
/// probable class. `spare` has room for one value a class.
#[inline(always)]
pub fn evidence<'a, S: Score>(shape: &Shape, scores: &'a [S], spare: &'a mut [S]) -> &'a [S] {
    if shape.decision == Decision::Highest {
        scores
    } else {
        count(shape.sharpness != 0, scores, spare)
    }
}

#[inline(always)]
fn count<'a, S: Score>(calibrated: bool, scores: &[S], spare: &'a mut [S]) -> &'a [S] {
    // Filling with a plain zero would link `memset`.
    spare.fill(core::hint::black_box(if calibrated { S::MOST } else { S::ZERO }));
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
#[inline(always)]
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
