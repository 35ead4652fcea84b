//! Flattens many features to their two principal components.

use super::chart::{Point, usual_range};
use crate::data::Rows;
use crate::data::statistics::{dot, length, peak, principal_directions};
use crate::svm::{Scaler, Scaling};

/// Rounds of power iteration. Directions that need more are about equally good to look along.
const ROUNDS: usize = 40;

/// Each row's place, and the part of the standardised features' variance that the places keep.
pub fn project(rows: &Rows) -> (Vec<Point>, f64) {
    let ranges: Vec<(f64, f64)> = (0..rows.width())
        .map(|column| usual_range(rows.iter().map(|row| row[column].into())))
        .collect();
    let clipped =
        rows.map(|column, value| value.clamp(ranges[column].0 as f32, ranges[column].1 as f32));
    let scaled = Scaler::fit(Scaling::Standard, &clipped).apply(&clipped);
    let axes = principal_directions(&scaled, 2, ROUNDS, &mut fastrand::Rng::with_seed(0));
    let mut places: Vec<Point> =
        scaled.iter().map(|row| [dot(row, &axes[0]), dot(row, &axes[1])]).collect();
    // Across rows that lie on one line there are only rounding errors, which a chart would magnify.
    let spread = |axis: usize| peak(places.iter().map(|place| place[axis]));
    if spread(1) < 1e-4 * spread(0) {
        places.iter_mut().for_each(|place| place[1] = 0.0);
    }
    let kept = length(places.as_flattened()) / length(scaled.values()).max(f64::MIN_POSITIVE);
    (places, kept * kept)
}
