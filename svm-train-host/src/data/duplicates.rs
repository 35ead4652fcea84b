//! Duplicate rows. A copy on each side of a split would leak its own answer.

use crate::data::{Examples, Rows};
use std::collections::HashMap;
use std::hash::{Hash, Hasher};

/// A row as a key, equal to another if their values are.
struct Key<'a>(&'a [f32]);

impl PartialEq for Key<'_> {
    fn eq(&self, other: &Self) -> bool {
        // A missing cell equals another.
        self.0.len() == other.0.len()
            && self.0.iter().zip(other.0).all(|(a, b)| a == b || a.to_bits() == b.to_bits())
    }
}

impl Eq for Key<'_> {}

impl Hash for Key<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        // Adding zero makes the two zeros one.
        let mix = |sum: u64, value: &f32| {
            (sum.rotate_left(23) ^ u64::from((value + 0.0).to_bits()))
                .wrapping_mul(0x9E37_79B9_7F4A_7C15)
        };
        state.write_u64(self.0.iter().fold(0, mix));
    }
}

/// How many of `rows` equal one of `others`.
pub(crate) fn shared_rows(rows: &Rows, others: &Rows) -> usize {
    let others: std::collections::HashSet<Key<'_>> = others.iter().map(Key).collect();
    rows.iter().filter(|row| others.contains(&Key(row))).count()
}

/// For each row, the first row that it is a copy of, or itself.
///
/// Rows of a few switches or coarse levels repeat by nature, and will in the field too. Such
/// repeats are no copies: holding them all out would ask for patterns that were never taught.
pub(crate) fn originals(examples: &Examples) -> Vec<usize> {
    let rows = &examples.rows;
    let mut seen = HashMap::with_capacity(rows.len());
    let mut firsts: Vec<usize> = (0..)
        .zip(rows.iter())
        .map(|(row, values)| *seen.entry(Key(values)).or_insert(row))
        .collect();
    if seen.len() == rows.len() {
        return firsts;
    }
    let mut counts = vec![0usize; rows.len()];
    firsts.iter().for_each(|&first| counts[first] += 1);
    let equal_pairs: f64 = counts.iter().map(|&count| count as f64 * (count as f64 - 1.0)).sum();
    let by_chance = equal_pairs < 2.0 * chance_of_equality(rows) * (rows.len() as f64).powi(2);
    let class_sizes: Vec<usize> = examples.rows_by_class().iter().map(Vec::len).collect();
    for (row, first) in firsts.iter_mut().enumerate() {
        let is_common = counts[*first] >= (class_sizes[examples.class(*first)] / 10).max(5);
        if by_chance || is_common {
            *first = row;
        }
    }
    firsts
}

/// The chance that two rows would be equal if the columns were independent.
fn chance_of_equality(rows: &Rows) -> f64 {
    const PAIRS: usize = 4000;
    let (mut random, mut matches) = (fastrand::Rng::with_seed(0), vec![0usize; rows.width()]);
    for _ in 0..PAIRS {
        let first = random.usize(..rows.len());
        let second = (first + random.usize(1..rows.len())) % rows.len();
        let pairs = rows.row(first).iter().zip(rows.row(second));
        matches.iter_mut().zip(pairs).for_each(|(count, (a, b))| *count += usize::from(a == b));
    }
    matches.iter().map(|&count| count as f64 / PAIRS as f64).product()
}
