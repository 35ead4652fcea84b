//! x86-64, where `pmaddwd` does for four vectors what SMLAD does for one.

use super::Operand;
pub(crate) use super::portable::{pack_halves as pack, *};
use crate::format::GROUP;
use crate::workspace::cast;
use bytemuck::cast as lanes_of;
use core::arch::x86_64::*;

pub(crate) fn byte_products(words: &[u32], operand: &Operand<'_>, sums: &mut [[i32; GROUP]]) {
    // SAFETY: SSE2 is part of x86-64.
    products::<u8>(cast(words), operand, sums, |step| unsafe {
        let halves = _mm_unpacklo_epi8(_mm_cvtsi64_si128(lanes_of(step)), _mm_setzero_si128());
        _mm_shufflehi_epi16::<0b11_01_10_00>(_mm_shufflelo_epi16::<0b11_01_10_00>(halves))
    });
}

pub(crate) fn half_products(words: &[u32], operand: &Operand<'_>, sums: &mut [[i32; GROUP]]) {
    products::<u16>(cast(words), operand, sums, lanes_of);
}

#[inline(always)]
fn products<T: bytemuck::Pod + Into<i32>>(
    rows: &[[T; GROUP]],
    operand: &Operand<'_>,
    sums: &mut [[i32; GROUP]],
    widen: impl Fn([T; 8]) -> __m128i,
) {
    for (sums, group) in sums.iter_mut().zip(rows.chunks_exact(operand.lanes.len() + 1)) {
        let [leads, steps @ ..] = group else { return };
        let steps = steps.as_flattened().as_chunks().0.iter().zip(operand.lanes);
        // SAFETY: SSE2 is part of x86-64.
        *sums =
            lanes_of(steps.fold(lanes_of(starts(leads, operand)), |own, (&step, &pair)| unsafe {
                _mm_add_epi32(own, _mm_madd_epi16(widen(step), _mm_set1_epi32(pair)))
            }));
    }
}
