//! The reference back end, in plain Rust.

use super::fft::{Complex, Twiddle};
pub(crate) use super::fft::{add_leaves, split_all, split_to_pairs};
use super::{Coefficient, Crossings, Hits, Operand, PathCosts, STEP_BIAS, Summary, Taps};
use crate::format::bank::Template;
use crate::format::{GROUP, Scale, ShortScale, Width};
use crate::memory::cast;
use crate::{input, math};
use core::num::NonZeroU32;

/// Scales the `f32` bits in `floats` or, with none, in `lanes` themselves, into `lanes`. Returns
/// whether any was clipped to ±`limit`, or `None` for NaN.
#[inline(always)]
pub(crate) fn scale(
    floats: Option<&[u32]>,
    scaler: &[u32],
    limit: i32,
    lanes: &mut [i32],
) -> Option<bool> {
    scale_by::<Scale>(floats, cast(scaler), limit, lanes)
}

/// As [`scale`], with short entries.
#[inline(always)]
pub(crate) fn scale_short(
    floats: Option<&[u32]>,
    scaler: &[u32],
    limit: i32,
    lanes: &mut [i32],
) -> Option<bool> {
    scale_by::<ShortScale>(floats, cast(scaler), limit, lanes)
}

#[inline(always)]
fn scale_by<S: Copy + Into<Scale>>(
    floats: Option<&[u32]>,
    scaler: &[S],
    limit: i32,
    lanes: &mut [i32],
) -> Option<bool> {
    lanes.iter_mut().zip(floats.unwrap_or_default()).for_each(|(lane, &bits)| *lane = bits as i32);
    let mut clipped = false;
    for (lane, &scale) in lanes.iter_mut().zip(scaler) {
        let (bits, scale) = (*lane as u32, scale.into());
        *lane = match input::scaled(bits, scale) {
            Some(value) if value.wrapping_add(limit) as u32 <= 2 * limit as u32 => value,
            None if input::is_nan(bits) => return None,
            None if scale.multiplier == 0 => 0,
            outside => {
                clipped = true;
                input::saturated(bits, outside, limit)
            }
        };
    }
    Some(clipped)
}

/// Whether the lanes, each >> `shift`, are within `limit` of one of the guard's boxes.
#[inline(always)]
pub(crate) fn is_near_a_box(limit: u32, boxes: &[[i8; 2]], lanes: &[i32], shift: u32) -> bool {
    super::boxes::distance_within(limit, boxes, lanes, |lane| lane.wrapping_shr(shift)).is_some()
}

/// Σ lane², for lanes of 16 bits.
#[inline(never)]
pub(crate) fn energy(groups: &[[i32; GROUP]]) -> u64 {
    let both = |a: i32, b: i32| u64::from((a * a) as u32 + (b * b) as u32);
    groups.iter().map(|&[a, b, c, d]| both(a, b) + both(c, d)).sum()
}

/// Rearranges the lanes, in place, as the product routines want them. Returns their sum.
#[inline(always)]
pub(crate) fn pack(pairs: &mut [[i32; 2]], _: Width) -> i32 {
    pairs.iter().map(|[first, second]| first + second).sum()
}

/// Puts pair i into word i as two halves, for back ends with dual 16-bit multipliers.
#[inline(never)]
pub(crate) fn pack_halves(pairs: &mut [[i32; 2]], _: Width) -> i32 {
    let words = core::cell::Cell::from_mut(pairs.as_flattened_mut()).as_slice_of_cells();
    words.as_chunks().0.iter().zip(words).fold(0, |sum, ([first, second], word)| {
        let (first, second) = (first.get(), second.get());
        word.set(first & 0xFFFF | second << 16);
        sum + first + second
    })
}

/// For back ends that multiply a whole word w = a + 2¹⁶b by the first lane x: the second lane y
/// becomes y − 2¹⁶x, so that w·x + b·y is a·x + b·y with no need to take a out of w.
#[inline(never)]
pub(crate) fn pack_for_words(pairs: &mut [[i32; 2]], width: Width) -> i32 {
    let sum = pack(pairs, width);
    if width == Width::Half {
        pairs.iter_mut().for_each(|[first, second]| *second -= *first << 16);
    }
    sum
}

/// offset + lead · vector's lead + u·z, modulo 2³², for each vector of one-byte coordinates.
#[inline(never)]
pub(crate) fn byte_products(words: &[u32], operand: &Operand<'_>, sums: &mut [[i32; GROUP]]) {
    products::<u8>(cast(words), operand, sums, [[0, 2], [1, 3], [4, 6], [5, 7]]);
}

/// As [`byte_products`], for two-byte coordinates.
#[inline(never)]
pub(crate) fn half_products(words: &[u32], operand: &Operand<'_>, sums: &mut [[i32; GROUP]]) {
    products::<u16>(cast(words), operand, sums, [[0, 1], [2, 3], [4, 5], [6, 7]]);
}

/// A group is four leads, then eight numbers for each pair of lanes, in the order `places`.
#[inline(always)]
fn products<T: bytemuck::Pod + Into<i32>>(
    mut rest: &[[T; GROUP]],
    operand: &Operand<'_>,
    sums: &mut [[i32; GROUP]],
    places: [[usize; 2]; GROUP],
) {
    for sums in sums {
        let Some(([leads, steps @ ..], later)) = rest.split_at_checked(operand.lanes.len() + 1)
        else {
            return;
        };
        rest = later;
        let mut own = starts(leads, operand);
        for (step, &[first, second]) in
            steps.as_flattened().as_chunks::<8>().0.iter().zip(operand.lanes.as_chunks().0)
        {
            let add = |member: usize| {
                let [a, b] = places[member];
                own[member]
                    .wrapping_add(step[a].into() * first)
                    .wrapping_add(step[b].into() * second)
            };
            // Written out, since a build for size unrolls no loop.
            own = [add(0), add(1), add(2), add(3)];
        }
        *sums = own;
    }
}

/// The sums of a group before any lane is added.
#[inline(always)]
pub(crate) fn starts<T: Copy + Into<i32>>(
    &[a, b, c, d]: &[T; GROUP],
    operand: &Operand<'_>,
) -> [i32; GROUP] {
    let start = |lead: T| operand.offset.wrapping_add(operand.lead.wrapping_mul(lead.into()));
    [start(a), start(b), start(c), start(d)]
}

/// Replaces each x, unsigned with `bits` fraction bits, by 2^(−x).
#[inline(never)]
pub(crate) fn gaussians(groups: &mut [[i32; GROUP]], bits: u32) {
    for value in groups.as_flattened_mut() {
        *value = math::exp2_negative(*value as u32, bits) as i32;
    }
}

/// Σ value · coefficient over the shorter of the two.
#[inline(always)]
pub(crate) fn weighted_sum<C: Coefficient>(
    values: &[[i32; GROUP]],
    coefficients: &[[C; GROUP]],
) -> i64 {
    let mut sum = 0;
    for (&[a, b, c, d], &[w, x, y, z]) in values.iter().zip(coefficients) {
        sum = sum + w.times(a) + x.times(b) + y.times(c) + z.times(d);
    }
    sum
}

/// Σ input · weight, if there is a weight for each input.
#[inline(always)]
pub(crate) fn short_products(inputs: &[i16], weights: &[i32]) -> i64 {
    inputs
        .iter()
        .zip(weights)
        .map(|(&input, &weight)| super::chosen::mul_narrow(weight, input.into()))
        .sum()
}

/// Sum and extremes of at most 4,096 samples, given in pairs.
#[inline(always)]
pub(crate) fn summarise(pairs: &[u32]) -> Summary {
    let start = Summary { sum: 0, least: i16::MAX.into(), most: i16::MIN.into() };
    cast::<u32, i16>(pairs).iter().map(|&x| i32::from(x)).fold(start, |so_far, x| Summary {
        sum: so_far.sum + x,
        least: so_far.least.min(x),
        most: so_far.most.max(x),
    })
}

/// Σ a·b over two equally long channels of at most 4,096 samples, given in pairs.
#[inline(never)]
pub(crate) fn cross_sum(first: &[u32], second: &[u32]) -> i64 {
    // The sum of the top halves is exact, and with the sum modulo 2³² gives the whole.
    let (mut high, mut whole) = (0i32, 0i32);
    for (&a, &b) in first.iter().zip(second) {
        // Two products can reach 2³¹ exactly; one less always fits.
        let both =
            i32::from(a as i16) * i32::from(b as i16) - 1 + (a as i32 >> 16) * (b as i32 >> 16);
        (high, whole) = (high + (both >> 16), whole.wrapping_add(both));
    }
    (i64::from(high) << 16) + i64::from(whole.wrapping_sub(high << 16) + first.len() as i32)
}

/// The words under each tap, for `count` sums.
#[inline(always)]
pub(crate) fn under_taps(level: &[u32], [a, b, c]: Taps, count: usize) -> [&[u32]; 3] {
    let from = |tap: u8| level.get(tap.into()..usize::from(tap) + count).unwrap_or_default();
    [from(a), from(b), from(c)]
}

/// Counts the halves of `bias` + `sums[j]` + Σ `level[tap + j]` that have their top bit set. There are at
/// most [`Hits::MOST_WORDS`] sums, and the level is [`Hits::REACH`] words longer.
#[inline(always)]
pub(crate) fn count_hits(sums: &[u32], level: &[u32], taps: Taps, bias: u32) -> Hits {
    let [a, b, c] = under_taps(level, taps, sums.len());
    let mut hits = Hits::default();
    for (((sum, a), b), c) in sums.iter().zip(a).zip(b).zip(c) {
        let output = sum.wrapping_add(bias).wrapping_add(*a).wrapping_add(*b).wrapping_add(*c);
        hits.count += output >> 15 & 0x1_0001;
        hits.running += hits.count;
    }
    hits
}

/// One step of dynamic time warping: each place takes the least of its own cost and its neighbours', and
/// adds the top byte of its point's products with the weights.
#[inline(always)]
pub(crate) fn extend_paths(
    points: &[[i32; 2]; Template::PLACES],
    weights: [i32; 2],
    costs: &mut PathCosts,
) {
    let (mut behind, mut own) = (costs[0], costs[0]);
    for (place, point) in points.iter().enumerate() {
        let products = point[0].wrapping_mul(weights[0]).wrapping_add(STEP_BIAS);
        let cost = products.wrapping_add(point[1].wrapping_mul(weights[1])) as u32 >> 24;
        let next = costs[place + 1];
        costs[place] = behind.min(next) + cost as i32;
        (behind, own) = (own.min(next), next);
    }
}

/// Stores a sample's values `stride` apart from `rows[start]` on. `UNROLLED` is for a count that
/// the compiler knows.
#[inline(always)]
pub(crate) fn scatter<T: Copy, const UNROLLED: bool>(
    sample: &[T],
    convert: impl Fn(T) -> i16,
    rows: &mut [i16],
    start: u16,
    stride: u16,
) {
    let (start, stride) = (usize::from(start), usize::from(stride));
    if (1..=256).contains(&sample.len()) && start + (sample.len() - 1) * stride < rows.len() {
        let mut put = |index: usize| {
            // SAFETY: the greatest index was just checked.
            sample.get(index).map(|&value| unsafe {
                *rows.get_unchecked_mut(start + index * stride) = convert(value)
            })
        };
        if UNROLLED {
            // Written out, since a build for size unrolls no loop.
            let _ = (put(0), put(1), put(2), put(3), put(4), put(5));
        }
        (if UNROLLED { 6 } else { 0 }..sample.len()).for_each(|index| _ = put(index));
    }
}

/// Writes sample · weight >> `shift`, with the weights taken `BACKWARDS` from their end or else forwards.
#[inline(always)]
pub(crate) fn taper<const BACKWARDS: bool>(
    samples: &[i16],
    weights: &[i16],
    shift: u32,
    signal: &mut [i32],
) {
    let weigh = |((value, &sample), &weight): ((&mut i32, &i16), &i16)| {
        *value = (i32::from(sample) * i32::from(weight)).wrapping_shr(shift);
    };
    let pairs = signal.iter_mut().zip(samples);
    if BACKWARDS {
        pairs.zip(weights.iter().rev()).for_each(weigh)
    } else {
        pairs.zip(weights).for_each(weigh)
    }
}

/// x shifted left until its top bit is set, and by how much. x is not 0.
#[inline(always)]
pub(crate) fn normalise(x: u32) -> (u32, u32) {
    let zeros = (x | 1).leading_zeros();
    (x << zeros, zeros)
}

/// Writes sample · unit − mean, and counts the changes of its sign from `previous` on.
#[inline(always)]
pub(crate) fn centre(samples: &[i16], signal: &mut [i32], crossings: &mut Crossings) {
    let mut own = *crossings;
    signal.iter_mut().zip(samples).for_each(|(slot, &sample)| *slot = own.step(sample));
    *crossings = own;
}

#[inline(always)]
pub(crate) fn butterflies(first: &mut [Complex], second: &mut [Complex], twiddle: Twiddle) {
    first.iter_mut().zip(second).for_each(|(a, b)| [*a, *b] = twiddle.butterfly(*a, *b));
}

/// Quotient and remainder.
#[inline(always)]
pub(crate) fn divide(dividend: u32, divisor: NonZeroU32) -> (u32, u32) {
    (dividend / divisor, dividend % divisor)
}

#[inline(always)]
pub(crate) fn square(x: i32) -> i64 {
    mul_wide(x, x)
}

/// Zeroes a short array without linking `memset`, which is larger than all its uses here.
#[inline(always)]
pub(crate) fn clear<T: bytemuck::Zeroable>(words: &mut [T]) {
    for word in words {
        // SAFETY: a reference is valid for writing.
        unsafe { core::ptr::write_volatile(word, T::zeroed()) };
    }
}

#[inline(always)]
pub(crate) fn mul_wide(a: i32, b: i32) -> i64 {
    i64::from(a) * i64::from(b)
}

/// As [`mul_wide`], where `b` has at most 16 bits.
#[inline(always)]
pub(crate) fn mul_narrow(a: i32, b: i32) -> i64 {
    mul_wide(a, b)
}

/// a·b / 2³², rounded down.
#[inline(always)]
pub(crate) fn mul_high(a: i32, b: i32) -> i32 {
    (mul_wide(a, b) >> 32) as i32
}

/// a·b / 2¹⁶, rounded down.
#[inline(always)]
pub(crate) fn mul_twiddle(a: i32, b: i16) -> i32 {
    mul_high(a, i32::from(b) << 16)
}

/// a·b / 2¹⁶, rounded down.
#[inline(always)]
pub(crate) fn mul_mantissa(a: u32, b: u16) -> u32 {
    ((u64::from(a) * u64::from(u32::from(b) << 16)) >> 32) as u32
}

/// x >> shift, where x is below 2³¹ and the shift is any number below 2³¹.
#[inline(always)]
pub(crate) fn shift_right_or_zero(x: u32, shift: u32) -> u32 {
    // Arm clamps a signed number in one instruction.
    x >> if cfg!(target_arch = "riscv32") {
        shift.min(31)
    } else {
        (shift as i32).clamp(0, 31) as u32
    }
}
