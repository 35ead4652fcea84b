//! Data augmentation: copies of a take or window as it might also have been recorded.

use crate::data::statistics::gaussian;
use fastrand::Rng;
use std::f32::consts::TAU;

/// How far a copy's speed may differ, locally and overall.
const LOCAL_SPEED: f32 = 0.15;
const SPEED: f32 = 0.07;
/// As a part of its length.
const SHIFT: f32 = 0.06;
const GAIN: f32 = 0.12;

/// What is done to a copy.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Augmentation {
    /// How much its speed is changed: 1 as usual, and 0 not at all. It is shifted and scaled in any case.
    pub warp: f32,
    /// The most that its three-axis sensors are turned, in radians.
    pub tilt: f32,
}

impl Augmentation {
    /// A copy of `samples` from about sample `start` on. A copy of a take may be longer or
    /// shorter; beyond the original's ends, it holds their values.
    pub fn copy(&self, samples: &[i16], channels: usize, start: f32, random: &mut Rng) -> Vec<i16> {
        let length = samples.len() / channels;
        let mut within = |size: f32| size * (2.0 * random.f32() - 1.0);
        let strength = self.warp;
        let (speed, mut place) =
            (1.0 + strength * within(SPEED), start + within(SHIFT * length as f32).round());
        let knots = [(); 5].map(|()| 1.0 + strength * within(LOCAL_SPEED));
        let gains: Vec<f32> = (0..channels).map(|_| 1.0 + within(GAIN)).collect();
        let mut means = vec![0.0; channels];
        for sample in samples.chunks(channels) {
            means
                .iter_mut()
                .zip(sample)
                .for_each(|(mean, &own)| *mean += f32::from(own) / length as f32);
        }
        let turn = (self.tilt > 0.0).then(|| rotation(self.tilt, random));

        let (mut copy, mut sample) =
            (Vec::with_capacity(samples.len() * 5 / 4), vec![0.0; channels]);
        let last = (length - 1) as f32;
        while place < last + 1.0 {
            let held = place.clamp(0.0, last);
            let (before, part) = (held as usize, held - (held as usize) as f32);
            let (near, far) = (
                &samples[before * channels..],
                &samples[(before + 1).min(length - 1) * channels..],
            );
            for (channel, value) in sample.iter_mut().enumerate() {
                let own = f32::from(near[channel]) * (1.0 - part) + f32::from(far[channel]) * part;
                *value = means[channel] + gains[channel] * (own - means[channel]);
            }
            if let Some(turn) = &turn {
                for axes in sample.as_chunks_mut::<3>().0 {
                    *axes = turn.map(|row| row.iter().zip(*axes).map(|(a, b)| a * b).sum());
                }
            }
            copy.extend(sample.iter().map(|value| (value + 0.5f32.copysign(*value)) as i16));
            let along = 3.999 * held / last.max(1.0);
            let (knot, part) = (along as usize, along - (along as usize) as f32);
            place += speed * (knots[knot] * (1.0 - part) + knots[knot + 1] * part);
        }
        if copy.is_empty() { samples.to_vec() } else { copy }
    }
}

/// Moves `samples` a random part of the way, up to half, towards `other`: mixup (Zhang et al., 2018).
/// The shorter of the two holds its last sample.
pub fn blend(samples: &[i16], other: &[i16], channels: usize, random: &mut Rng) -> Vec<i16> {
    let part = 0.5 * random.f32();
    let length = samples.len().max(other.len()) / channels;
    // Half of the blends lean one way in some stretches and the other way in others.
    let (sway, phase, turns) =
        (f32::from(random.bool()), TAU * random.f32(), 3.0 + 9.0 * random.f32());
    let part =
        |place: usize| part * (1.0 + sway * (phase + turns * place as f32 / length as f32).sin());
    let parts: Vec<f32> = (0..length).map(part).collect();
    let at = |own: &[i16], index: usize| {
        f32::from(*own.get(index).unwrap_or_else(|| &own[own.len() - channels + index % channels]))
    };
    let value = |index: usize| {
        (at(samples, index) * (1.0 - parts[index / channels])
            + at(other, index) * parts[index / channels]) as i16
    };
    (0..samples.len().max(other.len())).map(value).collect()
}

/// A turn about a random axis by up to `most` radians, by Rodrigues' formula.
fn rotation(most: f32, random: &mut Rng) -> [[f32; 3]; 3] {
    let axis = [(); 3].map(|()| gaussian(random) as f32);
    let size = axis.iter().map(|own| own * own).sum::<f32>().sqrt().max(1e-9);
    let ([x, y, z], (sin, cos)) = (axis.map(|own| own / size), (most * random.f32()).sin_cos());
    let rest = 1.0 - cos;
    [
        [cos + x * x * rest, x * y * rest - z * sin, x * z * rest + y * sin],
        [y * x * rest + z * sin, cos + y * y * rest, y * z * rest - x * sin],
        [z * x * rest - y * sin, z * y * rest + x * sin, cos + z * z * rest],
    ]
}
