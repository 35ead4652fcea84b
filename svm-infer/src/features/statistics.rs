//! Statistics of each channel: moments, extremes, crossings, segment means and correlations.
//!
//! Roots and quotients are taken as logarithms, since small cores divide slowly or not at all.

use super::{Context, Family, Source};
use crate::format::feature;
use crate::isa::{self, Crossings, Summary};
use crate::math::{self, LOG2_OF_ZERO};
use crate::memory::split;
use core::num::NonZeroU32;

pub(crate) const DEVIATION: Family = Family::plain(deviation);
pub(crate) const CROSSINGS: Family = Family::plain(crossings);
pub(crate) const SEGMENTS: Family = Family::plain(segments);
pub(crate) const CORRELATION: Family = Family::plain(correlations);

/// The sum and extremes of a channel's span.
#[inline(always)]
fn summarise(span: &[u32], length: u16) -> Summary {
    let (pairs, odd) = split(span, usize::from(length / 2));
    let summary = isa::summarise(pairs);
    odd.first().map(|&last| i32::from(last as i16)).map_or(summary, |last| Summary {
        sum: summary.sum + last,
        least: summary.least.min(last),
        most: summary.most.max(last),
    })
}

/// Puts each channel's statistics, of which `families` has those that are not the mean or an extreme.
/// Returns whether a sample of the span is at full scale.
#[inline(never)]
pub(crate) fn compute(context: &mut Context<'_>, families: &[Option<&Family>]) -> bool {
    let mut clipped = false;
    for (index, channel) in context.recording.channels().iter().enumerate() {
        if context.ring.sources.get(index).is_none_or(|own| own.row == Source::IGNORED) {
            continue;
        }
        (context.channel, context.index) = (channel, index);
        let Summary { sum, least, most } = summarise(context.ring.span(index), context.ring.span);
        clipped |= most.max(-least) >= i16::MAX.into();
        let sum = context.slots.sum(sum);
        context.ring.sources.get_mut(index).into_iter().for_each(|own| own.sum = sum);
        if channel.features & (feature::MEAN | feature::CROSSINGS | feature::BANDS) != 0 {
            context.mean = mean(sum, context.recording.windowing().window.into());
        }
        if channel.features & feature::MEAN != 0 {
            context.slots.put(context.mean);
        }
        let Some((deviation, others)) = families.split_first() else { continue };
        deviation.iter().for_each(|family| (family.compute)(context));
        if channel.features & feature::MIN != 0 {
            let least = -context.slots.most(-least);
            context.slots.put(least);
        }
        if channel.features & feature::MAX != 0 {
            let most = context.slots.most(most);
            context.slots.put(most);
        }
        others.iter().flatten().for_each(|family| (family.compute)(context));
    }
    clipped
}

fn deviation(context: &mut Context<'_>) {
    let (channel, index) = (context.channel, context.index);
    let is_partner = context.partners.wrapping_shr(index as u32) as u32 & 1;
    if channel.features & feature::DEVIATION | channel.correlations | is_partner == 0 {
        return;
    }
    let log_spread = math::log2(covariance(context, index).max(0) as u64) / 2;
    context.ring.sources.get_mut(index).into_iter().for_each(|own| own.log_spread = log_spread);
    if channel.features & feature::DEVIATION != 0 {
        let log_length = math::log2(context.recording.windowing().window.into());
        context.slots.put(math::exp2_without_table(log_spread - log_length + (8 << 16)) as i32);
    }
}

/// Pearson's r with 14 fraction bits; 0 if a channel is constant.
fn correlations(context: &mut Context<'_>) {
    set_bits(context.channel.correlations, |other| {
        let covariance = covariance(context, other);
        let spread = |index: usize| context.ring.sources.get(index).map_or(0, |own| own.log_spread);
        let (log, spreads) =
            (math::log2(covariance.unsigned_abs()), spread(other) + spread(context.index));
        // With bits dropped, a constant channel's covariance is not quite 0, and r can pass 1.
        let is_defined = log.min(spreads) > LOG2_OF_ZERO / 4;
        let size =
            if is_defined { math::exp2(log - spreads + (14 << 16)).min(16_400) as i32 } else { 0 };
        context.slots.put(if covariance < 0 { -size } else { size });
    });
}

/// n² times the covariance of the current channel and another: at most 2⁵⁴.
#[inline(never)]
fn covariance(context: &mut Context<'_>, other: usize) -> i64 {
    let (ring, index) = (&context.ring, context.index);
    let products = isa::cross_sum(ring.span(index), ring.span(other));
    let (length, dropped) = (
        i32::from(context.recording.windowing().window),
        context.recording.hops().dropped_bits & 15,
    );
    // At most 2⁴², so in two parts sixteen hops' sums fit a word each.
    let (high, low) = match dropped {
        0 => (context.slots.sum((products >> 26) as i32), products as i32 & 0x3FF_FFFF),
        _ => (0, (products >> dropped) as i32),
    };
    let low = context.slots.sum(low);
    let sum = |index: usize| ring.sources.get(index).map_or(0, |own| own.sum);
    (i64::from(high * length) << 26) + isa::mul_wide(low, length << dropped)
        - isa::mul_wide(sum(index), sum(other))
}

/// The octave bands count them too, so this is for a channel that has none.
fn crossings(context: &mut Context<'_>) {
    if context.channel.features & (feature::CROSSINGS | feature::BANDS) == feature::CROSSINGS {
        let pieces = context.ring.all(context.index);
        let mut crossings = start_crossings(pieces[0], context.mean, 8);
        for piece in &pieces {
            piece.iter().for_each(|&sample| _ = crossings.step(sample));
        }
        context.slots.put(crossings.count);
    }
}

/// `mean` has 8 fraction bits, and the centred samples get `bits`, at most as many.
#[inline(always)]
pub(super) fn start_crossings(samples: &[i16], mean: i32, bits: u32) -> Crossings {
    // Rounding the mean up keeps each sample on its side of it.
    let (unit, mean) = (1i32.wrapping_shl(bits), -(-mean).wrapping_shr(8 - bits));
    Crossings {
        unit,
        mean,
        previous: samples.first().map_or(0, |&x| i32::from(x) * unit - mean),
        count: 0,
    }
}

fn segments(context: &mut Context<'_>) {
    let (length, count) =
        (usize::from(context.ring.length), context.recording.windowing().segments);
    let edge = |index: usize| divide((index * length) as u32, count.into()).0 as usize;
    set_bits(context.channel.features >> feature::FIRST_SEGMENT, |segment| {
        let (start, end, mut sum) = (edge(segment), edge(segment + 1), 0);
        for piece in &context.ring.pieces(context.index, length - end, end - start) {
            piece.iter().for_each(|&sample| sum += i32::from(sample));
        }
        context.slots.put(mean(sum, end - start));
    });
}

#[inline(always)]
pub(crate) fn set_bits(mut mask: u32, mut visit: impl FnMut(usize)) {
    let mut bit = 0;
    while mask != 0 {
        if mask & 1 != 0 {
            visit(bit);
        }
        (mask, bit) = (mask >> 1, bit + 1);
    }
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
