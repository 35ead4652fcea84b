//! The RMS of five octave bands of each channel's spectrum.

use super::Clock;
use super::fourier::Fourier;
use super::statistics::start_crossings;
use super::{Context, Family, Recording, Sizes, Table};
use crate::format::feature;
use crate::isa::{self, Crossings};
use crate::math;
use crate::memory::{cast, cast_mut, split_mut};

pub(crate) const FAMILY: Family = Family { measure, tick, compute };

fn measure(recording: &Recording<'_>, sizes: &mut Sizes) -> Option<()> {
    let length = usize::from(recording.windowing().window).next_power_of_two();
    sizes.tables[Table::Octaves as usize] = 2 * Fourier::twiddles(length);
    sizes.scratch = sizes.scratch.max(Fourier::scratch_words(length));
    Some(())
}

fn tick(context: &mut Context<'_>, clock: &mut Clock) {
    if clock.is_new {
        Fourier::for_octaves(cast_mut(context.tables[Table::Octaves as usize]));
    }
}

/// Puts log2(1 + RMS) of each band, after the mean crossings, which come cheaply with removing the mean.
fn compute(context: &mut Context<'_>) {
    let wanted = context.channel.features;
    if wanted & feature::BANDS == 0 {
        return;
    }
    let fourier = Fourier { twiddles: cast(context.tables[Table::Octaves as usize]) };
    let ([older, newer], bits) = (context.ring.all(context.index), fourier.input_bits());
    let (signal, spare) = split_mut(context.scratch, fourier.length());
    let (first, rest) = split_mut(signal, older.len());
    let (second, padding) = split_mut(rest, newer.len());
    let mut crossings = start_crossings(older, context.mean, bits);
    centre(older, first, &mut crossings);
    if !newer.is_empty() {
        centre(newer, second, &mut crossings);
    }
    isa::clear(padding);
    if wanted & feature::CROSSINGS != 0 {
        context.slots.put(crossings.count);
    }
    // RMS² = 2 Σ|X|² / (N · n), less the input's fraction bits.
    let scale = ((2 * bits) << 16) as i32
        + math::log2(fourier.length() as u64 / 2)
        + math::log2(context.ring.length.into());
    for (bit, &energy) in (feature::FIRST_BAND..).zip(&fourier.band_energies(signal, spare)) {
        if wanted.wrapping_shr(bit) & 1 != 0 {
            let rms = math::exp2((math::log2(energy as u64) - scale) / 2 + (8 << 16));
            context.slots.put(math::log2((rms + 256).into()) - (8 << 16));
        }
    }
}

#[inline(never)]
fn centre(samples: &[i16], signal: &mut [i32], crossings: &mut Crossings) {
    isa::centre(samples, signal, crossings);
}
