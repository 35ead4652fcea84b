//! Cortex-M3, and what later cores keep of it.

use super::Coefficient;
pub(crate) use super::portable::{pack_for_words as pack, *};
use crate::format::GROUP;
use core::arch::asm;

/// `$entry` takes the exponent in r5 from the entry's ceiling and puts the multiplier into the top of
/// r7. `$add` sets r6 to r4 plus the offset and the carry.
macro_rules! scale_loop {
    ($name:ident, $words:literal, $unread:literal, [$($entry:literal),+], [$($add:literal),+]) => {
        super::arm::scaling!($name, $words, $unread, "mov lr, #0x40000000",
            "2:", "ldr r4, [r0], #4", "ubfx r5, r4, #23, #8", $($entry,)+ "ble 4f",
            "bfi lr, r4, #7, #23", "umull r3, r7, lr, r7", "eor r4, r7, r4, asr #31", "asrs r4, r5", $($add,)+
            "add r5, r6, r8", "cmp r5, r8, lsl #1", "bhi 5f", "3:", "str r6, [r2], #4", "cmp r2, r12", "bne 2b");
    };
}

scale_loop! { scale, 2, 0, ["ldrd r6, r7, [r1], #8", "rsbs r5, r5, r7, lsr #16", "lsl r7, r7, #16"], ["adcs r6, r4"] }
scale_loop! { scale_short, 1, 4,
    ["ldrh r7, [r1, #2]", "rsbs r5, r5, r7, lsr #8", "lsl r7, r7, #24"],
    ["ldrsh r6, [r1], #4", "adc r6, r4, r6, lsl #4"]
}

#[inline(always)]
pub(crate) fn energy(groups: &[[i32; GROUP]]) -> u64 {
    groups.iter().fold(0, |sum, &[a, b, c, d]| sum + square(a) + square(b) + square(c) + square(d))
        as u64
}

/// The loop over groups and pairs of lanes, two steps a turn; an odd count enters at the second.
///
/// r0 is the vectors, r1 the lanes, `$lane_bytes` apart, and r4 to r7 the sums. `$start` sets those
/// from the lead in r8 and the offset in r9; `$step` adds one pair, and may use r3 and r8 to r12.
macro_rules! group_loop {
    ($name:ident, $width:ident, $lane_bytes:literal, [$($start:literal),+], [$($step:literal),+]) => {
        super::arm::products!($name, $width,
            "push {{r4-r11}}", "ldm r1, {{r1, r4, r8, r9}}", concat!("mov r5, #", $lane_bytes), "mla lr, r4, r5, r1",
            "and r10, r4, #1", "push {{r1, r3, r8, r9, r10}}",
            "ldm sp, {{r1, r3, r8, r9, r10}}",
            "2:", $($start,)+ "cmp r10, #0", "bne 4f",
            "3:", $($step,)+ "4:", $($step,)+ "cmp r1, lr", "bne 3b",
            "stm r2!, {{r4-r7}}", "ldm sp, {{r1, r3, r8, r9, r10}}", "cmp r2, r3", "bne 2b",
            "add sp, #20", "pop {{r4-r11}}"
        );
    };
}
pub(super) use group_loop;

group_loop! { half_products, Half, 8,
    ["ldrh r4, [r0], #2", "ldrh r5, [r0], #2", "ldrh r6, [r0], #2", "ldrh r7, [r0], #2",
     "mla r4, r4, r8, r9", "mla r5, r5, r8, r9", "mla r6, r6, r8, r9", "mla r7, r7, r8, r9"],
    ["ldrd r3, r12, [r1], #8", "ldm r0!, {{r8-r11}}",
     "mla r4, r8, r3, r4", "lsr r8, #16", "mla r4, r8, r12, r4", "mla r5, r9, r3, r5", "lsr r9, #16", "mla r5, r9, r12, r5",
     "mla r6, r10, r3, r6", "lsr r10, #16", "mla r6, r10, r12, r6", "mla r7, r11, r3, r7", "lsr r11, #16", "mla r7, r11, r12, r7"]
}

group_loop! { byte_products, Byte, 8,
    ["ldrb r4, [r0], #1", "ldrb r5, [r0], #1", "ldrb r6, [r0], #1", "ldrb r7, [r0], #1",
     "mla r4, r4, r8, r9", "mla r5, r5, r8, r9", "mla r6, r6, r8, r9", "mla r7, r7, r8, r9"],
    ["ldrd r3, r12, [r1], #8", "ldrb r9, [r0, #1]", "ldrb r10, [r0, #2]", "ldrb r11, [r0, #3]", "ldrb r8, [r0], #4",
     "mla r4, r8, r3, r4", "mla r5, r9, r3, r5", "mla r4, r10, r12, r4", "mla r5, r11, r12, r5",
     "ldrb r9, [r0, #1]", "ldrb r10, [r0, #2]", "ldrb r11, [r0, #3]", "ldrb r8, [r0], #4",
     "mla r6, r8, r3, r6", "mla r7, r9, r3, r7", "mla r6, r10, r12, r6", "mla r7, r11, r12, r7"]
}

#[inline(never)]
pub(crate) fn gaussians(groups: &mut [[i32; GROUP]], bits: u32) {
    let range = groups.as_mut_ptr_range();
    if !range.is_empty() {
        // SAFETY: touches only the range, and indexes the 256-entry table with eight bits.
        unsafe {
            asm! { "2:", "ldm {at}, {{r0-r3}}",
                ".irp x, r0, r1, r2, r3",
                r"lsl {f}, \x, {up}", r"lsr \x, \x, {bits}", "lsr {e}, {f}, #24", "ldr {e}, [{table}, {e}, lsl #2]",
                "ubfx {f}, {f}, #12, #12", "ubfx {s}, {e}, #0, #11", "mls {e}, {s}, {f}, {e}",
                r"usat \x, #5, \x", "lsr {e}, {e}, #8", r"lsr \x, {e}, \x",
                ".endr",
                "stm {at}!, {{r0-r3}}", "cmp {at}, {end}", "bne 2b",
                at = inout(reg) range.start => _, end = in(reg) range.end, table = in(reg) crate::math::EXP2_SEGMENTS.as_ptr(),
                bits = in(reg) bits, up = in(reg) 32 - bits, f = out(reg) _, e = out(reg) _, s = out(reg) _,
                out("r0") _, out("r1") _, out("r2") _, out("r3") _, options(nostack)
            }
        }
    }
}

#[inline(always)]
pub(crate) fn weighted_sum<C: Coefficient>(
    values: &[[i32; GROUP]],
    coefficients: &[[C; GROUP]],
) -> i64 {
    let (groups, mut low, mut high) = (values.len().min(coefficients.len()), 0u32, 0i32);
    macro_rules! sum {
        ($load:literal) => {
            // SAFETY: reads `groups` groups of both, and there is at least one.
            unsafe {
                asm! { "2:", "ldm {values}!, {{r0-r3}}",
                    ".irp x, r0, r1, r2, r3", $load, r"smlal {low}, {high}, \x, {c}", ".endr", "subs {groups}, #1", "bne 2b",
                    values = inout(reg) values.as_ptr() => _, at = inout(reg) coefficients.as_ptr() => _, groups = inout(reg) groups => _,
                    low = inout(reg) low, high = inout(reg) high, c = out(reg) _,
                    out("r0") _, out("r1") _, out("r2") _, out("r3") _, options(nostack, readonly)
                }
            }
        };
    }
    match size_of::<C>() {
        _ if groups == 0 => {}
        1 => sum!("ldrsb {c}, [{at}], #1"),
        2 => sum!("ldrsh {c}, [{at}], #2"),
        _ => sum!("ldr {c}, [{at}], #4"),
    }
    i64::from(high) << 32 | i64::from(low)
}
