//! Puts the inputs through their [curves](crate::format::curves), in integers.

use crate::engine::pass::{Outcome, Pass};
use crate::format::curves::{
    Curves, FACTOR_BITS, HEIGHT_BITS, Head, INFINITY, Kind, MISSING_BITS, NO_HEIGHT, PLACE_MASK,
    SIGN, ordered, with_sign,
};
use crate::format::load::Parts;
use crate::format::{Decision, tag};
use crate::input::is_nan;
use crate::input::sealed::Input as _;
use crate::isa;
use crate::memory::{cast, cast_mut, split, split_mut};
use core::cell::Cell;

/// The greatest size of a curve's feature.
const MOST_FEATURE: i32 = 1 << (7 + HEIGHT_BITS);
/// The exponent field at which [`aligned`] gives a whole number as it is.
const WHOLE: u32 = 154;

#[inline(always)]
fn curves<'a>(parts: &Parts<'a>) -> Option<Curves<'a>> {
    Curves::new(cast(parts.bytes(tag::CURVES)))
}

pub(crate) fn check(parts: &Parts<'_>) -> bool {
    curves(parts).is_some_and(|curves| curves.is_sound(parts.shape.features))
}

/// Leaves the features in the lanes, as the bits of `f32`s.
pub(crate) fn apply(parts: &Parts<'_>, pass: &mut Pass<'_, '_>) {
    let Some(curves) = curves(parts) else { return };
    // The lanes end in room for the inputs, since a feature could overwrite one that is yet to be read.
    let start = pass.lanes.len().saturating_sub(parts.curved_inputs);
    let floats = pass.floats.take();
    if floats.is_none() {
        let lanes = Cell::from_mut(pass.lanes).as_slice_of_cells();
        lanes.iter().zip(split(lanes, start).1).rev().for_each(|(from, to)| to.set(from.get()));
    }
    let (features, moved) = split_mut(pass.lanes, start);
    isa::clear(features);
    let opens = parts.shape.decision == Decision::Anomaly;
    match curves.apply(floats.unwrap_or(cast(moved)), opens, cast_mut(features)) {
        Some(found) => {
            (pass.verdict.clipped, pass.verdict.unfamiliar) =
                (found.is_far, found.is_far | found.is_unseen)
        }
        None => pass.verdict.outcome = Outcome::NotANumber,
    }
}

impl Curves<'_> {
    /// Writes each feature, given each input, both as the bits of an `f32`. `None` if an input that
    /// it reads is a NaN that the model does not take.
    ///
    /// With `opens`, a far input gives an infinite feature. An anomaly detector needs that, as a
    /// level curve would make any far value look like the last one seen.
    #[inline(always)]
    pub fn apply(self, inputs: &[u32], opens: bool, features: &mut [u32]) -> Option<Oddities> {
        let mut found = Oddities::default();
        for (feature, (head, words)) in features.iter_mut().zip(self) {
            let bits =
                evaluate(head, words, *inputs.get(usize::from(head.input))?, opens, &mut found);
            *feature = Some(bits).filter(|&bits| !is_nan(bits))?;
        }
        if self.stand_in_words != 0 && inputs.contains(&MISSING_BITS) {
            self.add_stand_ins(inputs, features)?;
        }
        Some(found)
    }

    /// To each curve whose input is missing, in turn, adds other features times their factors.
    #[inline(always)]
    fn add_stand_ins(self, inputs: &[u32], features: &mut [u32]) -> Option<()> {
        let (mut stand_ins, whole) =
            (self.stand_ins, |&bits: &u32| aligned(bits, WHOLE).clamp(-MOST_FEATURE, MOST_FEATURE));
        for (feature, (head, _)) in self.enumerate() {
            let own = cast::<_, [u8; 2]>(stand_ins.split_off(..self.stand_in_words)?);
            if head.kind == Kind::Curve
                && inputs.get(usize::from(head.input)) == Some(&MISSING_BITS)
            {
                let mut sum = whole(features.get(feature)?) << FACTOR_BITS;
                for &[other, factor] in own {
                    sum +=
                        features.get(usize::from(other)).map_or(0, whole) * i32::from(factor as i8);
                }
                *features.get_mut(feature)? =
                    (sum >> FACTOR_BITS).clamp(-MOST_FEATURE, MOST_FEATURE).float_bits();
            }
        }
        Some(())
    }
}

/// How inputs were unlike all that the model has seen.
#[derive(Clone, Copy, Debug, Default)]
pub struct Oddities {
    /// One was far past the ends of its curve.
    pub is_far: bool,
    /// One was no level of its category.
    pub is_unseen: bool,
}

/// One feature's bits; NaN for an input that is refused.
#[inline(always)]
fn evaluate(head: Head, words: &[u32], bits: u32, opens: bool, found: &mut Oddities) -> u32 {
    let is_missing = bits == MISSING_BITS;
    if is_nan(bits) && !is_missing {
        return bits;
    }
    let number = match (head.kind, words) {
        (Kind::Input, &[fill]) if is_missing => return fill,
        (Kind::Input, _) => return bits,
        (Kind::Curve, _) if is_missing && head.value as i8 == NO_HEIGHT => return bits,
        (Kind::Curve, _) if is_missing => height(head.value.into()) << HEIGHT_BITS,
        (Kind::Curve, _) => match interpolate(words, bits) {
            Ok(number) => number,
            Err(end) => {
                let is_far = is_far(words, bits);
                found.is_far |= is_far;
                if is_far && opens {
                    return bits & SIGN | INFINITY;
                }
                height(end) << HEIGHT_BITS
            }
        },
        (Kind::Level | Kind::LevelOrMissing, _) => {
            let level = level(bits);
            found.is_unseen |=
                level >= head.count.into() && !(is_missing && head.kind != Kind::Level);
            return if level == head.value.into() { 1f32.to_bits() } else { 0 };
        }
    };
    number.float_bits()
}

/// The height between two knots, within 2⁻¹⁰ of their difference; or else the nearer end.
#[inline(always)]
fn interpolate(knots: &[u32], bits: u32) -> Result<i32, u32> {
    let (key, mut low) = (ordered(bits), None);
    for &high in knots {
        if key < ordered(high & PLACE_MASK) {
            let low = low.ok_or(high)?;
            let top = exponent(low).max(exponent(high));
            let start = aligned(low & PLACE_MASK, top);
            let (mut part, whole) =
                (aligned(bits, top) - start, aligned(high & PLACE_MASK, top) - start);
            // Long division, since a Cortex-M0 has no instruction for it.
            let mut quotient = 0;
            for _ in 0..HEIGHT_BITS {
                (part, quotient) = (2 * part, 2 * quotient);
                if part >= whole {
                    (part, quotient) = (part - whole, quotient + 1);
                }
            }
            return Ok((height(low) << HEIGHT_BITS) + (height(high) - height(low)) * quotient);
        }
        low = Some(high);
    }
    Err(low.unwrap_or(0))
}

/// Whether a value lies outside the knots by over a quarter of their span. One knot has no outside.
#[inline(always)]
fn is_far(knots: &[u32], bits: u32) -> bool {
    let &[first, .., last] = knots else { return false };
    let top = exponent(first).max(exponent(last)).max(exponent(bits));
    let (first, last) = (aligned(first & PLACE_MASK, top), aligned(last & PLACE_MASK, top));
    let (value, margin) = (aligned(bits, top), (last - first) >> 2);
    value < first - margin || value > last + margin
}

/// A whole number from 0 to 255 as itself, and anything else as more.
#[inline(always)]
fn level(bits: u32) -> u32 {
    match (bits >> 23).wrapping_sub(127) {
        _ if bits << 1 == 0 => 0,
        power @ 0..8 if bits << (9 + power) == 0 => (bits << 8 | SIGN) >> (31 - power),
        _ => u32::MAX,
    }
}

#[inline(always)]
fn height(knot: u32) -> i32 {
    (knot as i8).into()
}

#[inline(always)]
fn exponent(bits: u32) -> u32 {
    bits << 1 >> 24
}

/// An `f32` in units of 2^(`top` − 154), or 0 if its exponent field is over `top`. That is under
/// 2²⁸ in size, so twice the difference of two fits.
#[inline(always)]
fn aligned(bits: u32, top: u32) -> i32 {
    let mantissa = if exponent(bits) == 0 { bits << 9 } else { bits << 8 | SIGN };
    with_sign((mantissa >> 4).checked_shr(top.wrapping_sub(exponent(bits))).unwrap_or(0), bits)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::format::curves::{MISSING, counts};

    fn knot(place: f32, height: i8) -> u32 {
        place.to_bits() & PLACE_MASK | u32::from(height as u8)
    }

    fn head(kind: Kind, count: u8, value: u8) -> u32 {
        Head { input: 0, kind, count, value }.to_word()
    }

    /// The one feature of a part, and whether its input was odd.
    fn feature(part: &[u32], input: f32, opens: bool) -> Option<(f32, bool)> {
        let (curves, mut bits) = (Curves::new(part).unwrap(), [0]);
        assert!(curves.is_sound(1));
        let found = curves.apply(&[input.to_bits()], opens, &mut bits)?;
        Some((f32::from_bits(bits[0]), found.is_far | found.is_unseen))
    }

    #[test]
    fn lines_keep_their_error_at_any_scale() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..100_000 {
            let mut draw = || {
                let value =
                    (random.f32() - 0.3) * 2f32.powi(random.i32(-140..127) >> random.u32(0..8));
                f32::from_bits(value.to_bits() & PLACE_MASK)
            };
            let (a, b) = (draw(), draw());
            let (low, high, from, to) = (a.min(b), a.max(b), random.i8(..), random.i8(..));
            let (start, span) = (f64::from(low), f64::from(high) - f64::from(low));
            let input = (start + span * random.f64()) as f32;
            if low < high {
                let part = [1, head(Kind::Curve, 2, 0), knot(low, from), knot(high, to)];
                let rise = f64::from(to) - f64::from(from);
                let exact = f64::from(from) + rise * (f64::from(input) - start) / span;
                let (found, is_unseen) = feature(&part, input, false).unwrap();
                let error = (f64::from(found) - 1024.0 * exact).abs();
                assert!(!is_unseen && error <= 1.01 * rise.abs(), "{low} {input} {high}");
            }
        }
    }

    #[test]
    fn a_curve_is_level_past_its_ends_and_flags_far_values() {
        let part = [1, 0x0503_0000, 0xC000_00F6, 0x0000_0000, 0x40C0_0064];
        assert_eq!(
            part[1..],
            [head(Kind::Curve, 3, 5), knot(-2.0, -10), knot(0.0, 0), knot(6.0, 100)]
        );
        for (input, height, is_far) in [
            (-4.1, -10.0, true),
            (-3.9, -10.0, false),
            (-1.0, -5.0, false),
            (-0.0, 0.0, false),
            (1.5, 25.0, false),
            (7.9, 100.0, false),
            (f32::INFINITY, 100.0, true),
            (MISSING, 5.0, false),
        ] {
            assert_eq!(feature(&part, input, false), Some((1024.0 * height, is_far)), "{input}");
        }
        assert_eq!(feature(&part, 9.0, true), Some((f32::INFINITY, true)));
        assert_eq!(feature(&part, f32::NAN, false), None);
    }

    #[test]
    fn only_a_model_that_learned_missing_values_takes_them() {
        assert_eq!(
            feature(&[1, head(Kind::Input, 1, 0), 3f32.to_bits()], MISSING, false),
            Some((3.0, false))
        );
        for part in
            [&[1, head(Kind::Input, 0, 0)][..], &[1, head(Kind::Curve, 1, NO_HEIGHT as u8), 0]]
        {
            assert_eq!(feature(part, MISSING, false), None);
        }
    }

    #[test]
    fn a_missing_input_gets_its_stand_ins() {
        let line = |input| [head(Kind::Curve, 2, 3) | input, knot(0.0, 0), knot(64.0, 64)];
        // The first is half the second; the second is minus the first, after that was made.
        let part = [&[counts(2, 1, 2), 32 << 8 | 1, 0xC0 << 24][..], &line(0), &line(1)].concat();
        let (curves, missing) = (Curves::new(&part).unwrap(), MISSING);
        assert!(curves.is_sound(2));
        for (inputs, heights) in [
            ([8.0, 20.0], [8.0, 20.0]),
            ([missing, 20.0], [13.0, 20.0]),
            ([missing; 2], [4.5, -1.5]),
        ] {
            let mut features = [0; 2];
            curves.apply(&inputs.map(f32::to_bits), false, &mut features).unwrap();
            assert_eq!(features.map(f32::from_bits), heights.map(|height: f32| 1024.0 * height));
        }
    }

    #[test]
    fn what_is_no_level_is_unseen() {
        let part = [1, head(Kind::Level, 200, 130)];
        for level in 0..200 {
            assert_eq!(feature(&part, level as f32, false), Some((f32::from(level == 130), false)));
        }
        for input in [-1.0, 0.5, 130.5, 200.0, 1e9, MISSING] {
            assert_eq!(feature(&part, input, false), Some((0.0, true)), "{input}");
        }
        assert_eq!(
            feature(&[1, head(Kind::LevelOrMissing, 2, 0)], MISSING, false),
            Some((0.0, false))
        );
    }

    #[test]
    fn unsound_parts_are_refused() {
        let line = head(Kind::Curve, 2, 0);
        for part in [
            &[1, line, knot(1.0, 0), knot(1.0, 1)][..],
            &[1, line, knot(1.0, 0), knot(f32::INFINITY, 1)],
            &[1, line, knot(1.0, 0)],
            &[0, head(Kind::Input, 0, 0)],
            &[1, head(Kind::Input, 0, 0), line],
            &[1, head(Kind::Curve, 0, 0)],
            &[1, head(Kind::Level, 2, 2)],
        ] {
            assert!(!Curves::new(part).unwrap().is_sound(1), "{part:x?}");
        }
    }
}
