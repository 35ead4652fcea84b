//! Helium, on Cortex-M55 and M85: a group of four vectors fills the four lanes of a register.

use super::Coefficient;
use super::arm::products;
pub(crate) use super::dsp::*;
pub(crate) use super::portable::pack_for_words as pack;
use crate::format::GROUP;
use core::arch::asm;

/// The sums are in q0. `$one` adds the pair of lanes in r4 and r5, and `$two` those in r4 to r7.
macro_rules! group_loop {
    ($name:ident, $width:ident, [$($set_up:literal),*], $leads:literal, [$($one:literal),+], [$($two:literal),+]) => {
        products!($name, $width,
            "push {{r4-r11}}", "vpush {{d0-d13}}", $($set_up,)*
            "ldm r1, {{r8-r11}}", "vdup.32 q2, r10", "lsr r10, r9, #1",
            "2:", $leads, "vmlas.i32 q0, q2, r11", "mov r1, r8", "tst r9, #1", "beq 3f",
            "ldm r1!, {{r4, r5}}", $($one,)+
            "3:", "wls lr, r10, 5f", "4:", "ldm r1!, {{r4-r7}}", $($two,)+ "le lr, 4b",
            "5:", "vstrw.32 q0, [r2], #16", "cmp r2, r3", "bne 2b",
            "vpop {{d0-d13}}", "pop {{r4-r11}}"
        );
    };
}

group_loop! { half_products, Half, [], "vldrh.u32 q0, [r0], #8",
    ["vldrw.u32 q1, [r0], #16", "vmla.i32 q0, q1, r4", "vshr.u32 q1, q1, #16", "vmla.i32 q0, q1, r5"],
    ["vldrw.u32 q1, [r0], #16", "vmla.i32 q0, q1, r4", "vshr.u32 q1, q1, #16", "vmla.i32 q0, q1, r5",
     "vldrw.u32 q1, [r0], #16", "vmla.i32 q0, q1, r6", "vshr.u32 q1, q1, #16", "vmla.i32 q0, q1, r7"]
}

// q3 to q6 are where each lane of two pairs lies: bytes 0, 1, 4, 5, and those plus 2, 8 and 10.
group_loop! { byte_products, Byte,
    ["movs r4, #0", "vidup.u32 q3, r4, #1", "vshr.u32 q4, q3, #1", "movs r4, #2", "vmla.i32 q3, q4, r4",
     "vadd.i32 q4, q3, r4", "movs r4, #8", "vadd.i32 q5, q3, r4", "vadd.i32 q6, q4, r4"],
    "vldrb.u32 q0, [r0], #4",
    ["vldrb.u32 q1, [r0, q3]", "vmla.i32 q0, q1, r4", "vldrb.u32 q1, [r0, q4]", "vmla.i32 q0, q1, r5", "adds r0, #8"],
    ["vldrb.u32 q1, [r0, q3]", "vmla.i32 q0, q1, r4", "vldrb.u32 q1, [r0, q4]", "vmla.i32 q0, q1, r5",
     "vldrb.u32 q1, [r0, q5]", "vmla.i32 q0, q1, r6", "vldrb.u32 q1, [r0, q6]", "vmla.i32 q0, q1, r7", "adds r0, #16"]
}

/// A negative count shifts right.
#[inline(never)]
pub(crate) fn gaussians(groups: &mut [[i32; GROUP]], bits: u32) {
    // SAFETY: touches only the groups, and indexes the 256-entry table with eight bits.
    unsafe {
        asm! { "vpush {{d0-d15}}", "rsb r12, r3, #32", "vdup.32 q4, r12", "negs r3, r3",
            "vmov.i32 q5, #24", "vmvn.i32 q6, #7", "vmov.i32 q7, #0x7FF", "wls lr, r1, 3f",
            "2:", "vldrw.u32 q0, [r0]", "vshl.u32 q1, q0, q4", "vshr.u32 q2, q1, #24", "vldrw.u32 q3, [r2, q2, uxtw #2]",
            "vshl.u32 q0, r3", "vmin.u32 q0, q0, q5", "vsub.i32 q0, q6, q0", "vshl.i32 q1, q1, #8", "vshr.u32 q1, q1, #20",
            "vand q2, q3, q7", "vmul.i32 q2, q2, q1", "vsub.i32 q3, q3, q2", "vshl.u32 q3, q3, q0", "vstrw.32 q3, [r0], #16",
            "le lr, 2b", "3:", "vpop {{d0-d15}}",
            inout("r0") groups.as_mut_ptr() => _, in("r1") groups.len(), in("r2") crate::math::EXP2_SEGMENTS.as_ptr(),
            inout("r3") bits => _, out("r12") _, out("lr") _
        }
    }
}

#[inline(always)]
pub(crate) fn weighted_sum<C: Coefficient>(
    values: &[[i32; GROUP]],
    coefficients: &[[C; GROUP]],
) -> i64 {
    let (mut low, mut high) = (0u32, 0i32);
    macro_rules! sum {
        ($load:literal) => {
            // SAFETY: reads as many groups of both as the shorter has.
            unsafe {
                asm! { "wls lr, {groups}, 3f", "2:", "vldrw.u32 q0, [r0], #16", $load, "vmlaldava.s32 r2, r3, q0, q1", "le lr, 2b", "3:",
                    groups = in(reg) values.len().min(coefficients.len()), inout("r0") values.as_ptr() => _,
                    inout("r1") coefficients.as_ptr() => _, inout("r2") low, inout("r3") high, out("lr") _,
                    out("d0") _, out("d1") _, out("d2") _, out("d3") _, options(nostack, readonly)
                }
            }
        };
    }
    match size_of::<C>() {
        1 => sum!("vldrb.s32 q1, [r1], #4"),
        2 => sum!("vldrh.s32 q1, [r1], #8"),
        _ => sum!("vldrw.u32 q1, [r1], #16"),
    }
    i64::from(high) << 32 | i64::from(low)
}
