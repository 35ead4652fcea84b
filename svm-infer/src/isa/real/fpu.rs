//! Cores with an FPU: fused multiply-adds, which Rust does not emit by itself.

pub(crate) use super::plain::weighted_sum;
use crate::format::GROUP;
use crate::math::exp2_negative_f32;
use core::arch::asm;

/// | Register | Holds |
/// |---|---|
/// | s0 to s3 | One coordinate of each vector |
/// | s4 | The lane |
/// | s8 to s11 | The four sums |
#[inline(always)]
pub(crate) fn group_sums<const DISTANCE: bool>(
    lanes: &[f32],
    group: &[[f32; GROUP]],
) -> [f32; GROUP] {
    // The sums pass through core registers: a single-precision FPU's cannot be operands.
    let [mut a, mut b, mut c, mut d] = [0u32; GROUP];
    if !lanes.is_empty() && group.len() >= lanes.len() {
        // SAFETY: reads each lane, of which there is at least one, and as many entries of the group.
        unsafe {
            asm!(
                "vmov s8, s9, {a}, {a}",
                "vmov s10, s11, {a}, {a}",
                "2:",
                "vldmia {lanes}!, {{s4}}",
                "vldmia {group}!, {{s0-s3}}",
                ".if {distance}",
                "vsub.f32 s0, s0, s4",
                "vsub.f32 s1, s1, s4",
                "vsub.f32 s2, s2, s4",
                "vsub.f32 s3, s3, s4",
                "vfma.f32 s8, s0, s0",
                "vfma.f32 s9, s1, s1",
                "vfma.f32 s10, s2, s2",
                "vfma.f32 s11, s3, s3",
                ".else",
                "vfma.f32 s8, s0, s4",
                "vfma.f32 s9, s1, s4",
                "vfma.f32 s10, s2, s4",
                "vfma.f32 s11, s3, s4",
                ".endif",
                "subs {left}, #1",
                "bne 2b",
                "vmov {a}, {b}, s8, s9",
                "vmov {c}, {d}, s10, s11",
                distance = const DISTANCE as u8,
                lanes = inout(reg) lanes.as_ptr() => _,
                group = inout(reg) group.as_ptr() => _,
                left = inout(reg) lanes.len() => _,
                a = inout(reg) a,
                b = out(reg) b,
                c = out(reg) c,
                d = out(reg) d,
                out("s0") _,
                out("s1") _,
                out("s2") _,
                out("s3") _,
                out("s4") _,
                out("s8") _,
                out("s9") _,
                out("s10") _,
                out("s11") _,
                options(nostack, readonly),
            );
        }
    }
    bytemuck::cast([a, b, c, d])
}

/// libm's exponential would take more instructions than the rest of a narrow vector.
#[inline(never)]
pub(crate) fn gaussians(groups: &mut [[f32; GROUP]], gamma: f32) {
    let factor = gamma * core::f32::consts::LOG2_E;
    for group in groups {
        let [a, b, c, d] =
            [factor * group[0], factor * group[1], factor * group[2], factor * group[3]];
        *group = [
            exp2_negative_f32(a),
            exp2_negative_f32(b),
            exp2_negative_f32(c),
            exp2_negative_f32(d),
        ];
    }
}
