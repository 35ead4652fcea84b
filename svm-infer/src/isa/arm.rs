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
