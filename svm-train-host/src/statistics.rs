//! Small summaries of lists of numbers.

/// The value that `fraction` of the list does not exceed; 0 for an empty list.
pub(crate) fn quantile(mut values: Vec<f64>, fraction: f64) -> f64 {
    match values.len().checked_sub(1) {
        Some(last) => {
            *values
                .select_nth_unstable_by((last as f64 * fraction).round() as usize, f64::total_cmp)
                .1
        }
        None => 0.0,
    }
}

pub(crate) fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) =
        values.into_iter().fold((0.0, 0usize), |(sum, count), value| (sum + value, count + 1));
    sum / count.max(1) as f64
}

pub(crate) fn deviation(values: &[f64]) -> f64 {
    let centre = mean(values.iter().copied());
    mean(values.iter().map(|value| (value - centre).powi(2))).sqrt()
}

/// The greatest magnitude; 0 for an empty list.
pub(crate) fn peak(values: impl IntoIterator<Item = impl Into<f64>>) -> f64 {
    values.into_iter().fold(0.0, |most, value| value.into().abs().max(most))
}

/// The Euclidean length.
pub(crate) fn length(values: &[impl Copy + Into<f64>]) -> f64 {
    values.iter().map(|&value| value.into().powi(2)).sum::<f64>().sqrt()
}

/// At most `most` of the indices below `count`: one from each of so many equal stretches. Which one
/// varies, or rows that take turns, as several sensors' do, could be missed altogether.
pub(crate) fn spaced(count: usize, most: usize) -> Vec<usize> {
    let (taken, mut random) = (count.min(most), fastrand::Rng::with_seed(0));
    (0..taken)
        .map(|index| random.usize(index * count / taken..(index + 1) * count / taken))
        .collect()
}

/// A draw from the standard normal distribution.
pub(crate) fn gaussian(random: &mut fastrand::Rng) -> f64 {
    (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (std::f64::consts::TAU * random.f64()).cos()
}
