//! Dense algebra in f32. Work is divided by fixed sizes, so results do not depend on the threads.

use crate::data::Rows;
use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, ArrayView2, Axis, s};
use rayon::prelude::*;

pub type Matrix = Array2<f32>;

/// Each task packs all of the second matrix again, so small tasks spend their time on that.
const ROWS_A_TASK: usize = 768;
/// A triangle is covered more closely by thinner bands.
const ROWS_A_BAND: usize = 192;
const BLOCK: usize = 48;

pub fn to_rows(matrix: ArrayView2<'_, f32>) -> Rows {
    Rows::new(matrix.iter().copied().collect(), matrix.ncols())
}

/// a · b, on all cores.
pub fn product(a: ArrayView2<'_, f32>, b: ArrayView2<'_, f32>) -> Matrix {
    let mut result = Matrix::zeros((a.nrows(), b.ncols()));
    let parts = result
        .axis_chunks_iter_mut(Axis(0), ROWS_A_TASK)
        .zip(a.axis_chunks_iter(Axis(0), ROWS_A_TASK));
    let parts: Vec<_> = parts.collect();
    parts.into_par_iter().for_each(|(mut part, a)| general_mat_mul(1.0, &a, &b, 0.0, &mut part));
    result
}

/// a · aᵀ, in half the time.
pub fn gram(a: ArrayView2<'_, f32>) -> Matrix {
    let mut result = Matrix::zeros((a.nrows(), a.nrows()));
    let parts: Vec<_> = result.axis_chunks_iter_mut(Axis(0), ROWS_A_BAND).enumerate().collect();
    parts.into_par_iter().with_max_len(1).for_each(|(index, mut part)| {
        let (start, end) = (index * ROWS_A_BAND, index * ROWS_A_BAND + part.nrows());
        let (own, earlier) = (a.slice(s![start..end, ..]), a.slice(s![..end, ..]));
        general_mat_mul(1.0, &own, &earlier.t(), 0.0, &mut part.slice_mut(s![.., ..end]));
    });
    for row in 0..a.nrows() {
        (0..row).for_each(|column| result[[column, row]] = result[[row, column]]);
    }
    result
}

/// The x for which (a + ridge · I) · x = b, where a is symmetric and has no negative eigenvalue. This
/// is Cholesky's method, a block of columns at a time.
pub fn solve(mut a: Matrix, ridge: f32, b: ArrayView2<'_, f32>) -> Matrix {
    let size = a.nrows();
    for start in (0..size).step_by(BLOCK) {
        let end = size.min(start + BLOCK);
        let (done, mut block) = a.multi_slice_mut((s![start.., ..start], s![start.., start..end]));
        general_mat_mul(-1.0, &done, &done.slice(s![..end - start, ..]).t(), 1.0, &mut block);
        // Columns are factored as rows of the transpose, where they are contiguous.
        let mut columns = block.t().as_standard_layout().into_owned();
        for column in 0..end - start {
            let (earlier, mut rest) = columns.view_mut().split_at(Axis(0), column);
            let mut own = rest.row_mut(0);
            earlier.rows().into_iter().for_each(|other| own.scaled_add(-other[column], &other));
            let pivot = (own[column].max(0.0) + ridge).sqrt();
            own /= pivot;
            own.slice_mut(s![..column]).fill(0.0);
            own[column] = pivot;
        }
        block.assign(&columns.t());
    }
    let mut x = b.t().as_standard_layout().into_owned();
    for mut own in x.rows_mut() {
        for row in 0..size {
            own[row] =
                (own[row] - a.slice(s![row, ..row]).dot(&own.slice(s![..row]))) / a[[row, row]];
        }
        for row in (0..size).rev() {
            own[row] /= a[[row, row]];
            let value = own[row];
            own.slice_mut(s![..row]).scaled_add(-value, &a.slice(s![row, ..row]));
        }
    }
    x.reversed_axes()
}

/// Each column's mean, and the inverse of its standard deviation; 0 for a constant one.
#[derive(Clone)]
pub struct Standardiser {
    pub means: Vec<f32>,
    pub factors: Vec<f32>,
}

impl Standardiser {
    /// A value further out than this many standard deviations says no more, and would outweigh others.
    pub const LIMIT: f32 = 6.0;

    pub fn of(rows: ArrayView2<'_, f32>) -> Self {
        let mut sums = vec![(0.0, 0.0); rows.ncols()];
        for row in rows.rows() {
            for ((sum, squares), (&value, &first)) in
                sums.iter_mut().zip(row.iter().zip(rows.row(0)))
            {
                let gap = f64::from(value - first);
                (*sum, *squares) = (*sum + gap, *squares + gap * gap);
            }
        }
        let count = rows.nrows() as f64;
        let entry = |(&(sum, squares), &first): (&(f64, f64), &f32)| {
            let variance = squares / count - (sum / count).powi(2);
            (
                first + (sum / count) as f32,
                if variance > 0.0 { variance.sqrt().recip() as f32 } else { 0.0 },
            )
        };
        let (means, factors) = sums.iter().zip(rows.row(0)).map(entry).unzip();
        Self { means, factors }
    }

    pub fn apply(&self, rows: &mut Matrix) {
        let values = rows.as_slice_mut().expect("matrices are built row by row");
        values.par_chunks_mut(self.means.len()).for_each(|row| {
            for (value, (mean, factor)) in row.iter_mut().zip(self.means.iter().zip(&self.factors))
            {
                *value = ((*value - mean) * factor).clamp(-Self::LIMIT, Self::LIMIT);
            }
        });
    }
}

#[cfg(test)]
#[test]
fn solving_undoes_a_product() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut matrix = |shape| Matrix::from_shape_simple_fn(shape, || random.f32() - 0.5);
    let (rows, x) = (matrix((3 * BLOCK + 7, 20)), matrix((3 * BLOCK + 7, 3)));
    let b = product(rows.dot(&rows.t()).view(), x.view()) + 0.5 * &x;
    assert!((solve(gram(rows.view()), 0.5, b.view()) - x).iter().all(|gap| gap.abs() < 1e-3));
}
