//! The energy in five octave bands, by a real FFT that needs no reordering.
//!
//! The signal is a polynomial, and its spectrum is that polynomial's remainders by the factors of
//! z^N − 1. Each round splits off the
//! remainder by z^m + 1, which is m/2 complex numbers modulo z^(m/2) − i; those split again and
//! again as z^k − w² = (z^(k/2) − w)(z^(k/2) + w), with one twiddle w for a whole block. Bins come
//! out scrambled, which does not matter: each twiddle knows its band.
//!
//! Inputs are below 2³⁰/N, so nothing overflows and no stage rescales. Twiddles have 15 fraction
//! bits, so a strong tone leaks into other bands at about −90 dB.

use crate::workspace::{cast_mut, split, split_mut};
use crate::{isa, math};
use bytemuck::{Pod, Zeroable};

type Complex = [i32; 2];

/// A node of the splitting tree. Its angle is within ±90°, so a + wb is always the lower bin.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Twiddle {
    cos: i16,
    sin: i16,
    /// In 1/32,768 of a half turn.
    angle: i16,
    band: u16,
}

impl Twiddle {
    fn at(angle: i16) -> Self {
        let sine = |angle: i32| ((math::sine(angle << 16) + (1 << 14)) >> 15).clamp(-0x7FFF, 0x7FFF) as i16;
        let size = i32::from(angle).abs();
        let band = u16::from(size > 0x800) + u16::from(size > 0x1000) + u16::from(size > 0x2000);
        Self { cos: sine(0x4000 - size), sin: sine(angle.into()), angle, band }
    }

    /// a ± wb.
    #[inline(always)]
    fn butterfly(self, [a_re, a_im]: Complex, [b_re, b_im]: Complex) -> [Complex; 2] {
        let re = isa::mul_twiddle(b_re, self.cos) - isa::mul_twiddle(b_im, self.sin);
        let im = isa::mul_twiddle(b_re, self.sin) + isa::mul_twiddle(b_im, self.cos);
        [[a_re + 2 * re, a_im + 2 * im], [a_re - 2 * re, a_im - 2 * im]]
    }
}

pub(super) struct Spectrum<'a> {
    /// The tree in heap order from index 1: the children of n are 2n and 2n + 1.
    twiddles: &'a [Twiddle],
}

impl<'a> Spectrum<'a> {
    pub const fn twiddles(length: usize) -> usize {
        length / 4
    }

    pub const fn scratch_words(length: usize) -> usize {
        length + length / 2
    }

    pub fn new(length: usize, twiddles: &'a mut [Twiddle]) -> Self {
        for node in 1..Self::twiddles(length) {
            // A node's twiddle is a square root of its parent's w (even) or −w (odd).
            let parent = twiddles.get(node / 2).map_or(0, |parent| parent.angle);
            let square = if node == 1 { 0x4000 } else if node % 2 == 0 { parent } else { parent.wrapping_add(i16::MIN) };
            twiddles.get_mut(node).into_iter().for_each(|slot| *slot = Twiddle::at(square / 2));
        }
        Self { twiddles }
    }

    pub fn length(&self) -> usize {
        4 * self.twiddles.len()
    }

    /// Fraction bits that a 17-bit input may have.
    pub fn input_bits(&self) -> u32 {
        13u32.saturating_sub(self.length().trailing_zeros()).min(8)
    }

    /// Σ|X|² over the bins up to N/32, N/16, N/8, N/4 and N/2, without bin 0 and with half of bin N/2.
    #[inline(never)]
    pub fn band_energies(&self, mut signal: &mut [i32], spare: &mut [i32]) -> [i64; 5] {
        let (mut lower, mut top) = ([0; 4], 0);
        while signal.len() > 4 {
            let points = split_mut(cast_mut(spare), signal.len() / 4).0;
            signal = fold(signal, points);
            let mut nodes = 1;
            while 2 * nodes < points.len() {
                split_blocks(points, self.level(nodes));
                nodes *= 2;
            }
            top += leaf_energies(points.as_chunks().0, self.level(nodes), &mut lower);
        }
        if let [a, b, c, d] = *signal {
            lower[3] = add_energy(lower[3], [a - c, b - d]);
            top += add_energy(0, [a - b + c - d, 0]) / 2;
        }
        [lower[0], lower[1], lower[2], lower[3], top]
    }

    #[inline(always)]
    fn level(&self, nodes: usize) -> &[Twiddle] {
        split(split(self.twiddles, nodes).1, nodes).0
    }
}

/// Leaves the remainder by z^m + 1 in `points` and returns the one by z^m − 1.
#[inline(never)]
fn fold<'s>(signal: &'s mut [i32], points: &mut [Complex]) -> &'s mut [i32] {
    let quarter = points.len();
    let (kept, upper) = split_mut(signal, 2 * quarter);
    let ((first, second), (third, fourth)) = (split_mut(kept, quarter), split(upper, quarter));
    for ((((a, b), c), d), point) in first.iter_mut().zip(second).zip(third).zip(fourth).zip(points) {
        *point = [*a - c, *b - d];
        (*a, *b) = (*a + c, *b + d);
    }
    kept
}

/// Splits each of the blocks, one a twiddle, into two.
#[inline(never)]
fn split_blocks(mut points: &mut [Complex], twiddles: &[Twiddle]) {
    let half = points.len() >> (twiddles.len().trailing_zeros() & 15) >> 1;
    for &twiddle in twiddles {
        let Some((block, rest)) = points.split_at_mut_checked(2 * half) else { return };
        points = rest;
        let (first, second) = split_mut(block, half);
        for (a, b) in first.iter_mut().zip(second) {
            [*a, *b] = twiddle.butterfly(*a, *b);
        }
    }
}

/// The last split, whose results are bins: adds the lower of each pair to its band and returns
/// the energy of the upper ones, which are all in the top band.
#[inline(never)]
fn leaf_energies(pairs: &[[Complex; 2]], twiddles: &[Twiddle], lower: &mut [i64; 4]) -> i64 {
    let mut top = 0;
    for (&[a, b], twiddle) in pairs.iter().zip(twiddles) {
        let [low, high] = twiddle.butterfly(a, b);
        let band = &mut lower[usize::from(twiddle.band & 3)];
        *band = add_energy(*band, low);
        top = add_energy(top, high);
    }
    top
}

#[inline(always)]
fn add_energy(sum: i64, [re, im]: Complex) -> i64 {
    sum + isa::mul_wide(re, re) + isa::mul_wide(im, im)
}
