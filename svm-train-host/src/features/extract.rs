//! Computes features with the device's own code.

use crate::data::Layout;
use crate::diagnostics::Result;
use svm_infer::Sensor;
use svm_infer::format::Channel;
use svm_infer::format::bank::Template;
use svm_infer::stream::{Recording, Window};

/// The device's window, fed from memory.
pub(crate) struct Extractor<'a> {
    window: Window<'a>,
    length: usize,
    channels: usize,
}

impl Layout {
    /// Samples as a sensor with the model's scale would deliver them.
    pub(crate) fn counts(&self, values: &[f32]) -> impl Iterator<Item = i32> {
        let scales = self.channels.iter().map(|channel| f64::from(channel.counts_per_unit)).cycle();
        values.iter().zip(scales).map(|(&value, scale)| (f64::from(value) * scale).round() as i32)
    }

    /// Those samples as the device's ring holds them: less each channel's zero, in 16 bits.
    pub(crate) fn ring_values(&self, values: &[f32]) -> Vec<i16> {
        let held = |(counts, channel): (i32, &Channel)| {
            counts.saturating_sub(channel.zero).clamp(i16::MIN.into(), i16::MAX.into()) as i16
        };
        self.counts(values).zip(self.channels.iter().cycle()).map(held).collect()
    }

    /// Runs `work` with an extractor for [`ring_values`](Self::ring_values).
    pub(crate) fn with_extractor<T>(
        &self,
        work: impl FnOnce(&mut Extractor<'_>) -> Result<T>,
    ) -> Result<T> {
        let channels: Vec<Channel> =
            self.channels.iter().map(|own| Channel { zero: 0, ..*own }).collect();
        let scales: Vec<f32> = channels.iter().map(|channel| channel.counts_per_unit).collect();
        let bank = self.bank_words();
        let recording = Recording::with_bank(&self.windowing, &channels, &bank, self.hops())?;
        let sensor =
            Sensor { rate_hz: self.rate_hz().unwrap_or(0.0) as f32, counts_per_unit: &scales };
        let mut memory = vec![0; Window::memory_bytes(&recording, 0)];
        let window = Window::new(recording, sensor, 0, &mut memory)?;
        work(&mut Extractor {
            window,
            length: self.windowing.window.into(),
            channels: channels.len(),
        })
    }
}

impl Extractor<'_> {
    /// Adds samples to those before.
    pub fn push(&mut self, values: &[i16]) -> Result<()> {
        Ok(values
            .chunks(self.channels)
            .try_for_each(|sample| self.window.push(sample).map(drop))?)
    }

    /// Starts again with one window of a clip. A short one goes on with its last sample, as a sensor
    /// that has come to rest would.
    pub fn load(&mut self, clip: &[i16]) -> Result<()> {
        self.window.start_take();
        let samples = resting(clip, self.channels).take(self.length);
        Ok(samples.into_iter().try_for_each(|sample| self.window.push(sample).map(drop))?)
    }

    /// The newest window's features, and whether it was clipped.
    pub fn features(&mut self) -> Result<(impl Iterator<Item = f32>, bool)> {
        let is_clipped = self.window.compute_features()?;
        Ok((self.window.features().iter().map(|&value| value as f32), is_clipped))
    }

    /// Gives `visit` the outputs of each shape filter on the newest window.
    pub fn visit_filter_outputs(&mut self, visit: impl FnMut(&mut dyn Iterator<Item = i32>)) {
        self.window.visit_filter_outputs(visit);
    }

    /// The newest window's outline.
    pub fn outline(&self, sources: &[u8; 3]) -> [[i8; 6]; Template::OUTLINE] {
        self.window.outline(sources)
    }

    /// Listens to one unbroken stream, as firmware does, and gives the sample after each window or take.
    #[cfg(feature = "firmware")]
    pub fn listen(
        &mut self,
        values: &[i16],
        mut visit: impl FnMut(usize, &mut Self) -> Result<()>,
    ) -> Result<()> {
        self.window.reset();
        for (pushed, sample) in (1..).zip(values.chunks(self.channels)) {
            if self.window.push(sample)? {
                visit(pushed, self)?;
            }
        }
        Ok(())
    }

    /// The sample of a clip that the model's own trigger would start a take at, if it fires.
    pub fn triggered_start(&mut self, clip: &[i16]) -> Result<Option<usize>> {
        self.window.reset();
        let most = clip.len() / self.channels + self.length;
        for (pushed, sample) in (1..=most).zip(resting(clip, self.channels)) {
            if self.window.push(sample)? {
                return Ok(Some(pushed - self.length));
            }
        }
        Ok(None)
    }
}

/// A clip's samples, and then its last one for ever.
fn resting(clip: &[i16], channels: usize) -> impl Iterator<Item = &[i16]> {
    clip.chunks(channels).chain(std::iter::repeat(&clip[clip.len() - channels..]))
}
