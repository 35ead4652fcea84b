//! Helium's f32 instructions: a group of four vectors fills the four lanes of a register.

use crate::format::GROUP;
use crate::math::EXP2_TERMS;
use core::arch::asm;

#[inline(always)]
pub(crate) fn group_sums<const DISTANCE: bool>(
    lanes: &[f32],
    group: &[[f32; GROUP]],
) -> [f32; GROUP] {
    let (a, b, c, d);
    macro_rules! sum {
        ($($step:literal),+) => {
            // SAFETY: reads as many lanes and entries of the group as the shorter has.
            unsafe {
                asm! { "vmov.i32 q0, #0", "wls lr, {count}, 3f", "2:", "ldr {u}, [{lanes}], #4", "vldrw.u32 q1, [{z}], #16", $($step,)+ "le lr, 2b", "3:",
                    count = in(reg) lanes.len().min(group.len()), lanes = inout(reg) lanes.as_ptr() => _, z = inout(reg) group.as_ptr() => _,
                    u = out(reg) _, out("lr") _, out("s0") a, out("s1") b, out("s2") c, out("s3") d, out("d2") _, out("d3") _, options(nostack, readonly)
                }
            }
        };
    }
    if DISTANCE {
        sum!("vsub.f32 q1, q1, {u}", "vfma.f32 q0, q1, q1")
    } else {
        sum!("vfma.f32 q0, q1, {u}")
    }
    [a, b, c, d]
}

/// `math::exp2_negative_f32`, four at a time.
#[inline(never)]
pub(crate) fn gaussians(groups: &mut [[f32; GROUP]], gamma: f32) {
    let [fifth, fourth, third, second, first, one] = EXP2_TERMS.map(f32::to_bits);
    // SAFETY: touches only the groups.
    unsafe {
        asm! { "vdup.32 q3, {limit}", "wls lr, {count}, 3f",
            "2:", "vldrw.u32 q0, [{at}]", "vmul.f32 q0, q0, {factor}", "vminnm.f32 q0, q0, q3",
            "vcvtn.s32.f32 q1, q0", "vcvt.f32.s32 q2, q1", "vsub.f32 q0, q2, q0", "vmul.f32 q2, q0, {fifth}", "vadd.f32 q2, q2, {fourth}",
            "vfmas.f32 q2, q0, {third}", "vfmas.f32 q2, q0, {second}", "vfmas.f32 q2, q0, {first}", "vfmas.f32 q2, q0, {one}",
            "vshl.i32 q1, q1, #23", "vsub.i32 q2, q2, q1", "vstrw.32 q2, [{at}], #16", "le lr, 2b", "3:",
            at = inout(reg) groups.as_mut_ptr() => _, count = in(reg) groups.len(), limit = in(reg) 120f32.to_bits(),
            factor = in(reg) (gamma * core::f32::consts::LOG2_E).to_bits(), fifth = in(reg) fifth, fourth = in(reg) fourth,
            third = in(reg) third, second = in(reg) second, first = in(reg) first, one = in(reg) one, out("lr") _,
            out("d0") _, out("d1") _, out("d2") _, out("d3") _, out("d4") _, out("d5") _, out("d6") _, out("d7") _, options(nostack)
        }
    }
}

#[inline(always)]
pub(crate) fn weighted_sum(values: &[[f32; GROUP]], coefficients: &[[f32; GROUP]]) -> f32 {
    let (a, b, c, d): (f32, f32, f32, f32);
    // SAFETY: reads as many groups of both as the shorter has.
    unsafe {
        asm! { "vmov.i32 q0, #0", "wls lr, {count}, 3f",
            "2:", "vldrw.u32 q1, [{x}], #16", "vldrw.u32 q2, [{y}], #16", "vfma.f32 q0, q1, q2", "le lr, 2b", "3:",
            count = in(reg) values.len().min(coefficients.len()), x = inout(reg) values.as_ptr() => _, y = inout(reg) coefficients.as_ptr() => _,
            out("lr") _, out("s0") a, out("s1") b, out("s2") c, out("s3") d, out("d2") _, out("d3") _, out("d4") _, out("d5") _, options(nostack, readonly)
        }
    }
    a + b + c + d
}
