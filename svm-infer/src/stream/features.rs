//! A window's features, in integers. The host trains on this same code.
//!
//! Roots and quotients are taken as logarithms, since small cores divide slowly or not at all.

use super::Recording;
use super::sensor::FULL_SCALE;
use super::spectrum::Spectrum;
use crate::format::feature;
use crate::isa::{self, Summary};
use crate::math::{self, LOG2_OF_ZERO};
use crate::workspace::{Arena, cast, split, split_mut};
use bytemuck::{Pod, Zeroable};

/// What later channels need of an earlier one for their correlations.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Moments {
    sum: i32,
    /// log2(n · standard deviation), with 16 fraction bits.
    log_spread: i32,
}

pub(super) struct Extractor<'a> {
    moments: &'a mut [Moments],
    spectrum: Spectrum<'a>,
    /// log2 of the window's length, with 16 fraction bits.
    log_length: i32,
}

impl<'a> Extractor<'a> {
    pub fn new(recording: &Recording<'_>, arena: &mut Arena<'a>) -> Self {
        let length = recording.transform_length();
        Self {
            moments: arena.take(recording.channels().len()),
            spectrum: Spectrum::new(arena.take(Spectrum::twiddles(length))),
            log_length: math::log2(recording.windowing().window.into()),
        }
    }

    /// `rows` holds each channel's ring, in pairs of samples, with the oldest at `oldest`; a row
    /// of odd length ends in a zero. Returns whether any sample is at full scale.
    pub fn run(&mut self, recording: &Recording<'_>, rows: &[u32], oldest: usize, scratch: &mut [i32], features: &mut [i32]) -> bool {
        let length = usize::from(recording.windowing().window);
        let row_of = |channel: usize| split(split(rows, channel * length.div_ceil(2)).1, length.div_ceil(2)).0;
        let mut features = features.iter_mut();
        let mut put = |value: i32| features.next().into_iter().for_each(|slot| *slot = value);
        let mut clipped = false;
        for (index, channel) in recording.channels().iter().enumerate() {
            let row = row_of(index);
            let (newer, older) = split(split(cast::<u32, i16>(row), length).0, oldest);
            let Summary { sum, least, most } = summarise(row, length);
            clipped |= least <= -FULL_SCALE || most == FULL_SCALE;
            let wanted = channel.features;
            let mean = mean(sum, length);

            let spread_is_used = wanted & feature::DEVIATION != 0
                || channel.correlations != 0
                || recording.channels().iter().any(|later| later.correlations.wrapping_shr(index as u32) & 1 != 0);
            let log_spread = if spread_is_used { math::log2(covariance(row, sum, row, sum, length) as u64) / 2 } else { 0 };
            let own = Moments { sum, log_spread };

            let mut values = [mean, math::exp2(log_spread - self.log_length + (8 << 16)) as i32, least, most, 0, 0, 0, 0, 0, 0];
            let [_, _, _, _, crossings, bands @ ..] = &mut values;
            if wanted & feature::BANDS != 0 {
                *crossings = self.bands([older, newer], mean, scratch, bands);
            } else if wanted & feature::CROSSINGS != 0 {
                *crossings = count_crossings([older, newer], mean);
            }
            set_bits(wanted & ((1 << feature::FIRST_SEGMENT) - 1), |bit| put(values.get(bit).copied().unwrap_or(0)));
            let segments = usize::from(recording.windowing().segments);
            set_bits(wanted >> feature::FIRST_SEGMENT, |segment| put(segment_mean([older, newer], segment, segments)));
            set_bits(channel.correlations, |other| {
                let theirs = self.moments.get(other).unwrap_or(&own);
                put(correlation(covariance(row, sum, row_of(other), theirs.sum, length), log_spread + theirs.log_spread));
            });
            self.moments.get_mut(index).into_iter().for_each(|slot| *slot = own);
        }
        clipped
    }

    /// Fills in log2(1 + RMS) of each band, and returns the mean crossings, which come cheaply
    /// with removing the mean.
    #[inline(never)]
    fn bands(&self, [older, newer]: [&[i16]; 2], mean: i32, scratch: &mut [i32], bands: &mut [i32; 5]) -> i32 {
        let bits = self.spectrum.input_bits();
        let (signal, spare) = split_mut(scratch, self.spectrum.length());
        let (first, rest) = split_mut(signal, older.len());
        let (second, padding) = split_mut(rest, newer.len());
        let mut crossings = Crossings::new(older, mean, bits);
        crossings.centre(older, first);
        crossings.centre(newer, second);
        isa::clear(padding);
        // RMS² = 2 Σ|X|² / (N · n), less the input's fraction bits.
        let scale = ((2 * bits + self.spectrum.length().trailing_zeros() - 1) << 16) as i32 + self.log_length;
        for (band, energy) in bands.iter_mut().zip(self.spectrum.band_energies(signal, spare)) {
            let rms = math::exp2((math::log2(energy as u64) - scale) / 2 + (8 << 16));
            *band = math::log2(u64::from(rms + 256)) - (8 << 16);
        }
        crossings.count
    }
}

/// Counts the times that a signal passes from below its mean to not below, or back.
struct Crossings {
    /// 2 to the fraction bits of the centred samples.
    unit: i32,
    /// Rounded up, which keeps each sample on its side whatever the fraction bits.
    mean: i32,
    previous: i32,
    count: i32,
}

impl Crossings {
    /// `mean` has 8 fraction bits, and `bits` is at most that.
    #[inline(always)]
    fn new(samples: &[i16], mean: i32, bits: u32) -> Self {
        let (unit, mean) = (1i32.wrapping_shl(bits), -(-mean).wrapping_shr(8 - bits));
        Self { unit, mean, previous: samples.first().map_or(0, |&x| i32::from(x) * unit - mean), count: 0 }
    }

    /// Returns the sample less the mean.
    #[inline(always)]
    fn step(&mut self, sample: i16) -> i32 {
        let centred = i32::from(sample) * self.unit - self.mean;
        self.count += ((centred ^ self.previous) as u32 >> 31) as i32;
        self.previous = centred;
        centred
    }

    /// Writes the samples less the mean.
    #[inline(never)]
    fn centre(&mut self, samples: &[i16], signal: &mut [i32]) {
        let mut own = Self { ..*self };
        let ((groups, rest), (slots, last_slots)) = (samples.as_chunks::<4>(), signal.as_chunks_mut::<4>());
        for (slots, &[a, b, c, d]) in slots.iter_mut().zip(groups) {
            *slots = [own.step(a), own.step(b), own.step(c), own.step(d)];
        }
        last_slots.iter_mut().zip(rest).for_each(|(slot, &sample)| *slot = own.step(sample));
        *self = own;
    }
}

#[inline(never)]
fn count_crossings(halves: [&[i16]; 2], mean: i32) -> i32 {
    let mut crossings = Crossings::new(halves[0], mean, 8);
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
fn summarise(row: &[u32], length: usize) -> Summary {
    let (pairs, odd) = split(row, length / 2);
    let summary = isa::summarise(pairs);
    odd.first().map(|&last| i32::from(last as i16)).map_or(summary, |last| Summary {
        sum: summary.sum + last,
        least: summary.least.min(last),
        most: summary.most.max(last),
    })
}

/// sum / count with 8 fraction bits, rounded towards zero.
#[inline(never)]
fn mean(sum: i32, count: usize) -> i32 {
    let (magnitude, count) = (sum.unsigned_abs(), count.max(1) as u32);
    let mean = (((magnitude / count) << 8) + ((magnitude % count) << 8) / count) as i32;
    if sum < 0 { -mean } else { mean }
}

#[inline(never)]
fn segment_mean([older, newer]: [&[i16]; 2], segment: usize, segments: usize) -> i32 {
    let edge = |index: usize| index * (older.len() + newer.len()) / segments.max(1);
    let (start, end) = (edge(segment), edge(segment + 1));
    let sum_of = |samples: &[i16], start: usize, end: usize| -> i32 {
        samples.get(start..end.min(samples.len())).unwrap_or_default().iter().map(|&x| i32::from(x)).sum()
    };
    let skipped = older.len();
    mean(sum_of(older, start, end) + sum_of(newer, start.saturating_sub(skipped), end.saturating_sub(skipped)), end - start)
}

/// n² times the covariance, exactly: at most 2⁵⁴.
#[inline(always)]
fn covariance(first: &[u32], first_sum: i32, second: &[u32], second_sum: i32, length: usize) -> i64 {
    isa::cross_sum(first, second) * length as i64 - isa::mul_wide(first_sum, second_sum)
}

/// Pearson's r with 14 fraction bits; 0 if a channel is constant.
#[inline(always)]
fn correlation(covariance: i64, log_spreads: i32) -> i32 {
    let log = math::log2(covariance.unsigned_abs());
    let magnitude = if log == LOG2_OF_ZERO { 0 } else { math::exp2(log - log_spreads + (14 << 16)) as i32 };
    if covariance < 0 { -magnitude } else { magnitude }
}
