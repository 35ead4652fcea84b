//! Helium, on Cortex-M55 and M85: a group of four vectors fills the four lanes of a register.
//!
//! lr counts the turns of every loop. A shift by a negative count goes right.

use super::arm::{Arguments, is_whole};
pub(crate) use super::dsp::*;
use super::{Coefficient, Hits, Operand, portable};
use crate::format::{GROUP, Width};
use core::arch::asm;

#[inline(always)]
pub(crate) fn scale(
    floats: Option<&[u32]>,
    scaler: &[u32],
    limit: i32,
    lanes: &mut [i32],
) -> Option<bool> {
    scale_by::<false>(floats, scaler, limit, lanes)
}

#[inline(always)]
pub(crate) fn scale_short(
    floats: Option<&[u32]>,
    scaler: &[u32],
    limit: i32,
    lanes: &mut [i32],
) -> Option<bool> {
    scale_by::<true>(floats, scaler, limit, lanes)
}

/// Scales four floats at a time, and leaves integers, and any row that needs saturating, to the scalar
/// loop.
///
/// | Register | Holds |
/// |---|---|
/// | r0, r1, r2 | The next inputs, entries of the scaler and lanes |
/// | r4, r5 | The least shift and the largest lane so far |
/// | q0 | The inputs, then their signs |
/// | q1 | Their exponents, then their fractions |
/// | q2 | The offsets |
/// | q3 | The multipliers, then the products, then the lanes |
/// | q4 | The ceilings, then the shifts |
/// | q5 | The mantissas, under their leading 1 |
/// | q6 | −32, the longest shift |
/// | q7 | The places of four long entries |
#[inline(always)]
fn scale_by<const SHORT: bool>(
    floats: Option<&[u32]>,
    scaler: &[u32],
    limit: i32,
    lanes: &mut [i32],
) -> Option<bool> {
    let entries = if SHORT { scaler.len() } else { scaler.len() / 2 };
    if let Some(floats) = floats.filter(|floats| floats.len().min(entries) >= lanes.len()) {
        let (mut least_shift, mut largest) = (1, 0u32);
        // SAFETY: the last turn is predicated, so it reads an input and an entry for each lane that it writes.
        unsafe {
            asm!(
                "vpush {{d0-d15}}",
                "mov r12, #0",
                "vidup.u32 q7, r12, #8",
                "vmov.i32 q5, #0x40000000",
                "vmvn.i32 q6, #31",
                "wlstp.32 lr, r3, 3f",
                "2:",
                "vldrw.u32 q0, [r0], #16",
                ".if {short}",
                "vldrw.u32 q2, [r1], #16",
                "vshr.u32 q4, q2, #24",
                "vshr.u32 q3, q2, #16",
                "vshl.i32 q3, q3, #24",
                "vshl.i32 q2, q2, #16",
                "vshr.s32 q2, q2, #12",
                ".else",
                "vldrw.u32 q2, [r1, q7]",
                "adds r1, #4",
                "vldrw.u32 q3, [r1, q7]",
                "adds r1, #28",
                "vshr.u32 q4, q3, #16",
                "vshl.i32 q3, q3, #16",
                ".endif",
                // The shift is the entry's ceiling less the input's exponent.
                "vshl.i32 q1, q0, #1",
                "vshr.u32 q1, q1, #24",
                "vsub.i32 q4, q4, q1",
                "vminv.s32 r4, q4",
                "vneg.s32 q4, q4",
                "vmax.s32 q4, q4, q6",
                // Multiply, complement if the input is negative, shift with rounding, and add the offset.
                "vshl.i32 q1, q0, #9",
                "vsri.32 q5, q1, #2",
                "vmulh.u32 q3, q3, q5",
                "vshr.s32 q0, q0, #31",
                "veor q3, q3, q0",
                "vrshl.s32 q3, q3, q4",
                "vadd.i32 q3, q3, q2",
                "vmaxav.s32 r5, q3",
                "vstrw.32 q3, [r2], #16",
                "letp lr, 2b",
                "3:",
                "vpop {{d0-d15}}",
                short = const SHORT as u8,
                inout("r0") floats.as_ptr() => _,
                inout("r1") scaler.as_ptr() => _,
                inout("r2") lanes.as_mut_ptr() => _,
                in("r3") lanes.len(),
                inout("r4") least_shift,
                inout("r5") largest,
                out("r12") _,
                out("lr") _,
            );
        }
        if least_shift > 0 && largest <= limit as u32 {
            return Some(false);
        }
    }
    super::thumb2::scale_by::<SHORT>(floats, scaler, limit, lanes)
}

/// | Register | Holds |
/// |---|---|
/// | r0, r1 | The next lanes, and their bounds |
/// | r2 | Minus the shift |
/// | r4, r5 | The sum of the squared gaps |
/// | q0 | The lanes, shifted |
/// | q1 | The low bounds |
/// | q2 | The high bounds, then the gaps |
/// | q3 | The places of four pairs of bounds |
/// | q4, q5 | The least and the greatest gap that counts |
#[inline(always)]
pub(crate) fn is_near_a_box(limit: u32, mut boxes: &[[i8; 2]], lanes: &[i32], shift: u32) -> bool {
    while let Some(bounds) = boxes.split_off(..lanes.len()) {
        let (mut low, mut high) = (0u32, 0u32);
        // SAFETY: the last turn is predicated, so it reads one pair of bounds for each lane.
        unsafe {
            asm!(
                "vpush {{d0-d11}}",
                "mov r12, #0",
                "vidup.u32 q3, r12, #2",
                "vmov.i32 q4, #0",
                "vmov.i32 q5, #0xFFFF",
                "wlstp.32 lr, r3, 3f",
                "2:",
                "vldrw.u32 q0, [r0], #16",
                "vshl.s32 q0, r2",
                "vldrb.s32 q1, [r1, q3]",
                "adds r1, #1",
                "vldrb.s32 q2, [r1, q3]",
                "adds r1, #7",
                // The gap above the box or, where the lane is below it, the gap below.
                "vsub.i32 q2, q0, q2",
                "vpt.s32 gt, q1, q0",
                "vsubt.i32 q2, q1, q0",
                "vmax.s32 q2, q2, q4",
                "vmin.s32 q2, q2, q5",
                "vmlaldava.u32 r4, r5, q2, q2",
                "letp lr, 2b",
                "3:",
                "vpop {{d0-d11}}",
                inout("r0") lanes.as_ptr() => _,
                inout("r1") bounds.as_ptr() => _,
                in("r2") shift.wrapping_neg(),
                in("r3") lanes.len(),
                inout("r4") low,
                inout("r5") high,
                out("r12") _,
                out("lr") _,
                options(readonly),
            );
        }
        if high == 0 && low <= limit {
            return true;
        }
    }
    false
}

/// From four pairs of lanes up, a register holds eight lanes of one vector instead.
#[inline(always)]
pub(crate) fn pack(pairs: &mut [[i32; 2]], width: Width) -> i32 {
    if pairs.len() < 4 {
        portable::pack_for_words(pairs, width)
    } else {
        portable::pack_halves(pairs, width)
    }
}

/// | Register | Under four pairs of lanes | From four up |
/// |---|---|---|
/// | r0 | The next coordinates | The same |
/// | r1, r7 | The next lanes, and the first | The same |
/// | r2, r3 | The next group of sums, and the end of the sums | The same |
/// | q6, r11 | The lead and the offset | The same |
/// | r9 | The count of pairs | The count of turns before the last |
/// | r4, r5 | A pair of lanes | A sum, and the bytes that the last turn backs up |
/// | r6, r8, r10 | | The other three sums |
/// | q0 to q3 | The four sums in q0, and coordinates in q1 | Four pairs of each vector |
/// | q4, q5 | | Four pairs of lanes, and those of the last turn |
#[inline(never)]
pub(crate) fn half_products(words: &[u32], operand: &Operand<'_>, sums: &mut [[i32; GROUP]]) {
    if !is_whole(Width::Half, words, operand, sums) {
        return;
    }
    let (arguments, range) = (Arguments::new(operand), sums.as_mut_ptr_range());
    // SAFETY: reads the lanes, and one group of words for each group of sums that it writes.
    unsafe {
        asm!(
            "push {{r4-r11}}",
            "vpush {{d0-d13}}",
            "ldm r1, {{r7, r9, r10, r11}}",
            "vdup.32 q6, r10",
            "cmp r9, #4",
            "bhs 4f",
            // Short vectors: one pair of lanes a turn.
            "2:",
            "vldrh.u32 q0, [r0], #8",
            "vmlas.i32 q0, q6, r11",
            "mov r1, r7",
            "dls lr, r9",
            "3:",
            "ldm r1!, {{r4, r5}}",
            "vldrw.u32 q1, [r0], #16",
            "vmla.i32 q0, q1, r4",
            "vshr.u32 q1, q1, #16",
            "vmla.i32 q0, q1, r5",
            "le lr, 3b",
            "vstrw.32 q0, [r2], #16",
            "cmp r2, r3",
            "bne 2b",
            "b 8f",
            // Long vectors. Zero those of the last four pairs that an earlier turn takes.
            "4:",
            "add r1, r7, r9, lsl #2",
            "vldrw.u32 q5, [r1, #-16]",
            "negs r5, r9",
            "and r5, #3",
            "vctp.32 r5",
            "vpst",
            "vmovt.i32 q5, #0",
            "lsls r5, #4",
            "subs r9, #1",
            "lsrs r9, #2",
            // A group: four pairs of lanes a turn.
            "5:",
            "vldrh.u32 q0, [r0], #8",
            "vmlas.i32 q0, q6, r11",
            "vmov r4, r6, d0",
            "vmov r8, r10, d1",
            "mov r1, r7",
            "wls lr, r9, 7f",
            "6:",
            "vldrw.u32 q4, [r1], #16",
            "vld40.32 {{q0, q1, q2, q3}}, [r0]",
            "vld41.32 {{q0, q1, q2, q3}}, [r0]",
            "vld42.32 {{q0, q1, q2, q3}}, [r0]",
            "vld43.32 {{q0, q1, q2, q3}}, [r0]!",
            "vmlava.s16 r4, q0, q4",
            "vmlava.s16 r6, q1, q4",
            "vmlava.s16 r8, q2, q4",
            "vmlava.s16 r10, q3, q4",
            "le lr, 6b",
            // The last turn backs up, so as to end with the group.
            "7:",
            "subs r0, r5",
            "vld40.32 {{q0, q1, q2, q3}}, [r0]",
            "vld41.32 {{q0, q1, q2, q3}}, [r0]",
            "vld42.32 {{q0, q1, q2, q3}}, [r0]",
            "vld43.32 {{q0, q1, q2, q3}}, [r0]!",
            "vmlava.s16 r4, q0, q5",
            "vmlava.s16 r6, q1, q5",
            "vmlava.s16 r8, q2, q5",
            "vmlava.s16 r10, q3, q5",
            "stm r2!, {{r4, r6, r8, r10}}",
            "cmp r2, r3",
            "bne 5b",
            "8:",
            "vpop {{d0-d13}}",
            "pop {{r4-r11}}",
            inout("r0") words.as_ptr() => _,
            inout("r1") &raw const arguments => _,
            inout("r2") range.start => _,
            inout("r3") range.end => _,
            out("r12") _,
            out("lr") _,
        );
    }
}

/// The registers are as in [`half_products`].
#[inline(never)]
pub(crate) fn byte_products(words: &[u32], operand: &Operand<'_>, sums: &mut [[i32; GROUP]]) {
    if !is_whole(Width::Byte, words, operand, sums) {
        return;
    }
    let (arguments, range) = (Arguments::new(operand), sums.as_mut_ptr_range());
    // SAFETY: reads the lanes, and one group of words for each group of sums that it writes.
    unsafe {
        asm!(
            "push {{r4-r11}}",
            "vpush {{d0-d13}}",
            "ldm r1, {{r7, r9, r10, r11}}",
            "vdup.32 q6, r10",
            "cmp r9, #4",
            "bhs 4f",
            // q3 and q4 are where a pair's coordinates lie: bytes 0, 1, 4, 5, and those plus 2.
            "movs r4, #0",
            "vidup.u32 q3, r4, #1",
            "vshr.u32 q4, q3, #1",
            "movs r4, #2",
            "vmla.i32 q3, q4, r4",
            "vadd.i32 q4, q3, r4",
            // Short vectors: one pair of lanes a turn.
            "2:",
            "vldrb.u32 q0, [r0], #4",
            "vmlas.i32 q0, q6, r11",
            "mov r1, r7",
            "dls lr, r9",
            "3:",
            "ldm r1!, {{r4, r5}}",
            "vldrb.u32 q1, [r0, q3]",
            "vmla.i32 q0, q1, r4",
            "vldrb.u32 q1, [r0, q4]",
            "vmla.i32 q0, q1, r5",
            "adds r0, #8",
            "le lr, 3b",
            "vstrw.32 q0, [r2], #16",
            "cmp r2, r3",
            "bne 2b",
            "b 8f",
            // Long vectors. Zero those of the last four pairs that an earlier turn takes.
            "4:",
            "add r1, r7, r9, lsl #2",
            "vldrw.u32 q5, [r1, #-16]",
            "negs r5, r9",
            "and r5, #3",
            "vctp.32 r5",
            "vpst",
            "vmovt.i32 q5, #0",
            "lsls r5, #3",
            "subs r9, #1",
            "lsrs r9, #2",
            // A group: four pairs of lanes a turn.
            "5:",
            "vldrb.u32 q0, [r0], #4",
            "vmlas.i32 q0, q6, r11",
            "vmov r4, r6, d0",
            "vmov r8, r10, d1",
            "mov r1, r7",
            "wls lr, r9, 7f",
            "6:",
            "vldrw.u32 q4, [r1], #16",
            "vld20.32 {{q2, q3}}, [r0]",
            "vld21.32 {{q2, q3}}, [r0]!",
            "vmovlb.u8 q0, q2",
            "vmovlt.u8 q1, q2",
            "vmovlb.u8 q2, q3",
            "vmovlt.u8 q3, q3",
            "vmlava.s16 r4, q0, q4",
            "vmlava.s16 r6, q1, q4",
            "vmlava.s16 r8, q2, q4",
            "vmlava.s16 r10, q3, q4",
            "le lr, 6b",
            // The last turn backs up, so as to end with the group.
            "7:",
            "subs r0, r5",
            "vld20.32 {{q2, q3}}, [r0]",
            "vld21.32 {{q2, q3}}, [r0]!",
            "vmovlb.u8 q0, q2",
            "vmovlt.u8 q1, q2",
            "vmovlb.u8 q2, q3",
            "vmovlt.u8 q3, q3",
            "vmlava.s16 r4, q0, q5",
            "vmlava.s16 r6, q1, q5",
            "vmlava.s16 r8, q2, q5",
            "vmlava.s16 r10, q3, q5",
            "stm r2!, {{r4, r6, r8, r10}}",
            "cmp r2, r3",
            "bne 5b",
            "8:",
            "vpop {{d0-d13}}",
            "pop {{r4-r11}}",
            inout("r0") words.as_ptr() => _,
            inout("r1") &raw const arguments => _,
            inout("r2") range.start => _,
            inout("r3") range.end => _,
            out("r12") _,
            out("lr") _,
        );
    }
}

/// `math::exp2_negative` of a group at a time.
///
/// | Register | Holds |
/// |---|---|
/// | r0 | The next group |
/// | r2 | The table of line segments |
/// | r3, q4 | −`bits`, and 32 − `bits` |
/// | q0 | The values, then their whole parts, then the last shifts |
/// | q1 | Their fractions |
/// | q2 | The segments' places, then their drops |
/// | q3 | The segments, then the results |
/// | q5, q6, q7 | 24, −8, and the mask of a segment's slope |
#[inline(never)]
pub(crate) fn gaussians(groups: &mut [[i32; GROUP]], bits: u32) {
    // SAFETY: touches only the groups, and indexes the 256-entry table with eight bits.
    unsafe {
        asm!(
            "vpush {{d0-d15}}",
            "rsb r12, r3, #32",
            "vdup.32 q4, r12",
            "negs r3, r3",
            "vmov.i32 q5, #24",
            "vmvn.i32 q6, #7",
            "vmov.i32 q7, #0x7FF",
            "wls lr, r1, 3f",
            "2:",
            "vldrw.u32 q0, [r0]",
            "vshl.u32 q1, q0, q4",
            "vshr.u32 q2, q1, #24",
            "vldrw.u32 q3, [r2, q2, uxtw #2]",
            "vshl.u32 q0, r3",
            "vmin.u32 q0, q0, q5",
            "vsub.i32 q0, q6, q0",
            "vshl.i32 q1, q1, #8",
            "vshr.u32 q1, q1, #20",
            "vand q2, q3, q7",
            "vmul.i32 q2, q2, q1",
            "vsub.i32 q3, q3, q2",
            "vshl.u32 q3, q3, q0",
            "vstrw.32 q3, [r0], #16",
            "le lr, 2b",
            "3:",
            "vpop {{d0-d15}}",
            inout("r0") groups.as_mut_ptr() => _,
            in("r1") groups.len(),
            in("r2") crate::math::EXP2_SEGMENTS.as_ptr(),
            inout("r3") bits => _,
            out("r12") _,
            out("lr") _,
        );
    }
}

/// | Register | Holds |
/// |---|---|
/// | r0, q0 | The next values, and a group of them |
/// | r1, q1 | The same for the coefficients |
/// | r2, r3 | The sum |
#[inline(always)]
pub(crate) fn weighted_sum<C: Coefficient>(
    values: &[[i32; GROUP]],
    coefficients: &[[C; GROUP]],
) -> i64 {
    let (mut low, mut high) = (0u32, 0i32);
    // SAFETY: reads as many groups of both as the shorter has.
    unsafe {
        asm!(
            "wls lr, {groups}, 3f",
            "2:",
            "vldrw.u32 q0, [r0], #16",
            ".if {size} == 1",
            "vldrb.s32 q1, [r1], #4",
            ".elseif {size} == 2",
            "vldrh.s32 q1, [r1], #8",
            ".else",
            "vldrw.u32 q1, [r1], #16",
            ".endif",
            "vmlaldava.s32 r2, r3, q0, q1",
            "le lr, 2b",
            "3:",
            size = const size_of::<C>(),
            groups = in(reg) values.len().min(coefficients.len()),
            inout("r0") values.as_ptr() => _,
            inout("r1") coefficients.as_ptr() => _,
            inout("r2") low,
            inout("r3") high,
            out("lr") _,
            out("d0") _,
            out("d1") _,
            out("d2") _,
            out("d3") _,
            options(nostack, readonly),
        );
    }
    i64::from(high) << 32 | i64::from(low)
}

/// | Register | Holds |
/// |---|---|
/// | r0, r1, r3, r5 | The next sums, and the next words of the three taps |
/// | r2 | The words that are left, which is the first lane's weight |
/// | r4, r12 | The count, and its running sum |
/// | r8 | The bias |
/// | q0, q1 | The outputs and then the hits; a tap and then the weights |
#[inline(always)]
pub(crate) fn count_hits(sums: &[u32], level: &[u32], taps: super::Taps, bias: u32) -> Hits {
    let [a, b, c] = under_taps(level, taps, sums.len());
    let (words, mut hits) = (sums.len().min(a.len()).min(b.len()).min(c.len()), Hits::default());
    // SAFETY: the last turn is predicated, so it reads `words` of each array.
    unsafe {
        asm!(
            "vpush {{d0-d3}}",
            "wlstp.32 lr, r2, 3f",
            "2:",
            "vldrw.u32 q0, [r0], #16",
            "vldrw.u32 q1, [r1], #16",
            "vadd.i32 q0, q0, q1",
            "vldrw.u32 q1, [r3], #16",
            "vadd.i32 q0, q0, q1",
            "vldrw.u32 q1, [r5], #16",
            "vadd.i32 q0, q0, q1",
            "vadd.i32 q0, q0, r8",
            "vshr.u16 q0, q0, #15",
            "vddup.u32 q1, r2, #1",
            "vaddva.u32 r4, q0",
            "vmlava.u32 r12, q0, q1",
            "letp lr, 2b",
            "3:",
            "vpop {{d0-d3}}",
            inout("r0") sums.as_ptr() => _,
            inout("r1") a.as_ptr() => _,
            inout("r2") words => _,
            inout("r3") b.as_ptr() => _,
            inout("r4") hits.count,
            inout("r5") c.as_ptr() => _,
            in("r8") bias,
            inout("r12") hits.running,
            out("lr") _,
            options(readonly),
        );
    }
    hits
}
