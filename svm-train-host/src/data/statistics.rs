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

/// A draw with a mean of 0 and a variance of 1. As noise it serves as well as a Gaussian one, and is
/// far quicker.
pub(crate) fn triangular(random: &mut fastrand::Rng) -> f32 {
    6f32.sqrt() * (random.f32() - random.f32())
}

/// The top `count` eigenvectors of the rows' outer product, by `rounds` of subspace iteration.
/// Directions past its rank stay random, and those past the number of columns are zero.
pub(crate) fn principal_directions(
    rows: &super::Rows,
    count: usize,
    rounds: usize,
    random: &mut fastrand::Rng,
) -> Vec<Vec<f64>> {
    let mut basis: Vec<Vec<f64>> =
        (0..count).map(|_| (0..rows.width()).map(|_| gaussian(random)).collect()).collect();
    for index in (0..rounds).flat_map(|_| 0..count) {
        let mut image: Vec<f64> = basis[index].iter().map(|value| 1e-3 * value).collect();
        for row in rows.iter() {
            let along = dot(row, &basis[index]);
            image.iter_mut().zip(row).for_each(|(sum, &value)| *sum += along * f64::from(value));
        }
        for earlier in &basis[..index] {
            let along = dot(&image, earlier);
            image.iter_mut().zip(earlier).for_each(|(value, other)| *value -= along * other);
        }
        let size = if index < rows.width() { length(&image).max(1e-300) } else { f64::INFINITY };
        basis[index] = image.iter().map(|value| value / size).collect();
    }
    basis
}

pub(crate) fn softmax(evidence: &[f32], sharpness: f32) -> Vec<f32> {
    let top = evidence.iter().copied().fold(f32::MIN, f32::max);
    let odds: Vec<f32> = evidence.iter().map(|value| (sharpness * (value - top)).exp()).collect();
    let total: f32 = odds.iter().sum();
    odds.iter().map(|value| value / total).collect()
}

pub(crate) fn dot(values: &[impl Copy + Into<f64>], weights: &[f64]) -> f64 {
    values
        .iter()
        .zip(weights)
        .map(|(&value, weight)| value.into() * weight)
        .fold(0.0, f64::algebraic_add)
}

/// The mean and standard deviation of a list without its far values, by sigma clipping outwards
/// from the median.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bulk {
    pub mean: f64,
    pub deviation: f64,
}

impl Bulk {
    /// A value is far past this many of the bulk's standard deviations.
    pub const REACH: f64 = 8.0;
    /// The search's kernel widths are a factor of two apart, so it makes up for less than this.
    const INFLATION: f64 = 4.0;

    /// The bulk of `sample`, if the far values make `whole_deviation` several times its own.
    pub fn if_inflated(sample: &[f64], whole_deviation: f64) -> Option<Self> {
        let middle = quantile(sample.to_vec(), 0.5);
        // Without the ties, since a count or a flag may mostly be one value.
        let gaps = sample.iter().map(|value| (value - middle).abs()).filter(|&gap| gap > 0.0);
        let mut radius = quantile(gaps.collect(), 0.5);
        while radius > 0.0 && Self::INFLATION * radius / Self::REACH < whole_deviation {
            let near: Vec<f64> =
                sample.iter().copied().filter(|value| (value - middle).abs() <= radius).collect();
            let wider = Self::REACH * deviation(&near);
            if wider <= radius {
                return Some(Self { mean: mean(near), deviation: radius / Self::REACH });
            }
            radius = wider;
        }
        None
    }

    /// The same for a regression's targets.
    pub fn of_targets(targets: &[f64]) -> Option<Self> {
        let sample: Vec<f64> =
            spaced(targets.len(), 2000).iter().map(|&row| targets[row]).collect();
        Self::if_inflated(&sample, deviation(targets))
    }
}
