//! From the odds of each pair of classes to each class's probability.
//!
//! With rᵢⱼ the chance of i against j, this minimises F = Σ (rⱼᵢpᵢ − rᵢⱼpⱼ)² over pairs, subject to
//! Σp = 1: the second method of Wu, Lin and Weng (2004). It improves one class at a time, and stops
//! where LIBSVM does, so that an imported model keeps its probabilities. Numbers have 30 fraction bits.

use crate::engine::decide::Score;
use crate::{isa, math};

const ONE: i32 = 1 << 30;
/// Two to five are usual.
pub const MOST_SWEEPS: usize = 20;

/// Fills `chances`, one a class, with probabilities of 16 fraction bits. `scores` are the pairs'
/// log odds, and `pairs` has room for as many numbers.
#[inline(never)]
pub fn couple<S: Score>(scores: &[S], score_bits: i32, pairs: &mut [i32], chances: &mut [i32]) {
    for (pair, &score) in pairs.iter_mut().zip(scores) {
        let (low, high) = if score > S::ZERO { (S::ZERO, score) } else { (score, S::ZERO) };
        let size = low.deficit(high, score_bits).min(15 << 16) as i32;
        let halvings = isa::mul_high(size << 2, (core::f64::consts::LOG2_E * ONE as f64) as i32);
        let odds = i64::from(math::exp2_negative(halvings as u32, 16));
        let loser = share(odds, 1 << 23);
        *pair = if score > S::ZERO { ONE - loser } else { loser };
    }
    let classes = chances.len();
    chances.fill(share(1, classes as i64 - 1));
    let tolerance = share(1, (200 * classes - 1) as i64).into();
    for _ in 0..MOST_SWEEPS {
        if (0..classes).all(|class| Slope::at(class, pairs, chances).imbalance < tolerance) {
            break;
        }
        (0..classes).for_each(|class| improve(class, pairs, chances));
    }
    chances.iter_mut().for_each(|chance| *chance = (*chance + (1 << 13)) >> 14);
}

/// How F depends on one class t.
struct Slope {
    /// F + Σ rⱼₜrₜⱼpⱼ
    pull: i64,
    /// Σ rⱼₜ² · Σ pⱼ, over the other classes.
    resistance: i64,
    /// Σ pⱼ
    others: i32,
    /// How far half the derivative is from F, which it equals at the minimum.
    imbalance: i64,
}

impl Slope {
    #[inline(never)]
    fn at(class: usize, pairs: &[i32], chances: &[i32]) -> Self {
        let own = chances.get(class).copied().unwrap_or(0);
        let (others, mut pairs) = (ONE - own, pairs.iter());
        let (mut pull, mut resistance, mut derivative) = (0, 0, 0);
        for (first, &p) in chances.iter().enumerate() {
            for ((second, &q), &won) in chances.iter().enumerate().skip(first + 1).zip(&mut pairs) {
                let gap = times(ONE - won, p) - times(won, q);
                pull += i64::from(times(gap, gap));
                if first == class || second == class {
                    let (lost, rival) = if first == class { (ONE - won, q) } else { (won, p) };
                    let cross = times(times(lost, ONE - lost), rival);
                    let square = times(lost, lost);
                    pull += i64::from(cross);
                    resistance += i64::from(times(square, others));
                    derivative += i64::from(times(square, own));
                }
            }
        }
        Self { pull, resistance, others, imbalance: (derivative - pull).abs() }
    }
}

/// Moves one class to its best, with the others kept in proportion.
fn improve(class: usize, pairs: &[i32], chances: &mut [i32]) {
    let Slope { pull, resistance, others, .. } = Slope::at(class, pairs, chances);
    if pull + resistance == 0 || others == 0 {
        return;
    }
    let best = share(pull, resistance);
    for (index, chance) in chances.iter_mut().enumerate() {
        let rest = i64::from(others - *chance).max(0);
        *chance =
            if index == class { best } else { times(share((*chance).into(), rest), ONE - best) };
    }
}

/// For factors within ±1.
#[inline(never)]
fn times(a: i32, b: i32) -> i32 {
    (isa::mul_wide(a, b) >> 30) as i32
}

/// part / (part + rest), below 1, by long division: the compiler's 64-bit routine takes a kilobyte.
#[inline(never)]
fn share(mut part: i64, rest: i64) -> i32 {
    let (whole, mut quotient) = ((part + rest).max(1), 0);
    for _ in 0..30 {
        (part, quotient) = (2 * part, 2 * quotient);
        if part >= whole {
            (part, quotient) = (part - whole, quotient + 1);
        }
    }
    quotient
}

#[cfg(test)]
#[test]
fn consistent_odds_give_their_probabilities() {
    for truth in [&[0.5f32, 0.3, 0.2][..], &[0.02, 0.9, 0.03, 0.05], &[1e-5, 1e-5, 0.99998]] {
        let odds = |first: usize| truth[first + 1..].iter().map(move |other| truth[first] / other);
        let scores: Vec<f32> = (0..truth.len()).flat_map(odds).map(f32::ln).collect();
        let mut chances = vec![0; truth.len()];
        couple(&scores, 0, &mut vec![0; scores.len()], &mut chances);
        let close = |(&found, truth): (&i32, &f32)| (found as f32 / 65_536.0 - truth).abs() < 4e-3;
        assert!(chances.iter().zip(truth).all(close), "{chances:?}");
    }
}
