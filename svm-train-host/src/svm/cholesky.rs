//! A = LLᵀ for the small positive definite systems of the solver and the quantiser.

use crate::svm::simd;

pub(crate) struct Cholesky {
    size: usize,
    /// L, row by row; the upper triangle is unused.
    lower: Vec<f64>,
}

impl Cholesky {
    /// Factors the matrix with these entries plus `ridge` times its diagonal; `None` if it is not
    /// positive definite. Only entries with column ≤ row are asked for.
    pub fn new(
        size: usize,
        ridge: f64,
        mut entry: impl FnMut(usize, usize) -> f64,
    ) -> Option<Self> {
        let mut lower = vec![0.0; size * size];
        for (row, values) in lower.chunks_mut(size.max(1)).enumerate() {
            (0..=row).for_each(|column| values[column] = entry(row, column));
            values[row] *= 1.0 + ridge;
        }
        factor(&mut lower, size).then_some(Self { size, lower })
    }

    /// A⁻¹ b.
    pub fn solve(&self, mut values: Vec<f64>) -> Vec<f64> {
        self.solve_with(&mut values, |_, exact| exact);
        values
    }

    /// The lower triangle of L⁻¹, row after row.
    pub fn inverse_factor(&self) -> Vec<f64> {
        let column = |column: usize| {
            let mut unit: Vec<f64> = (0..self.size).map(|row| f64::from(row == column)).collect();
            forward(self, &mut unit);
            unit
        };
        let columns: Vec<Vec<f64>> = (0..self.size).map(column).collect();
        (0..self.size).flat_map(|row| columns[..=row].iter().map(move |own| own[row])).collect()
    }

    /// Solves in place, letting `settle` round each unknown as it is found. The unknowns found
    /// after it make up for the rounding as far as they can (Babai's nearest plane).
    pub fn solve_with(&self, values: &mut [f64], mut settle: impl FnMut(usize, f64) -> f64) {
        forward(self, values);
        for (row, lower) in self.lower.chunks(self.size.max(1)).enumerate().rev() {
            let value = settle(row, values[row] / lower[row]);
            values[row] = value;
            values[..row]
                .iter_mut()
                .zip(lower)
                .for_each(|(earlier, factor)| *earlier -= factor * value);
        }
    }
}

#[pulp::with_simd(factor = pulp::Arch::new())]
#[inline(always)]
fn factor_with<S: pulp::Simd>(simd: S, matrix: &mut [f64], size: usize) -> bool {
    for row in 0..size {
        let (done, rest) = matrix.split_at_mut(row * size);
        let current = &mut rest[..=row];
        for (column, other) in done.chunks(size).enumerate() {
            current[column] =
                (current[column] - simd::dot(simd, &current[..column], other)) / other[column];
        }
        let pivot = current[row] - simd::dot(simd, &current[..row], current);
        if pivot <= 0.0 || pivot.is_nan() {
            return false;
        }
        current[row] = pivot.sqrt();
    }
    true
}

#[pulp::with_simd(forward = pulp::Arch::new())]
#[inline(always)]
fn forward_with<'a, S: pulp::Simd>(simd: S, factor: &'a Cholesky, values: &'a mut [f64]) {
    for (row, lower) in factor.lower.chunks(factor.size.max(1)).enumerate() {
        values[row] = (values[row] - simd::dot(simd, &values[..row], lower)) / lower[row];
    }
}
