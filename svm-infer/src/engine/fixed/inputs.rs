//! From raw inputs to lanes.

use crate::engine::pass::{Outcome, Pass};
use crate::format::load::Parts;
use crate::format::{KernelKind, Scale, Shape, Width, tag};
use crate::input::MAX_OFFSET;
use crate::isa;
use crate::memory::{cast, split, split_mut};

pub(crate) fn check(parts: &Parts<'_>) -> bool {
    let fits =
        |scale: &Scale| scale.offset.unsigned_abs() <= MAX_OFFSET && scale.ceiling as u16 <= 255;
    parts.shape.input_limit <= 1 << 28 && parts.array(tag::SCALER).iter().all(fits)
}

/// Only distilled models have short entries or a projection. Their other checks bound the lanes.
pub(crate) fn check_short(parts: &Parts<'_>) -> bool {
    parts.shape.coefficient_width == Width::Byte
}

pub(crate) fn scale<const SHORT: bool>(parts: &Parts<'_>, pass: &mut Pass<'_, '_>) {
    let (scaler, limit) = (parts.array(tag::SCALER), parts.shape.input_limit as i32);
    let lanes = split_mut(pass.lanes, parts.shape.features as usize).0;
    let routine = if SHORT { isa::scale_short } else { isa::scale };
    match routine(pass.floats, scaler, limit, lanes) {
        Some(clipped) => pass.verdict.clipped |= clipped,
        None => pass.verdict.outcome = Outcome::NotANumber,
    }
}

/// Whether scaling only shifts each input, and no 16-bit input can fill a score.
pub(crate) fn check_folded(parts: &Parts<'_>) -> bool {
    let shape = parts.shape;
    let (biases, shifts) = split(parts.array::<i32>(tag::OUTPUTS), parts.outputs);
    let weights = parts.array::<i32>(tag::COEFFICIENTS).iter();
    let shift = Shape::FOLDED_LANE_BITS + Shape::FOLDED_SHIFT;
    shape.kernel == KernelKind::Linear
        && shape.coefficient_width == Width::Word
        && !(shape.sparse || shape.short_scaler)
        && shape.input_limit == 1 << 28
        && parts.array::<Scale>(tag::SCALER).iter().all(|&scale| scale == Scale::FOLDED)
        && biases
            .iter()
            .zip(cast::<_, u8>(shifts))
            .all(|(bias, &own)| bias.unsigned_abs() < 1 << 30 && u32::from(own) == shift)
        && weights.fold(0, |sum: u64, own| sum + u64::from(own.unsigned_abs())) < 1 << 33
}

/// A folded model with one output, no probabilities and no novelty check. For `i16` inputs it is one
/// sum of products, with the bits that its stages would give.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Direct<'a> {
    /// One a feature; none for any other model.
    pub weights: &'a [i32],
    pub(crate) bias: isize,
    /// The class of a score that is not above zero.
    pub(crate) second_class: u8,
    /// The model's.
    pub score_bits: i8,
}

impl<'a> Direct<'a> {
    #[inline(always)]
    pub(crate) fn of(parts: &Parts<'a>) -> Self {
        let shape = parts.shape;
        let is_direct =
            shape.folded && (parts.outputs as u32 - 1) | shape.guard_limit | shape.sharpness == 0;
        let weights = parts.array(tag::COEFFICIENTS).get(..shape.features as usize);
        Self {
            weights: weights.filter(|_| is_direct).unwrap_or_default(),
            bias: parts.array(tag::OUTPUTS).first().map_or(0, |&bias: &i32| bias as isize),
            second_class: shape.classes as u8 / 2,
            score_bits: shape.score_bits,
        }
    }

    /// The score and the class, given an input for each weight.
    #[inline(always)]
    pub fn predict(&self, inputs: &[i16]) -> (i32, u8) {
        let score = (isa::short_products(inputs, self.weights) >> Shape::FOLDED_SHIFT) as i32
            + self.bias as i32;
        (score, if score > 0 { 0 } else { self.second_class })
    }
}
