//! Spectrum and sound features: the level of each band in each Hann-tapered frame, summarised over
//! the window or over parts of it.
//!
//! A level is 4 · log2 of a band's energy, in one byte, so a second of sound takes under a kilobyte.

use super::Slots;
use super::fourier::Fourier;
use super::statistics::divide;
use crate::format::bank::{BandFeature, Bank};
use crate::isa::{self, Twiddle};
use crate::math;
use crate::memory::{cast_mut, split, split_mut};

/// The tables for one size of frame, and the levels of a window's frames.
pub(crate) struct Analyser<'a> {
    twiddles: &'a mut [Twiddle],
    /// The rising half of the Hann taper, with 15 fraction bits.
    taper: &'a mut [i16],
    /// For each analysed channel, for each band, a ring of each frame's level.
    levels: &'a mut [u8],
    frames: usize,
    bands: usize,
}

impl<'a> Analyser<'a> {
    pub fn memory_words(bank: &Bank<'_>, frames: usize) -> usize {
        let (frame, header) = (usize::from(bank.header.frame), bank.header);
        let levels = header.analysed.count_ones() as usize * usize::from(header.bands) * frames;
        frame / 2 + frame / 4 + levels.div_ceil(4)
    }

    pub fn scratch_words(bank: &Bank<'_>) -> usize {
        // The energies, and a word to align them.
        Fourier::scratch_words(bank.header.frame.into()) + 2 * usize::from(bank.header.bands) + 1
    }

    /// A view of `memory`, which [`fill_tables`](Self::fill_tables) must have been given once.
    #[inline(never)]
    pub fn new(bank: &Bank<'_>, frames: usize, memory: &'a mut [i32]) -> Self {
        let frame = usize::from(bank.header.frame);
        let (twiddles, rest) = split_mut(memory, frame / 2);
        let (taper, levels) = split_mut(rest, frame / 4);
        Self {
            twiddles: cast_mut(twiddles),
            taper: cast_mut(taper),
            levels: cast_mut(levels),
            frames,
            bands: bank.header.bands.into(),
        }
    }

    pub fn fill_tables(&mut self, edges: &[u16]) {
        // A bin in no band gets the number of bands, or 255.
        Fourier::for_bins(self.twiddles, |bin| {
            (edges.iter().take_while(|&&edge| usize::from(edge) <= bin).count() as u8)
                .wrapping_sub(1)
        });
        // sin² at the middle of each sample, which makes the two halves mirror each other.
        let shift = 29u32.saturating_sub(self.taper.len().trailing_zeros());
        for (index, weight) in (0..).zip(&mut *self.taper) {
            let sine = math::sine((2 * index + 1) << shift) >> 15;
            *weight = ((sine * sine) >> 15).min(0x7FFF) as i16;
        }
    }

    /// Stores the levels of one frame, given in two pieces, as frame `place` of the `rank`th analysed channel.
    #[inline(never)]
    pub fn analyse(&mut self, pieces: [&[i16]; 2], rank: usize, place: usize, scratch: &mut [i32]) {
        let frame = 2 * self.taper.len();
        let (signal, rest) = split_mut(scratch, frame);
        let (spare, rest) = split_mut(rest, frame / 2);
        let energies = split_mut(bytemuck::pod_align_to_mut::<_, i64>(rest).1, self.bands).0;
        isa::clear(cast_mut(energies));
        self.apply_taper(pieces, signal);
        Fourier { twiddles: self.twiddles }.add_to_bands(signal, spare, energies);
        let own = split_mut(self.levels, rank * self.bands * self.frames + place).1;
        for (band, &energy) in energies.iter().enumerate() {
            if let Some(level) = own.get_mut(band * self.frames) {
                *level = (math::log2(energy as u64).max(0) >> 14) as u8;
            }
        }
    }

    /// Leaves each value under 2³⁰ / N, as the transform needs.
    #[inline(never)]
    fn apply_taper(&self, pieces: [&[i16]; 2], signal: &mut [i32]) {
        let shift = signal.len().trailing_zeros() + 1;
        let weigh = |((value, &sample), &weight): ((&mut i32, &i16), &i16)| {
            *value = (i32::from(sample) * i32::from(weight)).wrapping_shr(shift);
        };
        let (mut rest, mut done) = (signal, 0);
        for piece in pieces {
            let own = rest.split_off_mut(..piece.len()).unwrap_or_default();
            // The taper runs forwards from the frame's start, and backwards from its end.
            let [rising, falling] =
                [done, rest.len()].map(|from| self.taper.get(from..).unwrap_or_default());
            own.iter_mut().zip(piece).zip(rising).for_each(weigh);
            own.iter_mut().rev().zip(piece.iter().rev()).zip(falling).for_each(weigh);
            done += piece.len();
        }
    }

    /// Puts the bank's band features. `oldest` is the place of the window's first frame.
    #[inline(never)]
    pub fn summarise(
        &self,
        bank: &Bank<'_>,
        oldest: usize,
        scratch: &mut [i32],
        slots: &mut Slots<'_>,
    ) {
        let (header, each) = (bank.header, self.bands * self.frames);
        let series = split_mut(scratch, self.frames).0;
        let (mut channel, mut own, mut floor, mut band) = (None, &[][..], 0, None);
        for feature in bank.band_features {
            if channel.replace(feature.channel) != Some(feature.channel) {
                let earlier = header.analysed & !u32::MAX.wrapping_shl(feature.channel.into());
                own = split(split(self.levels, earlier.count_ones() as usize * each).1, each).0;
                let loudest = own.iter().fold(0, |most, &level| level.max(most));
                floor = if header.range == 0 {
                    0
                } else {
                    i32::from(loudest) - i32::from(header.range)
                };
                band = None;
            }
            if band.replace(feature.band) != Some(feature.band) {
                let ring =
                    split(split(own, usize::from(feature.band) * self.frames).1, self.frames).0;
                let (newer, older) = split(ring, oldest);
                let (early, late) = split_mut(series, older.len());
                for (slots, levels) in [(early, older), (late, newer)] {
                    for (slot, &level) in slots.iter_mut().zip(levels) {
                        *slot = (i32::from(level) - floor).max(0);
                    }
                }
            }
            slots.put(summary(series, feature.summary, header.parts.into()));
        }
    }
}

fn summary(levels: &[i32], which: u16, parts: usize) -> i32 {
    let sum = |levels: &[i32]| levels.iter().sum::<i32>();
    match which {
        BandFeature::MEAN => sum(levels),
        BandFeature::SPREAD => {
            let mean = divide(sum(levels) as u32, levels.len()).0 as i32;
            levels.iter().map(|level| (level - mean).abs()).sum()
        }
        BandFeature::PEAK => levels.iter().fold(0, |most, &level| level.max(most)),
        BandFeature::CHANGE => {
            let later = levels.get(1..).unwrap_or_default();
            levels.iter().zip(later).map(|(before, level)| (level - before).abs()).sum()
        }
        _ => {
            let part = usize::from(which - BandFeature::FIRST_PART);
            let edge = |part: usize| divide((part * levels.len()) as u32, parts).0 as usize;
            sum(levels.get(edge(part)..edge(part + 1)).unwrap_or_default())
        }
    }
}
