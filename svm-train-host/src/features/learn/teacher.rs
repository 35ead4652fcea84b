//! The teacher: kernel ridge regression (a least-squares SVM) on a whole pool of features.
//!
//! It is far too large for a device. A small model is then taught to give its answers.

use super::matrix::{Matrix, gram, product, solve};
use crate::data::FeatureKind as Kind;
use ndarray::{Array1, ArrayView2, Axis, s};
use std::ops::Range;

/// Against a kernel that varies by about 1 between unrelated rows.
const RIDGE: f32 = 0.005;

/// How the teacher compares rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Metric {
    /// The part of the distance that comes from each [`Kind`] of feature, however many there are of it.
    pub shares: [f32; Kind::COUNT],
    /// γ, for a distance whose mean is 1.
    pub gamma: f32,
}

impl Metric {
    /// The Gaussian kernel, scaled so that it varies as much whatever γ is.
    fn kernel(&self, distance: f32) -> f32 {
        (-self.gamma * distance).exp() / self.gamma.min(1.0)
    }

    /// What multiplies the squared differences of each kind.
    fn weights(&self, kinds: &[Kind]) -> [f32; Kind::COUNT] {
        let mut counts = [0.0; Kind::COUNT];
        kinds.iter().for_each(|&kind| counts[kind as usize] += 1.0);
        let total: f32 =
            self.shares.iter().zip(counts).filter(|own| own.1 > 0.0).map(|own| own.0).sum();
        std::array::from_fn(|kind| self.shares[kind] / (2.0 * total * f32::max(counts[kind], 1.0)))
    }
}

/// Squared distances between all rows, for each kind of feature, so that metrics are cheap to compare.
pub struct Distances {
    by_kind: Vec<(Kind, Matrix)>,
    kinds: Vec<Kind>,
}

impl Distances {
    pub fn new(rows: ArrayView2<'_, f32>, kinds: &[Kind]) -> Self {
        let of_kind = |kind: Kind| {
            let columns: Vec<usize> = (0..kinds.len()).filter(|&own| kinds[own] == kind).collect();
            let own = Matrix::from_shape_fn((rows.nrows(), columns.len()), |(row, at)| {
                rows[[row, columns[at]]]
            });
            (!columns.is_empty()).then(|| {
                let (products, norms) = (gram(own.view()), norms(own.view()));
                (kind, distances(products, &norms, &norms))
            })
        };
        Self { by_kind: Kind::ALL.into_iter().filter_map(of_kind).collect(), kinds: kinds.to_vec() }
    }

    /// The kernel between the first `rows` rows.
    pub fn kernel(&self, metric: &Metric, rows: usize) -> Matrix {
        let (weights, mut sum) = (metric.weights(&self.kinds), Matrix::zeros((rows, rows)));
        for (kind, own) in &self.by_kind {
            sum.scaled_add(weights[*kind as usize], &own.slice(s![..rows, ..rows]));
        }
        sum.mapv_into(|distance| metric.kernel(distance))
    }
}

/// The scores of the `held` rows, from a teacher of the `train` rows.
pub fn held_out_scores(
    kernel: &Matrix,
    targets: &Matrix,
    train: &[usize],
    held: &[usize],
    copies: f32,
) -> Matrix {
    let between = |rows: &[usize]| {
        Matrix::from_shape_fn((rows.len(), train.len()), |(a, b)| kernel[[rows[a], train[b]]])
    };
    between(held).dot(&solve(between(train), ridge(copies), targets.select(Axis(0), train).view()))
}

/// The scores of all rows, from a teacher of the rows in `train`.
pub fn scores(
    rows: &Matrix,
    kinds: &[Kind],
    metric: &Metric,
    train: Range<usize>,
    targets: &Matrix,
    copies: f32,
) -> Matrix {
    let weights = metric.weights(kinds);
    let weights: Array1<f32> = kinds.iter().map(|&kind| weights[kind as usize]).collect();
    let weighted = &rows.slice(s![train.clone(), ..]) * &weights;
    let norms: Array1<f32> =
        rows.rows().into_iter().map(|row| (&row * &weights).dot(&row)).collect();
    let products = product(rows.view(), weighted.t());
    let kernel = distances(products, &norms, &norms.slice(s![train.clone()]).to_owned())
        .mapv_into(|distance| metric.kernel(distance));
    product(
        kernel.view(),
        solve(kernel.slice(s![train, ..]).to_owned(), ridge(copies), targets.view()).view(),
    )
}

/// Copies of a row add up, so the penalty grows with them.
fn ridge(copies: f32) -> f32 {
    RIDGE * copies.sqrt()
}

fn norms(rows: ArrayView2<'_, f32>) -> Array1<f32> {
    rows.rows().into_iter().map(|row| row.dot(&row)).collect()
}

fn distances(mut products: Matrix, row_norms: &Array1<f32>, column_norms: &Array1<f32>) -> Matrix {
    for (mut row, own) in products.rows_mut().into_iter().zip(row_norms) {
        row.zip_mut_with(column_norms, |product, other| {
            *product = (own + other - 2.0 * *product).max(0.0)
        });
    }
    products
}
