//! SMO steps on a working set whose kernel rows are cached: two vector passes a step, in f32.
//!
//! Gradients are taken relative to their group's level, so f32 resolves what is left to solve.
//! Each pass finds its best index by carrying the index in the low bits of the value.

use super::{Standing, Variable};
use crate::svm::{Line, RowCache, lines};
use bytemuck::{cast_slice, cast_slice_mut};
use pulp::Simd;

/// The most variables whose index fits the low bits.
pub(super) const LARGEST_SET: usize = 4096;
const INDEX_MASK: u32 = LARGEST_SET as u32 - 1;
/// Added to a gradient to rule its variable out.
const BARRED: f32 = 1e30;

/// For one group: 0 where a variable can move that way, else ∓[`BARRED`].
struct Bars {
    rise: Vec<Line>,
    fall: Vec<Line>,
}

impl Bars {
    #[inline(always)]
    fn set(&mut self, index: usize, variable: &Variable) {
        cast_slice_mut(&mut self.rise)[index] = if variable.can_rise() { 0.0 } else { -BARRED };
        cast_slice_mut(&mut self.fall)[index] = if variable.can_fall() { 0.0 } else { BARRED };
    }
}

/// Steps until the violation is below `target`, or `most` times. Changes only the βs, and
/// returns the number of steps.
#[pulp::with_simd(run = pulp::Arch::new())]
#[inline(always)]
pub(super) fn run_with<'c, 'a, S: Simd>(
    simd: S,
    variables: &'c mut [Variable],
    cache: &'c mut RowCache<'a>,
    standing: &'c [Standing; 2],
    target: f32,
    most: u64,
) -> u64 {
    let length = cache.row_length();
    let groups = 1 + usize::from(variables.iter().any(|variable| variable.group == 1));
    let mut bars: Vec<Bars> = (0..groups)
        .map(|_| Bars { rise: lines(-BARRED, length), fall: lines(BARRED, length) })
        .collect();
    let mut memory = [0.0, 1.0].map(|value| lines(value, length));
    let [gradients, diagonal]: [&mut [f32]; 2] = memory.each_mut().map(|own| cast_slice_mut(own));
    let levels = standing.map(|group| group.level());
    for (index, variable) in variables.iter().enumerate() {
        gradients[index] = (variable.gradient - levels[usize::from(variable.group)]) as f32;
        diagonal[index] = variable.diagonal;
        bars[usize::from(variable.group)].set(index, variable);
    }

    // Stands in for a curvature of zero or less, which a non-convex kernel can give.
    let least_curvature = 1e-9
        * diagonal[..variables.len()]
            .iter()
            .fold(f32::INFINITY, |least, entry| least.min(entry.abs()))
            .max(1e-20);

    let mut firsts = [steepest(simd, gradients, &bars[0].rise, None), 0];
    for step in 0..most {
        if groups == 2 {
            firsts[1] = steepest(simd, gradients, &bars[1].rise, None);
        }
        let mut best = (0.0, 0, 0);
        for (bars, &first) in bars.iter().zip(&firsts) {
            if cast_slice::<_, f32>(&bars.rise)[first] == 0.0 {
                cache.load(simd, [first]);
                let pass = Pairing { first, gradients, diagonal, least_curvature };
                let (violation, second) = pass.best_partner(simd, &bars.fall, cache.row(first));
                if violation > best.0 {
                    best = (violation, first, second);
                }
            }
        }
        let (violation, first, second) = best;
        if violation < target || second >= variables.len() || first == second {
            return step;
        }
        cache.load(simd, [second]);
        let curvature = (diagonal[first] + diagonal[second] - 2.0 * cache.row(first)[second])
            .max(least_curvature);
        let ideal = f64::from(gradients[first] - gradients[second]) / f64::from(curvature);
        let (rising, falling) = (variables[first], variables[second]);
        let (headroom, legroom) = (rising.high - rising.beta, falling.beta - falling.low);
        let change = ideal.min(headroom).min(legroom);
        if change <= 0.0 {
            return step;
        }
        // Land exactly on a bound, so that the variable counts as bounded.
        variables[first].beta = if change == headroom { rising.high } else { rising.beta + change };
        variables[second].beta =
            if change == legroom { falling.low } else { falling.beta - change };
        for index in [first, second] {
            bars[usize::from(rising.group)].set(index, &variables[index]);
        }
        let update = (change as f32, cache.row(first), cache.row(second));
        firsts[0] = steepest(simd, gradients, &bars[0].rise, Some(update));
    }
    most
}

/// Each lane's greatest value so far, with its index in the low bits.
struct Greatest<S: Simd> {
    tagged: S::f32s,
    indices: S::u32s,
}

impl<S: Simd> Greatest<S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        let indices: [u32; 64] = std::array::from_fn(|index| index as u32);
        Self { tagged: simd.splat_f32s(f32::MIN), indices: S::as_simd_u32s(&indices).0[0] }
    }

    #[inline(always)]
    fn add(&mut self, simd: S, values: S::f32s) {
        let kept = simd.and_u32s(simd.transmute_u32s_f32s(values), simd.splat_u32s(!INDEX_MASK));
        let tagged = simd.transmute_f32s_u32s(simd.or_u32s(kept, self.indices));
        self.tagged = simd.max_f32s(self.tagged, tagged);
        self.indices = simd.add_u32s(self.indices, simd.splat_u32s(S::U32_LANES as u32));
    }

    #[inline(always)]
    fn index(self, simd: S) -> usize {
        (simd.reduce_max_f32s(self.tagged).to_bits() & INDEX_MASK) as usize
    }
}

/// 1 / x to 13%, by negating the logarithm that its bits nearly are. That is enough to choose a
/// partner, and a division would take half of the pass.
#[inline(always)]
fn rough_reciprocal<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    let twice_one = simd.splat_u32s(2 * 1f32.to_bits());
    simd.transmute_f32s_u32s(simd.sub_u32s(twice_one, simd.transmute_u32s_f32s(x)))
}

/// Applies a step (its size and two kernel rows) to the gradients, and finds the greatest that can rise.
#[inline(always)]
fn steepest<S: Simd>(
    simd: S,
    gradients: &mut [f32],
    bars: &[Line],
    update: Option<(f32, &[f32], &[f32])>,
) -> usize {
    let bars = S::as_simd_f32s(cast_slice(bars)).0;
    let lanes = S::as_mut_simd_f32s(gradients).0.iter_mut().zip(bars);
    let mut best = Greatest::new(simd);
    if let Some((change, first, second)) = update {
        let rows = S::as_simd_f32s(first).0.iter().zip(S::as_simd_f32s(second).0);
        for ((gradient, &bar), (&first, &second)) in lanes.zip(rows) {
            let fall = simd.sub_f32s(second, first);
            *gradient = simd.mul_add_e_f32s(simd.splat_f32s(change), fall, *gradient);
            best.add(simd, simd.add_f32s(*gradient, bar));
        }
    } else {
        for (gradient, &bar) in lanes {
            best.add(simd, simd.add_f32s(*gradient, bar));
        }
    }
    best.index(simd)
}

struct Pairing<'a> {
    first: usize,
    gradients: &'a [f32],
    diagonal: &'a [f32],

    least_curvature: f32,
}

impl Pairing<'_> {
    /// The violation, and the variable that gains most by falling: slope² / curvature.
    #[inline(always)]
    fn best_partner<S: Simd>(&self, simd: S, bars: &[Line], row: &[f32]) -> (f32, usize) {
        let (own_gradient, own_diagonal) = (
            simd.splat_f32s(self.gradients[self.first]),
            simd.splat_f32s(self.diagonal[self.first]),
        );
        let (zero, least) = (simd.splat_f32s(0.0), simd.splat_f32s(self.least_curvature));
        let (mut violation, mut best) = (zero, Greatest::new(simd));
        let slopes =
            S::as_simd_f32s(self.gradients).0.iter().zip(S::as_simd_f32s(cast_slice(bars)).0);
        let curvatures = S::as_simd_f32s(self.diagonal).0.iter().zip(S::as_simd_f32s(row).0);
        for ((&gradient, &bar), (&diagonal, &kernel)) in slopes.zip(curvatures) {
            let slope =
                simd.max_f32s(simd.sub_f32s(own_gradient, simd.add_f32s(gradient, bar)), zero);
            let curvature = simd.mul_add_e_f32s(
                simd.splat_f32s(-2.0),
                kernel,
                simd.add_f32s(own_diagonal, diagonal),
            );
            let gain = simd.mul_f32s(
                simd.mul_f32s(slope, slope),
                rough_reciprocal(simd, simd.max_f32s(curvature, least)),
            );
            violation = simd.max_f32s(violation, slope);
            // An infinite gain would turn into NaN when tagged.
            best.add(simd, simd.min_f32s(gain, simd.splat_f32s(BARRED)));
        }
        (simd.reduce_max_f32s(violation), best.index(simd))
    }
}
