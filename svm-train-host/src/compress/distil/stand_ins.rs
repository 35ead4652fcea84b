//! Stand-ins: the few other curves whose heights best tell one's own, where its input is missing.
//!
//! They do for a kernel what surrogate splits do for a tree (Breiman et al., 1984). Without them a
//! missing cell sits at one height, and so far from every row that the others resemble.

use crate::data::Rows;

/// Rounds of coordinate descent after each choice.
const ROUNDS: usize = 8;
/// A stand-in must explain this part of the variance.
const LEAST_GAIN: f64 = 0.005;

/// For each column of centred `heights`, up to `most` of the `usable` others and their factors, by
/// greedy least squares. A missing cell is 0, and `present` is the part of each column that is not.
pub(super) fn choose(
    heights: &Rows,
    present: &[f32],
    usable: &[bool],
    most: usize,
) -> Vec<Vec<(usize, f32)>> {
    let width = heights.width();
    let mut products = vec![vec![0f64; width]; width];
    for row in heights.iter() {
        for (sums, &own) in products.iter_mut().zip(row) {
            sums.iter_mut().zip(row).for_each(|(sum, &other)| *sum += f64::from(own * other));
        }
    }
    let for_column = |own: usize| {
        let mut chosen: Vec<(usize, f64)> = Vec::new();
        // A column's product with what the chosen ones leave unexplained.
        let left = |other: usize, chosen: &[(usize, f64)]| {
            products[own][other]
                - chosen
                    .iter()
                    .map(|&(column, factor)| factor * products[column][other])
                    .sum::<f64>()
        };
        for _ in 0..most {
            let gain = |other: usize| {
                (other, left(other, &chosen).powi(2) / products[other][other].max(1e-9))
            };
            let others = (0..width).filter(|&other| other != own && usable[other]);
            let best = others.map(gain).max_by(|a, b| a.1.total_cmp(&b.1));
            let Some((best, _)) = best.filter(|best| best.1 > LEAST_GAIN * products[own][own])
            else {
                break;
            };
            chosen.push((best, 0.0));
            for index in (0..ROUNDS).flat_map(|_| (0..chosen.len()).rev()).collect::<Vec<_>>() {
                let column = chosen[index].0;
                chosen[index].1 += left(column, &chosen) / products[column][column];
            }
        }
        // The column's own missing cells shrank every product with it.
        chosen
            .into_iter()
            .map(|(other, factor)| (other, factor as f32 / present[own].max(0.05)))
            .collect()
    };
    (0..width).map(|own| if usable[own] { for_column(own) } else { Vec::new() }).collect()
}

#[cfg(test)]
#[test]
fn a_sum_s_stand_ins_are_its_terms() {
    let mut random = fastrand::Rng::with_seed(1);
    let row = |_| {
        let [a, b, noise] = [(); 3].map(|()| random.f32() - 0.5);
        [2.0 * a - b, a, noise, b]
    };
    let found = choose(&Rows::new((0..2000).flat_map(row).collect(), 4), &[1.0; 4], &[true; 4], 4);
    let [(1, first), (3, second)] = found[0][..] else { panic!("{found:?}") };
    assert!(
        (first - 2.0).abs() < 0.01 && (second + 1.0).abs() < 0.01 && found[2].is_empty(),
        "{found:?}"
    );
}
