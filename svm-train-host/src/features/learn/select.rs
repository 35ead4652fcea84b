//! Forward selection by orthogonal least squares (Chen, Billings and Luo, 1989): each step takes the
//! feature that explains most of what is left of the teacher's scores, for its price.

use super::matrix::{Matrix, product};
use super::prices::Prices;
use ndarray::{Array1, Axis, s};
use std::collections::HashMap;

/// Covariances are found for this many promising features at once, which is as quick as for one.
const BATCH: usize = 48;
/// A feature whose covariances are known is taken if it is this near the best.
const GOOD_ENOUGH: f32 = 0.7;
/// Each feature is taken to have noise of this part of its variance, so that selection favours
/// several that agree over a delicate difference of two.
const RIDGE: f32 = 0.15;
/// A feature must explain this part of the scores' variance for each unit of its price.
const LEAST_MERIT: f32 = 2e-5;

/// Up to `most` columns of `rows`: the `given` ones, and then the most useful first. Columns have a variance of about 1.
pub fn select(
    rows: &Matrix,
    scores: &Matrix,
    given: &[usize],
    most: usize,
    prices: &mut Prices,
) -> Vec<usize> {
    let count = rows.nrows() as f32;
    let means = rows.mean_axis(Axis(0)).unwrap_or_default();
    let scores = scores - &scores.mean_axis(Axis(0)).unwrap_or_default();
    // Each feature's covariance with what is left of each score, and what is left of its own variance.
    let mut pulls = product(scores.t(), rows.view()) / count;
    let mut variances = &means * &means * -1.0 + RIDGE;
    for row in rows.rows() {
        variances.zip_mut_with(&row, |sum, value| *sum += value * value / count);
    }
    let total = scores.iter().map(|score| score * score).sum::<f32>() / count;
    // The rows of a pivoted Cholesky factor of the covariances.
    let mut factor = Matrix::zeros((most, rows.ncols()));
    let mut chosen = Vec::new();
    let mut known: HashMap<usize, Array1<f32>> = HashMap::new();
    while chosen.len() < most.min(rows.ncols()) {
        let mut gains = Array1::zeros(rows.ncols());
        for own in pulls.rows() {
            gains.zip_mut_with(&own, |gain, pull| *gain += pull * pull);
        }
        gains /= &variances;
        let mut merits: Vec<f32> =
            gains.iter().enumerate().map(|(feature, gain)| gain / prices.price(feature)).collect();
        // The given features go before any other, in the order of their own merits.
        let lift = 1.0 + 2.0 * merits.iter().fold(total, |most, &own| own.max(most));
        given.iter().for_each(|&feature| merits[feature] += 10.0 * lift);
        chosen.iter().for_each(|&feature: &usize| merits[feature] = -1.0);
        let by_merit = |a: &usize, b: &usize| merits[*b].total_cmp(&merits[*a]).then(a.cmp(b));
        let best = (0..merits.len()).min_by(by_merit).unwrap_or(0);
        let ready = known
            .keys()
            .copied()
            .min_by(by_merit)
            .filter(|&own| merits[own] >= GOOD_ENOUGH * merits[best]);
        if merits[best] <= LEAST_MERIT * total {
            break;
        } else if ready.is_none() {
            let mut batch: Vec<usize> =
                (0..merits.len()).filter(|own| !known.contains_key(own)).collect();
            batch.sort_unstable_by(by_merit);
            batch.truncate(BATCH);
            let covariances = product(rows.t(), rows.select(Axis(1), &batch).view());
            for (&feature, own) in batch.iter().zip(covariances.columns()) {
                known.insert(feature, &own / count - &means * means[feature]);
            }
        }
        let feature = ready.unwrap_or(best);
        let mut own = known.remove(&feature).unwrap_or_default();
        for earlier in factor.slice(s![..chosen.len(), ..]).rows() {
            own.scaled_add(-earlier[feature], &earlier);
        }
        let size = variances[feature].sqrt();
        own /= size;
        for mut pulls in pulls.rows_mut() {
            let pull = pulls[feature];
            pulls.scaled_add(-pull / size, &own);
        }
        variances
            .zip_mut_with(&own, |variance, part| *variance = (*variance - part * part).max(RIDGE));
        factor.row_mut(chosen.len()).assign(&own);
        prices.take(feature);
        chosen.push(feature);
    }
    chosen
}
