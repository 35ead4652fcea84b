//! Autocorrelation of the features, which tells whether the rows are a time series.

use crate::data::statistics::spaced;
use crate::data::{Examples, Targets, pick};

/// Less autocorrelation than this gives a neighbour's label away too seldom to matter.
const LEAST_CORRELATION: f64 = 0.3;
/// Standard errors that a correlation must pass, as the best of many features is taken.
const LEAST_SIGNIFICANCE: f64 = 5.0;
const MOST_PAIRS: usize = 2000;

/// How many units apart two of the same class must be before no feature correlates; 0 if
/// neighbours do not. A unit is a row, or the rows of one recording.
pub(super) fn correlation_length(examples: &Examples, units: &[Vec<usize>]) -> usize {
    let ends = || units.iter().map(|unit| unit[0]);
    // Sorting makes neighbours alike too, without making them one observation.
    if let Targets::Values(values) = &examples.targets
        && is_sorted(ends().map(|row| values[row]))
    {
        return 0;
    }
    let rows = &examples.rows;
    let is_unsorted =
        |&feature: &usize| !is_sorted(ends().map(|row| rows.row(row)[feature].into()));
    let features: Vec<usize> = (0..rows.width()).filter(is_unsorted).collect();
    let mut by_class = vec![Vec::new(); examples.class_count()];
    units.iter().for_each(|unit| by_class[examples.class(unit[0])].push(unit.as_slice()));
    let centre = |units: &Vec<&[usize]>| {
        let sample: Vec<usize> = spaced(units.len(), 500).iter().map(|&at| units[at][0]).collect();
        rows.select(&sample).means()
    };
    let centres: Vec<Vec<f64>> = by_class.iter().map(centre).collect();

    // Signs, not sizes, so that two far values that happen to be neighbours count as one pair.
    let correlates = |lag: usize| {
        let pairs: Vec<[usize; 2]> = (by_class.iter().flat_map(|units| units.windows(lag + 1)))
            .map(|stretch| [stretch[0][stretch[0].len() - 1], stretch[lag][0]])
            .collect();
        let sample = pick(&pairs, &spaced(pairs.len(), MOST_PAIRS));
        // Each feature's sums of products and of squares, taken within each class.
        let mut moments = vec![(0.0, 0.0); features.len()];
        for pairs in sample.chunk_by(|a, b| examples.class(a[0]) == examples.class(b[0])) {
            let (centre, size) = (&centres[examples.class(pairs[0][0])], pairs.len() as f64);
            let mut counts = vec![[0u32; 3]; features.len()];
            for [a, b] in pairs.iter().map(|pair| pair.map(|row| rows.row(row))) {
                for (count, &feature) in counts.iter_mut().zip(&features) {
                    let [a, b] =
                        [a, b].map(|row| u32::from(f64::from(row[feature]) > centre[feature]));
                    *count = [count[0] + a, count[1] + b, count[2] + a * b];
                }
            }
            for ((products, squares), [a, b, both]) in
                moments.iter_mut().zip(counts.iter().map(|count| count.map(f64::from)))
            {
                *products += both - a * b / size;
                *squares += (a - a * a / size + b - b * b / size) / 2.0;
            }
        }
        moments.iter().any(|&(products, squares)| {
            let correlation: f64 = products / squares;
            // Signs that correlate by r come from Gaussians that do by sin(πr / 2).
            (std::f64::consts::FRAC_PI_2 * correlation).sin() > LEAST_CORRELATION
                && 2.0 * correlation * f64::sqrt(squares) > LEAST_SIGNIFICANCE
        })
    };
    let mut lags = std::iter::successors(Some(1), |lag| Some(2 * lag));
    lags.find(|&lag| !correlates(lag)).filter(|&lag| lag > 1).unwrap_or(0)
}

fn is_sorted(values: impl Iterator<Item = f64> + Clone) -> bool {
    values.clone().is_sorted() || values.is_sorted_by(|a, b| a >= b)
}
