//! What the Arm back ends share: the checks that make their product routines safe to run.

use super::Operand;
use crate::format::{GROUP, Width};

/// Whether there is at least one pair of lanes and one group, and words for every group.
#[inline(always)]
pub(super) fn is_whole(
    width: Width,
    words: &[u32],
    operand: &Operand<'_>,
    sums: &[[i32; GROUP]],
) -> bool {
    let pairs = operand.lanes.len() / 2;
    // The first two bounds keep the product from overflowing.
    (1..1 << 14).contains(&pairs)
        && (1..=64).contains(&sums.len())
        && words.len() >= sums.len() * (2 * pairs + 1) * width.bytes()
}

/// Defines a product routine from assembly that finds the vectors in r0, (lanes, pairs, lead,
/// offset) at r1, and the sums from r2 up to r3. It needs more registers than `asm!` can be given,
/// so it saves the others itself, as a function would.
macro_rules! products {
    ($name:ident, $width:ident, $($line:expr),+) => {
        #[inline(never)]
        pub(crate) fn $name(words: &[u32], operand: &super::Operand<'_>, sums: &mut [[i32; 4]]) {
            if super::arm::is_whole(crate::format::Width::$width, words, operand, sums) {
                let fields = [operand.lanes.as_ptr().expose_provenance(), operand.lanes.len() / 2, operand.lead as usize, operand.offset as usize];
                let range = sums.as_mut_ptr_range();
                // SAFETY: reads the lanes, and one group of words for each group of sums that it writes.
                unsafe {
                    core::arch::asm!($($line,)+ inout("r0") words.as_ptr() => _, inout("r1") &raw const fields => _,
                        inout("r2") range.start => _, inout("r3") range.end => _, out("r12") _, out("lr") _);
                }
            }
        }
    };
}
pub(super) use products;

/// Defines a scaling routine from the assembly of its loop, which finds the inputs in r0, the
/// scaler's entries of `$words` words in r1, the lanes from r2 up to r12, and the limit in r8.
///
/// The loop starts at 2, stores r6 at 3 and ends at 7. It goes to 4, with the input in r4 and the
/// multiplier in r7, if the product is out of range, and to 5 if the lane in r6 is. `$unread` bytes of
/// the entry are then still to be passed over.
///
/// Rounding is free: shifting the product, complemented if the input is negative, leaves the half in
/// the carry, and adding the offset takes it in.
macro_rules! scaling {
    ($name:ident, $words:literal, $unread:literal, $($line:expr),+) => {
        #[inline(always)]
        pub(crate) fn $name(floats: Option<&[u32]>, scaler: &[u32], limit: i32, lanes: &mut [i32]) -> Option<bool> {
            let (count, core::ops::Range { start, end }) = (lanes.len(), lanes.as_mut_ptr_range());
            if count == 0 || scaler.len() / $words < count || floats.is_some_and(|floats| floats.len() < count) {
                return None;
            }
            // 1 once an input was clipped, and 2 for NaN; meanwhile it is on top of the stack.
            let outcome: usize;
            // SAFETY: reads an input and an entry for each lane that it writes, and there is at least one.
            unsafe {
                core::arch::asm!("mov r12, r4", "mov r4, r8", "mov r8, r3", "movs r3, #0", "push {{r3-r7}}", $($line,)+ "b 7f",
                    "4:", concat!("adds r1, #", $unread), "movs r3, #2", "lsls r5, r4, #1", "movs r6, #255", "lsls r6, #24", "cmp r5, r6", "bhi 6f",
                    "movs r6, r7", "beq 3b", "movs r6, r4",
                    "5:", "asrs r5, r6, #31", "mov r6, r8", "eors r6, r5", "subs r6, r5", "movs r5, #1", "str r5, [sp]", "b 3b",
                    "6:", "str r3, [sp]",
                    "7:", "pop {{r3-r7}}", "mov r8, r4",
                    inout("r0") floats.map_or(start.cast_const().cast(), <[u32]>::as_ptr) => _, inout("r1") scaler.as_ptr() => _,
                    inout("r2") start => _, inout("r3") limit => outcome, inout("r4") end => _, out("r12") _, out("lr") _);
            }
            (outcome != 2).then_some(outcome != 0)
        }
    };
}
pub(super) use scaling;
