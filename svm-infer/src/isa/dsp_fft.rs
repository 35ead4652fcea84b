//! The FFT's inner loops with SMULW, which multiplies a word by either half of a twiddle.

use super::fft::{Complex, Twiddle};
use core::arch::asm;

/// Turns a in (r8, r9) and b in (r10, r11) into a + wb in (r10, r11) and a − wb in (r8, r9), for
/// the twiddle in (r4, r5).
macro_rules! butterfly {
    () => {
        "smulwb r12, r10, r4\n smlawb r12, r11, r5, r12\n smulwt lr, r10, r4\n smlawb lr, r11, r4, lr
         add r10, r8, r12, lsl #1\n add r11, r9, lr, lsl #1\n sub r8, r8, r12, lsl #1\n sub r9, r9, lr, lsl #1"
    };
}

#[inline(always)]
pub(crate) fn split_all(
    signal: &mut [i32],
    points: &mut [Complex],
    twiddles: &[Twiddle],
    lower: &mut [i64; 4],
) -> i64 {
    let count = points.len();
    if count < 2 || !count.is_power_of_two() || signal.len() / 4 < count || twiddles.len() < count {
        return 0;
    }
    let (range, mut twiddle) = (points.as_mut_ptr_range(), twiddles.as_ptr().wrapping_add(1));
    // SAFETY: folds two points a turn, within `points` and the signal's four quarters.
    unsafe {
        asm! { "push {{r6, r7, r9, r11}}", "add r6, r0, r3", "add r7, r6, r3", "add r9, r7, r3",
            "2:", "ldrd r3, r4, [r0]", "ldrd r5, r8, [r7], #8", "sub r10, r3, r5", "sub r12, r4, r8", "add r3, r5", "add r4, r8", "strd r3, r4, [r0], #8",
            "ldrd r3, r4, [r6]", "ldrd r5, r8, [r9], #8", "sub r11, r3, r5", "sub lr, r4, r8", "add r3, r5", "add r4, r8", "strd r3, r4, [r6], #8",
            "stm r1!, {{r10, r11, r12, lr}}", "cmp r1, r2", "bne 2b", "pop {{r6, r7, r9, r11}}",
            inout("r0") signal.as_mut_ptr() => _, inout("r1") range.start => _, in("r2") range.end, inout("r3") 4 * count => _,
            out("r4") _, out("r5") _, out("r8") _, out("r10") _, out("r12") _, out("lr") _
        }
    }
    // SAFETY: for each half block (r3 bytes) down to two points, runs over `points` two butterflies
    // a turn. That takes count / 2 − 1 twiddles in all.
    unsafe {
        asm! { "push {{r0, r6, r7, r9, r11}}", "b 5f",
            "2:", "ldrd r4, r5, [r1], #8", "add r6, r0, r3", "mov r7, r6",
            "3:", ".rept 2", "ldrd r8, r9, [r0]", "ldrd r10, r11, [r6]", butterfly!(), "strd r10, r11, [r0], #8", "strd r8, r9, [r6], #8", ".endr",
            "cmp r0, r7", "bne 3b", "mov r0, r6", "cmp r0, r2", "bne 2b", "ldr r0, [sp]", "lsr r3, #1",
            "5:", "cmp r3, #8", "bhi 2b", "pop {{r0, r6, r7, r9, r11}}",
            in("r0") range.start, inout("r1") twiddle, in("r2") range.end, inout("r3") 4 * count => _,
            out("r4") _, out("r5") _, out("r8") _, out("r10") _, out("r12") _, out("lr") _
        }
    }
    let (low, high): (u32, i32);
    // SAFETY: reads each pair of points and the last count / 2 twiddles; two bits index the four bands.
    unsafe {
        asm! { "push {{r6, r7, r9, r11}}", "movs r6, #0", "movs r7, #0",
            "2:", "ldrd r4, r5, [r1], #8", "ldm r0!, {{r8-r11}}", butterfly!(), "smlal r6, r7, r8, r8", "smlal r6, r7, r9, r9",
            "ubfx r5, r5, #16, #2", "add r5, r3, r5, lsl #3", "ldrd r8, r9, [r5]", "smlal r8, r9, r10, r10", "smlal r8, r9, r11, r11",
            "strd r8, r9, [r5]", "cmp r0, r2", "bne 2b", "mov r0, r6", "mov r1, r7", "pop {{r6, r7, r9, r11}}",
            inout("r0") range.start => low, inout("r1") twiddle => high, in("r2") range.end, in("r3") lower.as_mut_ptr(),
            out("r4") _, out("r5") _, out("r8") _, out("r10") _, out("r12") _, out("lr") _
        }
    }
    i64::from(high) << 32 | i64::from(low)
}
