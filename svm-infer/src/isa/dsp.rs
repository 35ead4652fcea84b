//! The DSP extension of Cortex-M4, M7 and M33: two 16-bit products an instruction.

use super::Summary;
pub(crate) use super::dsp_fft::{fold, leaf_energies, split_blocks};
pub(crate) use super::portable::pack_halves as pack;
use super::thumb2::group_loop;
pub(crate) use super::thumb2::*;
use core::arch::asm;

group_loop! { half_products, Half, 4,
    ["ldrd r5, r7, [r0], #8", "smlabb r4, r5, r8, r9", "smlatb r5, r5, r8, r9", "smlabb r6, r7, r8, r9", "smlatb r7, r7, r8, r9"],
    ["ldr r3, [r1], #4", "ldm r0!, {{r8-r11}}",
     "smlad r4, r8, r3, r4", "smlad r5, r9, r3, r5", "smlad r6, r10, r3, r6", "smlad r7, r11, r3, r7"]
}

group_loop! { byte_products, Byte, 4,
    ["ldrb r4, [r0], #1", "ldrb r5, [r0], #1", "ldrb r6, [r0], #1", "ldrb r7, [r0], #1",
     "mla r4, r4, r8, r9", "mla r5, r5, r8, r9", "mla r6, r6, r8, r9", "mla r7, r7, r8, r9"],
    ["ldr r3, [r1], #4", "ldrd r9, r11, [r0], #8", "uxtb16 r8, r9", "uxtb16 r9, r9, ror #8", "uxtb16 r10, r11", "uxtb16 r11, r11, ror #8",
     "smlad r4, r8, r3, r4", "smlad r5, r9, r3, r5", "smlad r6, r10, r3, r6", "smlad r7, r11, r3, r7"]
}

#[inline(always)]
pub(crate) fn summarise(pairs: &[u32]) -> Summary {
    let (mut sum, mut least, mut most) = (0i32, 0x7FFF_7FFFi32, 0x8000_8000u32 as i32);
    if !pairs.is_empty() {
        // SAFETY: reads the slice once.
        unsafe {
            asm! { "2:", "ldr {x}, [{at}], #4", "smlad {sum}, {x}, {ones}, {sum}",
                "ssub16 {t}, {x}, {least}", "sel {least}, {least}, {x}", "ssub16 {t}, {x}, {most}", "sel {most}, {x}, {most}",
                "subs {left}, #1", "bne 2b",
                at = inout(reg) pairs.as_ptr() => _, left = inout(reg) pairs.len() => _, ones = in(reg) 0x1_0001,
                sum = inout(reg) sum, least = inout(reg) least, most = inout(reg) most, x = out(reg) _, t = out(reg) _,
                options(nostack, readonly)
            }
        }
    }
    Summary { sum, least: (least >> 16).min((least as i16).into()), most: (most >> 16).max((most as i16).into()) }
}

#[inline(never)]
pub(crate) fn cross_sum(first: &[u32], second: &[u32]) -> i64 {
    let ((first, first_rest), (second, second_rest)) = (first.as_chunks::<4>(), second.as_chunks::<4>());
    let (groups, mut low, mut high) = (first.len().min(second.len()), 0u32, 0i32);
    if groups != 0 {
        // SAFETY: reads `groups` groups of both.
        unsafe {
            asm! { "2:", "ldm {a}!, {{r0-r3}}",
                "ldrd {x}, {y}, [{b}], #8", "smlald {low}, {high}, r0, {x}", "smlald {low}, {high}, r1, {y}",
                "ldrd {x}, {y}, [{b}], #8", "smlald {low}, {high}, r2, {x}", "smlald {low}, {high}, r3, {y}",
                "subs {groups}, #1", "bne 2b",
                a = inout(reg) first.as_ptr() => _, b = inout(reg) second.as_ptr() => _, groups = inout(reg) groups => _,
                low = inout(reg) low, high = inout(reg) high, x = out(reg) _, y = out(reg) _,
                out("r0") _, out("r1") _, out("r2") _, out("r3") _, options(nostack, readonly)
            }
        }
    }
    let sum = i64::from(high) << 32 | i64::from(low);
    if first_rest.is_empty() { sum } else { sum + super::portable::cross_sum(first_rest, second_rest) }
}
