//! The DSP extension of Cortex-M4, M7 and M33: two 16-bit products an instruction.

pub(crate) use super::dsp_fft::split_all;
pub(crate) use super::portable::pack_halves as pack;
use super::thumb2::group_loop;
pub(crate) use super::thumb2::*;
use super::{Crossings, Summary, portable};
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
    let (groups, rest) = pairs.as_chunks::<4>();
    let Summary { mut sum, least, most } = portable::summarise(rest);
    let (mut least, mut most) = (least << 16 | least & 0xFFFF, most << 16 | most & 0xFFFF);
    if !groups.is_empty() {
        // SAFETY: reads the groups once.
        unsafe {
            asm! { "2:", "ldm {at}!, {{r0-r3}}", ".irp x, r0, r1, r2, r3", r"smlad {sum}, \x, {ones}, {sum}",
                r"ssub16 {t}, \x, {least}", r"sel {least}, {least}, \x", r"ssub16 {t}, \x, {most}", r"sel {most}, \x, {most}", ".endr",
                "subs {left}, #1", "bne 2b",
                at = inout(reg) groups.as_ptr() => _, left = inout(reg) groups.len() => _, ones = in(reg) 0x1_0001,
                sum = inout(reg) sum, least = inout(reg) least, most = inout(reg) most, t = out(reg) _,
                out("r0") _, out("r1") _, out("r2") _, out("r3") _, options(nostack, readonly)
            }
        }
    }
    Summary {
        sum,
        least: (least >> 16).min((least as i16).into()),
        most: (most >> 16).max((most as i16).into()),
    }
}

#[inline(always)]
pub(crate) fn centre(samples: &[i16], signal: &mut [i32], crossings: &mut Crossings) {
    // Words must be aligned, so a ring that starts on an odd sample gives that one first.
    let (head, words, _) = bytemuck::pod_align_to::<i16, [u32; 2]>(samples);
    portable::centre(head, signal, crossings);
    let done = head.len() + 4 * words.len();
    if let Some(slots) = signal.get_mut(head.len()..done).filter(|slots| !slots.is_empty()) {
        // SAFETY: reads the words once, and writes four slots for each two.
        unsafe {
            asm! { "2:", "ldrd r1, r3, [{at}], #8",
                "smlabb r0, r1, {unit}, {less}", "smlatb r1, r1, {unit}, {less}", "smlabb r2, r3, {unit}, {less}", "smlatb r3, r3, {unit}, {less}",
                "stm {to}!, {{r0-r3}}", "eor {previous}, r0", "eor r0, r1", "eor r1, r2", "eor r2, r3",
                ".irp x, {previous}, r0, r1, r2", r"add {count}, {count}, \x, lsr #31", ".endr", "mov {previous}, r3", "subs {left}, #1", "bne 2b",
                at = inout(reg) words.as_ptr() => _, to = inout(reg) slots.as_mut_ptr() => _, left = inout(reg) words.len() => _,
                unit = in(reg) crossings.unit, less = in(reg) -crossings.mean, previous = inout(reg) crossings.previous, count = inout(reg) crossings.count,
                out("r0") _, out("r1") _, out("r2") _, out("r3") _, options(nostack)
            }
        }
    }
    portable::centre(
        samples.get(done..).unwrap_or_default(),
        signal.get_mut(done..).unwrap_or_default(),
        crossings,
    );
}

#[inline(never)]
pub(crate) fn cross_sum(first: &[u32], second: &[u32]) -> i64 {
    let ((first, first_rest), (second, second_rest)) =
        (first.as_chunks::<8>(), second.as_chunks::<8>());
    let (groups, mut low, mut high) = (first.len().min(second.len()), 0u32, 0i32);
    if groups != 0 {
        // SAFETY: reads `groups` groups of both.
        unsafe {
            asm! { "2:", ".rept 2", "ldm {a}!, {{r0-r3}}",
                "ldrd {x}, {y}, [{b}], #8", "smlald {low}, {high}, r0, {x}", "smlald {low}, {high}, r1, {y}",
                "ldrd {x}, {y}, [{b}], #8", "smlald {low}, {high}, r2, {x}", "smlald {low}, {high}, r3, {y}",
                ".endr", "subs {groups}, #1", "bne 2b",
                a = inout(reg) first.as_ptr() => _, b = inout(reg) second.as_ptr() => _, groups = inout(reg) groups => _,
                low = inout(reg) low, high = inout(reg) high, x = out(reg) _, y = out(reg) _,
                out("r0") _, out("r1") _, out("r2") _, out("r3") _, options(nostack, readonly)
            }
        }
    }
    let sum = i64::from(high) << 32 | i64::from(low);
    if first_rest.is_empty() { sum } else { sum + portable::cross_sum(first_rest, second_rest) }
}
