//! Linear interpolation between a curve's knots for a whole batch, and its gradient.
//!
//! A place is a knot's number, plus how far it is on the way to the next. The arithmetic is in loops
//! of its own, which vectorise, and only the look-ups go one row at a time.

use super::batch::{BATCH, Batch};

/// Curves whose sums are added in turn. Many rows share a segment, and would wait for each other.
pub(super) const INTERLEAVED: usize = 4;

/// The knot below a place, and the rest.
#[inline(always)]
pub(super) fn split(place: f32) -> (u32, f32) {
    // Adding 2²³ leaves a whole number in the low bits, without a conversion that must saturate.
    let below = place.floor();
    ((below + 8_388_608.0).to_bits() & 0xFFFF, place - below)
}

/// Replaces each place by the height there. A height follows the last place's.
#[inline(always)]
pub(super) fn interpolate(heights: &[f32], places: &mut Batch) {
    let (mut knots, mut ends) = ([0; BATCH], [[0.0; 2]; BATCH]);
    for (knot, place) in knots.iter_mut().zip(&mut places.0) {
        (*knot, *place) = split(*place);
    }
    for (ends, knot) in ends.iter_mut().zip(knots) {
        ends.copy_from_slice(&heights[knot as usize..knot as usize + 2]);
    }
    for (part, [low, high]) in places.0.iter_mut().zip(ends) {
        *part = low + (high - low) * *part;
    }
}

/// For each segment, the loss's slope in its first height and the mean square of one row's, and then
/// the same for its second.
#[derive(Clone, Debug, Default)]
pub(super) struct Slopes {
    sums: Vec<[f32; 4]>,
    /// Each row's segment and terms, for each of the interleaved curves.
    staged: Vec<([u32; BATCH], [[f32; 4]; BATCH])>,
}

impl Slopes {
    pub fn new(heights: usize) -> Self {
        Self { sums: vec![[0.0; 4]; heights], staged: vec![([0; _], [[0.0; 4]; _]); INTERLEAVED] }
    }

    /// Adds the slopes at the places on up to [`INTERLEAVED`] curves, given each one's first height.
    #[inline(always)]
    pub fn add(&mut self, firsts: impl Iterator<Item = usize>, places: &[Batch], slopes: &[Batch]) {
        let staged = &mut self.staged[..places.len()];
        for (((segments, terms), first), (places, slopes)) in
            staged.iter_mut().zip(firsts).zip(places.iter().zip(slopes))
        {
            for row in 0..BATCH {
                let ((knot, part), slope) = (split(places.0[row]), slopes.0[row]);
                let (square, rest) = (slope * slope * BATCH as f32, 1.0 - part);
                segments[row] = knot.wrapping_add(first as u32);
                terms[row] = [rest * slope, rest * square, part * slope, part * square];
            }
        }
        let sums = &mut self.sums[..];
        for row in 0..BATCH {
            for (segments, terms) in &*staged {
                let (sum, [a, b, c, d]) = (&mut sums[segments[row] as usize], terms[row]);
                *sum = [sum[0] + a, sum[1] + b, sum[2] + c, sum[3] + d];
            }
        }
    }

    /// Takes the sums, as one pair for each height.
    #[inline(always)]
    pub fn take(&mut self, pairs: &mut [[f32; 2]]) {
        let mut carried = [0.0; 2];
        for (pair, sum) in pairs.iter_mut().zip(&mut self.sums) {
            let [a, b, c, d] = std::mem::take(sum);
            (*pair, carried) = ([carried[0] + a, carried[1] + b], [c, d]);
        }
    }
}

#[cfg(test)]
#[test]
fn the_slopes_are_those_of_the_interpolation() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut batch = |most: f32| Batch([(); BATCH].map(|()| most * random.f32()));
    let (places, pulls) = ([batch(3.0), batch(2.0)], [batch(1.0), batch(1.0)]);
    let (firsts, mut slopes, mut found) = ([0, 4], Slopes::new(7), [[0.0; 2]; 7]);
    slopes.add(firsts.into_iter(), &places, &pulls);
    slopes.take(&mut found);
    for (knot, [slope, _]) in found.into_iter().enumerate() {
        let heights: [f32; 7] = std::array::from_fn(|own| f32::from(own == knot));
        let loss = |curve: usize| {
            let mut own = places[curve];
            interpolate(&heights[firsts[curve]..], &mut own);
            own.0.iter().zip(pulls[curve].0).map(|(height, pull)| height * pull).sum::<f32>()
        };
        assert!(slope > 1.0 && (slope - loss(0) - loss(1)).abs() < 1e-3);
    }
}
