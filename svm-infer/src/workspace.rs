//! Divides the caller's memory.

use crate::Error;
use crate::format::GROUP;
use crate::load::Parts;
use bytemuck::Pod;

/// Kernel values are made, then summed, this many at a time.
pub const BLOCK: usize = 64;
/// Bytes that aligning a caller's buffer to 8 can cost.
pub(crate) const SLACK: usize = 7;

/// The arrays that one prediction works in.
pub struct Workspace<'w> {
    /// One accumulator an output; afterwards the scores, packed at the start.
    pub(crate) sums: &'w mut [i64],
    /// The scaled inputs, padded to a whole group; afterwards each class's evidence.
    pub(crate) lanes: &'w mut [i32],
    /// The projected input and one block of kernel values.
    pub(crate) values: &'w mut [i32],
}

impl<'w> Workspace<'w> {
    /// In double words.
    #[inline(always)]
    fn lengths(parts: &Parts<'_>) -> [usize; 3] {
        let shape = parts.shape;
        let words = |count: u32| ((count as usize + GROUP - 1) & !(GROUP - 1)) / 2;
        let block = words(shape.vectors).min(BLOCK / 2);
        let lanes = words(shape.features.max(shape.classes.into()));
        [parts.outputs, lanes, usize::from(shape.projected) / 2 + block]
    }

    #[inline(always)]
    pub(crate) fn bytes(parts: &Parts<'_>) -> usize {
        let [sums, lanes, values] = Self::lengths(parts);
        SLACK + 8 * (sums + lanes + values)
    }

    #[inline(always)]
    pub(crate) fn new(parts: &Parts<'_>, memory: &'w mut [u8]) -> Result<Self, Error> {
        let ([sums, lanes, values], needed) = (Self::lengths(parts), Self::bytes(parts));
        let divide = |memory: &'w mut [u8]| {
            let all: &mut [i64] = bytemuck::pod_align_to_mut(memory.get_mut(..needed)?).1;
            let (sums, rest) = all.split_at_mut_checked(sums)?;
            let (lanes, rest) = rest.split_at_mut_checked(lanes)?;
            Some(Self { sums, lanes: cast_mut(lanes), values: cast_mut(rest.get_mut(..values)?) })
        };
        divide(memory).ok_or(Error::BufferTooSmall { needed: needed as u32 })
    }
}

/// Hands out consecutive arrays from a byte buffer. Take the most aligned types first.
pub(crate) struct Arena<'w>(pub(crate) &'w mut [u8]);

impl<'w> Arena<'w> {
    /// `needed` includes [`SLACK`], so that success never depends on the buffer's address.
    #[inline(always)]
    pub(crate) fn new(memory: &'w mut [u8], needed: usize) -> Result<Self, Error> {
        if memory.len() < needed {
            return Err(Error::BufferTooSmall { needed: needed as u32 });
        }
        let skipped = memory.as_ptr().addr().wrapping_neg() % 8;
        Ok(Self(memory.get_mut(skipped..).unwrap_or_default()))
    }

    #[inline(always)]
    pub(crate) fn take<T: Pod>(&mut self, count: usize) -> &'w mut [T] {
        cast_mut(self.take_bytes(count * size_of::<T>()))
    }

    #[inline(never)]
    fn take_bytes(&mut self, count: usize) -> &'w mut [u8] {
        debug_assert!(count <= self.0.len());
        self.0.split_off_mut(..count).unwrap_or_default()
    }
}

// The sizes given to these were checked on loading. They return empty slices where the standard
// functions would panic, which keeps panic machinery out of the firmware. That would
// hide a gap in the checks, so tests and the fuzzer assert the sizes. An empty slice may have any
// alignment.

#[inline(always)]
pub(crate) fn split<T>(slice: &[T], at: usize) -> (&[T], &[T]) {
    debug_assert!(at <= slice.len());
    slice.split_at_checked(at).unwrap_or_default()
}

#[inline(always)]
pub(crate) fn split_mut<T>(slice: &mut [T], at: usize) -> (&mut [T], &mut [T]) {
    debug_assert!(at <= slice.len());
    slice.split_at_mut_checked(at).unwrap_or_default()
}

#[inline(always)]
pub(crate) fn cast<A: Pod, B: Pod>(slice: &[A]) -> &[B] {
    debug_assert!(slice.is_empty() || bytemuck::try_cast_slice::<A, B>(slice).is_ok());
    bytemuck::try_cast_slice(slice).unwrap_or_default()
}

#[inline(always)]
pub(crate) fn cast_mut<A: Pod, B: Pod>(slice: &mut [A]) -> &mut [B] {
    debug_assert!(slice.is_empty() || bytemuck::try_cast_slice::<A, B>(slice).is_ok());
    bytemuck::try_cast_slice_mut(slice).unwrap_or_default()
}
