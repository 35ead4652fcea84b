//! A learned piecewise-linear curve for each feature, in front of the kernel.
//!
//! A curve starts with many knots. What is learned is the rise from each knot to the next, under an
//! L1 penalty, so that a curve is flat wherever the data do not say otherwise. Then the
//! [knots](super::knots) are pruned, and training goes on with those that are left.

use super::adam::Parameter;
use super::architecture::ArchitectureSpace;
use super::batch::Batch;
use super::knots::{self, Allowance, Weighed};
use super::segments::{self, Slopes};
use super::stand_ins;
use super::transfer_set::TransferSet;
use super::variants::CurveRoom;
use crate::data::statistics::{deviation, mean, peak, spaced};
use crate::data::{Encoding, Feature, Form, Rows, is_indicated, pick, quantile_knots, rank};
use crate::svm::Scaler;
use svm_infer::format::curves::{FACTOR_BITS, HEIGHT_BITS};

/// The loss that a word must save, summed over the rows.
const PRICE: f32 = 0.1;
/// A starting height is held to this many standard deviations.
const REACH: f32 = 6.0;
/// The least rise of a flag, which the scaler could not turn over.
const LEAST_RISE: f32 = 0.02;
/// Adam's rate for the rises.
const RATE: f32 = 0.01;

/// How far a curve may go from its start.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Stiffness {
    /// It is drawn back to its start, and so stays smooth: for classes that are shapes in many features.
    Stiff,
    /// It is only drawn flat, and has many knots: for thresholds on single features.
    Free,
}

struct Settings {
    knots: usize,
    /// The rank's part in the starting curve; the rest is the standard score.
    rank: f32,
    /// Of |rise|, over the root of the number of rows.
    flatness: f32,
    /// Of half the square of a rise's change, over the number of rows.
    stiffness: f32,
}

impl Stiffness {
    fn settings(self) -> Settings {
        match self {
            Self::Stiff => Settings { knots: 28, rank: 0.75, flatness: 0.01, stiffness: 80.0 },
            Self::Free => Settings { knots: 100, rank: 1.0, flatness: 0.04, stiffness: 0.0 },
        }
    }
}

/// One feature's knots. Its slots in the tables of [`Curves`] are one a knot, one for a missing
/// value, and a spare one that is only ever multiplied by zero.
#[derive(Clone, Debug)]
pub(super) struct Curve {
    pub feature: usize,
    /// The feature that tells where this one is missing.
    indicator: Option<usize>,
    /// For a flag, how it is made. It is stored as that, since the scaler can draw its one line.
    source: Option<Feature>,
    /// Raw values, rising.
    pub knots: Vec<f32>,
    first: usize,
}

impl Curve {
    fn slots(&self) -> std::ops::Range<usize> {
        self.first..self.first + self.knots.len() + 1
    }

    /// The knot below a row's value, plus how far the value is on the way to the next.
    fn place(&self, row: &[f32]) -> f32 {
        if self.indicator.is_some_and(|indicator| is_indicated(row[indicator])) {
            return self.knots.len() as f32;
        }
        place(&self.knots, row[self.feature])
    }
}

fn place(knots: &[f32], value: f32) -> f32 {
    match knots.partition_point(|&knot| knot <= value) {
        0 => 0.0,
        above if above == knots.len() => (above - 1) as f32,
        above => (above - 1) as f32 + along(knots[above - 1], knots[above], value),
    }
}

/// How far `value` is on the way from `low` to `high`.
pub(super) fn along(low: f32, high: f32, value: f32) -> f32 {
    ((f64::from(value) - f64::from(low)) / (f64::from(high) - f64::from(low))) as f32
}

#[derive(Clone, Debug, Default)]
pub(super) struct Curves {
    pub curves: Vec<Curve>,
    /// For each curve: its mean height, the rise to each further knot, and a missing value's height.
    rises: Parameter,
    /// The rises as they were set.
    start: Vec<f32>,
    flatness: f32,
    stiffness: f32,
    price: f32,
    /// For each curve, the others and their factors that are added where it is missing.
    stand_ins: Vec<Vec<(usize, f32)>>,
    most_stand_ins: usize,
    heights: Vec<f32>,
    /// The part of the rows at each slot.
    shares: Vec<f32>,
    /// The loss's slope in each height, and the mean square of one row's.
    slopes: Vec<[f32; 2]>,
    /// The same by segment, as a batch adds to them.
    added: Slopes,
    /// A running mean of those squares: the diagonal of the Fisher information.
    curvatures: Vec<f32>,
}

impl Curves {
    /// A curve for each of these features, to be learned from so many real `rows`.
    pub fn new(
        space: &ArchitectureSpace<'_>,
        features: &[usize],
        room: CurveRoom,
        transfer: &TransferSet,
        rows: usize,
    ) -> Self {
        let (settings, rows, doubt) = (room.stiffness.settings(), rows as f32, transfer.doubt);
        let start = |&feature: &usize| {
            let indicator = space.encoding.indicator(feature);
            let given = transfer
                .raw
                .iter()
                .filter(|row| !indicator.is_some_and(|own| is_indicated(row[own])));
            let mut values: Vec<f32> = given.map(|row| row[feature]).collect();
            values.sort_unstable_by(f32::total_cmp);
            let source = space.flags[feature].then(|| space.encoding.features[feature].clone());
            let mut knots = quantile_knots(&values, settings.knots);
            if source.is_some() {
                knots = [values[0], values[values.len() - 1]].into();
                knots.dedup();
            }
            let heights = starting_heights(&knots, &values, settings.rank);
            (Curve { feature, indicator, source, knots, first: 0 }, heights)
        };
        let mut curves = Self {
            flatness: doubt * settings.flatness / rows.sqrt(),
            stiffness: doubt * doubt * settings.stiffness / rows,
            // Curvatures come from squared slopes, which fall with the errors as a likelihood's rise.
            price: doubt.powi(4) * PRICE / rows,
            most_stand_ins: room.stand_ins,

            ..Self::default()
        };
        curves.set(features.iter().map(start).collect(), &transfer.raw);
        curves
    }

    /// Takes these curves, each with the heights of its slots.
    fn set(&mut self, shaped: Vec<(Curve, Vec<f32>)>, raw: &Rows) {
        (self.curves, self.heights) = (Vec::new(), Vec::new());
        for (curve, heights) in shaped {
            self.curves.push(Curve { first: self.heights.len(), ..curve });
            self.heights.extend(heights.into_iter().chain([0.0]));
        }
        let places = self.places(&raw.select(&spaced(raw.len(), 4000)));
        self.shares = vec![0.0; self.heights.len()];
        for (curve, &place) in places.iter().flat_map(|row| self.curves.iter().zip(row)) {
            let (knot, part) = segments::split(place);
            self.shares[curve.first + knot as usize] += (1.0 - part) / places.len() as f32;
            self.shares[curve.first + knot as usize + 1] += part / places.len() as f32;
        }
        self.slopes = vec![[0.0; 2]; self.heights.len()];
        self.added = Slopes::new(self.heights.len());
        self.curvatures = vec![0.0; self.heights.len()];
        let mut rises = self.heights.clone();
        for curve in &self.curves {
            let knots = curve.first..curve.first + curve.knots.len();
            rises[curve.first] =
                knots.clone().map(|slot| self.shares[slot] * self.heights[slot]).sum::<f32>()
                    / knots.clone().map(|slot| self.shares[slot]).sum::<f32>().max(1e-9);
            knots.skip(1).for_each(|slot| rises[slot] -= self.heights[slot - 1]);
        }
        self.choose_stand_ins(&places);
        self.start = rises.clone();
        self.rises = Parameter::new(rises, RATE);
    }

    /// Fits the stand-ins to the heights as they now are, on rows with these places.
    pub fn choose_stand_ins(&mut self, places: &Rows) {
        self.stand_ins = vec![Vec::new(); self.curves.len()];
        if self.most_stand_ins == 0 {
            return;
        }
        let given = |curve: usize, place: f32| {
            if self.is_missing(curve, place) { 0.0 } else { height(self.heights(curve), place) }
        };
        let heights = places.select(&spaced(places.len(), 4000)).map(given);
        let present: Vec<f32> =
            self.curves.iter().map(|curve| 1.0 - self.shares[curve.slots().end - 1]).collect();
        let usable: Vec<bool> = self.curves.iter().map(|curve| curve.source.is_none()).collect();
        self.stand_ins = stand_ins::choose(&heights, &present, &usable, self.most_stand_ins);
    }

    #[inline(always)]
    fn is_missing(&self, curve: usize, place: f32) -> bool {
        place == self.curves[curve].knots.len() as f32
    }

    /// Which of up to 128 places on one curve are missing.
    #[inline(always)]
    pub fn missing_among(
        &self,
        curve: usize,
        places: &[f32],
    ) -> impl Iterator<Item = usize> + use<> {
        // A mask spares a branch for each place, which no processor could predict.
        let bit = |mask: u128, &place: &f32| mask << 1 | u128::from(self.is_missing(curve, place));
        let masks = std::iter::successors(Some(places.iter().rfold(0, bit)), |mask| {
            Some(mask & mask.wrapping_sub(1))
        });
        masks.take_while(|&mask| mask != 0).map(|mask| mask.trailing_zeros() as usize)
    }

    /// What its stand-ins add to a curve where it is missing, given the others' heights.
    #[inline(always)]
    pub fn stand_in(&self, curve: usize, heights: impl Fn(usize) -> f32) -> f32 {
        self.stand_ins[curve].iter().map(|&(other, factor)| factor * heights(other)).sum()
    }

    pub fn has_stand_ins(&self) -> bool {
        self.most_stand_ins != 0
    }

    /// Where each row lies on each curve. A student with curves takes these as its inputs.
    pub fn places(&self, raw: &Rows) -> Rows {
        let mut places = Vec::with_capacity(raw.len() * self.curves.len());
        raw.iter().for_each(|row| places.extend(self.curves.iter().map(|curve| curve.place(row))));
        Rows::new(places, self.curves.len())
    }

    /// The curves' heights at these places.
    pub fn heights_at(&self, places: &Rows) -> Rows {
        let mut heights =
            places.map(|curve, place| height(self.heights(curve), place)).values().to_vec();
        for (row, places) in heights.chunks_mut(places.width()).zip(places.iter()) {
            for curve in (0..places.len()).filter(|&curve| self.is_missing(curve, places[curve])) {
                row[curve] += self.stand_in(curve, |other| row[other]);
            }
        }
        Rows::new(heights, places.width())
    }

    /// The height at each knot, and then for a missing value.
    pub fn heights(&self, curve: usize) -> &[f32] {
        &self.heights[self.curves[curve].slots()]
    }

    /// Makes as many again of these places on one curve missing. Otherwise a row would only ever be
    /// seen with the same gaps.
    #[inline(always)]
    pub fn hide(&self, curve: usize, places: &mut [f32], random: &mut fastrand::Rng) {
        let Curve { indicator, knots, first, .. } = &self.curves[curve];
        if indicator.is_some() {
            let share = self.shares[first + knots.len()];
            let count = share.min(1.0 - share) * places.len() as f32 + random.f32();
            (0..count as usize)
                .for_each(|_| places[random.usize(..places.len())] = knots.len() as f32);
        }
    }

    /// Replaces places on one curve by its heights there.
    #[inline(always)]
    pub fn bend(&self, curve: usize, places: &mut Batch) {
        segments::interpolate(&self.heights[self.curves[curve].first..], places);
    }

    /// Adds the loss's `slopes` in the heights at these places, on a few curves from the `first` on.
    #[inline(always)]
    pub fn add_slopes(&mut self, first: usize, places: &[Batch], slopes: &[Batch]) {
        self.added.add(self.curves[first..].iter().map(|curve| curve.first), places, slopes);
    }

    /// Takes one step down the slopes that were added.
    #[inline(always)]
    pub fn update(&mut self, pace: f32) {
        self.added.take(&mut self.slopes);
        for curve in &self.curves {
            let (first, missing) = (curve.first, curve.first + curve.knots.len());
            let total: f32 = self.slopes[first..missing].iter().map(|slope| slope[0]).sum();
            let usual = total / (1.0 - self.shares[missing]).max(1e-9);
            // A rise lifts all above it, and the whole curve sinks to keep its mean.
            let mut above = 0.0;
            for slot in (first + 1..missing).rev() {
                above += self.slopes[slot][0] - usual * self.shares[slot];
                self.rises.gradient[slot] = above;
            }
            let rises = self.rises.values[first + 1..missing].iter().zip(&self.start[first + 1..]);
            for (gradient, (rise, start)) in self.rises.gradient[first + 1..].iter_mut().zip(rises)
            {
                *gradient +=
                    self.flatness * rise / (rise.abs() + 1e-3) + self.stiffness * (rise - start);
            }
            self.rises.gradient[missing] = self.slopes[missing][0];
        }
        self.rises.update(pace);
        for (curvature, slope) in self.curvatures.iter_mut().zip(&self.slopes) {
            *curvature += 0.005 * (slope[1] + 1e-20 - *curvature);
        }
        for curve in &self.curves {
            let (first, missing) = (curve.first, curve.first + curve.knots.len());
            if curve.source.is_some() {
                self.rises.values[first + 1..missing]
                    .iter_mut()
                    .for_each(|rise| *rise = rise.max(LEAST_RISE));
            }
            let (mut height, mut mean) = (0.0, 0.0);
            self.heights[first] = 0.0;
            for slot in first + 1..missing {
                height += self.rises.values[slot];
                self.heights[slot] = height;
                mean += self.shares[slot] * height;
            }
            let shift = self.rises.values[first] - mean / (1.0 - self.shares[missing]).max(1e-9);
            self.heights[first..missing].iter_mut().for_each(|height| *height += shift);
            self.heights[missing] = self.rises.values[missing];
        }
    }

    /// Keeps at most so many curves and words. Returns the curves that are left.
    pub fn prune(&mut self, curves: usize, words: usize, drops: bool, raw: &Rows) -> Vec<usize> {
        let weigh = |curve: &'_ Curve| {
            // Few rows have a slope at any time, so half of a slot's weight is its share of the curve's.
            let total: f32 = self.curvatures[curve.slots()].iter().sum();
            curve
                .slots()
                .map(|slot| (self.curvatures[slot] + total * self.shares[slot]) / 4.0)
                .collect()
        };
        let weighed: Vec<Weighed<'_>> = (self.curves.iter())
            .map(|curve| Weighed {
                places: &curve.knots,
                heights: &self.heights[curve.slots()],
                weights: weigh(curve),
                least_words: curve.source.as_ref().map_or(3, |source| source.words().len()),
            })
            .collect();
        let kept = knots::prune(&weighed, &Allowance { curves, words, price: self.price, drops });
        let shorten = |(index, left): &(usize, Vec<usize>)| {
            let (curve, heights) = (&self.curves[*index], self.heights(*index));
            let heights = [pick(heights, left), vec![heights[curve.knots.len()]]].concat();
            (Curve { knots: pick(&curve.knots, left), ..curve.clone() }, heights)
        };
        self.set(kept.iter().map(shorten).collect(), raw);
        kept.into_iter().map(|kept| kept.0).collect()
    }

    /// Rounds the heights to bytes. Returns the curves as the device has them, for features that
    /// `sources` made, and the scaler from their features back to these heights.
    pub fn round(&mut self, sources: &Encoding) -> (Encoding, Scaler) {
        let (mut features, mut centres, mut factors) = (Vec::new(), Vec::new(), Vec::new());
        for Curve { feature, indicator, source, knots, first } in &self.curves {
            let heights = &mut self.heights[*first..=first + knots.len()];
            if let Some(source) = source {
                let factor = if let [low, high] = knots[..] {
                    (heights[1] - heights[0]) / (high - low)
                } else {
                    1.0
                };
                centres.push(knots[0] - heights[0] / factor);
                factors.push(factor);
                features.push(source.clone());
                continue;
            }
            let source = &sources.features[*feature];
            if let Some(fill) = source.fill().filter(|_| indicator.is_none()) {
                heights[knots.len()] = height(heights, place(knots, fill));
            }
            let unit = peak(heights.iter().copied()).max(1e-6) as f32 / 127.0;
            let bytes: Vec<i8> =
                heights.iter().map(|height| (height / unit).round() as i8).collect();
            heights
                .iter_mut()
                .zip(&bytes)
                .for_each(|(height, &byte)| *height = unit * f32::from(byte));
            let missing = source.fill().map(|_| bytes[knots.len()]);
            let knots = knots.iter().copied().zip(bytes).collect();
            features.push(Feature { input: source.input, form: Form::Curve { knots, missing } });
            centres.push(0.0);
            factors.push(unit / (1 << HEIGHT_BITS) as f32);
        }
        let mut encoding = Encoding::new(sources.inputs, features);
        for (own, factor) in self.stand_ins.iter_mut().zip(&factors) {
            let end = encoding.stand_ins.len() + self.most_stand_ins;
            for (other, part) in own {
                let unit = factor / factors[*other] / (1 << FACTOR_BITS) as f32;
                let byte = (*part / unit).round() as i8;
                *part = unit * f32::from(byte);
                encoding.stand_ins.push((*other as u8, byte));
            }
            encoding.stand_ins.resize(end, (0, 0));
        }
        (encoding, Scaler::linear(centres, factors))
    }
}

/// A blend of each knot's rank and its standard score, with a mean of 0 and a deviation of 1 over the
/// sorted values; and then 0 for a missing value.
fn starting_heights(knots: &[f32], sorted: &[f32], rank_part: f32) -> Vec<f32> {
    let places: Vec<f32> =
        sorted.iter().step_by(1 + sorted.len() / 2000).map(|&value| place(knots, value)).collect();
    let standard = |heights: &[f32]| -> Vec<f32> {
        let all: Vec<f64> = places.iter().map(|&place| height(heights, place).into()).collect();
        let (centre, spread) = (mean(all.iter().copied()), deviation(&all));
        let score = |&own: &f32| {
            if spread > 0.0 {
                ((f64::from(own) - centre) / spread) as f32
            } else {
                f32::from(own > heights[0])
            }
        };
        heights.iter().map(|own| score(own).clamp(-REACH, REACH)).collect()
    };
    let ranks: Vec<f32> = knots.iter().map(|&knot| rank(sorted, knot)).collect();
    let blend = |(rank, score): (f32, f32)| rank_part * rank + (1.0 - rank_part) * score;
    let blended: Vec<f32> = standard(&ranks).into_iter().zip(standard(knots)).map(blend).collect();
    [standard(&blended), vec![0.0]].concat()
}

#[inline(always)]
fn height(heights: &[f32], place: f32) -> f32 {
    let (knot, part) = segments::split(place);
    let (low, high) = (heights[knot as usize], heights[(knot as usize + 1).min(heights.len() - 1)]);
    low + (high - low) * part
}
