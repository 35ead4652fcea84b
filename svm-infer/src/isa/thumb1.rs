//! Cortex-M0 and M23, whose multiplier gives only the low 32 bits. Wider products are built from
//! halves here, which is several times faster than the compiler's 64-bit routine.

use super::arm::{Arguments, can_scale, is_whole, tap_offsets};
use super::fft::{Complex, Twiddle};
pub(crate) use super::portable::{pack_for_words as pack, *};
use super::{Coefficient, Hits, Operand, PathCosts, STEP_BIAS, Summary};
use crate::format::bank::Template;
use crate::format::{GROUP, Width};
use core::arch::asm;
use core::num::NonZeroU32;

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

/// Rounding is free: shifting the product, complemented if the input is negative, leaves the half in
/// the carry, and adding the offset takes it in.
///
/// | Register | Holds |
/// |---|---|
/// | r0, r1 | The next input, and its entry of the scaler |
/// | r2, r12 | The next lane, and the end of the lanes |
/// | r3 | The product |
/// | r4 | The input, then the signed product |
/// | r5 | The input's exponent, then the shift |
/// | r6 | The offset, then the lane |
/// | r7 | The multiplier |
/// | r8, lr | The limit, and twice the limit |
/// | Top of the stack | The outcome: 1 once an input was clipped, 2 for NaN |
#[inline(always)]
fn scale_by<const SHORT: bool>(
    floats: Option<&[u32]>,
    scaler: &[u32],
    limit: i32,
    lanes: &mut [i32],
) -> Option<bool> {
    if !can_scale(SHORT, floats, scaler, lanes.len()) {
        return None;
    }
    let range = lanes.as_mut_ptr_range();
    let inputs = floats.map_or(range.start.cast_const().cast(), <[u32]>::as_ptr);
    let outcome: usize;
    // SAFETY: reads an input and an entry for each lane that it writes, and there is at least one.
    unsafe {
        asm!(
            "mov r12, r4",
            "mov r4, r8",
            "mov r8, r3",
            "movs r3, #0",
            "push {{r3-r7}}",
            "mov lr, r8",
            "add lr, r8",
            // The shift is the entry's ceiling less the input's exponent.
            "2:",
            "ldm r0!, {{r4}}",
            "lsls r5, r4, #1",
            "lsrs r5, #24",
            ".if {short}",
            "ldrb r6, [r1, #3]",
            "ldrb r7, [r1, #2]",
            ".else",
            "ldrh r6, [r1, #6]",
            "ldrh r7, [r1, #4]",
            ".endif",
            "subs r5, r6, r5",
            "ble 4f",
            // Multiply the mantissa, whose leading 1 adds the multiplier itself, and load the offset.
            ".if {short}",
            "lsls r3, r4, #9",
            "lsrs r3, #9",
            "muls r3, r7",
            "lsls r7, #23",
            "adds r3, r7",
            "ldm r1!, {{r6}}",
            "lsls r6, #16",
            "asrs r6, #12",
            ".else",
            "uxtb r6, r4",
            "muls r6, r7",
            "lsrs r6, #8",
            "lsls r3, r4, #9",
            "lsrs r3, #17",
            "muls r3, r7",
            "adds r3, r6",
            "lsls r7, #15",
            "adds r3, r7",
            "ldm r1!, {{r6}}",
            "adds r1, #4",
            ".endif",
            // Shift, and add the offset with the carry.
            "lsrs r3, #1",
            "asrs r4, #31",
            "eors r4, r3",
            "asrs r4, r5",
            "adcs r6, r4",
            // One unsigned comparison tests both limits.
            "movs r4, r6",
            "add r4, r8",
            "cmp r4, lr",
            "bhi 5f",
            "3:",
            "stm r2!, {{r6}}",
            "cmp r2, r12",
            "bne 2b",
            "b 7f",
            // The product is out of range. Pass over the rest of the entry, and look for NaN.
            "4:",
            "adds r1, #{unread}",
            "movs r3, #2",
            "lsls r5, r4, #1",
            "movs r6, #255",
            "lsls r6, #24",
            "cmp r5, r6",
            "bhi 6f",
            // An input that is ignored gives zero.
            "movs r6, r7",
            "beq 3b",
            "movs r6, r4",
            // Clip to the limit, with the sign of r6.
            "5:",
            "asrs r5, r6, #31",
            "mov r6, r8",
            "eors r6, r5",
            "subs r6, r5",
            "movs r5, #1",
            "str r5, [sp]",
            "b 3b",
            "6:",
            "str r3, [sp]",
            "7:",
            "pop {{r3-r7}}",
            "mov r8, r4",
            short = const SHORT as u8,
            unread = const if SHORT { 4 } else { 8 },
            inout("r0") inputs => _,
            inout("r1") scaler.as_ptr() => _,
            inout("r2") range.start => _,
            inout("r3") limit => outcome,
            inout("r4") range.end => _,
            out("r12") _,
            out("lr") _,
        );
    }
    (outcome != 2).then_some(outcome != 0)
}

/// | Register | Holds |
/// |---|---|
/// | r0 | The next coordinates |
/// | r1, r11 | The next pair of lanes, and the end of the lanes |
/// | r2, r3 | A pair of lanes; at a group's start, the lead and the offset |
/// | r4 to r6 | Coordinates and products |
/// | r7 to r10 | The group's four sums, which `add` can reach in high registers |
/// | r12, lr | The next group of sums, and the end of the sums |
/// | The stack | The first lane, the lead and the offset |
#[inline(never)]
pub(crate) fn half_products(words: &[u32], operand: &Operand<'_>, sums: &mut [[i32; GROUP]]) {
    if !is_whole(Width::Half, words, operand, sums) {
        return;
    }
    let (arguments, range) = (Arguments::new(operand), sums.as_mut_ptr_range());
    // SAFETY: reads the lanes, and one group of words for each group of sums that it writes.
    unsafe {
        asm!(
            "push {{r4-r7}}",
            "mov r4, r8",
            "mov r5, r9",
            "mov r6, r10",
            "mov r7, r11",
            "push {{r4-r7}}",
            "mov r12, r2",
            "mov lr, r3",
            "ldm r1, {{r1-r4}}",
            "lsls r2, #3",
            "adds r2, r1",
            "mov r11, r2",
            "push {{r1, r3, r4}}",
            // Each group's sums start at offset + lead · the vector's lead.
            "2:",
            "mov r1, sp",
            "ldm r1, {{r1-r3}}",
            "ldrh r7, [r0]",
            "muls r7, r2",
            "adds r7, r3",
            "ldrh r4, [r0, #2]",
            "muls r4, r2",
            "adds r4, r3",
            "mov r8, r4",
            "ldrh r4, [r0, #4]",
            "muls r4, r2",
            "adds r4, r3",
            "mov r9, r4",
            "ldrh r4, [r0, #6]",
            "muls r4, r2",
            "adds r4, r3",
            "mov r10, r4",
            "adds r0, #8",
            // One pair of lanes a turn.
            "3:",
            "ldm r1!, {{r2, r3}}",
            "ldm r0!, {{r4, r5}}",
            "lsrs r6, r4, #16",
            "muls r4, r2",
            "muls r6, r3",
            "add r7, r4",
            "add r7, r6",
            "lsrs r6, r5, #16",
            "muls r5, r2",
            "muls r6, r3",
            "add r8, r5",
            "add r8, r6",
            "ldm r0!, {{r4, r5}}",
            "lsrs r6, r4, #16",
            "muls r4, r2",
            "muls r6, r3",
            "add r9, r4",
            "add r9, r6",
            "lsrs r6, r5, #16",
            "muls r5, r2",
            "muls r6, r3",
            "add r10, r5",
            "add r10, r6",
            "cmp r1, r11",
            "bne 3b",
            // Store the group.
            "mov r1, r12",
            "movs r2, r7",
            "mov r3, r8",
            "mov r4, r9",
            "mov r5, r10",
            "stm r1!, {{r2-r5}}",
            "mov r12, r1",
            "cmp r1, lr",
            "bne 2b",
            "pop {{r1-r7}}",
            "mov r8, r4",
            "mov r9, r5",
            "mov r10, r6",
            "mov r11, r7",
            "pop {{r4-r7}}",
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
            "push {{r4-r7}}",
            "mov r4, r8",
            "mov r5, r9",
            "mov r6, r10",
            "mov r7, r11",
            "push {{r4-r7}}",
            "mov r12, r2",
            "mov lr, r3",
            "ldm r1, {{r1-r4}}",
            "lsls r2, #3",
            "adds r2, r1",
            "mov r11, r2",
            "push {{r1, r3, r4}}",
            // Each group's sums start at offset + lead · the vector's lead.
            "2:",
            "mov r1, sp",
            "ldm r1, {{r1-r3}}",
            "ldrb r7, [r0]",
            "muls r7, r2",
            "adds r7, r3",
            "ldrb r4, [r0, #1]",
            "muls r4, r2",
            "adds r4, r3",
            "mov r8, r4",
            "ldrb r4, [r0, #2]",
            "muls r4, r2",
            "adds r4, r3",
            "mov r9, r4",
            "ldrb r4, [r0, #3]",
            "muls r4, r2",
            "adds r4, r3",
            "mov r10, r4",
            "adds r0, #4",
            // One pair of lanes a turn.
            "3:",
            "ldm r1!, {{r2, r3}}",
            "ldrb r4, [r0, #0]",
            "muls r4, r2",
            "add r7, r4",
            "ldrb r4, [r0, #2]",
            "muls r4, r3",
            "add r7, r4",
            "ldrb r4, [r0, #1]",
            "muls r4, r2",
            "add r8, r4",
            "ldrb r4, [r0, #3]",
            "muls r4, r3",
            "add r8, r4",
            "ldrb r4, [r0, #4]",
            "muls r4, r2",
            "add r9, r4",
            "ldrb r4, [r0, #6]",
            "muls r4, r3",
            "add r9, r4",
            "ldrb r4, [r0, #5]",
            "muls r4, r2",
            "add r10, r4",
            "ldrb r4, [r0, #7]",
            "muls r4, r3",
            "add r10, r4",
            "adds r0, #8",
            "cmp r1, r11",
            "bne 3b",
            // Store the group.
            "mov r1, r12",
            "movs r2, r7",
            "mov r3, r8",
            "mov r4, r9",
            "mov r5, r10",
            "stm r1!, {{r2-r5}}",
            "mov r12, r1",
            "cmp r1, lr",
            "bne 2b",
            "pop {{r1-r7}}",
            "mov r8, r4",
            "mov r9, r5",
            "mov r10, r6",
            "mov r11, r7",
            "pop {{r4-r7}}",
            inout("r0") words.as_ptr() => _,
            inout("r1") &raw const arguments => _,
            inout("r2") range.start => _,
            inout("r3") range.end => _,
            out("r12") _,
            out("lr") _,
        );
    }
}

/// `math::exp2_negative` of each value.
///
/// | Register | Holds |
/// |---|---|
/// | r0, r12 | The next value, and the end of the values |
/// | r1, r3 | 32 − `bits`, and `bits` |
/// | r2 | The table of line segments |
/// | r4, r5 | The value's whole part, at most 24, and its fraction |
/// | r6 | The segment's place, then its drop |
/// | r7 | The segment, then the result |
#[inline(never)]
pub(crate) fn gaussians(groups: &mut [[i32; GROUP]], bits: u32) {
    let range = groups.as_mut_ptr_range();
    if range.is_empty() {
        return;
    }
    // SAFETY: touches only the range, and indexes the 256-entry table with eight bits.
    unsafe {
        asm!(
            "push {{r4-r7}}",
            "mov r12, r1",
            "movs r1, #32",
            "subs r1, r3",
            "2:",
            "ldr r4, [r0]",
            "movs r5, r4",
            "lsrs r4, r3",
            "cmp r4, #24",
            "bls 3f",
            "movs r4, #24",
            "3:",
            "lsls r5, r1",
            // The fraction picks a line segment and a point on it; the whole part shifts that.
            "lsrs r6, r5, #24",
            "lsls r6, #2",
            "ldr r7, [r2, r6]",
            "lsls r5, #8",
            "lsrs r5, #20",
            "lsls r6, r7, #21",
            "lsrs r6, #21",
            "muls r6, r5",
            "subs r7, r6",
            "lsrs r7, #8",
            "lsrs r7, r4",
            "stm r0!, {{r7}}",
            "cmp r0, r12",
            "bne 2b",
            "pop {{r4-r7}}",
            inout("r0") range.start => _,
            inout("r1") range.end => _,
            in("r2") crate::math::EXP2_SEGMENTS.as_ptr(),
            in("r3") bits,
            out("r12") _,
        );
    }
}

/// Sixteen narrow products at a time fit two 32-bit sums: one of the values' top 12 bits, which is
/// exact, and one of the whole values modulo 2³², from which the low bits' share follows.
///
/// | Register | Holds |
/// |---|---|
/// | r0 | The next value |
/// | r1, r2 | The end of these coefficients, and a negative index from there |
/// | r3, r4 | The two sums |
/// | r5 | A coefficient |
/// | r6, r7 | A value, and its top bits |
#[inline(always)]
pub(crate) fn weighted_sum<C: Coefficient>(
    values: &[[i32; GROUP]],
    coefficients: &[[C; GROUP]],
) -> i64 {
    let (mut values, mut coefficients) = (values.as_flattened(), coefficients.as_flattened());
    if !C::NARROW {
        return values
            .iter()
            .zip(coefficients)
            .map(|(&value, coefficient)| coefficient.times(value))
            .sum();
    }
    let mut sum = 0;
    loop {
        let count = values.len().min(coefficients.len()).min(16);
        if count == 0 {
            return sum;
        }
        let (start, end) = (values.as_ptr(), coefficients[..count].as_ptr_range().end);
        (values, coefficients) = (&values[count..], &coefficients[count..]);
        let (mut high, mut whole) = (0i32, 0i32);
        // SAFETY: reads `count` values from `start`, and the `count` coefficients before `end`.
        unsafe {
            asm!(
                "push {{r6, r7}}",
                "2:",
                ".if {size} == 1",
                "ldrsb r5, [r1, r2]",
                ".else",
                "ldrsh r5, [r1, r2]",
                ".endif",
                "ldm r0!, {{r6}}",
                "asrs r7, r6, #12",
                "muls r7, r5",
                "adds r3, r7",
                "muls r6, r5",
                "adds r4, r6",
                "adds r2, #{size}",
                "bne 2b",
                "pop {{r6, r7}}",
                size = const size_of::<C>(),
                inout("r0") start => _,
                in("r1") end,
                inout("r2") (count * size_of::<C>()).wrapping_neg() => _,
                inout("r3") high,
                inout("r4") whole,
                out("r5") _,
                options(readonly),
            );
        }
        sum += (i64::from(high) << 12) + i64::from(whole.wrapping_sub(high << 12));
    }
}

/// One sample a turn, in named registers.
#[inline(always)]
pub(crate) fn summarise(pairs: &[u32]) -> Summary {
    let mut summary = Summary { sum: 0, least: i16::MAX.into(), most: i16::MIN.into() };
    if !pairs.is_empty() {
        // SAFETY: reads the slice once, by a negative index from its end.
        unsafe {
            asm!(
                "2:",
                "ldrsh {sample}, [{end}, {index}]",
                "adds {sum}, {sample}",
                "cmp {sample}, {least}",
                "bge 3f",
                "movs {least}, {sample}",
                "3:",
                "cmp {sample}, {most}",
                "ble 4f",
                "movs {most}, {sample}",
                "4:",
                "adds {index}, #2",
                "bne 2b",
                end = in(reg) pairs.as_ptr_range().end,
                index = inout(reg) size_of_val(pairs).wrapping_neg() => _,
                sample = out(reg) _,
                sum = inout(reg) summary.sum,
                least = inout(reg) summary.least,
                most = inout(reg) summary.most,
                options(nostack, readonly),
            );
        }
    }
    summary
}

/// The sum of the products' top halves is exact, and with their sum modulo 2³² gives the whole.
///
/// | Register | Holds |
/// |---|---|
/// | r0, r1, r2 | The ends of the two channels, and a negative index from there |
/// | r3, r4 | The two sums |
/// | r5, r6 | A sample of each channel |
#[inline(always)]
pub(crate) fn cross_sum(first: &[u32], second: &[u32]) -> i64 {
    let (mut high, mut whole) = (0i32, 0u32);
    if let Some(second) = second.get(..first.len()).filter(|own| !own.is_empty()) {
        // SAFETY: reads each slice once, and they are equally long.
        unsafe {
            asm!(
                "mov r12, r6",
                "2:",
                "ldrsh r5, [r0, r2]",
                "ldrsh r6, [r1, r2]",
                "muls r5, r6",
                "adds r4, r5",
                "asrs r5, #16",
                "adds r3, r5",
                "adds r2, #2",
                "bne 2b",
                "mov r6, r12",
                in("r0") first.as_ptr_range().end,
                in("r1") second.as_ptr_range().end,
                inout("r2") size_of_val(first).wrapping_neg() => _,
                inout("r3") high,
                inout("r4") whole,
                out("r5") _,
                out("r12") _,
                options(nostack, readonly),
            );
        }
    }
    (i64::from(high) << 16) + i64::from(whole.wrapping_sub((high as u32) << 16))
}

/// A binary search. The compiler's own takes three times the instructions.
#[inline(always)]
pub(crate) fn normalise(mut x: u32) -> (u32, u32) {
    let zeros;
    // SAFETY: touches registers alone.
    unsafe {
        asm!(
            "movs {zeros}, #0",
            "lsrs {top}, {x}, #16",
            "bne 2f",
            "lsls {x}, {x}, #16",
            "adds {zeros}, #16",
            "2:",
            "lsrs {top}, {x}, #24",
            "bne 2f",
            "lsls {x}, {x}, #8",
            "adds {zeros}, #8",
            "2:",
            "lsrs {top}, {x}, #28",
            "bne 2f",
            "lsls {x}, {x}, #4",
            "adds {zeros}, #4",
            "2:",
            "lsrs {top}, {x}, #30",
            "bne 2f",
            "lsls {x}, {x}, #2",
            "adds {zeros}, #2",
            "2:",
            "lsrs {top}, {x}, #31",
            "bne 2f",
            "lsls {x}, {x}, #1",
            "adds {zeros}, #1",
            "2:",
            x = inout(reg) x,
            zeros = out(reg) zeros,
            top = out(reg) _,
            options(pure, nomem, nostack),
        );
    }
    (x, zeros)
}

/// Each product is taken in halves, as in [`mul_twiddle`].
///
/// | Register | Holds |
/// |---|---|
/// | r0, r12 | The next a, and the end of `first` |
/// | r1 | The next b |
/// | r2, r3 | The twiddle's cosine and sine |
/// | r4, r5 | The halves of a part of b, then a − wb |
/// | r6, r7 | wb / 2, then a + wb |
#[inline(always)]
pub(crate) fn butterflies(first: &mut [Complex], second: &mut [Complex], twiddle: Twiddle) {
    if first.is_empty() || second.len() < first.len() {
        return;
    }
    let range = first.as_mut_ptr_range();
    // SAFETY: touches each of `first` and as many of `second`.
    unsafe {
        asm!(
            "push {{r6, r7}}",
            "mov r12, r4",
            // The real part of b, times the cosine and the sine.
            "2:",
            "ldr r4, [r1]",
            "uxth r5, r4",
            "asrs r4, #16",
            "movs r6, r5",
            "muls r6, r2",
            "asrs r6, #16",
            "movs r7, r4",
            "muls r7, r2",
            "adds r6, r7",
            "muls r5, r3",
            "asrs r5, #16",
            "muls r4, r3",
            "adds r7, r4, r5",
            // Its imaginary part, times the cosine and minus the sine.
            "ldr r4, [r1, #4]",
            "uxth r5, r4",
            "muls r5, r2",
            "asrs r5, #16",
            "adds r7, r5",
            "asrs r5, r4, #16",
            "muls r5, r2",
            "adds r7, r5",
            "uxth r5, r4",
            "muls r5, r3",
            "negs r5, r5",
            "asrs r5, #16",
            "adds r6, r5",
            "asrs r4, #16",
            "muls r4, r3",
            "subs r6, r4",
            // a ± wb.
            "lsls r6, #1",
            "lsls r7, #1",
            "ldr r5, [r0]",
            "subs r4, r5, r6",
            "adds r6, r5",
            "ldr r5, [r0, #4]",
            "subs r5, r7",
            "stm r1!, {{r4, r5}}",
            "lsls r7, #1",
            "adds r7, r5",
            "stm r0!, {{r6, r7}}",
            "cmp r0, r12",
            "bne 2b",
            "pop {{r6, r7}}",
            inout("r0") range.start => _,
            inout("r1") second.as_mut_ptr() => _,
            in("r2") i32::from(twiddle.cos),
            in("r3") i32::from(twiddle.sin),
            inout("r4") range.end => _,
            out("r5") _,
            out("r12") _,
        );
    }
}

/// By shifting and subtracting, in a tenth of the flash that the compiler's routine takes.
#[inline(never)]
pub(crate) fn divide(mut rest: u32, divisor: NonZeroU32) -> (u32, u32) {
    let (mut step, mut bit, mut quotient) = (divisor.get(), 1, 0);
    while step <= rest / 2 {
        (step, bit) = (step << 1, bit << 1);
    }
    while bit != 0 {
        if rest >= step {
            (rest, quotient) = (rest - step, quotient | bit);
        }
        (step, bit) = (step >> 1, bit >> 1);
    }
    (quotient, rest)
}

#[inline(always)]
pub(crate) fn square(x: i32) -> i64 {
    let (high, low) = (x >> 16, x as u32 & 0xFFFF);
    i64::from(high * high + ((high * low as i32 + ((low * low) >> 17) as i32) >> 15)) << 32
        | i64::from(x.wrapping_mul(x) as u32)
}

#[inline(always)]
pub(crate) fn mul_narrow(a: i32, b: i32) -> i64 {
    i64::from(mul_twiddle(a, b as i16) >> 16) << 32 | i64::from(a.wrapping_mul(b) as u32)
}

#[inline(always)]
pub(crate) fn mul_high(a: i32, b: i32) -> i32 {
    let (a_high, a_low, b_high, b_low) = (a >> 16, a & 0xFFFF, b >> 16, b & 0xFFFF);
    let middle = a_high * b_low + ((a_low as u32 * b_low as u32) >> 16) as i32;
    a_high * b_high + (middle >> 16) + ((a_low * b_high + (middle & 0xFFFF)) >> 16)
}

#[inline(never)]
pub(crate) fn mul_wide(a: i32, b: i32) -> i64 {
    i64::from(mul_high(a, b)) << 32 | i64::from(a.wrapping_mul(b) as u32)
}

#[inline(always)]
pub(crate) fn mul_twiddle(a: i32, b: i16) -> i32 {
    (a >> 16) * i32::from(b) + (((a & 0xFFFF) * i32::from(b)) >> 16)
}

#[inline(always)]
pub(crate) fn mul_mantissa(a: u32, b: u16) -> u32 {
    (a >> 16) * u32::from(b) + (((a & 0xFFFF) * u32::from(b)) >> 16)
}

/// | Register | Holds |
/// |---|---|
/// | r0, r12 | The next sum, and the end of the sums |
/// | r1, r2, r3 | The bytes from just past a sum to its three taps |
/// | r4, r5 | The output, and a tap |
/// | r6 | The top bit of each half |
/// | r7, lr | The count, and its running sum |
/// | r8 | The bias |
#[inline(always)]
pub(crate) fn count_hits(sums: &[u32], level: &[u32], taps: super::Taps, bias: u32) -> Hits {
    let Some([a, b, c]) = tap_offsets(sums, level, taps) else { return Hits::default() };
    let (range, count, running): (_, u32, u32);
    range = sums.as_ptr_range();
    // SAFETY: reads a word of each tap for each sum, and there is at least one.
    unsafe {
        asm!(
            "mov r12, r5",
            "mov r5, r8",
            "push {{r5-r7}}",
            "mov r8, r4",
            "movs r6, #128",
            "lsls r7, r6, #16",
            "adds r6, r7",
            "lsls r6, #8",
            "movs r7, #0",
            "mov lr, r7",
            // Two sums a turn, so an odd number of them starts at the second.
            "mov r5, r12",
            "subs r5, r0",
            "lsrs r5, #3",
            "bcs 3f",
            "2:",
            "ldm r0!, {{r4}}",
            "ldr r5, [r0, r1]",
            "adds r4, r5",
            "ldr r5, [r0, r2]",
            "adds r4, r5",
            "ldr r5, [r0, r3]",
            "adds r4, r5",
            "add r4, r8",
            "ands r4, r6",
            "lsrs r4, #15",
            "adds r7, r4",
            "add lr, r7",
            "3:",
            "ldm r0!, {{r4}}",
            "ldr r5, [r0, r1]",
            "adds r4, r5",
            "ldr r5, [r0, r2]",
            "adds r4, r5",
            "ldr r5, [r0, r3]",
            "adds r4, r5",
            "add r4, r8",
            "ands r4, r6",
            "lsrs r4, #15",
            "adds r7, r4",
            "add lr, r7",
            "cmp r0, r12",
            "bne 2b",
            "movs r0, r7",
            "mov r1, lr",
            "pop {{r5-r7}}",
            "mov r8, r5",
            inout("r0") range.start => count,
            inout("r1") a => running,
            in("r2") b,
            in("r3") c,
            inout("r4") bias => _,
            inout("r5") range.end => _,
            out("r12") _,
            out("lr") _,
        );
    }
    Hits { count, running }
}

/// | Register | Holds |
/// |---|---|
/// | r0, r12 | The next point, and the end of the points |
/// | r1 | Its cost |
/// | r2, r3 | The weights |
/// | r4 | The step's cost |
/// | r5, r6 | The next place's old cost, and this one's |
/// | r7 | The least of this place's old cost and the one before |
/// | lr | The bias |
#[inline(always)]
pub(crate) fn extend_paths(
    points: &[[i32; 2]; Template::PLACES],
    weights: [i32; 2],
    costs: &mut PathCosts,
) {
    let range = points.as_ptr_range();
    // SAFETY: for each point it writes one cost and reads the next, and there is one cost more than points.
    unsafe {
        asm!(
            "push {{r6, r7}}",
            "mov r12, r4",
            "mov lr, r5",
            "ldr r6, [r1]",
            "movs r7, r6",
            "2:",
            "ldm r0!, {{r4, r5}}",
            "muls r4, r2, r4",
            "muls r5, r3, r5",
            "adds r4, r5",
            "add r4, lr",
            "lsrs r4, #24",
            "ldr r5, [r1, #4]",
            // If the next cost is no less than this one, it changes neither minimum.
            "cmp r6, r5",
            "ble 3f",
            "movs r6, r5",
            "cmp r7, r5",
            "ble 3f",
            "movs r7, r5",
            "3:",
            "adds r4, r7",
            "stm r1!, {{r4}}",
            "movs r7, r6",
            "movs r6, r5",
            "cmp r0, r12",
            "bne 2b",
            "pop {{r6, r7}}",
            inout("r0") range.start => _,
            inout("r1") costs.as_mut_ptr() => _,
            in("r2") weights[0],
            in("r3") weights[1],
            inout("r4") range.end => _,
            inout("r5") STEP_BIAS => _,
            out("r12") _,
            out("lr") _,
        );
    }
}
