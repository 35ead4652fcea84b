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
    together(simd, a, [b])[0]
}

/// The dot product of `own` with each of the `others`, which are given by number.
#[inline(always)]
pub(super) fn dots<'a, S: Simd>(
    simd: S,
    own: &Batch,
    others: impl Fn(usize) -> &'a Batch,
    sums: &mut [f32],
) {
    let (fours, rest) = sums.as_chunks_mut();
    for (at, sums) in (0..).step_by(4).zip(&mut *fours) {
        *sums = together(simd, own, [others(at), others(at + 1), others(at + 2), others(at + 3)]);
    }
    for (at, sum) in (4 * fours.len()..).zip(rest) {
        *sum = dot(simd, own, others(at));
    }
}

/// One sum is a long chain of steps that wait for each other, and several fill those waits.
#[inline(always)]
fn together<S: Simd, const N: usize>(simd: S, own: &Batch, others: [&Batch; N]) -> [f32; N] {
    let mut sums = [[simd.splat_f32s(0.0); 2]; N];
    for (at, own) in S::as_simd_f32s(&own.0).0.as_chunks::<2>().0.iter().enumerate() {
        for (sums, other) in sums.iter_mut().zip(others) {
            let other = S::as_simd_f32s(&other.0).0.as_chunks::<2>().0[at];
            sums[0] = simd.mul_add_e_f32s(own[0], other[0], sums[0]);
            sums[1] = simd.mul_add_e_f32s(own[1], other[1], sums[1]);
        }
    }
    let mut totals = [0.0; N];
    for (total, [even, odd]) in totals.iter_mut().zip(sums) {
        *total = simd.reduce_sum_f32s(simd.add_f32s(even, odd));
    }
    totals
}
