//! Divides the caller's memory.

use crate::Error;
use bytemuck::Pod;

/// Bytes that aligning a caller's buffer to 8 can cost.
pub(crate) const SLACK: usize = 7;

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
