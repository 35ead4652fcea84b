//! Describes an example by numbers on which a change of unit, sign, order or rate acts in a known
//! way, so that such changes can be tried without the samples.
//!
//! A table's row is its own summary. `docs/model-format.md` lists a window's.

use super::change::Change;
use crate::data::Layout;
use crate::data::statistics::mean;

/// With more channels than this, their pairs are too many to keep.
const MOST_PAIRED: usize = 9;
/// A longer window is described by its first samples.
pub const MOST_SAMPLES: usize = 4096;
/// A channel that never moves counts as moving by this many counts.
const LEAST_DEVIATION: f64 = 0.01;

/// The blocks of a window's summary that have a number for each channel.
const MEAN: usize = 0;
const LOG_DEVIATION: usize = 1;
const LOG_TIME_SCALE: usize = 2;
const SKEW: usize = 3;
const BLOCKS: usize = 4;

/// Which numbers a summary has.
#[derive(Clone, Copy)]
pub struct Scheme<'a> {
    pub channels: usize,
    /// `None` for a table.
    pub layout: Option<&'a Layout>,
}

impl Scheme<'_> {
    fn pairs(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        let paired = if self.channels <= MOST_PAIRED { self.channels } else { 0 };
        (0..paired).flat_map(|second| (0..second).map(move |first| (first, second)))
    }

    pub fn width(&self) -> usize {
        self.layout.map_or(self.channels, |_| BLOCKS * self.channels + 2 * self.pairs().count())
    }

    /// `samples` are in the data's units, each with a value for every channel.
    pub fn summarise(&self, samples: &[f32]) -> Vec<f32> {
        let Some(layout) = self.layout else { return samples.to_vec() };
        let (mut summary, mut signals) = (vec![0.0; BLOCKS * self.channels], Vec::new());
        for (index, channel) in layout.channels.iter().enumerate() {
            let values = samples.iter().skip(index).step_by(self.channels).take(MOST_SAMPLES);
            let mut signal: Vec<f64> = values.map(|&value| value.into()).collect();
            let centre = mean(signal.iter().copied());
            signal.iter_mut().for_each(|value| *value -= centre);
            let spread =
                normalise(&mut signal, LEAST_DEVIATION / f64::from(channel.counts_per_unit));
            let skew = mean(signal.iter().map(|value| value.powi(3))).tanh();
            let numbers = [centre, spread.ln(), time_scale(&signal).ln(), skew];
            (0..BLOCKS).for_each(|block| summary[block * self.channels + index] = numbers[block]);
            let mut slopes: Vec<f64> = signal.windows(3).map(|three| three[2] - three[0]).collect();
            normalise(&mut slopes, 1e-9);
            signals.push((signal, slopes));
        }
        let product = |a: &[f64], b: &[f64]| mean(a.iter().zip(b).map(|(a, b)| a * b));
        for (first, second) in self.pairs() {
            let [(a, a_slopes), (b, b_slopes)] = [&signals[first], &signals[second]];
            // Which of two axes leads tells the sense of a rotation, which nothing else here does.
            let lead = (product(&a[1..], b_slopes) - product(&b[1..], a_slopes)) / 2.0;
            summary.extend([product(a, b), lead]);
        }
        summary.into_iter().map(|number| number as f32).collect()
    }

    /// A channel's mean and standard deviation within one example.
    pub fn level(&self, summary: &[f32], channel: usize) -> (f64, f64) {
        let within = self.layout.map(|_| summary[LOG_DEVIATION * self.channels + channel].exp());
        (summary[MEAN * self.channels + channel].into(), within.unwrap_or(0.0).into())
    }

    /// How much a number must differ to matter, however alike the training examples are.
    /// `centres` are the numbers' means.
    pub fn least_spread(&self, centres: &[f64], number: usize) -> f64 {
        match self.layout {
            None => 1e-6 * centres[number].abs().max(1e-20),
            Some(_) if number / self.channels == MEAN => {
                0.25 * centres[LOG_DEVIATION * self.channels + number].exp()
            }
            Some(_) => 0.1,
        }
    }

    /// The summary that the example would have after the change.
    pub fn changed(&self, summary: &[f32], change: &Change) -> Vec<f32> {
        let Change { sources, factors, rate } = change;
        let block = |block: usize| {
            let own = &summary[block * self.channels..];
            sources.iter().zip(factors).map(move |(&source, &factor)| (own[source], factor))
        };
        let mut changed: Vec<f32> = block(MEAN).map(|(mean, factor)| mean * factor).collect();
        if self.layout.is_none() {
            return changed;
        }
        changed.extend(block(LOG_DEVIATION).map(|(spread, factor)| spread + factor.abs().ln()));
        changed.extend(block(LOG_TIME_SCALE).map(|(scale, _)| scale - rate.ln()));
        changed.extend(block(SKEW).map(|(skew, factor)| skew * factor.signum()));
        for (first, second) in self.pairs() {
            let (a, b) = (sources[first], sources[second]);
            let place = BLOCKS * self.channels + a.max(b) * (a.max(b) - 1) + 2 * a.min(b);
            let sign = factors[first].signum() * factors[second].signum();
            changed.extend([
                sign * summary[place],
                if a < b { sign } else { -sign } * summary[place + 1],
            ]);
        }
        changed
    }
}

/// Divides by the root mean square, or by `least` if that is more, and returns which.
fn normalise(signal: &mut [f64], least: f64) -> f64 {
    let size = mean(signal.iter().map(|value| value * value)).sqrt().max(least);
    signal.iter_mut().for_each(|value| *value /= size);
    size
}

/// The lag, in samples, at which a standardised signal's autocorrelation falls to a half. Unlike
/// a count of crossings, it grows in step with the rate even where there is noise.
fn time_scale(signal: &[f64]) -> f64 {
    let variogram = |lag: usize| {
        mean(signal.iter().zip(&signal[lag..]).map(|(a, b)| (a - b).powi(2) / 2.0)).max(1e-9)
    };
    let longest = (signal.len() / 4).max(1);
    let (mut lag, mut before) = (1, None::<f64>);
    while lag <= longest {
        let own = variogram(lag);
        match before {
            _ if own < 0.5 => (lag, before) = (2 * lag, Some(own)),
            None => return (0.5 / own).sqrt(),
            Some(before) => {
                return lag as f64 * 0.5f64.powf((own / 0.5).ln() / (own / before).ln());
            }
        }
    }
    longest as f64
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Samples;
    use crate::features::WindowOptions;

    #[test]
    fn changing_a_summary_is_summarising_the_changed_samples() {
        let wave = |at: usize| {
            let (time, channel) = ((at / 3) as f32, (at % 3) as f32);
            channel + (0.11 * time + channel).sin() + 0.4 * (0.22 * time).cos()
        };
        let mut samples = Samples::new(&["x", "y", "z"], None);
        samples.add_recording(&Vec::from_iter((0..1536).map(wave)), None, None).unwrap();
        let layout = Layout::choose(&samples, &WindowOptions::new(512)).unwrap();
        let scheme = Scheme { channels: 3, layout: Some(&layout) };
        let change = Change { sources: vec![2, 0, 1], factors: vec![-1.0, 9.8, 1.0], rate: 2.0 };
        let expected = scheme.summarise(&change.apply(&samples).values);
        let found = scheme.changed(&scheme.summarise(&samples.values), &change);
        assert_eq!(found.len(), scheme.width());
        assert!(
            found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 0.05),
            "{found:?}\n{expected:?}"
        );
    }
}
