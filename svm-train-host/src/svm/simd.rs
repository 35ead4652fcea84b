//! Vector mathematics for functions that `#[pulp::with_simd]` compiles for each instruction set.
//!
//! Whatever such a function calls must be `#[inline(always)]` to be compiled with it.

use pulp::Simd;

/// a·b + c, fused where the hardware can.
#[inline(always)]
pub(crate) fn fma<S: Simd>(_: S, a: f32, b: f32, c: f32) -> f32 {
    if S::IS_SCALAR { a * b + c } else { a.mul_add(b, c) }
}

/// 2^x for x ≤ 0, to 2·10⁻⁷ of itself, in a form that vectorises. It stops falling at 2⁻⁶⁰, so
/// that no later product is subnormal, which is slow.
#[inline(always)]
pub(crate) fn exp2<S: Simd>(simd: S, x: f32) -> f32 {
    const ROUNDER: f32 = 12_582_912.0;
    let x = if x > -60.0 { x } else { -60.0 };
    let x = if x < 0.0 { x } else { 0.0 };
    let rounded = x + ROUNDER;
    let fraction = x - (rounded - ROUNDER);
    let [mut value, terms @ ..] = svm_infer::EXP2_TERMS;
    for term in terms {
        value = fma(simd, value, fraction, term);
    }
    f32::from_bits(value.to_bits().wrapping_add(rounded.to_bits() << 23))
}

/// tanh x, to 3·10⁻⁷ of itself, in a form that vectorises.
#[inline(always)]
pub(crate) fn tanh<S: Simd>(simd: S, x: f32) -> f32 {
    let falling = exp2(simd, -2.0 * std::f32::consts::LOG2_E * x.abs());
    // Near zero 1 − e^(−2x) cancels, so a continued fraction takes over.
    let square = x * x;
    let near = (
        x * fma(simd, square + 105.0, square, 945.0),
        fma(simd, fma(simd, 15.0, square, 420.0), square, 945.0),
    );
    let (above, below) =
        if square < 0.5 { near } else { ((1.0 - falling).copysign(x), 1.0 + falling) };
    above / below
}

/// Σ aᵢbᵢ.
#[inline(always)]
pub(crate) fn dot<S: Simd>(simd: S, a: &[f64], b: &[f64]) -> f64 {
    let ((a_head, a_tail), (b_head, b_tail)) = (S::as_simd_f64s(a), S::as_simd_f64s(&b[..a.len()]));
    let ((a_pairs, a_odd), (b_pairs, b_odd)) = (a_head.as_chunks::<2>(), b_head.as_chunks::<2>());
    let mut sums = [simd.splat_f64s(0.0); 2];
    for (a, b) in a_pairs.iter().zip(b_pairs) {
        sums = [simd.mul_add_e_f64s(a[0], b[0], sums[0]), simd.mul_add_e_f64s(a[1], b[1], sums[1])];
    }
    for (&a, &b) in a_odd.iter().zip(b_odd) {
        sums[0] = simd.mul_add_e_f64s(a, b, sums[0]);
    }
    simd.reduce_sum_f64s(simd.add_f64s(sums[0], sums[1]))
        + a_tail.iter().zip(b_tail).map(|(a, b)| a * b).sum::<f64>()
}

/// sums += factor · values, in f64.
#[inline(always)]
pub(crate) fn add_scaled<S: Simd>(_: S, sums: &mut [f64], factor: f64, values: &[f32]) {
    for (sum, &value) in sums.iter_mut().zip(values) {
        *sum = if S::IS_SCALAR {
            *sum + factor * f64::from(value)
        } else {
            factor.mul_add(value.into(), *sum)
        };
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn approximations_keep_their_error() {
        let simd = pulp::Scalar::new();
        for x in (1..200_000).map(|step| step as f32 * 1e-4) {
            assert!(
                (f64::from(super::exp2(simd, -x)) / f64::from(-x).exp2() - 1.0).abs() < 2e-7,
                "{x}"
            );
            assert!(
                (f64::from(super::tanh(simd, -x)) / f64::from(-x).tanh() - 1.0).abs() < 3e-7,
                "{x}"
            );
        }
    }
}
