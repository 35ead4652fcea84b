//! Cortex-M3, and what later cores keep of it.

use super::arm::{Arguments, can_scale, is_whole, tap_offsets};
pub(crate) use super::portable::{pack_for_words as pack, *};
use super::{Coefficient, Hits, Operand};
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

/// Rounding is free: shifting the product, complemented if the input is negative, leaves the half in
/// the carry, and adding the offset takes it in.
///
/// | Register | Holds |
/// |---|---|
/// | r0, r1 | The next input, and its entry of the scaler |
/// | r2, r12 | The next lane, and the end of the lanes |
/// | r3 | The product's low word, which is dropped |
/// | r4 | The input, then the signed product |
/// | r5 | The input's exponent, then the shift |
/// | r6 | The offset, then the lane |
/// | r7 | The multiplier, then the product |
/// | r8 | The limit |
/// | lr | The input's mantissa, under its leading 1 |
/// | Top of the stack | The outcome: 1 once an input was clipped, 2 for NaN |
#[inline(always)]
pub(super) fn scale_by<const SHORT: bool>(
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
            "mov lr, #0x40000000",
            // The shift is the entry's ceiling less the input's exponent.
            "2:",
            "ldr r4, [r0], #4",
            "ubfx r5, r4, #23, #8",
            ".if {short}",
            "ldrh r7, [r1, #2]",
            "rsbs r5, r5, r7, lsr #8",
            "lsl r7, r7, #24",
            ".else",
            "ldrd r6, r7, [r1], #8",
            "rsbs r5, r5, r7, lsr #16",
            "lsl r7, r7, #16",
            ".endif",
            "ble 4f",
            // Multiply, shift, and add the offset with the carry.
            "bfi lr, r4, #7, #23",
            "umull r3, r7, lr, r7",
            "eor r4, r7, r4, asr #31",
            "asrs r4, r5",
            ".if {short}",
            "ldrsh r6, [r1], #4",
            "adc r6, r4, r6, lsl #4",
            ".else",
            "adcs r6, r4",
            ".endif",
            // One unsigned comparison tests both limits.
            "add r5, r6, r8",
            "cmp r5, r8, lsl #1",
            "bhi 5f",
            "3:",
            "str r6, [r2], #4",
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
            unread = const if SHORT { 4 } else { 0 },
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

#[inline(always)]
pub(crate) fn energy(groups: &[[i32; GROUP]]) -> u64 {
    groups.iter().fold(0, |sum, &[a, b, c, d]| sum + square(a) + square(b) + square(c) + square(d))
        as u64
}

/// | Register | Holds |
/// |---|---|
/// | r0 | The next coordinates |
/// | r1, lr | The next pair of lanes, and the end of the lanes |
/// | r2 | The next group of sums |
/// | r3, r12 | A pair of lanes |
/// | r4 to r7 | The group's four sums |
/// | r8 to r11 | Coordinates |
/// | The stack | Between groups, r1, r3, r8, r9 and r10: the first lane, the end of the sums, the lead, the offset, and whether the count of pairs is odd |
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
            "ldm r1, {{r1, r4, r8, r9}}",
            "mov r5, #8",
            "mla lr, r4, r5, r1",
            "and r10, r4, #1",
            "push {{r1, r3, r8, r9, r10}}",
            "ldm sp, {{r1, r3, r8, r9, r10}}",
            // Each group's sums start at offset + lead · the vector's lead.
            "2:",
            "ldrh r4, [r0], #2",
            "ldrh r5, [r0], #2",
            "ldrh r6, [r0], #2",
            "ldrh r7, [r0], #2",
            "mla r4, r4, r8, r9",
            "mla r5, r5, r8, r9",
            "mla r6, r6, r8, r9",
            "mla r7, r7, r8, r9",
            "cmp r10, #0",
            "bne 4f",
            // Two pairs of lanes a turn.
            "3:",
            "ldrd r3, r12, [r1], #8",
            "ldm r0!, {{r8-r11}}",
            "mla r4, r8, r3, r4",
            "lsr r8, #16",
            "mla r4, r8, r12, r4",
            "mla r5, r9, r3, r5",
            "lsr r9, #16",
            "mla r5, r9, r12, r5",
            "mla r6, r10, r3, r6",
            "lsr r10, #16",
            "mla r6, r10, r12, r6",
            "mla r7, r11, r3, r7",
            "lsr r11, #16",
            "mla r7, r11, r12, r7",
            // An odd count of pairs enters here.
            "4:",
            "ldrd r3, r12, [r1], #8",
            "ldm r0!, {{r8-r11}}",
            "mla r4, r8, r3, r4",
            "lsr r8, #16",
            "mla r4, r8, r12, r4",
            "mla r5, r9, r3, r5",
            "lsr r9, #16",
            "mla r5, r9, r12, r5",
            "mla r6, r10, r3, r6",
            "lsr r10, #16",
            "mla r6, r10, r12, r6",
            "mla r7, r11, r3, r7",
            "lsr r11, #16",
            "mla r7, r11, r12, r7",
            "cmp r1, lr",
            "bne 3b",
            // Store the group, and go back to the first lane.
            "stm r2!, {{r4-r7}}",
            "ldm sp, {{r1, r3, r8, r9, r10}}",
            "cmp r2, r3",
            "bne 2b",
            "add sp, #20",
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
            "ldm r1, {{r1, r4, r8, r9}}",
            "mov r5, #8",
            "mla lr, r4, r5, r1",
            "and r10, r4, #1",
            "push {{r1, r3, r8, r9, r10}}",
            "ldm sp, {{r1, r3, r8, r9, r10}}",
            // Each group's sums start at offset + lead · the vector's lead.
            "2:",
            "ldrb r4, [r0], #1",
            "ldrb r5, [r0], #1",
            "ldrb r6, [r0], #1",
            "ldrb r7, [r0], #1",
            "mla r4, r4, r8, r9",
            "mla r5, r5, r8, r9",
            "mla r6, r6, r8, r9",
            "mla r7, r7, r8, r9",
            "cmp r10, #0",
            "bne 4f",
            // Two pairs of lanes a turn.
            "3:",
            "ldrd r3, r12, [r1], #8",
            "ldrb r9, [r0, #1]",
            "ldrb r10, [r0, #2]",
            "ldrb r11, [r0, #3]",
            "ldrb r8, [r0], #4",
            "mla r4, r8, r3, r4",
            "mla r5, r9, r3, r5",
            "mla r4, r10, r12, r4",
            "mla r5, r11, r12, r5",
            "ldrb r9, [r0, #1]",
            "ldrb r10, [r0, #2]",
            "ldrb r11, [r0, #3]",
            "ldrb r8, [r0], #4",
            "mla r6, r8, r3, r6",
            "mla r7, r9, r3, r7",
            "mla r6, r10, r12, r6",
            "mla r7, r11, r12, r7",
            // An odd count of pairs enters here.
            "4:",
            "ldrd r3, r12, [r1], #8",
            "ldrb r9, [r0, #1]",
            "ldrb r10, [r0, #2]",
            "ldrb r11, [r0, #3]",
            "ldrb r8, [r0], #4",
            "mla r4, r8, r3, r4",
            "mla r5, r9, r3, r5",
            "mla r4, r10, r12, r4",
            "mla r5, r11, r12, r5",
            "ldrb r9, [r0, #1]",
            "ldrb r10, [r0, #2]",
            "ldrb r11, [r0, #3]",
            "ldrb r8, [r0], #4",
            "mla r6, r8, r3, r6",
            "mla r7, r9, r3, r7",
            "mla r6, r10, r12, r6",
            "mla r7, r11, r12, r7",
            "cmp r1, lr",
            "bne 3b",
            // Store the group, and go back to the first lane.
            "stm r2!, {{r4-r7}}",
            "ldm sp, {{r1, r3, r8, r9, r10}}",
            "cmp r2, r3",
            "bne 2b",
            "add sp, #20",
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

/// `math::exp2_negative` of a group at a time, which r0 to r3 hold. The other registers are named.
#[inline(never)]
pub(crate) fn gaussians(groups: &mut [[i32; GROUP]], bits: u32) {
    let range = groups.as_mut_ptr_range();
    if range.is_empty() {
        return;
    }
    // SAFETY: touches only the range, and indexes the 256-entry table with eight bits.
    unsafe {
        asm!(
            "2:",
            "ldm {at}, {{r0-r3}}",
            // The fraction picks a line segment and a point on it; the whole part shifts that.
            "lsl {fraction}, r0, {up}",
            "lsr r0, r0, {bits}",
            "lsr {segment}, {fraction}, #24",
            "ldr {segment}, [{table}, {segment}, lsl #2]",
            "ubfx {fraction}, {fraction}, #12, #12",
            "ubfx {slope}, {segment}, #0, #11",
            "mls {segment}, {slope}, {fraction}, {segment}",
            "usat r0, #5, r0",
            "lsr {segment}, {segment}, #8",
            "lsr r0, {segment}, r0",
            // The same for r1.
            "lsl {fraction}, r1, {up}",
            "lsr r1, r1, {bits}",
            "lsr {segment}, {fraction}, #24",
            "ldr {segment}, [{table}, {segment}, lsl #2]",
            "ubfx {fraction}, {fraction}, #12, #12",
            "ubfx {slope}, {segment}, #0, #11",
            "mls {segment}, {slope}, {fraction}, {segment}",
            "usat r1, #5, r1",
            "lsr {segment}, {segment}, #8",
            "lsr r1, {segment}, r1",
            // For r2.
            "lsl {fraction}, r2, {up}",
            "lsr r2, r2, {bits}",
            "lsr {segment}, {fraction}, #24",
            "ldr {segment}, [{table}, {segment}, lsl #2]",
            "ubfx {fraction}, {fraction}, #12, #12",
            "ubfx {slope}, {segment}, #0, #11",
            "mls {segment}, {slope}, {fraction}, {segment}",
            "usat r2, #5, r2",
            "lsr {segment}, {segment}, #8",
            "lsr r2, {segment}, r2",
            // For r3.
            "lsl {fraction}, r3, {up}",
            "lsr r3, r3, {bits}",
            "lsr {segment}, {fraction}, #24",
            "ldr {segment}, [{table}, {segment}, lsl #2]",
            "ubfx {fraction}, {fraction}, #12, #12",
            "ubfx {slope}, {segment}, #0, #11",
            "mls {segment}, {slope}, {fraction}, {segment}",
            "usat r3, #5, r3",
            "lsr {segment}, {segment}, #8",
            "lsr r3, {segment}, r3",
            "stm {at}!, {{r0-r3}}",
            "cmp {at}, {end}",
            "bne 2b",
            at = inout(reg) range.start => _,
            end = in(reg) range.end,
            table = in(reg) crate::math::EXP2_SEGMENTS.as_ptr(),
            bits = in(reg) bits,
            up = in(reg) 32 - bits,
            fraction = out(reg) _,
            segment = out(reg) _,
            slope = out(reg) _,
            out("r0") _,
            out("r1") _,
            out("r2") _,
            out("r3") _,
            options(nostack),
        );
    }
}

/// r0 to r3 hold a group of values. The loops differ only in how they load a coefficient.
#[inline(always)]
pub(crate) fn weighted_sum<C: Coefficient>(
    values: &[[i32; GROUP]],
    coefficients: &[[C; GROUP]],
) -> i64 {
    let (groups, mut low, mut high) = (values.len().min(coefficients.len()), 0u32, 0i32);
    match size_of::<C>() {
        _ if groups == 0 => {}
        // SAFETY: reads `groups` groups of both, and there is at least one.
        1 => unsafe {
            asm!(
                "2:",
                "ldm {values}!, {{r0-r3}}",
                "ldrsb {coefficient}, [{at}], #1",
                "smlal {low}, {high}, r0, {coefficient}",
                "ldrsb {coefficient}, [{at}], #1",
                "smlal {low}, {high}, r1, {coefficient}",
                "ldrsb {coefficient}, [{at}], #1",
                "smlal {low}, {high}, r2, {coefficient}",
                "ldrsb {coefficient}, [{at}], #1",
                "smlal {low}, {high}, r3, {coefficient}",
                "subs {groups}, #1",
                "bne 2b",
                values = inout(reg) values.as_ptr() => _,
                at = inout(reg) coefficients.as_ptr() => _,
                groups = inout(reg) groups => _,
                low = inout(reg) low,
                high = inout(reg) high,
                coefficient = out(reg) _,
                out("r0") _,
                out("r1") _,
                out("r2") _,
                out("r3") _,
                options(nostack, readonly),
            );
        },
        // SAFETY: reads `groups` groups of both, and there is at least one.
        2 => unsafe {
            asm!(
                "2:",
                "ldm {values}!, {{r0-r3}}",
                "ldrsh {coefficient}, [{at}], #2",
                "smlal {low}, {high}, r0, {coefficient}",
                "ldrsh {coefficient}, [{at}], #2",
                "smlal {low}, {high}, r1, {coefficient}",
                "ldrsh {coefficient}, [{at}], #2",
                "smlal {low}, {high}, r2, {coefficient}",
                "ldrsh {coefficient}, [{at}], #2",
                "smlal {low}, {high}, r3, {coefficient}",
                "subs {groups}, #1",
                "bne 2b",
                values = inout(reg) values.as_ptr() => _,
                at = inout(reg) coefficients.as_ptr() => _,
                groups = inout(reg) groups => _,
                low = inout(reg) low,
                high = inout(reg) high,
                coefficient = out(reg) _,
                out("r0") _,
                out("r1") _,
                out("r2") _,
                out("r3") _,
                options(nostack, readonly),
            );
        },
        // SAFETY: reads `groups` groups of both, and there is at least one.
        _ => unsafe {
            asm!(
                "2:",
                "ldm {values}!, {{r0-r3}}",
                "ldr {coefficient}, [{at}], #4",
                "smlal {low}, {high}, r0, {coefficient}",
                "ldr {coefficient}, [{at}], #4",
                "smlal {low}, {high}, r1, {coefficient}",
                "ldr {coefficient}, [{at}], #4",
                "smlal {low}, {high}, r2, {coefficient}",
                "ldr {coefficient}, [{at}], #4",
                "smlal {low}, {high}, r3, {coefficient}",
                "subs {groups}, #1",
                "bne 2b",
                values = inout(reg) values.as_ptr() => _,
                at = inout(reg) coefficients.as_ptr() => _,
                groups = inout(reg) groups => _,
                low = inout(reg) low,
                high = inout(reg) high,
                coefficient = out(reg) _,
                out("r0") _,
                out("r1") _,
                out("r2") _,
                out("r3") _,
                options(nostack, readonly),
            );
        },
    }
    i64::from(high) << 32 | i64::from(low)
}

/// | Register | Holds |
/// |---|---|
/// | `next`, `end` | The next sum, and the end of the sums |
/// | `a`, `b`, `c` | The bytes from just past a sum to its three taps |
/// | `output`, `tap` | The filter's two outputs, and the word being added |
/// | `count`, `running` | The count, and its running sum |
#[inline(always)]
pub(crate) fn count_hits(sums: &[u32], level: &[u32], taps: super::Taps, bias: u32) -> Hits {
    let Some([a, b, c]) = tap_offsets(sums, level, taps) else { return Hits::default() };
    let (range, mut hits) = (sums.as_ptr_range(), Hits::default());
    // SAFETY: reads a word of each tap for each sum, and there is at least one.
    unsafe {
        asm!(
            // Two sums a turn, so an odd number of them starts at the second.
            "sub {tap}, {end}, {next}",
            "lsrs {tap}, #3",
            "bcs 3f",
            "2:",
            "ldr {output}, [{next}], #4",
            "ldr {tap}, [{next}, {a}]",
            "add {output}, {tap}",
            "ldr {tap}, [{next}, {b}]",
            "add {output}, {tap}",
            "ldr {tap}, [{next}, {c}]",
            "add {output}, {tap}",
            "add {output}, {bias}",
            "and {output}, {output}, #0x80008000",
            "add {count}, {count}, {output}, lsr #15",
            "add {running}, {count}",
            "3:",
            "ldr {output}, [{next}], #4",
            "ldr {tap}, [{next}, {a}]",
            "add {output}, {tap}",
            "ldr {tap}, [{next}, {b}]",
            "add {output}, {tap}",
            "ldr {tap}, [{next}, {c}]",
            "add {output}, {tap}",
            "add {output}, {bias}",
            "and {output}, {output}, #0x80008000",
            "add {count}, {count}, {output}, lsr #15",
            "add {running}, {count}",
            "cmp {next}, {end}",
            "bne 2b",
            next = inout(reg) range.start => _,
            end = in(reg) range.end,
            a = in(reg) a,
            b = in(reg) b,
            c = in(reg) c,
            bias = in(reg) bias,
            count = inout(reg) hits.count,
            running = inout(reg) hits.running,
            output = out(reg) _,
            tap = out(reg) _,
            options(nostack, readonly),
        );
    }
    hits
}

/// Four inputs a turn, after those that are left over. r0 to r3 hold weights.
#[inline(always)]
pub(crate) fn short_products(inputs: &[i16], weights: &[i32]) -> i64 {
    let (mut low, mut high) = (0u32, 0i32);
    // SAFETY: reads as many of each as the shorter has.
    unsafe {
        asm!(
            "b 3f",
            "2:",
            "ldr r0, [{weight}], #4",
            "ldrsh {input}, [{at}], #2",
            "smlal {low}, {high}, r0, {input}",
            "subs {left}, #1",
            "3:",
            "tst {left}, #3",
            "bne 2b",
            "cmp {left}, #0",
            "beq 5f",
            "4:",
            "ldm {weight}!, {{r0-r3}}",
            "ldrsh {input}, [{at}, #2]",
            "smlal {low}, {high}, r1, {input}",
            "ldrsh {input}, [{at}, #4]",
            "smlal {low}, {high}, r2, {input}",
            "ldrsh {input}, [{at}, #6]",
            "smlal {low}, {high}, r3, {input}",
            "ldrsh {input}, [{at}], #8",
            "smlal {low}, {high}, r0, {input}",
            "subs {left}, #4",
            "bne 4b",
            "5:",
            at = inout(reg) inputs.as_ptr() => _,
            weight = inout(reg) weights.as_ptr() => _,
            left = inout(reg) inputs.len().min(weights.len()) => _,
            low = inout(reg) low,
            high = inout(reg) high,
            input = out(reg) _,
            out("r0") _,
            out("r1") _,
            out("r2") _,
            out("r3") _,
            options(nostack, readonly),
        );
    }
    i64::from(high) << 32 | i64::from(low)
}
