//! A mini-batch of values across the vector registers, and the sums that training takes of them.

use pulp::Simd;

pub(super) const BATCH: usize = 128;

/// One value for each row of a batch.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct Batch(pub [f32; BATCH]);

pub(super) const ZERO: Batch = Batch([0.0; BATCH]);
pub(super) const ONES: Batch = Batch([1.0; BATCH]);

/// result = constant + start + Σ factor · batch
#[inline(always)]
pub(super) fn combine<'a, S: Simd>(
    simd: S,
    result: &mut Batch,
    constant: f32,
    start: &Batch,
    terms: impl Iterator<Item = (f32, &'a Batch)> + Clone,
) {
    const REGISTERS: usize = 8;
    let starts = S::as_simd_f32s(&start.0).0.as_chunks::<REGISTERS>().0;
    for (part, (result, start)) in
        S::as_mut_simd_f32s(&mut result.0).0.as_chunks_mut().0.iter_mut().zip(starts).enumerate()
    {
        let mut sums = *start;
        for sum in &mut sums {
            *sum = simd.add_f32s(*sum, simd.splat_f32s(constant));
        }
        for (factor, batch) in terms.clone() {
            for (sum, &value) in
                sums.iter_mut().zip(&S::as_simd_f32s(&batch.0).0.as_chunks::<REGISTERS>().0[part])
            {
                *sum = simd.mul_add_e_f32s(simd.splat_f32s(factor), value, *sum);
            }
        }
        *result = sums;
    }
}

#[inline(always)]
pub(super) fn dot<S: Simd>(simd: S, a: &Batch, b: &Batch) -> f32 {
    let mut sums = [simd.splat_f32s(0.0); 4];
    for (a, b) in S::as_simd_f32s(&a.0)
        .0
        .as_chunks::<4>()
        .0
        .iter()
        .zip(S::as_simd_f32s(&b.0).0.as_chunks::<4>().0)
    {
        for ((sum, &a), &b) in sums.iter_mut().zip(a).zip(b) {
            *sum = simd.mul_add_e_f32s(a, b, *sum);
        }
    }
    simd.reduce_sum_f32s(
        simd.add_f32s(simd.add_f32s(sums[0], sums[1]), simd.add_f32s(sums[2], sums[3])),
    )
}
