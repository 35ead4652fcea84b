//! Spectrum and sound features: the level of each band in each Hann-tapered frame, summarised over
//! the window or over parts of it.
//!
//! A level is 4 · log2 of a band's energy, in one byte, so a second of sound takes under a kilobyte.

use super::Clock;
use super::fourier::Fourier;
use super::statistics::{self, divide};
use super::{Context, Family, Recording, Ring, Sizes, Slots, Table};
use crate::format::bank::{BandFeature, Bank};
use crate::isa::{self, Twiddle};
use crate::math;
use crate::memory::{cast_mut, split, split_mut};

pub(crate) const FAMILY: Family = Family { measure, tick, compute };

fn measure(recording: &Recording<'_>, sizes: &mut Sizes) -> Option<()> {
    let (bank, windowing) = (recording.bank()?, recording.windowing());
    let (header, frames) = (bank.header, bank.frames(windowing));
    let (frame, bands) = (usize::from(header.frame), usize::from(header.bands));
    bank.bands_fit(windowing).then_some(())?;
    if header.streamed != 0 {
        // Other features need the whole window's samples.
        (sizes.features == 0 && recording.hops().past == 0).then_some(())?;
        (sizes.length, sizes.span) = (frame, header.step.into());
    }
    let levels = header.analysed.count_ones() as usize * bands * frames;
    sizes.tables[Table::Bands as usize] = frame / 2 + frame / 4 + levels.div_ceil(4);
    // With the energies, and a word to align them.
    sizes.scratch = sizes.scratch.max(frames).max(Fourier::scratch_words(frame) + 2 * bands + 1);
    sizes.features += bank.band_features.len();
    sizes.used |= header.analysed as usize;
    Some(())
}

/// Where frames are streamed, analyses the one that has just arrived.
fn tick(context: &mut Context<'_>, clock: &mut Clock) {
    let Some(bank) = context.recording.bank() else { return };
    let is_streamed = bank.header.streamed != 0;
    if is_streamed && clock.stretch != 0 && statistics::compute(context, &[]) {
        clock.clipped = context.recording.windowing().window;
    }
    let frames = bank.frames(context.recording.windowing());
    let mut analyser = Analyser::new(&bank, frames, context.tables[Table::Bands as usize]);
    if clock.is_new {
        analyser.fill_tables(bank.edges);
    }
    if clock.stretch == 0 {
        context.oldest_frame = 0;
    } else if is_streamed && clock.seen >= bank.header.frame {
        let place = usize::from(context.oldest_frame);
        analyser.add_frame(&bank, &context.ring, 0, place, context.scratch);
        context.oldest_frame = if place + 1 == frames { 0 } else { place as u16 + 1 };
    }
}

fn compute(context: &mut Context<'_>) {
    let Some(bank) = context.recording.bank() else { return };
    let frames = bank.frames(context.recording.windowing());
    let mut analyser = Analyser::new(&bank, frames, context.tables[Table::Bands as usize]);
    for place in 0..if bank.header.streamed == 0 { frames } else { 0 } {
        let back = (frames - 1 - place) * usize::from(bank.header.step);
        analyser.add_frame(&bank, &context.ring, back, place, context.scratch);
    }
    analyser.summarise(&bank, context.oldest_frame.into(), context.scratch, &mut context.slots);
}

/// The tables for one size of frame, and the levels of a window's frames.
struct Analyser<'a> {
    twiddles: &'a mut [Twiddle],
    /// The rising half of the Hann taper, with 15 fraction bits.
    taper: &'a mut [i16],
    /// For each analysed channel, for each band, a ring of each frame's level.
    levels: &'a mut [u8],
    frames: usize,
    bands: usize,
}

impl<'a> Analyser<'a> {
    /// A view of `memory`, which [`fill_tables`](Self::fill_tables) must have been given once.
    #[inline(never)]
    fn new(bank: &Bank<'_>, frames: usize, memory: &'a mut [i32]) -> Self {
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

    fn fill_tables(&mut self, edges: &[u16]) {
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

    /// Analyses, as frame `place`, each channel's frame that ends `back` samples before its newest.
    #[inline(never)]
    fn add_frame(
        &mut self,
        bank: &Bank<'_>,
        ring: &Ring<'_>,
        back: usize,
        place: usize,
        scratch: &mut [i32],
    ) {
        let mut rank = 0;
        statistics::set_bits(bank.header.analysed, |channel| {
            self.analyse(
                ring.pieces(channel, back, bank.header.frame.into()),
                rank,
                place,
                scratch,
            );
            rank += 1;
        });
    }

    /// Stores the levels of one frame, given in two pieces, as frame `place` of the `rank`th analysed channel.
    #[inline(never)]
    fn analyse(&mut self, pieces: [&[i16]; 2], rank: usize, place: usize, scratch: &mut [i32]) {
        let frame = 2 * self.taper.len();
        let (signal, rest) = split_mut(scratch, frame);
        let (spare, rest) = split_mut(rest, frame / 2);
        let energies = split_mut(bytemuck::pod_align_to_mut::<_, i64>(rest).1, self.bands).0;
        isa::clear(energies);
        self.apply_taper(pieces, signal);
        Fourier { twiddles: self.twiddles }.add_to_bands(signal, spare, energies);
        let own = split_mut(self.levels, rank * self.bands * self.frames + place).1;
        for (band, &energy) in energies.iter().enumerate() {
            if let Some(level) = own.get_mut(band * self.frames) {
                *level = (math::log2_inline(energy as u64).max(0) >> 14) as u8;
            }
        }
    }

    /// Leaves each value under 2³⁰ / N, as the transform needs.
    #[inline(never)]
    fn apply_taper(&self, pieces: [&[i16]; 2], signal: &mut [i32]) {
        let shift = signal.len().trailing_zeros() + 1;
        let ([mut piece, mut later], mut rest, half) = (pieces, signal, self.taper.len());
        // Each stretch lies in one piece and in one half. The second half is the first one backwards.
        while !rest.is_empty() && !piece.is_empty() {
            let falls = rest.len() <= half;
            let count = piece.len().min(if falls { rest.len() } else { rest.len() - half });
            let own = rest.split_off_mut(..count).unwrap_or_default();
            let samples = piece.split_off(..count).unwrap_or_default();
            if falls {
                let weights = split(split(self.taper, rest.len()).1, count).0;
                isa::taper::<true>(samples, weights, shift, own);
            } else {
                let weights = split(split(self.taper, 2 * half - rest.len() - count).1, count).0;
                isa::taper::<false>(samples, weights, shift, own);
            }
            if piece.is_empty() {
                piece = core::mem::take(&mut later);
            }
        }
    }

    /// Puts the bank's band features. `oldest` is the place of the window's first frame.
    #[inline(never)]
    fn summarise(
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
                let loudest = own.iter().fold(0, |most, &level| i32::from(level).max(most));
                floor = if header.range == 0 { 0 } else { loudest - i32::from(header.range) };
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
