//! Kernel rows among a set of rows, computed when first needed and then kept.

use super::{Gram, Line, TILE};
use crate::svm::simd;
use pulp::Simd;

const ABSENT: usize = usize::MAX;
/// Rows that are computed together, so that each tile is fetched once for all of them.
const TOGETHER: usize = 16;

/// The solver makes one only for a set small enough that all its rows fit the cache's size.
pub(crate) struct RowCache<'a> {
    gram: &'a Gram,
    rows: Vec<&'a [f32]>,
    tiles: Vec<Line>,
    /// Where each kernel row starts in `values`.
    starts: Vec<usize>,
    values: Vec<Line>,
}

impl<'a> RowCache<'a> {
    pub fn new(gram: &'a Gram, rows: Vec<&'a [f32]>) -> Self {
        let values = Vec::with_capacity(rows.len() * rows.len().div_ceil(TILE));
        Self { gram, starts: vec![ABSENT; rows.len()], tiles: gram.tiles(&rows), rows, values }
    }

    /// Values in a kernel row, with padding to whole tiles.
    pub fn row_length(&self) -> usize {
        self.rows.len().next_multiple_of(TILE)
    }

    /// Makes [`row`](Self::row) available for these.
    #[inline(always)]
    pub fn load<S: Simd>(&mut self, simd: S, indices: impl IntoIterator<Item = usize>) {
        let (first, lines, mut queries) =
            (self.values.len(), self.rows.len().div_ceil(TILE), Vec::new());
        for index in indices {
            if self.starts[index] == ABSENT {
                self.starts[index] = first + queries.len() * lines;
                queries.push(self.gram.query(self.rows[index]));
            }
        }
        if queries.is_empty() {
            return;
        }
        self.values.resize(first + queries.len() * lines, Line([0.0; TILE]));
        for (line, tile) in (first..).zip(self.tiles.chunks(self.gram.tile_lines())) {
            for (row, query) in queries.iter().enumerate() {
                self.gram.values(simd, query, tile, &mut self.values[line + row * lines].0);
            }
        }
    }

    #[inline(always)]
    pub fn row(&self, index: usize) -> &[f32] {
        &bytemuck::cast_slice(&self.values[self.starts[index]..])[..self.row_length()]
    }

    pub fn load_all(&mut self, indices: &[usize]) {
        self.sum(&indices.iter().map(|&index| (index, 0.0)).collect::<Vec<_>>());
    }

    /// Σ weight · K(source, row) for every row.
    pub fn sum(&mut self, sources: &[(usize, f64)]) -> Vec<f64> {
        sum_rows(self, sources)
    }
}

#[pulp::with_simd(sum_rows = pulp::Arch::new())]
#[inline(always)]
fn sum_rows_with<'c, 'a, S: Simd>(
    simd: S,
    cache: &'c mut RowCache<'a>,
    sources: &'c [(usize, f64)],
) -> Vec<f64> {
    let mut sums = vec![0.0; cache.rows.len()];
    for sources in sources.chunks(TOGETHER) {
        cache.load(simd, sources.iter().map(|source| source.0));
        for &(index, weight) in sources {
            simd::add_scaled(simd, &mut sums, weight, cache.row(index));
        }
    }
    sums
}
