//! k-means clustering.

use crate::data::Rows;
use crate::svm::squared_distance;
use fastrand::Rng;

/// The place of the centre that is nearest to `point`.
pub(super) fn nearest(point: &[f32], centres: &[f32]) -> usize {
    let distances = centres.chunks(point.len()).map(|centre| squared_distance(point, centre));
    distances.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |nearest| nearest.0)
}

/// A few rounds of Lloyd's algorithm, from these centres.
pub(super) fn refined(points: &Rows, mut centres: Vec<f32>) -> Vec<f32> {
    let width = points.width();
    for _ in 0..if centres.is_empty() { 0 } else { 5 } {
        let mut members = vec![Vec::new(); centres.len() / width];
        for (index, point) in points.iter().enumerate() {
            members[nearest(point, &centres)].push(index);
        }
        for (centre, members) in
            centres.chunks_mut(width).zip(members).filter(|own| !own.1.is_empty())
        {
            let means = points.select(&members).means();
            centre.iter_mut().zip(means).for_each(|(value, mean)| *value = mean as f32);
        }
    }
    centres
}

/// Starting centres by k-means++ (Arthur and Vassilvitskii, 2007), which seldom misses a cluster.
pub(super) fn spread_out(points: &Rows, count: usize, random: &mut Rng) -> Vec<f32> {
    let (mut centres, mut distances) = (Vec::new(), vec![1e30f32; points.len()]);
    for _ in 0..count {
        let mut left = random.f64() * distances.iter().map(|&own| f64::from(own)).sum::<f64>();
        let is_drawn = |&distance: &f32| {
            left -= f64::from(distance);
            left < 0.0
        };
        let centre = points.row(distances.iter().position(is_drawn).unwrap_or(0));
        for (distance, point) in distances.iter_mut().zip(points.iter()) {
            *distance = distance.min(squared_distance(point, centre));
        }
        centres.extend(centre);
    }
    centres
}
