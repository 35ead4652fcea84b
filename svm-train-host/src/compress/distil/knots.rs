//! Prunes knots and whole curves by the loss that they save, as in Optimal Brain Damage (LeCun,
//! Denker and Solla, 1990).

use super::curves::along;

/// A curve to be pruned.
pub(super) struct Weighed<'a> {
    pub places: &'a [f32],
    /// At each knot, and then for a missing value. Their mean over the rows is about 0.
    pub heights: &'a [f32],
    /// How much the loss grows with the square of a change in each height.
    pub weights: Vec<f32>,
    /// The words that it takes with only its two ends.
    pub least_words: usize,
}

impl Weighed<'_> {
    /// The loss of doing without it.
    fn worth(&self) -> f32 {
        self.weights.iter().zip(self.heights).map(|(weight, height)| weight * height * height).sum()
    }

    /// The loss of a straight line from one knot to another.
    fn error(&self, low: usize, high: usize) -> f32 {
        let Self { places, heights, weights, .. } = self;
        let line = |knot: usize| {
            heights[low]
                + (heights[high] - heights[low]) * along(places[low], places[high], places[knot])
        };
        (low + 1..high).map(|knot| weights[knot] * (heights[knot] - line(knot)).powi(2)).sum()
    }

    /// The inner knot that is cheapest to lose, as its cost and its place among those `left`.
    fn cheapest(&self, left: &[usize]) -> Option<(f32, usize)> {
        let cost = |three: &[usize]| {
            self.error(three[0], three[2])
                - self.error(three[0], three[1])
                - self.error(three[1], three[2])
        };
        left.windows(3).map(cost).zip(1..).min_by(|a, b| a.0.total_cmp(&b.0))
    }
}

/// What may be kept.
pub(super) struct Allowance {
    pub curves: usize,
    pub words: usize,
    /// The loss that a word must save.
    pub price: f32,
    /// Whether a curve that saves too little goes altogether.
    pub drops: bool,
}

/// The curves to keep, rising, each with its knots. The ends stay, as they tell what is far.
pub(super) fn prune(curves: &[Weighed<'_>], allowance: &Allowance) -> Vec<(usize, Vec<usize>)> {
    let mut order: Vec<usize> = (0..curves.len()).collect();
    order.sort_by(|&a, &b| curves[b].worth().total_cmp(&curves[a].worth()));
    let (mut kept, mut words) = (Vec::new(), 0);
    for index in order {
        let curve = &curves[index];
        let earns =
            !allowance.drops || curve.worth() > (1 + curve.least_words) as f32 * allowance.price;
        if kept.is_empty()
            || (earns
                && kept.len() < allowance.curves
                && words + curve.least_words <= allowance.words)
        {
            words += curve.least_words;
            kept.push((index, (0..curve.places.len()).collect::<Vec<_>>()));
        }
    }
    kept.sort_unstable();
    words += kept.iter().map(|(_, left)| left.len().saturating_sub(2)).sum::<usize>();

    let mut offers: Vec<_> =
        kept.iter().map(|(index, left)| curves[*index].cheapest(left)).collect();
    while let Some((own, (cost, knot))) = (offers.iter().enumerate())
        .filter_map(|(own, offer)| Some((own, (*offer)?)))
        .min_by(|a, b| a.1.0.total_cmp(&b.1.0))
        && (words > allowance.words || cost < allowance.price)
    {
        let (index, left) = &mut kept[own];
        left.remove(knot);
        offers[own] = curves[*index].cheapest(left);
        words -= 1;
    }
    kept
}

#[cfg(test)]
#[test]
fn only_bends_keep_their_knots_and_a_flat_curve_goes() {
    let places = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0];
    let weighed =
        |heights| Weighed { places: &places, heights, weights: vec![1.0; 7], least_words: 3 };
    let curves = [weighed(&[0.0; 7]), weighed(&[-1.0, -1.0, -1.0, 1.0, 1.2, 1.4, 0.0])];
    let roomy = Allowance { curves: 2, words: 100, price: 1e-3, drops: true };
    assert_eq!(prune(&curves, &roomy), [(1, vec![0, 2, 3, 5])]);
    assert_eq!(prune(&curves, &Allowance { words: 3, ..roomy }), [(1, vec![0, 5])]);
    assert_eq!(prune(&curves, &Allowance { drops: false, ..roomy })[0], (0, vec![0, 5]));
}
