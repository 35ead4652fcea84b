//! Chooses a layout from the user's options and the recordings.

use super::Pool;
use crate::data::{FeatureSearch, Layout, Request, Samples};
use crate::diagnostics::{DataError, Result, Setting, SettingError};
use rayon::prelude::*;
use svm_infer::format::{Channel, Windowing, feature};

/// Frames are analysed as samples arrive, so a long window and its hop are whole steps of at least this.
const LONG_WINDOW_STEP: usize = 32;

/// A family of features.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Family {
    /// Alone, whatever training finds best. Beside other families, the statistics.
    Default,
    /// Mean, std, min, max, crossings, bands and correlation.
    Statistics,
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
    /// Filters learned for the shapes of each channel, of their sums and of a sensor's magnitude.
    Shape,
    /// The level in up to 64 equal bands: a machine's tones.
    Spectrum,
    /// Mel bands of short frames, over the window and by parts of it.
    Sound,
}

impl Family {
    /// The families that have their bit in `set`.
    pub(crate) fn in_set(set: u32) -> impl Iterator<Item = Self> {
        use Family::*;
        let all = [
            Default,
            Statistics,
            Mean,
            Std,
            Min,
            Max,
            Crossings,
            Bands,
            Correlation,
            Segments,
            Shape,
            Spectrum,
            Sound,
        ];
        all.into_iter().filter(move |&family| set >> family as u32 & 1 != 0)
    }
}

/// How to cut recordings into windows.
#[derive(Clone, Debug)]
pub struct WindowOptions {
    /// Samples a window, 8 to 65,535. Past 4,096 there are only spectrum and sound features.
    pub window: usize,
    /// Each recording is one example, of any length. The window and hop are then chosen.
    pub takes: bool,
    /// How many degrees the sensor may be turned from how it was recorded.
    pub tilt: f64,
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
            takes: false,
            tilt: 0.0,
            hop: None,
            rate_hz: None,
            counts_per_unit: Vec::new(),
            families: Vec::new(),
            segments: 8,
        }
    }

    /// The defaults for takes.
    pub fn takes() -> Self {
        Self { takes: true, ..Self::new(0) }
    }

    fn hop(&self) -> usize {
        let half =
            if self.is_held() { self.window / 2 } else { (self.window / 2).next_multiple_of(512) };
        self.hop.unwrap_or(half)
    }

    fn has(&self, family: Family) -> bool {
        let has_statistics = self.families.is_empty()
            || [Family::Default, Family::Statistics, Family::Shape]
                .iter()
                .any(|own| self.families.contains(own));
        let is_statistic =
            !matches!(family, Family::Segments | Family::Shape | Family::Spectrum | Family::Sound);
        self.families.contains(&family) || (has_statistics && is_statistic && self.is_held())
    }

    /// Whether the device holds a whole window's samples.
    fn is_held(&self) -> bool {
        self.window <= usize::from(*Windowing::WINDOWS.end())
    }

    /// Whether training chooses the features.
    fn learns(&self) -> bool {
        self.families.iter().all(|&own| own == Family::Default)
            || self.families.contains(&Family::Shape)
    }

    /// The bands that are features from the start.
    fn pool(&self) -> Option<Pool> {
        if self.has(Family::Sound) {
            Some(Pool::Sound { is_relative: false })
        } else {
            (self.has(Family::Spectrum) || !self.is_held())
                .then_some(Pool::Spectrum { is_fine: false })
        }
    }

    fn check(&self, channels: usize) -> Result<()> {
        let out_of_range = |setting, value: usize, allowed| {
            Err(SettingError::OutOfRange { setting, value: value as f64, allowed }.into())
        };
        let most_segments = self.window.min(Windowing::MAX_SEGMENTS.into());
        let is_unusable = |&counts: &f64| counts <= 0.0 || !(counts as f32).is_normal();
        let is_framed =
            |family: &Family| matches!(family, Family::Default | Family::Spectrum | Family::Sound);
        if self.takes && self.window > u16::MAX.into() {
            Err(DataError::TakesTooLong { samples: self.window }.into())
        } else if !(8..=u16::MAX.into()).contains(&self.window) {
            out_of_range(Setting::Window, self.window, "8 to 65535 samples, or 1 for a table")
        } else if !self.is_held() && !self.families.iter().all(is_framed) {
            out_of_range(
                Setting::Window,
                self.window,
                "at most 4096 samples, or only the spectrum or sound features",
            )
        } else if !self.is_held() && !(self.window | self.hop()).is_multiple_of(LONG_WINDOW_STEP) {
            let (setting, value) = if self.window.is_multiple_of(LONG_WINDOW_STEP) {
                (Setting::Hop, self.hop())
            } else {
                (Setting::Window, self.window)
            };
            out_of_range(setting, value, "a multiple of 32 for a window of over 4096 samples")
        } else if self.pool().is_some_and(|pool| !Pool::all(self.window as u16).contains(&pool)) {
            out_of_range(
                Setting::Window,
                self.window,
                "at least 128 samples for the spectrum, and 1024 for sound",
            )
        } else if self.has(Family::Sound) && self.has(Family::Spectrum) {
            Err(SettingError::TwoKindsOfBands.into())
        } else if !(0.0..=180.0).contains(&self.tilt) {
            Err(SettingError::OutOfRange {
                setting: Setting::Tilt,
                value: self.tilt,
                allowed: "0 to 180 degrees",
            }
            .into())
        } else if self.tilt > 0.0 && !(channels.is_multiple_of(3) && self.learns()) {
            Err(SettingError::TiltWithoutAxes.into())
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
        let window = if options.takes { data.take_window() } else { options.window };
        let hop = if options.takes { Some(window) } else { options.hop };
        let options = &WindowOptions { window, hop, ..options.clone() };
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
        let search = options.learns().then(|| FeatureSearch {
            tilt: options.tilt.to_radians() as f32,
            wants_shapes: options.has(Family::Shape),
        });
        let request = Some(Request {
            families: options.families.iter().fold(0, |all, &family| all | 1 << family as u32),
            tilt: options.tilt,
            states_scale: !options.counts_per_unit.is_empty(),
        });
        let channels = (0..count).into_par_iter().map(channel).collect();
        let mut layout = Self {
            windowing,
            channels,
            bank: None,
            by_hop: false,
            drops_bits: false,
            search,
            request,
        };
        if search.is_some() && options.counts_per_unit.is_empty() {
            layout.share_scales(options.tilt > 0.0);
        }
        if options.tilt > 0.0 && 3 * layout.sensors().len() != count {
            return Err(SettingError::TiltWithoutAxes.into());
        }
        if options.takes {
            layout.learn_trigger(data)?;
        }
        if let Some(pool) = options.pool() {
            layout = pool.with_bands(layout);
        }
        if layout.kinds().is_empty() {
            return Err(SettingError::NoFeatures.into());
        }
        let layout = layout.with_cheaper_sums();
        layout.with_extractor(|_| Ok(()))?;
        Ok(layout)
    }

    /// Gives three channels in a row one scale, so that they have a magnitude, if that costs none of
    /// them more than four bits. A sensor that `will_turn` needs it, and room for gravity on any axis.
    fn share_scales(&mut self, will_turn: bool) {
        let (sensors, others) = self.channels.as_chunks_mut::<3>();
        for axes in sensors.iter_mut().filter(|_| others.is_empty()) {
            let room = |axis: &Channel| {
                let halvings = (1.0 + axis.zero.unsigned_abs() as f32 / 16_384.0).log2().ceil();
                axis.counts_per_unit / halvings.exp2()
            };
            let shared = axes.iter().map(room).fold(f32::MAX, f32::min);
            if will_turn
                || axes.iter().all(|axis| axis.zero == 0 && axis.counts_per_unit <= 16.0 * shared)
            {
                axes.iter_mut().for_each(|axis| (axis.counts_per_unit, axis.zero) = (shared, 0));
            }
        }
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
