//! The FFT's inner loops with SMULW, which multiplies a word by either half of a twiddle.
//!
//! A butterfly always uses these registers:
//!
//! | Register | Before | After |
//! |---|---|---|
//! | r4, r5 | The twiddle w: cos and sin, then −sin and the band | The same |
//! | r8, r9 | a | a − wb |
//! | r10, r11 | b | a + wb |
//! | r12, lr | | wb / 2 |

use super::fft::{Complex, Twiddle};
use core::arch::asm;

#[inline(always)]
pub(crate) fn split_all(
    signal: &mut [i32],
    points: &mut [Complex],
    twiddles: &[Twiddle],
    lower: &mut [i64; 4],
) -> i64 {
    let leaves = split_to_pairs(signal, points, twiddles);
    if leaves.is_empty() {
        return 0;
    }
    // SAFETY: leaves are returned only for a power of two of points, with one for each pair.
    unsafe { leaf_energies(points, leaves.as_ptr(), lower) }
}

#[inline(always)]
pub(crate) fn split_to_pairs<'t>(
    signal: &mut [i32],
    points: &mut [Complex],
    twiddles: &'t [Twiddle],
) -> &'t [Twiddle] {
    let count = points.len();
    if count < 2 || !count.is_power_of_two() || signal.len() / 4 < count || twiddles.len() < count {
        return &[];
    }
    // SAFETY: the lengths were just checked. From index 1, the blocks take count / 2 − 1 twiddles.
    unsafe {
        fold(signal, points);
        split_blocks(points, twiddles.as_ptr().wrapping_add(1));
    }
    twiddles.get(count / 2..).unwrap_or_default()
}

/// Two points a turn.
///
/// | Register | Holds |
/// |---|---|
/// | r0, r6, r7, r9 | The next words of the signal's four quarters |
/// | r1, r2 | The next point, and the end of the points |
/// | r3, r4 | Two words of the first half, then their sums with r5 and r8 |
/// | r5, r8 | The two words that lie half the signal later |
/// | r10, r11, r12, lr | The differences: two points |
///
/// # Safety
///
/// The count of points is even and not zero, and the signal has four words for each.
#[inline(always)]
unsafe fn fold(signal: &mut [i32], points: &mut [Complex]) {
    let (quarter_bytes, range) = (4 * points.len(), points.as_mut_ptr_range());
    // SAFETY: stays within the points and the signal's four quarters.
    unsafe {
        asm!(
            "push {{r6, r7, r9, r11}}",
            "add r6, r0, r3",
            "add r7, r6, r3",
            "add r9, r7, r3",
            // The real parts, from the first and third quarters.
            "2:",
            "ldrd r3, r4, [r0]",
            "ldrd r5, r8, [r7], #8",
            "sub r10, r3, r5",
            "sub r12, r4, r8",
            "add r3, r5",
            "add r4, r8",
            "strd r3, r4, [r0], #8",
            // The imaginary parts, from the second and fourth.
            "ldrd r3, r4, [r6]",
            "ldrd r5, r8, [r9], #8",
            "sub r11, r3, r5",
            "sub lr, r4, r8",
            "add r3, r5",
            "add r4, r8",
            "strd r3, r4, [r6], #8",
            "stm r1!, {{r10, r11, r12, lr}}",
            "cmp r1, r2",
            "bne 2b",
            "pop {{r6, r7, r9, r11}}",
            inout("r0") signal.as_mut_ptr() => _,
            inout("r1") range.start => _,
            in("r2") range.end,
            inout("r3") quarter_bytes => _,
            out("r4") _,
            out("r5") _,
            out("r8") _,
            out("r10") _,
            out("r12") _,
            out("lr") _,
        );
    }
}

/// Splits the blocks, level by level, until each is two points. Returns the next twiddle.
///
/// | Register | Holds |
/// |---|---|
/// | r0, r6 | The next a and b, in a block's two halves |
/// | r1 | The next twiddle |
/// | r2 | The end of the points |
/// | r3 | The bytes in half a block |
/// | r7 | The end of the block's first half |
/// | Top of the stack | The first point |
///
/// # Safety
///
/// The count of points is a power of two, and count / 2 − 1 twiddles can be read.
#[inline(always)]
unsafe fn split_blocks(points: &mut [Complex], mut twiddle: *const Twiddle) -> *const Twiddle {
    let (half_bytes, range) = (4 * points.len(), points.as_mut_ptr_range());
    // SAFETY: each level runs over the points once, and reads one twiddle a block.
    unsafe {
        asm!(
            "push {{r0, r6, r7, r9, r11}}",
            "b 5f",
            // A block.
            "2:",
            "ldrd r4, r5, [r1], #8",
            "add r6, r0, r3",
            "mov r7, r6",
            // Two butterflies a turn.
            "3:",
            "ldrd r8, r9, [r0]",
            "ldrd r10, r11, [r6]",
            "smulwb r12, r10, r4",
            "smlawb r12, r11, r5, r12",
            "smulwt lr, r10, r4",
            "smlawb lr, r11, r4, lr",
            "add r10, r8, r12, lsl #1",
            "add r11, r9, lr, lsl #1",
            "sub r8, r8, r12, lsl #1",
            "sub r9, r9, lr, lsl #1",
            "strd r10, r11, [r0], #8",
            "strd r8, r9, [r6], #8",
            "ldrd r8, r9, [r0]",
            "ldrd r10, r11, [r6]",
            "smulwb r12, r10, r4",
            "smlawb r12, r11, r5, r12",
            "smulwt lr, r10, r4",
            "smlawb lr, r11, r4, lr",
            "add r10, r8, r12, lsl #1",
            "add r11, r9, lr, lsl #1",
            "sub r8, r8, r12, lsl #1",
            "sub r9, r9, lr, lsl #1",
            "strd r10, r11, [r0], #8",
            "strd r8, r9, [r6], #8",
            "cmp r0, r7",
            "bne 3b",
            "mov r0, r6",
            "cmp r0, r2",
            "bne 2b",
            // The next level has blocks of half the size.
            "ldr r0, [sp]",
            "lsr r3, #1",
            "5:",
            "cmp r3, #8",
            "bhi 2b",
            "pop {{r0, r6, r7, r9, r11}}",
            in("r0") range.start,
            inout("r1") twiddle,
            in("r2") range.end,
            inout("r3") half_bytes => _,
            out("r4") _,
            out("r5") _,
            out("r8") _,
            out("r10") _,
            out("r12") _,
            out("lr") _,
        );
    }
    twiddle
}

/// The last split: adds each lower bin's energy to its band, and returns that of the upper bins.
///
/// | Register | Holds |
/// |---|---|
/// | r0, r2 | The next pair of points, and the end of the points |
/// | r1 | The next twiddle |
/// | r3 | The four lower bands |
/// | r6, r7 | The top band's energy |
///
/// # Safety
///
/// The count of points is even and not zero, and a twiddle can be read for each pair.
#[inline(always)]
unsafe fn leaf_energies(points: &[Complex], twiddle: *const Twiddle, lower: &mut [i64; 4]) -> i64 {
    let range = points.as_ptr_range();
    let (low, high): (u32, i32);
    // SAFETY: reads each pair of points and its twiddle; two bits index the four bands.
    unsafe {
        asm!(
            "push {{r6, r7, r9, r11}}",
            "movs r6, #0",
            "movs r7, #0",
            "2:",
            "ldrd r4, r5, [r1], #8",
            "ldm r0!, {{r8-r11}}",
            "smulwb r12, r10, r4",
            "smlawb r12, r11, r5, r12",
            "smulwt lr, r10, r4",
            "smlawb lr, r11, r4, lr",
            "add r10, r8, r12, lsl #1",
            "add r11, r9, lr, lsl #1",
            "sub r8, r8, r12, lsl #1",
            "sub r9, r9, lr, lsl #1",
            // a − wb is in the top band, and a + wb in the twiddle's.
            "smlal r6, r7, r8, r8",
            "smlal r6, r7, r9, r9",
            "ubfx r5, r5, #16, #2",
            "add r5, r3, r5, lsl #3",
            "ldrd r8, r9, [r5]",
            "smlal r8, r9, r10, r10",
            "smlal r8, r9, r11, r11",
            "strd r8, r9, [r5]",
            "cmp r0, r2",
            "bne 2b",
            "mov r0, r6",
            "mov r1, r7",
            "pop {{r6, r7, r9, r11}}",
            inout("r0") range.start => low,
            inout("r1") twiddle => high,
            in("r2") range.end,
            in("r3") lower.as_mut_ptr(),
            out("r4") _,
            out("r5") _,
            out("r8") _,
            out("r10") _,
            out("r12") _,
            out("lr") _,
        );
    }
    i64::from(high) << 32 | i64::from(low)
}

/// | Register | Holds |
/// |---|---|
/// | r0, r2 | The next pair of points, and the end of the points |
/// | r1 | The next twiddle |
/// | r3, r6 | The energies, and how many there are |
/// | r4 | After the butterfly, a bin's band and then its energy's address |
#[inline(never)]
pub(crate) fn add_leaves(pairs: &[[Complex; 2]], leaves: &[Twiddle], energies: &mut [i64]) {
    if pairs.is_empty() || leaves.len() < pairs.len() {
        return;
    }
    // SAFETY: reads each pair and its twiddle, and compares each band with the count of energies.
    unsafe {
        asm!(
            "push {{r6, r7, r9, r11}}",
            "mov r6, r4",
            "2:",
            "ldrd r4, r5, [r1], #8",
            "ldm r0!, {{r8-r11}}",
            "smulwb r12, r10, r4",
            "smlawb r12, r11, r5, r12",
            "smulwt lr, r10, r4",
            "smlawb lr, r11, r4, lr",
            "add r10, r8, r12, lsl #1",
            "add r11, r9, lr, lsl #1",
            "sub r8, r8, r12, lsl #1",
            "sub r9, r9, lr, lsl #1",
            // a + wb goes to the band in the low byte.
            "ubfx r4, r5, #16, #8",
            "cmp r4, r6",
            "bhs 3f",
            "add r4, r3, r4, lsl #3",
            "ldrd r12, lr, [r4]",
            "smlal r12, lr, r10, r10",
            "smlal r12, lr, r11, r11",
            "strd r12, lr, [r4]",
            // a − wb goes to the one in the high byte.
            "3:",
            "lsr r4, r5, #24",
            "cmp r4, r6",
            "bhs 4f",
            "add r4, r3, r4, lsl #3",
            "ldrd r12, lr, [r4]",
            "smlal r12, lr, r8, r8",
            "smlal r12, lr, r9, r9",
            "strd r12, lr, [r4]",
            "4:",
            "cmp r0, r2",
            "bne 2b",
            "pop {{r6, r7, r9, r11}}",
            inout("r0") pairs.as_ptr() => _,
            inout("r1") leaves.as_ptr() => _,
            in("r2") pairs.as_ptr_range().end,
            in("r3") energies.as_mut_ptr(),
            inout("r4") energies.len() => _,
            out("r5") _,
            out("r8") _,
            out("r10") _,
            out("r12") _,
            out("lr") _,
        );
    }
}
