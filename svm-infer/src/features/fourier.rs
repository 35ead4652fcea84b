//! The energy in bands of a spectrum, by a real FFT that needs no reordering.
//!
//! The signal is a polynomial, and its spectrum is that polynomial's remainders by the factors of
//! z^N − 1. Each round splits off the
//! remainder by z^m + 1, which is m/2 complex numbers modulo z^(m/2) − i; those split again and
//! again as z^k − w² = (z^(k/2) − w)(z^(k/2) + w), with one twiddle w for a whole block. Bins come
//! out scrambled, which does not matter: each twiddle knows its bin or band.
//!
//! Inputs are below 2³⁰/N, so nothing overflows and no stage rescales. Twiddles have 15 fraction
//! bits, so a strong tone leaks into other bands at about −90 dB.

use crate::isa::{self, Twiddle, add_energy, add_to_band};
use crate::math;

/// The node of the splitting tree with this angle, in 1/32,768 of a half turn. `label` is given
/// the angle's size, which is the lower bin's frequency in 1/65,536 of the rate.
#[inline(always)]
fn twiddle_at(angle: i16, label: impl Fn(i32) -> u16) -> Twiddle {
    let sine =
        |angle: i32| ((math::sine(angle << 16) + (1 << 14)) >> 15).clamp(-0x7FFF, 0x7FFF) as i16;
    let (size, sin) = (i32::from(angle).abs(), sine(angle.into()));
    Twiddle { cos: sine(0x4000 - size), sin, minus_sin: -sin, band: label(size) }
}

pub(crate) struct Fourier<'a> {
    /// The tree in heap order from index 1: the children of n are 2n and 2n + 1.
    pub twiddles: &'a [Twiddle],
}

impl<'a> Fourier<'a> {
    pub const fn twiddles(length: usize) -> usize {
        length / 4
    }

    pub const fn scratch_words(length: usize) -> usize {
        length + length / 2
    }

    /// For [`band_energies`](Self::band_energies).
    #[inline(always)]
    pub fn for_octaves(twiddles: &'a mut [Twiddle]) -> Self {
        Self::new(twiddles, |size| {
            u16::from(size > 0x800) + u16::from(size > 0x1000) + u16::from(size > 0x2000)
        })
    }

    /// For [`add_to_bands`](Self::add_to_bands). A leaf gives two bins, and keeps a byte for each one's band.
    #[inline(always)]
    pub fn for_bins(twiddles: &mut [Twiddle], band_of: impl Fn(usize) -> u8) {
        let quarter = twiddles.len();
        Fourier::new(twiddles, |size| {
            let bin = (size as usize * quarter) >> 14;
            u16::from_le_bytes([band_of(bin), band_of(2 * quarter - bin)])
        });
        // The tree has no node 0, and the middle bin no leaf.
        if let Some(spare) = twiddles.first_mut() {
            spare.band = band_of(quarter).into();
        }
    }

    #[inline(always)]
    fn new(twiddles: &'a mut [Twiddle], label: impl Fn(i32) -> u16) -> Self {
        for (node, twiddle) in twiddles.iter_mut().enumerate().skip(1) {
            // From the root down, each twiddle is a square root of its parent's w (even) or −w (odd).
            let (mut angle, mut bit) = (0x2000i16, (node + 1).next_power_of_two() / 4);
            while bit != 0 {
                angle = if node & bit == 0 { angle } else { angle.wrapping_add(i16::MIN) } / 2;
                bit /= 2;
            }
            *twiddle = twiddle_at(angle, &label);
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

    /// Adds |X|² of each bin from 1 to N/2 − 1 to its band's energy, if it has one.
    #[inline(always)]
    pub fn add_to_bands(&self, mut signal: &mut [i32], spare: &mut [i32], energies: &mut [i64]) {
        while signal.len() > 4 {
            let Some(points) = spare.as_chunks_mut().0.get_mut(..signal.len() / 4) else { break };
            let leaves = isa::split_to_pairs(signal, points, self.twiddles);
            isa::add_leaves(points.as_chunks().0, leaves, energies);
            signal = signal.split_off_mut(..2 * points.len()).unwrap_or_default();
        }
        if let (&mut [a, b, c, d], [spare, ..]) = (signal, self.twiddles) {
            add_to_band(energies, spare.band as u8, [a - c, b - d]);
        }
    }

    /// Σ|X|² over the bins up to N/32, N/16, N/8, N/4 and N/2, without bin 0 and with half of bin N/2.
    #[inline(never)]
    pub fn band_energies(&self, mut signal: &mut [i32], spare: &mut [i32]) -> [i64; 5] {
        let (mut lower, mut top) = ([0; 4], 0);
        while signal.len() > 4 {
            let Some(points) = spare.as_chunks_mut().0.get_mut(..signal.len() / 4) else { break };
            top += isa::split_all(signal, points, self.twiddles, &mut lower);
            signal = signal.split_off_mut(..2 * points.len()).unwrap_or_default();
        }
        if let [a, b, c, d] = *signal {
            lower[3] = add_energy(lower[3], [a - c, b - d]);
            top += add_energy(0, [a - b + c - d, 0]) / 2;
        }
        [lower[0], lower[1], lower[2], lower[3], top]
    }
}
