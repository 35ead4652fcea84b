//! Kernel values in bulk: one query against a tile of 64 rows at a time, in f32.
//!
//! A tile is stored column by column, so a query is a short list of multiply-adds on whole vector
//! registers, and its zeros cost nothing.

mod cache;
mod products;

pub(crate) use cache::RowCache;
pub(crate) use products::Products;

use crate::data::{Rows, statistics};
use crate::svm::Kernel;
use crate::svm::simd;
use pulp::Simd;
use rayon::prelude::*;
use std::sync::Arc;
use svm_infer::format::KernelKind;

pub(crate) const TILE: usize = 64;

/// One value for each row of a tile.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Line(pub [f32; TILE]);

/// At least `count` copies of `value` in whole lines. A register that is loaded across two cache
/// lines takes twice as long.
pub(crate) fn lines(value: f32, count: usize) -> Vec<Line> {
    vec![Line([value; TILE]); count.div_ceil(TILE)]
}

/// A kernel, prepared for rows like the ones it was made from.
pub(crate) struct Gram {
    pub kernel: Kernel,
    /// Multiplies a squared distance into a power of two.
    octaves: f32,
    /// Subtracted from every row of a Gaussian kernel: a column's commonest value, or its mean.
    origin: Vec<f32>,
    /// Takes distances as Σ(x − z)² rather than |x|² − 2x·z + |z|², which is faster but can cancel.
    differences: bool,
    /// With these, every row is a stand-in.
    products: Option<Arc<Products>>,
}

/// One row, ready to meet tiles.
pub(crate) struct Query {
    /// (column, value) for the columns that count; for a stand-in, its place and the products' factor.
    terms: Vec<(u32, f32)>,
    start: f32,
}

impl Gram {
    pub fn new(kernel: Kernel, rows: &Rows) -> Self {
        Self::with(kernel, rows, None)
    }

    /// With `products`, the kernel must not be the linear one, whose sums collapse.
    pub fn with(kernel: Kernel, rows: &Rows, products: Option<&Arc<Products>>) -> Self {
        let products = products.cloned();
        let octaves = (-kernel.gamma * std::f64::consts::LOG2_E) as f32;
        if kernel.kind != KernelKind::Rbf || products.is_some() {
            return Self {
                kernel,
                octaves,
                origin: vec![0.0; rows.width()],
                differences: false,
                products,
            };
        }
        let sample = rows.select(&statistics::spaced(rows.len(), 256));
        let origin: Vec<f32> = (0..rows.width())
            .map(|column| {
                statistics::quantile(sample.iter().map(|row| row[column].into()).collect(), 0.5)
                    as f32
            })
            .collect();
        let reach = statistics::quantile(
            sample.iter().map(|row| squared_distance(row, &origin).into()).collect(),
            0.98,
        );
        let differences = rows.width() <= 10 || kernel.gamma * reach > 32.0;
        Self { kernel, octaves, origin, differences, products }
    }

    /// Whether each value comes from the product of two rows.
    pub fn multiplies_rows(&self) -> bool {
        self.kernel.kind != KernelKind::Linear && !self.differences
    }

    /// K(row, row) in f64.
    pub fn diagonal(&self, row: &[f32]) -> f64 {
        match &self.products {
            _ if self.kernel.kind == KernelKind::Rbf => 1.0,
            Some(products) => self.kernel.value(&[products.square(row[0])], &[1.0]),
            None => self.kernel.value(row, row),
        }
    }

    pub fn query(&self, row: &[f32]) -> Query {
        let (factor, start) = match self.kernel.kind {
            KernelKind::Linear => (1.0, 0.0),
            KernelKind::Rbf if self.differences => (1.0, 0.0),
            KernelKind::Rbf => {
                let square = self.products.as_ref().map_or_else(
                    || squared_distance(row, &self.origin),
                    |products| products.square(row[0]),
                );
                (-2.0 * self.octaves, self.octaves * square)
            }
            KernelKind::Polynomial | KernelKind::Sigmoid => {
                (self.kernel.gamma as f32, self.kernel.coef0 as f32)
            }
        };
        if self.products.is_some() {
            return Query { terms: vec![(row[0] as u32, factor)], start };
        }
        // Each term is written, and then kept or not, as no processor could predict which are zero.
        let (mut terms, mut kept) = (vec![(0, 0.0); row.len()], 0);
        for (column, (value, origin)) in (0..).zip(row.iter().zip(&self.origin)) {
            terms[kept] = (column, factor * (value - origin));
            kept += usize::from(self.differences | (value != origin));
        }
        terms.truncate(kept);
        Query { terms, start }
    }

    /// Lines that one tile takes: a line a column, then each row's share of the sum's start.
    fn tile_lines(&self) -> usize {
        self.origin.len() + 1
    }

    /// The rows, transposed into tiles.
    pub fn tiles(&self, rows: &[&[f32]]) -> Vec<Line> {
        let mut tiles = vec![Line([0.0; TILE]); rows.len().div_ceil(TILE) * self.tile_lines()];
        let pairs = rows.par_chunks(TILE).zip(tiles.par_chunks_mut(self.tile_lines()));
        pairs
            .with_min_len(1 + 1000 / self.tile_lines())
            .for_each(|(rows, tile)| self.fill_tile(rows, tile));
        tiles
    }

    fn fill_tile(&self, rows: &[&[f32]], tile: &mut [Line]) {
        let (starts, columns) = tile.split_last_mut().expect("a tile has its line of starts");
        // Four rows at a time, so that each store is a whole register.
        for (group, rows) in rows.chunks(4).enumerate() {
            let [a, b, c, d] =
                std::array::from_fn(|own| &rows[own.min(rows.len() - 1)][..columns.len()]);
            for (column, (line, origin)) in columns.iter_mut().zip(&self.origin).enumerate() {
                line.0.as_chunks_mut().0[group] =
                    [a[column], b[column], c[column], d[column]].map(|value| value - origin);
            }
        }
        if self.kernel.kind == KernelKind::Rbf && !self.differences {
            let mut norms = [0.0; TILE];
            if let Some(products) = &self.products {
                norms = columns[0].0.map(|stand_in| products.square(stand_in));
            } else {
                for line in &*columns {
                    norms.iter_mut().zip(&line.0).for_each(|(norm, value)| *norm += value * value);
                }
            }
            starts.0 = norms.map(|norm| norm * self.octaves);
        }
    }

    /// K(query, row) for each row of the tile.
    #[inline(always)]
    fn values<S: Simd>(&self, simd: S, query: &Query, tile: &[Line], values: &mut [f32; TILE]) {
        // A line is only four of AVX-512's registers.
        if S::F32_LANES > TILE / 8 {
            self.values_in::<S, 4>(simd, query, tile, values);
        } else {
            self.values_in::<S, 8>(simd, query, tile, values);
        }
    }

    /// [`values`](Self::values), with so many sums under way at once.
    #[inline(always)]
    fn values_in<S: Simd, const REGISTERS: usize>(
        &self,
        simd: S,
        query: &Query,
        tile: &[Line],
        values: &mut [f32; TILE],
    ) {
        let (looked_up, mut terms, mut columns);
        (terms, columns) = (&query.terms[..], tile);
        if let Some(products) = &self.products {
            let (row, mut line) = (products.row(terms[0].0 as usize), tile[0]);
            for value in &mut line.0 {
                *value = row[*value as u16 as usize];
            }
            looked_up = ([(0, terms[0].1)], [line]);
            (terms, columns) = (&looked_up.0, &looked_up.1);
        }
        let starts = S::as_simd_f32s(&tile[tile.len() - 1].0).0.as_chunks::<REGISTERS>().0;
        for (part, (out, starts)) in
            S::as_mut_simd_f32s(values).0.as_chunks_mut().0.iter_mut().zip(starts).enumerate()
        {
            let mut sums = *starts;
            for sum in &mut sums {
                *sum = simd.add_f32s(*sum, simd.splat_f32s(query.start));
            }
            if self.differences {
                for (line, &(_, value)) in tile.iter().zip(&query.terms) {
                    for (sum, &lane) in
                        sums.iter_mut().zip(&S::as_simd_f32s(&line.0).0[part * REGISTERS..])
                    {
                        let gap = simd.sub_f32s(simd.splat_f32s(value), lane);
                        *sum = simd.mul_add_e_f32s(gap, gap, *sum);
                    }
                }
                for sum in &mut sums {
                    *sum = simd.mul_f32s(*sum, simd.splat_f32s(self.octaves));
                }
            } else {
                for &(column, value) in terms {
                    for (sum, &lane) in sums
                        .iter_mut()
                        .zip(&S::as_simd_f32s(&columns[column as usize].0).0[part * REGISTERS..])
                    {
                        *sum = simd.mul_add_e_f32s(simd.splat_f32s(value), lane, *sum);
                    }
                }
            }
            *out = sums;
        }
        match self.kernel.kind {
            KernelKind::Linear => {}
            KernelKind::Rbf => {
                for value in values {
                    *value = simd::exp2(simd, *value);
                }
            }
            KernelKind::Sigmoid => {
                for value in values {
                    *value = simd::tanh(simd, *value);
                }
            }
            KernelKind::Polynomial => {
                let bases = *values;
                for _ in 1..self.kernel.degree {
                    for (value, base) in values.iter_mut().zip(&bases) {
                        *value *= base;
                    }
                }
            }
        }
    }

    /// Σ coefficient · K(source, target) for each target and each of `outputs` sums, target by target.
    pub fn sums(&self, sources: &[Source], targets: &[&[f32]], outputs: usize) -> Vec<f64> {
        let mut sums = vec![0.0; targets.len() * outputs];
        let task = TILE * self.tiles_a_task(sources, outputs);
        sums.par_chunks_mut(task * outputs).zip(targets.par_chunks(task)).for_each(
            |(sums, targets)| sum_tiles(self, sources, &self.tiles(targets), outputs, sums),
        );
        sums
    }

    /// Enough work to be worth handing to another thread.
    fn tiles_a_task(&self, sources: &[Source], outputs: usize) -> usize {
        (800_000 / (TILE * (sources.len() + 8) * (8 + self.origin.len() / 4) + outputs)).max(1)
    }

    /// [`sums`](Self::sums) for one output. A linear kernel collapses to one vector first, in f64.
    pub fn sum(&self, sources: &[(&[f32], f64)], targets: &[&[f32]]) -> Vec<f64> {
        if self.kernel.kind == KernelKind::Linear {
            return linear_sum(sources, targets, self.origin.len());
        }
        self.sums(&self.sources(sources), targets, 1)
    }

    /// The same for targets that are already in [`tiles`](Self::tiles), and for the last tile's padding.
    pub fn sum_over(&self, sources: &[(&[f32], f64)], tiles: &[Line]) -> Vec<f64> {
        let (sources, lines) = (self.sources(sources), self.tile_lines());
        let (mut sums, task) =
            (vec![0.0; tiles.len() / lines * TILE], self.tiles_a_task(&sources, 1));
        sums.par_chunks_mut(task * TILE)
            .zip(tiles.par_chunks(task * lines))
            .for_each(|(sums, tiles)| sum_tiles(self, &sources, tiles, 1, sums));
        sums
    }

    fn sources(&self, weighted: &[(&[f32], f64)]) -> Vec<Source> {
        let source = |&(row, weight)| Source { query: self.query(row), terms: vec![(0, weight)] };
        weighted.iter().map(source).collect()
    }
}

/// A vector and its (output, coefficient) pairs.
pub(crate) struct Source {
    pub query: Query,
    pub terms: Vec<(usize, f64)>,
}

#[pulp::with_simd(sum_tiles = pulp::Arch::new())]
#[inline(always)]
fn sum_tiles_with<'a, S: Simd>(
    simd: S,
    gram: &'a Gram,
    sources: &'a [Source],
    tiles: &'a [Line],
    outputs: usize,
    results: &'a mut [f64],
) {
    let (mut sums, mut values) = (vec![[0.0; TILE]; outputs], Line([0.0; TILE]));
    for (tile, results) in tiles.chunks(gram.tile_lines()).zip(results.chunks_mut(TILE * outputs)) {
        sums.fill([0.0; TILE]);
        for source in sources {
            gram.values(simd, &source.query, tile, &mut values.0);
            for &(output, coefficient) in &source.terms {
                simd::add_scaled(simd, &mut sums[output], coefficient, &values.0);
            }
        }
        for (place, results) in results.chunks_mut(outputs).enumerate() {
            results.iter_mut().zip(&sums).for_each(|(result, sum)| *result = sum[place]);
        }
    }
}

#[pulp::with_simd(linear_sum = pulp::Arch::new())]
#[inline(always)]
fn linear_sum_with<'a, S: Simd>(
    simd: S,
    sources: &'a [(&'a [f32], f64)],
    targets: &'a [&'a [f32]],
    width: usize,
) -> Vec<f64> {
    let (mut weights, mut wide) = (vec![0.0; width], vec![0.0; width]);
    for &(row, weight) in sources {
        simd::add_scaled(simd, &mut weights, weight, row);
    }
    let mut sums = Vec::with_capacity(targets.len());
    for &target in targets {
        for (wide, &value) in wide.iter_mut().zip(target) {
            *wide = value.into();
        }
        sums.push(simd::dot(simd, &weights, &wide));
    }
    sums
}

pub(crate) fn squared_distance(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).fold(0.0, f32::algebraic_add)
}
