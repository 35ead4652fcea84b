//! Divides and casts slices without a way to panic.

use bytemuck::Pod;

/// Bytes that aligning a caller's buffer to 8 can cost.
pub(crate) const SLACK: usize = 7;

// The sizes given to these were checked on loading. They return short or empty slices where the standard
// functions would panic, which keeps panic machinery out of the firmware. That would
// hide a gap in the checks, so tests and the fuzzer assert the sizes. An empty slice may have any
// alignment.

#[inline(always)]
pub(crate) fn split<T>(slice: &[T], at: usize) -> (&[T], &[T]) {
    debug_assert!(at <= slice.len());
    slice.split_at_checked(at.min(slice.len())).unwrap_or_default()
}

#[inline(always)]
pub(crate) fn split_mut<T>(slice: &mut [T], at: usize) -> (&mut [T], &mut [T]) {
    debug_assert!(at <= slice.len());
    slice.split_at_mut_checked(at.min(slice.len())).unwrap_or_default()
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
