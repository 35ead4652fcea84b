//! The DSP extension of Cortex-M4, M7 and M33: two 16-bit products an instruction.

pub(crate) use super::portable::{pack_halves as pack, *};
use super::Operand;
use crate::format::GROUP;
use crate::workspace::cast;
use core::arch::asm;

macro_rules! products {
    ($name:ident, $type:ty, $($step:literal),+) => {
        #[inline(never)]
        pub(crate) fn $name(words: &[u32], operand: &Operand<'_>, sums: &mut [[i32; GROUP]]) {
            let mut rest = cast::<u32, [$type; GROUP]>(words);
            let pairs = operand.lanes.len() / 2;
            for sums in sums {
                let Some(([leads, steps @ ..], later)) = rest.split_at_checked(2 * pairs + 1) else { return };
                rest = later;
                let [mut a, mut b, mut c, mut d] = starts(leads, operand);
                // SAFETY: reads `pairs` (at least one) words of the lanes and as many steps.
                unsafe {
                    asm!("2:", "ldr {x}, [{lanes}], #4", $($step,)+ "subs {n}, #1", "bne 2b",
                        lanes = inout(reg) operand.lanes.as_ptr() => _, z = inout(reg) steps.as_ptr() => _,
                        n = inout(reg) pairs => _, a = inout(reg) a, b = inout(reg) b, c = inout(reg) c, d = inout(reg) d,
                        x = out(reg) _, p = out(reg) _, q = out(reg) _, options(nostack, readonly));
                }
                *sums = [a, b, c, d];
            }
        }
    };
}
products!(half_products, u16, "ldrd {p}, {q}, [{z}], #8", "smlad {a}, {p}, {x}, {a}", "smlad {b}, {q}, {x}, {b}", "ldrd {p}, {q}, [{z}], #8", "smlad {c}, {p}, {x}, {c}", "smlad {d}, {q}, {x}, {d}");
products!(byte_products, u8, "ldr {p}, [{z}], #4", "uxtb16 {q}, {p}", "smlad {a}, {q}, {x}, {a}", "uxtb16 {q}, {p}, ror #8", "smlad {b}, {q}, {x}, {b}", "ldr {p}, [{z}], #4", "uxtb16 {q}, {p}", "smlad {c}, {q}, {x}, {c}", "uxtb16 {q}, {p}, ror #8", "smlad {d}, {q}, {x}, {d}");
