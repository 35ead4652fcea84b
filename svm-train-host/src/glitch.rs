//! Finds the few wild values, such as a sensor's 65535, that would flatten all others when scaled.

use crate::examples::Targets;
use crate::statistics::{deviation, quantile, spaced};
use crate::{Error, Examples, Result, Scaling};

/// So few far values are wild if they inflate their column enough.
const MOST_A_COLUMN: usize = 3;
/// How many times a column's standard deviation must be inflated.
const INFLATION: f64 = 50.0;
/// Up to one value in this many is wild if a gap parts them from all others; more are the data's nature.
const RARITY: usize = 30;
/// The same for far values that are all alike, as the code for a missing reading is.
const CODE_RARITY: usize = 4;
/// How many times further out than any other value they must lie.
const GAP: f64 = 20.0;
const LEAST_ROWS: usize = 20;

/// A value for which its row was left out of training.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Glitch {
    /// The row, from 0.
    pub row: usize,
    /// The feature, from 0; `None` for a regression's target.
    pub feature: Option<usize>,
    /// The value.
    pub value: f64,
}

/// Takes the rows with wild values out of `rows`, unless most of a class would go.
pub(crate) fn remove(
    examples: &Examples,
    rows: &mut Vec<usize>,
    scaling: Scaling,
) -> Result<Vec<Glitch>> {
    let glitches = find(examples, rows, scaling);
    let wild: std::collections::HashSet<usize> = glitches.iter().map(|glitch| glitch.row).collect();
    let mut surplus = vec![0isize; examples.class_count()];
    rows.iter()
        .for_each(|row| surplus[examples.class(*row)] += if wild.contains(row) { -1 } else { 1 });
    if surplus.iter().any(|&surplus| surplus < 0) {
        let names = examples.feature_names();
        let firsts = glitches.chunk_by(|a, b| a.feature == b.feature).map(|own| &own[0]).take(5);
        let shown: Vec<_> = firsts
            .map(|own| {
                format!(
                    "{} in `{}`",
                    own.value as f32,
                    own.feature.map_or("the target", |feature| &names[feature])
                )
            })
            .collect();
        return Err(Error::Data(format!(
            "too many rows to leave out have what looks like a sensor's error code ({}): fill those cells in, or choose other inputs with --channels",
            shown.join(", ")
        )));
    }
    rows.retain(|row| !wild.contains(row));
    Ok(glitches)
}

/// Looks at `rows` of the examples. A row is kept if its class could hardly spare it.
fn find(examples: &Examples, rows: &[usize], scaling: Scaling) -> Vec<Glitch> {
    if rows.len() < LEAST_ROWS {
        return Vec::new();
    }
    let means = examples.rows.means();
    let (spreads, ranges) = (examples.rows.deviations(&means), examples.rows.ranges());
    // So few values can inflate the deviation only from this far out; that spares most columns a closer look.
    let reach = (rows.len() as f64 / (MOST_A_COLUMN + 1) as f64).sqrt();
    let sample = examples.rows.select(&spaced(examples.len(), 64));
    let suspect = |&feature: &usize| {
        let (values, range) =
            (sample.iter().map(|row| row[feature].into()), ranges[feature].1 - ranges[feature].0);
        let middle = quantile(values.clone().collect(), 0.5);
        let usual = 2.0 * quantile(values.map(|value: f64| (value - middle).abs()).collect(), 0.5);
        scaling != Scaling::None
            && (range > reach * spreads[feature] || (usual > 0.0 && range > GAP * usual))
    };
    let of_feature = |feature: usize| {
        (Some(feature), rows.iter().map(|&row| examples.rows.row(row)[feature].into()).collect())
    };
    let targets = if let Targets::Values(values) = &examples.targets {
        Some((None, crate::examples::pick(values, rows)))
    } else {
        None
    };
    let is_all_normal = matches!(examples.targets, Targets::Unknown);
    let (members, mut glitches) = (examples.rows_by_class(), Vec::new());
    for (feature, values) in (0..means.len()).filter(suspect).map(of_feature).chain(targets) {
        let mut found = if feature.is_some() { beyond_a_gap(&values) } else { Vec::new() };
        let mut by_class = vec![0; members.len()];
        found.iter().for_each(|&index| by_class[examples.class(rows[index])] += 1);
        // Far values that are common in one class alone are its mark.
        let is_mark = |(&far, own): (&usize, &Vec<usize>)| {
            let others = examples.len() - own.len();
            10 * far > own.len()
                && (is_all_normal || far * others > 4 * (found.len() - far) * own.len())
        };
        if found.is_empty() || by_class.iter().zip(&members).any(is_mark) {
            found = wild(&values);
        }
        glitches.extend(found.into_iter().map(|index| Glitch {
            row: rows[index],
            feature,
            value: values[index],
        }));
    }
    glitches.retain(|glitch| members[examples.class(glitch.row)].len() > 2 * MOST_A_COLUMN);
    glitches
}

/// The rare values that a wide gap parts from the others, if they inflate the deviation tenfold.
fn beyond_a_gap(values: &[f64]) -> Vec<usize> {
    let middle = quantile(values.to_vec(), 0.5);
    let mut distances: Vec<f64> = values.iter().map(|value| (value - middle).abs()).collect();
    // A column that mostly has one value is a rare flag, or a count.
    if quantile(distances.clone(), 0.5) == 0.0 {
        return Vec::new();
    }
    let most = values.len() / CODE_RARITY;
    distances.select_nth_unstable_by(most, |a, b| b.total_cmp(a));
    distances[..most].sort_by(|a, b| b.total_cmp(a));
    let parts = |&count: &usize| {
        distances[count - 1] > GAP * distances[count]
            && (count <= values.len() / RARITY + 1
                || distances[..count].chunk_by(|a, b| a == b).count() <= 2
                    // Zero is more often a state, such as a motor at rest.
                    && !distances[..count].contains(&middle.abs()))
    };
    let Some(edge) = (1..=most).rfind(parts).map(|count| distances[count]) else {
        return Vec::new();
    };
    let (far, near): (Vec<usize>, Vec<usize>) =
        (0..values.len()).partition(|&index| (values[index] - middle).abs() > edge);
    if deviation(values) > 10.0 * deviation(&crate::examples::pick(values, &near)) {
        far
    } else {
        Vec::new()
    }
}

fn wild(values: &[f64]) -> Vec<usize> {
    let middle = quantile(values.to_vec(), 0.5);
    let distance = |index: usize| (values[index] - middle).abs();
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.select_nth_unstable_by(MOST_A_COLUMN, |&a, &b| distance(b).total_cmp(&distance(a)));
    let usual = deviation(&crate::examples::pick(values, &order.split_off(MOST_A_COLUMN)));
    // A column that is otherwise constant is a rare flag.
    let inflated = usual > 1e-12 * middle.abs() && deviation(values) > INFLATION * usual;
    order.retain(|&index| inflated && distance(index) > INFLATION * usual);
    order.sort_unstable();
    order
}
