//! Flattens many features to their two principal components.

use super::chart::{Point, usual_range};
use crate::data::Rows;
use crate::data::statistics::{gaussian, length};
use crate::svm::{Scaler, Scaling};

/// Rounds of power iteration. Directions that need more are about equally good to look along.
const ROUNDS: usize = 40;

/// Each row's place, and the part of the standardised features' variance that the places keep.
pub fn project(rows: &Rows) -> (Vec<Point>, f64) {
    let ranges: Vec<(f64, f64)> = (0..rows.width())
        .map(|column| usual_range(rows.iter().map(|row| row[column].into())))
        .collect();
    let tamed =
        rows.map(|column, value| value.clamp(ranges[column].0 as f32, ranges[column].1 as f32));
    let scaled = Scaler::fit(Scaling::Standard, &tamed).apply(&tamed);
    let first = principal(&scaled, &vec![0.0; rows.width()]);
    let second = principal(&scaled, &first);
    let places: Vec<Point> =
        scaled.iter().map(|row| [dot(row, &first), dot(row, &second)]).collect();
    let kept = length(places.as_flattened()) / length(scaled.values()).max(f64::MIN_POSITIVE);
    (places, kept * kept)
}

/// The direction of the greatest variance at right angles to `taken`.
fn principal(rows: &Rows, taken: &[f64]) -> Vec<f64> {
    let mut random = fastrand::Rng::with_seed(taken.iter().any(|&own| own != 0.0).into());
    let mut direction: Vec<f64> = taken.iter().map(|_| gaussian(&mut random)).collect();
    for _ in 0..ROUNDS {
        let mut next = vec![0.0; rows.width()];
        for row in rows.iter() {
            let along = dot(row, &direction);
            next.iter_mut().zip(row).for_each(|(sum, &value)| *sum += along * f64::from(value));
        }
        let (shared, before) = (dot(&next, taken), length(&next));
        next.iter_mut().zip(taken).for_each(|(own, taken)| *own -= shared * taken);
        // Of rows on one line, only rounding errors are left.
        let factor = if length(&next) > 1e-9 * before { length(&next).recip() } else { 0.0 };
        direction = next.iter().map(|own| own * factor).collect();
    }
    direction
}

fn dot(row: &[impl Copy + Into<f64>], direction: &[f64]) -> f64 {
    row.iter().zip(direction).map(|(&value, weight)| value.into() * weight).sum()
}
