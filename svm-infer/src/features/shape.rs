//! Shape features, after MiniRocket (Dempster, Schmidt and Webb, 2021): small filters run over a
//! pyramid of ever coarser copies of a signal, and each counts its outputs above a threshold.
//!
//! A word holds two samples, from the same place in the signal's two halves. Every sum then serves
//! both, on any core, and a filter's taps stay whole words apart.
//!
//! Where sums are kept by hop, each hop is a signal of its own, and a feature is the sum of its hops'.

use super::statistics::divide;
use super::{Context, Family, Recording, Ring, Sizes, Slots};
use crate::format::bank::{Filter, Signal};
use crate::isa::{self, Hits, Taps};
use crate::math;
use crate::memory::{cast_mut, split, split_mut};

/// Words before and after a level, as far as a filter reaches: four taps, two apart.
const REACH: usize = 8;
const BOTH: u32 = 0x1_0001;

/// Words in the finest level. The window's last sample is repeated until it halves evenly.
pub const fn level_words(window: usize, halvings: u8) -> usize {
    (((window + (2 << halvings) - 1) >> halvings) / 2) << halvings
}

pub(crate) const FAMILY: Family = Family { measure, ..Family::plain(compute) };

fn measure(recording: &Recording<'_>, sizes: &mut Sizes) -> Option<()> {
    let bank = recording.bank()?;
    let (features, used) = bank.checked_shapes(recording.windowing())?;
    let words = level_words(sizes.span, bank.header.halvings);
    (sizes.features, sizes.used) = (sizes.features + features, sizes.used | used as usize);
    sizes.scratch = sizes.scratch.max(3 * (words + 2 * REACH));
    Some(())
}

/// One level of a signal's pyramid, ready for filters of one spacing.
pub(crate) struct Level<'a> {
    /// The samples, with room for `REACH` more words on each side.
    samples: &'a mut [u32],
    /// Three times those, and room for the furthest tap that a filter can name.
    tripled: &'a mut [u32],
    /// For each output, minus the sum under all nine taps.
    sums: &'a mut [u32],
    words: usize,
    /// Times that the samples were halved; `None` until they are padded.
    halvings: Option<u32>,
    /// Whether the taps are two samples apart.
    is_wide: bool,
}

fn compute(context: &mut Context<'_>) {
    walk(context, |level, filters, slots| level.pool(filters, slots));
}

/// Puts each signal's statistics, and gives `visit` each run of its filters with the level that they
/// run on.
#[inline(always)]
pub(crate) fn walk(
    context: &mut Context<'_>,
    mut visit: impl FnMut(&Level<'_>, &[Filter], &mut Slots<'_>),
) {
    let Some(bank) = context.recording.bank() else { return };
    let (length, mut filters) = (usize::from(context.ring.span), bank.filters);
    let words = level_words(length, bank.header.halvings);
    for signal in bank.signals {
        let (samples, rest) = split_mut(context.scratch, words + 2 * REACH);
        let values = split_mut(rest, 2 * words).0;
        gather(signal, &context.ring, values);
        if signal.statistics != 0 {
            summarise(split(values, length).0, signal.statistics, &mut context.slots);
        }
        let mut own;
        (own, filters) = split(filters, signal.filters.into());
        if own.is_empty() {
            continue;
        }
        pack(signal, values, cast_mut(split_mut(samples, REACH).1));
        let (tripled, sums) = split_mut(cast_mut(rest), words + Hits::REACH + REACH / 2);
        let mut level = Level {
            samples: cast_mut(samples),
            tripled,
            sums,
            words,
            halvings: None,
            is_wide: false,
        };
        // Not `chunk_by`, which links a panic.
        while let Some(&first) = own.first() {
            let run;
            (run, own) =
                split(own, own.iter().take_while(|own| own.grid() == first.grid()).count());
            level.prepare(first);
            visit(&level, run, &mut context.slots);
        }
    }
}

/// Fills `values` with the signal, and then with its last value.
#[inline(never)]
fn gather(signal: &Signal, ring: &Ring<'_>, values: &mut [i32]) {
    let (own, padding) = split_mut(values, ring.span.into());
    // The first of a plain sum's channels needs no zeros to be added to.
    let mut is_first = signal.is_magnitude == 0 && signal.sources[0] != Signal::UNUSED;
    if !is_first {
        isa::clear(own);
    }
    for &source in signal.sources.iter().filter(|&&source| source != Signal::UNUSED) {
        let mut rest = &mut *own;
        for &piece in &ring.pieces(source.into(), 0, rest.len()) {
            let pairs = rest.split_off_mut(..piece.len()).unwrap_or_default().iter_mut().zip(piece);
            // Three squares fit 32 bits only as an unsigned number.
            let square = |sample: i16| i32::from(sample) * i32::from(sample);
            match (signal.is_magnitude != 0, is_first) {
                (false, true) => pairs.for_each(|(value, &sample)| *value = sample.into()),
                (false, false) => pairs.for_each(|(value, &sample)| *value += i32::from(sample)),
                (true, _) => {
                    pairs.for_each(|(value, &sample)| *value = value.wrapping_add(square(sample)))
                }
            }
        }
        is_first = false;
    }
    if signal.is_magnitude != 0 {
        own.iter_mut().for_each(|value| {
            *value = math::exp2(math::log2_of_word(*value as u32 | 1) / 2) as i32
        });
    }
    let last = own.last().copied().unwrap_or(0);
    padding.iter_mut().for_each(|value| *value = last);
}

#[inline(never)]
fn summarise(values: &[i32], wanted: u8, slots: &mut Slots<'_>) {
    let (mut sum, mut least, mut most) = (0, i32::MAX, i32::MIN);
    for &value in values {
        (sum, least, most) = (sum + value, least.min(value), most.max(value));
    }
    let mean = least + divide((sum - least * values.len() as i32) as u32, values.len()).0 as i32;
    let distances = values.iter().map(|value| value.abs_diff(mean)).sum();
    let all = [mean, divide(distances, values.len()).0 as i32, least, most];
    for (bit, &value) in (0..).zip(&all) {
        if wanted >> bit & 1 != 0 {
            slots.put_sum(value);
        }
    }
}

#[inline(never)]
fn pack(signal: &Signal, values: &[i32], words: &mut [u32]) {
    let (floor, shift) = (signal.floor, signal.shift & 15);
    let (early, late) = split(values, values.len() / 2);
    for ((word, early), late) in words.iter_mut().zip(early).zip(late) {
        let (mut low, mut high) = ((early - floor) >> shift, (late - floor) >> shift);
        if (low | high) as u32 > Signal::TOP as u32 {
            (low, high) = (low.clamp(0, Signal::TOP), high.clamp(0, Signal::TOP));
        }
        *word = (low | high << 16) as u32;
    }
}

impl Level<'_> {
    /// Readies it for filters of this one's level and spacing.
    #[inline(never)]
    fn prepare(&mut self, filter: Filter) {
        if self.halvings != Some(filter.level()) {
            (self.halvings.unwrap_or(0)..filter.level()).for_each(|_| self.halve());
            self.halvings = Some(filter.level());
            self.pad_and_triple();
        }
        self.is_wide = filter.spacing() == 2;
        self.sum_taps(filter.spacing());
    }

    /// Replaces each two samples by their mean.
    #[inline(always)]
    fn halve(&mut self) {
        let own = split_mut(split_mut(self.samples, REACH).1, self.words).0;
        let cells = core::cell::Cell::from_mut(own).as_slice_of_cells();
        for ([first, second], word) in cells.as_chunks().0.iter().zip(cells) {
            word.set((first.get() + second.get()) >> 1 & (Signal::TOP as u32 * BOTH));
        }
        self.words /= 2;
    }

    /// Continues each half into the other, and the signal's ends with their own values.
    #[inline(always)]
    fn pad_and_triple(&mut self) {
        let all = split_mut(self.samples, self.words + 2 * REACH).0;
        let cells = core::cell::Cell::from_mut(all).as_slice_of_cells();
        let (before, own) = split(cells, REACH);
        let (inner, after) = split(own, self.words);
        let first = inner.first().map_or(0, |word| word.get() & 0xFFFF);
        let last = inner.last().map_or(0, |word| word.get() & 0xFFFF_0000);
        // Each works outwards, as a short level's padding is made from padding.
        for (word, later) in before.iter().zip(split(cells, self.words).1).rev() {
            word.set(first | later.get() << 16);
        }
        for (word, earlier) in after.iter().zip(own) {
            word.set(earlier.get() >> 16 | last);
        }
        self.tripled.iter_mut().zip(cells).for_each(|(tripled, word)| *tripled = 3 * word.get());
    }

    /// A running sum. Its halves borrow from each other, which a filter's whole output repays.
    #[inline(never)]
    fn sum_taps(&mut self, spacing: usize) {
        let under = split(self.samples, REACH - 4 * spacing).1;
        let (sums, entering) = (split_mut(self.sums, self.words).0, split(under, 8 * spacing).1);
        // The sums under the first eight taps, for this output and, two apart, for the next.
        let (mut sum, mut other) = (0u32, 0u32);
        for &word in split(under, 8 * spacing).0 {
            sum = sum.wrapping_sub(word);
            if spacing == 2 {
                (sum, other) = (other, sum);
            }
        }
        let steps = sums.iter_mut().zip(entering).zip(under);
        if spacing == 2 {
            for ((slot, &entering), &leaving) in steps {
                *slot = sum.wrapping_sub(entering);
                (sum, other) = (other, slot.wrapping_add(leaving));
            }
        } else {
            for ((slot, &entering), &leaving) in steps {
                *slot = sum.wrapping_sub(entering);
                sum = slot.wrapping_add(leaving);
            }
        }
    }

    /// Puts each filter's count of hits, and twice the sum of their distances past the middle.
    #[inline(never)]
    fn pool(&self, filters: &[Filter], slots: &mut Slots<'_>) {
        let (all, words) = (split(self.sums, self.words).0, self.words as u32);
        let whole = self.under_first_tap();
        for &filter in filters {
            let (taps, threshold) = (self.taps(filter), filter.threshold);
            let (mut sums, mut level, mut count, mut places) = (all, whole, 0, 0);
            // All but the longest levels take one turn.
            loop {
                let (own, later) = split(sums, sums.len().min(Hits::MOST_WORDS));
                let found = hits(own, level, taps, threshold, words - later.len() as u32, words);
                (count, places) = (count + found.0, places + found.1);
                if later.is_empty() {
                    break;
                }
                (sums, level) = (later, split(level, Hits::MOST_WORDS).1);
            }
            if filter.form & Filter::COUNT != 0 {
                slots.put_sum(count as i32);
            }
            if filter.form & Filter::POSITION != 0 {
                slots.put_sum((2 * places + count) as i32 - (2 * count * words) as i32);
            }
        }
    }

    /// Every output of a filter, in no useful order. The trainer draws thresholds from these.
    pub fn outputs(&self, filter: Filter) -> impl Iterator<Item = i32> {
        let (sums, [a, b, c]) = (
            split(self.sums, self.words).0,
            isa::under_taps(self.under_first_tap(), self.taps(filter), self.words),
        );
        let words = sums.iter().zip(a).zip(b).zip(c);
        words.flat_map(|(((sum, a), b), c)| {
            let both = sum.wrapping_add(a + b + c).wrapping_add(0x8000 * BOTH);
            [both & 0xFFFF, both >> 16].map(|half| half as i32 - 0x8000)
        })
    }
    /// The tripled samples, from the one under the first output's first tap.
    #[inline(always)]
    fn under_first_tap(&self) -> &[u32] {
        split(self.tripled, if self.is_wide { 0 } else { REACH / 2 }).1
    }

    #[inline(always)]
    fn taps(&self, filter: Filter) -> Taps {
        let ([a, b, c], shift) = (filter.taps(), u8::from(self.is_wide));
        [(a << shift) as u8, (b << shift) as u8, (c << shift) as u8]
    }
}

/// The hits among the outputs that end at word `end` of `words`, and the sum of their places.
#[inline(always)]
fn hits(
    sums: &[u32],
    level: &[u32],
    taps: Taps,
    threshold: i16,
    end: u32,
    words: u32,
) -> (u32, u32) {
    // This sets a half's top bit where its output is above the threshold.
    let bias = (0x7FFF - i32::from(threshold)) as u32 * BOTH;
    let Hits { count, running } = isa::count_hits(sums, level, taps, bias);
    let (late, both) = (count >> 16, (count >> 16) + (count & 0xFFFF));
    (both, end * both + words * late - (running >> 16) - (running & 0xFFFF))
}
