//! The dot product of every two rows, for fitting wide rows.
//!
//! A kernel value then costs a look-up, whatever the width. Rows are passed round as stand-ins: one
//! value each, their place in the table.

use super::{Gram, Line, Query, TILE};
use crate::data::Rows;
use crate::svm::Kernel;
use rayon::prelude::*;

/// Narrower rows are multiplied about as quickly as they are looked up.
const LEAST_WIDTH: usize = 200;
/// The table then takes 256 MiB.
const MOST_ROWS: usize = 8192;

pub(crate) struct Products {
    rows: usize,
    values: Vec<f32>,
}

impl Products {
    /// Whether a table saves time, and takes at most 16 times the rows' own memory.
    pub fn suit(rows: &Rows) -> bool {
        rows.width() >= LEAST_WIDTH && rows.len() <= MOST_ROWS.min(16 * rows.width())
    }

    pub fn new(rows: &Rows) -> Self {
        let (gram, count) = (Gram::new(Kernel::LINEAR, rows), rows.len());
        let queries: Vec<Query> = rows.iter().map(|row| gram.query(row)).collect();
        let mut values = vec![0.0; count * count];
        values.par_chunks_mut(TILE * count).enumerate().with_max_len(1).for_each(
            |(index, band)| {
                let tile = gram.tiles(&Vec::from_iter(rows.iter().skip(index * TILE).take(TILE)));
                fill_band(&gram, &tile, &queries[..count.min((index + 1) * TILE)], band, count);
            },
        );
        for first in (0..count).step_by(TILE) {
            for column in first + TILE..count {
                for row in first..first + TILE {
                    values[row * count + column] = values[column * count + row];
                }
            }
        }
        Self { rows: count, values }
    }

    /// What stands in for the rows.
    pub fn stand_ins(&self) -> Rows {
        Rows::new((0..self.rows).map(|row| row as f32).collect(), 1)
    }

    /// One row's products with all.
    #[inline(always)]
    pub(super) fn row(&self, index: usize) -> &[f32] {
        &self.values[index * self.rows..][..self.rows]
    }

    /// |x|², from its stand-in.
    pub(super) fn square(&self, stand_in: f32) -> f32 {
        self.row(stand_in as usize)[stand_in as usize]
    }
}

/// Fills the first columns of a band of rows, up to the diagonal.
#[pulp::with_simd(fill_band = pulp::Arch::new())]
#[inline(always)]
fn fill_band_with<'a, S: pulp::Simd>(
    simd: S,
    gram: &'a Gram,
    tile: &'a [Line],
    queries: &'a [Query],
    band: &'a mut [f32],
    length: usize,
) {
    let mut line = Line([0.0; TILE]);
    for (column, query) in queries.iter().enumerate() {
        gram.values(simd, query, tile, &mut line.0);
        band.chunks_mut(length).zip(&line.0).for_each(|(row, &value)| row[column] = value);
    }
}

#[cfg(test)]
#[test]
fn looked_up_kernels_are_the_computed_ones() {
    use svm_infer::format::KernelKind::{Polynomial, Rbf, Sigmoid};
    let mut random = fastrand::Rng::with_seed(1);
    let rows = Rows::new((0..150 * 9).map(|_| random.f32() - 0.5).collect(), 9);
    let products = std::sync::Arc::new(Products::new(&rows));
    let stand_ins = products.stand_ins();
    for kind in [Polynomial, Rbf, Sigmoid] {
        let kernel = Kernel { kind, gamma: 0.7, coef0: 0.3, degree: 2 };
        let gram = Gram::with(kernel, &stand_ins, Some(&products));
        for source in [0, 70, 149] {
            let found =
                gram.sum(&[(stand_ins.row(source), 1.0)], &stand_ins.iter().collect::<Vec<_>>());
            let exact = |row| kernel.value(rows.row(source), row);
            assert!(rows.iter().zip(found).all(|(row, found)| (found - exact(row)).abs() < 1e-5));
            assert!((gram.diagonal(stand_ins.row(source)) - exact(rows.row(source))).abs() < 1e-5);
        }
    }
}
