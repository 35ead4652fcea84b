//! The host's back end against the portable one.

use super::{Operand, portable};
use crate::format::Width;

#[test]
fn products_equal_the_portable_ones() {
    type Products = fn(&[u32], &Operand<'_>, &mut [[i32; 4]]);
    let routines: [(Width, u32, Products, Products); 2] = [
        (Width::Byte, u32::MAX, super::byte_products, portable::byte_products),
        (Width::Half, 0x7FFF_7FFF, super::half_products, portable::half_products),
    ];
    let mut random = fastrand::Rng::with_seed(3);
    for (width, mask, chosen, reference) in routines {
        for pairs in 1..40 {
            let words: Vec<u32> =
                (0..3 * width.bytes() * (2 * pairs + 1)).map(|_| random.u32(..) & mask).collect();
            let mut lanes: Vec<i32> =
                (0..2 * pairs).map(|_| random.i32(-32_767..=32_767)).collect();
            let (lead, offset) = (random.i32(..), random.i32(..));
            let (mut expected, mut found) = ([[0; 4]; 3], [[1; 4]; 3]);
            reference(&words, &Operand { lanes: &lanes, lead, offset }, &mut expected);
            assert_eq!(lanes.iter().sum::<i32>(), super::pack(lanes.as_chunks_mut().0, width));
            chosen(&words, &Operand { lanes: &lanes, lead, offset }, &mut found);
            assert_eq!(found, expected);
        }
    }
}
