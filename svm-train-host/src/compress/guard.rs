//! The guard, a novelty test by bounding boxes: an input is unfamiliar if it is far from every box
//! of training rows. The limit on that distance comes from held-out rows.

use crate::compress::Grid;
use crate::data::{Examples, statistics};
use crate::model::Section;
use crate::tune::Folds;
use svm_infer::engine::distance_within;

/// How many boxes a model can afford.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Boxes {
    None,
    One,
    PerClass,
}

type Bounds = Vec<[i8; 2]>;
const EMPTY: [i8; 2] = [i8::MAX, i8::MIN];

/// Adds the guard to a section whose inputs are scaled by `grid`.
pub(crate) fn add(
    section: &mut Section,
    grid: &Grid,
    examples: &Examples,
    folds: &Folds,
    boxes: Boxes,
    reject: f64,
) {
    let width = examples.rows.width();
    let sizes = statistics::spaced(examples.len(), 1 + 50_000 / width)
        .into_iter()
        .flat_map(|row| grid.lanes(examples.rows.row(row)).map(f64::abs));
    let shift = (statistics::quantile(sizes.collect(), 0.999).max(1e-30) / 127.0).log2().ceil();
    let shift = if section.shape.float { shift } else { shift.clamp(0.0, 31.0) };
    let (to_units, mut units) = ((-shift).exp2(), Vec::with_capacity(width));
    let mut load = |row: usize, visit: &mut dyn FnMut(&[i32])| {
        units.clear();
        // Adding a constant turns truncation into the device's rounding down, without a library call.
        units.extend(
            grid.lanes(examples.rows.row(row))
                .map(|lane| (lane * to_units + 1e6) as i32 - 1_000_000),
        );
        visit(&units);
    };

    let count = match boxes {
        Boxes::None => 0,
        Boxes::One => 1,
        Boxes::PerClass => examples.class_count(),
    };
    let mut by_fold: Vec<Bounds> = vec![vec![EMPTY; count * width]; folds.count()];
    for row in (0..examples.len()).filter(|_| count != 0) {
        let bounds = &mut by_fold[folds.of(row)][examples.class(row).min(count - 1) * width..];
        load(row, &mut |units| {
            bounds
                .iter_mut()
                .zip(units)
                .for_each(|(range, &unit)| widen(range, [unit.clamp(-128, 127) as i8; 2]))
        });
    }
    let without = |left_out: usize| {
        let mut all = vec![EMPTY; count * width];
        for (_, bounds) in by_fold.iter().enumerate().filter(|&(fold, _)| fold != left_out) {
            all.iter_mut().zip(bounds).for_each(|(range, &other)| widen(range, other));
        }
        all
    };

    let others: Vec<Bounds> = (0..folds.count()).map(without).collect();
    let mut distances = Vec::new();
    for row in statistics::spaced(examples.len(), 2000) {
        load(row, &mut |units| {
            let distance = |bounds: &[[i8; 2]]| {
                distance_within(u32::MAX, bounds, units, |unit| unit).unwrap_or(u32::MAX)
            };
            distances.push(
                others[folds.of(row)]
                    .chunks(width)
                    .map(distance)
                    .min()
                    .map_or_else(|| crate::data::statistics::length(units).powi(2), f64::from),
            );
        });
    }
    section.guard = without(usize::MAX);
    section.shape.guard_limit =
        (statistics::quantile(distances, 1.0 - 0.4 * reject).sqrt() + 16.0).powi(2).min(4e9) as u32;
    if section.shape.float {
        section.shape.input_limit = (to_units as f32).to_bits();
    } else {
        section.shape.guard_shift = shift as u8;
    }
}

fn widen(range: &mut [i8; 2], other: [i8; 2]) {
    *range = [range[0].min(other[0]), range[1].max(other[1])];
}
