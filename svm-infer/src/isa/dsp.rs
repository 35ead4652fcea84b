//! The DSP extension of Cortex-M4, M7 and M33: two 16-bit products an instruction.

use super::arm::{Arguments, is_whole};
pub(crate) use super::dsp_fft::{add_leaves, split_all, split_to_pairs};
pub(crate) use super::portable::pack_halves as pack;
pub(crate) use super::thumb2::*;
use super::{Crossings, Operand, Summary, portable};
use crate::format::{GROUP, Width};
use core::arch::asm;

/// | Register | Holds |
/// |---|---|
/// | r0 | The next coordinates |
/// | r1, lr | The next pair of lanes, and the end of the lanes |
/// | r2 | The next group of sums |
/// | r3 | A pair of lanes |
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
            "mov r5, #4",
            "mla lr, r4, r5, r1",
            "and r10, r4, #1",
            "push {{r1, r3, r8, r9, r10}}",
            "ldm sp, {{r1, r3, r8, r9, r10}}",
            // Each group's sums start at offset + lead · the vector's lead.
            "2:",
            "ldrd r5, r7, [r0], #8",
            "smlabb r4, r5, r8, r9",
            "smlatb r5, r5, r8, r9",
            "smlabb r6, r7, r8, r9",
            "smlatb r7, r7, r8, r9",
            "cmp r10, #0",
            "bne 4f",
            // Two pairs of lanes a turn.
            "3:",
            "ldr r3, [r1], #4",
            "ldm r0!, {{r8-r11}}",
            "smlad r4, r8, r3, r4",
            "smlad r5, r9, r3, r5",
            "smlad r6, r10, r3, r6",
            "smlad r7, r11, r3, r7",
            // An odd count of pairs enters here.
            "4:",
            "ldr r3, [r1], #4",
            "ldm r0!, {{r8-r11}}",
            "smlad r4, r8, r3, r4",
            "smlad r5, r9, r3, r5",
            "smlad r6, r10, r3, r6",
            "smlad r7, r11, r3, r7",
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
            "mov r5, #4",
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
            "ldr r3, [r1], #4",
            "ldrd r9, r11, [r0], #8",
            "uxtb16 r8, r9",
            "uxtb16 r9, r9, ror #8",
            "uxtb16 r10, r11",
            "uxtb16 r11, r11, ror #8",
            "smlad r4, r8, r3, r4",
            "smlad r5, r9, r3, r5",
            "smlad r6, r10, r3, r6",
            "smlad r7, r11, r3, r7",
            // An odd count of pairs enters here.
            "4:",
            "ldr r3, [r1], #4",
            "ldrd r9, r11, [r0], #8",
            "uxtb16 r8, r9",
            "uxtb16 r9, r9, ror #8",
            "uxtb16 r10, r11",
            "uxtb16 r11, r11, ror #8",
            "smlad r4, r8, r3, r4",
            "smlad r5, r9, r3, r5",
            "smlad r6, r10, r3, r6",
            "smlad r7, r11, r3, r7",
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

/// r0 to r3 hold eight samples. `least` and `most` each hold two extremes, one for each half of a
/// word: SSUB16 compares both halves, and SEL picks by its flags.
#[inline(always)]
pub(crate) fn summarise(pairs: &[u32]) -> Summary {
    let (groups, rest) = pairs.as_chunks::<4>();
    let Summary { mut sum, least, most } = portable::summarise(rest);
    let (mut least, mut most) = (least << 16 | least & 0xFFFF, most << 16 | most & 0xFFFF);
    if !groups.is_empty() {
        // SAFETY: reads the groups once.
        unsafe {
            asm!(
                "2:",
                "ldm {at}!, {{r0-r3}}",
                "smlad {sum}, r0, {ones}, {sum}",
                "ssub16 {unused}, r0, {least}",
                "sel {least}, {least}, r0",
                "ssub16 {unused}, r0, {most}",
                "sel {most}, r0, {most}",
                "smlad {sum}, r1, {ones}, {sum}",
                "ssub16 {unused}, r1, {least}",
                "sel {least}, {least}, r1",
                "ssub16 {unused}, r1, {most}",
                "sel {most}, r1, {most}",
                "smlad {sum}, r2, {ones}, {sum}",
                "ssub16 {unused}, r2, {least}",
                "sel {least}, {least}, r2",
                "ssub16 {unused}, r2, {most}",
                "sel {most}, r2, {most}",
                "smlad {sum}, r3, {ones}, {sum}",
                "ssub16 {unused}, r3, {least}",
                "sel {least}, {least}, r3",
                "ssub16 {unused}, r3, {most}",
                "sel {most}, r3, {most}",
                "subs {left}, #1",
                "bne 2b",
                at = inout(reg) groups.as_ptr() => _,
                left = inout(reg) groups.len() => _,
                ones = in(reg) 0x1_0001,
                sum = inout(reg) sum,
                least = inout(reg) least,
                most = inout(reg) most,
                unused = out(reg) _,
                out("r0") _,
                out("r1") _,
                out("r2") _,
                out("r3") _,
                options(nostack, readonly),
            );
        }
    }
    Summary {
        sum,
        least: (least >> 16).min((least as i16).into()),
        most: (most >> 16).max((most as i16).into()),
    }
}

/// r0 to r3 hold four centred samples. The other registers are named.
#[inline(always)]
pub(crate) fn centre(samples: &[i16], signal: &mut [i32], crossings: &mut Crossings) {
    // Words must be aligned, so a ring that starts on an odd sample gives that one first.
    let (head, words, _) = bytemuck::pod_align_to::<i16, [u32; 2]>(samples);
    portable::centre(head, signal, crossings);
    let done = head.len() + 4 * words.len();
    if let Some(slots) = signal.get_mut(head.len()..done).filter(|slots| !slots.is_empty()) {
        // SAFETY: reads the words once, and writes four slots for each two.
        unsafe {
            asm!(
                "2:",
                "ldrd r1, r3, [{at}], #8",
                "smlabb r0, r1, {unit}, {minus_mean}",
                "smlatb r1, r1, {unit}, {minus_mean}",
                "smlabb r2, r3, {unit}, {minus_mean}",
                "smlatb r3, r3, {unit}, {minus_mean}",
                "stm {to}!, {{r0-r3}}",
                // Neighbours of unlike sign leave the top bit set.
                "eor {previous}, r0",
                "eor r0, r1",
                "eor r1, r2",
                "eor r2, r3",
                "add {count}, {count}, {previous}, lsr #31",
                "add {count}, {count}, r0, lsr #31",
                "add {count}, {count}, r1, lsr #31",
                "add {count}, {count}, r2, lsr #31",
                "mov {previous}, r3",
                "subs {left}, #1",
                "bne 2b",
                at = inout(reg) words.as_ptr() => _,
                to = inout(reg) slots.as_mut_ptr() => _,
                left = inout(reg) words.len() => _,
                unit = in(reg) crossings.unit,
                minus_mean = in(reg) -crossings.mean,
                previous = inout(reg) crossings.previous,
                count = inout(reg) crossings.count,
                out("r0") _,
                out("r1") _,
                out("r2") _,
                out("r3") _,
                options(nostack),
            );
        }
    }
    portable::centre(
        samples.get(done..).unwrap_or_default(),
        signal.get_mut(done..).unwrap_or_default(),
        crossings,
    );
}

/// Four samples a turn, where both arrays are aligned. r0 and r2 hold samples, and x and y weights.
#[inline(always)]
pub(crate) fn taper<const BACKWARDS: bool>(
    samples: &[i16],
    weights: &[i16],
    shift: u32,
    signal: &mut [i32],
) {
    let (groups, count) = (bytemuck::try_cast_slice::<_, [u32; 2]>, samples.len());
    let (Ok(samples @ [_, ..]), Ok(own), true) =
        (groups(samples), groups(weights), weights.len() == count && signal.len() == count)
    else {
        return portable::taper::<BACKWARDS>(samples, weights, shift, signal);
    };
    // SAFETY: the three arrays have the same number of groups, and each is passed once.
    unsafe {
        asm!(
            "2:",
            "ldrd r0, r2, [{at}], #8",
            ".if {backwards}",
            "ldrd {y}, {x}, [{weight}, #-8]!",
            "smultb r1, r0, {x}",
            "smulbt r0, r0, {x}",
            "smultb r3, r2, {y}",
            "smulbt r2, r2, {y}",
            ".else",
            "ldrd {x}, {y}, [{weight}], #8",
            "smultt r1, r0, {x}",
            "smulbb r0, r0, {x}",
            "smultt r3, r2, {y}",
            "smulbb r2, r2, {y}",
            ".endif",
            "asr r0, {shift}",
            "asr r1, {shift}",
            "asr r2, {shift}",
            "asr r3, {shift}",
            "stm {to}!, {{r0-r3}}",
            "cmp {at}, {end}",
            "bne 2b",
            backwards = const BACKWARDS as u8,
            at = inout(reg) samples.as_ptr() => _,
            end = in(reg) samples.as_ptr_range().end,
            weight = inout(reg) if BACKWARDS { own.as_ptr_range().end } else { own.as_ptr() } => _,
            to = inout(reg) signal.as_mut_ptr() => _,
            shift = in(reg) shift & 31,
            x = out(reg) _,
            y = out(reg) _,
            out("r0") _,
            out("r1") _,
            out("r2") _,
            out("r3") _,
            options(nostack),
        );
    }
}

/// Sixteen samples a turn. r0 to r3 hold eight of the first channel, and x and y four of the second.
#[inline(never)]
pub(crate) fn cross_sum(first: &[u32], second: &[u32]) -> i64 {
    let ((first, first_rest), (second, second_rest)) =
        (first.as_chunks::<8>(), second.as_chunks::<8>());
    let (groups, mut low, mut high) = (first.len().min(second.len()), 0u32, 0i32);
    if groups != 0 {
        // SAFETY: reads `groups` groups of both.
        unsafe {
            asm!(
                "2:",
                "ldm {first}!, {{r0-r3}}",
                "ldrd {x}, {y}, [{second}], #8",
                "smlald {low}, {high}, r0, {x}",
                "smlald {low}, {high}, r1, {y}",
                "ldrd {x}, {y}, [{second}], #8",
                "smlald {low}, {high}, r2, {x}",
                "smlald {low}, {high}, r3, {y}",
                "ldm {first}!, {{r0-r3}}",
                "ldrd {x}, {y}, [{second}], #8",
                "smlald {low}, {high}, r0, {x}",
                "smlald {low}, {high}, r1, {y}",
                "ldrd {x}, {y}, [{second}], #8",
                "smlald {low}, {high}, r2, {x}",
                "smlald {low}, {high}, r3, {y}",
                "subs {groups}, #1",
                "bne 2b",
                first = inout(reg) first.as_ptr() => _,
                second = inout(reg) second.as_ptr() => _,
                groups = inout(reg) groups => _,
                low = inout(reg) low,
                high = inout(reg) high,
                x = out(reg) _,
                y = out(reg) _,
                out("r0") _,
                out("r1") _,
                out("r2") _,
                out("r3") _,
                options(nostack, readonly),
            );
        }
    }
    let sum = i64::from(high) << 32 | i64::from(low);
    if first_rest.is_empty() { sum } else { sum + portable::cross_sum(first_rest, second_rest) }
}
