//! Helium's f32 instructions: a group of four vectors fills the four lanes of a register.

use crate::format::GROUP;
use crate::math::EXP2_TERMS;
use core::arch::asm;

/// q0 holds the four sums, q1 one coordinate of each vector, and lr the count of lanes left.
#[inline(always)]
pub(crate) fn group_sums<const DISTANCE: bool>(
    lanes: &[f32],
    group: &[[f32; GROUP]],
) -> [f32; GROUP] {
    let (a, b, c, d);
    // SAFETY: reads as many lanes and entries of the group as the shorter has.
    unsafe {
        asm!(
            "vmov.i32 q0, #0",
            "wls lr, {count}, 3f",
            "2:",
            "ldr {lane}, [{lanes}], #4",
            "vldrw.u32 q1, [{group}], #16",
            ".if {distance}",
            "vsub.f32 q1, q1, {lane}",
            "vfma.f32 q0, q1, q1",
            ".else",
            "vfma.f32 q0, q1, {lane}",
            ".endif",
            "le lr, 2b",
            "3:",
            distance = const DISTANCE as u8,
            count = in(reg) lanes.len().min(group.len()),
            lanes = inout(reg) lanes.as_ptr() => _,
            group = inout(reg) group.as_ptr() => _,
            lane = out(reg) _,
            out("s0") a,
            out("s1") b,
            out("s2") c,
            out("s3") d,
            out("lr") _,
            out("d2") _,
            out("d3") _,
            options(nostack, readonly),
        );
    }
    [a, b, c, d]
}

/// `math::exp2_negative_f32`, four at a time.
///
/// | Register | Holds |
/// |---|---|
/// | q0 | The exponents, then what rounding them added |
/// | q1 | The exponents rounded |
/// | q2 | The polynomial, then the results |
/// | q3 | The greatest exponent |
/// | lr | The count of groups left |
#[inline(never)]
pub(crate) fn gaussians(groups: &mut [[f32; GROUP]], gamma: f32) {
    let [fifth, fourth, third, second, first, one] = EXP2_TERMS.map(f32::to_bits);
    // SAFETY: touches only the groups.
    unsafe {
        asm!(
            "vdup.32 q3, {limit}",
            "wls lr, {count}, 3f",
            "2:",
            "vldrw.u32 q0, [{at}]",
            "vmul.f32 q0, q0, {factor}",
            "vminnm.f32 q0, q0, q3",
            "vcvtn.s32.f32 q1, q0",
            "vcvt.f32.s32 q2, q1",
            "vsub.f32 q0, q2, q0",
            // Horner's rule.
            "vmul.f32 q2, q0, {fifth}",
            "vadd.f32 q2, q2, {fourth}",
            "vfmas.f32 q2, q0, {third}",
            "vfmas.f32 q2, q0, {second}",
            "vfmas.f32 q2, q0, {first}",
            "vfmas.f32 q2, q0, {one}",
            // Take the whole part from the result's exponent field.
            "vshl.i32 q1, q1, #23",
            "vsub.i32 q2, q2, q1",
            "vstrw.32 q2, [{at}], #16",
            "le lr, 2b",
            "3:",
            at = inout(reg) groups.as_mut_ptr() => _,
            count = in(reg) groups.len(),
            limit = in(reg) 120f32.to_bits(),
            factor = in(reg) (gamma * core::f32::consts::LOG2_E).to_bits(),
            fifth = in(reg) fifth,
            fourth = in(reg) fourth,
            third = in(reg) third,
            second = in(reg) second,
            first = in(reg) first,
            one = in(reg) one,
            out("lr") _,
            out("d0") _,
            out("d1") _,
            out("d2") _,
            out("d3") _,
            out("d4") _,
            out("d5") _,
            out("d6") _,
            out("d7") _,
            options(nostack),
        );
    }
}

/// q0 holds four sums, q1 and q2 a group of values and of coefficients, and lr the count of groups left.
#[inline(always)]
pub(crate) fn weighted_sum(values: &[[f32; GROUP]], coefficients: &[[f32; GROUP]]) -> f32 {
    let (a, b, c, d): (f32, f32, f32, f32);
    // SAFETY: reads as many groups of both as the shorter has.
    unsafe {
        asm!(
            "vmov.i32 q0, #0",
            "wls lr, {count}, 3f",
            "2:",
            "vldrw.u32 q1, [{values}], #16",
            "vldrw.u32 q2, [{coefficients}], #16",
            "vfma.f32 q0, q1, q2",
            "le lr, 2b",
            "3:",
            count = in(reg) values.len().min(coefficients.len()),
            values = inout(reg) values.as_ptr() => _,
            coefficients = inout(reg) coefficients.as_ptr() => _,
            out("s0") a,
            out("s1") b,
            out("s2") c,
            out("s3") d,
            out("lr") _,
            out("d2") _,
            out("d3") _,
            out("d4") _,
            out("d5") _,
            options(nostack, readonly),
        );
    }
    a + b + c + d
}
