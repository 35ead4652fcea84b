//! x86-64, where `pmaddwd` does for four vectors what SMLAD does for one.

pub(crate) use super::portable::{pack_halves as pack, *};
use super::{Hits, Operand, portable};
use crate::format::GROUP;
use crate::memory::{cast, split};
use bytemuck::cast as lanes_of;
use core::arch::x86_64::*;

pub(crate) fn byte_products(words: &[u32], operand: &Operand<'_>, sums: &mut [[i32; GROUP]]) {
    let pairs = split(operand.lanes, operand.lanes.len() / 2).0.as_chunks::<2>();
    for (sums, (leads, steps)) in sums.iter_mut().zip(groups::<u8>(words, operand)) {
        // Two pairs of lanes at a step: the even bytes are those of vectors a and c, the odd of b and d.
        // SAFETY: SSE2 is part of x86-64.
        let add = |[even, odd]: [__m128i; 2], step: __m128i, [first, second]: [i32; 2]| unsafe {
            let lanes = _mm_setr_epi32(first, first, second, second);
            [
                _mm_add_epi32(
                    even,
                    _mm_madd_epi16(_mm_and_si128(step, _mm_set1_epi16(0xFF)), lanes),
                ),
                _mm_add_epi32(odd, _mm_madd_epi16(_mm_srli_epi16::<8>(step), lanes)),
            ]
        };
        let (whole, last) = steps.as_chunks::<2>();
        let mut own = whole
            .iter()
            .zip(pairs.0)
            .fold(lanes_of([0; 8]), |own, (&step, &pairs)| add(own, lanes_of(step), pairs));
        if let (&[step], &[pair]) = (last, pairs.1) {
            own = add(own, lanes_of([step, [0; 8]]), [pair, 0]);
        }
        let (own, places): ([i32; 8], _) = (lanes_of(own), [0, 4, 1, 5]);
        *sums = starts(leads, operand);
        for (sum, place) in sums.iter_mut().zip(places) {
            *sum = sum.wrapping_add(own[place]).wrapping_add(own[place + 2]);
        }
    }
}

pub(crate) fn half_products(words: &[u32], operand: &Operand<'_>, sums: &mut [[i32; GROUP]]) {
    for (sums, (leads, steps)) in sums.iter_mut().zip(groups::<u16>(words, operand)) {
        // SAFETY: SSE2 is part of x86-64.
        let add = |own, (&step, &pair): (&[u16; 8], &i32)| unsafe {
            _mm_add_epi32(own, _mm_madd_epi16(lanes_of(step), _mm_set1_epi32(pair)))
        };
        *sums =
            lanes_of(steps.iter().zip(operand.lanes).fold(lanes_of(starts(leads, operand)), add));
    }
}

/// Each group's leads, and its numbers for each pair of lanes.
#[inline(always)]
fn groups<'a, T: bytemuck::Pod>(
    words: &'a [u32],
    operand: &Operand<'_>,
) -> impl Iterator<Item = (&'a [T; GROUP], &'a [[T; 8]])> {
    let groups = cast::<u32, [T; GROUP]>(words).chunks_exact(operand.lanes.len() + 1);
    groups
        .filter_map(<[_]>::split_first)
        .map(|(leads, steps)| (leads, steps.as_flattened().as_chunks().0))
}

/// Four words at a step, each lane with a count and a running sum of its own.
#[inline(always)]
pub(crate) fn count_hits(sums: &[u32], level: &[u32], taps: super::Taps, bias: u32) -> Hits {
    let (whole, rest) = sums.as_chunks::<4>();
    let [a, b, c] = under_taps(level, taps, sums.len()).map(|tap| tap.as_chunks::<4>().0);
    let [mut counts, mut running]: [__m128i; 2] = lanes_of([0; 8]);
    for (((&sum, &a), &b), &c) in whole.iter().zip(a).zip(b).zip(c) {
        let [sum, a, b, c, bias]: [__m128i; 5] = lanes_of([sum, a, b, c, [bias; 4]]);
        // SAFETY: SSE2 is part of x86-64.
        unsafe {
            let output =
                _mm_add_epi32(_mm_add_epi32(_mm_add_epi32(sum, bias), a), _mm_add_epi32(b, c));
            counts = _mm_add_epi32(counts, _mm_srli_epi16::<15>(output));
            running = _mm_add_epi32(running, counts);
        }
    }
    let [counts, running]: [[u32; 4]; 2] = lanes_of([counts, running]);
    let count: u32 = counts.iter().sum();
    // A lane's hit came as many words into its step as the lane's number.
    let early = 4 * running.iter().sum::<u32>() - counts[1] - 2 * counts[2] - 3 * counts[3];
    let late = portable::count_hits(rest, split(level, 4 * whole.len()).1, taps, bias);
    Hits { count: count + late.count, running: early + count * rest.len() as u32 + late.running }
}
