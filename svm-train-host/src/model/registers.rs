//! The two steps of [`batch`](super::batch) that x86 has instructions for which the compiler does not find.

use svm_infer::batch::{SEGMENTS, gaussian, segment_of};

/// Two neighbouring lanes.
pub(super) type Pair = [i16; 2];

/// Vector registers of `N` words. The methods here define what each instruction set must give.
pub(super) trait Registers<const N: usize>: Copy {
    /// Adds to each sum the dot product of its two pairs, modulo 2³².
    #[inline(always)]
    fn add_products(self, mut sums: [i32; N], a: [Pair; N], b: [Pair; N]) -> [i32; N] {
        for place in 0..N {
            let product = |half: usize| i32::from(a[place][half]) * i32::from(b[place][half]);
            sums[place] = sums[place].wrapping_add(product(0)).wrapping_add(product(1));
        }
        sums
    }

    /// The entries of [`SEGMENTS`] at these places, each under 256.
    #[inline(always)]
    fn segments(self, mut places: [u32; N]) -> [u32; N] {
        for place in &mut places {
            *place = SEGMENTS[usize::from(*place as u8)];
        }
        places
    }

    /// The kernel's values for arguments with so many fraction bits.
    #[inline(always)]
    fn gaussians(self, mut arguments: [i32; N], bits: u32) -> [i32; N] {
        let mut places = [0; N];
        for place in 0..N {
            places[place] = segment_of(arguments[place], bits).into();
        }
        let segments = self.segments(places);
        for place in 0..N {
            arguments[place] = gaussian(arguments[place], bits, segments[place]);
        }
        arguments
    }
}

#[derive(Clone, Copy)]
pub(super) struct Portable;

impl<const N: usize> Registers<N> for Portable {}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use super::{Pair, Registers, SEGMENTS};
    use bytemuck::{cast, cast_ref};
    use pulp::x86::{V3, V4};

    impl Registers<8> for V3 {
        #[inline(always)]
        fn add_products(self, sums: [i32; 8], a: [Pair; 8], b: [Pair; 8]) -> [i32; 8] {
            let products = self.multiply_wrapping_add_adjacent_i16x16(cast(a), cast(b));
            cast(self.wrapping_add_i32x8(cast(sums), products))
        }
    }

    impl Registers<16> for V4 {
        #[inline(always)]
        fn add_products(self, sums: [i32; 16], a: [Pair; 16], b: [Pair; 16]) -> [i32; 16] {
            let products = self.multiply_wrapping_add_adjacent_i16x32(cast(a), cast(b));
            cast(self.wrapping_add_i32x16(cast(sums), products))
        }

        /// A place's low five bits pick from each eighth of the table, and its others among those eight.
        /// That is quicker than a gather.
        #[inline(always)]
        fn segments(self, places: [u32; 16]) -> [u32; 16] {
            let (simd, places) = (self.avx512f, cast(places));
            let (eighths, mut found): (&[[[u32; 16]; 2]; 8], _) =
                (cast_ref(&SEGMENTS), [places; 8]);
            for eighth in 0..8 {
                let [low, high] = eighths[eighth];
                found[eighth] = simd._mm512_permutex2var_epi32(cast(low), places, cast(high));
            }
            for bit in 5..8 {
                let is_set = simd._mm512_test_epi32_mask(places, simd._mm512_set1_epi32(1 << bit));
                for pair in 0..128 >> bit {
                    found[pair] =
                        simd._mm512_mask_blend_epi32(is_set, found[2 * pair], found[2 * pair + 1]);
                }
            }
            cast(found[0])
        }
    }

    /// A processor that lacks an instruction set never runs its code.
    #[test]
    fn each_instruction_set_gives_the_portable_bits() {
        fn check<const N: usize>(own: impl Registers<N>) {
            use super::Portable;
            let mut random = fastrand::Rng::with_seed(1);
            for bits in (1..32).cycle().take(1000) {
                let words = [(); N].map(|()| random.i32(..));
                let mut half = |()| [i16::MIN, i16::MAX, random.i16(..)][random.usize(..3)];
                let [a, b] = [(); 2].map(|()| [(); N].map(|()| [(); 2].map(&mut half)));
                assert_eq!(own.add_products(words, a, b), Portable.add_products(words, a, b));
                assert_eq!(own.gaussians(words, bits), Portable.gaussians(words, bits));
            }
        }
        V3::try_new().into_iter().for_each(check);
        V4::try_new().into_iter().for_each(check);
    }
}
