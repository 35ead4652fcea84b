//! What the Arm back ends share: the checks that make their routines safe to run.
//!
//! Their assembly has one instruction a line and no `.rept`, `.irp` or `.macro`. LLVM takes a
//! block's size from its count of lines, and places branches and constants out of reach if that
//! is too small. `.if` is safe, as it can only make a block shorter.
//!
//! `asm!` cannot be given r6 or r7, nor always r9 and r11, so a routine that needs them saves them
//! itself, as a function would.

use super::{Hits, Operand, Taps};
use crate::format::{GROUP, Width};

/// An [`Operand`] as four words, which a product routine loads with one instruction.
#[repr(C)]
pub(super) struct Arguments {
    lanes: *const i32,
    pairs: usize,
    lead: i32,
    offset: i32,
}

impl Arguments {
    #[inline(always)]
    pub fn new(&Operand { lanes, lead, offset }: &Operand<'_>) -> Self {
        Self { lanes: lanes.as_ptr(), pairs: lanes.len() / 2, lead, offset }
    }
}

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

/// Whether there is at least one lane, and for each an input and an entry of the scaler.
#[inline(always)]
pub(super) fn can_scale(short: bool, floats: Option<&[u32]>, scaler: &[u32], lanes: usize) -> bool {
    let entries = if short { scaler.len() } else { scaler.len() / 2 };
    lanes != 0 && entries >= lanes && floats.is_none_or(|floats| floats.len() >= lanes)
}

/// The bytes from just past a sum to each of its taps, if there is at least one sum and the level has
/// every tap.
#[inline(always)]
pub(super) fn tap_offsets(sums: &[u32], level: &[u32], [a, b, c]: Taps) -> Option<[usize; 3]> {
    // The assembly reaches the level from the sums' address, so its provenance must be exposed.
    let start = level.as_ptr().expose_provenance().wrapping_sub(sums.as_ptr().addr() + 4);
    let offset = |tap: u8| start.wrapping_add(4 * usize::from(tap));
    let is_whole = !sums.is_empty()
        && level.len() >= sums.len() + Hits::REACH
        && usize::from(a.max(b).max(c)) <= Hits::REACH;
    is_whole.then(|| [offset(a), offset(b), offset(c)])
}
