//! Statistics of each channel: moments, extremes, octave bands, segment means and correlations.
//!
//! Roots and quotients are taken as logarithms, since small cores divide slowly or not at all.

use super::fourier::Fourier;
use super::{FULL_SCALE, Recording, Ring};
use crate::format::feature;
use crate::isa::{self, Crossings, Summary};
use crate::math::{self, LOG2_OF_ZERO};
use crate::memory::{Arena, split, split_mut};
use bytemuck::{Pod, Zeroable};
use core::num::NonZeroU32;

/// What later channels need of an earlier one for their correlations.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Moments {
    sum: i32,
    /// log2(n · standard deviation), with 16 fraction bits.
    log_spread: i32,
}

pub(crate) struct Statistics<'a> {
    moments: &'a mut [Moments],
    fourier: Fourier<'a>,
    /// log2 of the window's length, with 16 fraction bits.
    log_length: i32,
}

impl<'a> Statistics<'a> {
    pub fn new(recording: &Recording<'_>, arena: &mut Arena<'a>) -> Self {
        let length = recording.transform_length();
        Self {
            moments: arena.take(recording.channels().len()),
            fourier: Fourier::for_octaves(arena.take(Fourier::twiddles(length))),
            log_length: math::log2(recording.windowing().window.into()),
        }
    }

    /// Returns whether any sample is at full scale.
    pub fn run(
        &mut self,
        recording: &Recording<'_>,
        ring: Ring<'_>,
        scratch: &mut [i32],
        features: &mut [i32],
    ) -> bool {
        let length = ring.length;
        let mut features = features.iter_mut();
        let mut put = |value: i32| features.next().into_iter().for_each(|slot| *slot = value);
        let mut clipped = false;
        for (index, channel) in recording.channels().iter().enumerate() {
            let (row, [older, newer]) = (ring.row(index), ring.pieces(index));
            let Summary { sum, least, most } = summarise(row, length);
            clipped |= least <= -FULL_SCALE || most == FULL_SCALE;
            let wanted = channel.features;
            let mean = mean(sum, length);

            let spread_is_used = wanted & feature::DEVIATION != 0
                || channel.correlations != 0
                || recording
                    .channels()
                    .iter()
                    .any(|later| later.correlations.wrapping_shr(index as u32) & 1 != 0);
            let log_spread = if spread_is_used {
                math::log2(covariance(row, sum, row, sum, length) as u64) / 2
            } else {
                0
            };
            let own = Moments { sum, log_spread };

            let mut values = [
                mean,
                math::exp2(log_spread - self.log_length + (8 << 16)) as i32,
                least,
                most,
                0,
                0,
                0,
                0,
                0,
                0,
            ];
            let [_, _, _, _, crossings, bands @ ..] = &mut values;
            if wanted & feature::BANDS != 0 {
                *crossings = self.bands([older, newer], mean, scratch, bands);
            } else if wanted & feature::CROSSINGS != 0 {
                *crossings = count_crossings([older, newer], mean);
            }
            values
                .iter()
                .enumerate()
                .filter(|(bit, _)| wanted >> bit & 1 != 0)
                .for_each(|(_, &value)| put(value));
            let segments = usize::from(recording.windowing().segments);
            set_bits(wanted >> feature::FIRST_SEGMENT, |segment| {
                put(segment_mean([older, newer], segment, segments))
            });
            set_bits(channel.correlations, |other| {
                let theirs = self.moments.get(other).unwrap_or(&own);
                put(correlation(
                    covariance(row, sum, ring.row(other), theirs.sum, length),
                    log_spread + theirs.log_spread,
                ));
            });
            self.moments.get_mut(index).into_iter().for_each(|slot| *slot = own);
        }
        clipped
    }

    /// Fills in log2(1 + RMS) of each band, and returns the mean crossings, which come cheaply
    /// with removing the mean.
    #[inline(never)]
    fn bands(
        &self,
        [older, newer]: [&[i16]; 2],
        mean: i32,
        scratch: &mut [i32],
        bands: &mut [i32; 5],
    ) -> i32 {
        let bits = self.fourier.input_bits();
        let (signal, spare) = split_mut(scratch, self.fourier.length());
        let (first, rest) = split_mut(signal, older.len());
        let (second, padding) = split_mut(rest, newer.len());
        let mut crossings = start_crossings(older, mean, bits);
        centre(older, first, &mut crossings);
        if !newer.is_empty() {
            centre(newer, second, &mut crossings);
        }
        isa::clear(padding);
        // RMS² = 2 Σ|X|² / (N · n), less the input's fraction bits.
        let scale = ((2 * bits + self.fourier.length().trailing_zeros() - 1) << 16) as i32
            + self.log_length;
        for (band, energy) in bands.iter_mut().zip(self.fourier.band_energies(signal, spare)) {
            let rms = math::exp2((math::log2(energy as u64) - scale) / 2 + (8 << 16));
            *band = math::log2_of_word(rms + 256) - (8 << 16);
        }
        crossings.count
    }
}

/// `mean` has 8 fraction bits, and the centred samples get `bits`, at most as many.
#[inline(always)]
fn start_crossings(samples: &[i16], mean: i32, bits: u32) -> Crossings {
    // Rounding the mean up keeps each sample on its side of it.
    let (unit, mean) = (1i32.wrapping_shl(bits), -(-mean).wrapping_shr(8 - bits));
    Crossings {
        unit,
        mean,
        previous: samples.first().map_or(0, |&x| i32::from(x) * unit - mean),
        count: 0,
    }
}

#[inline(never)]
fn centre(samples: &[i16], signal: &mut [i32], crossings: &mut Crossings) {
    isa::centre(samples, signal, crossings);
}

#[inline(never)]
fn count_crossings(halves: [&[i16]; 2], mean: i32) -> i32 {
    let mut crossings = start_crossings(halves[0], mean, 8);
    for half in halves {
        half.iter().for_each(|&sample| _ = crossings.step(sample));
    }
    crossings.count
}

#[inline(always)]
fn set_bits(mut mask: u32, mut visit: impl FnMut(usize)) {
    let mut bit = 0;
    while mask != 0 {
        if mask & 1 != 0 {
            visit(bit);
        }
        (mask, bit) = (mask >> 1, bit + 1);
    }
}

#[inline(never)]
pub(crate) fn summarise(row: &[u32], length: usize) -> Summary {
    let (pairs, odd) = split(row, length / 2);
    let summary = isa::summarise(pairs);
    odd.first().map(|&last| i32::from(last as i16)).map_or(summary, |last| Summary {
        sum: summary.sum + last,
        least: summary.least.min(last),
        most: summary.most.max(last),
    })
}

pub(super) fn divide(dividend: u32, divisor: usize) -> (u32, u32) {
    isa::divide(dividend, NonZeroU32::new(divisor as u32).unwrap_or(NonZeroU32::MIN))
}

/// sum / count with 8 fraction bits, rounded towards zero.
#[inline(never)]
fn mean(sum: i32, count: usize) -> i32 {
    let (whole, rest) = divide(sum.unsigned_abs(), count);
    let mean = ((whole << 8) + divide(rest << 8, count).0) as i32;
    if sum < 0 { -mean } else { mean }
}

#[inline(never)]
fn segment_mean([older, newer]: [&[i16]; 2], segment: usize, segments: usize) -> i32 {
    let edge =
        |index: usize| divide((index * (older.len() + newer.len())) as u32, segments).0 as usize;
    let (start, end) = (edge(segment), edge(segment + 1));
    let sum_of = |samples: &[i16], start: usize, end: usize| -> i32 {
        samples
            .get(start..end.min(samples.len()))
            .unwrap_or_default()
            .iter()
            .map(|&x| i32::from(x))
            .sum()
    };
    let skipped = older.len();
    mean(
        sum_of(older, start, end)
            + sum_of(newer, start.saturating_sub(skipped), end.saturating_sub(skipped)),
        end - start,
    )
}

/// n² times the covariance, exactly: at most 2⁵⁴.
#[inline(always)]
fn covariance(
    first: &[u32],
    first_sum: i32,
    second: &[u32],
    second_sum: i32,
    length: usize,
) -> i64 {
    isa::cross_sum(first, second) * length as i64 - isa::mul_wide(first_sum, second_sum)
}

/// Pearson's r with 14 fraction bits; 0 if a channel is constant.
#[inline(always)]
fn correlation(covariance: i64, log_spreads: i32) -> i32 {
    let log = math::log2(covariance.unsigned_abs());
    let magnitude =
        if log == LOG2_OF_ZERO { 0 } else { math::exp2(log - log_spreads + (14 << 16)) as i32 };
    if covariance < 0 { -magnitude } else { magnitude }
}
