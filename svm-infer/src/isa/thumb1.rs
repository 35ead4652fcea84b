//! Cortex-M0 and M23, whose multiplier gives only the low 32 bits. Wider products are built from
//! halves here, which is several times faster than the compiler's 64-bit routine.

pub(crate) use super::portable::*;

#[inline(always)]
pub(crate) fn mul_narrow(a: i32, b: i32) -> i64 {
    i64::from(mul_twiddle(a, b as i16) >> 16) << 32 | i64::from(a.wrapping_mul(b) as u32)
}

#[inline(always)]
pub(crate) fn mul_high(a: i32, b: i32) -> i32 {
    let (a_high, a_low, b_high, b_low) = (a >> 16, a & 0xFFFF, b >> 16, b & 0xFFFF);
    let middle = a_high * b_low + ((a_low as u32 * b_low as u32) >> 16) as i32;
    a_high * b_high + (middle >> 16) + ((a_low * b_high + (middle & 0xFFFF)) >> 16)
}

#[inline(never)]
pub(crate) fn mul_wide(a: i32, b: i32) -> i64 {
    i64::from(mul_high(a, b)) << 32 | i64::from(a.wrapping_mul(b) as u32)
}

#[inline(always)]
pub(crate) fn mul_twiddle(a: i32, b: i16) -> i32 {
    (a >> 16) * i32::from(b) + (((a & 0xFFFF) * i32::from(b)) >> 16)
}

#[inline(always)]
pub(crate) fn mul_mantissa(a: u32, b: u16) -> u32 {
    (a >> 16) * u32::from(b) + (((a & 0xFFFF) * u32::from(b)) >> 16)
}
