//! Approximations. Each states its error, and a sweep below asserts it.
//!
//! The hot ones need only 32-bit products, which is all that a Cortex-M0 has.

use crate::isa;
use core::f64::consts::LN_2;

/// eˣ for |x| ≤ 16, for building tables at compile time.
const fn exp(x: f64) -> f64 {
    let (mut sum, mut term, mut n) = (1.0, 1.0, 1.0);
    while n < 80.0 {
        term *= x.abs() / n;
        sum += term;
        n += 1.0;
    }
    if x < 0.0 { 1.0 / sum } else { sum }
}

/// One line segment of 2^(−f) for each 1/256 of f. The whole word is the segment's start, with
/// 31 fraction bits; its low 11 bits double as the drop for each 2⁻²⁰ of f, so one load gives both.
pub static EXP2_SEGMENTS: [u32; 256] = {
    let mut table = [0; 256];
    let mut i = 0;
    while i < 256 {
        let start = exp(-LN_2 * i as f64 / 256.0) * (1u64 << 31) as f64;
        let drop = start * (1.0 - exp(-LN_2 / 256.0));
        let slope = (drop / 4096.0 + 0.5) as u32;
        // Centre the errors of the chord, of the rounded slope and of the dropped bits of f.
        let ideal = start - drop / 2.0 + slope as f64 * 2047.5
            - start * (LN_2 / 256.0) * (LN_2 / 256.0) / 12.0;
        table[i] = (((ideal - slope as f64) / 2048.0 + 0.5) as u32) << 11 | slope;
        i += 1;
    }
    table
};

/// 2^(−x) with 23 fraction bits, for x with `bits` (1 to 31) fraction bits. At most 2²³.
///
/// Error: 1.9·10⁻⁶ at worst, 4.1·10⁻⁷ RMS for x below 1, and halving with each whole of x.
#[inline(always)]
pub(crate) fn exp2_negative(x: u32, bits: u32) -> u32 {
    on_segment(x, bits, |index| EXP2_SEGMENTS[usize::from(index)])
}

/// Which of [`EXP2_SEGMENTS`] x lies on.
#[inline(always)]
pub(crate) fn segment_of(x: u32, bits: u32) -> u8 {
    (x.wrapping_shl(32 - bits) >> 24) as u8
}

#[inline(always)]
pub(crate) fn on_segment(x: u32, bits: u32, segment: impl Fn(u8) -> u32) -> u32 {
    let fraction = x.wrapping_shl(32 - bits);
    let segment = segment(segment_of(x, bits));
    let value = segment - (segment & 0x7FF) * (fraction >> 12 & 0xFFF);
    isa::shift_right_or_zero(value >> 8, x.wrapping_shr(bits))
}

/// As [`exp2_negative`], with 28 fraction bits and an error of at most 9·10⁻⁹.
pub(crate) fn exp2_negative_fine(x: u32, bits: u32) -> u32 {
    let value = exp2_of_fraction(x.wrapping_shl(32 - bits), isa::mul_high);
    isa::shift_right_or_zero(value >> 3, x.wrapping_shr(bits))
}

/// 2^(−f) with 31 fraction bits, for f with 32. `times` gives a product's high word.
#[inline(always)]
fn exp2_of_fraction(fraction: u32, times: impl Fn(i32, i32) -> i32) -> u32 {
    // Taylor terms of 2^(−f) round f = 1/2, highest first, with 31 fraction bits.
    const TERMS: [i32; 8] = {
        let mut terms = [0; 8];
        let (mut term, mut n) = (exp(-LN_2 / 2.0) * (1u64 << 31) as f64, 0);
        while n < 8 {
            terms[7 - n] = term as i32;
            n += 1;
            term *= -LN_2 / n as f64;
        }
        terms
    };
    let centred = (fraction ^ (1 << 31)) as i32;
    TERMS.iter().fold(0i32, |sum, &term| times(sum, centred).wrapping_add(term)) as u32
}

/// An entry of [`EXP2_SEGMENTS`], worked out in a sixth of the table's flash.
#[inline(always)]
fn exp2_segment(index: u8) -> u32 {
    let start = exp2_of_fraction(u32::from(index) << 24, |a, b| (isa::mul_wide(a, b) >> 32) as i32);
    // As parts of the start with 39 fraction bits: the drop, and what centres the chord.
    const DROP: f64 = (1.0 - exp(-LN_2 / 256.0)) * (1u64 << 39) as f64;
    const CENTRE: f64 = DROP / 2.0 + (LN_2 / 256.0) * (LN_2 / 256.0) / 12.0 * (1u64 << 39) as f64;
    // Half of the rounding step, and the few units that the products above fall short by.
    const HALF: u32 = 1028;
    let part = |size: f64| (isa::mul_wide((start >> 1) as i32, size as i32) >> 38) as u32;
    let slope = (part(DROP) + 2048) >> 12;
    (start - part(CENTRE) + ((slope * 4093) >> 1) + HALF) & !0x7FF | slope
}

/// 2^f for |f| ≤ 1/2, highest power first: the least greatest relative error.
#[expect(clippy::approx_constant, reason = "it is fitted, and not quite ln 2")]
pub const EXP2_TERMS: [f32; 6] =
    [0.001_326_472_7, 0.009_671_513, 0.055_507_336, 0.240_222_42, 0.693_147, 1.0];

/// 2^(−x) for x ≥ 0, to 2·10⁻⁷ of itself. It stops falling at 2⁻¹²⁰.
#[cfg(any(float = "fpu", test))]
#[inline(always)]
pub(crate) fn exp2_negative_f32(x: f32) -> f32 {
    // Adding this leaves the nearest whole number in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    let x = f32::from_bits(x.to_bits().min(120f32.to_bits()));
    let rounded = x + ROUNDER;
    let (f, [fifth, fourth, third, second, first, one]) = (rounded - ROUNDER - x, EXP2_TERMS);
    let value = ((((fifth * f + fourth) * f + third) * f + second) * f + first) * f + one;
    f32::from_bits(value.to_bits().wrapping_sub(rounded.to_bits() << 23))
}

/// tanh at steps of 1/64 from 0 to 8, with 30 fraction bits.
static TANH: [i32; 514] = {
    let mut table = [0; 514];
    let mut i = 0;
    while i < 514 {
        let falling = exp(-(i as f64) / 32.0);
        table[i] = ((1.0 - falling) / (1.0 + falling) * (1 << 30) as f64 + 0.5) as i32;
        i += 1;
    }
    table
};

/// tanh x with 30 fraction bits, for x with `bits` (at most 28) fraction bits, by a parabola
/// through three table entries. Error: 6·10⁻⁷ at worst.
#[inline(always)]
pub(crate) fn tanh(x: i32, bits: u32) -> i32 {
    let up = 28 - bits;
    let position = x.unsigned_abs().min(i32::MAX as u32 >> up) << up;
    let index = (position >> 22 & 511) as usize;
    let (first, second) = (TANH[index + 1] - TANH[index], TANH[index + 2] - TANH[index + 1]);
    let within = (position << 10 >> 1) as i32;
    let slope = 2 * first + (((first - second) * (4096 - (within >> 19))) >> 12);
    let value = TANH[index] + isa::mul_high(slope, within);
    if x < 0 { -value } else { value }
}

/// log2(1 + i/64) with 16 fraction bits, modulo 1.
static LOG2: [u16; 65] = {
    let mut table = [0; 65];
    let mut i = 0;
    while i < 65 {
        // Newton's method on eʸ = 1 + i/64.
        let (mut y, mut step) = (0.5, 0);
        while step < 6 {
            y += (1.0 + i as f64 / 64.0) * exp(-y) - 1.0;
            step += 1;
        }
        table[i] = (y / LN_2 * 65_536.0 + 0.5) as u32 as u16;
        i += 1;
    }
    table
};

/// What [`log2`] gives for zero: low enough that every power made from it is zero.
pub(crate) const LOG2_OF_ZERO: i32 = -256 << 16;

/// log2 x with 16 fraction bits. Error: 7·10⁻⁵ at worst.
#[cfg_attr(isa = "dsp", inline(always))]
#[cfg_attr(not(isa = "dsp"), inline(never))]
pub(crate) fn log2(x: u64) -> i32 {
    log2_inline(x)
}

/// As [`log2`], for a loop that cannot afford the call.
#[inline(always)]
pub(crate) fn log2_inline(x: u64) -> i32 {
    let (high, low) = ((x >> 32) as u32, x as u32);
    let (first, second, bits) = if high == 0 { (low, 0, 31) } else { (high, low, 63) };
    if first == 0 {
        return LOG2_OF_ZERO;
    }
    let (top, zeros) = isa::normalise(first);
    log2_of_mantissa(top | second >> 1 >> (31 - zeros), bits - zeros)
}

/// As [`log2`], for x of at least 1.
#[inline(always)]
pub(crate) fn log2_of_word(x: u32) -> i32 {
    let (top, zeros) = isa::normalise(x);
    log2_of_mantissa(top, 31 - zeros)
}

/// `top` has its leading 1, which stands for 2^`whole`, in its top bit.
#[inline(always)]
fn log2_of_mantissa(top: u32, whole: u32) -> i32 {
    let (index, within) = ((top >> 25 & 63) as usize, top >> 9 & 0xFFFF);
    let rise = u32::from(LOG2[index + 1].wrapping_sub(LOG2[index]));
    ((whole << 16) + u32::from(LOG2[index]) + ((rise * within) >> 16)) as i32
}

/// 2^x as an integer, for x with 16 fraction bits, saturating near 2²³.
#[inline(always)]
pub(crate) fn exp2(x: i32) -> u32 {
    exp2_negative(((23 << 16) - x).max(0) as u32, 16)
}

/// The same as [`exp2`], more slowly and without its table.
#[inline(always)]
pub(crate) fn exp2_without_table(x: i32) -> u32 {
    on_segment(((23 << 16) - x).max(0) as u32, 16, exp2_segment)
}

/// sin(x · π/2) for x from −1 to 1, both with 30 fraction bits. Error: 4·10⁻⁶ at worst.
pub(crate) fn sine(x: i32) -> i32 {
    // Taylor terms of the ninth down to the first power, with 30 fraction bits.
    const TERMS: [i32; 5] = [172_272, -5_026_995, 85_569_306, -693_598_668, 1_686_629_713];
    let times = |a: i32, b: i32| isa::mul_high(a, b) << 2;
    let square = times(x, x);
    times(TERMS.iter().fold(0, |sum, &term| times(sum, square) + term), x)
}

/// x · 2^(−shift), rounded down and saturated to ±`i32::MAX`.
#[inline(always)]
pub(crate) fn shift_saturating(x: i64, shift: i32) -> i32 {
    clamp_to_word(shift_wide(x, shift))
}

/// x · 2^(−shift), rounded down. Results past 2³² keep only their sign and stay below 2⁶³ − 2³².
#[inline(always)]
pub(crate) fn shift_wide(x: i64, shift: i32) -> i64 {
    if shift > 0 {
        x >> shift.min(63)
    } else {
        x.clamp(-1 << 32, 1 << 32) << shift.unsigned_abs().min(30)
    }
}

#[inline(always)]
pub(crate) fn clamp_to_word(x: i64) -> i32 {
    match i32::try_from(x) {
        Ok(word) if word != i32::MIN => word,
        _ if x < 0 => -i32::MAX,
        _ => i32::MAX,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The worst and RMS of `error` over a sweep of `range`.
    fn sweep(range: core::ops::Range<i64>, error: impl Fn(i64) -> f64) -> (f64, f64) {
        let step = ((range.end - range.start) / 500_000) as usize | 1;
        let errors: Vec<f64> = range.step_by(step).map(error).collect();
        let squares: f64 = errors.iter().map(|error| error * error).sum();
        (
            errors.iter().fold(0.0, |worst, error| error.abs().max(worst)),
            (squares / errors.len() as f64).sqrt(),
        )
    }

    fn real(value: impl Into<f64>, bits: i32) -> f64 {
        value.into() / 2f64.powi(bits)
    }

    #[test]
    fn exp2_keeps_its_error() {
        let error = |x: i64| real(exp2_negative(x as u32, 26), 23) - (-real(x as u32, 26)).exp2();
        let (worst, rms) = sweep(0..1 << 26, error);
        assert!(worst < 1.9e-6 && rms < 4.1e-7, "{worst} {rms}");
        assert!(sweep(1 << 26..1 << 32, error).0 < 1e-6);
        assert!(exp2_negative(0, 26) <= 1 << 23);
        assert_eq!(exp2_negative(u32::MAX, 1), 0);
    }

    #[test]
    fn each_segment_can_be_worked_out() {
        let differing = (0..=255).filter(|&own| exp2_segment(own) != EXP2_SEGMENTS[own as usize]);
        assert_eq!(differing.collect::<Vec<_>>(), []);
    }

    #[test]
    fn fine_exp2_keeps_its_error() {
        let (worst, _) = sweep(0..1 << 32, |x| {
            real(exp2_negative_fine(x as u32, 28), 28) - (-real(x as u32, 28)).exp2()
        });
        assert!(worst < 9e-9, "{worst}");
    }

    #[test]
    fn f32_exp2_keeps_its_error() {
        let (worst, _) = sweep(0..120 << 16, |x| {
            f64::from(exp2_negative_f32(x as f32 / 65_536.0)) * real(x as i32, 16).exp2() - 1.0
        });
        assert!(worst < 2e-7, "{worst}");
    }

    #[test]
    fn tanh_keeps_its_error() {
        let (worst, _) =
            sweep(-1 << 31..1 << 31, |x| real(tanh(x as i32, 27), 30) - real(x as i32, 27).tanh());
        assert!(worst < 6e-7, "{worst}");
    }

    #[test]
    fn log2_keeps_its_error() {
        for top in [20, 40, 62] {
            let (worst, _) = sweep(1..1 << top, |x| real(log2(x as u64), 16) - (x as f64).log2());
            assert!(worst < 7e-5, "{worst}");
        }
    }

    #[test]
    fn sine_keeps_its_error() {
        let quarter = core::f64::consts::FRAC_PI_2;
        let (worst, _) = sweep(-1 << 30..1 << 30, |x| {
            real(sine(x as i32), 30) - (real(x as i32, 30) * quarter).sin()
        });
        assert!(worst < 4e-6, "{worst}");
    }

    #[test]
    fn shifts_saturate() {
        assert_eq!(shift_saturating(i64::MAX, -200), i32::MAX);
        assert_eq!(shift_saturating(i64::MIN, 0), -i32::MAX);
        assert_eq!(shift_saturating(-5, 1), -3);
        assert_eq!(shift_saturating(5, -2), 20);
    }
}
