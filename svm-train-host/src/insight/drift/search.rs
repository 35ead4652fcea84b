//! Looks for the change that brings new data nearest to the training data, and tests it.
//!
//! An example's distance is to its nearest neighbour among the profile's. The test's null
//! distribution is what the same change does to the profile's own examples, each without the
//! neighbours of its own subject or recording.

use super::Level;
use super::change::Change;
use super::summary::Scheme;
use crate::data::statistics::{deviation, mean, quantile};
use crate::model::Profile;
use rayon::prelude::*;
use std::collections::BTreeMap;

/// A number's steps in the profile to one standard deviation.
pub const STEPS: f32 = 16.0;
/// Differences count as their square up to about this many steps, and as its logarithm beyond.
const KNEE: f32 = STEPS / 2.0;
/// The standard errors by which a change must do more for the new data than for the training data.
/// It is the best of a few hundred.
const LEAD: f64 = 3.0;
/// Undoing a real mistake gains what making it would lose. A change must gain this part of that.
const LEAST_GAIN: f64 = 1.0 / 3.0;
/// A change that claims less is preferred if it gains this part of the best one's gain.
const NEARLY: f64 = 0.85;
/// Of a wide table, only so many columns are tried: those whose levels differ most.
const MOST_TRIED: usize = 12;
/// How a sensor is mounted can make one channel several times stronger, so a unit of its own must
/// differ by so many octaves.
const LEAST_LONE_OCTAVES: i32 = 3;
const MOST_CHANGES: usize = 4;

/// An example that is compared with the profile.
#[derive(Clone)]
pub struct Probe {
    pub summary: Vec<f32>,
    /// If its class is known, only that class's examples are its neighbours.
    pub class: Option<u8>,
    /// For one of the profile's own, the cluster that may not be.
    pub cluster: Option<u32>,
}

pub struct Search<'a> {
    scheme: Scheme<'a>,
    profile: &'a Profile,
    new: Vec<Probe>,
    /// The profile's own examples.
    known: Vec<Probe>,
    /// How many independent recordings or rows the new examples are from.
    units: usize,
}

impl<'a> Search<'a> {
    pub fn new(scheme: Scheme<'a>, profile: &'a Profile, new: Vec<Probe>, units: usize) -> Self {
        let has_classes = new.iter().all(|probe| probe.class.is_some());
        let probe = |((values, &class), &cluster): ((&[i16], &u8), &u32)| {
            let numbers = values.iter().zip(&profile.centres).zip(&profile.steps);
            Probe {
                summary: numbers
                    .map(|((&value, centre), step)| centre + step * f32::from(value))
                    .collect(),
                class: has_classes.then_some(class),
                cluster: Some(cluster),
            }
        };
        let rows =
            profile.values.chunks(scheme.width()).zip(&profile.classes).zip(&profile.clusters);
        Self { scheme, profile, new, known: rows.map(probe).collect(), units }
    }

    /// The distance to the nearest neighbour after a change, and that neighbour's class.
    fn nearest(&self, probe: &Probe, change: &Change) -> (f64, u8) {
        let Profile { centres, steps, classes, clusters, values } = self.profile;
        let changed = self.scheme.changed(&probe.summary, change);
        let stored = changed
            .iter()
            .zip(centres)
            .zip(steps)
            .map(|((own, centre), step)| (own - centre) / step);
        let own: Vec<f32> =
            stored.map(|own| if own.is_nan() { 0.0 } else { own.clamp(-1e9, 1e9) }).collect();
        // A Cauchy likelihood, so that no one number decides. One logarithm serves eight of them.
        let distance = |other: &[i16]| -> f64 {
            let term = |(own, &other): (&f32, &i16)| {
                1.0 + f64::from((own - f32::from(other)) / KNEE).powi(2)
            };
            let parts = own.chunks(8).zip(other.chunks(8));
            parts.map(|(own, other)| own.iter().zip(other).map(term).product::<f64>().ln()).sum()
        };
        let among = |class: Option<u8>| {
            let rows = values.chunks(own.len()).zip(classes).zip(clusters);
            rows.filter(|((_, own), cluster)| {
                class.is_none_or(|class| class == **own) && probe.cluster != Some(**cluster)
            })
            .map(|((other, &class), _)| (distance(other), class))
            .min_by(|a, b| a.0.total_cmp(&b.0))
        };
        among(probe.class).or_else(|| among(None)).unwrap_or_default()
    }

    fn distances(&self, probes: &[Probe], change: &Change) -> Vec<f64> {
        probes.iter().map(|probe| self.nearest(probe, change).0).collect()
    }

    /// Whether most of the changed examples are farther than nearly all of the profile's own.
    pub fn differs(&self, change: &Change) -> bool {
        let usual = self.distances(&self.known, &Change::none(self.scheme.channels));
        quantile(self.distances(&self.new, change), 0.5) > quantile(usual, 0.95)
    }

    /// A channel's level in the training data, and in the new data after a change.
    pub fn levels(&self, channel: usize, change: &Change) -> [Level; 2] {
        let level = |probes: &[Probe], channel: usize, factor: f32| {
            let levels = probes.iter().map(|probe| self.scheme.level(&probe.summary, channel));
            let (means, within): (Vec<f64>, Vec<f64>) =
                levels.filter(|level| !level.0.is_nan()).unzip();
            let variance = deviation(&means).powi(2) + mean(within.iter().map(|own| own * own));
            let factor = f64::from(factor);
            Level { mean: factor * mean(means), deviation: factor.abs() * variance.sqrt() }
        };
        [
            level(&self.known, channel, 1.0),
            level(&self.new, change.sources[channel], change.factors[channel]),
        ]
    }

    /// Adds to `change` whichever passes the test, one mistake at a time. Only the `open` channels
    /// are measurements, and the rate is tried if `tries_rates`. A kind's best change is also taken
    /// if other evidence says that it `is_confirmed`, given the changes without and with it.
    pub fn explain(
        &self,
        mut change: Change,
        open: &[usize],
        tries_rates: bool,
        is_confirmed: impl Fn(&Change, &Change) -> bool,
    ) -> Change {
        for _ in 0..MOST_CHANGES {
            let before = mean(self.distances(&self.new, &change));
            let gain = |step: &Change| before - mean(self.distances(&self.new, &change.then(step)));
            let best = |steps: Vec<Change>| {
                let gains: Vec<f64> = steps.par_iter().map(gain).collect();
                let least = NEARLY * gains.iter().copied().fold(0.0, f64::max);
                let good: Vec<_> =
                    steps.into_iter().zip(gains).filter(|own| own.1 > least).collect();
                let best = good
                    .iter()
                    .min_by(|a, b| a.0.claims().cmp(&b.0.claims()).then(b.1.total_cmp(&a.1)))?;
                // Values that are shrunk too far lie near any example, so the factor is the one that sizes suggest.
                good.iter().find(|own| own.0.is_like(&best.0)).cloned()
            };
            let kinds = self.candidates(&change, open, tries_rates && change.rate == 1.0);
            let mut leaders: Vec<_> = kinds.into_iter().filter_map(best).collect();
            leaders.sort_by(|a, b| b.1.total_cmp(&a.1));
            let is_shown = |(step, gain): &(Change, f64)| {
                self.passes(&change, step, *gain) || is_confirmed(&change, &change.then(step))
            };
            match leaders.into_iter().find(is_shown) {
                Some((step, _)) => change = change.then(&step.rounded()),
                None => break,
            }
        }
        change
    }

    /// The changes to try after `change`: of units, of axes and of the rate.
    fn candidates(&self, change: &Change, open: &[usize], tries_rates: bool) -> [Vec<Change>; 3] {
        let (channels, is_table) = (self.scheme.channels, self.scheme.layout.is_none());
        let levels: Vec<[Level; 2]> = (0..channels).map(|own| self.levels(own, change)).collect();
        let mismatch = |&channel: &usize| {
            let [known, new] = levels[channel];
            ((known.mean - new.mean).abs() + (known.deviation - new.deviation).abs())
                / known.size().max(1e-30)
        };
        let mut tried = open.to_vec();
        tried.sort_by(|a, b| mismatch(b).total_cmp(&mismatch(a)));
        tried.truncate(MOST_TRIED);
        let has_sensors = !is_table && channels.is_multiple_of(3);
        let sensors: Vec<usize> = (0..channels).step_by(3).filter(|_| has_sensors).collect();

        let mut groups = vec![open.to_vec()];
        groups.extend(sensors.iter().map(|&first| Vec::from_iter(first..first + 3)));
        groups.extend(tried.iter().map(|&channel| vec![channel]));
        groups.retain(|group| group.iter().all(|&channel| change.factors[channel].abs() == 1.0));
        groups.dedup();
        let units = groups.iter().flat_map(|group| {
            let ratios = group.iter().map(|&own| levels[own][1].size() / levels[own][0].size());
            let ratio = quantile(ratios.filter(|ratio| ratio.is_normal()).collect(), 0.5);
            let is_lone = !is_table && group.len() < channels.min(2);
            let least = if is_lone { LEAST_LONE_OCTAVES } else { 1 };
            if ratio > 0.0 { Change::units(channels, group, ratio, least) } else { Vec::new() }
        });

        let mut axes: Vec<Change> =
            tried.iter().map(|&own| Change::negation(channels, own)).collect();
        for (members, length) in [(&tried, 1), (&sensors, 3)] {
            for (place, &first) in members.iter().enumerate() {
                axes.extend(
                    members[..place]
                        .iter()
                        .map(|&other| Change::swap(channels, first, other, length)),
                );
            }
        }
        let together = sensors.chunks(1).chain((sensors.len() > 1).then_some(&sensors[..]));
        axes.extend(together.flat_map(|sensors| Change::orientations(channels, sensors)));
        let rates = if tries_rates && !is_table { Change::rates(channels) } else { Vec::new() };
        [units.collect(), axes, rates]
    }

    /// Whether `step` gains more than it could by chance on data without that mistake.
    fn passes(&self, change: &Change, step: &Change, gain: f64) -> bool {
        let (none, all) = (Change::none(self.scheme.channels), change.then(step));
        let [before, after] = [&none, step].map(|change| self.distances(&self.known, change));
        let gains: Vec<f64> =
            before.iter().zip(after).map(|(before, after)| before - after).collect();
        let mut by_class: BTreeMap<u8, Vec<f64>> = BTreeMap::new();
        gains
            .iter()
            .zip(&self.profile.classes)
            .for_each(|(&gain, &class)| by_class.entry(class).or_default().push(gain));
        let squares = by_class.values().map(|own| own.len() as f64 * deviation(own).powi(2));
        let within = squares.sum::<f64>() / (gains.len() - by_class.len()).max(1) as f64;
        let between = (deviation(&gains).powi(2) - within).max(0.0);

        // A log of one class shares that class's quirks, however long it is.
        let mut shares: BTreeMap<u8, f64> = BTreeMap::new();
        for probe in &self.new {
            *shares.entry(self.nearest(probe, &all).1).or_default() += 1.0 / self.new.len() as f64;
        }
        let classes = shares.values().map(|share| share * share).sum::<f64>().recip();
        let error = (between / classes + within / classes.max(self.units as f64)).sqrt();
        let usual = mean(gains);
        gain > usual + LEAD * error && gain > LEAST_GAIN * usual.abs()
    }
}
