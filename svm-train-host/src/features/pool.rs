//! The pools of features that a model's own are chosen from.

use crate::data::statistics::quantile;
use crate::data::{Layout, OwnedBank};
use crate::diagnostics::Result;
use fastrand::Rng;
use svm_infer::format::bank::{BandFeature, Bank, BankHeader, Filter, Signal};
use svm_infer::format::{Windowing, feature};

/// About as many shape filters as a pool has. Each gives two features.
const FILTERS: usize = 3000;
/// The recordings that the filters' thresholds are drawn from.
const THRESHOLD_CLIPS: usize = 48;
/// A pyramid is halved while it has this many samples. Its widest filter then spans the whole.
const COARSEST: usize = 12;
/// A shorter window has too few frames to show how a sound changes.
const LEAST_SOUND: usize = 1024;
const SOUND_BANDS: usize = 20;
const SOUND_PARTS: usize = 16;
/// Levels count down to 45 dB below the loudest, which is above most rooms' noise.
const SOUND_RANGE: u8 = 60;

/// Which features a pool has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pool {
    /// Statistics, segment means, shape filters and logarithmic bands.
    Motion,
    /// Statistics, where the window fits in RAM, and up to 64 equal bands of long frames; 128 if fine.
    Spectrum { is_fine: bool },
    /// Mel bands of short frames, summarised by parts; their levels absolute or against the loudest.
    Sound { is_relative: bool },
}

/// Which features a student may have. The leaner ones leave out code, RAM and time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Menu {
    /// Any of its teacher's.
    Full,
    /// Sums, and shape filters. Where windows overlap, both are kept by hop.
    Shapes,
    /// Means, deviations, extremes and correlations, which are all sums.
    Sums,
}

impl Menu {
    /// A lean menu's features; `None` for the full one. If it `saves_ram`, sums of products are rounded.
    pub fn layout(
        self,
        saves_ram: bool,
        base: &Layout,
        clips: &[&[i16]],
        random: &mut Rng,
    ) -> Result<Option<Layout>> {
        if self == Self::Full {
            return Ok(None);
        }
        let by_hop = base.has_whole_hops();
        let mut layout =
            Layout { search: None, by_hop, drops_bits: by_hop && saves_ram, ..base.clone() };
        layout.channels.iter_mut().for_each(|channel| channel.features &= Layout::SUMS);
        if self == Self::Shapes {
            add_shapes(&mut layout, clips, random)?;
        }
        Ok(Some(layout))
    }
}

impl Pool {
    /// The pools that windows of this length can have.
    pub fn all(window: u16) -> Vec<Self> {
        let pools = [
            (Self::Motion, Windowing::WINDOWS.contains(&window)),
            (Self::Spectrum { is_fine: false }, window >= 128),
            (Self::Spectrum { is_fine: true }, window >= 512),
            (Self::Sound { is_relative: true }, usize::from(window) >= LEAST_SOUND),
            (Self::Sound { is_relative: false }, usize::from(window) >= LEAST_SOUND),
        ];
        pools.into_iter().filter(|pool| pool.1).map(|pool| pool.0).collect()
    }

    /// `base` with this pool's features. Whatever depends on data is drawn from `clips`.
    pub fn layout(self, base: &Layout, clips: &[&[i16]], random: &mut Rng) -> Result<Layout> {
        let mut layout = Layout { search: None, by_hop: false, ..base.clone() };
        if matches!(self, Self::Sound { .. }) {
            layout = Layout { by_hop: false, ..layout.keeping(&[]) };
        }
        layout = self.with_bands(layout);
        if self == Self::Motion {
            layout.windowing.segments = Windowing::MAX_SEGMENTS.min(base.windowing.window / 2);
            let segments = ((1 << layout.windowing.segments) - 1) << feature::FIRST_SEGMENT;
            layout.channels.iter_mut().for_each(|channel| channel.features |= segments);
            add_shapes(&mut layout, clips, random)?;
        }
        Ok(layout)
    }

    /// `layout` with this pool's bands, which depend on no data, in place of any that it had.
    pub fn with_bands(self, layout: Layout) -> Layout {
        let (base, channels) = (&layout, layout.channels.len());
        let window = usize::from(base.windowing.window);
        let BankHeader { trigger, lead, rest_shift, .. } =
            base.bank.as_ref().map(|bank| bank.header).unwrap_or_default();
        let header = BankHeader { trigger, lead, rest_shift, ..BankHeader::default() };
        let mut bank = OwnedBank { header, ..OwnedBank::default() };
        let largest = 1 << window.ilog2();
        // With no statistics to compute, RAM need hold only one frame.
        let streams = base.feature_bits().next().is_none();
        let summaries = match self {
            Self::Motion => {
                if window >= 64 {
                    set_frame(&mut bank, base, largest.min(256), false);
                    bank.edges = edges(bank.header.frame, 16, f64::ln, f64::exp);
                }
                BandFeature::MEAN..BandFeature::SPREAD
            }
            Self::Spectrum { is_fine } => {
                set_frame(&mut bank, base, largest.min(1024), streams);
                let bands = (usize::from(bank.header.frame) / 4)
                    .min(if is_fine { 128 } else { 64 })
                    .min(512 / channels);
                bank.edges = edges(bank.header.frame, bands, |bin| bin, |bin| bin);
                BandFeature::MEAN..BandFeature::SPREAD
            }
            Self::Sound { is_relative } => {
                // About 32 ms, as is usual for speech.
                let rate = base.rate_hz().unwrap_or(8000.0);
                let frame = (0.032 * rate).log2().round().exp2() as usize;
                set_frame(&mut bank, base, frame.clamp(128, 1024).min(largest / 4), streams);
                let knee = 700.0 * f64::from(bank.header.frame) / rate.max(2000.0);
                let (mel, bin) = (|bin: f64| (bin + knee).ln(), |mel: f64| mel.exp() - knee);
                bank.edges = edges(bank.header.frame, SOUND_BANDS, mel, bin);
                bank.header.parts = SOUND_PARTS.min(bank.frames(window) / 2) as u8;
                bank.header.range = if is_relative { SOUND_RANGE } else { 0 };
                BandFeature::MEAN..BandFeature::FIRST_PART + u16::from(bank.header.parts)
            }
        };
        for channel in 0..channels as u8 {
            for band in 0..bank.edges.len().saturating_sub(1) as u8 {
                bank.band_features.extend(summaries.clone().map(|summary| BandFeature {
                    channel,
                    band,
                    summary,
                }));
            }
        }
        Layout { bank: Some(bank), ..layout }
    }
}

fn add_shapes(layout: &mut Layout, clips: &[&[i16]], random: &mut Rng) -> Result<()> {
    let (signals, span) = (signals(layout, clips, random), layout.span());
    let bank = layout.bank.get_or_insert_default();
    (bank.signals, bank.header.halvings) = (signals, (span / COARSEST).max(1).ilog2() as u8);
    add_filters(bank, random);
    draw_thresholds(layout, clips, random)
}

/// Frames overlap by half. They are streamed, if that is wanted, where they line up with the windows.
fn set_frame(bank: &mut OwnedBank, base: &Layout, mut frame: usize, streams: bool) {
    let Windowing { window, hop, .. } = base.windowing;
    while 2 * usize::from(window) / frame >= Bank::MAX_FRAMES {
        frame *= 2;
    }
    let header = &mut bank.header;
    let grid = 1 << (window | hop).trailing_zeros();
    let step =
        (frame as u16 / 2).min(if Windowing::WINDOWS.contains(&window) { u16::MAX } else { grid });
    (header.frame, header.step, header.streamed) =
        (frame as u16, step, u8::from(streams && step <= grid));
    if header.streamed != 0 && header.trigger != 0 {
        // The trigger is seen only at the end of the step that it fired in.
        header.lead = (header.lead + step / 2).next_multiple_of(step).min(window - step);
    }
}

/// Up to `bands` bands, equally wide after `warp`. They start at bin 2, as the taper spreads a steady
/// level into bin 1.
fn edges(
    frame: u16,
    bands: usize,
    warp: impl Fn(f64) -> f64,
    unwarp: impl Fn(f64) -> f64,
) -> Vec<u16> {
    let (low, high) = (warp(2.0), warp(f64::from(frame / 2)));
    let edge = |band: usize| unwarp(low + (high - low) * band as f64 / bands as f64).round() as u16;
    let mut edges: Vec<u16> = (0..=bands).map(edge).collect();
    edges.dedup();
    edges
}

/// Each channel, a few sums of them, and the magnitude of each three-axis sensor.
fn signals(base: &Layout, clips: &[&[i16]], random: &mut Rng) -> Vec<(Signal, Vec<Filter>)> {
    let channels = base.channels.len();
    let mut sources: Vec<(Vec<usize>, bool)> =
        (0..channels).map(|channel| (vec![channel], false)).collect();
    for turn in 0..channels.min(6) {
        let mut own = random.choose_multiple(0..channels, 2 + turn % 2);
        own.sort_unstable();
        if !sources.iter().any(|known| known.0 == own) {
            sources.push((own, false));
        }
    }
    sources.extend(base.sensors().into_iter().map(|first| ((first..first + 3).collect(), true)));
    let signal = |(sources, is_magnitude): (Vec<usize>, bool)| {
        let value = |sample: &[i16]| {
            let parts = sources.iter().map(|&channel| f64::from(sample[channel]));
            if is_magnitude { parts.map(|own| own * own).sum::<f64>().sqrt() } else { parts.sum() }
        };
        let some = clips.iter().step_by(1 + clips.len() / 200);
        let values: Vec<f64> = some.flat_map(|clip| clip.chunks(channels).map(value)).collect();
        let [low, high] = [0.0005, 0.9995].map(|part| quantile(values.clone(), part));
        // With a quarter to spare on each side, for louder recordings.
        let shift = (1.5 * (high - low) / f64::from(Signal::TOP)).log2().ceil().clamp(0.0, 15.0);
        let signal = Signal {
            sources: std::array::from_fn(|place| {
                sources.get(place).map_or(Signal::UNUSED, |&own| own as u8)
            }),
            is_magnitude: is_magnitude.into(),
            shift: shift as u8,
            statistics: if is_magnitude { 15 } else { 0 },
            filters: 0,
            floor: ((low + high) / 2.0) as i32 - ((Signal::TOP / 2) << shift as u8),
        };
        (signal, Vec::new())
    };
    sources.into_iter().map(signal).collect()
}

/// All 84 patterns of taps at each level and spacing, several times over, each on a random signal.
fn add_filters(bank: &mut OwnedBank, random: &mut Rng) {
    let patterns =
        || (0..9).flat_map(|a| (a + 1..9).flat_map(move |b| (b + 1..9).map(move |c| [a, b, c])));
    let levels = u16::from(bank.header.halvings) + 1;
    let repeats = FILTERS.div_ceil(2 * usize::from(levels) * patterns().count());
    for (level, spacing) in (0..levels).flat_map(|level| [(level, 1), (level, 2)]) {
        for taps in patterns().flat_map(|taps| std::iter::repeat_n(taps, repeats)) {
            let signal = random.usize(..bank.signals.len());
            bank.signals[signal].1.push(Filter::new(taps, spacing, level, 0));
        }
    }
}

/// Each threshold is a random quantile of the filter's outputs on one recording.
fn draw_thresholds(layout: &mut Layout, clips: &[&[i16]], random: &mut Rng) -> Result<()> {
    let mut thresholds = Vec::new();
    layout.with_extractor(|extractor| {
        for turn in 0..THRESHOLD_CLIPS {
            let mut place = 0;
            extractor.load(clips[random.usize(..clips.len())])?;
            extractor.visit_filter_outputs(|outputs| {
                thresholds.resize(thresholds.len().max(place + 1), 0);
                if place % THRESHOLD_CLIPS == turn {
                    // Outputs of zero are mostly from the rest after a short take.
                    let outputs = outputs.filter(|&output| output != 0).map(f64::from).collect();
                    let most = f64::from(Filter::MOST_THRESHOLD);
                    thresholds[place] = quantile(outputs, random.f64()).clamp(-most, most) as i16;
                }
                place += 1;
            });
        }
        Ok(())
    })?;
    let filters =
        layout.bank.iter_mut().flat_map(|bank| &mut bank.signals).flat_map(|signal| &mut signal.1);
    filters.zip(thresholds).for_each(|(filter, threshold)| filter.threshold = threshold);
    Ok(())
}
