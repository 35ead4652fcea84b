//! Kernel rows among a set of rows, computed when first needed and then kept.

use super::{Gram, Line, TILE};
use crate::svm::simd;
use pulp::Simd;

const ABSENT: usize = usize::MAX;

/// The solver makes one only for a set small enough that all its rows fit the cache's size.
pub(crate) struct RowCache<'a> {
    gram: &'a Gram,
    rows: Vec<&'a [f32]>,
    tiles: Vec<Line>,
    /// Where each kernel row starts in `values`.
    starts: Vec<usize>,
    values: Vec<f32>,
}

impl<'a> RowCache<'a> {
    pub fn new(gram: &'a Gram, rows: Vec<&'a [f32]>) -> Self {
        let mut tiles = gram.empty_tiles(rows.len().div_ceil(TILE));
        for (rows, tile) in rows.chunks(TILE).zip(tiles.chunks_mut(gram.tile_lines())) {
            gram.fill_tile(rows.iter().copied(), tile);
        }
        let length = rows.len().next_multiple_of(TILE);
        let values = Vec::with_capacity(rows.len() * length + TILE);
        let mut cache = Self { gram, starts: vec![ABSENT; rows.len()], rows, tiles, values };
        // Start on a cache line; the capacity is never passed, so the address stays.
        cache.values.resize(cache.values.as_ptr().align_offset(64).min(TILE), 0.0);
        cache
    }

    /// Values in a kernel row, with padding to whole tiles.
    pub fn row_length(&self) -> usize {
        self.rows.len().next_multiple_of(TILE)
    }

    /// Makes [`row`](Self::row) available.
    #[inline(always)]
    pub fn load<S: Simd>(&mut self, simd: S, index: usize) {
        if self.starts[index] == ABSENT {
            self.starts[index] = self.values.len();
            let (query, mut line) = (self.gram.query(self.rows[index]), Line([0.0; TILE]));
            for tile in self.tiles.chunks(self.gram.tile_lines()) {
                self.gram.values(simd, &query, tile, &mut line.0);
                self.values.extend_from_slice(&line.0);
            }
        }
    }

    #[inline(always)]
    pub fn row(&self, index: usize) -> &[f32] {
        &self.values[self.starts[index]..][..self.row_length()]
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
    for &(index, weight) in sources {
        cache.load(simd, index);
        simd::add_scaled(simd, &mut sums, weight, cache.row(index));
    }
    sums
}
