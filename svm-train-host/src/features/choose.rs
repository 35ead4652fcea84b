//! Chooses a layout from the user's options and the recordings.

use crate::data::{Layout, Samples};
use crate::diagnostics::{DataError, Result, Setting, SettingError};
use rayon::prelude::*;
use svm_infer::format::{Channel, Windowing, feature};

/// A family of features.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Family {
    /// All but the segment means.
    Default,
    /// Each channel's mean.
    Mean,
    /// Each channel's standard deviation.
    Std,
    /// Each channel's least sample.
    Min,
    /// Each channel's greatest sample.
    Max,
    /// How often each channel crosses its mean.
    Crossings,
    /// Five octave bands of each channel's spectrum.
    Bands,
    /// The correlation of each pair of channels.
    Correlation,
    /// The means of equal parts of the window: a gesture's shape.
    Segments,
}

/// How to cut recordings into windows.
#[derive(Clone, Debug)]
pub struct WindowOptions {
    /// Samples a window, 8 to 4,096.
    pub window: usize,
    /// Samples between windows; half a window by default.
    pub hop: Option<usize>,
    /// Samples a second; by default what the time column says.
    pub rate_hz: Option<f64>,
    /// The sensor's counts in one unit of the data, for all channels or for each; chosen with
    /// headroom if empty.
    pub counts_per_unit: Vec<f64>,
    /// Which features; the default set if empty.
    pub families: Vec<Family>,
    /// Parts for [`Family::Segments`].
    pub segments: usize,
}

impl WindowOptions {
    /// The defaults for a window of this length.
    pub fn new(window: usize) -> Self {
        Self {
            window,
            hop: None,
            rate_hz: None,
            counts_per_unit: Vec::new(),
            families: Vec::new(),
            segments: 8,
        }
    }

    fn hop(&self) -> usize {
        self.hop.unwrap_or(self.window / 2)
    }

    fn has(&self, family: Family) -> bool {
        let has_defaults = self.families.is_empty() || self.families.contains(&Family::Default);
        self.families.contains(&family) || (has_defaults && family != Family::Segments)
    }

    fn check(&self, channels: usize) -> Result<()> {
        let out_of_range = |setting, value: usize, allowed| {
            Err(SettingError::OutOfRange { setting, value: value as f64, allowed }.into())
        };
        let most_segments = self.window.min(Windowing::MAX_SEGMENTS.into());
        let is_unusable = |&counts: &f64| counts <= 0.0 || !(counts as f32).is_normal();
        if !u16::try_from(self.window).is_ok_and(|window| Windowing::WINDOWS.contains(&window)) {
            out_of_range(Setting::Window, self.window, "8 to 4096 samples, or 1 for a table")
        } else if !(1..=usize::from(u16::MAX)).contains(&self.hop()) {
            out_of_range(Setting::Hop, self.hop(), "1 to 65535 samples")
        } else if self.has(Family::Segments) && !(1..=most_segments).contains(&self.segments) {
            out_of_range(Setting::Segments, self.segments, "1 to 16, and no more than the window")
        } else if channels > Windowing::MAX_CHANNELS.into() {
            Err(DataError::TooManyChannels { channels }.into())
        } else if ![0, 1, channels].contains(&self.counts_per_unit.len())
            || self.counts_per_unit.iter().any(is_unusable)
        {
            Err(SettingError::CountsPerUnit { channels }.into())
        } else {
            Ok(())
        }
    }

    /// The stated rate, or else the recordings' own.
    fn rate_for(&self, data: &Samples) -> Result<Option<f64>> {
        if let Some((stated_hz, timed_hz)) = self.rate_hz.zip(data.rate_hz)
            && !Layout::rates_agree(stated_hz, timed_hz)
        {
            return Err(DataError::RateContradicted { stated_hz, timed_hz }.into());
        }
        match self.rate_hz.or(data.rate_hz) {
            Some(hz) if !(0.001..=250_000.0).contains(&hz) => Err(SettingError::Rate { hz }.into()),
            rate => Ok(rate),
        }
    }
}

impl Layout {
    /// Checks the options, and chooses a scale that suits the recordings.
    pub fn choose(data: &Samples, options: &WindowOptions) -> Result<Self> {
        data.check()?;
        options.check(data.channels.len())?;
        let rate = options.rate_for(data)?;
        let (window, hop, count) = (options.window, options.hop(), data.channels.len());
        let has = |family| options.has(family);
        let segments = if has(Family::Segments) { options.segments } else { 0 };

        // A short window has no bins in its lowest bands.
        let bands = (0..5)
            .filter(|band| window.next_power_of_two() >> (5 - band) != 0)
            .map(|band| 1 << (feature::FIRST_BAND + band))
            .sum();
        let families = [
            (Family::Mean, feature::MEAN),
            (Family::Std, feature::DEVIATION),
            (Family::Min, feature::MIN),
            (Family::Max, feature::MAX),
            (Family::Crossings, feature::CROSSINGS),
            (Family::Bands, bands),
            (Family::Segments, ((1 << segments) - 1) << feature::FIRST_SEGMENT),
        ];
        let features = families.iter().filter(|family| has(family.0)).map(|family| family.1).sum();
        let channel = |index: usize| {
            let values =
                data.values.iter().skip(index).step_by(count).map(|&value| f64::from(value));
            let stated = options.counts_per_unit.get(index).or(options.counts_per_unit.first());
            let (counts_per_unit, zero) = scale_for(values.collect(), stated.copied());
            Channel {
                counts_per_unit,
                zero,
                features,
                correlations: if has(Family::Correlation) { (1 << index) - 1 } else { 0 },
            }
        };
        let rate_millihertz = rate.map_or(0, |rate| (rate * 1000.0).round() as u32);
        let windowing = Windowing {
            rate_millihertz,
            window: window as u16,
            hop: hop as u16,
            channels: count as u16,
            segments: segments as u16,
        };
        let layout =
            Self { windowing, channels: (0..count).into_par_iter().map(channel).collect() };
        if layout.recording()?.features() == 0 {
            return Err(SettingError::NoFeatures.into());
        }
        Ok(layout)
    }
}

/// A channel's counts per unit and zero. The data fill a quarter to a half of 16 bits.
fn scale_for(values: Vec<f64>, stated: Option<f64>) -> (f32, i32) {
    let (least, most) =
        values.iter().fold((f64::INFINITY, f64::NEG_INFINITY), |(least, most), &value| {
            (least.min(value), most.max(value))
        });
    // One wild sample must not take the resolution from all others: it is clipped instead.
    let (low, high) = (
        crate::data::statistics::quantile(values.clone(), 0.001),
        crate::data::statistics::quantile(values, 0.999),
    );
    let (least, most) = if low < high {
        (least.max(low - 16.0 * (high - low)), most.min(high + 16.0 * (high - low)))
    } else {
        (least, most)
    };
    let (middle, half) = ((least + most) / 2.0, (most - least) / 2.0);
    let reach = middle.abs() + half;
    let on_a_level = half > 0.0
        && middle.abs() > 16.0 * half
        && stated.is_none_or(|counts| reach * counts > 32_767.0);
    let span = if on_a_level { (4.0 * half).max(reach / 512.0) } else { reach };
    let counts = stated.unwrap_or(if span > 0.0 {
        (16_384.0 / span).log2().floor().clamp(-100.0, 100.0).exp2()
    } else {
        1.0
    });
    (
        counts as f32,
        if on_a_level {
            (middle * counts).round().clamp(-16_777_216.0, 16_777_216.0) as i32
        } else {
            0
        },
    )
}
