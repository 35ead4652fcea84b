//! The one rule for ties: of the models that did about as well as the best, the smallest wins.

/// A loss within this part of the best one is a tie.
pub(crate) const TIE: f64 = 0.02;

/// Sorts by `loss`, and then those that tie with the best by `size`, ahead of all others.
/// `ties` is given a model and the best.
pub(crate) fn rank<T, S: PartialOrd>(
    models: &mut Vec<T>,
    loss: impl Fn(&T) -> f64,
    ties: impl Fn(&T, &T) -> bool,
    size: impl Fn(&T) -> S,
) {
    models.sort_by(|a, b| loss(a).total_cmp(&loss(b)));
    let mut is_tied =
        models.iter().map(|model| ties(model, &models[0])).collect::<Vec<_>>().into_iter();
    let mut tied: Vec<T> = models.extract_if(.., |_| is_tied.next() == Some(true)).collect();
    tied.sort_by(|a, b| size(a).partial_cmp(&size(b)).unwrap_or(std::cmp::Ordering::Equal));
    models.splice(..0, tied);
}

#[test]
fn the_smallest_of_the_tied_comes_first() {
    let mut models = vec![(1.5, 1), (1.01, 30), (1.0, 40), (1.2, 2), (1.015, 20)];
    rank(
        &mut models,
        |model| model.0,
        |model, best| model.0 <= best.0 * (1.0 + TIE),
        |model| model.1,
    );
    assert_eq!(models, [(1.015, 20), (1.01, 30), (1.0, 40), (1.2, 2), (1.5, 1)]);
}
